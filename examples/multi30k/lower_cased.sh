#!/bin/bash
# Multi30k, English to German, scored as papers score it: lower-cased and tokenised. Run it again to resume.
#   lower_cased.sh DATA OUT [MINUTES [FLAGS OF convnmt train]]
# DATA holds train, val and test_2016_flickr as .en.gz and .de.gz, and test_2016_flickr.lc.norm.tok.de.gz.
set -euo pipefail
data=$1 out=$2 minutes=${3:-120}
export PYTHONUTF8=1
mkdir -p "$out"

for file in {train,val,test_2016_flickr}.{en,de}; do
    gzip -dc "$data/$file.gz" | python -c 'import sys; sys.stdout.write(sys.stdin.read().lower())' > "$out/$file"
done
convnmt train --src en --tgt de --train "$out"/train.{en,de} --valid "$out"/val.{en,de} --no-slots \
    --out "$out/run" --minutes "$minutes" "${@:4}"
convnmt translate --model "$out/run/model" < "$out/test_2016_flickr.en" |
    sacremoses -q -l de -j 1 normalize tokenize > "$out/test.translation"
sacrebleu "$data/test_2016_flickr.lc.norm.tok.de.gz" -i "$out/test.translation" --tokenize none --force -f text -w 2

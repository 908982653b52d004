#!/bin/bash
# Multi30k, English to German, through fairseq's own commands: the base architecture, with stock Adam.
#   with_fairseq.sh DATA OUT [UPDATES]      DATA holds train, val and test_2016_flickr as .en.gz and .de.gz
set -euo pipefail
data=$(realpath "$1") updates=${3:-2600}
mkdir -p "$2" && cd "$2"
export PYTHONUTF8=1

for file in {train,val,test_2016_flickr}.{en,de}; do
    gzip -dc "$data/$file.gz" | sacremoses -q -l "${file##*.}" tokenize > "tok.$file"
done
cat tok.train.{en,de} | subword-nmt learn-bpe -s 6000 > bpe.codes 2> bpe.log
for file in {train,val,test_2016_flickr}.{en,de}; do
    subword-nmt apply-bpe -c bpe.codes < "tok.$file" > "bpe.$file"
done
[ -e bin/test.en-de.de.idx ] || fairseq-preprocess -s en -t de --joined-dictionary --destdir bin \
    --trainpref bpe.train --validpref bpe.val --testpref bpe.test_2016_flickr

fairseq-train bin --user-dir convnmt_plugin --arch conv_encoder_gru \
    --criterion convnmt_cross_entropy --label-smoothing 0.1 --optimizer adam --adam-betas '(0.9, 0.98)' --lr 4e-3 \
    --lr-scheduler convnmt_budget --max-update "$updates" --stop-min-lr 0 --clip-norm 1 --max-tokens 800 \
    --num-workers 0 --no-epoch-checkpoints --log-format simple

fairseq-generate bin --user-dir convnmt_plugin --path checkpoints/checkpoint_best.pt --beam 5 \
    --max-len-a 2 --max-len-b 10 --remove-bpe --tokenizer moses -s en -t de --results-path .
grep ^D- generate-test.txt | sort -t- -k2n | cut -f3 > test.translation
sacrebleu "$data/test_2016_flickr.de.gz" -i test.translation -f text -w 2

# The same checkpoint as a model folder, for convnmt translate and Translator.
convnmt export checkpoints/checkpoint_best.pt --data bin --tokenizer moses --bpe-codes bpe.codes --out model

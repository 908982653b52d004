#!/bin/bash
# Multi30k, English to German, through convnmt.
#   with_convnmt.sh DATA OUT [MINUTES]      DATA holds train, val and test_2016_flickr as .en.gz and .de.gz
set -euo pipefail
data=$1 out=$2

convnmt train --src en --tgt de --train "$data"/train.{en,de}.gz --valid "$data"/val.{en,de}.gz \
    --out "$out" --minutes "${3:-10}"
convnmt evaluate --model "$out/model" "$data"/test_2016_flickr.{en,de}.gz

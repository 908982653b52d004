#!/bin/sh
# Makes the bundled French-to-English model, in WORK/bundled. Usage: translator.sh fra-eng-2019-04-07.zip WORK
set -eu
convnmt train --src fr --tgt en --train "${1:?name the Tatoeba file}" --test-size 2000 --out "${2:?name a work folder}/run" \
    --minutes 20 --threads 1 -- --dropout 0 --max-tokens 2300 --embed-dim 160 --hidden-dim 160 --cnn-a-layers 3 \
    --cnn-c-layers 2 --readout-dim 0 --lr 4e-3 --matrix-lr-factor 1 --weight-decay 0.1 --embedding-decay 0
convnmt export "$2/run/checkpoints/checkpoint_best.pt" --data "$2/run/data" --out "$2/bundled" --int8

#!/bin/sh
# How this run was trained. data/commands.sh comes before it.
cd "$(dirname "$0")" || exit
fairseq-train data --user-dir convnmt_plugin --task convnmt_embedding --arch conv_sentence_encoder --embed-dim 8 --cnn-a-layers 1 --cnn-c-layers 2 --kernel-size 3 --dropout 0.0 --cnn-a-dim 4 --cnn-c-dim 4 --criterion convnmt_ranking --optimizer convnmt_muon --lr 0.008 --warmup-updates 30 --max-update 200 --max-tokens 1024 --max-tokens-valid 16000 --finetune-from-model first_checkpoint.pt --lr-scheduler convnmt_budget --budget-seconds 3600 --stop-min-lr 0 --required-batch-size-multiple 1 --save-dir checkpoints --log-format simple --no-epoch-checkpoints --cpu --num-workers 0 --distributed-backend gloo --ddp-backend legacy_ddp --embed-dim 8 --cnn-a-dim 4 --cnn-c-dim 4 --max-update 20

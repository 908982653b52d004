#!/bin/sh
# How the files in subwords/ were binarized.
cd "$(dirname "$0")" || exit
fairseq-preprocess --source-lang first --target-lang second --srcdict subwords/dictionary --destdir . --trainpref subwords/train --validpref subwords/valid --joined-dictionary

#!/usr/bin/env python3
"""Makes the bundled sentence encoder in WORK/small, or the large one in WORK/large. Needs the extra `teacher`."""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

from convnmt_plugin.corpus.pairs import Pair, Reading
from convnmt_plugin.corpus.reader import read_corpus
from convnmt_plugin.corpus.similarities import read_scored_pairs
from convnmt_plugin.files import write_text
from convnmt_plugin.text.lines import read_lines

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
FROM_TATOEBA = 50_000
FLAGS = {"small": "--arch conv_sentence_encoder", "large": "--arch conv_sentence_encoder_large"}


def key_of(sentence: str) -> str:
    return re.sub(r"[\W_]+", "", sentence.casefold())


def sentences(args: argparse.Namespace) -> list[str]:
    """None is a sentence of the STS Benchmark's dev or test set, whatever its case and punctuation."""
    scored = (read_scored_pairs(args.sts / f"sts-{split}.csv", Reading("a", "b")) for split in ("dev", "test"))
    banned = {"", *(key_of(text) for pairs in scored for pair in pairs for text in pair[:2])}
    everyday = list(dict.fromkeys(pair.source for pair in read_corpus([args.tatoeba], Reading("en", "fr"))))
    random.Random(0).shuffle(everyday)
    lines = [Pair(line, "", "").tidied().source for path in args.sentences for line in read_lines(path)]
    kept = [line for line in dict.fromkeys(lines + everyday[:FROM_TATOEBA]) if key_of(line) not in banned]
    random.Random(0).shuffle(kept)
    return kept


def convnmt(*words: object) -> None:
    if status := subprocess.call([sys.executable, "-m", "convnmt_plugin.cli", *map(str, words)]):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sentences", type=Path, nargs="+", required=True, help="English, one a line")
    parser.add_argument("--tatoeba", type=Path, required=True, help="fra-eng-2019-04-07.zip")
    parser.add_argument("--sts", type=Path, required=True, help="the STS Benchmark's folder, to keep it out")
    parser.add_argument("--large", dest="size", action="store_const", const="large", default="small")
    args = parser.parse_args()
    run, text = args.work / f"{args.size}-run", args.work / "sentences.txt"
    args.work.mkdir(parents=True, exist_ok=True)
    write_text(text, "".join(f"{line}\n" for line in sentences(args)))
    convnmt("train", "--task", "embed", "--train", text, "--teacher", TEACHER, "--out", run, *FLAGS[args.size].split())
    checkpoint = run / "checkpoints" / "checkpoint_best.pt"
    convnmt("export", checkpoint, "--data", run / "data", "--out", args.work / args.size, "--int8")


if __name__ == "__main__":
    main()

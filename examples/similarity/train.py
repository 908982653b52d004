#!/usr/bin/env python3
"""Makes the default sentence encoder, similarity-en, in WORK/small. Needs the extra `teacher`."""

import argparse
import random
import re
import subprocess
import sys
from pathlib import Path

from adjustments import adjust

from convnmt_plugin.toolkit import load_encoder, read_lines, read_pairs, read_scored_pairs, save_encoder, write_text

TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
FROM_TATOEBA = 50_000


def tidy(line: str) -> str:
    return " ".join(line.split())


def key_of(sentence: str) -> str:
    return re.sub(r"[\W_]+", "", sentence.casefold())


def reserved_keys(sts: Path) -> set[str]:
    """Give the keys of the STS Benchmark's dev and test sentences, which ignore case and punctuation."""
    scored = (read_scored_pairs(sts / f"sts-{split}.csv") for split in ("dev", "test"))
    return {"", *(key_of(text) for pairs in scored for pair in pairs for text in pair[:2])}


def train_encoder(flags: list) -> None:
    if status := subprocess.call([sys.executable, "-m", "convnmt_plugin.cli", "train", "--task", "embed", *flags]):
        sys.exit(status)


def sentences(args: argparse.Namespace) -> list[str]:
    banned = reserved_keys(args.sts)
    everyday = list(dict.fromkeys(pair.source for pair in read_pairs([args.tatoeba], ("en", "fr"))))
    random.Random(0).shuffle(everyday)
    lines = [tidy(line) for path in args.sentences for line in read_lines(path)]
    kept = [line for line in dict.fromkeys(lines + everyday[:FROM_TATOEBA]) if key_of(line) not in banned]
    random.Random(0).shuffle(kept)
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sentences", type=Path, nargs="+", required=True, help="English, one a line")
    parser.add_argument("--tatoeba", type=Path, required=True, help="fra-eng-2019-04-07.zip")
    parser.add_argument("--sts", type=Path, required=True, help="the STS Benchmark's folder, to keep it out")
    args = parser.parse_args()
    run, text = args.work / "small-run", args.work / "small.txt"
    args.work.mkdir(parents=True, exist_ok=True)
    write_text(text, "".join(f"{line}\n" for line in sentences(args)))
    train_encoder(["--train", text, "--teacher", TEACHER, "--out", run, "--max-length", "2000"])
    model = load_encoder(run / "model")
    adjust(model)
    save_encoder(model, args.work / "small", int8=True)


if __name__ == "__main__":
    main()

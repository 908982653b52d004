"""This command learns the lexicon of `--select-vocabulary` ahead: python -m convnmt_plugin.registry.learn_lexicon"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from fairseq.data import Dictionary

from convnmt_plugin.registry.lexicon import LexiconSource
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import atomic_file


def learn_lexicon(data: Path, source: str, target: str) -> Path:
    """Align the binarized training pairs in `data`, unless that was done before, and return the lexicon's file."""
    words = Dictionary.load(str(data / f"dict.{source}.txt")), Dictionary.load(str(data / f"dict.{target}.txt"))
    pairs = LexiconSource(data, (source, target), words)
    if not pairs.path.exists():
        with atomic_file(pairs.path) as file:  # opened first, so that a read-only folder costs no hours
            pairs.learn().save(file)
    return pairs.path


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="what fairseq-preprocess made")
    parser.add_argument("-s", "--source-lang", required=True)
    parser.add_argument("-t", "--target-lang", required=True)
    args = parser.parse_args()
    try:
        print(learn_lexicon(args.data, args.source_lang, args.target_lang))
    except (ConvnmtError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

"""`convnmt export` makes a model folder of checkpoints."""

import argparse
from pathlib import Path
from typing import Any

from convnmt_plugin.cli.options import add_own_text, own_text_of

REPLACE_UNK = (
    "let a model of whole words emit <unk>, and replace it by the most attended source word, or by its entry in FILE"
)


def add_command(commands: Any) -> None:
    """Add the command and its options to argparse's subcommands."""
    parser = commands.add_parser("export", help="make a model folder of a checkpoint, or of the mean of several")
    parser.add_argument("checkpoints", type=Path, nargs="+", metavar="CHECKPOINT")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="what fairseq-train was given")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--int8", action="store_true", help="store the weights at half the size")
    add_own_text(parser)
    search = parser.add_argument_group("the paper's search")
    search.add_argument(
        "--word-penalty", type=float, metavar="X", help="added to each word's log-probability (default: as in training)"
    )
    search.add_argument(
        "--replace-unk", type=Path, nargs="?", const=True, default=False, metavar="FILE", help=REPLACE_UNK
    )
    search.add_argument(
        "--unk-offset", type=int, metavar="N", help="--replace-unk takes the word so far after the attended one"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Export the checkpoints, and name the new folder."""
    from convnmt_plugin.training.export import export
    from convnmt_plugin.training.stored_search import SearchFlags

    search = SearchFlags(args.word_penalty, args.replace_unk, args.unk_offset)
    export(args.checkpoints, args.data, args.out, own_text_of(args), args.int8, search)
    print(f"Model: {args.out}")

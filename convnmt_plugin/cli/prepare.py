"""`convnmt prepare` cleans, splits and binarizes a corpus for fairseq-train."""

import argparse
import json
from dataclasses import asdict
from typing import Any

from convnmt_plugin.cli.corpus_options import add_data, data_options_of
from convnmt_plugin.cli.options import add_threads, model_path
from convnmt_plugin.cli.progress import ProgressBar

TEACHER = "a translator that writes the targets: a folder, a bundled name or a Hugging Face name"


def add_command(commands: Any) -> None:
    """Add the command and its options to argparse's subcommands."""
    parser = commands.add_parser("prepare", help="clean, split and binarize a corpus for fairseq-train")
    add_data(parser, for_training=False)
    parser.add_argument("--teacher", type=model_path, metavar="MODEL", help=TEACHER)
    add_threads(parser)
    parser.add_argument("--json", action="store_true", help="print the account as one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Prepare the data, and print what it holds."""
    from convnmt_plugin.preparation.budget import Budget
    from convnmt_plugin.preparation.prepare import prepare
    from convnmt_plugin.store.bundled_models import find_model
    from convnmt_plugin.training.origin import Sources, note_origin_in

    teacher = args.teacher and find_model(args.teacher)
    options = data_options_of(args)
    with ProgressBar():
        data = prepare(options, args.out, teacher=teacher, budget=Budget(threads=args.threads))
    note_origin_in(args.out, Sources.of(options, teacher))
    if args.json:
        print(json.dumps({**asdict(data.account), "vocabulary": data.vocabulary}, ensure_ascii=False))
    else:
        print(f"{args.out} holds {data.account.pairs_kept:,} training pairs, in {data.vocabulary:,} subwords.")

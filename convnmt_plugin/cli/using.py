"""The commands that use a model: translate and evaluate."""

import argparse
import json
import logging
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from convnmt_plugin.cli.bars import Bar
from convnmt_plugin.cli.options import add_encoding, add_reading, add_threads, at_least, language, reading_of
from convnmt_plugin.errors import ConvnmtError
from convnmt_plugin.files import atomic_file
from convnmt_plugin.text.lines import read_blocks

LARGE_FILE = 200_000  # bytes
log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("translate", help="translate raw text, line for line")
    parser.add_argument("file", type=Path, nargs="?", metavar="FILE", help="default: standard input")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    _add_model(parser)
    add_encoding(parser)
    parser.set_defaults(run=_translate)

    parser = commands.add_parser("evaluate", help="score a model by BLEU and chrF")
    parser.add_argument("source", type=Path, metavar="SOURCE", help="raw text, or a corpus that holds both sides")
    parser.add_argument("reference", type=Path, nargs="?", metavar="REFERENCE")
    _add_model(parser)
    parser.add_argument("--src", type=language, help="the source's name in the corpus (default: the model's)")
    parser.add_argument("--tgt", type=language, help="the target's name in the corpus (default: the model's)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_reading(parser)
    parser.set_defaults(run=_evaluate)


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, required=True, help="a folder from convnmt train or convnmt export")
    parser.add_argument("--beam", type=at_least(1), default=5, metavar="K", help="default: 5")
    add_threads(parser)
    parser.add_argument("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    parser.add_argument("--exact", action="store_true", help="no int8, shortlist or pruning; several times slower")


def _translator(args: argparse.Namespace) -> Any:
    from convnmt_plugin.runtime.translator import Translator

    return Translator.load(args.model, threads=args.threads, device=args.device, exact=args.exact)


def _translate(args: argparse.Namespace) -> None:
    with ExitStack() as stack:
        named = args.file and str(args.file) != "-"
        stream = stack.enter_context(args.file.open("rb")) if named else sys.stdin.buffer
        output = stack.enter_context(atomic_file(args.output)) if args.output else sys.stdout.buffer
        translator, bar, done = _translator(args), stack.enter_context(Bar()), 0
        size = os.fstat(stream.fileno()).st_size if stream.seekable() and not output.isatty() else 0
        for lines in read_blocks(stream, str(args.file) if named else "The input", args.encoding):
            output.write("".join(f"{line}\n" for line in translator.translate(lines, args.beam)).encode())
            output.flush()
            done += len(lines)
            if size > LARGE_FILE:
                bar.show(stream.tell() / size, f"{done:,} lines")


def _evaluate(args: argparse.Namespace) -> None:
    from convnmt_plugin.corpus.reader import read_corpus
    from convnmt_plugin.reports.scores import evaluate

    translator = _translator(args)
    src, tgt = args.src or translator.source.settings.language, args.tgt or translator.target.settings.language
    read = list(read_corpus([path for path in (args.source, args.reference) if path], reading_of(args, src, tgt)))
    pairs, flawed = [pair for pair in read if not pair.flaw], [pair for pair in read if pair.flaw]
    if not pairs:
        raise ConvnmtError(f"{args.source} holds no translated pair to score against.")
    if flawed:
        log.warning("Left out: %d entries, first %s (%s).", len(flawed), flawed[0].place, flawed[0].flaw)
    result = evaluate(translator, [pair.source for pair in pairs], [pair.target for pair in pairs], args.beam)
    if args.json:
        print(json.dumps(result.summary()))
    else:
        print(f"BLEU {result.bleu:.2f}  {result.signature}\nchrF {result.chrf:.2f}  {result.chrf_signature}")

"""convnmt translate"""

import argparse
import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from convnmt_plugin.cli.options import add_beam, add_encoding, add_translator, at_least, translator_of
from convnmt_plugin.cli.streams import add_input, blocks_of, output_of
from convnmt_plugin.errors import ConvnmtError
from convnmt_plugin.text.lines import read_text

PO, XLIFF = (".po", ".pot"), (".xlf", ".xliff")
log = logging.getLogger(__name__)


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("translate", help="translate raw text line for line, or fill a .po or XLIFF file")
    add_input(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    add_translator(parser)
    add_beam(parser)
    parser.add_argument("--glossary", type=Path, metavar="FILE", help="terms and the translations that they must get")
    parser.add_argument("--memory", type=Path, metavar="FILE", help="a corpus whose exact matches win over the model")
    parser.add_argument("--nbest", type=at_least(1), metavar="K", help="print line number, score and text of K each")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each line, with scores")
    add_encoding(parser)
    parser.set_defaults(run=_translate)


def _translate(args: argparse.Namespace) -> None:
    is_catalogue = args.file is not None and args.file.suffix.lower() in PO + XLIFF
    if is_catalogue and (args.nbest or args.json):
        raise ConvnmtError(f"--nbest and --json are for lines of text, and {args.file} is a catalogue.")
    with output_of(args.output) as output:
        translator = translator_of(args, glossary=args.glossary, memory=args.memory)
        (_fill_catalogue if is_catalogue else _translate_lines)(args, translator, output)


def _translate_lines(args: argparse.Namespace, translator: Any, output: IO[bytes]) -> None:
    done = 0
    for lines in blocks_of(args, quiet=output.isatty()):
        if args.nbest or args.json:
            found = translator.alternatives(lines, args.nbest or 1, args.beam)
            results = [_listed(number, *each, args.json) for number, each in enumerate(zip(lines, found), done + 1)]
        else:
            results = translator.translate(lines, args.beam)
        output.write("".join(f"{result}\n" for result in results).encode())
        output.flush()
        done += len(lines)


def _listed(number: int, source: str, alternatives: list[Any], as_json: bool) -> str:
    if not as_json:
        return "\n".join(f"{number}\t{each.score:.4f}\t{each.text}" for each in alternatives)
    listed = [{**asdict(each), "score": round(each.score, 4)} for each in alternatives]
    record = {"source": source, "translation": listed[0]["text"], "score": listed[0]["score"], "alternatives": listed}
    return json.dumps(record, ensure_ascii=False).translate({ord(c): f"\\u{ord(c):04x}" for c in "\x85\u2028\u2029"})


def _fill_catalogue(args: argparse.Namespace, translator: Any, output: IO[bytes]) -> None:
    from convnmt_plugin.corpus.catalogues.po import fill_po
    from convnmt_plugin.corpus.catalogues.xliff import fill_xliff

    with args.file.open("rb") as stream:
        text = "".join(read_text(stream, str(args.file), args.encoding)).lstrip("\ufeff")
    fill = fill_po if args.file.suffix.lower() in PO else fill_xliff
    filled = fill(text, str(args.file), translator.languages, lambda texts: translator.translate(texts, args.beam))
    output.write(filled.content.encode())
    for line in filled.left:
        log.warning("Left empty: %s", line)
    log.info("Entries filled and marked for review: %d. Left empty: %d.", filled.translated, len(filled.left))

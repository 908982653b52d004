"""`convnmt translate` translates lines of text, a document or a catalogue."""

import argparse
import io
import json
import logging
import select
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from convnmt_plugin.cli.options import add_beam, add_table, add_translator, at_least, plain_text, translator_of
from convnmt_plugin.cli.progress import ProgressBar
from convnmt_plugin.cli.streams import add_input, input_name, input_of, output_of, with_progress
from convnmt_plugin.documents.dispatch import CATALOGUES, FORMATS, choose_format, read_document, translate_document
from convnmt_plugin.documents.sniffing import HEAD, may_start_catalogue
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.lines import decompressed, read_blocks

NAMED_WARNINGS = 5
PASSAGES_AT_A_TIME = 2000  # between two steps of the progress bar
PATIENCE = 0.5  # seconds that a pipe may pause in what could be a catalogue's opening comments
log = logging.getLogger(__name__)


def add_command(commands: Any) -> None:
    """Add the command and its options to the parser's commands."""
    parser = commands.add_parser("translate", help="translate raw text line for line, a document or a catalogue")
    add_input(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    add_translator(parser)
    add_beam(parser)
    parser.add_argument("--glossary", type=Path, metavar="FILE", help="terms and the translations that they must get")
    parser.add_argument("--memory", type=Path, metavar="FILE", help="a corpus whose exact matches win over the model")
    parser.add_argument("--nbest", type=at_least(1), metavar="K", help="print line number, score and text of K each")
    parser.add_argument("--json", action="store_true", help="print one JSON object for each line, with scores")
    group = parser.add_argument_group("documents")
    group.add_argument("--format", choices=FORMATS, metavar="F", help=f"{', '.join(FORMATS)} (default: by the suffix)")
    group.add_argument("--column", type=plain_text, metavar="NAME", help="a table's column, by name or number from 1")
    group.add_argument("--any-language", action="store_true", help="fill a catalogue whatever languages it states")
    add_table(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Translate the input as lines while they arrive, or whole if it is a document."""
    name = input_name(args)
    with input_of(args) as stream, output_of(args.output) as output:
        translator = translator_of(args, glossary=args.glossary, memory=args.memory)
        with decompressed(stream, name) as data:
            head = _head_of(data, stream, wants_more=args.format is None)
            format = choose_format(name, head, args.format, args.column)
            whole = io.BufferedReader(_Rejoined(head, data, stream.seekable()), HEAD)
            if format == "lines":
                blocks = with_progress(read_blocks(whole, name, args.encoding), stream, quiet=output.isatty())
                _translate_lines(blocks, args, translator, output)
            else:
                _translate_document(read_document(whole, name), format, args, translator, output)


def _head_of(data: Any, stream: Any, wants_more: bool) -> bytes:
    """Read the first bytes of the input, and more as long as they may yet turn out to start a catalogue."""
    head = data.read1(HEAD)
    while wants_more and head and may_start_catalogue(head):
        is_waiting = data is stream and not stream.seekable() and not _arrives_soon(stream)
        more = b"" if is_waiting else data.read1(HEAD)
        if not more:
            break
        head += more
    return head


def _arrives_soon(stream: Any) -> bool:
    try:
        return not stream.isatty() and bool(select.select([stream], [], [], PATIENCE)[0])
    except OSError:  # Windows can wait only for sockets.
        return True


class _Rejoined(io.RawIOBase):
    """This stream gives the bytes that were looked at, and then the rest of the stream that they came from."""

    def __init__(self, head: bytes, rest: Any, is_file: bool) -> None:
        self._head = head
        self._rest = rest if head else io.BytesIO()  # A terminal would wait again after its end.
        self._is_file = is_file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        """Tell the reader of lines whether it may read ahead without waiting."""
        return self._is_file

    def readinto(self, buffer: Any) -> int:
        data = self._head[: len(buffer)] or self._rest.read1(len(buffer))
        self._head = self._head[len(data) :]
        buffer[: len(data)] = data
        return len(data)


def _translate_lines(blocks: Iterator[list[str]], args: argparse.Namespace, translator: Any, output: IO[bytes]) -> None:
    done = 0
    warned = 0
    first_warnings: list[str] = []
    for lines, results in _with_results(blocks, translator, args.beam):
        output.write("".join(f"{line}\n" for line in _printed(lines, results, done, args, translator)).encode())
        output.flush()
        doubtful = [(number, result) for number, result in enumerate(results, done + 1) if result.warnings]
        warned += len(doubtful)
        for number, result in doubtful[: NAMED_WARNINGS - len(first_warnings)]:
            first_warnings.append(f"line {number}: {' '.join(result.warnings)}")
        done += len(lines)
    if warned:
        hint = " --json gives them all." if warned > len(first_warnings) and not args.json else ""
        listed = "".join(f"\n  {warning}" for warning in first_warnings)
        log.warning("Lines with warnings: %d of %d.%s%s", warned, done, hint, listed)
        _suggest_other_direction(translator, first_warnings)


def _suggest_other_direction(translator: Any, warnings: list[str]) -> None:
    """Name the bundled model of the other direction, if a bundled one was given text that is not in its language."""
    from convnmt_plugin.runtime.decoding import FOREIGN
    from convnmt_plugin.store.bundled_models import bundled_name, is_bundled_name

    source, target = translator.languages
    other = f"{target}-{source}"
    if bundled_name(translator.folder) and is_bundled_name(other) and any(FOREIGN in each for each in warnings):
        log.warning("To translate from %s into %s, pass --model %s.", target, source, other)


def _with_results(blocks: Iterator[list[str]], translator: Any, beam: int) -> Iterator[tuple[list[str], list[Any]]]:
    from convnmt_plugin.runtime.processes import ForkedWorkers
    from convnmt_plugin.runtime.translator import ENGINE_SHARE

    with ForkedWorkers(partial(translator.results, beam=beam), translator.threads, ENGINE_SHARE) as results_of:
        for lines in blocks:
            yield lines, results_of(lines)


def _printed(lines: list[str], results: list[Any], done: int, args: argparse.Namespace, translator: Any) -> list[str]:
    if not (args.nbest or args.json):
        return [result.text for result in results]
    alternatives = translator.alternatives(lines, args.nbest, args.beam) if args.nbest else [[each] for each in results]
    if args.json:
        return list(map(_as_json, lines, results, alternatives))
    numbered = enumerate(alternatives, done + 1)
    return [f"{number}\t{each.score:.4f}\t{each.text}" for number, listed in numbered for each in listed]


def _as_json(source: str, result: Any, alternatives: list[Any]) -> str:
    """Write a result as one line of JSON, escaping the characters at which other programs would end a line."""
    record = {
        "source": source,
        "translation": result.text,
        "score": round(result.score, 4),
        "warnings": result.warnings,
        "alternatives": [{"text": each.text, "score": round(each.score, 4)} for each in alternatives],
    }
    return json.dumps(record, ensure_ascii=False).translate({ord(c): f"\\u{ord(c):04x}" for c in "\x85\u2028\u2029"})


def _translate_document(
    content: bytes, format: str, args: argparse.Namespace, translator: Any, output: IO[bytes]
) -> None:
    name = input_name(args)
    if args.nbest or args.json:
        raise ConvnmtError(f"--nbest and --json are for lines of text, and {name} is read as {format}. See --format.")
    if FORMATS[format].is_zip and output.isatty():
        raise ConvnmtError(f"A terminal cannot show a .{format} file. Name the translated file with -o.")

    def translate(texts: list[str]) -> list[Any]:
        results: list[Any] = []
        with ProgressBar() as bar:
            for start in range(0, len(texts), PASSAGES_AT_A_TIME):
                if start:
                    bar.show(start / len(texts), f"{start:,} passages")
                results += translator.results(texts[start : start + PASSAGES_AT_A_TIME], args.beam)
        return results

    document = translate_document(
        content,
        name,
        translate,
        translator.languages,
        format=format,
        column=args.column,
        encoding=args.encoding,
        delimiter=args.delimiter,
        quotes=None if args.quotes is None else args.quotes == "yes",
        any_language=args.any_language,
    )
    output.write(document.content)
    for note in document.notes:
        log.info("%s", note)
    if document.warnings:
        listed = "".join(f"\n  {warning}" for warning in document.warnings[:NAMED_WARNINGS])
        log.warning("Places to check: %d.%s", len(document.warnings), listed)
        _suggest_other_direction(translator, document.warnings[:NAMED_WARNINGS])
    for line in document.left_empty:
        log.warning("Left empty: %s", line)
    if format in CATALOGUES:
        log.info(
            "Entries filled and marked for review: %d. Left empty: %d.", document.translated, len(document.left_empty)
        )
    elif not document.translated:
        log.warning("Nothing in %s was translated. It was read as %s: see --format.", name, format)

"""`convnmt evaluate` scores translations against references."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from convnmt_plugin.cli.corpus_options import add_pairs, pairs_of
from convnmt_plugin.cli.options import add_beam, model_path, names_model, reading_of, translator_of
from convnmt_plugin.corpus.pairs import BLANK_ROW, Pair, tidy
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.lines import read_lines


def add_command(commands: Any) -> None:
    """Add the command and its options to the parser."""
    parser = commands.add_parser("evaluate", help="score a model, or its translations, by BLEU and chrF")
    add_pairs(parser, "REFERENCE")
    add_beam(parser)
    parser.add_argument("--translations", type=Path, metavar="FILE", help="score these. Then the references suffice")
    parser.add_argument(
        "--against",
        type=model_path,
        action="append",
        default=[],
        metavar="SYSTEM",
        help="compare with this model folder or file; may be repeated",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Score one system, and compare each system of --against with it."""
    from convnmt_plugin.corpus.reader import warn_of_flaws
    from convnmt_plugin.reports.scores import compare, score_translations

    model = None if args.translations and not args.model else translator_of(args)
    rivals = {path: translator_of(args, path=path) for path in args.against if names_model(path)}
    models = [each for each in (model, *rivals.values()) if each]
    languages = models[0].languages if models else ("source", "target")
    needs_sources = bool(rivals) or not args.translations
    entries = list(pairs_of(args, languages) if needs_sources else _references(args, languages))
    usable = [pair for pair in entries if not pair.flaw]
    if not usable:
        raise ConvnmtError(f"{args.source} holds no translated pair to score against.")
    warn_of_flaws(entries)
    sources = [pair.source for pair in usable]
    references = [pair.target for pair in usable]
    files = [path for path in (args.translations, *args.against) if path and path not in rivals and not path.is_dir()]
    ready = {path: _translations(path, entries, args.encoding) for path in files}

    def scored(path: Path | None, translator: Any) -> Any:
        translations = ready[path] if path in ready else translator.translate(sources, args.beam)
        return score_translations(sources, translations, references, args.tgt or languages[1])

    if args.translations and args.translations.is_dir():
        raise ConvnmtError(f"{args.translations} is a folder. Name a file, or a model with --model.")
    result = scored(args.translations, model)
    comparisons = [(path, compare(result, scored(path, rivals.get(path)))) for path in args.against]
    print(_as_json(result, comparisons) if args.json else _as_text(result, comparisons))


def _as_json(result: Any, comparisons: list[tuple[Path, Any]]) -> str:
    record = result.summary()
    others = [asdict(comparison) | {"system": str(path)} for path, comparison in comparisons]
    if others:
        record["against"] = others[0] if len(others) == 1 else others
    return json.dumps(record)


def _as_text(result: Any, comparisons: list[tuple[Path, Any]]) -> str:
    lines = [f"BLEU {result.bleu:.2f}  {result.signature}", f"chrF {result.chrf:.2f}  {result.chrf_signature}"]
    for path, other in comparisons:
        bleu = f"BLEU {other.bleu:.2f} (p = {other.bleu_p:.4f})"
        lines.append(f"{path}: {bleu}, chrF {other.chrf:.2f} (p = {other.chrf_p:.4f})")
    if comparisons:
        lines.append(f"Paired bootstrap: {comparisons[0][1].signature}")
    return "\n".join(lines)


def _references(args: argparse.Namespace, languages: tuple[str, str]) -> Iterator[Pair]:
    """Ready translations need no sources, so one file of plain text will do."""
    from convnmt_plugin.corpus.parts import pair_format
    from convnmt_plugin.corpus.reader import read_corpus
    from convnmt_plugin.corpus.sources import is_container, sources_in

    has_two_sides = args.target or args.columns or args.delimiter or args.src or is_container(args.source)
    if has_two_sides or pair_format(sources_in(args.source)[0]):
        return pairs_of(args, languages)
    return read_corpus([args.source] * 2, reading_of(args, languages[0], languages[1]))


def _translations(path: Path, entries: list[Pair], encoding: str | None) -> list[str]:
    """Return the lines for the usable entries. The file may have blank lines for a table's blank rows, or none."""
    lines = [tidy(line) for line in read_lines(path, encoding)]
    filled = [pair for pair in entries if pair.flaw != BLANK_ROW]
    for expected in (entries, filled):
        is_as_long = len(lines) >= len(expected) and not any(lines[len(expected) :])
        if is_as_long and not any(line for line, pair in zip(lines, expected) if pair.flaw == BLANK_ROW):
            return [line for line, pair in zip(lines, expected) if not pair.flaw]
    raise ConvnmtError(f"{path} has {len(lines)} lines, and there are {len(filled)} references. Each needs its own.")

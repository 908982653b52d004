"""`convnmt evaluate` scores translations against references, and compares systems."""

import argparse
import json
import logging
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from convnmt_plugin.cli.corpus_options import MANY_FOREIGN, add_pairs, pairs_of
from convnmt_plugin.cli.options import add_beam, model_path, names_model, reading_of, translator_of
from convnmt_plugin.corpus.pairs import BLANK_ROW, Pair, tidy
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import atomic_file
from convnmt_plugin.system.lines import read_lines
from convnmt_plugin.text.normalization import base_language

DEFAULT_MODEL = "the bundled model"
UNNAMED_LANGUAGES = ("source", "target")
log = logging.getLogger(__name__)


class Benchmark(NamedTuple):
    """A benchmark is the test set as it was read: all its entries, and the texts of those that can be scored."""

    entries: list[Pair]
    has_sources: bool
    sources: list[str]
    references: list[str]
    more_references: list[list[str]]


def add_command(commands: Any) -> None:
    """Add the command and its options to the parser."""
    parser = commands.add_parser("evaluate", help="score a model or its translations, and compare it with others")
    add_pairs(parser, "REFERENCE")
    add_beam(parser)
    parser.add_argument("--translations", type=Path, metavar="FILE", help="score these. Then the references suffice")
    parser.add_argument(
        "--reference",
        type=Path,
        action="append",
        default=[],
        metavar="MORE",
        help="a file with a further reference for each sentence; may be repeated",
    )
    parser.add_argument(
        "--against",
        type=model_path,
        action="append",
        default=[],
        metavar="SYSTEM",
        help="compare with this model or file of translations; may be repeated",
    )
    parser.add_argument(
        "--glossary", type=Path, metavar="FILE", help="terms that each model gets, and that are counted in each system"
    )
    parser.add_argument("--report", type=Path, metavar="FILE", help="write a page that sets the systems side by side")
    parser.add_argument(
        "--frequencies",
        type=Path,
        metavar="FILE",
        help="text, such as the training targets, that tells the report which words are rare (default: the references)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Score one system, and compare each system of --against with it."""
    if args.translations and names_model(args.translations):
        raise ConvnmtError(f"{args.translations} is no file of translations. Name one, or a model with --model.")
    if args.translations and args.model:
        log.info("%s is scored, and --model only gives the languages. --against compares a model.", args.translations)
    if args.frequencies and not args.report:
        raise ConvnmtError("--frequencies is for the page of --report. Give that too.")
    if args.frequencies:
        args.frequencies.stat()  # Its absence shows now, and not after all is translated.
    with atomic_file(args.report) if args.report else nullcontext() as report:
        benchmark, systems = _evaluate(args)
        if report:
            report.write(_page(args, benchmark, systems).encode(errors="replace"))
    _warn_of_languages(args, benchmark, systems)
    print(_as_json(systems) if args.json else _as_text(systems))


def _evaluate(args: argparse.Namespace) -> tuple[Benchmark, list[Any]]:
    """Read every file and load every model first, so that a mistake shows before the long work."""
    from convnmt_plugin.reports.breakdown import count_terms
    from convnmt_plugin.reports.comparison_page import System
    from convnmt_plugin.reports.scores import compare, score_translations
    from convnmt_plugin.runtime.terminology import terms_of
    from convnmt_plugin.text.glossary import Glossary

    models = _models(args)
    own = next(iter(models.values())).languages if models else UNNAMED_LANGUAGES
    languages = args.src or own[0], args.tgt or own[1]
    paths = [args.translations or args.model, *args.against]
    files = [path for path in paths if path not in models]
    benchmark = _benchmark(args, languages, needs_sources=len(files) < len(paths))
    if args.glossary and not benchmark.has_sources:
        raise ConvnmtError("The terms of --glossary are sought in the sources. Name those before the references.")
    terms = terms_of(args.glossary, languages)
    ready = {path: _lines_for(benchmark.entries, path, args.encoding) for path in files}
    systems: list[System] = []
    for path in paths:
        results = [] if path in ready else models[path].results(benchmark.sources, args.beam, glossary=terms)
        translations = ready[path] if path in ready else [result.text for result in results]
        scores = score_translations(
            benchmark.sources, translations, benchmark.references, languages[1], benchmark.more_references
        )
        system = System(
            name=str(path or DEFAULT_MODEL),
            evaluation=scores,
            warnings=[result.warnings for result in results],
            comparison=compare(systems[0].evaluation, scores) if systems else None,
            terms=count_terms(scores, Glossary(terms)) if terms else None,
        )
        systems.append(system)
    return benchmark, systems


def _models(args: argparse.Namespace) -> dict[Path | None, Any]:
    """Load each model that the options name. Beside --translations, that of --model only says the languages."""
    paths = [args.model] if args.model or not args.translations else []
    paths += [path for path in args.against if names_model(path)]
    models = {path: translator_of(args, path=path) for path in dict.fromkeys(paths)}
    directions = [" to ".join(map(base_language, model.languages)) for model in models.values()]
    for path, direction in zip(models, directions):
        if direction != directions[0]:
            log.warning("%s translates %s, and is compared with a model for %s.", path, direction, directions[0])
    return models


def _benchmark(args: argparse.Namespace, languages: tuple[str, str], needs_sources: bool) -> Benchmark:
    """Read the test set. Ready translations need no sources, so for them one file of plain text will do."""
    from convnmt_plugin.corpus.reader import read_corpus, warn_of_flaws

    has_sources = needs_sources or _has_two_sides(args)
    if has_sources:
        entries = list(pairs_of(args, languages))
    else:
        entries = list(read_corpus([args.source] * 2, reading_of(args, languages[0], languages[1])))
    usable = [pair for pair in entries if not pair.flaw]
    if not usable:
        raise ConvnmtError(f"{args.source} holds no translated pair to score against.")
    warn_of_flaws(entries)
    return Benchmark(
        entries=entries,
        has_sources=has_sources,
        sources=[pair.source for pair in usable],
        references=[pair.target for pair in usable],
        more_references=[_lines_for(entries, path, args.encoding) for path in args.reference],
    )


def _has_two_sides(args: argparse.Namespace) -> bool:
    from convnmt_plugin.corpus.parts import pair_format
    from convnmt_plugin.corpus.sources import is_container, sources_in

    is_said = args.target or args.columns or args.delimiter or args.src
    return bool(is_said or is_container(args.source) or pair_format(sources_in(args.source)[0]))


def _lines_for(entries: list[Pair], path: Path, encoding: str | None) -> list[str]:
    """Read a file's lines for the usable entries. It may have blank lines for a table's blank rows, or none."""
    lines = [tidy(line) for line in read_lines(path, encoding)]
    filled = [pair for pair in entries if pair.flaw != BLANK_ROW]
    for expected in (entries, filled):
        is_as_long = len(lines) >= len(expected) and not any(lines[len(expected) :])
        if is_as_long and not any(line for line, pair in zip(lines, expected) if pair.flaw == BLANK_ROW):
            return [line for line, pair in zip(lines, expected) if not pair.flaw]
    raise ConvnmtError(f"{path} has {len(lines)} lines, and there are {len(filled)} references. Each needs its own.")


def _warn_of_languages(args: argparse.Namespace, benchmark: Benchmark, systems: list[Any]) -> None:
    """Say so if a score means nothing, because files are in the wrong order or a model is for other languages."""
    from convnmt_plugin.corpus.language_check import different_languages
    from convnmt_plugin.runtime.decoding import FOREIGN

    advice = "Check the order of the files, and the languages of each system."
    if not (args.model or args.translations):
        advice += " Without --model, the first translates French into English."
    texts = {str(path): lines for path, lines in zip(args.reference, benchmark.more_references)}
    for system in systems:
        foreign = sum(any(each.startswith(FOREIGN) for each in warnings) for warnings in system.warnings)
        if foreign > MANY_FOREIGN * len(benchmark.sources):
            share = f"{foreign:,} of {len(benchmark.sources):,}"
            log.warning("%s sources do not seem to be in the language that %s reads. %s", share, system.name, advice)
        else:
            texts[system.name] = system.evaluation.translations
    for name, lines in texts.items():
        if languages := different_languages(lines, benchmark.references):
            log.warning("The text of %s looks like %s, and the references like %s. %s", name, *languages, advice)


def _page(args: argparse.Namespace, benchmark: Benchmark, systems: list[Any]) -> str:
    from convnmt_plugin.reports.comparison_page import FrequencyCorpus, comparison_page

    corpus = None
    if args.frequencies:
        corpus = FrequencyCorpus(str(args.frequencies), map(tidy, read_lines(args.frequencies, args.encoding)))
    return comparison_page(
        systems,
        title=f"{systems[0].name} on {args.source.name}",
        numbers=[number for number, pair in enumerate(benchmark.entries, 1) if not pair.flaw],
        has_sources=benchmark.has_sources,
        corpus=corpus,
    )


def _as_json(systems: list[Any]) -> str:
    def terms(system: Any) -> dict[str, Any]:
        return {"terms": system.terms._asdict()} if system.terms else {}

    record = systems[0].evaluation.summary() | terms(systems[0])
    others = [asdict(system.comparison) | {"system": system.name} | terms(system) for system in systems[1:]]
    if others:
        record["against"] = others[0] if len(others) == 1 else others
    return json.dumps(record)


def _as_text(systems: list[Any]) -> str:
    first, *others = systems
    scores = first.evaluation
    lines = [f"BLEU {scores.bleu:.2f}  {scores.signature}", f"chrF {scores.chrf:.2f}  {scores.chrf_signature}"]
    if first.terms:
        lines.append(f"Glossary terms: {first.terms.found:,} of {first.terms.expected:,}")
    for system in others:
        other = system.comparison
        bleu = f"BLEU {other.bleu:.2f} (p = {other.bleu_p:.4f})"
        chrf = f"chrF {other.chrf:.2f} (p = {other.chrf_p:.4f})"
        terms = f", glossary terms {system.terms.found:,}" if system.terms else ""
        lines.append(f"{system.name}: {bleu}, {chrf}{terms}")
    if others:
        lines.append(f"Paired bootstrap: {others[0].comparison.signature}")
    return "\n".join(lines)

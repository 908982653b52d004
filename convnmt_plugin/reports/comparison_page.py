"""The page of `convnmt evaluate --report` sets systems side by side, and needs no other file."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from convnmt_plugin.reports.breakdown import (
    Terms,
    WordCounts,
    bleu_by_length,
    count_words,
    f1_by_frequency,
    word_frequencies,
)
from convnmt_plugin.reports.scores import Comparison, Evaluation

LISTED_WORDS = 15
LOADER = PackageLoader(__package__)
TEMPLATES = Environment(loader=LOADER, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}


class System(NamedTuple):
    """A system is a model or a file of translations, with all that was measured of it."""

    name: str
    evaluation: Evaluation
    warnings: list[list[str]]  # of each sentence
    comparison: Comparison | None  # with the first system, which itself has none
    terms: Terms | None  # if there is a glossary


class FrequencyCorpus(NamedTuple):
    """The words of a frequency corpus, such as the training targets, say which words are rare."""

    name: str
    lines: Iterable[str]


def comparison_page(
    systems: Sequence[System], *, title: str, numbers: list[int], has_sources: bool, corpus: FrequencyCorpus | None
) -> str:
    """Make the page that compares the first system with the others. `numbers` are the sentences' places in the test."""
    first = systems[0].evaluation
    corpus = corpus or FrequencyCorpus("the references", first.references)
    words = [count_words(system.evaluation) for system in systems]
    data = {
        "numbers": numbers,
        "sources": first.sources if has_sources else None,
        "references": first.all_references(),
        "systems": [_data_of(system, own, words[0]) for system, own in zip(systems, words)],
    }
    script = LOADER.get_source(TEMPLATES, "comparison.js")[0]
    return TEMPLATES.get_template("comparison.html").render(
        title=title,
        systems=systems,
        length_ratios=[_length_ratio(own) for own in words],
        by_length=bleu_by_length([system.evaluation for system in systems]),
        by_frequency=f1_by_frequency(words, word_frequencies(first, corpus.lines)),
        frequency_corpus=corpus.name,
        data=data,
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _data_of(system: System, own: WordCounts, first: WordCounts) -> dict[str, Any]:
    """Gather what the page's script shows of one system."""
    return {
        "name": system.name,
        "translations": system.evaluation.translations,
        "scores": [round(score, 1) for score in system.evaluation.chrf_statistics.sentence_scores()],
        "warnings": {row: warnings for row, warnings in enumerate(system.warnings) if warnings},
        "wordsGained": (first.matched - own.matched).most_common(LISTED_WORDS),
        "wordsLost": (own.matched - first.matched).most_common(LISTED_WORDS),
    }


def _length_ratio(words: WordCounts) -> float:
    return words.written.total() / max(1, words.expected.total())

"""A system's score is broken down by the length of sentences, by the frequency of words, and by glossary terms."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from convnmt_plugin.reports.scores import Evaluation
from convnmt_plugin.text.glossary import Glossary, occurrences

LENGTHS = (0, 10, 20, 30, 40, 60)  # Each bucket starts at one of these numbers of words.
FREQUENCIES = (0, 1, 2, 3, 5, 10, 100, 1000)  # Each bucket starts at one of these counts.
IS_WORD = re.compile(r"\w").search


class Bucket(NamedTuple):
    """A bucket is a range of lengths or frequencies, with its number of sentences or words and each system's score."""

    label: str
    size: int
    scores: list[float]


class WordCounts(NamedTuple):
    """These count, in small letters, the words of one system that a reference has too, and those of both sides."""

    matched: Counter[str]
    written: Counter[str]
    expected: Counter[str]


class Terms(NamedTuple):
    """This counts the glossary's terms in the sources, and those whose translation a system's output holds."""

    found: int
    expected: int


def bleu_by_length(systems: Sequence[Evaluation]) -> list[Bucket]:
    """Give each system's BLEU on the sentences whose first reference has a length in each range."""
    first = systems[0]
    places = np.array([_place(LENGTHS, len(_words(first, text))) for text in first.references])
    buckets = []
    for place in np.unique(places).tolist():
        rows = places == place
        scores = [system.bleu_statistics.score(rows) for system in systems]
        buckets.append(Bucket(_label(LENGTHS, place), int(rows.sum()), scores))
    return buckets


def count_words(system: Evaluation) -> WordCounts:
    """Match the words of each translation with those of the reference that shares most with it."""
    counts = WordCounts(Counter(), Counter(), Counter())
    for translation, references in zip(system.translations, system.all_references()):
        written = Counter(_words(system, translation))
        choices = [Counter(_words(system, reference)) for reference in references]
        matched, expected = max(((written & each, each) for each in choices), key=lambda pair: pair[0].total())
        counts.matched.update(matched)
        counts.written.update(written)
        counts.expected.update(expected)
    return counts


def word_frequencies(system: Evaluation, texts: Iterable[str]) -> Counter[str]:
    """Count the words of some texts, split as those of `system` are."""
    return Counter(word for text in texts for word in _words(system, text))


def f1_by_frequency(systems: Sequence[WordCounts], frequencies: Counter[str]) -> list[Bucket]:
    """Give each system's F1 on the words whose frequency is in each range, as compare-mt does."""

    def by_bucket(counts: Counter[str]) -> np.ndarray:
        places = np.array([_place(FREQUENCIES, frequencies[word]) for word in counts], int)
        return np.bincount(places, list(counts.values()), len(FREQUENCIES))

    scores = []
    for system in systems:
        both_sides = by_bucket(system.written) + by_bucket(system.expected)
        scores.append(200 * by_bucket(system.matched) / np.maximum(both_sides, 1))
    sizes = by_bucket(systems[0].expected)
    return [
        Bucket(_label(FREQUENCIES, place), int(sizes[place]), [float(each[place]) for each in scores])
        for place in np.flatnonzero(sizes).tolist()
    ]


def count_terms(system: Evaluation, glossary: Glossary) -> Terms:
    """Count the glossary's terms in the sources, and those whose translation the system wrote as whole words."""
    found = 0
    expected = 0
    for source, translation in zip(system.sources, system.translations):
        wanted = Counter(glossary.translations_in(source))
        found += sum(min(count, occurrences(term, translation)) for term, count in wanted.items())
        expected += wanted.total()
    return Terms(found, expected)


def _words(system: Evaluation, text: str) -> list[str]:
    return [word.lower() for word in system.words(text) if IS_WORD(word)]


def _place(starts: Sequence[int], value: int) -> int:
    return bisect_right(starts, value) - 1


def _label(starts: Sequence[int], place: int) -> str:
    if place == len(starts) - 1:
        return f"{starts[place]:,} or more"
    last = starts[place + 1] - 1
    return f"{last}" if last == starts[place] else f"{starts[place]} to {last}"

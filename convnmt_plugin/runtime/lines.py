"""Carries out the plans of texts: their sentences go through a search, and the rest stays."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice, product
from typing import Any, NamedTuple

from convnmt_plugin.runtime.results import Alternative
from convnmt_plugin.runtime.search import Search
from convnmt_plugin.text.glossary import Glossary
from convnmt_plugin.text.loops import without_loops
from convnmt_plugin.text.pipeline import Side
from convnmt_plugin.text.planning import Plan, Planner, Sentence, joined


class Lookups(NamedTuple):
    glossary: Glossary | None
    memory: Mapping[str, str]


class LineTranslator:
    def __init__(self, planner: Planner, source: Side, target: Side, search: Search, share: int) -> None:
        self._planner, self._source, self._target, self._search, self._share = planner, source, target, search, share

    def best(self, texts: list[str], beam: int, lookups: Lookups) -> list[str]:
        plans = [self._planner.plan(text, *lookups) for text in texts]
        sentences = [part for plan in plans for part in plan if not isinstance(part, str)]
        chunks = list(map(self._chunks, sentences))
        sources = list(chain.from_iterable(chunks))
        batches = (sources[start : start + self._share] for start in range(0, len(sources), self._share))
        found = map(without_loops, [ids for batch in batches for ids in self._search.translate(batch, beam)], sources)
        done = (self._text(s, list(chain.from_iterable(islice(found, len(c))))) for s, c in zip(sentences, chunks))
        return [joined(plan, done) for plan in plans]

    def several(self, texts: list[str], count: int, beam: int, lookups: Lookups) -> list[list[Alternative]]:
        return [self._of_plan(self._planner.plan(text, *lookups), count, beam) for text in texts]

    def _of_plan(self, plan: Plan, count: int, beam: int) -> list[Alternative]:
        """The score of several sentences is the mean of theirs."""
        choices = [self._of_sentence(part, count, beam) for part in plan if not isinstance(part, str)]
        return [Alternative(joined(plan, iter(texts)), score) for texts, score in _combined(choices, count)]

    def _of_sentence(self, sentence: Sentence, count: int, beam: int) -> list[tuple[str, float]]:
        wanted = 2 * count - 1  # Different subwords may spell the same text.
        choices = [
            [(without_loops(ids, source), score) for ids, score in self._search.alternatives(source, beam, wanted)]
            for source in self._chunks(sentence)
        ]
        different: dict[str, float] = {}
        for parts, score in _combined(choices, wanted):
            different.setdefault(self._text(sentence, list(chain.from_iterable(parts))), score)
        return list(different.items())[:count]

    def _chunks(self, sentence: Sentence) -> list[list[int]]:
        return list(self._source.chunks(sentence.text, self._search.longest))

    def _text(self, sentence: Sentence, ids: list[int]) -> str:
        return self._planner.finished(sentence, self._target.text(ids))


def _combined(choices: list[list], count: int) -> Iterator[tuple[list, float]]:
    """The `count` best ways to take one (part, score) of each list, with their mean scores. Each list is best first."""
    ways: list[tuple[Any, float]] = [(None, 0.0)]  # as linked lists, so that the time stays linear
    for each in choices:
        longer = [((before, part), total + score) for (before, total), (part, score) in product(ways, each)]
        ways = sorted(longer, key=lambda way: -way[1])[:count]
    for link, total in ways:
        parts = []
        while link:
            link, part = link
            parts.append(part)
        yield parts[::-1], total / max(1, len(choices))

"""Carries out the plans of texts: their sentences go through a search, and the rest stays."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, islice, product
from typing import Any, NamedTuple

from convnmt_plugin.runtime.results import Alternative
from convnmt_plugin.runtime.search import Search
from convnmt_plugin.text.glossary import Glossary
from convnmt_plugin.text.loops import without_loops
from convnmt_plugin.text.pipeline import Side
from convnmt_plugin.text.planning import Plan, Planner, Sentence, joined

SECOND_THOUGHTS = 8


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
        outputs = (self._target.text(list(chain.from_iterable(islice(found, len(each))))) for each in chunks)
        done = map(partial(self._finished, beam=beam), sentences, outputs)
        return [joined(plan, done) for plan in plans]

    def several(self, texts: list[str], count: int, beam: int, lookups: Lookups) -> list[list[Alternative]]:
        return [self._of_plan(self._planner.plan(text, *lookups), count, beam) for text in texts]

    def _of_plan(self, plan: Plan, count: int, beam: int) -> list[Alternative]:
        """The score of several sentences is the mean of theirs."""
        choices = [self._of_sentence(part, count, beam) for part in plan if not isinstance(part, str)]
        return [Alternative(joined(plan, iter(texts)), score) for texts, score in _combined(choices, count)]

    def _finished(self, sentence: Sentence, output: str, beam: int) -> str:
        if self._planner.is_sound(sentence, output):
            return self._planner.finished(sentence, output)
        return self._of_sentence(sentence, 1, beam)[0][0]

    def _of_sentence(self, sentence: Sentence, count: int, beam: int) -> list[tuple[str, float]]:
        """If the best output lost or invented a slot, a lesser one that did not is preferred."""
        outputs = self._outputs(sentence, 2 * count - 1, beam)  # Different subwords may spell the same text.
        if not self._planner.is_sound(sentence, outputs[0][0]):
            more = self._outputs(sentence, SECOND_THOUGHTS, beam)
            outputs = [each for each in more if self._planner.is_sound(sentence, each[0])] or outputs
        different: dict[str, float] = {}
        for output, score in outputs:
            different.setdefault(self._planner.finished(sentence, output), score)
        return list(different.items())[:count]

    def _outputs(self, sentence: Sentence, count: int, beam: int) -> list[tuple[str, float]]:
        choices = [
            [(without_loops(ids, source), score) for ids, score in self._search.alternatives(source, beam, count)]
            for source in self._chunks(sentence)
        ]
        return [(self._target.text(list(chain(*parts))), score) for parts, score in _combined(choices, count)]

    def _chunks(self, sentence: Sentence) -> list[list[int]]:
        return list(self._source.chunks(sentence.text, self._search.longest))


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

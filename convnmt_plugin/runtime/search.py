"""The engine's search and fairseq's stand behind this one interface."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from convnmt_plugin.store.model_folder import SavedModel, Shortlist

LENGTH_A, LENGTH_B = 2, 10
"""A translation has at most LENGTH_A * source tokens + LENGTH_B subwords."""

LONGEST_SOURCE = 128
"""So many subwords are translated at once, with the end token. A longer sentence is translated in parts."""

Sentences = list[list[int]]
Hypothesis = tuple[list[int], float]
"""A hypothesis is a translation without its end token, and its mean log-probability with it.

An <unk> that points at the source's token j stands as the target vocabulary's size plus j.
"""


class Forced(NamedTuple):
    """This is what the decoder gives along one target, by teacher forcing."""

    scores: np.ndarray  # [T], each target token's log-probability among all words
    attention: np.ndarray  # [T, S], or [T, 0] if it was not asked for


class Search(Protocol):
    """A search takes and gives ids. Each sentence that it is given ends in the end token."""

    longest: int
    dictionary: Mapping[str, str] | None
    """This translates the source words that replace <unk>. Without one, the search never emits <unk>."""

    def translate(self, sources: Sentences, beam: int) -> list[Hypothesis]:
        """Search for each source's best translation."""
        ...

    def alternatives(self, source: list[int], beam: int, count: int) -> list[Hypothesis]:
        """Give at most `count` translations, best first. The first is what `translate` gives."""
        ...

    def candidates(self, source: list[int], count: int) -> list[Hypothesis]:
        """Give at most `count` translations, best first, from one quick search with so wide a beam."""
        ...

    def force(self, sources: Sentences, targets: Sentences, attention: bool) -> list[Forced]:
        """Run the decoder along each target."""
        ...


def behind(best: Hypothesis, others: list[Hypothesis]) -> list[Hypothesis]:
    """List `best`, and then those of a wider search that rank after it."""
    return [best, *(other for other in others if other[1] <= best[1] and other[0] != best[0])]


def selection_of(model: SavedModel) -> Shortlist:
    """Give the shortlist of a model that cannot do without one."""
    if model.shortlist is None:
        raise ValueError("it selects its vocabulary, and has no shortlist")
    return model.shortlist

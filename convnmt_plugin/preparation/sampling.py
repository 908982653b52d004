"""Corpora that hold more than a run can train on are sampled as they are read, before any other work is spent on them.

The sample consists of runs of neighbouring pairs, in which the check for lines that are out of step still works.
"""

import math
import pickle
import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, groupby
from typing import IO, NamedTuple

from convnmt_plugin.corpus.pairs import Row
from convnmt_plugin.system import clock
from convnmt_plugin.system.workers import chunks_of

RUN = 100  # pairs
TOKEN_LENGTH = 5  # characters. Few languages have longer subwords, so a sample is seldom too small.
GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread more evenly over 0 to 1 than random numbers do.

Parts = Iterable[tuple[str, Iterable[Row]]]  # each part's name and pairs


class _Run(NamedTuple):
    part: tuple[int, str]  # its number and name
    draw: float
    pairs: int
    offset: int  # in the spool


@dataclass
class Sampled:
    """This describes one corpus that a sampler has read."""

    weight: float
    pairs: int = 0
    tokens: float = 0
    is_cut_short: bool = False
    runs: list[_Run] = field(default_factory=list)
    lowest_draw: float = 1


class Sampler:
    """A sampler takes from each corpus a share in proportion to its weight, and at least one run.

    Each run has a draw from 0 to 1, and is taken if that is below its corpus's share. The shares only fall as more is
    read, so one pass can spool all the runs that may be taken in the end.
    """

    def __init__(self, spool: IO[bytes], most_tokens: float, lowest_weight: float, seed: int) -> None:
        self._spool = spool
        self._most_tokens = most_tokens
        self._lowest_weight = lowest_weight
        self._chance = random.Random(seed)
        self._weighted_tokens = 0.0

    @property
    def rate(self) -> float:
        """Say how often a pair of weight 1 stands in the training data. Without a limit, the lightest stand once."""
        return min(1 / self._lowest_weight, self._most_tokens / max(1, self._weighted_tokens))

    def read(self, parts: Parts, weight: float, deadline: float = math.inf) -> Sampled:
        """Read a corpus. Past the `deadline` it stops, if what it has read could fill the whole sample."""
        corpus = Sampled(weight)
        draw = self._chance.random()
        for number, (name, pairs) in enumerate(parts):
            for run in chunks_of(map(tuple, pairs), RUN):
                if corpus.tokens > self._most_tokens and clock.now() > deadline:
                    corpus.is_cut_short = True
                    return corpus
                tokens = len(run) + sum([len(row[1] or row[0]) for row in run]) / TOKEN_LENGTH
                corpus.pairs += len(run)
                corpus.tokens += tokens
                self._weighted_tokens += weight * tokens
                draw = (draw + GOLDEN) % 1
                corpus.lowest_draw = min(corpus.lowest_draw, draw)
                if self._takes(corpus, draw):
                    corpus.runs.append(_Run((number, name), draw, len(run), self._spool.tell()))
                    pickle.dump(run, self._spool)
        return corpus

    def count(self, corpus: Sampled) -> int:
        """Count the pairs that are taken from a corpus, once all corpora are read."""
        return sum(run.pairs for run in corpus.runs if self._takes(corpus, run.draw))

    def parts(self, corpus: Sampled) -> Parts:
        """Give the pairs that are taken from a corpus, part by part, once all corpora are read."""
        taken = (run for run in corpus.runs if self._takes(corpus, run.draw))
        for (_, name), runs in groupby(taken, key=lambda run: run.part):
            yield name, chain.from_iterable(map(self._rows, runs))

    def _takes(self, corpus: Sampled, draw: float) -> bool:
        return draw < self.rate * corpus.weight or draw == corpus.lowest_draw

    def _rows(self, run: _Run) -> list[Row]:
        self._spool.seek(run.offset)
        return pickle.load(self._spool)

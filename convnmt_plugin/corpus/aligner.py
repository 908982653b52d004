"""This module aligns words by IBM model 1, with fast_align's preference for the diagonal (Dyer et al. 2013).

Pairs of the same two lengths are aligned together, as one array of links [pairs, target length, source length].
"""

from __future__ import annotations

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Iterator, NamedTuple, Sequence

import numpy as np

from convnmt_plugin.system.cores import usable_cores

STRIDES = (8, 4, 2, 1)  # Each round takes one of so many pairs: the early ones need only settle the common words.
FEWEST_LINKS = 1 << 22  # that a round takes, if the corpus has them
TENSION = 2.0  # How strongly the diagonal is preferred.
SMOOTHING = 0.01  # Every pair of words counts so much before it is seen.
NEGLIGIBLE = 0.03  # A link with a smaller posterior is not counted,
NEGLIGIBLE_SHARE = 0.6  # unless it has this share of an even one.
LINKS_IN_CACHE = 1 << 16
LINKS_AT_ONCE = 1 << 21
CHUNKS_AT_ONCE = 8  # on as many threads at most. It is fixed, so that the result is the same on any machine.
LARGEST_TABLE = 1 << 23
POSTERIOR_BITS = 16
CHECK_BITS = 9
CHECK = np.uint32((1 << CHECK_BITS) - 1)

Corpus = Sequence[np.ndarray]


class Table(NamedTuple):
    """A table holds a value for each pair of words. The keys are source * target vocabulary + target, in order."""

    keys: np.ndarray
    values: np.ndarray


class _Batch(NamedTuple):
    sources: np.ndarray  # [pairs, source length]
    targets: np.ndarray  # [pairs, target length]

    @property
    def links(self) -> int:
        return self.sources.size * self.targets.shape[1]


def learn_lexicon(
    sources: Corpus, targets: Corpus, source_words: int, target_words: int, width: int, threads: int | None = None
) -> np.ndarray:
    """Return each source word's `width` most often aligned target words, best first, filled up with -1."""
    batches = _by_lengths(sources, targets)
    widest_stride = max(1, sum(batch.links for batch in batches) // FEWEST_LINKS)
    counts = Table(np.zeros(0, np.int64), np.zeros(0))
    with ThreadPoolExecutor(min(threads or usable_cores(), CHUNKS_AT_ONCE)) as pool:  # numpy's work releases the GIL
        for stride in STRIDES:
            model = _Model(counts, source_words, target_words)
            chunks = _chunks(batches, min(stride, widest_stride))
            counts = Table(np.zeros(0, np.int64), np.zeros(0))
            while group := list(islice(chunks, CHUNKS_AT_ONCE)):
                counts = _merged([counts, *pool.map(model.expected_counts, group)])
    rows = counts.keys // target_words
    bits = counts.values.astype(np.float32).view(np.int32)  # The bits of positive floats sort as their values do.
    order = np.argsort((rows << 32) - bits, kind="stable")
    rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
    lexicon = np.full((source_words, width), -1, np.int32)
    lexicon[rows[rank < width], rank[rank < width]] = (counts.keys[order] % target_words)[rank < width]
    return lexicon


class _Model:
    """A model holds one round's counts in a hash table, so that looking up a link takes one read of memory.

    A slot holds a count as a float32, whose lowest bits are replaced by those of the words' hash. Of two counts that
    meet in a slot, the larger stays.
    """

    def __init__(self, counts: Table, source_words: int, target_words: int) -> None:
        self._target_words = target_words
        chance = np.random.default_rng(0)
        self._source_hash = chance.integers(1 << 32, size=source_words, dtype=np.uint32)
        self._target_hash = chance.integers(1 << 32, size=target_words, dtype=np.uint32)
        sources, targets = np.divmod(counts.keys, target_words)
        # The 1 keeps a rare word from claiming every word that stands beside it.
        self._totals = (np.bincount(sources, counts.values, source_words) + 1).astype(np.float32)
        kept = np.flatnonzero(counts.values > SMOOTHING)
        magnitudes = (4 * np.log2(counts.values[kept])).astype(np.int16)  # NumPy sorts this type in linear time.
        kept = kept[np.argsort(magnitudes, kind="stable")]
        bits = min(len(kept).bit_length() + 5, 32 - CHECK_BITS)
        self._shift = np.uint32(32 - bits)
        hashes = self._source_hash[sources[kept]] ^ self._target_hash[targets[kept]]
        values = counts.values[kept].astype(np.float32).view(np.uint32)
        self._slots = np.zeros(1 << bits, np.uint32)
        self._slots[hashes >> self._shift] = (values & ~CHECK) | (hashes & CHECK)

    def expected_counts(self, chunk: list[_Batch]) -> Table:
        """Sum the posteriors of the chunk's links by their two words."""
        packed = np.concatenate([self._links(batch) for batch in chunk])
        packed.sort()  # This is several times faster than sorting the keys and their values apart.
        posteriors = (packed & ((1 << POSTERIOR_BITS) - 1)) / (1 << POSTERIOR_BITS)
        return _summed(packed >> POSTERIOR_BITS, posteriors)

    def _links(self, batch: _Batch) -> np.ndarray:
        """Give a number for each link that is not negligible: its key, and in the lowest bits its posterior."""
        sources, targets = batch
        m = sources.shape[1]
        n = targets.shape[1]
        hashes = self._target_hash[targets][:, :, None] ^ self._source_hash[sources][:, None, :]
        found = self._slots.take(hashes >> self._shift)
        found *= ((found ^ hashes) & CHECK) == 0
        weights = (found & ~CHECK).view(np.float32) + np.float32(SMOOTHING)
        weights /= self._totals[sources][:, None, :]
        weights *= np.exp(-TENSION * np.abs(_places(n)[:, None] - _places(m)))
        weights /= np.einsum("bnm->bn", weights)[:, :, None]
        kept = np.flatnonzero(weights > min(NEGLIGIBLE, NEGLIGIBLE_SHARE / m))
        keys = targets[:, :, None] + (sources.astype(np.int64) * self._target_words)[:, None, :]
        posteriors = weights.take(kept) * ((1 << POSTERIOR_BITS) - 1)
        return (keys.take(kept) << POSTERIOR_BITS) | posteriors.astype(np.int64)


def _places(length: int) -> np.ndarray:
    """Give the place of each word of a sentence, from 0 to 1."""
    return (np.arange(length, dtype=np.float32) + 0.5) / length


def _by_lengths(sources: Corpus, targets: Corpus) -> list[_Batch]:
    groups: dict[tuple[int, int], list[int]] = defaultdict(list)
    for row, lengths in enumerate(zip(map(len, sources), map(len, targets))):
        groups[lengths].append(row)
    batches = []
    for (m, n), rows in sorted(groups.items()):
        if 0 < m * n <= LINKS_AT_ONCE:
            batches.append(_Batch(np.array([sources[i] for i in rows]), np.array([targets[i] for i in rows])))
    return batches


def _chunks(batches: list[_Batch], stride: int) -> Iterator[list[_Batch]]:
    """Take one of `stride` pairs, in batches that fit the CPU's cache, and gather these into chunks."""
    chunk: list[_Batch] = []
    links = 0
    for number, whole in enumerate(batches):
        sources, targets = (side[number % stride :: stride] for side in whole)
        size = max(1, LINKS_IN_CACHE // (sources.shape[1] * targets.shape[1]))
        for start in range(0, len(sources), size):
            chunk.append(_Batch(sources[start : start + size], targets[start : start + size]))
            links += chunk[-1].links
            if links >= LINKS_AT_ONCE:
                yield chunk
                chunk = []
                links = 0
    if chunk:
        yield chunk


def _summed(keys: np.ndarray, values: np.ndarray) -> Table:
    """Add up the values of equal keys, which are in order."""
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return Table(keys[starts], np.add.reduceat(values, starts))


def _merged(tables: list[Table]) -> Table:
    keys, values = map(np.concatenate, zip(*tables))
    order = np.argsort(keys, kind="stable")  # which merges sorted runs quickly
    keys, values = _summed(keys[order], values[order])
    kept = values > np.median(values) if len(values) > LARGEST_TABLE else slice(None)
    return Table(keys[kept], values[kept])

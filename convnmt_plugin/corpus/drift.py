"""This check finds where the two sides of a corpus fall out of step.

A small dictionary is learned from each line with its own translation and with the neighbouring ones alike, so it
favours no shift. Each line then gets the evidence, as a log-likelihood ratio, that it is translated so many lines on.
"""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from convnmt_plugin.corpus.aligner import learn_lexicon
from convnmt_plugin.corpus.pairs import Pair
from convnmt_plugin.system.workers import allowed_cores, in_chunks

SHIFTS = (0, 1, -1, 2, -2)
FEWEST_PAIRS = 200
SAMPLE_WORDS = 60_000
RUN = 20  # lines in a row that a sample takes
RAREST = 5
ALARM = 40.0
MOST_EVIDENCE = 4.0  # of one line, so that an alarm takes at least ten
REACH = 200  # lines by which a stretch may grow on weak evidence
NO_BETTER = 1.5  # the evidence for a line's own translation over that for its neighbours', where none is in step
WINDOW = 100  # lines over which lengths are compared
USUAL_CORRELATION, CHANCE_CORRELATION = 0.8, 0.4  # of the logarithms of the two sides' lengths
LEAST_SPREAD = 0.15  # of these logarithms
SHORTEST_SENTENCE = 20  # characters. The lengths of single terms need not agree.
BLOCK = 20_000
CACHED = 1 << 19  # words
WORDS = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff?!]|[^\W\u0e00-\u0eff\u3040-\u9fff]+").findall


class Drift(NamedTuple):
    """A drift is a stretch of pairs whose two sides are out of step."""

    start: int
    end: int  # the first pair that is in step again
    shift: int  # how many lines later the translation stands; 0 if it is nowhere near

    def description(self) -> str:
        """Say in words where the translations stand."""
        if not self.shift:
            return "they no longer match"
        lines = "1 line" if abs(self.shift) == 1 else f"{abs(self.shift)} lines"
        return f"each translation seems to stand {lines} {'later' if self.shift > 0 else 'earlier'} than its source"


def _words(text: str) -> list[str]:
    """Split a text into its distinct words, cut to six letters, which merges most of a word's forms."""
    return list(dict.fromkeys(word[:6] for word in WORDS(text.lower())))


def find_drifts(read: Callable[[], Iterable[Pair]], count: int) -> list[Drift]:
    """Return the stretches that are out of step, in order, among the `count` pairs that each call of `read` gives."""
    if count < FEWEST_PAIRS:
        return []
    dictionary = _Dictionary(_sample(read(), count))
    measured = np.hstack(list(in_chunks(partial(copy, dictionary), (pair[:2] for pair in read()), BLOCK)))
    evidence = measured[: len(SHIFTS)]
    lengths = np.log1p(measured[len(SHIFTS) :])
    shifted = [drift for shift in SHIFTS[1:] for drift in _shifted(evidence, shift)]
    return _merged([*shifted, *_unmatched(evidence[0], lengths), *_uncorrelated(evidence, lengths)])


def _shifted(evidence: np.ndarray, shift: int) -> Iterator[Drift]:
    """Once a shift is certain, it reaches as far as it beats no shift, however weak both are."""
    own = evidence[SHIFTS.index(shift)]
    total = _running(own - evidence[0])
    for start, end in _stretches(own - evidence[0].clip(0)):
        yield _fitted(Drift(start, end, shift), total)


def _unmatched(own: np.ndarray, lengths: np.ndarray) -> Iterator[Drift]:
    """Find lines that lack the translations of many words, or a long stretch with hardly a match and odd lengths."""
    for start, end in _stretches((-own / 2 - 0.5).clip(max=MOST_EVIDENCE / 3)):
        yield Drift(start, end, 0)
    lacking = max(0, np.median(own)) / 5 - own  # Hard lines look like this too.
    for start, end in _stretches(np.where(lacking < 0, lacking, np.minimum(lacking / 8, MOST_EVIDENCE / 10))):
        if not _correlation(lengths[:, start:end]) > USUAL_CORRELATION:
            yield Drift(start, end, 0)


def _uncorrelated(evidence: np.ndarray, lengths: np.ndarray) -> Iterator[Drift]:
    """Where most of a corpus is out of step, the dictionary is poor. The two sides' lengths then show it first."""
    edges = np.linspace(0, lengths.shape[1], lengths.shape[1] // WINDOW + 1).astype(int).tolist()
    windows = [(start, end, _correlation(lengths[:, start:end])) for start, end in pairwise(edges)]
    ratios = lengths[1] - lengths[0]
    deviations = abs(ratios - np.median(ratios))
    for is_low, group in groupby(windows, key=lambda window: window[2] < CHANCE_CORRELATION):
        run = list(group)
        start = run[0][0]
        end = run[-1][1]
        found = evidence[:3, start:end].clip(0, MOST_EVIDENCE).mean(1)
        are_sentences = lengths[:, start:end].mean(1).max() > np.log(SHORTEST_SENTENCE)
        if is_low and len(run) > 1 and are_sentences and found[0] < NO_BETTER * found[1:].mean():
            yield _fitted(Drift(start, end, 0), _running(deviations - 0.55 * deviations[start:end].mean()))


def _correlation(lengths: np.ndarray) -> float:
    """Return NaN where one side's lengths hardly vary, as in a sorted corpus, so that they tell nothing."""
    return float("nan") if lengths.std(1).min() < LEAST_SPREAD else float(np.corrcoef(lengths)[0, 1])


def _fitted(drift: Drift, total: np.ndarray) -> Drift:
    """Move a stretch's ends a little, to where a running sum of evidence starts and stops rising."""
    middle = (drift.start + drift.end) // 2
    first = max(0, drift.start - REACH)
    start = first + int(np.argmin(total[first : min(middle, drift.start + REACH) + 1]))
    last = max(middle, drift.end - REACH)
    end = last + int(np.argmax(total[last : drift.end + REACH]))
    return Drift(start, end, drift.shift)


def _stretches(gain: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield each stretch over which the gains add up to an alarm. It ends at their peak, once they fall as far."""
    total = _running(gain)
    alarms = np.flatnonzero(total - np.minimum.accumulate(total) > ALARM)
    if not len(alarms):
        return
    low = peak = int(np.argmin(total[: alarms[0]]))
    sums = total[: alarms[-1] + 1].tolist()
    for i in range(low, len(sums)):
        if sums[i] > sums[peak]:
            peak = i
        elif sums[i] <= sums[low] or sums[i] < sums[peak] - ALARM:
            if sums[peak] - sums[low] > ALARM:
                yield low, peak
            low = peak = i
    if sums[peak] - sums[low] > ALARM:
        yield low, peak


def _merged(drifts: list[Drift]) -> list[Drift]:
    """Join stretches that overlap or nearly touch. The first shift that is known describes them."""
    merged: list[Drift] = []
    for drift in sorted(drifts):
        if not merged or drift.start > merged[-1].end + RUN:
            merged.append(drift)
            continue
        last = merged.pop()
        is_mostly_shifted = not last.shift and 2 * (drift.end - drift.start) > last.end - last.start
        merged.append(Drift(last.start, max(last.end, drift.end), drift.shift if is_mostly_shifted else last.shift))
    return merged


def _running(gain: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(gain.clip(-MOST_EVIDENCE, MOST_EVIDENCE), dtype=np.float64)])


def _sample(pairs: Iterable[Pair], count: int) -> list[tuple[list[str], list[str]]]:
    """Take runs of lines from all over the corpus."""
    sample = []
    words = 0
    for i, pair in enumerate(pairs):
        if i % RUN == 0:
            taken = words <= SAMPLE_WORDS * (i + RUN) / count
        if taken:
            sample.append((_words(pair.source), _words(pair.target)))
            words += len(sample[-1][0])
    return sample


class _Words(NamedTuple):
    """This lists the distinct known words of some lines."""

    lines: np.ndarray
    ids: np.ndarray


def _flattened(lines: list[np.ndarray]) -> _Words:
    return _Words(np.repeat(np.arange(len(lines)), [len(line) for line in lines]), np.concatenate(lines))


class _IdCache(dict[str, bytes]):
    """This cache gives the ids within a text that has no spaces. As bytes, those of a line join in one quick call."""

    def __init__(self, ids: dict[str, int]) -> None:
        self._ids = ids

    def __missing__(self, text: str) -> bytes:
        if len(self) >= CACHED:
            self.clear()
        self[text] = array("q", [self._ids[word] for word in _words(text) if word in self._ids]).tobytes()
        return self[text]

    def words_in(self, texts: list[str]) -> _Words:
        """Find the distinct known words of each text, in order of their ids."""
        packed = [b"".join(map(self.__getitem__, text.split())) for text in texts]
        ids = np.frombuffer(b"".join(packed), np.int64)
        lines = np.repeat(np.arange(len(texts)), np.array([len(each) for each in packed]) // ids.itemsize)
        size = len(self._ids) + 1
        keys = np.sort(lines * size + ids)
        return _Words(*np.divmod(keys[np.diff(keys, prepend=-1) > 0], size))


class _Dictionary:
    """This dictionary gives each frequent source word one translation, and the weight of finding it or not."""

    def __init__(self, sample: list[tuple[list[str], list[str]]]) -> None:
        counts = [Counter(word for pair in sample for word in pair[side]) for side in (0, 1)]
        self.ids = [{word: i for i, word in enumerate(w for w, n in each.items() if n >= RAREST)} for each in counts]
        sources, targets = (self._encoded((pair[side] for pair in sample), side) for side in (0, 1))
        shifted = [targets[(i + shift) % len(targets)] for shift in SHIFTS[:3] for i in range(len(targets))]
        lexicon = learn_lexicon(sources * 3, shifted, len(self.ids[0]), len(self.ids[1]) + 1, 1, allowed_cores())
        self.best = lexicon[:, 0]
        # How often each word's translation stands in a line by chance, and how much more often in the line's own.
        flat = _flattened(sources)
        words = flat.ids
        hits = self._hits(flat, _flattened(targets))
        seen = np.bincount(words, minlength=len(self.best))
        chance = np.array([*(counts[1][word] / len(sample) for word in self.ids[1]), 0])[self.best]
        rates = np.array([np.bincount(words, each, len(self.best)) / (seen + 2) for each in hits])
        chance = np.maximum(chance, rates.min(0)).clip(1e-3, 0.9)
        true = np.minimum(chance + (rates[:3] - chance).sum(0).clip(0), 0.9)
        self.for_hit, self.for_miss = np.log(true / chance), np.log((1 - true) / (1 - chance))
        self._caches = [_IdCache(ids) for ids in self.ids]

    def _encoded(self, lines: Iterable[list[str]], side: int) -> list[np.ndarray]:
        ids = self.ids[side]
        return [np.array([ids[word] for word in line if word in ids], np.int64) for line in lines]

    def _hits(self, sources: _Words, targets: _Words) -> list[np.ndarray]:
        """Say for each shift and each source word whether its translation stands there."""
        size = len(self.ids[1]) + 1
        present = np.sort(np.append(targets.lines * size + targets.ids, np.iinfo(np.int64).max))
        wanted = ((sources.lines + shift) * size + self.best[sources.ids] for shift in SHIFTS)
        return [present[np.searchsorted(present, keys)] == keys for keys in wanted]

    def __call__(self, block: list[tuple[str, str]]) -> np.ndarray:
        """Return for each line the evidence for each shift, and then its two lengths: [shifts + 2, lines]."""
        sides = [[pair[side] for pair in block] for side in (0, 1)]
        sources, targets = (cache.words_in(texts) for cache, texts in zip(self._caches, sides))
        for_hit = self.for_hit[sources.ids]
        for_miss = self.for_miss[sources.ids]
        weights = (np.where(hits, for_hit, for_miss) for hits in self._hits(sources, targets))
        evidence = [np.bincount(sources.lines, each, len(block)) for each in weights]
        lengths = [list(map(len, texts)) for texts in sides]
        return np.array([*evidence, *lengths], np.float32)

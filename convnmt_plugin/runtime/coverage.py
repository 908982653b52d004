"""The coverage check tells from a model's lexicon whether a translation leaves out a part of its source.

Each source subword is expected to be as long as its likeliest translation. Words whose translation is in the output
anchor the two sides to each other. A part is missing if the output is short as a whole, and much too short between
two anchors. `scripts/bench_warnings` measures this.
"""

import math
from bisect import bisect_left
from functools import cache
from itertools import accumulate, pairwise

from convnmt_plugin.store.model_folder import SavedModel, Shortlist
from convnmt_plugin.text.codec import END, TextCodec
from convnmt_plugin.text.normalization import IS_UNSPACED
from convnmt_plugin.text.subwords import CONTINUES
from convnmt_plugin.text.tokenizers import JOINER, SPACE

# The length of a subword is the sum of these. An average word's is about 1.
WORD, PIECE, LETTER = 0.65, 0.1, 0.09
REST_OF_WORD = 0.45  # It is expected too, where a word's likeliest translation is only the start of one.
TRANSLATIONS = 8  # So many of a subword's aligned words may anchor it.
STRETCH = 2.0  # A part of a source may be so many times as long as its translation.
# The evidence weighs the shortfall of the whole against that of the worst part, and a long sentence needs more of it.
WHOLE_WEIGHT, LENGTH_WEIGHT, THRESHOLD = 3.0, 0.75, 4.5
SUSPECT = 1.1  # Below this shortfall of the whole, no anchors are sought. That spares most sentences the time.
USUAL_RATIOS = (0.92, 0.97)  # These settings suit such length ratios. Another is scaled to the nearer one.
COMMON = 100  # So many of the commonest target words stand in any sentence.
SAMPLED = 200  # of the commonest subwords, by which a script without spaces is told

Anchor = tuple[int, int]  # the places of a source subword and of its translation


class CoverageCheck:
    """A coverage check serves one model. It learns about each subword when it first meets it."""

    def __init__(self, shortlist: Shortlist, length_ratio: float, source: TextCodec, target: TextCodec) -> None:
        self._source, self._target = source, target
        self._aligned = shortlist.aligned  # Each row is the copy of a subword, and then its translations, best first.
        self._common = frozenset(shortlist.common[:COMMON].tolist())
        lowest, highest = USUAL_RATIOS
        self._scale = length_ratio / min(max(length_ratio, lowest), highest) if length_ratio else 1.0
        self._length = cache(self._length_of)
        self._expected = cache(self._expected_of)
        self._translations = cache(self._translations_of)

    def misses_a_part(self, source: list[int], output: list[int]) -> bool:
        """Say whether an output seems to leave out a part of its source. Neither has an end token."""
        expected = sum(map(self._expected, source))
        spread = math.sqrt(expected)
        shortfall = expected - sum(map(self._length, output))
        if shortfall <= SUSPECT * spread:
            return False
        needed = THRESHOLD + LENGTH_WEIGHT * spread - WHOLE_WEIGHT * shortfall / spread
        return needed < 0 or self._largest_gap(source, output) > needed

    def ratio(self, source: list[int], target: list[int]) -> float:
        """Give the length of a translation, over the one that the lexicon alone expects."""
        return self._scale * sum(map(self._length, target)) / sum(map(self._expected, source))

    def _largest_gap(self, source: list[int], output: list[int]) -> float:
        """Find by how much the source is too long for the output, between the two anchors where that is most."""
        expected = [0.0, *accumulate(map(self._expected, source))]
        written = [0.0, *accumulate(map(self._length, output))]
        anchors = [(-1, -1), *self._anchors(source, output), (len(source), len(output))]
        largest = 0.0
        lowest = math.inf  # the least lead of the source over the output just after an anchor
        for (i, j), (next_i, next_j) in pairwise(anchors):
            lowest = min(lowest, expected[i + 1] - STRETCH * written[j + 1])
            largest = max(largest, expected[next_i] - STRETCH * written[next_j] - lowest)
        return largest

    def _anchors(self, source: list[int], output: list[int]) -> list[Anchor]:
        """Find the longest row of subwords and their translations that is in order on both sides (Hunt-Szymanski)."""
        places: dict[int, list[int]] = {}
        for j, word in enumerate(output):
            places.setdefault(word, []).append(j)
        ends: list[int] = []  # for each number of anchors, the earliest place in the output at which they can end
        rows: list[list[Anchor]] = [[]]  # for each number of anchors, those that end there
        for i, words in enumerate(map(set(output).intersection, map(self._translations, source))):
            if not words:
                continue
            matches = places[words.pop()] if len(words) == 1 else sorted(j for word in words for j in places[word])
            for j in reversed(matches):
                size = bisect_left(ends, j)
                if size == len(ends):
                    ends.append(j)
                    rows.append([*rows[size], (i, j)])
                elif j < ends[size]:
                    ends[size] = j
                    rows[size + 1] = [*rows[size], (i, j)]
        return rows[-1]

    def _translations_of(self, subword: int) -> frozenset[int]:
        """Give the words that may translate a subword. A common word stands beside any, and so must be its first."""
        copy, first, *others = self._aligned[subword, : 1 + TRANSLATIONS].tolist()
        return frozenset(others).difference(self._common).union([copy, first]) - {END}

    def _expected_of(self, subword: int) -> float:
        """Give the length that a source subword adds to a translation. One that was never aligned is copied."""
        translation = self._aligned.item(subword, 1)
        own = self._source.vocabulary[subword]
        spelling = own if translation == END else self._target.vocabulary[translation]
        length = LETTER * _letters(spelling)
        if _is_word(own, self._source):
            length += WORD if _is_word(spelling, self._target) else WORD + REST_OF_WORD
        else:
            length += PIECE
        return self._scale * length

    def _length_of(self, word: int) -> float:
        """Give the length of an output's subword. An id beyond the vocabulary stands for a copied word."""
        if word >= len(self._target.vocabulary):
            return 1.0
        spelling = self._target.vocabulary[word]
        return (WORD if _is_word(spelling, self._target) else PIECE) + LETTER * _letters(spelling)


def coverage_check(model: SavedModel, source: TextCodec, target: TextCodec) -> CoverageCheck | None:
    """Make a model's check, or give None if it has no lexicon, or a language in which words cannot be counted."""
    shortlist = model.shortlist
    if shortlist is None or shortlist.aligned.shape[1] < 2 or model.search.select_vocabulary:  # Its rows hold no copy.
        return None
    commonest = source.vocabulary[:SAMPLED] + target.vocabulary[:SAMPLED]
    if sum(bool(IS_UNSPACED(subword.lstrip(JOINER + SPACE))) for subword in commonest) > SAMPLED / 10:
        return None
    return CoverageCheck(shortlist, model.text.profile.length_ratio, source, target)


def _is_word(subword: str, codec: TextCodec) -> bool:
    """Say whether a subword is the one by which its word counts: the last in BPE, and the first in SentencePiece."""
    return codec.subwords.ends_word(subword, subword)


def _letters(subword: str) -> int:
    return len(subword.removesuffix(CONTINUES).strip(JOINER + SPACE))

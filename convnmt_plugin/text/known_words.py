"""The words that a model saw in its training sources tell names from ordinary words, and prose from code."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import count

from convnmt_plugin.text.casing import Casing, has_capital, is_shouted
from convnmt_plugin.text.lazy import CachedAttribute
from convnmt_plugin.text.normalization import WORD

SHORTEST_STEM = 6
COMMON = 300  # So many of the commonest words count as common.
FAMILIAR = 20_000  # A model learns the words in capitals among so many. Rarer ones it is apt to garble.
ALSO_SUFFIXES = frozenset("de es en ca in it me us to be at so am is no se si ai pas".split())  # of domains and files
HAS_SMALL_WORD = re.compile(" [a-z]").search
MAY_HOLD_CAPITALS = re.compile(3 * r"[^\0-@\[-\x7fß-ÿ]").search
WORD_START = re.compile(r"(?<!\w)(?<!\w[-'’])[^\W\d_]+")  # not the rest of Don't or Est-ce


class KnownWords:
    """The known words are ranked by how often they stood in training. A model without placeholders has none."""

    def __init__(self, words: Iterable[str], casing: Casing) -> None:
        self.casing = casing
        self._ranks = dict(zip(words, count()))

    @CachedAttribute
    def _sorted(self) -> list[str]:
        return sorted(self._ranks)

    def __bool__(self) -> bool:
        return bool(self._ranks)

    def __contains__(self, word: str) -> bool:
        return word in self._ranks

    def knows(self, word: str) -> bool:
        """Say whether the word is known as it is, in small letters or with one capital."""
        return word in self._ranks or any(form in self._ranks for form in self._forms(word))

    def is_common(self, word: str) -> bool:
        """Say whether the word, in just this case, is among the commonest."""
        return self._ranks.get(word, COMMON) < COMMON

    def is_rare_acronym(self, word: str) -> bool:
        """Say whether a word of three or more capitals was seen too seldom to be learned, and is no shouted word."""
        if len(word) < 3 or not word.isupper():
            return False
        return FAMILIAR <= self._rank(word) <= min(map(self._rank, self._forms(word)))

    def is_ordinary(self, word: str) -> bool:
        """Say whether a capitalised word is more usual in lower case, or seems to be a new form of such a word."""
        lower = self.casing.lower(word)
        if word in self._ranks or lower in self._ranks:
            return self._rank(lower) < self._rank(word)
        return self._has_known_stem(lower)

    def unseen(self, text: str) -> list[str]:
        """List the longer words in lower case of which the model has seen no form."""
        words = [word for word in WORD.findall(text) if word not in self._ranks and len(word) >= SHORTEST_STEM]
        return [word for word in words if word.islower() and not self.knows(word) and not self._has_known_stem(word)]

    def usual_case(self, text: str) -> str:
        """Write words in capitals as the model knows them, and likewise all the words of a headline."""
        if text[1:].islower() or (HAS_SMALL_WORD(text) and not MAY_HOLD_CAPITALS(text)):
            return text
        if not self._ranks:
            return self.casing.capitalised(self.casing.lower_words(text)) if is_shouted(text) else text
        words = WORD.findall(text)
        is_headline = is_shouted(text) or (len(words) > 2 and _is_title_case(text))
        if not is_headline and not any(map(str.isupper, words)):
            return text

        def respelled(found: re.Match[str]) -> str:
            word = found[0]
            if not is_headline and (self._rank(word) < FAMILIAR or not word.isupper() or len(word) < 3):
                return word
            return min((word, *self._forms(word)), key=self._rank)

        usual = WORD.sub(respelled, text)
        return self.casing.capitalised(usual) if has_capital(text) else usual

    def is_prose(self, code: str) -> bool:
        """Say whether what looks like an option, a path or a dotted name is really words that lack a space."""
        parts = re.split("[./]", code.lstrip("-"))
        if not all(map(str.isalpha, parts)):
            return False
        if "." not in code:
            return all(map(self.knows, parts))
        return "/" not in code and all(map(self._lacks_space, parts, parts[1:]))

    def _has_known_stem(self, word: str) -> bool:
        stem = word[: max(SHORTEST_STEM, len(word) - 2)]
        place = bisect_left(self._sorted, stem)
        return len(stem) >= SHORTEST_STEM and any(each.startswith(stem) for each in self._sorted[place : place + 1])

    def _lacks_space(self, before: str, after: str) -> bool:
        if after.islower():
            return self.knows(before) and self.is_common(after) and after not in ALSO_SUFFIXES
        if not after.istitle():
            return False
        if self.is_common(self.casing.lower(after)):
            return True
        return before.islower() and len(before) > 3 and (not self or self.knows(before) or self.knows(after))

    def _forms(self, word: str) -> tuple[str, str]:
        lower = self.casing.lower(word)
        return lower, self.casing.capitalised(lower)

    def _rank(self, word: str) -> float:
        return self._ranks.get(word, math.inf)


def _is_title_case(text: str) -> bool:
    starts = WORD_START.findall(text)
    return len(starts) > 1 and all(map(str.istitle, starts))

"""The words that a model knows tell whether a sentence is in its language, with no identifier to install or load.

Every language has short words that stand in most sentences. A short word that the model never saw therefore speaks
for another language, a long one says little, and a word that it saw often speaks against. Names and codes say nothing.
"""

import math
import re
from bisect import bisect_right

from convnmt_plugin.runtime.coverage import COMMON
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.text.known_words import KnownWords
from convnmt_plugin.text.normalization import UNSPACED, WORD, WORDS
from convnmt_plugin.text.preprocessing import Sentence
from convnmt_plugin.text.tokenizers import SPACE

# A word's evidence is about the logarithm of how much likelier such a word is in another language than in the model's.
LETTERS = (3, 4, 5, 7)  # Each of these starts a column.
OFTEN, USUAL = 300, 3000  # ranks among the known words
EVIDENCE_OF_OFTEN = (-0.5, -2.5, -3, -3, -3)
EVIDENCE_OF_USUAL = (0, 0, -1, -2, -2)
EVIDENCE_OF_RARE = (2, 3, 2, 0, -1.5)
EVIDENCE_OF_UNSEEN = (3.5, 4.5, 3.5, 2.5, 1)
EVIDENCE_OF_TARGET = 5  # of a common word of the target language, since the direction is what people mistake most
THRESHOLD = 7
MANY_WORDS = 20_000  # A model that knows fewer meets more unseen ones in its own language, and needs more evidence.
USUAL_SHARE = 0.4  # So many usual words settle it. Most sentences have them, and take no more time.
FEWEST_WORDS = 3  # in small letters
FEWEST_BARE_WORDS = 6  # Without a capital or a stop, a few words may well be a command or a list of keys.
IS_ABBREVIATION = re.compile("[b-df-hj-np-tv-xz]+|.").fullmatch
HAS_UNSPACED = re.compile(f"[{UNSPACED}]").search


class LanguageCheck:
    """A language check serves one model. Without known words, it finds nothing."""

    def __init__(self, saved: SavedModel, words: KnownWords) -> None:
        self._words = words
        self._often = frozenset(saved.words[:OFTEN])
        self._usual = frozenset(saved.words[:USUAL])
        common = saved.shortlist.common[:COMMON].tolist() if saved.shortlist else []
        self._target_words = {saved.target_vocabulary[word].lstrip(SPACE) for word in common} - self._usual
        self._threshold = THRESHOLD * math.sqrt(max(1, MANY_WORDS / max(1, len(saved.words))))

    def is_foreign(self, sentence: Sentence) -> bool:
        """Say whether a sentence seems to be in another language than the model's sources were."""
        tokens = sentence.text.split()
        if len(self._usual.intersection(tokens)) >= USUAL_SHARE * len(tokens) or not self._usual:
            return False
        words = WORDS(sentence.text)
        for item in sentence.masked.items:
            if item.is_unknown:
                words += WORD.findall(item.source)
        small = [word for word in words if word.isalpha() and word == word.lower()]
        telling = {word for word in small if not IS_ABBREVIATION(word)}
        if len(telling) < _fewest_words(sentence) or 2 * len(small) <= len(words):
            return False
        # A script without spaces is masked unless it is the model's own, whose words are not listed.
        return sum(map(self._evidence, telling)) >= self._threshold and not HAS_UNSPACED(sentence.text)

    def _evidence(self, word: str) -> float:
        if word in self._target_words:
            return EVIDENCE_OF_TARGET
        column = bisect_right(LETTERS, len(word))
        if word in self._often:
            return EVIDENCE_OF_OFTEN[column]
        if word in self._usual:
            return EVIDENCE_OF_USUAL[column]
        return EVIDENCE_OF_RARE[column] if word in self._words else EVIDENCE_OF_UNSEEN[column]


def _fewest_words(sentence: Sentence) -> int:
    has_stop = sentence.text[-1] in ".!?" and not sentence.got_stop
    is_list = 2 * sentence.text.count(",") >= sentence.text.count(" ")
    return FEWEST_WORDS if (has_stop or sentence.case.capital) and not is_list else FEWEST_BARE_WORDS

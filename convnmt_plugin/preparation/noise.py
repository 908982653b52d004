"""Noise makes some training sources look as people really type, so that a model learns to read those too.

Changes of case and of the final stop come before preprocessing, which undoes them as far as it will in translation.
So the model learns only what is left of them.
"""

import random
import re
import unicodedata
from collections.abc import Collection, Mapping

from convnmt_plugin.preparation.sampling import GOLDEN
from convnmt_plugin.text.casing import Casing
from convnmt_plugin.text.normalization import UNSPACED, WORDS
from convnmt_plugin.text.subwords import CONTINUES

NO_STOP, HEADLINE, TITLE, UPPER, ONE_WORD = "no final stop", "headline", "title case", "upper case", "one word"
LOWER, TYPOS, NO_ACCENTS, SUBWORDS = "lower case", "typos", "no accents", "sampled subwords"
SHARES = {
    NO_STOP: 0.12,
    HEADLINE: 0.03,
    TITLE: 0.02,
    UPPER: 0.02,
    ONE_WORD: 0.01,
    LOWER: 0.02,
    TYPOS: 0.05,
    NO_ACCENTS: 0.01,
    SUBWORDS: 0.08,
}
"""Each kind of noise changes this share of the pairs, and no pair gets two kinds."""
MOST_TYPOS = 2
SPLIT_SHARE = 0.15  # of the subwords of a sentence whose subwords are sampled
LONGEST_SMALL_WORD = 3  # A headline leaves such words in lower case.
FINAL_STOP = re.compile(r"(?<![.\s])\s?[.。।]$")
LONG_WORD = re.compile(rf"\b[^\W\d_{UNSPACED}]{{4,}}\b")
PLAIN_WORD = re.compile(r"""(?<!\S)["(«“]?[^\W\d_]+(?:[-'’][^\W\d_]+)*(?=[")»”,.;:!?]*(?!\S))""")  # and no code
LATIN_ACCENTS = re.compile("(?<=[A-Za-z])[\u0300-\u036f]+")


def kind_of(row: int, seed: int) -> str:
    """Choose the noise of a row of the training data, or an empty text for none. Repeats of a pair get other kinds."""
    draw = (row + seed * 7919) * GOLDEN % 1
    for kind, share in SHARES.items():
        if draw < share:
            return kind
        draw -= share
    return ""


class Noise:
    """This applies a kind of noise at each of the three steps from a raw pair to its subwords."""

    def __init__(self, language: str, nouns: Mapping[str, str], vocabulary: Collection[str]) -> None:
        """Take the source's language, some of its `nouns` with their translations, and its subwords of BPE, if any."""
        self._casing = Casing(language)
        self._nouns = nouns
        self._vocabulary = vocabulary

    def raw(self, kind: str, source: str, target: str, chance: random.Random) -> tuple[str, str]:
        """Change a pair before it is preprocessed. A target keeps its case, since translating restores the source's."""
        if kind in (NO_STOP, HEADLINE) and FINAL_STOP.search(source) and FINAL_STOP.search(target):
            source = FINAL_STOP.sub("", source)
            target = FINAL_STOP.sub("", target)
        if kind in (HEADLINE, TITLE):
            source = self._capitalised(source, LONGEST_SMALL_WORD if kind == HEADLINE else 0)
        elif kind == UPPER:
            source = PLAIN_WORD.sub(lambda word: self._casing.upper(word[0]), source)
        elif kind == ONE_WORD:
            in_target = set(WORDS(target))
            if words := [word for word in WORDS(source) if self._nouns.get(word) in in_target]:
                source = chance.choice(words)
                target = self._nouns[source]
        return source, target

    def preprocessed(self, kind: str, source: str, chance: random.Random) -> str:
        """Change a source whose names, numbers and codes have become placeholders, so that these stay right."""
        if kind == LOWER:
            return self._casing.lower_words(source)
        if not self._vocabulary:  # Only BPE can spell a word that it has never seen.
            return source
        if kind == NO_ACCENTS:
            return unicodedata.normalize("NFC", LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", source)))
        for _ in range(chance.randint(1, MOST_TYPOS) if kind == TYPOS else 0):
            if words := [word for word in LONG_WORD.finditer(source) if word[0].islower()]:
                word = chance.choice(words)
                source = source[: word.start()] + _mistyped(word[0], chance) + source[word.end() :]
        return source

    def subwords(self, kind: str, pieces: list[str], chance: random.Random) -> list[str]:
        """Split some subwords in two that the vocabulary also has, much as BPE-dropout does."""
        if kind != SUBWORDS:
            return pieces
        result = []
        for piece in pieces:
            halves = self._halves(piece) if chance.random() < SPLIT_SHARE else []
            result += chance.choice(halves) if halves else [piece]
        return result

    def _halves(self, piece: str) -> list[list[str]]:
        cuts = range(1, len(piece.removesuffix(CONTINUES)))
        halves = ([piece[:cut] + CONTINUES, piece[cut:]] for cut in cuts)
        return [each for each in halves if each[0] in self._vocabulary and each[1] in self._vocabulary]

    def _capitalised(self, text: str, longest_left: int) -> str:
        def changed(word: re.Match[str]) -> str:
            return self._casing.capitalised(word[0]) if len(word[0]) > longest_left else word[0]

        return PLAIN_WORD.sub(changed, text)


def _mistyped(word: str, chance: random.Random) -> str:
    """Leave out, double, replace, swap or add a letter inside a word."""
    place = chance.randrange(1, len(word) - 1)
    before = word[:place]
    letter = word[place]
    after = word[place + 1 :]
    other = chance.choice(word)
    typos = [after, letter * 2 + after, other + after, after[0] + letter + after[1:], letter + other + after]
    return before + chance.choice(typos)

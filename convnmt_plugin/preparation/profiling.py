"""Profiling learns what the training sources are like, and which words translate which, from a sample of the pairs."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from convnmt_plugin.corpus.aligner import learn_lexicon
from convnmt_plugin.system.workers import allowed_cores, in_chunks
from convnmt_plugin.text.casing import CAPITALISED, Casing
from convnmt_plugin.text.normalization import UNSPACED, WORDS, base_language, straightened
from convnmt_plugin.text.placeholders.augment import Translations
from convnmt_plugin.text.placeholders.masked import PLACEHOLDERS
from convnmt_plugin.text.source_profile import SourceProfile

SAMPLE, ALIGNED_WORDS = 200_000, 250_000  # pairs; source words
CHUNK = 5000  # pairs
MOST_WORDS, MOST_CAPITALS = 100_000, 5000
RARE_NAME = 10  # A name that stands more often is left to the model, which then knows its gender.
RARE_SIGN = 3000  # A sign that stands in fewer than one of so many sentences is not learned.
NEARLY_ALL = 0.95
FUNCTION_WORDS = 0.45  # The commonest words that make up this share of a text are never masked.
AFTER_DETERMINER = 0.3  # A word that follows one so often is a noun, or stands before one.
FIRST_WORD = re.compile(rf"[^\W{UNSPACED}]+").search
DETERMINERS = {
    "en": "the a an my your his its our their some any every",
    "fr": "un une des du au aux mon ma mes ton ta son sa ses notre votre cette ces",
    "de": "der die das den dem des ein eine einen einem einer mein meine sein seine",
    "es": "el un una del al mi mis tu su sus este esta",
}
NUMERALS = {
    "en": "two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty",
    "fr": "deux trois quatre cinq sept huit dix douze vingt trente",
    "de": "zwei drei vier fünf sechs sieben acht neun zehn zwölf zwanzig",
    "es": "dos tres cuatro cinco seis siete ocho nueve diez doce veinte",
}

Pairs = list[tuple[str, str]]


@dataclass
class CorpusProfile:
    """A corpus profile holds the source profile, the known words, commonest first, and their translations."""

    profile: SourceProfile
    words: list[str]
    translations: Translations


class _Cases:
    """This counts how often each word of one side stands inside a sentence, and how often capitalised at its start."""

    def __init__(self, language: str) -> None:
        self.lower = Casing(language).lower
        self.inner = Counter[str]()
        self.first = Counter[str]()

    def count(self, texts: list[str]) -> None:
        firsts = []
        rests = []
        for text in texts:
            first = FIRST_WORD(text)
            if first and first[0].istitle():
                firsts.append(first[0])
                text = text[first.end() :]
            rests.append(text)
        self.first.update(firsts)
        for between_spaces, count in Counter(" ".join(rests).split()).items():  # Most of them repeat.
            for word in WORDS(between_spaces):
                self.inner[word] += count

    def keeps_capital(self, word: str) -> bool:
        return self.inner[word] > self.inner[self.lower(word)]


class _Tally:
    """A tally counts what a profile is made of, in some of the pairs. Tallies add up."""

    def __init__(self, languages: tuple[str, str], pairs: Pairs) -> None:
        sources = [straightened(source) for source, _ in pairs]
        targets = [target for _, target in pairs]
        self.sides = [_Cases(language) for language in languages]
        self.sides[0].count(sources)
        self.sides[1].count(targets)
        self.lengths = [len(source) for source in sources if source]
        self.stops = sum(source[-1] in '.!?"' for source in sources if source)
        self.characters = Counter("".join(["".join(set(source)) for source in sources]))
        self.copied = Counter(
            word for source, target in zip(sources, targets) for word in CAPITALISED.findall(source) if word in target
        )

    def add(self, other: "_Tally") -> None:
        for own, more in zip(self.sides, other.sides):
            own.inner.update(more.inner)
            own.first.update(more.first)
        self.lengths += other.lengths
        self.stops += other.stops
        self.characters.update(other.characters)
        self.copied.update(other.copied)


def profile_corpus(pairs: Pairs, languages: tuple[str, str]) -> CorpusProfile:
    """Learn the profile of a sample of training pairs."""
    tally = _Tally(languages, [])
    for more in in_chunks(partial(partial, _Tally, languages), pairs, CHUNK):
        tally.add(more)
    cases, target_cases = tally.sides
    copied = tally.copied
    seen = cases.inner + cases.first
    once = [word for word in cases.inner if seen[word] == 1 and word.istitle()]
    copies_names = bool(once) and sum(copied[word] for word in once) > len(once) / 3
    names = {word for word in copied if seen[word] < 2 * copied[word]}
    counts = cases.inner.copy()
    for word, count in cases.first.items():
        is_name = cases.keeps_capital(word) or (word in names and cases.lower(word) not in cases.inner)
        counts[word if is_name else cases.lower(word)] += count
    known = [word for word, n in counts.most_common() if (word not in names or n >= RARE_NAME) and not word.isdecimal()]
    capitals = [word for word, _ in target_cases.first.most_common() if target_cases.keeps_capital(word)]
    profile = SourceProfile(
        placeholders=True,
        alphabet=alphabet_of(tally.characters, len(pairs)),
        copies_names=copies_names,
        full_stops=tally.stops > NEARLY_ALL * len(tally.lengths),
        longest=max(80, int(np.percentile(tally.lengths or [0], 99.5))),
        target_capitals=" ".join(capitals[:MOST_CAPITALS]),
    )
    sample = [(straightened(source), target) for source, target in pairs[:: counts.total() // ALIGNED_WORDS + 1]]
    return CorpusProfile(profile, known[:MOST_WORDS], _translations(sample, languages, names))


def alphabet_of(characters: Counter[str], sentences: int) -> str:
    """Give the characters that a model learns, from how many of its `sentences` hold each.

    A rare letter counts if its script is common. A few quoted words of another script teach it nothing of that one.
    """

    def script(letter: str) -> str:
        return unicodedata.name(letter, "").partition(" ")[0]

    common = {character for character, count in characters.items() if count > sentences / RARE_SIGN}
    scripts = {script(character) for character in common if character.isalpha()}
    letters = {character for character in characters if character.isalpha() and script(character) in scripts}
    return "".join(sorted({*common, *letters, " "} - set(PLACEHOLDERS)))


def _translations(pairs: Pairs, languages: tuple[str, str], names: set[str]) -> Translations:
    """If neither language's determiners are known, every content word counts as a noun."""
    content, sides = _dictionary(pairs), list(map(base_language, languages))
    numerals = set(" ".join(NUMERALS.get(language, "") for language in sides).split())
    named = {a: b for a, b in content.items() if (a == b and a in names) or a in numerals or b in numerals}
    side = next((sides.index(language) for language in DETERMINERS if language in sides), None)
    if side is None:
        return Translations(content, content, named)
    determiners, counts, after = set(DETERMINERS[sides[side]].split()), Counter[str](), Counter[str]()
    for words in (WORDS(pair[side]) for pair in pairs):
        counts.update(words)
        after.update(word for before, word in pairwise(words) if before.lower() in determiners)
    nouns = {pair[0]: pair[1] for pair in content.items() if after[pair[side]] > AFTER_DETERMINER * counts[pair[side]]}
    return Translations(content, nouns | named, named)


def _dictionary(pairs: Pairs) -> dict[str, str]:
    """Find each content word's likeliest translation."""
    vocabularies, sides, content = [], [], []
    for texts in zip(*pairs):
        sentences = list(map(WORDS, texts))
        counts = Counter(word for sentence in sentences for word in sentence).most_common()
        ids = {word: i for i, (word, _) in enumerate(counts)}
        shares = np.cumsum([count for _, count in counts])
        vocabularies.append(list(ids))
        sides.append([np.array([ids[word] for word in sentence], np.int32) for sentence in sentences])
        content.append(int(np.searchsorted(shares, FUNCTION_WORDS * shares[-1])) if ids else 0)
    if not any(len(source) and len(target) for source, target in zip(*sides)):
        return {}
    lexicon = learn_lexicon(sides[0], sides[1], len(vocabularies[0]), len(vocabularies[1]), 1, allowed_cores())
    best = lexicon[:, 0].tolist()
    found = {word: vocabularies[1][i] for word, i in zip(vocabularies[0], best) if i >= 0}
    sources, targets = (set(words[start:]) for words, start in zip(vocabularies, content))
    return {a: b for a, b in found.items() if a == b or (a in sources and b in targets and len(a) > 2)}

"""Learns the habits of the training sources, and which words translate which, from a sample of the pairs."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from convnmt_plugin.corpus.aligner import learn_lexicon
from convnmt_plugin.text.habits import Habits
from convnmt_plugin.text.masking import SLOTS
from convnmt_plugin.text.spelling import WORDS, straightened

SAMPLE, ALIGNED_WORDS = 200_000, 250_000  # pairs; source words
MOST_WORDS = 100_000
RARE_NAME = 10  # A name that stands more often is left to the model, which then knows its gender.
RARE_SIGN = 3000  # A sign that stands in fewer than one of so many sentences is not learned.
NEARLY_ALL = 0.95
FUNCTION_WORDS = 0.45  # The commonest words that make up this share of a text are never replaced by a slot.

Pairs = list[tuple[str, str]]


@dataclass
class Survey:
    habits: Habits
    words: list[str]
    dictionary: dict[str, str]


def survey(pairs: Pairs) -> Survey:
    pairs = [(straightened(source), target) for source, target in pairs]
    counts, inner, copied, characters = Counter[str](), Counter[str](), Counter[str](), Counter[str]()
    for source, target in pairs:
        words = WORDS(source)
        counts.update(words)
        characters.update(set(source))
        if capitals := [word for word in words if not word.islower()]:
            inner.update(capitals[capitals[0] == words[0] :])
            copied.update(word for word in capitals if word in target)
    once = [word for word in inner if counts[word] == 1 and word.istitle()]
    copies_names = bool(once) and sum(copied[word] for word in once) > len(once) / 3
    names = {word for word in copied if counts[word] < 2 * copied[word] and counts[word] < RARE_NAME}
    known = [word for word, _ in counts.most_common() if word not in names and not word.isdecimal()]
    fewest = len(pairs) / RARE_SIGN
    alphabet = {sign for sign, count in characters.items() if sign.isalpha() or count > fewest} - set(SLOTS)
    sources = [source for source, _ in pairs if source] or [""]
    habits = Habits(
        slots=True,
        alphabet="".join(sorted(alphabet | {" "})),
        copies_names=copies_names,
        capitals=sum(source[:1].isupper() for source in sources) > NEARLY_ALL * len(sources),
        full_stops=sum(source[-1:] in '.!?"' for source in sources) > NEARLY_ALL * len(sources),
        longest=max(80, int(np.percentile(list(map(len, sources)), 99.9))),
    )
    return Survey(habits, known[:MOST_WORDS], _dictionary(pairs[:: counts.total() // ALIGNED_WORDS + 1]))


def _dictionary(pairs: Pairs) -> dict[str, str]:
    """Each content word's likeliest translation."""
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
    best = learn_lexicon(sides[0], sides[1], len(vocabularies[0]), len(vocabularies[1]), 1)[:, 0].tolist()
    found = {word: vocabularies[1][i] for word, i in zip(vocabularies[0], best) if i >= content[1]}
    rarer = set(vocabularies[0][content[0] :])
    return {word: other for word, other in found.items() if word == other or (word in rarer and len(word) > 2)}

"""Everyday sentences are given other topics, since the corpora have few in which people speak of their own affairs.

"I lost my keys" may become "I cancelled my flight". Many come out odd, but the teachers still label them consistently.
"""

import random
import re
from collections import Counter, defaultdict
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from texts import DETERMINERS, FUNCTION_WORDS

BEFORE_A_VERB = "to i you we they can can't cannot could will would should do don't didn't doesn't won't please"
BEFORE_A_STATE = "is are was were be been isn't wasn't i'm it's has have haven't hasn't get got not"
ROLES = dict.fromkeys(DETERMINERS, "noun")
ROLES |= dict.fromkeys(BEFORE_A_VERB.split(), "verb") | dict.fromkeys(BEFORE_A_STATE.split(), "state")
CHANGED = {"noun": 0.9, "verb": 0.5, "state": 0.6}  # the share of each role's words that are replaced
FEWEST_USES, LEAST_SHARE = 12, 0.12  # that a word needs in a role, in number and of all its uses
COMMONEST = 60  # So many words are too general to be a topic.
NEIGHBOURS = 14
TOKEN = re.compile(r"[\w']+|[^\w\s]")
PERSONAL = re.compile(r"\b(I|[Mm]y|me)\b|\?$")

Slot = tuple[str, str]  # the role that the word before implies, and the word's own ending


def topical_texts(lines: list[str], vectors: dict[str, np.ndarray], count: int) -> list[str]:
    """Fill personal `lines` and questions with words whose `vectors` are near that of a random common word."""
    chance = random.Random(0)
    uses, fillers = _fillers(lines, vectors)
    tables = {slot: np.stack([vectors[word] for word in words]) for slot, words in fillers.items()}
    topics = sorted({word for words in fillers.values() for word in words}, key=lambda word: (-uses[word], word))
    topics = topics[COMMONEST:]
    weights = list(accumulate(uses[word] ** 0.6 for word in topics))
    templates = [TOKEN.findall(line) for line in lines if PERSONAL.search(line)]
    templates = [words for words in templates if 5 <= len(words) <= 18 and all(map(_is_no_name, words[1:]))]

    @cache
    def near(topic: str, slot: Slot) -> list[str]:
        return [fillers[slot][row] for row in np.argsort(-tables[slot] @ vectors[topic])[:NEIGHBOURS]]

    def sentence(topic: str) -> str:
        template = chance.choice(templates)
        words = template[:1]
        for before, word in pairwise(template):
            slot = _slot(before, word)
            if slot in fillers and chance.random() < CHANGED[slot[0]]:
                if slot[0] == "noun" and chance.random() < 0.25:
                    words.append(chance.choice(near(topic, ("noun", ""))))
                word = chance.choice(near(topic, slot))
            words.append(word)
        return " ".join(words) if words != template else sentence(topic)

    chosen = chance.choices(topics, cum_weights=weights, k=count)
    return [" ".join(sentence(topic) for _ in range(chance.choice([1, 1, 1, 1, 2]))) for topic in chosen]


def _fillers(lines: list[str], vectors: dict[str, np.ndarray]) -> tuple[Counter[str], dict[Slot, list[str]]]:
    """Count the words, and list for each slot those that often stand in it."""
    uses: Counter[str] = Counter()
    in_slots: Counter[tuple[Slot, str]] = Counter()
    for line in lines:
        for before, word in pairwise(TOKEN.findall(line)):
            uses[word] += 1
            if word in vectors and (slot := _slot(before, word)):
                in_slots[slot, word] += 1
    fillers = defaultdict(list)
    for (slot, word), count in in_slots.items():
        if uses[word] >= FEWEST_USES and count >= LEAST_SHARE * uses[word]:
            fillers[slot].append(word)
    return uses, {slot: words for slot, words in fillers.items() if len(words) > 2 * NEIGHBOURS}


def _slot(before: str, word: str) -> Slot | None:
    if before.lower() not in ROLES or word in ROLES or word in FUNCTION_WORDS or not word.isalpha() or len(word) < 3:
        return None
    ending = re.search(r"(ed|ing|ly|(?<!s)s|)$", word)[0]
    return ROLES[before.lower()], ending


def _is_no_name(word: str) -> bool:
    return not word[0].isupper() or word.partition("'")[0] == "I"

"""A teacher is slow, so it gets first the sentences that teach most of what the real pairs lack."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np
from scipy import sparse

WORD = re.compile(r"\b[a-z]+\b")  # Names are left out, since a model copies them.
PASSAGE = 100  # neighbouring sentences. A word counts once in each, so that one article's jargon counts little.
FEWEST = 5  # passages in which a word, or a pair of words, must stand to be worth learning
PAIR_WORTH = 0.3  # against a single word
HEAD_START = 15  # A model's errors on a word that it has seen n times are taken to fall as 1 / (n + this).
PROMPT = 30  # characters that the teacher reads before each sentence
CANDIDATES, ROUND = 3000, 300  # All sentences are ranked once a round, and the best of them before each choice.


def phrases(sentence: str) -> set[str]:
    """Give a sentence's words, and its pairs of neighbouring words."""
    words = WORD.findall(sentence[:1].lower() + sentence[1:])
    return {*words, *map(" ".join, pairwise(words))}


def most_instructive(sentences: list[str], known: Iterable[str]) -> list[str]:
    """Order the sentences, the best first, each for how many errors it saves for its length.

    Errors are counted on text like `sentences`, for a model that has learned from `known` and the earlier choices.
    """
    numbers: dict[str, int] = {}
    columns = array("i")
    ends = [0]
    for sentence in sentences:
        columns.extend([numbers.setdefault(phrase, len(numbers)) for phrase in sorted(phrases(sentence))])
        ends.append(len(columns))
    passages = np.split(np.array(columns), ends[PASSAGE:-1:PASSAGE])
    frequency = np.bincount(np.concatenate(list(map(np.unique, passages))), minlength=len(numbers))
    kept = np.flatnonzero(frequency >= FEWEST)
    holds = sparse.csr_array((np.ones(len(columns), np.float32), columns, ends))[:, kept]
    names = np.array(list(numbers), dtype=object)[kept]
    counts = Counter(chain.from_iterable(map(phrases, known)))
    seen = np.array([counts[name] for name in names], np.float32)
    worth = np.array([PAIR_WORTH if " " in name else 1 for name in names], np.float32)
    worth *= frequency[kept]
    cost = np.array([len(sentence) + PROMPT for sentence in sentences], np.float32)
    is_left = np.ones(len(sentences), bool)
    savings = worth / (seen + HEAD_START) ** 2
    chosen: list[str] = []
    while wanted := min(ROUND, len(sentences) - len(chosen)):
        gains = np.where(is_left, holds @ savings / cost, -1)
        rows = np.argpartition(-gains, min(CANDIDATES, len(gains)) - 1)[:CANDIDATES]
        candidates = holds[rows]
        for _ in range(wanted):
            best = rows[np.where(is_left[rows], candidates @ savings / cost[rows], -1).argmax()]
            chosen.append(sentences[best])
            is_left[best] = False
            taught = holds.indices[holds.indptr[best] : holds.indptr[best + 1]]
            seen[taught] += 1
            savings[taught] = worth[taught] / (seen[taught] + HEAD_START) ** 2
    return chosen

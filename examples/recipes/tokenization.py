"""Tokenises a recipe's pairs as Moses' scripts do, on several cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from joblib import cpu_count
from sacremoses import MosesDetokenizer, MosesPunctNormalizer

from convnmt_plugin.toolkit import moses_tokenizer

PAIRS_AT_ONCE = 100_000
PAIRS_FOR_A_WORKER = 2000
MOST_WORKERS = 32


@dataclass(frozen=True)
class Tokenization:
    """Says what is done to a line beyond Moses' defaults."""

    normalize_punctuation: bool = False
    split_dashes: bool = False
    letters: dict[str, str] = field(default_factory=dict)  # each variant of a letter, and its one spelling


class RawPair(NamedTuple):
    """A pair is held as its corpus has it."""

    source: str
    target: str
    is_tokenized: bool


def tokenized(
    pairs: Iterable[RawPair], languages: tuple[str, str], rules: Tokenization
) -> Iterator[tuple[RawPair, list[list[str]]]]:
    """Yield each pair with the tokens of its two sides, which hold none of Moses' escapes."""
    remaining = iter(pairs)
    split = partial(_split_pair, languages, rules)
    with ProcessPoolExecutor(min(cpu_count(), MOST_WORKERS)) as pool:
        while batch := list(islice(remaining, PAIRS_AT_ONCE)):
            is_worth_workers = len(batch) > PAIRS_FOR_A_WORKER and not all(pair.is_tokenized for pair in batch)
            tokens = pool.map(split, batch, chunksize=PAIRS_FOR_A_WORKER) if is_worth_workers else map(split, batch)
            yield from zip(batch, tokens)


def detokenize(tokens: list[str], language: str) -> str:
    """Join tokens into plain text."""
    return _moses(language)[1].detokenize(tokens)


def _split_pair(languages: tuple[str, str], rules: Tokenization, pair: RawPair) -> list[list[str]]:
    sides = []
    for language, line in zip(languages, (pair.source, pair.target)):
        normalizer, detokenizer = _moses(language)
        for variant, letter in rules.letters.items():
            line = line.replace(variant, letter)
        if pair.is_tokenized:
            sides.append(detokenizer.unescape_xml(line).split() if "&" in line else line.split())
            continue
        if rules.normalize_punctuation:
            line = normalizer.normalize(line)
        sides.append(_tokenizer(language, rules.split_dashes)(line))
    return sides


@cache
def _moses(language: str) -> tuple[MosesPunctNormalizer, MosesDetokenizer]:
    return MosesPunctNormalizer(language), MosesDetokenizer(language)


@cache
def _tokenizer(language: str, split_dashes: bool) -> Callable[[str], list[str]]:
    return moses_tokenizer(language, split_dashes)

"""These jobs take raw pairs to tokens or subwords. The module imports little, so that workers start quickly."""

import random
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from convnmt_plugin.preparation.noise import Noise, kind_of
from convnmt_plugin.text.codec import TextSettings, load_codecs, tokenize
from convnmt_plugin.text.placeholders.augment import Translations, augmented
from convnmt_plugin.text.preprocessing import Preprocessor

TAG = "<BT>"  # It starts a back-translated source, so that a model can tell it from real text (Caswell et al. 2019).
WELL_KNOWN = 10_000  # Only so many of the commonest words have a translation that is sure enough to stand alone.

Example = tuple[int, str, str, bool]  # its row, its source, its target, and whether it is back-translated


@dataclass(frozen=True)
class Pipeline:
    """A pipeline holds what is done to a pair before it is tokenised."""

    text: TextSettings
    words: list[str]
    translations: Translations | None = None
    """If these translations of words are given, some words of a pair become placeholders on both sides."""
    noise_seed: int | None = None
    """If this seed is given, it chooses the pairs that get noise."""


class Encoded(NamedTuple):
    """This holds some pairs as lines of subwords, with the facts about them that training needs."""

    sources: str
    targets: str
    new_pieces: list[set[str]]  # that the source's and the target's vocabulary lack
    target_tokens: int
    longest: int


class _Job:
    def __init__(self, pipeline: Pipeline) -> None:
        text = pipeline.text
        self._preprocessor = Preprocessor(text, pipeline.words) if text.profile.placeholders else None
        self._translations = pipeline.translations

    def _preprocessed(self, source: str, target: str) -> tuple[str, str]:
        if not self._preprocessor:  # A model without placeholders learns the text as it is.
            return source, target
        pair = self._preprocessor.preprocess_pair(source, target)
        if not self._translations:
            return pair.source, pair.target
        return augmented(pair.source, pair.target, self._translations)


class CountTokens(_Job):
    """This job counts the tokens of both sides together."""

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(pipeline)
        self._sides = [(each, each.build()) for each in (pipeline.text.source, pipeline.text.target)]

    def __call__(self, examples: list[Example]) -> Counter[str]:
        tokens = []
        for _, source, target, _ in examples:
            for line, (settings, tokenizer) in zip(self._preprocessed(source, target), self._sides):
                tokens += tokenize(line, settings, tokenizer)
        return Counter(tokens)


class Encode(_Job):
    """This job splits pairs into subwords. The result for a pair depends only on its text and its row."""

    def __init__(self, pipeline: Pipeline, subword_file: Path | None, vocabularies: list[list[str]]) -> None:
        super().__init__(pipeline)
        text = pipeline.text
        self._source, self._target = load_codecs(text, subword_file, *vocabularies)
        if vocabularies[0] != vocabularies[1]:  # Here the target's own vocabulary must limit its subwords.
            self._target = load_codecs(text, subword_file, vocabularies[1], vocabularies[1])[1]
        self._known = [frozenset(each) for each in vocabularies]
        self._seed = pipeline.noise_seed
        nouns = pipeline.translations.nouns if pipeline.translations else {}
        sure = {word: nouns[word] for word in pipeline.words[:WELL_KNOWN] if word in nouns}
        self._noise = Noise(text.source.language, sure, self._known[0] if text.subwords == "bpe" else ())

    def __call__(self, examples: list[Example]) -> Encoded:
        sources = []
        targets = []
        for row, source, target, is_tagged in examples:
            if self._seed is not None and (kind := kind_of(row, self._seed)):
                source_pieces, target = self._noisy(kind, source, target, random.Random(f"{self._seed} {row}"))
            else:
                source, target = self._preprocessed(source, target)
                source_pieces = self._source.pieces(source)
            sources.append([TAG, *source_pieces] if is_tagged else source_pieces)
            targets.append(self._target.pieces(target))
        return encoded(sources, targets, self._known)

    def _noisy(self, kind: str, source: str, target: str, chance: random.Random) -> tuple[list[str], str]:
        source, target = self._noise.raw(kind, source, target, chance)
        source, target = self._preprocessed(source, target)
        pieces = self._source.pieces(self._noise.preprocessed(kind, source, chance))
        return self._noise.subwords(kind, pieces, chance), target


def encoded(sources: list[list[str]], targets: list[list[str]], known: list[frozenset[str]]) -> Encoded:
    """Write and measure some pairs' subwords. Each sentence counts with its end token."""
    sides = sources, targets
    return Encoded(
        sources="".join([" ".join(pieces) + "\n" for pieces in sources]),
        targets="".join([" ".join(pieces) + "\n" for pieces in targets]),
        new_pieces=[set(chain.from_iterable(side)) - vocabulary for side, vocabulary in zip(sides, known)],
        target_tokens=sum(map(len, targets)) + len(targets),
        longest=max(map(len, chain(*sides))) + 1,
    )

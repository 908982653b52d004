"""A lexicon is learned from binarized data, and kept beside it. It says which target words go with a source word."""

from __future__ import annotations

import hashlib
import logging
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from fairseq.data import Dictionary, data_utils

from convnmt_plugin.corpus.aligner import learn_lexicon
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import atomic_file

WIDTH = 100
log = logging.getLogger(__name__)


class Lexicon(NamedTuple):
    """A lexicon says which target words a translation is likely to need."""

    common: np.ndarray  # the words of the target side, commonest first
    aligned: np.ndarray  # [source words, WIDTH], most often aligned first, filled up with the end token

    def save(self, file: IO[bytes]) -> None:
        """Write both arrays as one .npz file."""
        np.savez_compressed(file, common=self.common, aligned=self.aligned)


class LexiconSource:
    """This holds the training pairs that a lexicon is learned from: all of them, or `most` of them spread evenly."""

    def __init__(
        self, data: Path, languages: tuple[str, str], words: tuple[Dictionary, Dictionary], most: int = 0
    ) -> None:
        self.words = words
        self.sides = _training_sides(data, languages, words)
        total = len(self.sides[0])
        self.count = min(most or total, total)
        self.rows = np.linspace(0, total - 1, self.count).round().astype(int)
        digest = hashlib.sha256(repr((languages, self.count, [len(each) for each in words])).encode())
        for side in self.sides:
            some = _sentences(side, self.rows[:: self.count // 100 + 1])
            digest.update(side.sizes.tobytes() + np.concatenate(some).tobytes())
        self.path = data / f"lexicon.{digest.hexdigest()[:12]}.npz"

    def learn(self, threads: int | None = None) -> Lexicon:
        """Align the pairs' words, by default on all cores."""
        log.info("Aligning the words of %s pairs", f"{self.count:,}")
        sources, targets = (_sentences(side, self.rows) for side in self.sides)
        source_words, target_words = self.words
        aligned = learn_lexicon(sources, targets, len(source_words), len(target_words), WIDTH, threads)
        counts = np.bincount(np.concatenate(targets), minlength=len(target_words))
        common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return Lexicon(common.astype(np.int32), np.where(aligned < 0, target_words.eos(), aligned))

    def load_or_learn(self, threads: int | None = None) -> Lexicon:
        """Return the lexicon that lies beside the data, or learn it and try to keep it there."""
        if self.path.exists():
            with np.load(self.path) as saved:
                return Lexicon(**saved)
        lexicon = self.learn(threads)
        try:
            with atomic_file(self.path) as file:
                lexicon.save(file)
        except OSError as error:
            log.info("The lexicon is not kept: %s", error)
        return lexicon


def lexicon_of(
    data: Path,
    languages: tuple[str, str],
    words: tuple[Dictionary, Dictionary],
    most: int = 0,
    threads: int | None = None,
) -> Lexicon:
    """Return the lexicon of all training pairs in `data`, or of `most` of them spread evenly."""
    return LexiconSource(data, languages, words, most).load_or_learn(threads)


def _sentences(dataset: Any, rows: np.ndarray) -> list[np.ndarray]:
    return [dataset[row].numpy()[:-1].astype(np.int32) for row in rows.tolist()]  # without the end token


def _training_sides(data: Path, languages: tuple[str, str], words: tuple[Dictionary, Dictionary]) -> list[Any]:
    for pair in ("-".join(languages), "-".join(reversed(languages))):
        paths = [str(data / f"train.{pair}.{language}") for language in languages]
        sides = [data_utils.load_indexed_dataset(path, each) for path, each in zip(paths, words)]
        if all(side is not None for side in sides):
            return sides
    raise ConvnmtError(f"{data} holds no binarized {'-'.join(languages)} training pairs to learn a lexicon from.")

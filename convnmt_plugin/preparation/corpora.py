"""A corpus is what one --train or --back-translate names: pairs, or single sentences of one side."""

import logging
from pathlib import Path
from typing import NamedTuple

from convnmt_plugin.corpus.monolingual import is_monolingual, read_monolingual
from convnmt_plugin.corpus.pairs import Reading, Rules
from convnmt_plugin.corpus.parts import Part, parts_of
from convnmt_plugin.corpus.reader import read_parts
from convnmt_plugin.corpus.roles import roles_of
from convnmt_plugin.preparation.sampling import Parts

PAIRS, SOURCES, TARGETS = "pairs", "sources", "targets"  # A corpus holds one of these.
log = logging.getLogger(__name__)


class Corpus(NamedTuple):
    """A corpus of pairs has its `parts` by split, since a folder may hold validation and test files too."""

    paths: list[Path]
    holds: str
    weight: float
    parts: dict[str, list[Part]]

    @property
    def name(self) -> str:
        """Give the paths as they were typed, for a message."""
        return " and ".join(map(str, self.paths))

    def read(self, reading: Reading) -> Parts:
        """Yield each part that is for training, with its untidied pairs."""
        if self.holds == PAIRS:
            return ((part.name, pairs) for part, pairs in read_parts(self.parts["train"], self.paths, reading))
        return read_monolingual(self.paths, reading, are_targets=self.holds == TARGETS)


def training_corpus(
    paths: list[Path], weight: float, reading: Reading, rules: Rules, languages: tuple[str, str], has_teacher: bool
) -> Corpus:
    """Look at one --train, and sort its files by their names. If none is left to train on, the user meant them all."""
    if has_teacher and is_monolingual(paths, reading):
        corpus = Corpus(paths, SOURCES, weight, {})
        log.info("Taking %s for single sentences, which the teacher translates.", corpus.name)
        return corpus
    parts = parts_of(paths, reading)
    roles = roles_of([part.sources[0].name for part in parts], languages)
    roles = [role if part.is_found else "train" for part, role in zip(parts, roles)]
    if rules.keep_test_files or "train" not in roles:
        roles = ["train"] * len(parts)
    by_split: dict[str, list[Part]] = {"train": []}
    for part, role in zip(parts, roles):
        by_split.setdefault(role, []).append(part)
    return Corpus(paths, PAIRS, weight, by_split)

"""This module reads the validation and test sets that a user names, or that lie in a folder of --train."""

import logging
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from convnmt_plugin.corpus.checks import review_corpus
from convnmt_plugin.corpus.cleaning import normalized
from convnmt_plugin.corpus.pairs import Pair, Reading, Rules
from convnmt_plugin.corpus.parts import Part, parts_of
from convnmt_plugin.corpus.reader import flaws_in, read_part, read_parts
from convnmt_plugin.system.errors import ConvnmtError

SET_NAMES = {"valid": "validation", "test": "test"}
log = logging.getLogger(__name__)

NamedParts = tuple[str, Iterable[tuple[Part, Iterable[Pair]]]]  # a corpus's name, and its parts with their pairs


class GivenSet:
    """A given set holds the `pairs` of one split, and in `sizes` the name and the count of each of its corpora."""

    def __init__(self, split: str, reading: Reading, rules: Rules, warn: Callable[[str], None]) -> None:
        self.pairs: list[Pair] = []
        self.sizes: list[tuple[str, int]] = []
        self._split = split
        self._reading = reading
        self._rules = rules
        self._warn = warn

    def read(self, named: Sequence[list[Path]], found: list[Part], has_size: bool) -> None:
        """Read the `named` corpora. Without them or a size for the split, take the parts `found` within --train."""
        held = {part: pairs for part in found if (pairs := list(read_part(part, self._reading)))}
        names = ", ".join(part.name for part in held)
        kind = SET_NAMES[self._split]
        is_usable = any(not pair.flaw for pairs in held.values() for pair in pairs)
        if is_usable and not named and not has_size:
            log.info("Taking as the %s set, by name: %s. --keep-test-files trains on it.", kind, names)
            self._check((part.sources[0].name, [(part, pairs)]) for part, pairs in held.items())
            return
        if held:
            self._warn(f"Left out of --train, as a {kind} set by name: {names}. See --keep-test-files.")
        if named:
            reading = self._reading
            self._check((str(paths[0]), read_parts(parts_of(paths, reading), paths, reading)) for paths in named)

    def _check(self, corpora: Iterable[NamedParts]) -> None:
        """No rule of cleaning drops a pair here. Only what its file marks as no translation is left out."""
        pairs: list[Pair] = []
        flawed: list[Pair] = []
        part_sizes = []
        for name, parts in corpora:
            start = len(pairs)
            for part, own in parts:
                before = len(pairs)
                for pair in own:
                    (flawed if pair.flaw else pairs).append(normalized(pair, self._rules))
                part_sizes.append((part.name, len(pairs) - before))
            if len(pairs) > start:
                self.sizes.append((name, len(pairs) - start))
        if not pairs:
            first = flawed[0]
            raise ConvnmtError(f"--{self._split} holds no translated pair: the first, {first.place}, is {first.flaw}.")
        if message := flaws_in(flawed, f" of --{self._split}"):
            self._warn(message)
        review = review_corpus(pairs.copy, part_sizes, self._reading, trusts=self._rules.trust_sides, may_drop=False)
        for warning in review.warnings:
            self._warn(warning)
        self.pairs = list(review.mended(pairs))

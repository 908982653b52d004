"""This module reads the pairs of whatever a user names as a corpus."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from convnmt_plugin.corpus.pairs import BLANK_ROW, NotThisCorpus, Pair, Reading, counted
from convnmt_plugin.corpus.parts import Part, parts_of
from convnmt_plugin.system.errors import ConvnmtError

log = logging.getLogger(__name__)


def read_corpus(paths: Sequence[Path], reading: Reading, blank_rows: bool = False) -> Iterator[Pair]:
    """Yield the tidy pairs of two line-parallel files, source first, or of any files, folders and archives.

    With `blank_rows`, a table gives a pair for each of its rows, so that results line up with them.
    """
    for _, pairs in read_parts(parts_of(paths, reading), paths, reading, blank_rows):
        yield from map(Pair.tidied, pairs)


def read_parts(
    parts: list[Part], paths: Sequence[Path], reading: Reading, blank_rows: bool = False
) -> Iterator[tuple[Part, Iterator[Pair]]]:
    """Yield each part with its untidied pairs, which must be read before the next. A corpus with none is refused."""
    has_pairs = False
    for part in parts:
        pairs = read_part(part, reading, blank_rows, is_alone=len(parts) == 1)
        if first := next(pairs, None):
            has_pairs = True
            yield part, chain([first], pairs)
    if not has_pairs:
        raise ConvnmtError(f"There are no {reading.src}-{reading.tgt} pairs in {' and '.join(map(str, paths))}.")


def read_part(part: Part, reading: Reading, blank_rows: bool = False, is_alone: bool = False) -> Iterator[Pair]:
    """Yield a part's untidied pairs. One among others in a folder is passed over if it holds none of ours."""
    count = 0
    try:
        for source in part.sources:
            source.check_size()
        for pair in part.read(reading):
            if blank_rows or pair.flaw != BLANK_ROW:
                count += 1
                yield pair
    except NotThisCorpus as reason:
        if is_alone or not part.is_found:
            raise
        log.warning("Passed over: %s", reason)
    if count and not is_alone:
        log.info("%s: %s", part.name, counted(count, "pair"))


def flaws_in(flawed: Iterable[Pair], where: str = "") -> str:
    """Say how many pairs their own files rule out, why, and where the first stands. Without any, say nothing."""
    pairs = [pair for pair in flawed if pair.flaw and pair.flaw != BLANK_ROW]
    if not pairs:
        return ""
    reasons = ", ".join(f"{count:,} {flaw}" for flaw, count in Counter(pair.flaw for pair in pairs).items())
    return f"Left out{where}: {counted(len(pairs), 'pair')} ({reasons}), first {pairs[0].place}."


def warn_of_flaws(flawed: Iterable[Pair]) -> None:
    """Warn of the pairs that their own files rule out, if there are any."""
    if message := flaws_in(flawed):
        log.warning("%s", message)

"""The pairs that pass the cleaning wait in a file, from which the checks and the splitting read them again."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from convnmt_plugin.corpus.checks import GO_ON
from convnmt_plugin.corpus.cleaning import COPY, Cleaner
from convnmt_plugin.corpus.pairs import Pair, Row
from convnmt_plugin.preparation.dropped import DroppedTable
from convnmt_plugin.preparation.sampling import Parts
from convnmt_plugin.system.errors import ConvnmtError

MOST_COPIES = 0.9  # of a corpus. More are no stray pairs, but one side given twice.


@dataclass
class Spooled:
    """This describes the pairs of one corpus in the spool."""

    path: Path
    offset: int
    keys: np.ndarray  # [N, 2], of each pair's two sentences
    sizes: list[tuple[str, int]]  # each part's name, and its count of pairs

    def pairs(self) -> Iterator[Pair]:
        """Read the pairs anew."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            for line in islice(file, len(self.keys)):
                source, target, place = line[:-1].decode().split("\t")
                yield Pair(source, target, place)


def spool_corpus(parts: Parts, cleaner: Cleaner, path: Path, dropped: DroppedTable, are_single: bool) -> Spooled:
    """Add a corpus's pairs that pass the rules to the spool at `path`. Sentences that `are_single` lack one side."""
    ends: list[tuple[str, int]] = []

    def stream() -> Iterator[Row]:
        count = 0
        for name, rows in parts:
            for row in rows:
                count += 1
                yield row
            ends.append((name, count))

    keys = array("q")
    passed = bytearray()
    copies_before = dropped.reasons[COPY]
    with path.open("ab") as file:
        offset = file.tell()
        for judged in cleaner.judge(stream(), are_single):
            lines = []
            for text, place, flaw in zip(judged.texts, judged.places, judged.flaws):
                if flaw:
                    dropped.add(place, flaw, text.split("\t"))
                else:
                    lines.append(f"{text}\t{place}\n")
            file.write("".join(lines).encode(errors="backslashreplace"))
            passes = [not flaw for flaw in judged.flaws]
            keys.frombytes(judged.keys[passes, :2].tobytes())
            passed.extend(passes)
    copies = dropped.reasons[COPY] - copies_before
    if copies > MOST_COPIES * (copies + len(keys) // 2):
        raise ConvnmtError(f"{ends[0][0]}: both sides hold the same text, in the same language. {GO_ON}")
    starts = [0, *(end for _, end in ends)]
    sizes = [(name, passed.count(1, start, end)) for start, (name, end) in zip(starts, ends)]
    return Spooled(path, offset, np.array(keys, np.int64).reshape(-1, 2), [size for size in sizes if size[1]])

"""This module writes dropped.tsv, which names each pair or sentence that is not trained on, and the reason."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from convnmt_plugin.corpus.formats.cells import as_text_cell

DROPPED = "dropped.tsv"


class DroppedTable:
    """This table counts its rows by reason. Its cells stay text in a spreadsheet, whatever they start with."""

    def __init__(self, file: IO[str], text_columns: list[str] | None) -> None:
        self.reasons = Counter[str]()
        self._writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        if text_columns:
            self._writer.writerow(["place", "reason", *text_columns])

    def add(self, place: str, reason: str, texts: list[str]) -> None:
        """Write one row."""
        self.reasons[reason] += 1
        self._writer.writerow(map(as_text_cell, [" ".join(place.split()), reason, *texts]))


@contextmanager
def dropped_table(folder: Path, text_columns: list[str] | None = None) -> Iterator[DroppedTable]:
    """Give the table of a folder that is being prepared. Without `text_columns`, add to the one that is there."""
    mode = "w" if text_columns else "a"
    with (folder / DROPPED).open(mode, encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield DroppedTable(file, text_columns)

"""This module reads tables of texts and their labels, and tells them from tables of pairs."""

import logging
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from convnmt_plugin.corpus.formats.cells import cell_text, without_nan
from convnmt_plugin.corpus.formats.columns import find_column, plain_label, sentence_columns
from convnmt_plugin.corpus.formats.row_filters import MATCHES, MISMATCHES, number_of
from convnmt_plugin.corpus.formats.rows import LOWEST_HEADER, Row, filled_cells, key_columns, shown, width_of
from convnmt_plugin.corpus.formats.similarities import ROWS_BY_FORMAT
from convnmt_plugin.corpus.formats.suffixes import format_of
from convnmt_plugin.corpus.formats.tables import NOT_TEXT
from convnmt_plugin.corpus.pairs import NotThisCorpus, Reading, counted, tidy
from convnmt_plugin.corpus.sources import Source
from convnmt_plugin.system.errors import ConvnmtError

TEXT_NAMES = {"text", "sentence", "question", "query", "utterance", "message", "example"}
LABEL_NAMES = {"label", "labels", "category", "intent", "class", "topic", "tag", "group", "cluster"}
LABEL_NAMES |= {f"{name} {part}" for name in LABEL_NAMES for part in ("id", "name", "text")}
SAMPLE = 20_000  # rows from which the layout is found: enough that even rare labels repeat
REMEDY = "Say which hold the texts and the labels with --columns TEXT,LABEL, by name or by number from 1."
log = logging.getLogger(__name__)


class Labelled(NamedTuple):
    """A text comes with its label, and with the place where they stand."""

    text: str
    label: str
    place: str
    flaw: str = ""  # why the file itself rules the row out


class _Layout(NamedTuple):
    start: int  # the first row of data
    text: int
    label: int


def holds_labels(source: Source, reading: Reading) -> bool:
    """Tell whether a file is a table of texts and their labels."""
    try:
        return _layout(list(islice(_rows(source, reading), SAMPLE)), source.name, reading) is not None
    except NotThisCorpus:
        return False


def read_labelled(source: Source, reading: Reading) -> Iterator[Labelled]:
    """Yield each row below the header of a table of texts and their labels."""
    rows = list(_rows(source, reading))
    layout = _layout(rows[:SAMPLE], source.name, reading)
    if not layout:
        raise ConvnmtError(f"{source.name} is no table of texts and their labels, as the other files are. {REMEDY}")
    header = rows[layout.start - 1].cells if layout.start else []
    data = rows[layout.start :]
    names = [repr(header[column]) if column < len(header) else column + 1 for column in (layout.text, layout.label)]
    message = "%s: taking column %s for the texts and %s for their labels. --columns changes that."
    log.info(message, source.name, *names)
    if layout.start > 1:
        log.info("Passed over: %s above the header, from %s.", counted(layout.start - 1, "row"), rows[0].place)
    widths = sorted(len(row.cells) for row in data[:SAMPLE])
    width = max(len(header), widths[len(widths) // 2], layout.text + 1, layout.label + 1)
    for row in data:
        text = tidy(cell_text(row.cell(layout.text)))
        label = without_nan(tidy(cell_text(row.cell(layout.label))), text)
        flaws = {
            "too many cells": row.first_line > 0 and any(map(str.strip, row.cells[width:])),
            "not text": NOT_TEXT in (row.cell(layout.text), row.cell(layout.label)),
            "repeated header": row.cells == header,
            "no label": not label,
        }
        yield Labelled(text, label, row.place, next((flaw for flaw, has_it in flaws.items() if has_it), ""))


def label_key(label: str) -> str:
    """Give what all spellings of one label share: people vary its case and marks, and spreadsheets write 3 as 3.0."""
    key = plain_label(unicodedata.normalize("NFKC", label)).rstrip(".")
    return key.removesuffix(".0") if key.removesuffix(".0").isdecimal() else key


def _rows(source: Source, reading: Reading) -> Iterator[Row]:
    read = ROWS_BY_FORMAT.get(format_of(source.name) or "tsv")
    source.check_size()
    return (row for row in read(source, reading) if any(map(str.strip, row.cells))) if read else iter([])


def _layout(rows: list[Row], name: str, reading: Reading) -> _Layout | None:
    """Find the two columns by --columns, by the header, or else by their content. A table of pairs has none."""
    if reading.columns:
        return _given_layout(rows, reading.columns)
    for start, row in enumerate(rows[: min(LOWEST_HEADER, len(rows) - 1)], 1):
        if all(sentence_columns(row.cells)):
            return None
        labels = _named(row, LABEL_NAMES)
        if labels and sum(map(bool, row.cells)) > 1 and not _repeats_below(row, labels[0], rows[start:]):
            return _layout_under(row, start, rows[start:], name)
    labels = [column for column in range(width_of(rows)) if _repeats(rows, column)]
    texts = _text_columns(rows)
    if len(texts) != 1 or not labels:
        return None
    return _with_header(rows, texts[0], _one_label(labels, rows, name))


def _given_layout(rows: list[Row], columns: tuple[str, str]) -> _Layout | None:
    if all(column.isdecimal() for column in columns):
        text, label = (int(column) - 1 for column in columns)
        return _with_header(rows, text, label) if _repeats(rows, label) else None
    for start, row in enumerate(rows[: min(LOWEST_HEADER, len(rows) - 1)], 1):
        texts, labels = (find_column(row.cells, column) for column in columns)
        if texts and labels and (plain_label(columns[1]) in LABEL_NAMES or _repeats(rows[start:], labels[0])):
            return _Layout(start, texts[0], labels[0])
    return None


def _layout_under(header: Row, start: int, rows: list[Row], name: str) -> _Layout | None:
    """Find the columns under a header that names a label. Beside two texts, a yes, a no or a score labels a pair."""
    labels = _named(header, LABEL_NAMES)
    texts = [column for column in _text_columns(rows) if column not in labels]
    values = {cell.casefold() for cell in filled_cells(rows, labels[0])}
    named = _named(header, TEXT_NAMES)
    is_of_a_pair = values <= MATCHES | MISMATCHES or all(number_of(value) is not None for value in values)
    if len(texts) == 2 and is_of_a_pair and not named:
        return None
    texts = named or texts
    if len(texts) != 1:
        raise ConvnmtError(f"{name} has the columns {shown(header.cells)}. {REMEDY}")
    return _Layout(start, texts[0], _one_label(labels, [header, *rows], name))


def _one_label(columns: list[int], rows: list[Row], name: str) -> int:
    """Choose among columns of labels, which is possible where they group the rows alike, as an id and a name do."""
    columns = [column for column in columns if len(set(filled_cells(rows[1:], column))) > 1] or columns
    groups = len({tuple(map(row.cell, columns)) for row in rows})
    if any(len({row.cell(column) for row in rows}) != groups for column in columns):
        raise ConvnmtError(f"{name}, which starts with {shown(rows[0].cells)}, has several kinds of label. {REMEDY}")
    return columns[0]


def _with_header(rows: list[Row], text: int, label: int) -> _Layout:
    """Take the first row with a label for a header if no other row has that label."""
    start, first = next((start, row) for start, row in enumerate(rows, 1) if row.cell(label).strip())
    if _repeats_below(first, label, rows[start:]):
        return _Layout(0, text, label)
    return _Layout(start, text, label)


def _named(header: Row, names: set[str]) -> list[int]:
    return [column for column, cell in enumerate(header.cells) if plain_label(cell) in names]


def _repeats(rows: list[Row], column: int) -> bool:
    """Tell whether a column's values stand twice on average, not counting what may be its header."""
    cells = filled_cells(rows, column)[1:]
    return len(cells) >= len(rows) / 2 and 2 * len(set(cells)) <= len(cells)


def _repeats_below(row: Row, column: int, below: list[Row]) -> bool:
    """Tell whether another row has this one's value in a column. A repeated header is no other row."""
    return any(other.cell(column) == row.cell(column) and other.cells != row.cells for other in below)


def _text_columns(rows: list[Row]) -> list[int]:
    keys = key_columns(rows[1:])
    filled = [column for column in range(width_of(rows)) if 2 * len(filled_cells(rows, column)) >= len(rows)]
    return [column for column in filled if column not in keys and not _repeats(rows, column)]

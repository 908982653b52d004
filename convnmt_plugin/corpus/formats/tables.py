"""This module turns the rows of a table, of any format, into pairs."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, takewhile

from convnmt_plugin.corpus.formats.cells import cell_text, without_nan
from convnmt_plugin.corpus.formats.columns import REMEDY, Columns, named_columns, say_guess, unnamed_columns
from convnmt_plugin.corpus.formats.row_filters import RowFilter, RowLanguages, row_filters
from convnmt_plugin.corpus.formats.rows import HEAD, LOWEST_HEADER, Row, columns_without_text
from convnmt_plugin.corpus.languages import are_in
from convnmt_plugin.corpus.pairs import BLANK_ROW, NotThisCorpus, Pair, Reading, counted

NOT_TEXT = "\0list or object"  # stands in a cell for a record's value that is no text
FENCE = re.compile(r"```\w*\s*")  # around a table that was copied from Markdown
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    """A layout says where a table's header and texts stand, and which other columns bear on a row."""

    columns: Columns
    filters: list[RowFilter]
    width: int
    header: Row | None
    titles: list[Row]  # the rows above the header that are no pairs
    lone: frozenset[str] = frozenset()  # the places of the rows of one cell with which a table without header begins

    def pair(self, row: Row, sparse: bool) -> Pair:
        """Read one row. Unless a table is `sparse`, as a sheet is, a cell too many means a stray delimiter."""
        source = cell_text(row.cell(self.columns.source))
        target = cell_text(row.cell(self.columns.target))
        pair = Pair(without_nan(source, target), without_nan(target, source), row.place)
        if len(row.cells) > self.width and not sparse:
            return pair._replace(flaw="too many cells")
        if row.place in self.lone:
            return pair._replace(flaw="title or untranslated")
        if self.header and row.cells == self.header.cells:
            return pair._replace(flaw="repeated header")
        for row_filter in self.filters:
            pair = row_filter(pair, row)
        return pair


def pairs_of_rows(
    rows: Iterator[Row], name: str, reading: Reading, sparse: bool = False, may_be_notes: bool = False
) -> Iterator[Pair]:
    """Yield a pair for each row below the header, and for blank rows between them a pair that is marked as such.

    A table that `may_be_notes` needs a header, or else columns that are clearly in the two languages.
    """
    head = head_of(rows)
    filled = [row for row in head if row.cells]
    if not filled:
        return
    layout = _layout(filled, name, reading, may_be_notes)
    skipped = {row.place for row in (*layout.titles, layout.header) if row}
    blank: list[Pair] = []
    for row in chain(head, map(_trimmed, rows)):
        if not row.cells:
            blank.append(Pair("", "", row.place, BLANK_ROW))
            continue
        if row.place not in skipped:
            yield from blank
            yield layout.pair(row, sparse)
        blank.clear()


def pairs_of_records(rows: Iterator[Row], name: str, reading: Reading) -> Iterator[Pair]:
    """Yield the pairs of a table whose first row is sure to be its header, since it holds the keys of records."""
    header, *head = head_of(rows) or [Row(name, [])]
    if not head:
        return
    columns = _columns_under(header, head, name, reading)
    if not columns:
        keys = header.cells[:12]
        raise NotThisCorpus(f"{name} has no fields for {reading.src} and {reading.tgt}, but {keys}. {REMEDY}")
    filters = row_filters(header.cells, head, columns, name, reading)
    layout = Layout(columns, filters, len(header.cells), header=None, titles=[])
    for row in chain(head, rows):
        pair = layout.pair(row, sparse=True)
        yield Pair("", "", row.place, "not text") if NOT_TEXT in pair[:2] else pair


def head_of(rows: Iterator[Row]) -> list[Row]:
    """Take a table's first rows from `rows`, until enough of them are not blank."""
    head = []
    filled = 0
    for row in map(_trimmed, rows):
        head.append(row)
        filled += bool(row.cells)
        if filled == HEAD:
            break
    return head


def find_header(rows: list[Row], name: str, reading: Reading) -> tuple[int, Columns] | None:
    """Return the place of the row that names the two columns among a table's first rows, and these columns."""
    for place, row in enumerate(rows[:LOWEST_HEADER]):
        if columns := _columns_under(row, rows[place + 1 :] or rows[1:place], name, reading):
            return place, columns
    return None


def _columns_under(header: Row, rows: list[Row], name: str, reading: Reading) -> Columns | None:
    """A label counts only above text: fr_id heads numbers, and a row's own languages repeat in the rows below."""
    return named_columns(header.cells, name, reading, columns_without_text(rows, reading))


def _layout(rows: list[Row], name: str, reading: Reading, may_be_notes: bool) -> Layout:
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    if found := find_header(rows, name, reading):
        place, columns = found
        header = rows[place]
        titles = _titles(rows[:place], columns, name, reading)
        filters = row_filters(header.cells, rows[place + 1 :], columns, name, reading)
        return Layout(columns, filters, max(width, len(header.cells)), header, titles)
    start = _first_data_row(rows, width, reading)
    data = rows[start:]
    columns = unnamed_columns(data, width, name, reading, columns_without_text(data, reading))
    filters = row_filters(rows[start - 1].cells if start else [], data, columns, name, reading)
    is_guess = columns.by != "flag" and not any(isinstance(each, RowLanguages) and each.turns for each in filters)
    if is_guess and may_be_notes and not _are_pairs(data, columns, reading):
        raise NotThisCorpus(f"{name} has no header that names the languages, and does not look like pairs. {REMEDY}")
    if is_guess and columns.by == "content":
        say_guess(columns, data[len(data) // 2], name, reading)
    width = max(width, columns.source + 1, columns.target + 1)
    if not start:
        lone = frozenset(row.place for row in takewhile(lambda row: len(row.cells) == 1, rows[:LOWEST_HEADER]))
        return Layout(columns, filters, width, header=None, titles=[], lone=lone)
    log.info("Taking %s for a header.", rows[start - 1].place)
    return Layout(columns, filters, width, rows[start - 1], _titles(rows[: start - 1], columns, name, reading))


def _first_data_row(rows: list[Row], width: int, reading: Reading) -> int:
    """A header whose words are unknown shows as text above a column of numbers or of languages."""
    for place, row in enumerate(rows[:LOWEST_HEADER]):
        below = rows[place + 1 : place + 9]
        if len(row.cells) >= width and len(below) >= 2:
            typed = columns_without_text(rows[place + 1 :], reading)
            if typed and not typed <= columns_without_text([row, *below], reading):
                return place + 1
    return 0


def _titles(above: list[Row], columns: Columns, name: str, reading: Reading) -> list[Row]:
    """Return the rows above a header that are no pairs. Sorting a table moves its header among the pairs."""
    full = [row for row in above if row.cell(columns.source).strip() and row.cell(columns.target).strip()]
    if full and _are_pairs(full, columns, reading):
        log.info("%s has pairs above its header, which are read too.", name)
        return [row for row in above if row not in full]
    if above:
        level = logging.WARNING if full else logging.INFO
        log.log(level, "Passed over: %s above the header, from %s.", counted(len(above), "row"), above[0].place)
    return above


def _are_pairs(rows: list[Row], columns: Columns, reading: Reading) -> bool:
    sources = [row.cell(columns.source) for row in rows]
    targets = [row.cell(columns.target) for row in rows]
    return are_in(sources, targets, reading.src, reading.tgt)


def _trimmed(row: Row) -> Row:
    while row.cells and not row.cells[-1].strip():
        row.cells.pop()
    if len(row.cells) == 1 and FENCE.fullmatch(row.cells[0]):
        row.cells.clear()
    return row

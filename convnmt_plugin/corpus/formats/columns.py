"""These functions find a table's source and target columns: by their header, their number or their language."""

import logging
import re
from collections.abc import Collection
from typing import NamedTuple

from convnmt_plugin.corpus.formats.rows import Row, is_prose, shown, width_of
from convnmt_plugin.corpus.languages import (
    base_language,
    direction,
    find_labels,
    identify,
    is_language,
    is_named,
    names_of,
    words_of,
)
from convnmt_plugin.corpus.pairs import NotThisCorpus, Reading
from convnmt_plugin.system.errors import ConvnmtError

SOURCE_NAMES = {"source", "src", "source text", "source sentence", "source term", "original", "input", "msgid"}
SOURCE_NAMES |= {"texte source", "quelltext", "ausgangstext", "texto original", "term", "terme"}
TARGET_NAMES = {"target", "tgt", "trg", "target text", "target sentence", "target term", "translation", "reference"}
TARGET_NAMES |= {"output", "msgstr", "cible", "texte cible", "traduction", "zieltext", "übersetzung", "traducción"}
NUMBERED_SENTENCE = re.compile(r"(?:sentence|sent|text|question|phrase|word|s)([12ab])")
FIRST_NAMES = {"premise", "anchor", "query"}
SECOND_NAMES = {"hypothesis", "positive"}
LONGEST_LABEL = 4  # words
REMEDY = "Say which to take with --columns SOURCE,TARGET, by name or by number from 1."
log = logging.getLogger(__name__)

Candidates = tuple[list[int], list[int]]  # for the source and for the target


class Columns(NamedTuple):
    """These are the two columns of text, and what told them: language, role, similarity, flag, order or content."""

    source: int
    target: int
    by: str


def plain_label(label: str) -> str:
    """Write a header's cell without the differences of case, spacing and underscores."""
    return " ".join(label.casefold().replace("_", " ").split())


def find_column(cells: list[str], wanted: str) -> list[int]:
    """Return the places of the header's cells that spell `wanted`."""
    return _among(cells, {plain_label(wanted)})


def named_columns(labels: list[str], name: str, reading: Reading, without: Collection[int] = ()) -> Columns | None:
    """Return the two columns if these labels are a header. Those in `without` are known to hold no text."""
    if reading.columns and not all(column.isdecimal() for column in reading.columns):
        ways = [("flag", (find_column(labels, reading.columns[0]), find_column(labels, reading.columns[1])))]
    else:
        ways = _ways(["" if i in without else label for i, label in enumerate(labels)], reading)
    for by, (source, target) in ways:
        if not source or not target or source == target:
            continue
        if reading.columns and by != "flag":
            first, second = (int(column) - 1 for column in reading.columns)
            return Columns(first, second, "flag") if max(first, second) < len(labels) else None
        if len(source) > 1 or len(target) > 1:
            rivals = " and ".join(repr(labels[i]) for i in max(source, target, key=len))
            raise ConvnmtError(f"{name}: the columns {rivals} could each be meant. {REMEDY}")
        return Columns(source[0], target[0], by)
    return None


def may_be_header(labels: list[str], name: str, reading: Reading) -> bool:
    """Tell whether labels name the two columns, even if only the rows below can settle which."""
    try:
        return bool(named_columns(labels, name, reading))
    except ConvnmtError:
        return True


def sentence_columns(labels: list[str]) -> Candidates:
    """Return the columns that are named as the two sentences of a similarity corpus, such as sentence1 and 2."""
    first = _among(labels, FIRST_NAMES)
    second = _among(labels, SECOND_NAMES)
    for i, label in enumerate(labels):
        if numbered := NUMBERED_SENTENCE.fullmatch(re.sub(r"[\W_]", "", label.casefold())):
            (first if numbered[1] in "1a" else second).append(i)
    return first, second


def unnamed_columns(rows: list[Row], width: int, name: str, reading: Reading, without: Collection[int]) -> Columns:
    """Return the two columns of a table whose header, if it has one, does not name them."""
    if reading.columns:
        return _numbered_columns(reading.columns, rows, name)
    texts = {column: [row.cell(column) for row in rows] for column in range(width) if column not in without}
    in_order = [column for column in range(width_of(rows)) if column not in without]
    if reading.in_order and len(in_order) > 1:
        return Columns(in_order[0], in_order[1], "order")
    if len(texts) > 2:
        texts = {column: cells for column, cells in texts.items() if is_prose(cells)}
    if len(texts) < 2:
        raise NotThisCorpus(
            f"{name} has no two columns of text. Name two line-parallel files together, or pass --delimiter."
        )
    if len(texts) > 2:
        return _columns_by_best_language(texts, name, reading)
    first, second = texts
    if direction(texts[first], texts[second], reading.src, reading.tgt) < 0:
        return Columns(second, first, "content")
    return Columns(first, second, "content")


def say_guess(columns: Columns, example: Row, name: str, reading: Reading) -> None:
    """Tell the user which columns were taken, with a pair to judge by."""
    source = f"column {columns.source + 1} for {reading.src}"
    target = f"column {columns.target + 1} for {reading.tgt}"
    pair = shown([example.cell(columns.source), example.cell(columns.target)])
    message = "%s has no header that names the languages. Taking %s and %s, as in %s. --columns changes that."
    log.info(message, name, source, target, pair)


def _among(labels: list[str], names: set[str]) -> list[int]:
    return [i for i, label in enumerate(labels) if plain_label(label) in names]


def _ways(labels: list[str], reading: Reading) -> list[tuple[str, Candidates]]:
    """List the ways in which a header may name the columns, the surest first."""
    source = find_labels(labels, reading.src, reading.tgt)
    target = find_labels(labels, reading.tgt, reading.src)
    source_role = _among(labels, SOURCE_NAMES)
    target_role = _among(labels, TARGET_NAMES)
    # The sides may be named after their columns, as with --src sentence1 --tgt sentence2.
    are_languages = is_language(reading.src) or is_language(reading.tgt)
    other_names = "similarity" if all(sentence_columns(labels)) else "role"
    return [
        ("language" if are_languages else other_names, (source, target)),
        ("role", (source_role, target_role)),
        ("language", (source_role, target)),
        ("language", (source, target_role)),
        ("language", _alike_but_for_the_language(labels, reading)),
        ("similarity", sentence_columns(labels)),
    ]


def _alike_but_for_the_language(labels: list[str], reading: Reading) -> Candidates:
    """Find labels such as term_fr and term_en, or such as "Terme français" and "English term"."""
    source = _rests(labels, reading.src, reading.tgt)
    target = _rests(labels, reading.tgt, reading.src)
    shared = set(source.values()) & set(target.values())
    if shared:
        return [i for i in source if source[i] in shared], [i for i in target if target[i] in shared]

    def spelled_out(rests: dict[int, frozenset[str]], names: frozenset[str]) -> list[int]:
        return [i for i, rest in rests.items() if len(rest) == 1 and names.intersection(words_of(labels[i]))]

    source_names = names_of(reading.src, reading.tgt)
    target_names = names_of(reading.tgt, reading.src)
    return spelled_out(source, source_names), spelled_out(target, target_names)


def _rests(labels: list[str], language: str, other: str) -> dict[int, frozenset[str]]:
    """Map each column whose short label names `language` to the label's other words, without a region."""
    rests = {}
    for i, label in enumerate(labels):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=\b[a-z]{2})-[A-Z]{2}\b", "", label[:100]))
        words = words_of(spaced)
        if len(words) <= LONGEST_LABEL:
            own = {word for word in words if is_named(word, language, other)}
            if own:
                rests[i] = frozenset(words) - own
    return rests


def _numbered_columns(wanted: tuple[str, str], rows: list[Row], name: str) -> Columns:
    width = width_of(rows)
    first, second = (int(column) - 1 if column.isdecimal() else width for column in wanted)
    if max(first, second) >= width:
        first_row = shown(rows[0].cells)
        raise NotThisCorpus(f"{name} has no columns {' and '.join(wanted)}. Its first row is {first_row}. {REMEDY}")
    return Columns(first, second, "flag")


def _columns_by_best_language(texts: dict[int, list[str]], name: str, reading: Reading) -> Columns:
    best = {column: next(iter(identify(cells))) for column, cells in texts.items()}
    source = [column for column, language in best.items() if language == base_language(reading.src)]
    target = [column for column, language in best.items() if language == base_language(reading.tgt)]
    if len(source) != 1 or len(target) != 1 or source == target:
        seen = ", ".join(f"{column + 1} like {language}" for column, language in best.items())
        raise ConvnmtError(f"{name} has no header that names the languages. Its columns look: {seen}. {REMEDY}")
    return Columns(source[0], target[0], "content")

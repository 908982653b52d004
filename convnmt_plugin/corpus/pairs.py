"""Every format is read into pairs. This module defines them, and what a reader and the cleaner are told."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.normalization import composed

CONTROLS = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1b\x7f\ufeff\ud800-\udfff]")  # with a terminal's colours
UNNAMED_SIDES = ("first", "second")  # of a sentence encoder's pairs, which need not be translations
BLANK_ROW = "blank row"

Row = tuple[str, ...]  # A pair's fields as a plain tuple are much quicker to pickle.


class Pair(NamedTuple):
    """A pair is a text and its translation, with the place where they stand."""

    source: str
    target: str
    place: str  # the file, and the line or row in it
    flaw: str = ""  # why the file itself rules the pair out, such as "fuzzy"

    def tidied(self) -> "Pair":
        """Return the pair with each side as one tidy line."""
        return Pair(tidy(self.source), tidy(self.target), self.place, self.flaw)

    def turned(self) -> "Pair":
        """Return the pair with its source and target exchanged."""
        return Pair(self.target, self.source, self.place, self.flaw)


def counted(count: int, noun: str) -> str:
    """Write a number with a noun that forms its plural with s."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def tidy(text: str) -> str:
    """Make a text one line, with composed accents, no control characters, and single plain spaces."""
    if not text.isprintable():  # Of all white space, only the plain space is printable.
        return " ".join(composed(CONTROLS.sub("", text)).split())
    text = composed(text)
    return " ".join(text.split()) if "  " in text else text.strip()


@dataclass(frozen=True)
class Reading:
    """A reading holds the languages to read, and the flags that settle what a file leaves open."""

    src: str
    tgt: str
    encoding: str | None = None
    columns: tuple[str, str] | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    in_order: bool = False  # Without a header, the source is the first column: terms are too short to tell by.


@dataclass(frozen=True)
class Rules:
    """These are the limits by which cleaning drops a pair, and the flags that lift a rule."""

    keep_empty: bool = False
    keep_duplicates: bool = False
    keep_overlap: bool = False
    max_length: int = 1000
    max_ratio: float = 3.0
    keep_copies: bool = False
    keep_entities: bool = False
    keep_test_files: bool = False
    trust_sides: bool = False


class NotThisCorpus(ConvnmtError):
    """A file holds no pairs of these languages. In a folder or an archive it is passed over, with a warning."""


class OtherLanguages(NotThisCorpus):
    """A file states its languages, and they are not the ones that are asked for."""

    def __init__(self, name: str, reading: Reading, held: Iterable[str]) -> None:
        languages = ", ".join(sorted(held)) or "no units"
        super().__init__(f"{name} has no {reading.src}-{reading.tgt} pairs: it holds {languages}. See --src and --tgt.")

"""What every format is read into, and what a reader is told."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from convnmt_plugin.errors import ConvnmtError

CONTROLS = re.compile("\x1b\\[[0-9;]*m|[\0-\x08\x0e-\x1b\x7f\ufeff\ud800-\udfff]")  # with a terminal's colours


class Pair(NamedTuple):
    source: str
    target: str
    place: str  # the file, and the line or row in it
    flaw: str = ""  # why the file itself rules the pair out, such as "fuzzy"

    def tidied(self) -> "Pair":
        """Each side as one line: composed accents, no control characters, and single plain spaces."""
        return Pair(_tidy(self.source), _tidy(self.target), self.place, self.flaw)


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", CONTROLS.sub("", text)).split())


@dataclass(frozen=True)
class Reading:
    """The languages to read, and the flags that settle what a file leaves open."""

    src: str
    tgt: str
    encoding: str | None = None
    columns: tuple[str, str] | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    in_order: bool = False  # Without a header, the source is the first column: terms are too short to tell by.


class NotThisCorpus(ConvnmtError):
    """A file that holds no pairs of these languages. In a folder or an archive it is passed over, with a warning."""

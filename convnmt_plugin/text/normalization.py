"""Normalising gives one plain spelling to what people type in many ways."""

import re
import unicodedata
from functools import lru_cache

DOUBLE_QUOTES = '"“”„‟«»'
STRAIGHT = {
    **dict.fromkeys("’‘‚‛ʼ´′", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‐‑", "-"),
    **dict.fromkeys("\xad\u200b\u2060\ufeff", ""),
    **{"…": "...", "ﬁ": "fi", "ﬂ": "fl"},
}
COMMA_BELOW = str.maketrans("şţŞŢ", "șțȘȚ")
CASED = "0-9A-Za-zÀ-ÖØ-öø-ԯḀ-ỿ"  # the digits, and the letters of Latin, Greek and Cyrillic
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
WORD = re.compile(r"[^\W\d_]+")
WORDS = re.compile(rf"[^\W{UNSPACED}]+").findall
IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
LONG_ROW_OF_SIGNS = re.compile(r"([^\w\s]{64})")
RETIRED_CODES = frozenset("bh in iw ji jw mo no sh tl tw".split())  # the two-letter codes that CLDR may replace
_QUOTED = re.compile(r"«\s{1,3}([^«»]{0,2000}?)\s{1,3}»")


@lru_cache(maxsize=4096)
def base_language(code: str) -> str:
    """Give a language's plain code: fr for fr-CA, FR_fr, fra and fre."""
    first = next(iter(re.findall(r"[^\s\-_.:@()\[\]]+", code.casefold())), "")
    if len(first) == 2 and first not in RETIRED_CODES:  # Babel is slow to load.
        return first
    from babel.core import get_global

    return get_global("language_aliases").get(first, first).split("_")[0]


def composed(text: str, comma_below: bool = False) -> str:
    """Compose accents with their letters, and if asked write Romanian's cedilla letters with a comma below.

    Sorting a row of combining marks takes time by its square, so a row that no language has is composed in parts.
    """
    if text.isascii():
        return text
    if len(text) < 1000:
        text = unicodedata.normalize("NFC", text)
    else:
        text = "".join(unicodedata.normalize("NFC", part) for part in LONG_ROW_OF_SIGNS.split(text))
    return text.translate(COMMA_BELOW) if comma_below else text


class Respelling:
    """A respelling replaces each character that is a key of its `table`."""

    def __init__(self, table: dict[str, str]) -> None:
        self._table = table
        self._find = re.compile(f"[{re.escape(''.join(table))}]" if table else "(?!)").findall

    def __call__(self, text: str) -> str:
        """Respell a text. Guillemets that are replaced lose the spaces inside them."""
        if text.isascii() or not (found := self._find(text)):
            return text
        if "«" in found:
            text = _QUOTED.sub(r"«\1»", text)
        for character in set(found):
            text = text.replace(character, self._table[character])
        return text


straightened = Respelling(STRAIGHT)
"""This replaces typographic quotes, hyphens and ligatures by those of a typewriter."""


def single_spaced(text: str) -> str:
    """Strip a text, and write one plain space for each run of white space. Most texts need no change."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.split())


def plain(text: str) -> str:
    """Give the spelling under which a text is looked up in a glossary or a memory."""
    return single_spaced(straightened(composed(text)))

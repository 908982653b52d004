"""One plain spelling for what people type in many ways."""

import re
import unicodedata

STRAIGHT = {
    **dict.fromkeys("’‘‚‛ʼ´′", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‐‑", "-"),
    **dict.fromkeys("\xad\u200b\u2060\ufeff", ""),
    **{"…": "...", "ﬁ": "fi", "ﬂ": "fl"},
}
WORD = re.compile(r"[^\W\d_]+")
CAPITALISED = re.compile(r"(?<!\w)[A-ZÀ-ÖØ-ÞĀ-ɏΆ-ΫЀ-ЯḀ-ỿ]\w*")  # The Latin extensions mix both cases.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
WORDS = re.compile(rf"[^\W{UNSPACED}]+").findall
_QUOTED = re.compile(r"«\s{1,3}([^«»]{0,2000}?)\s{1,3}»")
_STRAIGHTEN = str.maketrans(STRAIGHT)


def straightened(text: str, table: dict[int, str] = _STRAIGHTEN) -> str:
    if text.isascii():
        return text
    return (_QUOTED.sub(r"«\1»", text) if "«" in text and ord("«") in table else text).translate(table)


def plain(text: str) -> str:
    """For looking a text up."""
    return " ".join(straightened(unicodedata.normalize("NFC", text)).split())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]

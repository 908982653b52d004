"""Upper and lower case follow the language: in Turkish, the capital of i has a dot, and the small I has none."""

import re
from collections.abc import Callable

from convnmt_plugin.text.normalization import WORD, base_language
from convnmt_plugin.text.placeholders.masked import MARK_PLACEHOLDERS

DOTTED_I_LANGUAGES = frozenset({"tr", "az", "crh", "gag"})
OPENING = f"\"'(¿¡„“« {MARK_PLACEHOLDERS}"
FIRST_WORD = re.compile(rf"[{OPENING}]*(\w+)")
CAPITALISED = re.compile(r"[A-ZÀ-ÖØ-ÞĀ-ɏΆ-ΫЀ-ЯḀ-ỿ](?<!\w.)\w*")  # The Latin extensions mix both cases.


class Casing:
    """A casing changes the case of one language's words."""

    def __init__(self, language: str) -> None:
        self._has_dotted_i = base_language(language) in DOTTED_I_LANGUAGES

    def lower(self, word: str) -> str:
        """Write a word in small letters."""
        if self._has_dotted_i:
            word = word.replace("I", "ı").replace("İ", "i")
        return word.lower()

    def upper(self, text: str) -> str:
        """Write a text in capitals."""
        text = text.replace("i\u0307", "İ")  # which is what İ becomes in other languages' lower case
        if self._has_dotted_i:
            text = text.replace("i", "İ")
        return text.upper()

    def lower_words(self, text: str) -> str:
        """Write a text in small letters, but for its placeholders."""
        return WORD.sub(lambda word: self.lower(word[0]), text)

    def capitalised(self, text: str) -> str:
        """Give the first word a capital."""
        first = FIRST_WORD.match(text)
        if not first:
            return text
        start = first.start(1)
        end = start + 1 + text.startswith("\u0307", start + 1)
        return text[:start] + self.upper(text[start:end]) + text[end:]

    def truecased(self, text: str, is_ordinary: Callable[[str], bool]) -> str:
        """Take the capital from an ordinary first word, so that a model need not learn that word twice."""
        first = FIRST_WORD.match(text)
        if not (first and first[1].istitle() and is_ordinary(first[1])):
            return text
        return text[: first.start(1)] + self.lower(first[1]) + text[first.end(1) :]


def has_capital(text: str) -> bool:
    """Say whether a text starts as a sentence does. The placeholder of an item counts as a capital."""
    return text.lstrip(OPENING)[:1].isupper()


def is_shouted(text: str) -> bool:
    """Say whether a text is written in capitals throughout."""
    return text.isupper() and len("".join(WORD.findall(text))) > 2

"""This module gives sacremoses' results without its cost, for text in Latin, Greek or Cyrillic letters.

sacremoses takes half a second to import, and passes over each line a dozen times with classes of 50,000 characters.
Here a rule runs only on a line that it can change. A line with any other character goes to sacremoses itself.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from convnmt_plugin.text.lazy import loaded_once
from convnmt_plugin.text.normalization import single_spaced

LETTER = "A-Za-zªµºÀ-ÖØ-öø-ɏΆΈ-ΊΌΎ-ΡΣ-ώЀ-џҊ-ӿᴬ-ᵡḀ-ỿⒶ-Ⓩ"
CURRENCIES = "$¢£¤¥₤₩₪₫€₱₴₹₺₽"
SIGNS = frozenset(f'!"#%&()*+/:;<=>?@[\\]^_{{|}}~¡¦§¨©«¬®¯°±²³´¶·¸¹»¼½¾¿×÷‐‑‒–—―‘’‚“”„†•…‰′″‹›№™←→−≤≥{CURRENCIES}')
"""Each of these is a token wherever it stands."""

AROUND_SIGNS = re.compile(f"([^-0-9{LETTER} .,'`])")
AROUND_DOTS = re.compile(r"(\.\.+)")
INNER_HYPHEN = re.compile(f"-(?<=[0-9{LETTER}]-)(?=[0-9{LETTER}])")
COMMA_BEFORE_DIGIT = re.compile(",[0-9]")
COMMA_RULES = [("([^0-9]),", r"\1 , "), (",([^0-9])", r" , \1"), ("(?<=[0-9]),$", " ,")]
UNUSUAL_APOSTROPHE = re.compile(f"'(?!(?<=[{LETTER}]')[{LETTER}](?!'))")
HAS_LETTER = re.compile(f"[{LETTER}]")
BETWEEN_LETTERS = {"en": " '", "fr": "' ", "it": "' "}
"""This is what an apostrophe between two letters becomes. In other languages every apostrophe is a token."""

ONLY_BEFORE_NUMBERS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("ca", "de", "es", "et", "fi", "fr", "ro", "ru", "sk"), ()),
    **dict.fromkeys(("en", "it"), ("Art", "No", "pp")),
    "nl": ("Nr", "nr"),
    "pt": ("Art", "No", "p", "pp"),
}
"""These abbreviations keep their full stop only before a number. For other languages sacremoses is asked."""

ESCAPES = {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}
ESCAPES |= {"[": "&#91;", "]": "&#93;"}
OPENING = f"([{{¿¡{CURRENCIES}"
CLOSING = ",.?!:;\\%}])"
SPACED_IN_FRENCH = frozenset("?!:;\\%")
QUOTES = "'\"„“`"
ELIDING = ("fr", "it", "ga")


@loaded_once
def _tokenizer(language: str) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language)


@loaded_once
def _detokenizer(language: str) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)


def abbreviations_of(language: str) -> list[str]:
    """List the words that keep their full stop. A model stores them, so that plain text never imports sacremoses."""
    return sorted({prefix.split()[0] for prefix in _tokenizer(language).NONBREAKING_PREFIXES})


class Moses:
    """This tokenizer splits and joins as Moses does. Joining guesses where the spaces were."""

    def __init__(self, language: str, abbreviations: Iterable[str], escape: bool, split_dashes: bool) -> None:
        self.language = language
        self.escape = escape
        self.split_dashes = split_dashes
        self._abbreviations = frozenset(abbreviations)

    def split(self, line: str) -> list[str]:
        """Split a line into tokens."""
        line = single_spaced(line)
        parts = AROUND_SIGNS.split(line)
        if not SIGNS.issuperset(parts[1::2]) or "MULTI" in line:  # Moses' own marker for a row of dots ends in MULTI.
            return _tokenizer(self.language).tokenize(line, self.split_dashes, escape=self.escape)
        line = " ".join(parts)
        if self.split_dashes:
            line = INNER_HYPHEN.sub(" @-@ ", line)
        if ".." in line:
            line = " ".join(AROUND_DOTS.split(line))
        if "," in line:
            line = _with_commas_apart(line)
        if "'" in line:
            line = self._with_apostrophes_apart(line)
        line = self._with_stops_apart(line)
        if self.escape:
            for sign, entity in ESCAPES.items():
                line = line.replace(sign, entity)
        return line.split()

    def _with_apostrophes_apart(self, line: str) -> str:
        if self.language not in BETWEEN_LETTERS:
            return line.replace("'", " ' ")
        if not UNUSUAL_APOSTROPHE.search(line):
            return line.replace("'", BETWEEN_LETTERS[self.language])
        for pattern, replacement in _apostrophe_rules(self.language):
            line = pattern.sub(replacement, line)
        return line

    def _with_stops_apart(self, line: str) -> str:
        parts = f"{line} ".split(". ")
        for i in range(len(parts) - 1):
            word = parts[i].rpartition(" ")[2]
            if not self._keeps_stop(word, parts[i + 1].lstrip()[:1]):
                parts[i] += " "
        line = ". ".join(parts).rstrip()
        return f"{line[:-2]} . '" if line.endswith(".'") else line

    def _keeps_stop(self, word: str, next_character: str) -> bool:
        if next_character.islower():
            return True
        if "." in word and (HAS_LETTER.search(word) or not word.strip(".")):
            return True
        if word not in self._abbreviations:
            return False
        before_numbers = ONLY_BEFORE_NUMBERS.get(self.language)
        if before_numbers is None:
            tokens = _tokenizer(self.language).tokenize(f"{word}. {'0' if _is_digit(next_character) else 'X'}")
            return tokens[-2] != "."
        return word not in before_numbers or _is_digit(next_character)

    def join(self, tokens: list[str]) -> str:
        """Join tokens into a line."""
        line = f" {' '.join(tokens)} ".replace(" @-@ ", "-")
        if self.escape and "&" in line:
            line = _unescaped(line)
        has_czech_quotes = self.language == "cs" and ("„" in line or "“" in line)
        if has_czech_quotes or not SIGNS.issuperset(AROUND_SIGNS.findall(line)):
            return _detokenizer(self.language).detokenize(tokens, unescape=self.escape)
        tokens = line.split()
        open_quotes: set[str] = set()
        parts = []
        space = ""
        for i, token in enumerate(tokens):
            if token.isalnum():
                parts.append(space + token)
                space = " "
            else:
                before, space = self._spaces_around(tokens, i, space, open_quotes)
                parts.append(before + token)
        return "".join(parts).lstrip()

    def _spaces_around(self, tokens: list[str], i: int, space: str, open_quotes: set[str]) -> tuple[str, str]:
        """Give what goes before and after a token, where the previous one left `space`. Update `open_quotes`."""
        token = tokens[i]
        if not token.strip(OPENING):
            return space, ""
        if not token.strip(CLOSING):
            return " " * (self.language == "fr" and token in SPACED_IN_FRENCH), " "
        if self.language == "en" and token[0] == "'" and HAS_LETTER.match(token, 1):
            return "", " "
        is_elided = self.language in ELIDING and token[-1] == "'" and HAS_LETTER.match(token[-2:])
        if is_elided and i + 1 < len(tokens) and HAS_LETTER.match(tokens[i + 1]):
            return space, ""
        if token.strip(QUOTES):
            return space, " "
        quote = token if token.strip("„“") else '"'
        if quote in open_quotes:
            open_quotes.remove(quote)
            return "", " "
        if self.language == "en" and token == "'" and i > 0 and tokens[i - 1].endswith("s"):
            return "", " "  # This is a possessive, as in: the Joneses' house.
        open_quotes.add(quote)
        return space, ""


def _with_commas_apart(line: str) -> str:
    """Make a token of each comma that is not inside a number."""
    if not COMMA_BEFORE_DIGIT.search(line):
        return line.replace(",", " , ")
    for pattern, replacement in COMMA_RULES:
        line = re.sub(pattern, replacement, line)
    return line


@cache
def _apostrophe_rules(language: str) -> list[tuple[re.Pattern[str], str]]:
    """List Moses' rules in its order. Each uses up the characters on both sides, which matters in a row like l'a'b."""
    letter = f"[{LETTER}]"
    other = f"[^{LETTER}]"
    rules = [
        (other, " ' ", other),
        (f"[^0-9{LETTER}]" if language == "en" else other, " ' ", letter),
        (letter, " ' ", other),
        (letter, BETWEEN_LETTERS[language], letter),
    ]
    if language == "en":
        rules.append(("[0-9]", " '", "s"))
    return [(re.compile(f"({before})'({after})"), rf"\1{spaced}\2") for before, spaced, after in rules]


def _is_digit(character: str) -> bool:
    return "0" <= character <= "9"


def _unescaped(line: str) -> str:
    """Undo Moses' escapes, and those of its early versions. The ampersand's comes last, so none is undone twice."""
    for sign, entity in [("|", "&bar;"), ("[", "&bra;"), ("]", "&ket;"), *reversed(ESCAPES.items())]:
        line = line.replace(entity, sign)
    return line

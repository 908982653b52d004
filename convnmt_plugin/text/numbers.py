"""A number is kept whole, with its sign and its unit, and is written with the separators of the target language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from convnmt_plugin.text.known_words import KnownWords
from convnmt_plugin.text.lazy import loaded_once
from convnmt_plugin.text.normalization import CASED, base_language
from convnmt_plugin.text.placeholders.masked import ITEM, MARK, Span

SPACES = " \xa0\u202f\u2009"
CURRENCIES = "$¢-¥₠-₿"
DIGIT = re.compile("[0-9]")
DIGITS = re.compile("[0-9]+").findall
NUMBER = re.compile(rf"[0-9][{CASED}]*(?:(?:[.,'’]|(?<=[0-9])[{SPACES}](?=[0-9]{{3}}(?![0-9])))[0-9][{CASED}]*)*")
QUANTITY = re.compile(rf"(?P<digits>[0-9]+(?:[.,'’{SPACES}][0-9]+)*)(?P<suffix>[^0-9]*)")
# These two read backwards from a number's first digit.
LETTERS_BEFORE = re.compile(f"[{CASED}]*")
SIGN_BEFORE = re.compile(
    rf"(?:[{SPACES}]?(?:[°º][nN]\b|№)|[-−]?(?:\$[A-Z]{{1,3}}\b|[{CURRENCIES}#])|\.(?=[-+\s(]|$))?"
    rf"(?:[-−–+±](?![^\s(\[=:;<>~≈\"«“|{MARK}]))?[~≈<>≤≥]?"
)
PART = re.compile(f"-([{CASED}]+)")  # of a word with hyphens
SYMBOL = (
    r"(?:[kcdmnµμ]?m|[kmµμ]?g|[hdcmµμ]?[lL]|[mnµμ]?s|[kMGTm]?(?:Wh?|Hz|V|Ah|J|Pa|bar|cal|Ω|bps|bit)|[kKMGTP]i?[Bbo]"
    r"|min|mn|h|ha|t|K|mA|mol|dB|ppm|px|pt|dpi|fps|rpm|mph|ft|lbs?|oz|mi|yd)[23²³]?"
)
UNIT = re.compile(
    rf"[{SPACES}]?(?:[%‰]|[°º](?:\s?[CF]\b)?|[kM]?[{CURRENCIES}](?![0-9])"
    rf"|(?P<symbol>{SYMBOL}(?:/[a-zA-Zµμ]{{1,3}}[23²³]?)*)(?![\w'’]|-\w)|(?P<word>(?![ap]m)[a-zµμ]{{2,3}})(?![-\w'’.]))"
)
MULTIPLES = frozenset({"x", "k", "M", "bn", "m"})
FEET_OR_INCHES = re.compile(r"(?:''|['′’\"″”])(?![^\W\d])")
OPEN_QUOTE = re.compile(r"""(?<![\w.,!?])['‘"“][^'’"”]*$""")
WORD_BEFORE = re.compile(r"(?:(?P<word>\w+)\.?|(?P<sign>\S))\s*$")
LABEL = re.compile(
    r"(?:v|ver|versi\w+|release|r[eé]vision|build|chap\w*|[ck]ap[ií]t\w+|se[ckz]\w*ion\w?|abschnitt|art|art[ií][ck]\w+"
    r"|para\w*|clause|point|punkt|fig\w*|abb\w*|tab\w*|annex\w?|appendix|step|[ée]tape|item|rule|no|nr|§)",
    re.IGNORECASE,
)
HEADING_OR_TIME = re.compile(r"\.?\s+[A-ZÀ-Þ]|\s?[ap]\.?m\b")
ORDINAL_ENDINGS = {"fr": "e er re ère ème eme è es ers èmes".split(), "en": "st nd rd th".split()}
MONTH = r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b"
MONTH_BEFORE, MONTH_AFTER = re.compile(rf"{MONTH}\.? (?:the )?$"), re.compile(rf" (?:of )?{MONTH}")
ORDINALS_WITH_A_DOT = frozenset("cs da de et fi hr hu is lv nb nn no pl sk sl sr tr".split())
REACH = 60  # characters before a number that may say what it is


class Separators(NamedTuple):
    """A language writes `decimal` before a fraction, and `group` between thousands."""

    decimal: str
    group: str


@loaded_once
def separators_of(language: str) -> Separators | None:
    """Look a language's separators up in Unicode's CLDR. Give None for a code that names no language."""
    if " " in language:  # Its first word may be a language's code by chance.
        return None
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol, get_group_symbol

    for code in (language.replace("-", "_"), base_language(language)):
        try:
            locale = Locale.parse(code)
        except (UnknownLocaleError, ValueError):
            continue
        return Separators(get_decimal_symbol(locale), get_group_symbol(locale))
    return None


class NumberFinder:
    """A number finder knows the languages of a model, and which words of the source language it has seen."""

    def __init__(self, source: str, target: str, words: KnownWords) -> None:
        self._source, self._target, self._words = source, target, words

    def spans(self, text: str) -> Iterator[Span]:
        """Find each word with a digit, together with what belongs to it, and say how the target language writes it."""
        done = 0
        while found := NUMBER.search(text, done):
            start = self._start(text, found.start(), done)
            end, has_unit = self._end(text, found.end())
            written = self._written(text, found, has_unit)
            yield Span(start, end, ITEM, text[start : found.start()] + written + text[found.end() : end])
            done = end

    def _start(self, text: str, first_digit: int, earliest: int) -> int:
        """Take in a sign or a currency, or the letters that make the number part of a code such as AB-123."""
        backwards = text[max(0, earliest - 1) : first_digit][::-1]
        size = LETTERS_BEFORE.match(backwards).end()  # type: ignore[union-attr]
        while (part := PART.match(backwards, size)) and self._is_code(part[1][::-1]):
            size = part.end()
        size = size or SIGN_BEFORE.match(backwards).end()  # type: ignore[union-attr]
        return max(earliest, first_digit - size)

    def _end(self, text: str, end: int) -> tuple[int, bool]:
        """Take in a unit, or the rest of a code. Also say whether there was a unit."""
        unit = UNIT.match(text, end)
        if unit and text[end - 1].isdigit() and self._is_unit(unit):
            return unit.end(), True
        feet = FEET_OR_INCHES.match(text, end)
        if feet and text[end - 1].isdigit() and not OPEN_QUOTE.search(text, max(0, end - 500), end):
            return feet.end(), True
        while (part := PART.match(text, end)) and not DIGIT.search(part[1]) and self._is_code(part[1]):
            end = part.end()
        return end, False

    def _is_unit(self, unit: re.Match[str]) -> bool:
        if unit["word"]:
            return bool(self._words) and not self._words.knows(unit["word"])
        symbol = unit["symbol"] or ""
        return len(symbol) < 2 or not self._words.is_common(symbol)

    def _is_code(self, part: str) -> bool:
        return part.isupper() or (bool(self._words) and len(part) <= 4 and not self._words.knows(part))

    def _written(self, text: str, number: re.Match[str], has_unit: bool) -> str:
        quantity = QUANTITY.fullmatch(number[0])
        before = text[max(0, number.start() - REACH) : number.start()]
        is_in_a_name = before.rstrip("-")[-1:].isalpha() and re.search(f"[{CASED}]-?$", before)
        if not quantity or is_in_a_name:
            return number[0]
        digits, suffix = quantity.groups()
        if digits.isdigit():
            is_day = bool(suffix and (MONTH_BEFORE.search(before) or MONTH_AFTER.match(text, number.end())))
            return self._ordinal(digits, suffix, is_day)
        if suffix and suffix not in MULTIPLES and not re.fullmatch(SYMBOL, suffix):
            return number[0]
        if not (has_unit or suffix) and self._is_identifier(digits, before, text[number.end() : number.end() + 9]):
            return number[0]
        return localised(digits, separators_of(self._source), separators_of(self._target)) + suffix

    def _is_identifier(self, digits: str, before: str, after: str) -> bool:
        """Say whether a number is a version, a section, a time or a telephone number, by the words around it."""
        if re.search(r"\+[0-9\s]*$", before) and not set(SPACES).isdisjoint(digits) and len(digits) > 10:
            return True
        if "." not in digits:
            return False
        previous = WORD_BEFORE.search(before)
        if previous and LABEL.fullmatch(previous["word"] or previous["sign"]):
            return True
        if len(digits.rpartition(".")[2]) == 3 or "," in digits:  # Left as it is, it would be misread a thousandfold.
            return False
        if HEADING_OR_TIME.match(after) and (not previous or after.lstrip()[0] in "ap"):
            return True
        if not previous or not (word := previous["word"]):
            return bool(previous and previous["sign"] in f"=<>≤≥{ITEM}")
        if not self._words:
            return not word.islower() and previous.start() > 0 and not word.isdigit()
        if word.islower():
            return not self._words.knows(word)
        return not word.isdigit() and not self._words.is_ordinary(word)

    def _ordinal(self, digits: str, ending: str, is_day: bool) -> str:
        target = base_language(self._target)
        if ending not in ORDINAL_ENDINGS.get(base_language(self._source), ()):
            return digits + ending
        if target == "en":
            is_teen = digits[-2:-1] == "1"
            return digits + ("th" if is_teen else {"1": "st", "2": "nd", "3": "rd"}.get(digits[-1], "th"))
        if target == "fr":  # Of a month's days, only the first is an ordinal.
            return "1er" if digits == "1" else digits + "e" * (not is_day)
        return digits + ("." if target in ORDINALS_WITH_A_DOT else ending)


def localised(number: str, source: Separators | None, target: Separators | None) -> str:
    """Rewrite a number's separators. Whatever the source language would not read as one number stays as it is."""
    if not source or not target or source == target:
        return number
    whole, has_fraction, fraction = number.partition(source.decimal)
    groups = f"{SPACES}'’" + ("." if source.decimal == "," else ",")
    is_grouped = re.fullmatch(rf"[1-9][0-9]{{0,2}}([{groups}])[0-9]{{3}}(?:\1[0-9]{{3}})*", whole)
    is_address = whole.count(".") == 3 and not has_fraction and all(int(part[:9]) < 256 for part in DIGITS(whole))
    if not (whole.isdigit() or is_grouped) or (has_fraction and not fraction.isdigit()):
        return number
    if is_address and not whole.endswith(".000"):
        return number
    return target.group.join(DIGITS(whole)) + (target.decimal + fraction if has_fraction else "")

"""A small model often changes the value of a number in several words, such as trente-deux or quatre-vingt-dix.

So between French and English, 17 to 99 in words are translated by rule, with any hundreds before them.
"""

import re
from collections.abc import Iterator

from convnmt_plugin.text.normalization import base_language
from convnmt_plugin.text.placeholders.masked import ITEM, Span

ENGLISH = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
ENGLISH += "sixteen seventeen eighteen nineteen".split()
FRENCH = "zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize".split()
FRENCH += "dix-sept dix-huit dix-neuf".split()
ENGLISH_TENS = dict(zip(range(20, 100, 10), "twenty thirty forty fifty sixty seventy eighty ninety".split()))
FRENCH_TENS = {20: "vingt", 30: "trente", 40: "quarante", 50: "cinquante", 60: "soixante", 80: "quatre-vingt"}
NAMED = [*enumerate(ENGLISH), *enumerate(FRENCH), *ENGLISH_TENS.items(), *FRENCH_TENS.items()]
VALUES = {word: value for value, word in NAMED} | {"a": 1, "une": 1, "vingts": 20, "et": 0, "and": 0}
HUNDRED = ("cent", "cents", "hundred")

UNIT, FRENCH_UNIT = "|".join(ENGLISH[1:10]), "|".join(FRENCH[2:10])
FRENCH_TEEN = "|".join(reversed(FRENCH[10:])).replace("-", "[- ]")
ORDINAL = "first|third|(?:four|fif|six|seven|eigh|nin)th"
# A number is taken whole or not at all, so that an ordinal is left to the model.
PATTERNS = {
    "en": rf"(?<![\w-])(?:(?:a|{UNIT})[- ]hundred[- ](?:and[- ])?)?"
    rf"(?:{'|'.join(ENGLISH[17:])}|(?:{'|'.join(ENGLISH_TENS.values())})(?:-(?:{UNIT})\b| (?:{UNIT})\b(?!-))?)"
    rf"\b(?![- ](?:{ORDINAL})s?\b|-second\b)",
    "fr": r"(?<![\w-])(?<!quatre )(?P<decade>(?:(?<=\b[dl]es )|(?<=\baux ))années )?"
    rf"(?:(?:(?:{FRENCH_UNIT})[- ])?(?<!pour )cents?[- ])?(?:dix[- ](?:sept|huit|neuf)"
    rf"|(?:soixante|quatre[- ]vingts?)[- ](?:et[- ]onze|une?|{FRENCH_TEEN})"
    rf"|(?:vingt|trente|quarante|cinquante|soixante)(?:[- ](?:et[- ]une?|{FRENCH_UNIT}))?"
    rf"|quatre[- ]vingts?(?:[- ](?:{FRENCH_UNIT}))?)"
    r"\b(?!(?:[- ]et|[- ]dix)?[- ]\w+ièmes?\b)",
}
STEMS = [*ENGLISH[17:], *ENGLISH_TENS.values(), *FRENCH_TENS.values(), "dix"]
MAY_HOLD_ONE = re.compile("|".join(STEMS)).search


class NumberWords:
    """This finds such numbers in the sources of one direction. In any other pair of languages it finds none."""

    def __init__(self, source: str, target: str) -> None:
        source, target = base_language(source), base_language(target)
        self._pattern = PATTERNS[source] if {source, target} == set(PATTERNS) else None
        self._spelled = _in_french if target == "fr" else _in_english

    def may_be_in(self, text: str) -> bool:
        """Tell quickly whether `spans` could find anything."""
        return bool(self._pattern and MAY_HOLD_ONE(text.lower()))

    def spans(self, text: str) -> Iterator[Span]:
        """Find each number, and give it its words in the target language, in the same case."""
        for found in re.finditer(self._pattern, text, re.IGNORECASE) if self._pattern else ():
            decade = found.groupdict().get("decade") or ""
            number = found[0][len(decade) :]
            if not number.isascii():  # Without regard to case, a few other letters match those of ASCII.
                continue
            words = self._spelled(_value(number))
            is_decade = bool(decade) and words in ENGLISH_TENS.values()
            words = words[:-1] + "ies" if is_decade else words
            if number[0].isupper():
                words = words.upper() if number.isupper() else words.capitalize()
            yield Span(found.start() if is_decade else found.end() - len(number), found.end(), ITEM, words)


def _value(text: str) -> int:
    """Add up the words. A hundred multiplies the word before it, and so does the vingt of quatre-vingt."""
    terms: list[int] = []
    for word in re.split("[- ]", text.lower()):
        if word in HUNDRED:
            terms = [100 * (sum(terms) or 1)]
        elif VALUES[word] == 20 and terms[-1:] == [4]:
            terms[-1] = 80
        else:
            terms.append(VALUES[word])
    return sum(terms)


def _in_english(number: int) -> str:
    hundreds, rest = divmod(number, 100)
    start = f"{ENGLISH[hundreds]} hundred and " if hundreds else ""
    if rest < 20:
        return start + ENGLISH[rest]
    return start + ENGLISH_TENS[rest // 10 * 10] + (f"-{ENGLISH[rest % 10]}" if rest % 10 else "")


def _in_french(number: int) -> str:
    hundreds, rest = divmod(number, 100)
    start = f"{FRENCH[hundreds]} cent " if hundreds > 1 else "cent " * hundreds
    if rest < 20:
        return start + FRENCH[rest]
    tens = max(each for each in FRENCH_TENS if each <= rest)
    if rest == tens:
        return start + FRENCH_TENS[tens] + "s" * (tens == 80)
    link = " et " if rest % 10 == 1 and tens < 80 else "-"
    return start + FRENCH_TENS[tens] + link + FRENCH[rest - tens]

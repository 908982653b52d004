"""These rules give the corpora one spelling, and make spoken French of written."""

import re
from collections.abc import Iterable

# The corpora spell French in several ways, and a model that learned them all would mix them in one sentence.
SPELLING = {
    re.compile("’"): "'",
    re.compile(r"«\s?|\s?»|[“”]"): '"',
    re.compile(r"oe(?=u|il)"): "œ",
    re.compile(r'(?<=[\w")%])\s?(?=[?!:;]+(?:["\s]|$))'): " ",
}
STRAIGHT = str.maketrans("‘’“”", "''\"\"")
# Europarl's English has single quotes for the French double ones, or none, and a model that learns this loses quotes.
IN_SINGLE_QUOTES = re.compile(r"(?<![\w'])'(?=\S)(.+?)(?<=\S)'(?![\w'])")
VOWEL = "[aeéèêiouy]"
NEGATING = r"(?!est-ce|importe)(?=[^,.;:]*\b(?:pas|plus|jamais|rien|personne|aucune?|que?)\b)"
# The corpora nearly always write ne, so a model takes that word for the negation, and loses one that has none.
SPEECH = {
    re.compile(rf"\b([Jj]|[Cc])e n'(?={VOWEL}){NEGATING}"): r"\1'",
    re.compile(rf"(?<= )(?:ne |n'){NEGATING}"): "",
    re.compile(rf"^(?:Ne |N'){NEGATING}(\w)"): lambda found: found[1].upper(),
    re.compile(r"(?<!-)\b([Tt])u (?=(?:es|as|étais|avais|aurais)\b)"): r"\1'",
    re.compile(r"^Il y a\b"): "Y a",
}

Pairs = list[tuple[str, str]]


def respelled(pairs: Iterable[tuple[str, str]]) -> Pairs:
    """Give pairs whose French has one spelling: straight quotes, œ, and a space before ? ! : and ;."""
    return [(_rewritten(french, SPELLING), english) for french, english in pairs]


def requoted(pairs: Iterable[tuple[str, str]]) -> Pairs:
    """Give the English of respelled pairs straight quotes, and double ones where the French has more of those."""
    result = []
    for french, english in pairs:
        english = english.translate(STRAIGHT)
        if french.count('"') > english.count('"'):
            english = IN_SINGLE_QUOTES.sub(r'"\1"', english)
        result.append((french, english))
    return result


def has_like_quotes(pair: tuple[str, str]) -> bool:
    """Tell whether both sides of a respelled pair have as many double quotes, and none that CSV has doubled."""
    french, english = pair
    return french.count('"') == english.translate(STRAIGHT).count('"') and '""' not in english


def spoken(pairs: Iterable[tuple[str, str]]) -> Pairs:
    """Give those of the respelled pairs whose French people say otherwise, as they say it."""
    return [(said, english) for french, english in pairs if (said := _rewritten(french, SPEECH)) != french]


def _rewritten(text: str, rules: dict) -> str:
    for pattern, replacement in rules.items():
        text = pattern.sub(replacement, text)
    return text

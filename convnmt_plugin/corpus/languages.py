"""The names that people give a language, and which language a text is in."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global

FILLERS = frozenset("text sentence sentences segment string source src target tgt trg translation lang".split())
SAMPLE = 20_000  # characters


def _words(label: str) -> list[str]:
    return re.findall(r"[^\s\-_.:()\[\]]+", label.casefold())


@cache
def base_of(code: str) -> str:
    """fr for fr-FR, FR, fra and fre."""
    first = (_words(code) or [""])[0]
    return get_global("language_aliases").get(first, first).split("_")[0]


@cache
def _names(language: str, other: str) -> frozenset[str]:
    """The language's name in English, in itself, and in the corpus's other language."""
    names = set()
    for code in ("en", base_of(language), base_of(other)):
        with suppress(UnknownLocaleError, ValueError, KeyError):
            names.add(" ".join(_words(Locale(code).languages[base_of(language)])))
    return frozenset(names)


def is_named(label: str, language: str, other: str) -> bool:
    """Whether a label such as FR, fr-CA, text_fr or "French (Canada)" stands for `language`."""
    outside = [word for word in _words(re.sub(r"\(.*\)", "", label)) if word not in FILLERS]
    words = outside or [word for word in _words(label) if word not in FILLERS]
    if not words:
        return False
    is_code = base_of(words[0]) == base_of(language) and len(words) <= 3 and all(len(word) <= 4 for word in words[1:])
    return is_code or words == _words(language) or " ".join(words) in _names(language, other)


def find_labels(labels: Iterable[str], language: str, other: str) -> list[int]:
    """The labels that stand for `language`. One that spells its code exactly wins over those of other regions."""
    labels = list(labels)
    exact = [i for i, label in enumerate(labels) if _words(label) == _words(language)]
    rest = (i for i, label in enumerate(labels) if _words(label) != _words(other))
    return exact or [i for i in rest if is_named(labels[i], language, other)]


def identify(texts: Iterable[str]) -> dict[str, float]:
    """A log-probability for each language that the identifier knows, most likely first."""
    import py3langid

    return dict(py3langid.rank(" ".join(texts)[:SAMPLE]))


def preference(scores: dict[str, float], language: str) -> float:
    """0 if the text is most likely in `language`, or the identifier does not know it, and negative otherwise."""
    best = max(scores.values())
    return scores.get(base_of(language), best) - best

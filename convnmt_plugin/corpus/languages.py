"""This module knows the names that people give a language, and tells which language a text is in."""

import io
import lzma
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.core import get_global

from convnmt_plugin.text.normalization import base_language

FILLERS = frozenset("text sentence sentences segment string source src target tgt trg translation lang".split())
SCRIPT_WORDS = {"latin": "latn", "cyrillic": "cyrl", "simplified": "hans", "traditional": "hant"}
LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z]{4})?([-_]([A-Za-z]{2}|\d{3}))?(@\w+)?")
SAME, OTHER_REGION, OTHER_SCRIPT = range(3)  # how far apart two variants of one language are
SAMPLE = 20_000  # characters


def words_of(label: str) -> list[str]:
    """Split a label such as fr-CA or "Text (French)" into words in lower case."""
    return re.findall(r"[^\s\-_.:@()\[\]]+", label.casefold())


def is_language(code: str) -> bool:
    """Tell whether a text is the code of a language that CLDR knows, unlike a name such as "source"."""
    return bool(LANGUAGE_TAG.fullmatch(code)) and base_language(code) in _english_names()


def names_a_language(text: str) -> bool:
    """Tell whether a text is any language's code, or its name in English."""
    return is_language(text) or text.partition("(")[0].strip().casefold() in _english_names().values()


@cache
def _english_names() -> dict[str, str]:
    return {code: name.casefold() for code, name in Locale("en").languages.items()}


@cache
def names_of(language: str, other: str) -> frozenset[str]:
    """Return a language's name in English, in itself, and in the corpus's `other` language."""
    names = set()
    for code in ("en", base_language(language), base_language(other)):
        with suppress(UnknownLocaleError, ValueError, KeyError):
            names.add(" ".join(words_of(Locale(code).languages[base_language(language)])))
    return frozenset(names)


def _variant(label: str) -> tuple[str, str]:
    """Return the script and the region that a label states after its language. Either may be empty."""
    words = [SCRIPT_WORDS.get(word, word) for word in words_of(label) if word not in FILLERS]
    english = Locale("en")
    script = next((word for word in words if word.title() in english.scripts), "")
    region = next((word for word in words[1:] if word.upper() in english.territories), "")
    return script, region


def _usual_variant(language: str, region: str) -> tuple[str, str]:
    """Return the script and the region that CLDR finds likeliest. Plain pt is Portugal's, as translators use it."""
    likely = get_global("likely_subtags")
    full = likely.get(f"{language}_{region.upper()}") or likely.get(language) or "__"
    _, script, usual_region = full.lower().split("_")[:3]
    return script, region or ("pt" if language == "pt" else usual_region)


@lru_cache(maxsize=4096)
def distance(label: str, language: str) -> int:
    """Say how far a label of the right language is from the variant that is asked for, as zh_TW is from zh_CN."""
    script, region = _variant(label)
    wanted_script, wanted_region = _variant(language)
    base = base_language(language)
    usual_script, usual_region = _usual_variant(base, region)
    if (script or usual_script) != (wanted_script or _usual_variant(base, wanted_region)[0]):
        return OTHER_SCRIPT
    if wanted_region and usual_region != wanted_region and (region or not script):
        return OTHER_REGION
    return SAME


@lru_cache(maxsize=4096)
def is_named(label: str, language: str, other: str) -> bool:
    """Tell whether a label such as FR, fr-CA, text_fr or "French (Canada)" stands for `language`.

    It does not if both state a variant, and their scripts differ.
    """
    outside = [word for word in words_of(re.sub(r"\(.*\)", "", label)) if word not in FILLERS]
    words = outside or [word for word in words_of(label) if word not in FILLERS]
    if words == words_of(language):
        return True
    words = [word for word in words if word not in SCRIPT_WORDS]
    if not words:
        return False
    is_code = (
        base_language(words[0]) == base_language(language)
        and len(words) <= 3
        and all(len(word) <= 4 for word in words[1:])
    )
    if not is_code and " ".join(words) not in names_of(language, other):
        return False
    return not (any(_variant(language)) and any(_variant(label)) and distance(label, language) == OTHER_SCRIPT)


def find_labels(labels: Iterable[str], language: str, other: str) -> list[int]:
    """Return the places of the labels that stand for `language`. The exact code wins, and then the nearest variant."""
    return list(_find_labels(tuple(labels), language, other))


@lru_cache(maxsize=4096)
def _find_labels(labels: tuple[str, ...], language: str, other: str) -> tuple[int, ...]:
    exact = tuple(i for i, label in enumerate(labels) if words_of(label) == words_of(language))
    distances = {
        i: distance(label, language)
        for i, label in enumerate(labels)
        if words_of(label) != words_of(other) and is_named(label, language, other)
    }
    return exact or tuple(i for i, each in distances.items() if each == min(distances.values()))


def is_turned(original: str, translated: str, src: str, tgt: str) -> bool | None:
    """Tell whether two labels stand for `tgt` and `src`, in that order. None means other languages. Blank fits any."""
    for turned, (first, second) in enumerate([(src, tgt), (tgt, src)]):
        original_fits = not original or find_labels([original], first, second)
        translated_fits = not translated or find_labels([translated], second, first)
        if original_fits and translated_fits:
            return bool(turned)
    return None


@cache
def _identifier() -> Any:
    """py3langid's own loader unpacks its model into the temporary folder, which may be small or read-only."""
    import numpy as np
    from py3langid import langid

    with np.load(io.BytesIO(lzma.decompress((langid.MODEL_DIR / langid.MODEL_FILE).read_bytes()))) as model:
        return langid.LanguageIdentifier(
            nb_ptc=model["ptc"],
            nb_pc=model["pc"],
            nb_classes=model["classes"].tolist(),
            tk_nextmove=memoryview(model["nextmove"]),
            tk_output=model["out_feat"].tolist(),
            tk_row=model["nextmove_row"].tolist(),
        )


def identify(texts: Iterable[str]) -> dict[str, float]:
    """Return a log-probability for each language that the identifier knows, the most likely first."""
    scores: dict[str, float] = {}
    for language, score in _identifier().rank(" ".join(texts)[:SAMPLE]):
        scores.setdefault(base_language(language), score)
        if language == "no":  # The identifier's Norwegian is Bokmål.
            scores.setdefault("nb", score)
    return scores


def preference(scores: dict[str, float], language: str) -> float:
    """Return 0 if a text is most likely in `language`, or the identifier does not know it, and less otherwise."""
    best = max(scores.values())
    return scores.get(base_language(language), best) - best


def direction(first: Iterable[str], second: Iterable[str], src: str, tgt: str) -> float:
    """Return the evidence that two sides are in `src` and `tgt`. It is negative if they are the other way round."""
    first_scores = identify(first)
    second_scores = identify(second)
    straight = preference(first_scores, src) + preference(second_scores, tgt)
    crossed = preference(first_scores, tgt) + preference(second_scores, src)
    return straight - crossed


def are_in(first: Iterable[str], second: Iterable[str], src: str, tgt: str) -> bool:
    """Tell whether each of two sides looks more like its own language than like the other's, and like few others."""
    sides = [(identify(first), src, tgt), (identify(second), tgt, src)]
    for scores, own, other in sides:
        if base_language(own) in scores and base_language(own) not in list(scores)[:3]:
            return False
        if base_language(other) in scores and preference(scores, own) <= preference(scores, other):
            return False
    return True

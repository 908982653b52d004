"""Languages are detected from a text, leaning towards those that the server can translate, and named for people."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

from babel import Locale, UnknownLocaleError

from convnmt_plugin.corpus.languages import SAMPLE, identify
from convnmt_plugin.text.normalization import base_language

ASCII_RUN = re.compile("[!-~]+")
CODE_SIGNS = frozenset("/\\@_{}[]<>=%")
PRIOR = 10.0
"""This is added to the log-probability of an expected language, since a few words fit many languages."""


class Detection(NamedTuple):
    """A detection is a language's code with a confidence from 0 to 100."""

    confidence: float
    language: str


def detect(text: str, expected: Collection[str]) -> list[Detection]:
    """List the likely languages of a text, best first. An `expected` one is spelled as it is there."""
    scores = identify([ASCII_RUN.sub(_unless_code, text[:SAMPLE])])
    best = max(scores.values())
    unknown = best - PRIOR / 2  # An expected language that the identifier lacks loses only to another expected one.
    weights = {code: math.exp(scores.get(base_language(code), unknown) - best + PRIOR) for code in expected}
    bases = set(map(base_language, expected))
    weights |= {code: math.exp(score - best) for code, score in scores.items() if code not in bases}
    total = sum(weights.values())
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    detections = [Detection(round(100 * weights[code] / total, 1), code) for code in ranked]
    return detections[:1] + [detection for detection in detections[1:] if detection.confidence >= 1]


def _unless_code(run: re.Match[str]) -> str:
    """Drop addresses, paths and placeholders, which look English in a text of any language."""
    return run[0] if CODE_SIGNS.isdisjoint(run[0]) else " "


def name_of(code: str) -> str:
    """Give a language's name in English, or its code if it has none."""
    try:
        return Locale.parse(code, sep="-").get_display_name("en") or code
    except (UnknownLocaleError, ValueError):
        return code

"""One check follows every translation: it asks whether all that the source holds is accounted for in the output."""

import re
import unicodedata
from enum import Enum
from typing import NamedTuple

from convnmt_plugin.text.key_words import key_words_of
from convnmt_plugin.text.normalization import DOUBLE_QUOTES, WORD
from convnmt_plugin.text.numbers import DIGIT
from convnmt_plugin.text.placeholders.masked import ITEM, MARK, MARK_PLACEHOLDERS, PLACEHOLDER, Span
from convnmt_plugin.text.postprocessing import is_empty
from convnmt_plugin.text.preprocessing import Preprocessor, Sentence
from convnmt_plugin.text.quotes import count_quotes, quote_spans

SIGNS = re.escape("[](){}<>/\\$€£#@*+=~^§©®™")
SIGN = re.compile(f"[{SIGNS}]")
MAY_HOLD_SIGN = re.compile(rf"""[{SIGNS}"“”„«»‘'](?<!\w')""").search
EMPTY_MARKS = re.compile(f"[{MARK_PLACEHOLDERS}] ?[{MARK_PLACEHOLDERS}]")
LABEL = re.compile(rf"{ITEM}(?: [\w']+){{1,3}}").fullmatch
ONLY_SPEECH = re.compile(rf"[{DOUBLE_QUOTES}][^{DOUBLE_QUOTES}]*[{DOUBLE_QUOTES}][\s.!?]*").fullmatch
SHORTEST_SHARE = 0.5  # of the source's subwords. In subwords, languages differ little in length.
SLACK = 2
MOST_WORDS = 7  # of a short sentence
ALIKE = 4  # letters at the start of a word and of its look-alike


class Fault(Enum):
    """These are the ways in which an output fails its source. Each value is the start of a warning."""

    EMPTY = "The model gave no translation of"
    PLACEHOLDER = "A number, a name or a code may be out of place in the translation of"
    SIGN = "A number, a quote or a sign is missing from the translation of"
    CURRENCY = "The currency seems to have changed in the translation of"
    NEGATION = "The negation seems to be missing from the translation of"
    SHORT = "Some words seem to be missing from the translation of"


class Output(NamedTuple):
    """An output is the model's text for a sentence, still with its placeholders."""

    text: str
    score: float
    subwords: list[int]
    source_subwords: list[int]  # Neither side has an end token.


class Loss(NamedTuple):
    """A loss is one fault of an output. Masking its `spans`, if it has any, forces what was lost into the output."""

    fault: Fault
    spans: tuple[Span, ...] = ()


class Checker:
    """A checker compares one model's outputs with their sources, before either has its items back."""

    def __init__(self, preprocessor: Preprocessor) -> None:
        settings = preprocessor.settings
        self._has_placeholders = settings.profile.placeholders
        self._words = preprocessor.words
        self._numbers = preprocessor.masker.numbers
        self._key_words = key_words_of(settings.source.language, settings.target.language)

    def losses(self, sentence: Sentence, output: Output) -> list[Loss]:
        """List what an output has lost. The list is empty when all is well."""
        if is_empty(sentence, output.text):
            return [Loss(Fault.EMPTY)]
        source, losses = sentence.text, []
        if MAY_HOLD_SIGN(source) and (spans := _lost_signs(sentence.masked.text, output.text)):
            losses.append(Loss(Fault.SIGN, tuple(spans)))
        if not self._has_placeholders:
            if DIGIT.search(source) and (spans := self._lost_numbers(sentence.masked.text, output.text)):
                losses.append(Loss(Fault.SIGN, tuple(spans)))
            return losses
        if (sentence.placeholders or not output.text.isascii()) and not _has_its_placeholders(sentence, output.text):
            losses.append(Loss(Fault.PLACEHOLDER))
        if self._key_words:
            if self._key_words.loses_negation(source, output.text):
                losses.append(Loss(Fault.NEGATION))
            if sentence.placeholders and (spans := self._key_words.lost_measures(sentence.masked.text, output.text)):
                losses.append(Loss(Fault.SIGN, tuple(spans)))
            if sentence.placeholders and self._key_words.changes_currency(sentence.masked.source(), output.text):
                losses.append(Loss(Fault.CURRENCY))
        is_short = len(output.subwords) + SLACK < SHORTEST_SHARE * len(output.source_subwords)
        loses_speaker = '"' in source and ONLY_SPEECH(output.text) and not ONLY_SPEECH(source)
        if is_short or loses_speaker:
            losses.append(Loss(Fault.SHORT))
        return losses

    def is_copy(self, sentence: Sentence, output: str) -> bool:
        """Say whether the model merely spelled out a source with words that it does not know."""
        if not self._words or output.rstrip(" .!?") != sentence.text.rstrip(" .!?"):
            return False
        return not all(map(self._words.knows, WORD.findall(output)))

    def guesses(self, sentence: Sentence, output: str) -> list[str]:
        """List the words of a short sentence that the model never saw, and for which it wrote no look-alike.

        Nothing shows whether it guessed right, and in so short a sentence one word carries the meaning.
        """
        if not (self._words and sentence.is_whole) or sentence.text.count(" ") >= MOST_WORDS:
            return []
        unseen = self._words.unseen(sentence.text)
        guessed = [word for word in unseen if _unaccented(word)[:ALIKE] not in _unaccented(output)]
        if sentence.placeholders and LABEL(sentence.masked.text):  # Its first word has a capital, name or not.
            first = sentence.placeholders[0].item
            guessed += [first.source] * (first.is_unknown and first.source.istitle())
        return guessed

    def _lost_numbers(self, source: str, output: str) -> list[Span]:
        """A model without placeholders reads and writes numbers itself. Spaces within them do not matter."""
        lost = []
        for span in self._numbers.spans(source):
            pattern = r"\s?".join(map(re.escape, "".join(str(span.target).split())[:100]))
            output, count = re.subn(rf"(?<![0-9])(?<![0-9][.,]){pattern}(?![.,]?[0-9])", " ", output, count=1)
            if not count:
                lost.append(span)
        return lost


def _unaccented(text: str) -> str:
    return "".join(unicodedata.normalize("NFD", letter)[0] for letter in text.lower())


def _has_its_placeholders(sentence: Sentence, output: str) -> bool:
    """Marks never stand side by side in a source. If they do in the output, the words between two tags have left."""
    if EMPTY_MARKS.search(output):
        return False
    return sorted(PLACEHOLDER.findall(output)) == sorted(each.letter for each in sentence.placeholders)


def _lost_signs(source: str, output: str) -> list[Span]:
    """Quotes may change their style, and be added in pairs. If one bracket is lost, both are forced."""
    spans = []
    if any(output.count(sign) < source.count(sign) for sign in set(SIGN.findall(source))):
        spans += [Span(*sign.span(), MARK) for sign in SIGN.finditer(source)]
    if given := count_quotes(source):
        more = count_quotes(output) - given
        if more < 0 or more % 2:
            spans += quote_spans(source)
    return sorted(spans)

"""Postprocessing undoes in a model's output what preprocessing did to its input, and joins a text's segments again."""

import re
from collections.abc import Iterator

from convnmt_plugin.text.accelerators import Accelerator
from convnmt_plugin.text.casing import Casing
from convnmt_plugin.text.codec import TextSettings
from convnmt_plugin.text.normalization import CASED, IS_UNSPACED, WORD, base_language
from convnmt_plugin.text.placeholders.masked import ITEM_PLACEHOLDERS, PLACEHOLDER
from convnmt_plugin.text.placeholders.restore import restored
from convnmt_plugin.text.preprocessing import Segment, Sentence
from convnmt_plugin.text.quotes import ANY_QUOTE, count_quotes, doubled_like, spaced_like

SPACE_AT_HYPHEN = re.compile(rf"(?<=[{ITEM_PLACEHOLDERS}]) (?=-\w)|(?<=\w-) (?=[{ITEM_PLACEHOLDERS}])")
SPACED_GUILLEMETS = re.compile(r"([»«]) ([^»«]+?) ([»«])")
ENDS_IN_WORD = re.compile(f"[{CASED}{ITEM_PLACEHOLDERS}]").match
PAUSES = ",;:"
EMPHASES = ("?!", "!?", "!!", "??")
LAST_MARKS = re.compile(r"(?<![\s.?!])(?P<space>\s?)[\s.?!]*$")
UNFINISHED = re.compile(rf"[\w{ITEM_PLACEHOLDERS}{PAUSES}]").match


class Postprocessor:
    """A postprocessor finishes the outputs of one model."""

    def __init__(self, settings: TextSettings) -> None:
        self._casing = Casing(settings.target.language)
        self._has_placeholders = settings.profile.placeholders
        self._invents_spaces = settings.target.kind == "moses" and self._has_placeholders
        self._spaces_guillemets = base_language(settings.target.language) == "fr"
        self._moves_commas = base_language(settings.target.language) != "en"

    def postprocess(self, sentence: Sentence, output: str) -> str:
        """Give an output the case, the ending and the items of its source."""
        if sentence.got_stop:
            output = output.rstrip(".。 ")
        elif not sentence.is_whole and output.endswith(".") and UNFINISHED(sentence.text[-1]):
            pause = sentence.text[-1] if sentence.text[-1] in PAUSES else ""
            output = output.rstrip(f". {PAUSES}") + pause  # The sentence goes on after this clause.
        elif self._has_placeholders and sentence.text[-2:] in EMPHASES:
            marks = sentence.text[len(sentence.text.rstrip("?!")) :]  # Few training pairs teach a model such a row.
            output = LAST_MARKS.sub(lambda found: found["space"] + marks, output, 1)
        elif self._has_placeholders and sentence.text[-1] in ".!?" and ENDS_IN_WORD(output[-1:]):
            output += sentence.text[-1]  # Else the next sentence would run into this one.
        elif self._has_placeholders and sentence.text[-1] == "!" and output[-1:] == "." != output[-2:-1]:
            output = output[:-1] + "!"
        if self._has_placeholders and '"' in sentence.text:
            output = doubled_like(sentence.text, output)
        if '"' in output or not output.isascii():
            output = self._with_sound_quotes(sentence, output)
        if sentence.case.shouted:
            output = self._casing.upper(output)
        elif sentence.case.capital:
            output = self._casing.capitalised(output)
        if sentence.placeholders or PLACEHOLDER.search(output):
            if self._invents_spaces:
                output = SPACE_AT_HYPHEN.sub("", output)
            output = restored(output, sentence.placeholders, self._casing.capitalised if sentence.case.capital else str)
        return output

    def copy(self, sentence: Sentence) -> str:
        """Give a sentence back untranslated."""
        text = sentence.masked.target()
        return self._casing.capitalised(text) if sentence.case.capital else text

    def _with_sound_quotes(self, sentence: Sentence, output: str) -> str:
        if self._has_placeholders and "'" in output:  # A corpus with both styles teaches a model to mix them.
            output = output.replace("‘", "'").replace("’", "'")
        if not ANY_QUOTE.search(output):
            return output
        if self._invents_spaces and not self._spaces_guillemets:
            output = SPACED_GUILLEMETS.sub(r"\1\2\3", output)
        output = output.replace("„ ", "„")
        has_masked_quotes = any(ANY_QUOTE.search(each.item.target) for each in sentence.placeholders)
        if not count_quotes(sentence.text) and (has_masked_quotes or count_quotes(output) % 2):
            output = " ".join(ANY_QUOTE.sub("", output).split())
        return spaced_like(sentence.text, output, self._moves_commas)


def is_empty(sentence: Sentence, output: str) -> bool:
    """Say whether an output holds nothing that could be a translation."""
    return not WORD.search(output) and not (sentence.placeholders and PLACEHOLDER.search(output))


def joined(segments: list[Segment], translations: Iterator[str]) -> str:
    """Join a text's segments, with the next of `translations` for each sentence or copy.

    Sentences that had no space between them get one, unless their translations are in a script without spaces.
    """
    parts: list[str] = []
    line_start, follows_sentence = 0, False
    is_unfinished = False
    for segment in segments:
        if isinstance(segment, Accelerator):
            parts[line_start:] = [segment.put_into("".join(parts[line_start:]))]
        elif isinstance(segment, str):
            if is_unfinished and segment.lstrip(" ").startswith(tuple(PAUSES)):
                parts[-1] = parts[-1].removesuffix(".")  # The pause was peeled off, so the model did not see it.
            parts.append(segment)
            line_start = len(parts) if segment.endswith("\n") else line_start
        else:
            needs_space = follows_sentence and not IS_UNSPACED(parts[-1][-1:])
            parts.append(" " * needs_space + next(translations))
        follows_sentence = not isinstance(segment, str)
        is_unfinished = isinstance(segment, Sentence) and bool(UNFINISHED(segment.text[-1]))
    return "".join(parts)

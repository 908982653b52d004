"""The preprocessor is the one way from a raw source to a model's input: in translating, training, scoring and aligning.

A sentence passes through `Masker.mask_line`, `_core`, `Masker.mask_sentence` and `_input`, in that order.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from convnmt_plugin.text import layout
from convnmt_plugin.text.accelerators import Accelerator, without_accelerator, without_marker
from convnmt_plugin.text.casing import Casing, has_capital, is_shouted
from convnmt_plugin.text.codec import TextCodec, TextSettings
from convnmt_plugin.text.glossary import Glossary
from convnmt_plugin.text.known_words import KnownWords
from convnmt_plugin.text.normalization import IS_UNSPACED, WORD, WORDS, base_language, composed, plain, single_spaced
from convnmt_plugin.text.placeholders.mask import Masker
from convnmt_plugin.text.placeholders.masked import ITEM_PLACEHOLDERS, PLACEHOLDER, Masked, Span, spaced
from convnmt_plugin.text.placeholders.reference import Reference
from convnmt_plugin.text.placeholders.restore import Placeholder, numbered
from convnmt_plugin.text.quotes import ANY_QUOTE, loose_quote_spans
from convnmt_plugin.text.sentences import SentenceSplitter, cuts

BREAKS = re.compile("[\r\v\f\x1c-\x1f\x85\u2028\u2029]")  # Other programs end a line at them.
SPACE_BEFORE_COLON = re.compile(r"^\s+(?=[:;])")


class Case(NamedTuple):
    """The case of a source sentence is kept from the model, and given to its translation."""

    shouted: bool
    capital: bool


class Sentence(NamedTuple):
    """A sentence is what the model translates at once: `text` is its input, and the rest undoes the preprocessing."""

    text: str
    masked: Masked
    placeholders: list[Placeholder]
    case: Case
    got_stop: bool
    is_whole: bool  # It is no clause of a longer sentence.


class Copy(NamedTuple):
    """A copy is a sentence of which the model knows no word, and which therefore stays as it is."""

    text: str


Segment = str | Sentence | Copy | Accelerator
"""A text becomes segments in order. A str is final, and an accelerator belongs to the line that it follows."""


class PreprocessedPair(NamedTuple):
    """A preprocessed pair is the model's input and its expected output, with what was taken out of each."""

    source: str
    target: str
    source_items: dict[str, str]  # by placeholder
    target_items: dict[str, str]
    source_skipped: str  # the layout before the sentence
    target_skipped: str


class Preprocessor:
    """A preprocessor makes text look like the sources that one model was trained on."""

    def __init__(self, settings: TextSettings, words: Iterable[str], source: TextCodec | None = None) -> None:
        """Take the training sources' `words`, commonest first. The `source` codec stands in for a missing alphabet."""
        self.settings, self._profile = settings, settings.profile
        self.words = KnownWords(words, Casing(settings.source.language))
        alphabet = self._profile.alphabet or (source.alphabet() if source else "")
        self.masker = Masker(settings, alphabet, self.words)
        self._splitter = SentenceSplitter(settings.source, self.words)
        self._has_plain_form = _plain_sentences(alphabet).fullmatch
        self._trailing = layout.TRAILING_DOTS if self._profile.placeholders else layout.TRAILING
        if self._profile.full_stops:
            self._trailing = layout.TRAILING_PAUSE
        self._target_casing = Casing(settings.target.language)
        self._target_capitals = frozenset(self._profile.target_capitals.split())

    def preprocess(self, text: str, glossary: Glossary | None, memory: Mapping[str, str]) -> list[Segment]:
        """Take a text apart for translation. The keys of `memory` are spelled by `plain`."""
        if self._is_plain(text) and not (glossary or memory):  # The earlier steps would find nothing to do.
            return self._sentence(Masked(text, []))
        segments: list[Segment] = []
        for i, part in enumerate(re.split("(\r?\n)", text)):  # lines, and between them their ends
            segments += [part] if i % 2 else self._line(BREAKS.sub(" ", part), glossary, memory)
        return [segment for segment in segments if segment]

    def preprocess_pair(self, source: str, target: str) -> PreprocessedPair:
        """Preprocess a source as one sentence, and its given translation to match.

        The model's input is the same as in translation, except that what the target does not hold stays in the source.
        """
        source, accelerator = without_accelerator(source, self.words)
        target = composed(PLACEHOLDER.sub(" ", target), self.settings.target.comma_below)
        reference = Reference(without_marker(target, accelerator) if accelerator else target)
        line = Masked(source, []) if self._is_plain(source) else self.masker.mask_line(source.strip())
        before, core, after = self._core(line)
        if not core.text or not reference.strip(before, after):
            before, core = "", line
        masked = reference.share(self.masker.mask_sentence(core, reference.holds))
        sentence = self._input(masked, self._case(core))
        items = {each.letter: each.item.source for each in sentence.placeholders}
        expected = self._expected(reference.text, sentence)
        return PreprocessedPair(sentence.text, expected, items, reference.items, before, reference.skipped)

    def forced(self, sentence: Sentence, spans: Iterable[Span]) -> list[Segment]:
        """Preprocess a sentence again, with more of it masked. The spans count in its masked text."""
        masked = sentence.masked.without(spans).merged()
        return self._clauses(masked, self._cuts(masked), sentence.case)

    def split(self, sentence: Sentence, place: int) -> list[Segment]:
        """Preprocess a sentence again, in two parts. The place counts in its masked text."""
        return self._clauses(sentence.masked, [place], sentence.case)

    def _is_plain(self, text: str) -> bool:
        return bool(self._has_plain_form(text)) and not self.masker.number_words.may_be_in(text)

    def _line(self, line: str, glossary: Glossary | None, memory: Mapping[str, str]) -> Iterator[Segment]:
        if not line.strip():
            yield line * ("\t" in line)  # Empty cells stay.
            return
        if memory and (known := memory.get(plain(line))):
            yield line[: len(line) - len(line.lstrip())] + known + line[len(line.rstrip()) :]
            return
        line, accelerator = without_accelerator(line, self.words)
        for sentence in self._splitter.split(self.masker.mask_line(line, glossary)):
            before, core, after = self._core(sentence)
            if memory and (known := memory.get(plain(sentence.source()))):
                yield sentence.text[: len(sentence.text) - len(sentence.text.lstrip())] + known
                yield sentence.text[len(sentence.text.rstrip()) :]
                continue
            known = memory.get(plain(core.source())) if memory else None
            yield before
            yield from [known] if known else self._sentence(core)
            yield after
        if accelerator:
            yield accelerator

    def _core(self, sentence: Masked) -> tuple[str, Masked, str]:
        """Peel the layout off a sentence, and give it as the translation will have it."""
        if ANY_QUOTE.search(sentence.text):
            sentence = sentence.without(loose_quote_spans(sentence.text))
        text = sentence.text
        if text[:1].isalpha() and text[-1] in ".!?" and not text.endswith(".."):
            return "", sentence, ""
        before, core, after = layout.peeled(sentence, self._trailing)
        ending = after.target()
        if WORD.search(core.text) and base_language(self.settings.target.language) != "fr":
            ending = SPACE_BEFORE_COLON.sub("", ending)
        elif WORD.search(core.text) and ending.startswith(":"):
            ending = f" {ending}"
        return before.target(), core, ending

    def _sentence(self, core: Masked) -> list[Segment]:
        masked = self.masker.mask_sentence(core)
        if not WORD.search(masked.text):
            is_copied = any(item.is_unknown for item in masked.items)
            return [Copy(core.target()) if is_copied else core.target()]
        if places := self._cuts(masked):
            return self._clauses(masked, places, self._case(core))
        return [self._input(masked, self._case(core), is_whole=True)]

    def _clauses(self, masked: Masked, places: list[int], case: Case) -> list[Segment]:
        segments: list[Segment] = []
        for clause in masked.split(places):
            before, core, after = self._core(clause)
            if len(core.items) > 1:  # Quotes may have been masked beside other items, or beyond the last letter.
                core = core.merged()
            if more := self._cuts(core):
                inner = self._clauses(core, more, case)
            else:
                inner = [self._input(core, case) if WORD.search(core.text) else core.target()]
            segments += [before, *inner, after]
            case = Case(case.shouted, capital=case.capital and not core.text)
        return [segment for segment in segments if segment]

    def _cuts(self, masked: Masked) -> list[int]:
        if len(masked.items) <= len(ITEM_PLACEHOLDERS) and len(masked.text) <= self._profile.longest:
            return []
        return list(cuts(masked.text, self._profile.longest))

    def _case(self, core: Masked) -> Case:
        return Case(is_shouted(core.text), self._profile.placeholders and has_capital(core.text))

    def _input(self, masked: Masked, case: Case, is_whole: bool = False) -> Sentence:
        """Give each item its letter, and end the sentence as the training sources ended."""
        text, placeholders = numbered(masked) if masked.items else (masked.text, [])
        if placeholders and not self._profile.placeholders:
            text = PLACEHOLDER.sub(" ", text)
        got_stop = self._profile.full_stops and _lacks_stop(text)
        return Sentence(text + "." * got_stop, masked, placeholders, case, got_stop, is_whole)

    def _expected(self, target: str, sentence: Sentence) -> str:
        """Do to a target the reverse of what postprocessing does to the model's output."""
        if not self._profile.placeholders:
            target = PLACEHOLDER.sub(" ", target)
        elif self.settings.target.kind == "moses":  # It cannot learn that a placeholder touches a word.
            target = spaced(target)
        target = single_spaced(target)
        if sentence.case.shouted and target.isupper():
            target = self._target_casing.lower_words(target)
        elif sentence.case.capital:
            target = self._target_casing.truecased(target, lambda word: self._loses_capital(word, sentence))
        if sentence.got_stop and _lacks_stop(target) and not IS_UNSPACED(target[-1]):
            target += "."
        return target

    def _loses_capital(self, word: str, sentence: Sentence) -> bool:
        return word not in self._target_capitals and not (word in sentence.text and word in WORDS(sentence.text))


def _lacks_stop(text: str) -> bool:
    return text[-1:].isalnum() or bool(PLACEHOLDER.match(text[-1:]))


def _plain_sentences(alphabet: str) -> re.Pattern[str]:
    """Make a pattern for a single sentence of known letters, in which nothing is masked or peeled off but names."""
    small = "".join(sorted(each for each in alphabet if each.isalpha() and not each.isupper())) or "\0"
    capitals = "".join(sorted(each for each in alphabet if each.isalpha() and each.isupper()))
    word = f"(?:[{small}{capitals}][{small}]*|[{capitals}]{{2,}})" if capitals else f"[{small}]+"
    joints = {" ": " ", ",": ", ", "'": "'", "’": "’", "-": f"-(?=[{small}])"}
    joint = "|".join(pattern for sign, pattern in joints.items() if sign in f" ’{alphabet}")
    stops = "".join(stop for stop in ".!?" if stop in alphabet)
    return re.compile(f"{word}(?:(?:{joint}){word})*" + (f"(?: ?[{stops}])?" if stops else ""))

"""The masker replaces with placeholders what a model could only spoil: codes, terms, numbers, names and rare signs."""

import re
import unicodedata
from collections.abc import Callable, Iterator

from convnmt_plugin.text.casing import CAPITALISED
from convnmt_plugin.text.codec import TextSettings
from convnmt_plugin.text.glossary import Glossary
from convnmt_plugin.text.known_words import KnownWords
from convnmt_plugin.text.normalization import CASED, STRAIGHT, Respelling, base_language, composed, straightened
from convnmt_plugin.text.number_words import NumberWords
from convnmt_plugin.text.numbers import DIGIT, NumberFinder
from convnmt_plugin.text.placeholders.masked import ITEM, MARK, Item, Masked, Span
from convnmt_plugin.text.placeholders.patterns import code_spans

BEFORE_A_SENTENCE = re.compile(rf"""(?:^|[.!?:"。])[^\w{ITEM}]*$""")
OPTIONAL_ENDING = r"(?<=\w)\([a-z]{1,2}\)"  # as in file(s)
INITIALS = re.compile(r"(?<![\w.])(?:(?!M\.)[A-Z]\.[- ]?){1,3}$")
SPACED_COLON = re.compile(r"(?<=\S[ \xa0\u202f])[:;](?!\S)").match
INNER_CAPITAL = re.compile(r"[A-Z](?<=[a-z].)")
CAMEL_CASE = re.compile(r"\b[a-z]+[A-Z]\w*")
OPTION_ARGUMENT = re.compile(r"-[^=]*=<?([A-Z]{2,})")
CAPITALS = re.compile(r"\b[A-Z]{2,}\b")


class Masker:
    """A masker works for one model, whose `alphabet` and `words` say what it can read."""

    def __init__(self, settings: TextSettings, alphabet: str, words: KnownWords) -> None:
        self._profile, self._words = settings.profile, words
        self._drops_space_before_colon = base_language(settings.target.language) != "fr"
        self._comma_below = settings.source.comma_below
        self.numbers = NumberFinder(settings.source.language, settings.target.language, words)
        self.number_words = NumberWords(settings.source.language, settings.target.language)
        plainer = {old: new for old, new in STRAIGHT.items() if self._profile.placeholders or old not in alphabet}
        capitals = {words.casing.upper(small): small for small in alphabet if small.islower()}
        unseen_capitals = {big: small for big, small in capitals.items() if len(big) == 1 and big not in alphabet}
        spelling = plainer | unseen_capitals
        self._respelled = Respelling(spelling)
        known = {*alphabet, *spelling, ITEM, MARK, "|"}
        self._unknown = re.compile(rf"[^\s{re.escape(''.join(sorted(known)))}]")
        ending = "" if "(" in known else rf"{OPTIONAL_ENDING}|"
        self._runs = re.compile(rf"(?P<word>[{CASED}]+)|{ending}{self._unknown.pattern}")

    def mask_line(self, line: str, glossary: Glossary | None = None) -> Masked:
        """Mask a raw line's codes, glossary terms, numbers and unknown characters."""
        masked = Masked(line, []).without(code_spans(line, self._words.is_prose))
        masked = masked.with_text(composed(masked.text, self._comma_below))
        if glossary:
            masked = masked.without(glossary.spans(masked))
        if self._profile.placeholders and DIGIT.search(masked.text):
            masked = masked.without(self.numbers.spans(masked.text))
        if self._profile.placeholders and self.number_words.may_be_in(masked.text):
            masked = masked.without(self.number_words.spans(masked.text))
        if self._words and INNER_CAPITAL.search(masked.text):
            masked = masked.without(Span(*word.span(), ITEM) for word in CAMEL_CASE.finditer(masked.text))
        if "=" in line:
            masked = masked.without(_option_arguments(masked))
        if self._unknown.search(masked.text):
            masked = masked.without(self._unspellable(masked.text))
        return masked

    def mask_sentence(self, sentence: Masked, allows: Callable[[Item], bool] | None = None) -> Masked:
        """Truecase a sentence, mask its names, merge neighbours as far as `allows` agrees, and spell it plainly."""
        text = self._words.usual_case(sentence.text)
        if self._profile.placeholders:
            text = self._words.casing.truecased(straightened(text), self._words.is_ordinary)
        sentence = sentence.with_text(text)
        if self._profile.copies_names and not text.islower():
            sentence = sentence.without(self._names(text))
        if len(sentence.items) > 1:
            sentence = sentence.merged(allows)
        return sentence.with_text(self._respelled(sentence.text))

    def _unspellable(self, text: str) -> Iterator[Span]:
        """A word of a cased script is copied whole if one of its letters must be."""
        for run in self._runs.finditer(text):
            if run[0] in (":", ";") and self._drops_space_before_colon and SPACED_COLON(text, run.start()):
                yield Span(run.start() - 1, run.end(), MARK, run[0])
            elif not run["word"]:
                category = unicodedata.category(run[0][0])
                is_word = category[0] in "LN" or category == "Sc"
                yield Span(*run.span(), ITEM if is_word else MARK, is_unknown=category[0] == "L")
            elif self._unknown.search(run[0]) and not self._was_learned(run[0]):
                yield Span(*run.span(), ITEM, is_unknown=run[0].isalpha())

    def _was_learned(self, word: str) -> bool:
        """A word that the model saw may have a rare letter, but not only such letters, as one of a stray script has."""
        return word in self._words and bool(self._unknown.sub("", word))

    def _names(self, text: str) -> Iterator[Span]:
        """A name takes in its initials, but not an M., which in French is a title."""
        done = 0
        for found in CAPITALISED.finditer(text):
            word, start = found[0], found.start()
            if word[0].isupper() and (word not in self._words or self._words.is_rare_acronym(word)):
                is_first = BEFORE_A_SENTENCE.search(text[max(0, start - 8) : start])
                if not (is_first and self._words.casing.lower(word) in self._words):
                    initials = INITIALS.search(text, max(done, start - 9), start)
                    yield Span(initials.start() if initials else start, found.end(), ITEM, is_unknown=True)
                    done = found.end()


def _option_arguments(line: Masked) -> Iterator[Span]:
    """Beside --output=FILE, which stays as it is, the word FILE stays too."""
    arguments = {found[1] for item in line.items if (found := OPTION_ARGUMENT.match(item.source))}
    return (Span(*word.span(), ITEM) for word in CAPITALS.finditer(line.text) if word[0] in arguments)

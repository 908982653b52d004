"""A tokenizer splits a line into tokens, and joins them again."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Protocol

from convnmt_plugin.text.moses import Moses, abbreviations_of
from convnmt_plugin.text.normalization import base_language, single_spaced
from convnmt_plugin.text.placeholders.masked import PLACEHOLDERS, spaced

MOSES_LANGUAGES = frozenset("ca de el en es et fi fr ga hu is it lt lv nl pl pt ro ru sk sl sv".split())
SPACE = "▁"
JOINER, LITERAL_JOINER = "￭", "％FFED"
CLINGING = frozenset(".,")
BEFORE_CLINGING = re.compile(f" (?=[.,](?:[ {JOINER}]|$))")
AT_JOINER = re.compile(f" ?{JOINER} ?|{BEFORE_CLINGING.pattern}")
SPACED_STOP = re.compile(f"{SPACE}(?=[.,])")
WORD_OR_SIGN = re.compile(r"\w+|\S")
SIGN_IN_WORD = re.compile(r"['’]|\w[^-\w\s]+\w").search
WORD_CORE = re.compile(r"[\w'’](?:.*[\w'’])?")
LONGEST_RUN = 24
MOST_ROUNDS = 4


class Tokenizer(Protocol):
    """Every kind of tokenizer has these two methods."""

    def split(self, line: str) -> list[str]:
        """Split a line into tokens, none of which holds a space."""
        ...

    def join(self, tokens: list[str]) -> str:
        """Join tokens into a line."""
        ...


class Whitespace:
    """This tokenizer is for text that is tokenised already."""

    def split(self, line: str) -> list[str]:
        """Split a line at its spaces."""
        return line.split()

    def join(self, tokens: list[str]) -> str:
        """Put a space between tokens."""
        return " ".join(tokens)


class Reversible:
    """This tokenizer marks each token that follows a space, so it needs no rules of a language and invents no space."""

    def __init__(self) -> None:
        import regex

        self._tokens = regex.compile(rf"{SPACE}?(?:[\p{{L}}\p{{M}}\p{{N}}]{{1,{LONGEST_RUN}}}|.)").findall

    def split(self, line: str) -> list[str]:
        """Split a line into runs of letters and single signs."""
        words = re.sub("[\0-\x08\x0e-\x1b]", "", line).replace(SPACE, " ").split()
        return [token for word in words for token in self._tokens(SPACE + word)]

    def join(self, tokens: list[str]) -> str:
        """Join tokens, with a space at each mark."""
        return " ".join("".join(tokens).replace(SPACE, " ").split())


class Joiner:
    """This tokenizer splits as Moses does, and marks each cut that had no space, so joining gives the text back.

    The mark goes on the punctuation, so that a word is the same token wherever it stands: (￭ l'￭ home ￭). A full stop
    or a comma is marked only if it does follow a space, so a plain sentence has the very tokens of Moses.
    """

    def __init__(self, moses: Moses) -> None:
        self._moses = moses

    def split(self, line: str) -> list[str]:
        """Split a line into tokens, with a joiner wherever two of them touch."""
        line = single_spaced(line)
        tokens = self._moses.split(spaced(line))
        if "".join(tokens) != line.replace(" ", ""):  # Moses drops control characters, and rewrites its own markers.
            tokens = WORD_OR_SIGN.findall(line)
        marked: list[str] = []
        place = 0
        for token in tokens:
            if line[place] == " " and token.isalnum():
                marked.append(token)
                place += len(token) + 1
                continue
            touches = place > 0 and line[place] != " "
            before = line[place - 1]
            place += len(token) + (line[place] == " ")
            token = token.replace(JOINER, LITERAL_JOINER)
            if token in CLINGING:
                marked.append(token if touches or not marked else SPACE + token)
            elif not touches:
                marked.append(token)
            elif before in PLACEHOLDERS and token[0] in PLACEHOLDERS:
                marked += [JOINER, token]
            elif before in PLACEHOLDERS or not (token[0].isalnum() or token[0] in PLACEHOLDERS):
                marked.append(JOINER + token)
            else:
                marked[-1] += JOINER
                marked.append(token)
        return marked

    def join(self, tokens: list[str]) -> str:
        """Join tokens, with a space wherever there is no joiner."""
        line = " ".join(tokens)
        if SPACE not in line and LITERAL_JOINER not in line:
            line = BEFORE_CLINGING.sub("", line)
            return line.replace(f" {JOINER}", JOINER).replace(f"{JOINER} ", "").replace(JOINER, "")
        parts = AT_JOINER.split(line)
        return "".join(SPACED_STOP.sub("", part).replace(LITERAL_JOINER, JOINER) for part in parts)


class MosesWords:
    """This tokenizer splits as Moses does, but not inside a word that Moses would join wrongly, such as pel·lícula.

    It writes no mark of its own, so fairseq's commands can join its tokens.
    """

    def __init__(self, moses: Moses) -> None:
        self._moses = moses

    def split(self, line: str) -> list[str]:
        """Split a line into tokens, and undo each cut in a word at which joining would invent a space."""
        tokens = self._moses.split(line)
        if not SIGN_IN_WORD(line) or "".join(tokens) != "".join(line.split()):
            return tokens
        inside = _places_inside_words(line)
        for _ in range(MOST_ROUNDS):  # A token that was made whole may be joined differently.
            wrong = inside.intersection(_ends(self._moses.join(tokens).split()))
            if not wrong:
                break
            tokens = "".join(token + " " * (end not in wrong) for token, end in zip(tokens, _ends(tokens))).split()
        return tokens

    def join(self, tokens: list[str]) -> str:
        """Join tokens as Moses does."""
        return self._moses.join(tokens)


def _ends(tokens: list[str]) -> Iterator[int]:
    """Say where each token ends, in characters other than spaces."""
    return accumulate(map(len, tokens))


def _places_inside_words(line: str) -> set[int]:
    words, places = line.split(), set[int]()
    for word, end in zip(words, _ends(words)):
        if core := WORD_CORE.search(word):
            places.update(range(end - len(word) + core.start() + 1, end - len(word) + core.end()))
    return places


@dataclass(frozen=True)
class TokenizerSettings:
    """These settings say how one language's text was split for training."""

    language: str
    kind: str  # moses, moses-words, joiner, reversible or none
    lowercase: bool = False
    escape: bool = False
    split_dashes: bool = False
    abbreviations: list[str] = field(default_factory=list)
    comma_below: bool = False  # Romanian's ş and ţ, which are misspellings from old code pages, become ș and ț.

    @classmethod
    def for_language(cls, language: str) -> "TokenizerSettings":
        """Choose Moses if it has rules for the language, and else the reversible tokenizer."""
        base = base_language(language)
        return cls.moses(base) if base in MOSES_LANGUAGES else cls(language, "reversible")

    @classmethod
    def moses(cls, language: str, **options: bool) -> "TokenizerSettings":
        """Choose Moses, with the language's abbreviations."""
        return cls(language, "moses", abbreviations=abbreviations_of(language), **options)

    def normalising(self) -> "TokenizerSettings":
        """Give these settings with the language's own normalisation, which fairseq's commands do not know."""
        return replace(self, comma_below=base_language(self.language) == "ro")

    def lossless(self) -> "TokenizerSettings":
        """Give settings with which joining gives back the text that was split."""
        return replace(self, kind="joiner") if self.kind == "moses" else self

    def keeping_words(self) -> "TokenizerSettings":
        """Give settings with which joining breaks no word, and which fairseq's commands can still join."""
        return replace(self, kind="moses-words") if self.kind == "moses" else self

    def build(self) -> Tokenizer:
        """Make the tokenizer. Raise ValueError for a kind that does not exist."""
        if self.kind == "none":
            return Whitespace()
        if self.kind == "reversible":
            return Reversible()
        moses = Moses(self.language, self.abbreviations, self.escape, self.split_dashes)
        if self.kind == "moses":
            return moses
        if self.kind == "moses-words":
            return MosesWords(moses)
        if self.kind == "joiner":
            return Joiner(moses)
        raise ValueError(f"no tokenizer is of the kind {self.kind!r}")

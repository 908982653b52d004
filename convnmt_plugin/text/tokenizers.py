"""Lines to tokens and back."""

import re
from dataclasses import dataclass, field
from typing import Protocol

from convnmt_plugin.text.moses import Moses, abbreviations_of

MOSES_LANGUAGES = frozenset("ca de el en es et fi fr ga hu is it lt lv nl pl pt ro ru sk sl sv".split())
SPACE = "▁"
LONGEST_RUN = 24


class Tokenizer(Protocol):
    def split(self, line: str) -> list[str]: ...

    def join(self, tokens: list[str]) -> str: ...


class Whitespace:
    """For text that is tokenised already."""

    def split(self, line: str) -> list[str]:
        return line.split()

    def join(self, tokens: list[str]) -> str:
        return " ".join(tokens)


class Reversible:
    """Marks each token that follows a space, so it needs no rules of a language and never invents a space."""

    def __init__(self) -> None:
        import regex

        self._tokens = regex.compile(rf"{SPACE}?(?:[\p{{L}}\p{{M}}\p{{N}}]{{1,{LONGEST_RUN}}}|.)").findall

    def split(self, line: str) -> list[str]:
        words = re.sub("[\0-\x08\x0e-\x1b]", "", line).replace(SPACE, " ").split()
        return [token for word in words for token in self._tokens(SPACE + word)]

    def join(self, tokens: list[str]) -> str:
        return " ".join("".join(tokens).replace(SPACE, " ").split())


@dataclass(frozen=True)
class TokenizerSettings:
    """How one language's text was split for training."""

    language: str
    kind: str  # moses, reversible or none
    lowercase: bool = False
    escape: bool = False
    split_dashes: bool = False
    abbreviations: list[str] = field(default_factory=list)

    @classmethod
    def for_language(cls, language: str) -> "TokenizerSettings":
        base = re.split("[-_]", language)[0].lower()
        return cls.moses(base) if base in MOSES_LANGUAGES else cls(language, "reversible")

    @classmethod
    def moses(cls, language: str, **options: bool) -> "TokenizerSettings":
        return cls(language, "moses", abbreviations=abbreviations_of(language), **options)

    def build(self) -> Tokenizer:
        if self.kind == "moses":
            return Moses(self.language, self.abbreviations, self.escape, self.split_dashes)
        return Reversible() if self.kind == "reversible" else {"none": Whitespace}[self.kind]()

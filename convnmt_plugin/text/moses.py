"""sacremoses' results, without its cost. It is slow to import and to run, and most words need neither."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import Any

LETTER = "A-Za-zÀ-ÖØ-öø-ſΑ-ΡΣ-Ωά-ώЀ-џⒶ-Ⓩ"
PLAIN = re.compile(f"(?!.*MULTI)[0-9{LETTER}]+").fullmatch  # Moses' own marker for a row of dots ends in MULTI.
PUNCTUATED = re.compile(f"(?!.*MULTI)([{LETTER}]+)([.,!?])").fullmatch
PLAIN_LINE = re.compile(f"[-0-9{LETTER}]+(?: (?:[-0-9{LETTER}]+|[.,!?]))*").fullmatch
CACHED = 1 << 15


def abbreviations_of(language: str) -> list[str]:
    """The words that keep their full stop. A model stores them, so that plain text never imports sacremoses."""
    from sacremoses import MosesTokenizer

    return sorted({prefix.split()[0] for prefix in MosesTokenizer(language).NONBREAKING_PREFIXES})


class Moses:
    def __init__(self, language: str, abbreviations: Iterable[str], escape: bool, split_dashes: bool) -> None:
        self.language, self.escape, self.split_dashes = language, escape, split_dashes
        self._abbreviations = frozenset(abbreviations)
        self._split_run = lru_cache(CACHED)(self._split_run_anew)

    def split(self, line: str) -> list[str]:
        """No rule touches a plain word, and none sees more of it than the kind of its first character."""
        tokens: list[str] = []
        run: list[str] = []
        for word in line.split():
            if not PLAIN(word):
                run.append(word)
                continue
            if run:
                after = "0" if word[0].isdigit() else "x" if word[0].islower() else "X"
                tokens += self._split_run("X" if tokens else "", " ".join(run), after)
                run = []
            tokens.append(word)
        if run:
            tokens += self._split_run("X" if tokens else "", " ".join(run), "")
        return tokens

    def _split_run_anew(self, before: str, run: str, after: str) -> list[str]:
        """The tokens of `run`, between stand-ins for the plain words around it."""
        simple = PUNCTUATED(run)
        if simple and simple[2] == "." and after == "x":
            return [run]
        if simple and (simple[2] != "." or simple[1] not in self._abbreviations):
            return [simple[1], simple[2]]
        tokens = self._tokenizer.tokenize(f"{before} {run} {after}", self.split_dashes, escape=self.escape)
        return tokens[len(before) : len(tokens) - len(after)]

    def join(self, tokens: list[str]) -> str:
        line = " ".join(tokens)
        if not PLAIN_LINE(line):
            return self._detokenizer.detokenize(tokens, unescape=self.escape)
        for mark in ".," if self.language == "fr" else ".,!?":
            line = line.replace(f" {mark}", mark)
        return line

    @cached_property
    def _tokenizer(self) -> Any:
        from sacremoses import MosesTokenizer

        return MosesTokenizer(self.language)

    @cached_property
    def _detokenizer(self) -> Any:
        from sacremoses import MosesDetokenizer

        return MosesDetokenizer(self.language)

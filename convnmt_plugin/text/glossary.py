"""A glossary finds a user's terms in a text."""

import re
from collections.abc import Iterator, Mapping

from convnmt_plugin.text.normalization import UNSPACED, composed, plain
from convnmt_plugin.text.placeholders.masked import ITEM, MARK, Masked, Span
from convnmt_plugin.text.placeholders.patterns import code_spans

UNIT = re.compile(rf"[^\W{UNSPACED}]+|\S")  # a word, a sign, or a character of a script without spaces


class Glossary:
    """A term matches whole words in any case, and the longest one wins. Of two cases, the exact one does."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._terms: dict[tuple[str, ...], dict[str, str]] = {}
        self._longest: dict[str, int] = {}
        for source, target in terms.items():
            key = _key(plain(source))
            self._terms.setdefault(key, {})[plain(source)] = " ".join(target.split())
            self._longest[key[0]] = max(len(key), self._longest.get(key[0], 0))

    def spans(self, line: Masked) -> Iterator[Span]:
        """Find the terms of a line whose codes are masked. A term may hold whole codes, but no part of one."""
        units, items = list(UNIT.finditer(line.text)), iter(line.items)
        texts = [next(items).source if unit[0] in (ITEM, MARK) else unit[0] for unit in units]
        keys = [_key(plain(text)) if unit[0] in (ITEM, MARK) else (_folded(text),) for unit, text in zip(units, texts)]
        first = 0
        while first < len(units):
            size, cases = self._longest_term(keys, first)
            if size:
                start, end = units[first].start(), units[first + size - 1].end()
                spelled = "".join(texts[first : first + size])
                exact = (target for term, target in cases.items() if term.replace(" ", "") == plain(spelled))
                yield Span(start, end, ITEM, next(exact, next(iter(cases.values()))))
            first += size or 1

    def translations_in(self, line: str) -> list[str]:
        """List the translation of each term in a raw line."""
        masked = Masked(line, []).without(code_spans(line))
        return [str(span.target) for span in self.spans(Masked(composed(masked.text), masked.items))]

    def _longest_term(self, keys: list[tuple[str, ...]], first: int) -> tuple[int, dict[str, str]]:
        """Give the number of units in the longest term that starts at `first`, and its translations by spelling."""
        longest = self._longest.get(keys[first][0], 0) if keys[first] else 0
        for size in range(min(longest, len(keys) - first), 0, -1):
            if cases := self._terms.get(sum(keys[first : first + size], ())):
                return size, cases
        return 0, {}


def occurrences(term: str, text: str) -> int:
    """Count how often a term stands in a text, as whole words in any case."""
    wanted = _key(plain(term))
    units = _key(plain(text))
    return sum(units[start : start + len(wanted)] == wanted for start in range(len(units)))


def _key(text: str) -> tuple[str, ...]:
    return tuple(map(_folded, UNIT.findall(text)))


def _folded(unit: str) -> str:
    return (unit if unit.isascii() else plain(unit)).casefold()

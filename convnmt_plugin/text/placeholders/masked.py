"""In masked text, a letter holds the place of each thing that must not be translated."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from convnmt_plugin.text.normalization import UNSPACED

# To Moses these are letters, so a placeholder is split as a word would be.
ITEM_PLACEHOLDERS = "ⒶⒷⒸⒹⒺⒻ"  # for what takes the place of a word: a number, a name, a URL, a format code
MARK_PLACEHOLDERS = "ⓅⓆⓇⓈⓉⓊ"  # for what stands between words: a tag, an emoji, a rare bracket
PLACEHOLDERS = ITEM_PLACEHOLDERS + MARK_PLACEHOLDERS
ITEM, MARK = ITEM_PLACEHOLDERS[0], MARK_PLACEHOLDERS[0]
PLACEHOLDER = re.compile(f"[{PLACEHOLDERS}]")
NEIGHBOURS = re.compile(f"[{ITEM}{MARK}](?:(?:[ \xa0\u202f]{{0,3}}|[-–.,:/+=x×*_'’]| [x×] )[{ITEM}{MARK}])+")
CLOSING_QUOTE = re.compile(r"'(?!\w)").match
CLINGS = re.compile(rf"[^\W{UNSPACED}]|[-{PLACEHOLDERS}]").match


class Item(NamedTuple):
    """An item is what a placeholder stands for: its text in the source, and the text that the translation gets."""

    source: str
    target: str
    is_unknown: bool = False  # It holds a word that is copied only because the model does not know it.


class Span(NamedTuple):
    """A span is a stretch of text that is to be masked."""

    start: int
    end: int
    placeholder: str  # ITEM or MARK
    target: str | None = None  # if it is not to be copied
    is_unknown: bool = False


class Masked(NamedTuple):
    """Each ITEM or MARK in `text` stands for the next of `items`."""

    text: str
    items: list[Item]

    def with_text(self, text: str) -> "Masked":
        """Give the same items with another spelling of the text."""
        return self if text is self.text else Masked(text, self.items)

    def without(self, spans: Iterable[Span], allows: Callable[[Item], bool] | None = None) -> "Masked":
        """Mask spans that are in order and apart, as far as `allows` agrees. A span swallows the items within it."""
        texts: list[str] = []
        items: list[Item] = []
        done = taken = 0  # characters and items
        for start, end, placeholder, target, is_unknown in spans:
            before, inside = self.text[done:start], self.text[start:end]
            first = taken + _count(before) if self.items else 0
            items += self.items[taken:first]
            taken = first + _count(inside) if self.items else 0
            swallowed = self.items[first:taken]
            if swallowed:
                part = Masked(inside, swallowed)
                is_unknown = is_unknown or any(each.is_unknown for each in swallowed)
                item = Item(part.source(), target or part.target(), is_unknown)
            else:
                item = Item(inside, target or inside, is_unknown)
            is_masked = allows is None or allows(item)
            texts += before, placeholder if is_masked else inside
            items += [item] if is_masked else swallowed
            done = end
        if not texts:
            return self
        return Masked("".join(texts) + self.text[done:], items + self.items[taken:])

    def merged(self, allows: Callable[[Item], bool] | None = None) -> "Masked":
        """Let neighbours share one placeholder, as a first and a last name do, or the parts of a date."""
        runs = NEIGHBOURS.finditer(self.text)
        return self.without((Span(*run.span(), ITEM if ITEM in run[0] else MARK) for run in runs), allows)

    def split(self, places: list[int]) -> list["Masked"]:
        """Cut the text at each of `places`, and give each part its items."""
        parts, taken = [], 0
        for start, end in zip([0, *places], [*places, len(self.text)]):
            text = self.text[start:end]
            count = _count(text) if self.items else 0
            parts.append(Masked(text, self.items[taken : taken + count]))
            taken += count
        return parts

    def source(self) -> str:
        """Give the text with each item as the source has it."""
        items = iter(self.items)
        return PLACEHOLDER.sub(lambda _: next(items).source, self.text) if self.items else self.text

    def target(self) -> str:
        """Give the text with each item as the translation must have it."""
        items = iter(self.items)
        return PLACEHOLDER.sub(lambda _: next(items).target, self.text) if self.items else self.text


def _count(text: str) -> int:
    return text.count(ITEM) + text.count(MARK)


def spaced(text: str) -> str:
    """Put spaces around placeholders, as far as it takes to make each a token of its own."""
    if text.isascii():
        return text

    def apart(found: re.Match[str]) -> str:
        before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        if found[0] in MARK_PLACEHOLDERS:
            spaces = bool(before.strip()), bool(after.strip())
        else:
            spaces = bool(CLINGS(before)), bool(CLINGS(after) or CLOSING_QUOTE(text, found.end()))
        return " " * (spaces[0] and not PLACEHOLDER.match(before)) + found[0] + " " * spaces[1]

    return PLACEHOLDER.sub(apart, text)

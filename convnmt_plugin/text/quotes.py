"""Quotation marks are counted, and kept from a model that would not keep them balanced."""

import re
from collections.abc import Iterator

from convnmt_plugin.text.normalization import DOUBLE_QUOTES
from convnmt_plugin.text.placeholders.masked import ITEM, MARK, PLACEHOLDERS, Span

ANY_QUOTE = re.compile(f"[{DOUBLE_QUOTES}]")
DOUBLE = re.compile(rf"«\s?(?=[\w{ITEM}{MARK}(\[.…])|\s?»(?![\w{ITEM}])|[{DOUBLE_QUOTES}]")
SINGLE_PAIR = re.compile(
    rf"['‘‚‹›](?<![\w{PLACEHOLDERS}].)(?:[^'‘’‚‹›]|(?<=\w)['’](?=\w)){{1,200}}['’‘‹›](?![\w{ITEM}])"
)
MAY_HOLD_QUOTE = re.compile(rf"[{DOUBLE_QUOTES}‚‹›'‘](?<!\w['‘])").search


def count_quotes(text: str) -> int:
    """Count the quotation marks of any style. An apostrophe is none."""
    if not MAY_HOLD_QUOTE(text):
        return 0
    return sum(map(text.count, DOUBLE_QUOTES)) + 2 * len(SINGLE_PAIR.findall(text))


def quote_spans(text: str) -> list[Span]:
    """Find all quotation marks, with the spaces that French writes inside them. They become straight ones."""
    spans = [Span(*found.span(), MARK, '"') for found in DOUBLE.finditer(text)]
    return sorted([*spans, *_single_quotes(text)])


def loose_quote_spans(sentence: str) -> list[Span]:
    """Find a sentence's double quotes if they enclose all of it, or if a quotation goes on in another sentence."""
    quotes = list(DOUBLE.finditer(sentence))
    outside = sentence[: quotes[0].start()] + sentence[quotes[-1].end() :] if len(quotes) == 2 else "words"
    if len(quotes) % 2 or not outside.strip():
        return [Span(*found.span(), MARK, '"') for found in quotes]
    return []


def _single_quotes(text: str) -> Iterator[Span]:
    for pair in SINGLE_PAIR.finditer(text):
        yield Span(pair.start(), pair.start() + 1, MARK, "'")
        yield Span(pair.end() - 1, pair.end(), MARK, "'")

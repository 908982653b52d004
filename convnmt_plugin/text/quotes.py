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
STRAIGHT_PAIR = re.compile(r'(?P<before>[\w,;:])?"(?P<inner>[^"]*)"(?=(?P<after>\w)?)')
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


def doubled_like(source: str, output: str) -> str:
    """Give double quotes back to an output that has single ones for all of them.

    Masked quotes come through as they were, so a model that learned single ones would mix both kinds in a text.
    """
    doubles = len(ANY_QUOTE.findall(source))
    if not doubles or doubles != count_quotes(source) or ANY_QUOTE.search(output):
        return output
    doubled, pairs = SINGLE_PAIR.subn(lambda pair: f'"{pair[0][1:-1]}"', output)
    return doubled if 2 * pairs == doubles else output


def spaced_like(source: str, output: str, moves_commas: bool) -> str:
    """Mend each pair of straight quotes that has a space inside at one end only, if the source's pairs have none.

    A straight quote does not show whether it opens or closes, so a model takes one after a comma for an opening one.
    With `moves_commas`, that comma goes behind the quote, as it does outside English.
    """

    def mended(pair: re.Match[str]) -> str:
        inner = pair["inner"]
        if inner.startswith(" ") == inner.endswith(" "):
            return pair[0]
        before = pair["before"] + " " * inner.startswith(" ") if pair["before"] else ""
        after = " " if pair["after"] and inner.endswith(" ") else ""
        if moves_commas and inner.endswith(", "):
            return f'{before}"{inner[:-2]}",{after}'
        return f'{before}"{inner.strip()}"{after}'

    count = source.count('"')
    are_plain_pairs = count % 2 == 0 and all(inner == inner.strip() for inner in source.split('"')[1::2])
    return STRAIGHT_PAIR.sub(mended, output) if are_plain_pairs and output.count('"') == count else output


def _single_quotes(text: str) -> Iterator[Span]:
    for pair in SINGLE_PAIR.finditer(text):
        yield Span(pair.start(), pair.start() + 1, MARK, "'")
        yield Span(pair.end() - 1, pair.end(), MARK, "'")

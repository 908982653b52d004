"""Each masked item gets a placeholder of its own, and is put into the translation whatever the model did."""

import re
from collections.abc import Callable
from typing import NamedTuple

from convnmt_plugin.text.normalization import UNSPACED, single_spaced
from convnmt_plugin.text.placeholders.masked import (
    ITEM,
    ITEM_PLACEHOLDERS,
    MARK,
    MARK_PLACEHOLDERS,
    PLACEHOLDER,
    Item,
    Masked,
    spaced,
)

GAP = re.compile(rf"(?<=[^\s(\[])(?=\s)|(?<=[{UNSPACED}])(?=\w)")
OPENING_TAG = re.compile(r"<(?!br\b)\w[^<]*(?<!/)>$")
OPTION = re.compile(r"--?[A-Za-z]").match
HYPHEN = re.compile(r"-\w").match
LAST_MARKS = ' .!?…"。！？'
AROUND_PLACEHOLDERS = re.compile(f"({PLACEHOLDER.pattern})")


class Placeholder(NamedTuple):
    """A placeholder is the letter that the model sees for an item, with where and how that item stood in the source."""

    letter: str
    item: Item
    share: float  # of the source that stood before it
    clings_left: bool
    clings_right: bool


def numbered(sentence: Masked) -> tuple[str, list[Placeholder]]:
    """Give each item the next letter of its kind. The sentence may hold no more items than there are letters."""
    text, items, placeholders = sentence.text, iter(sentence.items), []
    free = {ITEM: iter(ITEM_PLACEHOLDERS), MARK: iter(MARK_PLACEHOLDERS)}

    def next_letter(found: re.Match[str]) -> str:
        item, kind = next(items), found[0]
        before, after = text[: found.start()][-1:], text[found.end() :][:1]
        share = found.start() / len(text)
        placeholders.append(Placeholder(next(free[kind]), item, share, *_clinging(item, kind, before, after)))
        return placeholders[-1].letter

    return spaced(PLACEHOLDER.sub(next_letter, text)), placeholders


def _clinging(item: Item, kind: str, before: str, after: str) -> tuple[bool, bool]:
    """A mark clings as it did in the source. An item too may begin or end with one, since neighbours merge."""
    closes = item.source.startswith("</") or item.target[0] in ")]:;" or item.source.lstrip()[:1] == "»"
    opens = bool(OPENING_TAG.search(item.source)) or item.source[-1] in "(["
    if closes or opens or kind == ITEM:
        return closes and (not before.isspace() or item.target[0] in ":;"), opens and not after.isspace()
    return before.isalnum() or before in tuple(".,!?"), after.isalnum()


def restored(text: str, placeholders: list[Placeholder], first_term: Callable[[str], str]) -> str:
    """Put every item into a translation exactly once. Marks keep their order, so tags stay nested.

    A glossary's term in small letters that starts the translation passes through `first_term`.
    """
    by_letter = {each.letter: each for each in placeholders}
    if sorted(PLACEHOLDER.findall(text)) != sorted(by_letter):
        for kind in (ITEM_PLACEHOLDERS, MARK_PLACEHOLDERS):
            text = _each_once(text, kind, [each for each in placeholders if each.letter in kind])
    marks = iter(each for each in placeholders if each.letter in MARK_PLACEHOLDERS)
    parts = AROUND_PLACEHOLDERS.split(single_spaced(text))
    for i in range(1, len(parts), 2):
        each = next(marks) if parts[i] in MARK_PLACEHOLDERS else by_letter[parts[i]]
        if each.clings_left:
            parts[i - 1] = parts[i - 1].rstrip()
        if each.clings_right:
            parts[i + 1] = parts[i + 1].lstrip()
        if OPTION(each.item.source) and HYPHEN(parts[i + 1]):  # A compound would read as another option.
            parts[i + 1] = " " + parts[i + 1][1:]
        parts[i] = each.item.target
        is_term = parts[i] != each.item.source and parts[i].islower()
        if is_term and i == 1 and not parts[0]:
            parts[i] = first_term(parts[i])
    return "".join(parts)


def _each_once(text: str, kind: str, wanted: list[Placeholder]) -> str:
    """A placeholder that is repeated or invented becomes a missing one. Any still missing go where they stood."""
    missing = [each for each in wanted if each.letter not in text]
    unseen = {each.letter for each in wanted}

    def checked(found: re.Match[str]) -> str:
        space, letter = found.groups()
        if letter in unseen:
            unseen.remove(letter)
            return found[0]
        return space + missing.pop(0).letter if missing else ""

    text = re.sub(f"( ?)([{kind}])", checked, text)
    for each in missing:
        end = len(text.rstrip(LAST_MARKS))
        gaps = [0, *(gap.start() for gap in GAP.finditer(text, 0, end)), end]
        gap = min(gaps, key=lambda place: abs(place - each.share * len(text)))
        text = f"{text[:gap]} {each.letter}{text[gap:]}" if gap else f"{each.letter} {text}"
    return text

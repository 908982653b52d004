"""A line is split where its sentences and cells end, and a sentence that is too long is cut at a pause.

The splitters on offer take longer over a line than the engine takes to translate it.
"""

import re
from collections.abc import Iterator

from convnmt_plugin.text.known_words import KnownWords
from convnmt_plugin.text.normalization import WORD, base_language
from convnmt_plugin.text.numbers import ORDINALS_WITH_A_DOT
from convnmt_plugin.text.placeholders.masked import (
    ITEM,
    ITEM_PLACEHOLDERS,
    MARK,
    MARK_PLACEHOLDERS,
    PLACEHOLDER,
    Masked,
)
from convnmt_plugin.text.quotes import ANY_QUOTE
from convnmt_plugin.text.tokenizers import TokenizerSettings

STOPS = ".!?…।؟"
CLOSING = rf"""["'’”“»«)\]{MARK}]|\[[^\[\]]{{1,40}}\](?=\s)"""  # The last is a remark such as [citation needed].
STOP = re.compile(
    rf"(?P<stop>[{STOPS}](?<![{STOPS}].)[{STOPS}]*)(?P<closing>(?:\s?»(?!\w)|{CLOSING}){{0,4}})(?P<space>\s*)"
    rf"(?=[^\w{ITEM}{STOPS},;]{{0,6}}(?P<next>\w{{1,40}}|{ITEM}))"
)
CELL_END = re.compile(r"[。！？]+[」』”）]?\s*|[\t|]\s*|(?P<spaces>  +)")
HAS_CELL_MARK = re.compile(r"[。！？\t|]").search
BEFORE_SPEECH = re.compile(rf"""[:{MARK}]\s+(?=[«“„"]\s?[A-ZÀ-Þ])""")
LINE_BREAK = re.compile(r"<br\b|\\n", re.IGNORECASE).match
BLOCK = re.compile(
    r"</?(?:p|div|h[1-6]|[ou]l|li|d[ltd]|t[dhr]|table|title|caption|option|blockquote|pre|hr|section|article|header"
    r"|footer|button|label|para|item|entry)[\s/>]|&&|\\[tr]",
    re.IGNORECASE,
).match
LAST_WORD = re.compile(r"[\w.]*$")
PAUSES = [re.compile(pattern) for pattern in (r"[;:]\s+|\s[-–—]\s+|[；：]", r",\s+|[，、]", r"\s+")]


class SentenceSplitter:
    """A sentence splitter knows a language's abbreviations, and the words that a model has seen."""

    def __init__(self, settings: TokenizerSettings, words: KnownWords) -> None:
        self._abbreviations = frozenset(settings.abbreviations)
        self._has_ordinal_dots = base_language(settings.language) in ORDINALS_WITH_A_DOT
        self._words = words

    def split(self, line: Masked) -> list[Masked]:
        """Split a line into sentences. A table's cells, a help text's columns and a page's blocks count as such."""
        text = line.text
        sources = {found.start(): item.source for found, item in zip(PLACEHOLDER.finditer(text), line.items)}
        starts = {stop.end() for stop in STOP.finditer(text) if self._ends_sentence(stop, sources)}
        if "  " in text or HAS_CELL_MARK(text):
            starts.update(_cell_starts(text, sources))
        starts.update(_block_starts(text, sources))
        starts.update(speech.end() for speech in BEFORE_SPEECH.finditer(text))
        starts.discard(len(text))
        return line.split(sorted(starts)) if starts else [line]

    def _ends_sentence(self, stop: re.Match[str], sources: dict[int, str]) -> bool:
        text, following = stop.string, stop["next"]
        word = LAST_WORD.findall(text[max(0, stop.start() - 20) : stop.start()])[0]
        is_spaced = bool(stop["space"]) or MARK in stop["closing"]
        if not is_spaced and not (following[0].isalpha() and text[: stop.start()][-1:] not in "(["):
            return False
        if stop["stop"] in ("!", "?") and ANY_QUOTE.search(stop["closing"]) and following[0].islower():
            return False  # The speaker follows, as in: "Come!" he said.
        if stop["stop"] != ".":
            return is_spaced or not (stop["stop"][-1] in ".…" and following[0].islower())
        number = sources.get(stop.start() - 1, "")
        is_ordinal = self._has_ordinal_dots and number.isdigit() and len(number) <= 2
        if word in self._abbreviations or "." in word or len(word) == 1 or is_ordinal:
            is_title = word.istitle() and "." not in word
            if word.islower() and len(word) == 1 and word not in self._abbreviations:
                return is_spaced and not following[0].islower()
            return not is_title and following.istitle() and self._words.is_common(self._words.casing.lower(following))
        if following[0].islower():
            return len(word) > 4 or not word or self._words.knows(word) or (not self._words and len(word) > 2)
        return True


def _cell_starts(text: str, sources: dict[int, str]) -> Iterator[int]:
    """Two spaces may be a slip. They end a cell only after options or other codes."""
    start = 0
    for end in CELL_END.finditer(text):
        if end["spaces"] == "  ":
            cell = text[max(start, end.start() - 200) : end.start()]
            if WORD.search(cell) and not sources.get(start + len(cell) - len(cell.lstrip()), "").startswith("-"):
                continue
        start = end.end()
        yield start


def _block_starts(text: str, sources: dict[int, str]) -> Iterator[int]:
    """A line break within a sentence, which goes on in lower case, ends nothing.

    A colon or a semicolon is masked only if the model does not know it, and then it is safer to stop there.
    """
    for place, source in sources.items():
        if source.strip() in (":", ";") and text[place + 1 : place + 2].isspace():
            yield place + 1
        if BLOCK(source) or (LINE_BREAK(source) and not text[place + 1 : place + 9].lstrip()[:1].islower()):
            yield place + 1


def cuts(text: str, longest: int) -> Iterator[int]:
    """Choose places that leave no part too long, or with more items than there are placeholders.

    Each lies at a pause if there is one in reach, or else at a space.
    """
    start = 0
    while True:
        reach = _reach(text[start : start + longest])
        if start + reach >= len(text):
            return
        rest = len(text) - start
        aim = min(reach, rest // 2)  # so that the last part is no stub
        for pause in PAUSES:
            places = [found.end() - start for found in pause.finditer(text, start + aim // 3, start + reach)]
            if places := [place for place in places if place <= rest - aim // 3]:
                reach = min(places, key=lambda place: abs(place - aim))
                break
        start += reach
        yield start


def middle_pause(text: str, shortest: int) -> int | None:
    """Find the pause nearest to a sentence's middle that leaves `shortest` characters on each side."""
    for pause in (re.compile(rf"[{STOPS}]\s+"), *PAUSES[:2]):
        places = [found.end() for found in pause.finditer(text) if shortest <= found.end() <= len(text) - shortest]
        if places:
            return min(places, key=lambda place: abs(place - len(text) / 2))
    return None


def _reach(text: str) -> int:
    free = {ITEM: len(ITEM_PLACEHOLDERS), MARK: len(MARK_PLACEHOLDERS)}
    for placeholder in PLACEHOLDER.finditer(text):
        free[placeholder[0]] -= 1
        if free[placeholder[0]] < 0:
            return placeholder.start()
    return len(text)

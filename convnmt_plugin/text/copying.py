"""Puts slots into both sides of a pair, which teaches a model to carry them over."""

import random
import re
import zlib

from convnmt_plugin.text.guard import Guard
from convnmt_plugin.text.masking import ITEM, ITEM_SLOTS, MARK, MARK_SLOTS, SLOT
from convnmt_plugin.text.slots import spaced
from convnmt_plugin.text.spelling import UNSPACED, WORDS, straightened

WITH_ITEMS, WITH_MARKS = 0.06, 0.025  # Shares of the pairs that get slots which their text does not call for.
MOST_MADE_UP = 3
IS_LETTER = re.compile(rf"[^\W{UNSPACED}]").match


class Slotter:
    def __init__(self, guard: Guard, dictionary: dict[str, str]) -> None:
        """With an empty `dictionary`, no slot is made up."""
        self._guard, self._dictionary = guard, dictionary

    def __call__(self, source: str, target: str) -> tuple[str, str]:
        """A pair's result depends on nothing but its text."""
        if not self._guard.habits.slots:
            return source, target
        masked = self._guard.mask_names(self._guard.mask(source))
        seed = zlib.crc32(source.encode(errors="replace"))
        draw = seed / 2**32 if self._dictionary else 1
        if not masked.items and draw >= WITH_ITEMS + WITH_MARKS:
            return masked.text, target
        pair, items = _Pair(masked.text, target, random.Random(seed)), iter(masked.items)
        pair.source = SLOT.sub(lambda slot: pair.shared(slot[0], next(items).source), masked.text)
        if draw < WITH_ITEMS + WITH_MARKS:
            pair.make_up(self._dictionary, draw < WITH_ITEMS)
        return spaced(pair.source), spaced(pair.target)


class _Pair:
    def __init__(self, source: str, target: str, chance: random.Random) -> None:
        self.source, self.target, self._chance = source, target, chance
        self._free = {ITEM: self._turned(ITEM_SLOTS), MARK: self._turned(MARK_SLOTS)}

    def _turned(self, slots: str) -> list[str]:
        """In use the slots are taken from the first on. Starting anywhere teaches the later ones too."""
        start = self._chance.randrange(len(slots)) if self._chance.random() < 0.6 else 0
        return list(slots[start:] + slots[:start])

    def shared(self, kind: str, text: str) -> str:
        """A slot for `text`, if the target holds it too. Else the text, which the model must then translate."""
        found = _places(text, self.target)
        if not found or not self._free[kind]:
            return straightened(text)
        slot = self._free[kind].pop(0)
        self.target = self.target[: found[0]] + slot + self.target[found[0] + len(text) :]
        return slot

    def make_up(self, dictionary: dict[str, str], items: bool) -> None:
        """Replace some words and their translations by a slot, or put marks around them."""
        words = [word for word in WORDS(self.source) if word in dictionary]
        chosen = self._chance.sample(words, min(len(words), self._chance.randint(1, MOST_MADE_UP)))
        for word in sorted(chosen, key=words.index):
            sides = (word, self.source), (dictionary[word], self.target)
            places, free = [_places(*side) for side in sides], self._free[ITEM if items else MARK]
            if any(len(each) != 1 for each in places) or len(free) < 2:
                continue
            shapes = ["{0}"] if items else ["{0}{word}{1}", "{0}{word}{1}", "{0}{word}", "{word}{0}"]
            shape = self._chance.choice(shapes)
            slots = [free.pop(0) for _ in range(1 + ("{1}" in shape))]
            self.source, self.target = (
                text[:place] + shape.format(*slots, word=each) + text[place + len(each) :]
                for (each, text), (place,) in zip(sides, places)
            )


def _places(part: str, text: str) -> list[int]:
    """Where `part` stands, and not inside a word."""
    places, start = [], 0
    while (start := text.find(part, start)) >= 0:
        end = start + len(part)
        joins = (text[:start][-1:], part[0]), (part[-1], text[end : end + 1])
        if not any(IS_LETTER(left) and IS_LETTER(right) for left, right in joins):
            places.append(start)
        start = end
    return places

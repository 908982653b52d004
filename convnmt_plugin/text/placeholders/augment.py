"""Training pairs get placeholders that their text does not call for, which teaches a model to carry them over."""

import random
import zlib
from typing import NamedTuple

from convnmt_plugin.text.normalization import WORDS
from convnmt_plugin.text.placeholders.masked import ITEM_PLACEHOLDERS, MARK_PLACEHOLDERS, PLACEHOLDER
from convnmt_plugin.text.placeholders.reference import places_of

# These are the shares of the pairs that get made-up items, made-up marks, and masked names and numerals.
WITH_ITEMS, WITH_MARKS, WITH_NAMES = 0.06, 0.025, 0.25
MOST_MADE_UP = 3
TURNED = 0.6  # the share of the pairs whose placeholders start at any letter
MARKED_SHAPES = ["{0} {word} {1}", "{0} {word} {1}", "{0} {word}", "{word} {0}"]


class Translations(NamedTuple):
    """These are source words with their likeliest translations.

    Only nouns and names are replaced: a placeholder for a verb would turn "I have Ⓐ dogs" into "I Ⓐ dogs".
    """

    content: dict[str, str]
    nouns: dict[str, str]
    names: dict[str, str]  # and numerals


def augmented(source: str, target: str, translations: Translations) -> tuple[str, str]:
    """Add placeholders to a preprocessed pair, and vary their letters. The result depends only on the pair's text."""
    seed = zlib.crc32(source.encode(errors="replace"))
    draw = seed / 2**32
    if draw >= WITH_NAMES and not PLACEHOLDER.search(source):
        return source, target
    chance = random.Random(seed)
    if draw < WITH_MARKS:
        source, target = _made_up(source, target, translations.content, MARK_PLACEHOLDERS, chance)
    elif draw < WITH_NAMES:
        dictionary = translations.nouns if draw < WITH_MARKS + WITH_ITEMS else translations.names
        source, target = _made_up(source, target, dictionary, ITEM_PLACEHOLDERS, chance)
    letters = _turned(source, ITEM_PLACEHOLDERS, chance) | _turned(source, MARK_PLACEHOLDERS, chance)
    return source.translate(letters), target.translate(letters)


def _made_up(source: str, target: str, dictionary: dict[str, str], kind: str, chance: random.Random) -> tuple[str, str]:
    """Replace some words and their translations by the placeholder of an item, or put marks around them."""
    words = [word for word in WORDS(source) if word in dictionary]
    free = [letter for letter in kind if letter not in source]
    for word in chance.sample(words, min(len(words), chance.randint(1, MOST_MADE_UP))):
        translation = dictionary[word]
        in_source, in_target = list(places_of(word, source)), list(places_of(translation, target))
        if len(in_source) != 1 or len(in_target) != 1 or len(free) < 2:
            continue
        shape = "{0}" if kind == ITEM_PLACEHOLDERS else chance.choice(MARKED_SHAPES)
        letters = [free.pop(0) for _ in range(1 + ("{1}" in shape))]
        source = _replaced(source, in_source[0], word, shape.format(*letters, word=word))
        target = _replaced(target, in_target[0], translation, shape.format(*letters, word=translation))
    return source, target


def _replaced(text: str, place: int, old: str, new: str) -> str:
    return text[:place] + new + text[place + len(old) :]


def _turned(source: str, kind: str, chance: random.Random) -> dict[int, str]:
    """Map a source's placeholders to ones that may start anywhere, so that training teaches the later ones too."""
    start = chance.randrange(len(kind)) if chance.random() < TURNED else 0
    used = [letter for letter in PLACEHOLDER.findall(source) if letter in kind]
    return dict(zip(map(ord, used), kind[start:] + kind[:start]))

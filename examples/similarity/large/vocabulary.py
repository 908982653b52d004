"""The vocabulary has the teachers' English pieces, more whole words, and emoji. Other scripts are hashed."""

import re
import unicodedata
from collections import Counter

WHOLE_WORDS = 30_000
NAME_WEIGHT = 0.3  # of a capitalised word's count: a rare term is likelier to matter than a rare name
EMOJI = [*range(0x2600, 0x27C0), *range(0x2B50, 0x2B56), *range(0x1F300, 0x1F700), *range(0x1F900, 0x1FB00)]
SKIN_TONES = range(0x1F3FB, 0x1F400)
NO_MEANING = re.compile(r"\b(heavy|black|white|sign|symbol|emoji modifier fitzpatrick)\b")


def is_kept(piece: str) -> bool:
    """Tell whether a piece is in Latin letters, is no letter, or is one Greek letter as formulas have them."""
    scripts = {unicodedata.name(letter).split()[0] for letter in piece if letter.isalpha()}
    return scripts <= {"LATIN"} or (scripts == {"GREEK"} and len(piece) == 1)


def whole_words(counts: dict[str, int], known: set[str]) -> list[str]:
    """List the commonest words that the teachers split into pieces."""
    weights: Counter[str] = Counter()
    for word, count in counts.items():
        plain = "".join(each for each in unicodedata.normalize("NFD", word.lower()) if not unicodedata.combining(each))
        if plain.isascii() and plain not in known:
            weights[plain] += count if word.islower() else NAME_WEIGHT * count
    return [word for word, _ in weights.most_common(WHOLE_WORDS)]


def emoji_names() -> dict[str, str]:
    """Give each emoji its name in Unicode, of which it takes the meaning."""
    names = {chr(code): unicodedata.name(chr(code), "").lower() for code in EMOJI if code not in SKIN_TONES}
    return {emoji: NO_MEANING.sub("", name) for emoji, name in names.items() if name}

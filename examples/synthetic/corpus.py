#!/usr/bin/env python3
"""A synthetic English-German corpus from a small grammar, with gender, case, and a verb that moves.

corpus.py FOLDER    writes train.en, train.de, test.en and test.de. No test sentence is in the training set.
"""

import random
import sys
from pathlib import Path

ANIMALS = "dog:Hund:m cat:Katze:f horse:Pferd:n bird:Vogel:m goat:Ziege:f child:Kind:n woman:Frau:f man:Mann:m"
THINGS = "ball:Ball:m flower:Blume:f book:Buch:n table:Tisch:m door:Tür:f house:Haus:n key:Schlüssel:m cup:Tasse:f"
ADJECTIVES = "small:klein big:groß old:alt young:jung red:rot green:grün quiet:still beautiful:schön"
VERBS = "see:sieht:sehen find:findet:finden paint:malt:malen hear:hört:hören buy:kauft:kaufen love:liebt:lieben"
ARTICLES = {"m": ("der", "den"), "f": ("die", "die"), "n": ("das", "das")}


def pick(chance: random.Random, words: str) -> list[str]:
    return chance.choice(words.split()).split(":")


def phrase(chance: random.Random, nouns: str, is_object: bool) -> tuple[str, str]:
    english, german, gender = pick(chance, nouns)
    article = ARTICLES[gender][is_object]
    if chance.random() < 0.4:
        return f"the {english}", f"{article} {german}"
    adjective, stem = pick(chance, ADJECTIVES)
    return f"the {adjective} {english}", f"{article} {stem}{'en' if article == 'den' else 'e'} {german}"


def sentence(chance: random.Random) -> tuple[str, str]:
    who, what = phrase(chance, ANIMALS, False), phrase(chance, f"{ANIMALS} {THINGS}", True)
    verb, finite, infinitive = pick(chance, VERBS)
    forms = [
        (f"{who[0]} {verb}s {what[0]}.", f"{who[1]} {finite} {what[1]}."),
        (f"{who[0]} can {verb} {what[0]}.", f"{who[1]} kann {what[1]} {infinitive}."),
        (f"today, {who[0]} {verb}s {what[0]}.", f"heute {finite} {who[1]} {what[1]}."),
        (f"does {who[0]} {verb} {what[0]}?", f"{finite} {who[1]} {what[1]}?"),
    ]
    english, german = (text[0].upper() + text[1:] for text in chance.choice(forms))
    return english, german


def write_corpus(folder: Path, train: int = 4000, test: int = 200) -> None:
    chance, pairs = random.Random(1), {}
    while len(pairs) < train + test:
        pairs.update([sentence(chance)])
    folder.mkdir(parents=True, exist_ok=True)
    for code, lines in (("en", list(pairs)), ("de", list(pairs.values()))):
        for split, part in (("test", lines[:test]), ("train", lines[test:])):
            (folder / f"{split}.{code}").write_bytes("".join(f"{line}\n" for line in part).encode())


if __name__ == "__main__":
    write_corpus(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)

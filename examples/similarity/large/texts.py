"""The texts that the teachers label: real sentences, and phrases, messages and paragraphs that are made of them."""

import csv
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from convnmt_plugin.toolkit import read_lines, read_pairs, read_scored_pairs

OPEN_PAIRS = "cataclysm debian-handbook diabla geneval gnome-help paracrawl-valid tatoeba-more".split()
HELD_OUT = 10_000  # Wikipedia's last sentences, on which search was validated
DETERMINERS = set("the a an my your our his her their this that some any".split())
PIVOTS = DETERMINERS | set("to for of with on in at about from by is are was be been not and if when how why".split())
FUNCTION_WORDS = PIVOTS | set("were has have had it its he she they we i as or but which who also there".split())
WORD = re.compile(r"\b[^\W\d_]+\b")
CLAUSE_END = re.compile(r"[,;:.?!()\"]+(?: |$)")
DESCRIPTION = re.compile(r"(?i:an?|the|two|three|some|several|people) [a-z ,'-]{0,60}(ing|is|are) [a-z ,'-]{2,80}\.?")


def key_of(sentence: str) -> str:
    """Reduce a sentence to its letters and digits, in lower case."""
    return re.sub(r"[\W_]+", "", sentence.casefold())


def reserved_keys(corpora: Path) -> set[str]:
    """Give the keys of the STS Benchmark's dev and test sentences, of Banking77's, and of a text without words."""
    scored = (read_scored_pairs(corpora / f"sts/stsbenchmark/sts-{split}.csv") for split in ("dev", "test"))
    texts = [text for pairs in scored for pair in pairs for text in pair[:2]]
    for split in ("train", "test"):
        with (corpora / f"retrieval/banking77-{split}.csv").open(encoding="utf-8", newline="") as file:
            texts += [row["text"] for row in csv.DictReader(file)]
    return {"", *map(key_of, texts)}


def _unseen(lines: Iterable[str], seen: set[str]) -> list[str]:
    """Keep the lines whose keys are not yet `seen`, and add those."""
    kept = []
    for line in lines:
        if (key := key_of(line)) not in seen:
            seen.add(key)
            kept.append(" ".join(line.split()))
    return kept


def make_texts(corpora: Path) -> tuple[dict[str, list[str]], Counter[str]]:
    """Give the texts of each kind, none of them reserved, and how often the corpora have each word."""
    chance = random.Random(0)
    wikipedia = list(read_lines(corpora / "sentences/wikipedia.en.xz"))[:-HELD_OUT]
    europarl = list(read_lines(corpora / "europarl/train.fr-en.en.xz"))[::8]
    mixed = list(read_lines(corpora / "sentences/open.en.gz"))
    for name in OPEN_PAIRS:
        mixed += read_lines(corpora / f"open-pairs/{name}.fr-en.en.xz")
    everyday = [pair.source for pair in read_pairs([corpora / "tatoeba/fra-eng-2019-04-07.zip"], ("en", "fr"))]
    everyday += read_lines(corpora / "tatoeba/train.de-en.en.xz")
    everyday = list(dict.fromkeys(everyday))
    counts = Counter(word for line in wikipedia + europarl + mixed + everyday for word in WORD.findall(line))
    questions = [line for line in mixed if line.endswith("?")]
    descriptions = [line for line in mixed if DESCRIPTION.fullmatch(line)]
    prose = chance.sample(wikipedia, 150_000) + europarl[::2] + mixed + everyday[::3]
    new_everyday = _splicer(everyday, prose, chance)
    new_question = _splicer(questions + [line for line in everyday if line.endswith("?")], prose, chance)
    new_description = _splicer(descriptions, descriptions, chance)
    kinds: dict[str, Iterable[str]] = {
        "mixed": mixed,
        "everyday": chance.sample(everyday, 100_000),
        "spliced": [make() for make in (new_everyday, new_question) for _ in range(80_000)],
        "descriptions": [new_description() for _ in range(50_000)],
        "messages": [f"{new_everyday()} {new_question()}" for _ in range(30_000)],
        "phrases": [_phrase(chance.choice(prose), chance) for _ in range(130_000)],
        "keywords": [_keywords(line, chance) for line in chance.sample(wikipedia, 70_000)],
        "paragraphs": [_paragraph(wikipedia, chance) for _ in range(12_000)],
        "europarl": chance.sample(europarl, 30_000),
        "wikipedia": _covering(wikipedia, counts, chance),
    }
    seen = reserved_keys(corpora)
    texts = {}
    for kind, lines in kinds.items():
        texts[kind] = _unseen(lines, seen)
        chance.shuffle(texts[kind])
    return texts, counts


def _splicer(heads: list[str], tails: list[str], chance: random.Random) -> Callable[[], str]:
    """Give a function that starts one sentence and, after a small word that both have, goes on with another."""
    endings = defaultdict(list)
    for clause in (clause for line in tails for clause in CLAUSE_END.split(line)):
        words = clause.split()
        for place in range(max(0, len(words) - 8), len(words) - 1):
            if words[place] in PIVOTS:
                endings[_class_of(words[place])].append(" ".join(words[place + 1 :]))

    def splice() -> str:
        while True:
            head = chance.choice(heads)
            words = head.split()
            if places := [place for place in range(1, len(words)) if _class_of(words[place]) in endings]:
                place = chance.choice(places)
                ending = chance.choice(endings[_class_of(words[place])])
                return " ".join([*words[: place + 1], ending]) + ("?" if head.endswith("?") else ".")

    return splice


def _class_of(word: str) -> str:
    return "the" if word in DETERMINERS else word


def _phrase(line: str, chance: random.Random) -> str:
    words = chance.choice(CLAUSE_END.split(line.rstrip(".?!"))).split()
    start = chance.randrange(max(1, len(words) - 1))
    words = words[start : start + chance.randint(2, 6)]
    while words and words[-1] in FUNCTION_WORDS:
        words.pop()
    return " ".join(words)


def _keywords(line: str, chance: random.Random) -> str:
    """Make a sentence look like a headline or a search."""
    words = [word for word in line.rstrip(".").split() if word.lower() not in FUNCTION_WORDS or chance.random() < 0.2]
    return " ".join(words[: chance.randint(4, 10)])


def _paragraph(lines: list[str], chance: random.Random) -> str:
    start = chance.randrange(len(lines))
    return " ".join(lines[start : start + chance.randint(3, 7)])


def _covering(lines: list[str], counts: Counter[str], chance: random.Random, times: int = 14) -> list[str]:
    """Choose the sentences that bring a word which is not yet among those chosen so many `times`. Names count less."""
    chosen = []
    met: Counter[str] = Counter()
    for line in chance.sample(lines, len(lines)):
        words = [word for word in WORD.findall(line) if counts[word] >= 5]
        if any(met[word] < (times if word.islower() else 1) for word in words):
            chosen.append(line)
            met.update(words)
    return chosen

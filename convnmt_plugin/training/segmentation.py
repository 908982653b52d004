"""Turns the plain text of each split into subwords, and makes their dictionary."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

from convnmt_plugin.files import write_text
from convnmt_plugin.runtime.folder import SavedModel
from convnmt_plugin.text.copying import Slotter, Translations
from convnmt_plugin.text.guard import Guard, habits_of
from convnmt_plugin.text.habits import Habits
from convnmt_plugin.text.masking import SLOTS
from convnmt_plugin.text.pipeline import SPECIALS, TextSettings, load_sides, tokenize
from convnmt_plugin.text.subwords import CONTINUES, FILES, Bpe, learn_bpe
from convnmt_plugin.text.tokenizers import TokenizerSettings
from convnmt_plugin.training.account import SPLITS, Account, DataOptions, open_text, pairs_in
from convnmt_plugin.training.survey import MOST_WORDS, SAMPLE, Pairs, survey
from convnmt_plugin.training.workers import in_chunks

WORDS = "words.txt"
USUAL_LIMIT = 1024  # fairseq's, on a sentence's subwords
MOST_COUNTED = 1_500_000  # distinct words of a side. Beyond that, those seen once are forgotten.
MOST_MERGED = 150_000  # The commonest words settle the merges.

Counts = list[Counter[str]]  # of the source's words and of the target's


@dataclass
class Segmented:
    text: TextSettings
    vocabulary: int  # of the target
    target_tokens: int
    longest: int


def segment(
    folder: Path, options: DataOptions, merges: Callable[[int], int], parent: SavedModel | None, account: Account
) -> Segmented:
    """Write subwords/, the subword file and the dictionaries. Those of a `parent` model only grow.

    `merges` says how many to learn from so many words.
    """
    languages, step = options.languages, account.pairs_kept // SAMPLE + 1
    found = survey(list(islice(pairs_in(folder, "train", languages), 0, None, step)), languages)
    source, target = map(TokenizerSettings.for_language, languages)
    text, words = TextSettings(source, target, "bpe", found.habits if options.slots else Habits()), found.words
    if parent:
        text = replace(parent.text, habits=parent.text.habits.joined(found.habits))
        words = list(dict.fromkeys(parent.words + words))[: 2 * MOST_WORDS]
    write_text(folder / WORDS, "".join(f"{word}\n" for word in words if text.habits.slots))
    (folder / "subwords").mkdir()
    counts = _write_tokens(folder, "train", languages, partial(_Tokenize, text, words, found.translations, parent))
    for split in SPLITS[1:]:
        _write_tokens(folder, split, languages, partial(_Tokenize, text, words, None, parent))
    vocabularies = _grown(parent, counts, folder) if parent else [_learned(counts, merges, folder)] * 2
    for language, symbols in zip(languages, vocabularies):
        write_text(dictionary_file(folder, language), "".join(f"{word} 1\n" for word in symbols[len(SPECIALS) :]))
    sizes = _write_subwords(folder, languages, partial(_Split, text, folder, vocabularies), account)
    return Segmented(text, len(vocabularies[1]), *sizes)


def dictionary_file(folder: Path, language: str) -> Path:
    return folder / "subwords" / f"dictionary.{language}"


class _Tokenize:
    def __init__(
        self, text: TextSettings, words: list[str], translations: Translations | None, parent: SavedModel | None
    ) -> None:
        habits = habits_of(parent.sides()[0], text.habits) if parent else text.habits
        self._slot = Slotter(Guard(habits, words), translations)
        self._sides = [partial(tokenize, settings=each, tokenizer=each.build()) for each in (text.source, text.target)]

    def __call__(self, pairs: Pairs) -> tuple[str, Counts]:
        lines, counts = [], [Counter[str](), Counter[str]()]
        for pair in pairs:
            sides = [split(text) for split, text in zip(self._sides, self._slot(*pair))]
            lines.append(f"{' '.join(sides[0])}\t{' '.join(sides[1])}\n")
            counts[0].update(sides[0])
            counts[1].update(sides[1])
        return "".join(lines), counts


def _write_tokens(folder: Path, split: str, languages: tuple[str, str], job: Callable[[], _Tokenize]) -> Counts:
    totals = [Counter[str](), Counter[str]()]
    with open_text(folder / f"{split}.tokens", "w") as file:
        for lines, counts in in_chunks(job, pairs_in(folder, split, languages)):
            file.write(lines)
            for total, more in zip(totals, counts):
                total.update(more)
            totals = [_thinned(total) if len(total) > MOST_COUNTED else total for total in totals]
    return totals


def _thinned(words: Counter[str]) -> Counter[str]:
    """The commoner half, and every character."""
    kept = Counter(dict(words.most_common(MOST_COUNTED // 2)))
    kept.update(set("".join(words)))
    return kept


class _Split:
    def __init__(self, text: TextSettings, folder: Path, vocabularies: list[list[str]]) -> None:
        file = None if text.subwords == "none" else folder / FILES[text.subwords]
        # The target's own vocabulary must limit its subwords here, which it need not in translation.
        self._source = self._target = load_sides(text, file, *vocabularies)[0].subwords
        if vocabularies[0] != vocabularies[1]:
            self._target = load_sides(text, file, vocabularies[1], vocabularies[1])[1].subwords

    def __call__(self, lines: list[str]) -> Pairs:
        sides = (line[:-1].split("\t") for line in lines)
        return [(" ".join(self._source.split(a.split())), " ".join(self._target.split(b.split()))) for a, b in sides]


def _write_subwords(
    folder: Path, languages: tuple[str, str], job: Callable[[], _Split], account: Account
) -> tuple[int, int]:
    """The training set's target tokens, and the limit on a sentence's."""
    target_tokens, longest = 0, USUAL_LIMIT
    for split in SPLITS:
        paths = [folder / "subwords" / f"{split}.{language}" for language in languages]
        with open_text(paths[0], "w") as sources, open_text(paths[1], "w") as targets:
            for line, pair in enumerate(_split_pairs(folder / f"{split}.tokens", job), 1):
                sizes = [side.count(" ") + 1 + bool(side) for side in pair]
                if split == "train":
                    target_tokens, longest = target_tokens + sizes[1], max(longest, *sizes)
                elif max(sizes) > longest:
                    account.warn(f"Pair {line} of the {split} set has {max(sizes)} subwords. It counts in BLEU, but "
                                 f"its loss is taken on the first {longest}.")  # fmt: skip
                    pair = tuple(" ".join(side.split()[: longest - 1]) for side in pair)
                sources.write(pair[0] + "\n")
                targets.write(pair[1] + "\n")
    return target_tokens, longest


def _split_pairs(path: Path, job: Callable[[], _Split]) -> Iterator[tuple[str, ...]]:
    with open_text(path) as file:
        for pairs in in_chunks(job, file):
            yield from pairs
    path.unlink()


def _characters(words: Counter[str]) -> list[str]:
    """Each in both of its roles, so that any word of known characters can be spelled."""
    return [character + mark for character in sorted(set("".join(words))) for mark in ("", CONTINUES)]


def _learned(counts: Counts, merges: Callable[[int], int], folder: Path) -> list[str]:
    words = counts[0] + counts[1]
    common = Counter(dict(words.most_common(MOST_MERGED)))
    codes = learn_bpe(common, merges(words.total()))
    write_text(folder / FILES["bpe"], codes)
    bpe, pieces = Bpe(codes), Counter[str]()
    for word, count in common.items():
        for piece in bpe.pieces(word):
            pieces[piece] += count
    words.update(SLOTS)
    return list(dict.fromkeys([*SPECIALS, *(piece for piece, _ in pieces.most_common()), *_characters(words)]))


def _grown(parent: SavedModel, counts: Counts, folder: Path) -> list[list[str]]:
    """The parent's vocabularies, followed by what it cannot spell: new characters, or new words if it has no BPE."""
    if parent.subword_file:
        (folder / parent.subword_file.name).write_bytes(parent.subword_file.read_bytes())
    new = [
        _characters(words) if parent.text.subwords == "bpe" else side.subwords.split(list(words))
        for side, words in zip(parent.sides(), counts)
    ]
    if parent.source_vocabulary == parent.target_vocabulary:
        new = [new[0] + new[1]] * 2
    old = parent.source_vocabulary, parent.target_vocabulary
    return [list(dict.fromkeys(before + after)) for before, after in zip(old, new)]

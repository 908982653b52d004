"""Turns the plain text of each split into subwords, and makes their dictionary."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from convnmt_plugin.files import write_text
from convnmt_plugin.runtime.folder import SavedModel
from convnmt_plugin.text.pipeline import SPECIALS, Side, TextSettings, load_sides, tokenize
from convnmt_plugin.text.subwords import CONTINUES, FILES, Bpe, learn_bpe
from convnmt_plugin.text.tokenizers import TokenizerSettings
from convnmt_plugin.training.account import SPLITS, Account, open_text, text_file

MOST_MERGES, FEWEST_MERGES, WORDS_FOR_A_MERGE = 6000, 300, 30
USUAL_LIMIT = 1024  # fairseq's, on a sentence's subwords


@dataclass
class Segmented:
    text: TextSettings
    vocabulary: int  # of the target
    target_tokens: int
    longest: int


def segment(
    folder: Path, languages: tuple[str, str], merges: int | None, parent: SavedModel | None, account: Account
) -> Segmented:
    """Write subwords/, the subword file and the dictionaries. Those of a `parent` model only grow."""
    if parent:
        text, vocabularies = parent.text, _grown(parent, folder, languages)
    else:
        source, target = map(TokenizerSettings.for_language, languages)
        text = TextSettings(source, target, "bpe")
        vocabularies = [_learned(text, folder, languages, merges)] * 2
    (folder / "subwords").mkdir()
    for language, words in zip(languages, vocabularies):
        write_text(dictionary_file(folder, language), "".join(f"{word} 1\n" for word in words[len(SPECIALS) :]))
    file = None if text.subwords == "none" else folder / FILES[text.subwords]
    # The target's own vocabulary must limit its subwords here, which it need not in translation.
    sides = load_sides(text, file, *vocabularies)[0], load_sides(text, file, vocabularies[1], vocabularies[1])[1]
    target_tokens, longest = 0, USUAL_LIMIT
    for split in SPLITS:
        paths = [folder / "subwords" / f"{split}.{language}" for language in languages]
        with open_text(paths[0], "w") as sources, open_text(paths[1], "w") as targets:
            for line, pair in enumerate(_pieces(folder, split, languages, sides), 1):
                size = max(map(len, pair)) + 1
                if split == "train":
                    target_tokens, longest = target_tokens + len(pair[1]) + 1, max(longest, size)
                elif size > longest:
                    account.warn(f"Pair {line} of the {split} set has {size} subwords. It counts in BLEU, but its loss "
                                 f"is taken on the first {longest}.")  # fmt: skip
                sources.write(" ".join(pair[0][: longest - 1]) + "\n")
                targets.write(" ".join(pair[1][: longest - 1]) + "\n")
    return Segmented(text, len(vocabularies[1]), target_tokens, longest)


def dictionary_file(folder: Path, language: str) -> Path:
    return folder / "subwords" / f"dictionary.{language}"


def _lines(path: Path) -> Iterator[str]:
    with open_text(path) as file:
        yield from file


def _pieces(folder: Path, split: str, languages: tuple[str, str], sides: tuple[Side, Side]) -> Iterator[tuple]:
    return zip(*(map(side.pieces, _lines(text_file(folder, split, code))) for side, code in zip(sides, languages)))


def _word_counts(settings: TokenizerSettings, path: Path) -> Counter[str]:
    tokenizer = settings.build()
    return Counter(token for line in _lines(path) for token in tokenize(line, settings, tokenizer))


def _characters(words: Counter[str]) -> list[str]:
    """Each in both of its roles, so that any word of known characters can be spelled."""
    return [character + mark for character in sorted(set("".join(words))) for mark in ("", CONTINUES)]


def _learned(text: TextSettings, folder: Path, languages: tuple[str, str], merges: int | None) -> list[str]:
    words = _word_counts(text.source, text_file(folder, "train", languages[0]))
    words += _word_counts(text.target, text_file(folder, "train", languages[1]))
    if merges is None:
        merges = min(MOST_MERGES, max(FEWEST_MERGES, words.total() // WORDS_FOR_A_MERGE))
    codes = learn_bpe(words, merges)
    write_text(folder / FILES["bpe"], codes)
    bpe, counts = Bpe(codes), Counter[str]()
    for word, count in words.items():
        for piece in bpe.pieces(word):
            counts[piece] += count
    return list(dict.fromkeys([*SPECIALS, *(piece for piece, _ in counts.most_common()), *_characters(words)]))


def _grown(parent: SavedModel, folder: Path, languages: tuple[str, str]) -> list[list[str]]:
    """The parent's vocabularies, followed by what it cannot spell: new characters, or new words if it has no BPE."""
    if parent.subword_file:
        (folder / parent.subword_file.name).write_bytes(parent.subword_file.read_bytes())
    new = []
    for side, language in zip(parent.sides(), languages):
        words = _word_counts(side.settings, text_file(folder, "train", language))
        new.append(_characters(words) if parent.text.subwords == "bpe" else side.subwords.split(list(words)))
    if parent.source_vocabulary == parent.target_vocabulary:
        new = [new[0] + new[1]] * 2
    old = parent.source_vocabulary, parent.target_vocabulary
    return [list(dict.fromkeys(before + after)) for before, after in zip(old, new)]

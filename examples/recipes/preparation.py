"""Runs the stages before training: download, tokenise, and binarize for one setting."""

import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from convnmt_plugin import ConvnmtError
from convnmt_plugin.toolkit import Bpe, atomic_folder, binarize, learn_bpe, read_lines, read_pairs, write_text
from recipes.download import Download, fetch
from recipes.text_folder import files_of
from recipes.tokenization import RawPair, detokenize, tokenized
from recipes.work import SPLITS, Work

LARGEST_RATIO = 1.5


def downloads_of(work: Work) -> list[Download]:
    """List the archives that this run needs, which are none once it has its text."""
    if work.args.binarized or work.args.text or work.text.exists():
        return []
    corpora = [corpus for split in work.recipe.corpora().values() for corpus in split]
    return list(dict.fromkeys(download for corpus in corpora for download in corpus.downloads))


def download(work: Work) -> None:
    """Get and verify each archive that is not there yet. The small ones come first, so a dead address shows soon."""
    for each in sorted(downloads_of(work), key=lambda each: each.megabytes):
        fetch(each, work.downloads, work.args.mirror)


def check_binarized(work: Work) -> None:
    """Refuse a folder of --binarized that lacks a dictionary or a split of this recipe's languages."""
    if not work.data.is_dir():
        raise ConvnmtError(f"There is no {work.data}.")
    for code in work.recipe.languages:
        for pattern in (f"dict.{code}.txt", *(f"{split}.*.{code}.idx" for split in SPLITS)):
            if not any(work.data.glob(pattern)):
                pair = "-".join(work.recipe.languages)
                raise ConvnmtError(f"{work.data} has no {pattern}. --binarized takes {pair} data with a test set.")


def prepare(work: Work) -> None:
    """Do all that needs no GPU: tokenise, binarize, and align words."""
    if not work.data.exists():
        if not work.text.exists():
            with atomic_folder(work.text) as draft:
                _tokenize(work, draft)
        with atomic_folder(work.data) as draft:
            (_binarize_words if work.is_paper else _binarize_subwords)(work, draft)
    if work.selects_vocabulary and not (work.folder / "trained").exists():
        from convnmt_plugin.registry.learn_lexicon import learn_lexicon

        learn_lexicon(work.data, *work.recipe.languages)


def vocabulary_flags(work: Work) -> list[str]:
    """Return the flags by which fairseq-preprocess makes this setting's dictionaries."""
    flags = work.recipe.vocabulary_flags.split() if work.is_paper else []
    is_joined = not work.is_paper or "--share-all-embeddings" in work.args.fairseq_flags
    return flags + ["--joined-dictionary"] * is_joined


def _pairs(work: Work, split: str) -> Iterator[RawPair]:
    languages = work.recipe.languages
    if work.args.text:
        for paths in files_of(work.args.text, split, languages):
            print(f"Reading {paths[0].name} and {paths[1].name}", file=sys.stderr)
            for pair in read_pairs(paths, languages):
                yield RawPair(pair.source, pair.target, work.args.tokenized)
        return
    for corpus in work.recipe.corpora().get(split, []):
        archives = [work.downloads / each.name for each in corpus.downloads]
        for pair in read_pairs(archives, languages, corpus.members):
            yield RawPair(pair.source, pair.target, corpus.tokenized)


def _tokenize(work: Work, folder: Path) -> None:
    """Write SPLIT.LANGUAGE, tokenised and without Moses' escapes, and the raw references as SPLIT.reference."""
    recipe = work.recipe
    counts = Counter[str]()
    names = [f"{split}.{code}" for split in SPLITS for code in recipe.languages]
    names += ["valid.reference", "test.reference"]
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / name).open("w", encoding="utf-8", newline="\n")) for name in names}
        for split in reversed(SPLITS):  # A fault in a small set shows before the hours that the large one takes.
            for pair, sides in tokenized(_pairs(work, split), recipe.languages, recipe.tokenization):
                short, long = sorted(map(len, sides))
                if split == "train" and (not short or long > min(recipe.longest, LARGEST_RATIO * short)):
                    counts["dropped from train for their length"] += 1
                    continue
                every = recipe.valid_every if split == "train" and not work.args.text else 0
                is_held_out = every and (counts["train"] + counts["valid"] + 1) % every == 0
                goal = "valid" if is_held_out else split
                counts[goal] += 1
                for code, tokens in zip(recipe.languages, sides):
                    line = " ".join(tokens)
                    print(line.lower() if recipe.lowercase else line, file=files[f"{goal}.{code}"])
                if goal != "train":
                    reference = detokenize(sides[1], recipe.languages[1]) if pair.is_tokenized else pair.target
                    print(reference, file=files[f"{goal}.reference"])
    print("Pairs:", ", ".join(f"{count:,} {name}" for name, count in counts.items()))


def _binarize_words(work: Work, folder: Path) -> None:
    source, target = work.recipe.languages
    binarize(folder, work.recipe.languages, SPLITS, vocabulary_flags(work), work.text)
    files = [work.text / f"train.{source}", work.text / f"train.{target}", "-o", folder / "unk.dictionary"]
    if subprocess.call([sys.executable, "-m", "convnmt_plugin.cli", "dictionary", *map(str, files)]):
        raise ConvnmtError("`convnmt dictionary` failed. The same command resumes.")
    for split in SPLITS[1:]:  # --replace-unk needs the words that binarizing loses.
        for code in (source, target):
            shutil.copyfile(work.text / f"{split}.{code}", folder / f"{split}-text.{source}-{target}.{code}")


def _binarize_subwords(work: Work, folder: Path) -> None:
    lines = (line for code in work.recipe.languages for line in read_lines(work.text / f"train.{code}", "utf-8"))
    codes = learn_bpe(Counter(word for line in lines for word in line.split()), work.args.merges)
    write_text(folder / "bpe.codes", codes)
    bpe = Bpe(codes)
    (folder / "subwords").mkdir()
    for name in (f"{split}.{code}" for split in SPLITS for code in work.recipe.languages):
        with (folder / "subwords" / name).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(" ".join(bpe.split(line.split())) + "\n" for line in read_lines(work.text / name, "utf-8"))
    binarize(folder, work.recipe.languages, SPLITS, vocabulary_flags(work))

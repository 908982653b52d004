"""These are the benchmarks' corpora. Our model of each is trained once, and kept."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchlib.common import CONVNMT, run
from convnmt_plugin.system.files import atomic_folder, write_text
from convnmt_plugin.system.lines import read_lines

HELD_OUT = 2000


@dataclass(frozen=True)
class Corpus:
    """A corpus names the files of its three splits. Without validation files, a run holds out pairs itself."""

    languages: tuple[str, str]
    train: list[Path]
    valid: list[Path]
    test: list[Path]
    merges: int | None = None


def multi30k(corpora: Path) -> Corpus:
    """Name the files of Multi30k's English and German captions."""
    names = ("train", "val", "test_2016_flickr")
    return Corpus(("en", "de"), *([corpora / f"multi30k/{n}.{c}.gz" for c in ("en", "de")] for n in names))


def tatoeba(corpora: Path) -> Corpus:
    """Name the Tatoeba file, of which each run holds out the same validation and test pairs."""
    return Corpus(("fr", "en"), [corpora / "tatoeba/fra-eng-2019-04-07.zip"], [], [])


def iwslt(corpora: Path, work: Path) -> Corpus:
    """Detokenise IWSLT14, since the systems take raw text, and keep every seventh validation and test sentence."""
    folder = work / "iwslt-text"
    if not folder.exists():
        from sacremoses import MosesDetokenizer

        with atomic_folder(folder) as draft:
            for code in ("de", "en"):
                join = MosesDetokenizer(code).detokenize
                for split, step in (("train", 1), ("valid", 7), ("test", 7)):
                    lines = list(read_lines(min(corpora.glob(f"iwslt14/{split}*.{code}.gz"))))[::step]
                    write_text(draft / f"{split}.{code}", "".join(join(line.split()) + "\n" for line in lines))
    splits = ([folder / f"{split}.{code}" for code in ("de", "en")] for split in ("train", "valid", "test"))
    return Corpus(("de", "en"), *splits, 10_000)


def europarl(corpora: Path, work: Path, step: int = 5) -> Corpus:
    """Take every `step`th French-English pair of Europarl, with newstest2013 to validate and newstest2014 to test."""
    codes = "fr", "en"
    folder = work / f"europarl-every-{step}"
    if not folder.exists():
        with atomic_folder(folder) as draft:
            for code in codes:
                lines = islice(read_lines(corpora / f"europarl/train.fr-en.{code}.xz"), 0, None, step)
                write_text(draft / f"train.{code}", "".join(f"{line}\n" for line in lines))
    valid, test = ([corpora / f"wmt/newstest{year}.fr-en.{code}.gz" for code in codes] for year in (2013, 2014))
    return Corpus(codes, [folder / f"train.{code}" for code in codes], valid, test)


def train_ours(corpus: Corpus, folder: Path, minutes: float, threads: int, more: list) -> None:
    """Run `convnmt train` into `folder`, with `more` flags, unless that run has finished."""
    if not (folder / "report.html").exists():
        flags = ["--src", corpus.languages[0], "--tgt", corpus.languages[1], "--train", *corpus.train]
        flags += ["--valid", *corpus.valid] if corpus.valid else ["--test-size", HELD_OUT]
        flags += ["--merges", corpus.merges] if corpus.merges else []
        flags += ["--out", folder, "--minutes", minutes]
        run([*CONVNMT, "train", *flags, "--threads", threads, *more], threads)

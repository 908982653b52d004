"""This step reads, cleans and splits the corpora into plain text files, and accounts for every pair."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import IO, NamedTuple, TypedDict

import numpy as np

from convnmt_plugin.corpus.checks import LARGEST_SAMPLE, Review, review_corpus
from convnmt_plugin.corpus.cleaning import RESERVED, Cleaner
from convnmt_plugin.corpus.monolingual import check_language
from convnmt_plugin.corpus.pairs import Pair, Reading, Rules
from convnmt_plugin.corpus.splitting import hold_out
from convnmt_plugin.preparation.budget import NO_LIMIT, READING, Budget
from convnmt_plugin.preparation.corpora import PAIRS, SOURCES, TARGETS, Corpus, training_corpus
from convnmt_plugin.preparation.dropped import DROPPED, DroppedTable, dropped_table
from convnmt_plugin.preparation.given_sets import GivenSet
from convnmt_plugin.preparation.sampling import Parts, Sampler
from convnmt_plugin.preparation.spool import Spooled, spool_corpus
from convnmt_plugin.system.errors import ConvnmtError

SPLITS = ("train", "valid", "test")
PLACES = "places"  # Beside the two sides of training text that a teacher is to complete, this says where each stood.
BEYOND_BUDGET = "beyond the budget"
MOST_HELD_OUT = 1000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DataOptions:
    """These options name the corpora, and say how to clean, split and segment them."""

    reading: Reading
    train: list[list[Path]]  # Each corpus is one or two paths.
    valid: list[list[Path]] = field(default_factory=list)
    test: list[list[Path]] = field(default_factory=list)
    rules: Rules = field(default_factory=Rules)
    valid_size: int | None = None
    test_size: int = 0
    seed: int = 1
    merges: int | None = None
    slots: bool = True
    noise: bool = False
    back_translate: list[list[Path]] = field(default_factory=list)
    back_translator: Path | None = None
    keep_references: bool = False
    labels: Path | None = None  # where the teachers' translations are kept
    weights: list[float] = field(default_factory=list)  # of `train` and then of `back_translate`; empty if all are 1

    @property
    def languages(self) -> tuple[str, str]:
        """Return the two codes as they stand in file names, where fairseq reads a dash as the gap between the two."""
        return self.reading.src.replace("-", "_"), self.reading.tgt.replace("-", "_")

    def valid_of(self, count: int) -> int:
        """Return how many of `count` pairs are held out for validation."""
        return self.valid_size or min(MOST_HELD_OUT, max(1, count // 20))


class Section(TypedDict):
    """A section is the stretch of the training text that comes from one corpus."""

    name: str
    holds: str  # PAIRS, or SOURCES or TARGETS to which a teacher adds the other side
    pairs: int
    repeats: float  # Each pair stands so often in the subwords, on average.


@dataclass
class SplitCounts:
    """These counts account for the training corpora: pairs_read = pairs_kept + pairs_held_out + pairs_dropped."""

    pairs_read: int = 0
    pairs_kept: int = 0
    pairs_held_out: int = 0
    pairs_dropped: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    valid_pairs: int = 0
    test_pairs: int = 0
    warnings: list[str] = field(default_factory=list)
    sets: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    """This lists the corpora of valid and of test in order, with their counts of pairs. A held-out split has none."""
    sections: list[Section] = field(default_factory=list)

    def summary(self, folder: Path) -> str:
        """Say in one line what became of the pairs that were read."""
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        table = f"; see {folder / DROPPED}" if self.dropped.keys() - {BEYOND_BUDGET} else ""  # It lists the others.
        return (
            f"{self.pairs_read:,} pairs read = {self.pairs_kept:,} kept + {self.pairs_held_out:,} held out + "
            f"{self.pairs_dropped:,} dropped" + (f" ({reasons}{table})." if reasons else ".")
        )

    def drop(self, reason: str, count: int) -> None:
        """Count some pairs as dropped."""
        if count:
            self.dropped[reason] = self.dropped.get(reason, 0) + count
            self.pairs_dropped += count

    def require_pairs(self, count: int) -> None:
        """Refuse to go on if the `count` of the pairs that are left is 0."""
        if not count:
            why = ", ".join(f"{number} {reason}" for reason, number in self.dropped.items())
            remedy = "`convnmt prepare --help` has a flag for each rule."
            raise ConvnmtError(f"Every training pair was dropped: {why}. {remedy}")

    def warn(self, message: str) -> None:
        """Give a warning, and keep it for the report."""
        log.warning("%s", message)
        self.warnings.append(message)


def text_file(folder: Path, split: str, language: str) -> Path:
    """Return the file that holds one side of a split as plain text."""
    return folder / "text" / f"{split}.{language}"


def open_text(path: Path, mode: str = "r") -> IO[str]:
    """Open a text file of our own, in which LF alone ends a line."""
    return path.open(mode, encoding="utf-8", errors="backslashreplace", newline="\n")


def pairs_in(folder: Path, split: str, languages: tuple[str, str], step: int = 1) -> Iterator[tuple[str, str]]:
    """Yield the source and target of each pair of a split, or of one in `step`."""
    source, target = (text_file(folder, split, language) for language in languages)
    with source.open("rb") as sources, target.open("rb") as targets:
        for first, second in islice(zip(sources, targets), 0, None, step):
            yield first[:-1].decode(), second[:-1].decode()


def write_pairs(folder: Path, split: str, languages: tuple[str, str], pairs: Iterable[tuple[str, str]]) -> None:
    """Write the two sides of a split as plain text."""
    paths = [text_file(folder, split, language) for language in languages]
    paths[0].parent.mkdir(exist_ok=True)
    with open_text(paths[0], "w") as sources, open_text(paths[1], "w") as targets:
        for source, target in pairs:
            sources.write(source + "\n")
            targets.write(target + "\n")


class _Cleaned(NamedTuple):
    section: Section
    spooled: Spooled
    review: Review

    def keys(self) -> np.ndarray:
        return self.spooled.keys[self.review.left_out == 0]


def write_splits(
    options: DataOptions, folder: Path, budget: Budget = NO_LIMIT, has_teacher: bool = False
) -> SplitCounts:
    """Write each split's two sides to the `folder`'s text/, and the pairs that are dropped to its dropped.tsv.

    A run that `has_teacher` may name single sentences in --train. Their other side stays empty here.
    """
    counts = SplitCounts()
    corpora = _corpora(options, has_teacher)
    given = {split: GivenSet(split, options.reading, options.rules, counts.warn) for split in SPLITS[1:]}
    for split, given_set in given.items():
        found = [part for corpus in corpora for part in corpus.parts.get(split, [])]
        given_set.read(getattr(options, split), found, has_size=bool(getattr(options, f"{split}_size")))
        counts.sets[split] = given_set.sizes
    cleaner = Cleaner(options.rules, options.reading, given["valid"].pairs + given["test"].pairs)
    spool = folder / "kept.tsv"
    spool.write_bytes(b"")
    cleaned = []
    with dropped_table(folder, ["source", "target"]) as dropped:
        for section, parts in _sampled(corpora, options, budget, folder, counts):
            spooled = spool_corpus(parts, cleaner, spool, dropped, are_single=section["holds"] != PAIRS)
            review = _reviewed(spooled, section, options)
            for warning in review.warnings:
                counts.warn(warning)
            _list_dropped(review, spooled, dropped)
            cleaned.append(_Cleaned(section, spooled, review))
        splits = _held_out(cleaned, given, options, dropped)
    for reason, count in dropped.reasons.items():
        counts.drop(reason, count)
    counts.require_pairs(sum(len(own) for own, each in zip(splits, cleaned) if each.section["holds"] != TARGETS))
    for own, each in zip(splits, cleaned):
        each.section["pairs"] = int(np.count_nonzero(own == 0))
        counts.sections.append(each.section)
    pairs = chain.from_iterable(each.review.mended(each.spooled.pairs()) for each in cleaned)
    numbers = np.concatenate(splits)
    _write(pairs, numbers, given, folder, options.languages, has_teacher or bool(options.back_translate))
    spool.unlink()
    counts.pairs_kept, valid, test = np.bincount(numbers, minlength=3).tolist()
    counts.pairs_read = len(numbers) + counts.pairs_dropped
    counts.pairs_held_out = valid + test
    counts.valid_pairs = valid + len(given["valid"].pairs)
    counts.test_pairs = test + len(given["test"].pairs)
    return counts


def _corpora(options: DataOptions, has_teacher: bool) -> list[Corpus]:
    weights = options.weights or [1.0] * (len(options.train) + len(options.back_translate))
    corpora = [
        training_corpus(paths, weight, options.reading, options.rules, options.languages, has_teacher)
        for paths, weight in zip(options.train, weights)
    ]
    if options.keep_references and not any(corpus.holds == SOURCES for corpus in corpora):
        raise ConvnmtError("--keep-references needs a --teacher, and single sentences in --train for it to translate.")
    for paths, weight in zip(options.back_translate, weights[len(options.train) :]):
        corpora.append(Corpus(paths, TARGETS, weight, {}))
    return corpora


def _sampled(
    corpora: list[Corpus], options: DataOptions, budget: Budget, folder: Path, counts: SplitCounts
) -> Iterator[tuple[Section, Parts]]:
    """Read all corpora, and then yield what is taken of each.

    Single sentences are sampled apart. A teacher may have time for few of them, so they must not crowd pairs out.
    """
    lowest = min(corpus.weight for corpus in corpora)
    with tempfile.TemporaryFile(dir=folder) as spool:
        of_pairs, of_sentences = (Sampler(spool, budget.most_tokens, lowest, options.seed) for _ in range(2))
        samplers = [of_pairs if corpus.holds == PAIRS else of_sentences for corpus in corpora]
        read = [
            sampler.read(corpus.read(options.reading), corpus.weight, budget.deadline(READING))
            for corpus, sampler in zip(corpora, samplers)
        ]
        for corpus, sampler, sampled in zip(corpora, samplers, read):
            name = corpus.name
            taken = sampler.count(sampled)
            counts.drop(BEYOND_BUDGET, sampled.pairs - taken)
            if sampled.is_cut_short:
                counts.warn(f"There was time to read only the first {sampled.pairs:,} pairs of {name}. See --minutes.")
            if taken < sampled.pairs:
                log.info(
                    f"Training has no time for all, so it is taking {taken:,} of {sampled.pairs:,} pairs, from all "
                    f"over {name}. Raise --minutes to use more; --seed draws another sample."
                )
            repeats = max(1, min(of_pairs.rate, sampler.rate) * corpus.weight)
            yield Section(name=name, holds=corpus.holds, pairs=0, repeats=round(repeats, 3)), sampler.parts(sampled)


def _reviewed(spooled: Spooled, section: Section, options: DataOptions) -> Review:
    reading = options.reading
    trusts = options.rules.trust_sides
    if section["holds"] == PAIRS:
        return review_corpus(spooled.pairs, spooled.sizes, reading, trusts)
    count = len(spooled.keys)
    sample = [pair.source or pair.target for pair in islice(spooled.pairs(), 0, None, count // LARGEST_SAMPLE + 1)]
    own, other = (reading.src, reading.tgt) if section["holds"] == SOURCES else (reading.tgt, reading.src)
    warning = check_language(section["name"], sample, own, other, trusts) if sample else ""
    return Review(np.zeros(count, bool), np.zeros(count, np.int8), warnings=[warning] if warning else [])


def _list_dropped(review: Review, spooled: Spooled, dropped: DroppedTable) -> None:
    for pair in review.dropped(spooled.pairs()):
        dropped.add(pair.place, pair.flaw, [pair.source, pair.target])


def _held_out(
    cleaned: list[_Cleaned], given: dict[str, GivenSet], options: DataOptions, dropped: DroppedTable
) -> list[np.ndarray]:
    """Give the split of each pair, for each corpus. Only where there are no real pairs are a teacher's held out.

    Single sentences of other corpora are left out if they stand in a held-out pair.
    """
    has_pairs = any(each.section["holds"] == PAIRS and len(each.keys()) for each in cleaned)
    drawn_from = PAIRS if has_pairs else SOURCES
    keys = [each.keys() if each.section["holds"] == drawn_from else each.keys()[:0] for each in cleaned]
    all_keys = np.concatenate(keys)
    if not len(all_keys):
        return [np.zeros(0, np.int8) for _ in cleaned]
    valid_size = 0 if given["valid"].pairs else options.valid_of(len(all_keys))
    test_size = 0 if given["test"].pairs else options.test_size
    numbers = hold_out(all_keys, [valid_size, test_size], options.seed)
    splits = np.split(numbers, np.cumsum([len(own) for own in keys])[:-1])
    reserved = all_keys[numbers > 0] if not options.rules.keep_overlap else all_keys[:0]
    for i, each in enumerate(cleaned):
        if each.section["holds"] != drawn_from:
            rows = np.isin(each.spooled.keys[:, 0], reserved)
            if rows.any():
                each.review.leave_out(rows, RESERVED)
                _list_dropped(each.review, each.spooled, dropped)
            splits[i] = np.zeros(len(each.keys()), np.int8)
    return splits


def _write(
    pairs: Iterator[Pair],
    splits: np.ndarray,
    given: dict[str, GivenSet],
    folder: Path,
    languages: tuple[str, str],
    with_places: bool,
) -> None:
    held_out = [[(pair.source, pair.target) for pair in given[split].pairs] for split in SPLITS[1:]]

    def training_pairs(places: IO[str] | None) -> Iterator[tuple[str, str]]:
        for number, (source, target, place, _) in zip(splits.tolist(), pairs):
            if number:
                held_out[number - 1].append((source, target))
                continue
            if places:
                places.write(place + "\n")
            yield source, target

    with open_text(folder / PLACES, "w") if with_places else nullcontext() as places:
        write_pairs(folder, "train", languages, training_pairs(places))
    for split, own in zip(SPLITS[1:], held_out):
        write_pairs(folder, split, languages, own)

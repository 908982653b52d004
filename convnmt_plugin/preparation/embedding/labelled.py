"""This step reads tables of texts and their labels, holds some of each label out, and pairs texts of one label."""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from convnmt_plugin.corpus.formats.columns import plain_label
from convnmt_plugin.corpus.formats.labels import LABEL_NAMES, Labelled, holds_labels, label_key, read_labelled
from convnmt_plugin.corpus.pairs import UNNAMED_SIDES, Reading
from convnmt_plugin.corpus.sources import sources_in
from convnmt_plugin.preparation.dropped import DroppedTable, dropped_table
from convnmt_plugin.preparation.embedding.sentences import files_by_split, flaw_of, summary
from convnmt_plugin.preparation.splits import MOST_HELD_OUT, SPLITS, DataOptions, text_file
from convnmt_plugin.registry.embedding import LABELS, SIDES
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import write_text

HELD_OUT_SHARE = 0.1
FEWEST_PAIRS = 8000  # A small table's texts each get several partners.
log = logging.getLogger(__name__)

Groups = dict[str, list[str]]  # the texts of each label


def is_labelled(options: DataOptions) -> bool:
    """Tell whether --train holds texts and their labels. Sides that --src and --tgt name are pairs, as a rule."""
    reading = options.reading
    if (reading.src, reading.tgt) != UNNAMED_SIDES and plain_label(reading.tgt) not in LABEL_NAMES:
        return False
    sources = (source for paths in options.train for path in paths for source in sources_in(path))
    return any(holds_labels(source, _reading(options)) for source in sources)


def write_labelled(options: DataOptions, folder: Path) -> None:
    """Write each split as pairs of a text and a training text of its label, with the numbers of these labels."""
    files = files_by_split(options, SPLITS)
    rows = {split: [row for file in files[split] for row in read_labelled(file, _reading(options))] for split in SPLITS}
    reserved = {row.text for split in SPLITS[1:] for row in rows[split]}
    with dropped_table(folder, ["text", "label"]) as dropped:
        train = _cleaned(rows["train"], reserved, options, dropped)
    if sum(len(texts) > 1 for texts in train.values()) < 2:
        raise ConvnmtError(
            "Learning from labels needs two labels or more with at least two usable texts each. "
            "Bring more, or name other columns with --columns TEXT,LABEL."
        )
    usable = _count(train)
    chance = np.random.default_rng(options.seed)
    valid_size = options.valid_size or min(MOST_HELD_OUT, max(1, round(HELD_OUT_SHARE * usable)))
    splits = {"train": train}
    for split, size in (("valid", valid_size), ("test", options.test_size)):
        splits[split] = _given(rows[split], split, train) if files[split] else _take(train, size, chance)
    if not splits["valid"]:
        raise ConvnmtError("No label has a third text that could be held out. Bring more texts, or pass --valid.")
    log.info("%s", summary("rows", _count(train), usable, dropped.reasons, folder))
    sizes = [len(texts) for texts in train.values()]
    log.info("%d labels, with %d to %d texts each to train on.", len(train), min(sizes), max(sizes))
    (folder / "text").mkdir()
    for split, groups in splits.items():
        rounds = -(-FEWEST_PAIRS // _count(train)) if split == "train" else 1
        _write_pairs(folder, split, groups, train, rounds, chance)


def _reading(options: DataOptions) -> Reading:
    """Take --src and --tgt, if they are given, for the names of the two columns."""
    reading = options.reading
    sides = reading.src, reading.tgt
    return reading if reading.columns or sides == UNNAMED_SIDES else replace(reading, columns=sides)


def _cleaned(rows: list[Labelled], reserved: set[str], options: DataOptions, dropped: DroppedTable) -> Groups:
    labels_of = defaultdict(set)
    for row in rows:
        if not row.flaw:
            labels_of[row.text].add(label_key(row.label))
    groups = defaultdict(list)
    seen: set[str] = set()
    for row in rows:
        flaw = row.flaw or flaw_of(row.text, options.rules, reserved, seen)
        if not flaw and len(labels_of[row.text]) > 1:
            flaw = "with several labels"
        if flaw:
            dropped.add(row.place, flaw, [row.text, row.label])
        else:
            groups[label_key(row.label)].append(row.text)
            seen.add(row.text)
    return dict(groups)


def _given(rows: list[Labelled], split: str, train: Groups) -> Groups:
    """Group the rows of --valid or --test, but for those that no model could get right."""
    groups = defaultdict(list)
    unusable = []
    for row in rows:
        if row.text and not row.flaw and label_key(row.label) in train:
            groups[label_key(row.label)].append(row.text)
        else:
            unusable.append(row.place)
    if not groups:
        raise ConvnmtError(f"--{split} holds no text with a label of --train.")
    if unusable:
        message = "Left out of --%s: %d rows without a text or without a label of --train, first %s."
        log.warning(message, split, len(unusable), unusable[0])
    return dict(groups)


def _take(train: Groups, size: int, chance: np.random.Generator) -> Groups:
    """Move up to `size` texts out of `train`: of each label about the same share, and never its last two."""
    candidates = []
    for label, texts in train.items():
        distinct = list(dict.fromkeys(texts))
        start = chance.random()
        for rank, row in enumerate(chance.permutation(len(distinct))[2:]):
            candidates.append(((start + rank) / len(distinct), label, distinct[row]))
    taken = defaultdict(list)
    for _, label, text in sorted(candidates)[:size]:
        taken[label].append(text)
    for label, texts in taken.items():
        gone = set(texts)
        train[label] = [text for text in train[label] if text not in gone]
    return dict(taken)


def _write_pairs(
    folder: Path, split: str, groups: Groups, train: Groups, rounds: int, chance: np.random.Generator
) -> None:
    """Pair each text `rounds` times. A text that is alone under its label is its own partner."""
    sides: tuple[list[str], list[str]] = [], []
    numbers = []
    for number, (label, partners) in enumerate(train.items()):
        for row, text in enumerate(groups.get(label, [])):
            steps = chance.integers(1, max(2, len(partners)), rounds)
            sides[0].extend([text] * rounds)
            sides[1].extend(partners[(row + step) % len(partners)] for step in steps)
            numbers += [number] * rounds
    for side, texts in zip(SIDES, sides):
        write_text(text_file(folder, split, side), "".join(f"{text}\n" for text in texts))
    np.save(folder / LABELS.format(split=split), np.array(numbers, np.int64))


def _count(groups: Groups) -> int:
    return sum(map(len, groups.values()))

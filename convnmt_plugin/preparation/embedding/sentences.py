"""This step reads files of single sentences, and accounts for every line."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from convnmt_plugin.corpus.pairs import Rules, tidy
from convnmt_plugin.corpus.roles import roles_of
from convnmt_plugin.corpus.sources import Source, is_container, sources_in
from convnmt_plugin.preparation.dropped import DROPPED, dropped_table
from convnmt_plugin.preparation.given_sets import SET_NAMES
from convnmt_plugin.preparation.splits import DataOptions
from convnmt_plugin.system.errors import ConvnmtError

FEWEST = 10
log = logging.getLogger(__name__)


def read_sentences(options: DataOptions, folder: Path) -> tuple[list[str], list[str], Counter[str]]:
    """Return the sentences to train on, those that validate, and the count of the dropped ones by reason."""
    files = files_by_split(options, ("train", "valid"))
    valid = list(dict.fromkeys(text for _, text in _lines(files["valid"], options) if text))
    reserved = set(valid)
    kept = []
    seen: set[str] = set()
    with dropped_table(folder, ["sentence"]) as dropped:
        for place, text in _lines(files["train"], options):
            if flaw := flaw_of(text, options.rules, reserved, seen):
                dropped.add(place, flaw, [text])
            else:
                kept.append(text)
                seen.add(text)
    if len(kept) < max(FEWEST, 2 * (options.valid_size or 0)):
        raise ConvnmtError(f"--train holds only {len(kept)} usable sentences. Bring more, one a line.")
    return kept, valid, dropped.reasons


def held_out(count: int, options: DataOptions) -> np.ndarray:
    """Return True for those of `count` sentences that validate."""
    return np.random.default_rng(options.seed).permutation(count) < min(options.valid_of(count), count // 2)


def files_by_split(options: DataOptions, splits: tuple[str, ...]) -> dict[str, list[Source]]:
    """Return the files of each of these splits. A folder's test and dev files are not trained on."""
    files: dict[str, list[Source]] = {"train": []}
    for split in splits[1:]:
        files[split] = [source for paths in getattr(options, split) for path in paths for source in sources_in(path)]
    unsettled = [split for split in splits[1:] if not files[split] and not getattr(options, f"{split}_size")]
    for path in (path for paths in options.train for path in paths):
        sources = sources_in(path)
        roles = roles_of([source.name for source in sources], options.languages)
        if options.rules.keep_test_files or not is_container(path) or "train" not in roles:
            roles = ["train"] * len(sources)
        for source, role in zip(sources, roles):
            if role == "train":
                files[role].append(source)
            elif role in unsettled:
                files[role].append(source)
                message = "Taking as the %s set, by name: %s. --keep-test-files trains on it."
                log.info(message, SET_NAMES[role], source.name)
            else:
                log.warning("Left out of --train, as a %s set by name: %s. See --keep-test-files.", role, source.name)
    return files


def summary(unit: str, kept: int, usable: int, reasons: Counter[str], draft: Path) -> str:
    """Say in one line what became of the lines or rows that were read into the `draft` of a run's data."""
    why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.items())
    counts = f"{usable + reasons.total():,} {unit} read = {kept:,} kept + {usable - kept:,} held out"
    table = draft.with_name("data") / DROPPED
    return f"{counts} + {reasons.total():,} dropped" + (f" ({why}; see {table})." if why else ".")


def _lines(sources: list[Source], options: DataOptions) -> Iterator[tuple[str, str]]:
    for source in sources:
        source.check_size()
        for number, line in enumerate(source.lines(options.reading.encoding), 1):
            yield f"{source.name}:{number}", tidy(line)


def flaw_of(text: str, rules: Rules, reserved: set[str], seen: set[str]) -> str:
    """Say why a text is not trained on, if there is a reason."""
    if not text:
        return "empty"
    if len(text) > rules.max_length:
        return "too long"
    if text in reserved and not rules.keep_overlap:
        return "in the validation set"
    if text in seen and not rules.keep_duplicates:
        return "duplicate"
    return ""

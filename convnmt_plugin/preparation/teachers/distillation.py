"""Teachers complete the training text. One translates its sources, which is sequence-level distillation (Kim and Rush
2016). Another translates single target sentences back, and so makes sources for them (Sennrich et al. 2016).
"""

import logging
import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from convnmt_plugin.corpus.cleaning import Cleaner
from convnmt_plugin.corpus.pairs import Pair, Row, counted
from convnmt_plugin.preparation.corpora import PAIRS, SOURCES, TARGETS
from convnmt_plugin.preparation.dropped import DROPPED, DroppedTable, dropped_table
from convnmt_plugin.preparation.splits import (
    PLACES,
    SPLITS,
    DataOptions,
    Section,
    SplitCounts,
    open_text,
    pairs_in,
    write_pairs,
)
from convnmt_plugin.preparation.teachers.teacher import Teacher
from convnmt_plugin.system import clock

TOO_LATE = "not translated in time"
FAILED = "the teacher gave no translation"
log = logging.getLogger(__name__)


class Teachers(NamedTuple):
    """These are the teacher of --teacher, and that of --with, which translates the other way."""

    forward: Teacher | None
    backward: Teacher | None


def complete_splits(
    teachers: Teachers, given: Path, folder: Path, options: DataOptions, counts: SplitCounts, deadline: float
) -> SplitCounts:
    """Copy the splits that were written to `given` into `folder`, with what the teachers make of them by `deadline`.

    A single sentence that they have no time for is dropped, and a pair keeps its reference.
    """
    languages = options.languages
    reserved = []
    for split in SPLITS[1:]:
        pairs = _held_out(teachers, list(pairs_in(given, split, languages)), split, counts)
        write_pairs(folder, split, languages, pairs)
        reserved += [Pair(source, target, "") for source, target in pairs]
    translated = _translated(teachers, given, options, counts, deadline)
    cleaner = Cleaner(options.rules, options.reading, reserved)

    def completed(dropped: DroppedTable) -> Iterator[tuple[str, str]]:
        for section, pairs in _sections(given, languages, counts.sections):
            if section["holds"] == PAIRS:
                yield from _distilled(pairs, translated[PAIRS], section)
            else:
                yield from _cleaned(pairs, translated[section["holds"]], section, cleaner, dropped, counts)

    shutil.copyfile(given / DROPPED, folder / DROPPED)
    with dropped_table(folder) as dropped:
        write_pairs(folder, "train", languages, completed(dropped))
    for reason, count in dropped.reasons.items():
        counts.drop(reason, count)
    counts.pairs_kept = sum(section["pairs"] for section in counts.sections)
    counts.require_pairs(counts.pairs_kept)
    if late := counts.dropped.get(TOO_LATE):
        counts.warn(f"There was no time to translate {counted(late, 'sentence')}. Raise --minutes, or leave it out.")
    return counts


def _held_out(
    teachers: Teachers, pairs: list[tuple[str, str]], split: str, counts: SplitCounts
) -> list[tuple[str, str]]:
    """Give a validation or test set as it is, unless it was held out of single sentences and so has no targets."""
    if not (teachers.forward and pairs) or counts.sets[split] or any(target for _, target in pairs):
        return pairs
    counts.warn(f"The {split} set's references are the teacher's, so scores say only how near to it the model comes.")
    found = teachers.forward.translations(source for source, _ in pairs)
    return [(source, found[source]) for source, _ in pairs]


def _translated(
    teachers: Teachers, given: Path, options: DataOptions, counts: SplitCounts, deadline: float
) -> dict[str, dict[str, str] | None]:
    """Give the translations for each kind of section, or None if it needs none. Two teachers share the time."""

    def sentences(*kinds: str) -> Iterator[str]:
        for section, pairs in _sections(given, options.languages, counts.sections):
            for pair in pairs:
                text = pair.target if section["holds"] == TARGETS else pair.source
                if text and section["holds"] in kinds:
                    yield text

    translated: dict[str, dict[str, str] | None] = dict.fromkeys([PAIRS, SOURCES, TARGETS])
    if teachers.forward:
        kinds = [SOURCES] if options.keep_references else [SOURCES, PAIRS]
        own_deadline = (clock.now() + deadline) / 2 if teachers.backward else deadline
        translated |= dict.fromkeys(kinds, teachers.forward.translations(sentences(*kinds), options.seed, own_deadline))
    if teachers.backward:
        translated[TARGETS] = teachers.backward.translations(sentences(TARGETS), options.seed, deadline)
    return translated


def _sections(
    folder: Path, languages: tuple[str, str], sections: list[Section]
) -> Iterator[tuple[Section, Iterator[Pair]]]:
    """Yield each section with its pairs, which must all be read before the next."""
    with open_text(folder / PLACES) as places:
        sides = pairs_in(folder, "train", languages)
        pairs = (Pair(source, target, place[:-1]) for (source, target), place in zip(sides, places))
        for section in sections:
            yield section, islice(pairs, section["pairs"])


def _distilled(pairs: Iterator[Pair], found: dict[str, str] | None, section: Section) -> Iterator[tuple[str, str]]:
    """Replace each reference by the teacher's translation, where there is one."""
    left = 0
    for pair in pairs:
        translation = found.get(pair.source) if found else None
        left += not translation
        yield pair.source, translation or pair.target
    if left and found is not None:
        log.info("For lack of a translation, %s of %s keep their references.", f"{left:,} pairs", section["name"])


def _cleaned(
    halves: Iterator[Pair],
    found: dict[str, str] | None,
    section: Section,
    cleaner: Cleaner,
    dropped: DroppedTable,
    counts: SplitCounts,
) -> Iterator[tuple[str, str]]:
    """Give single sentences their other side, and yield the pairs that pass the cleaning. Count them in `section`."""

    def rows() -> Iterator[Row]:
        for source, target, place, _ in halves:
            translation = found.get(source or target) if found else None
            if translation is None:
                counts.drop(TOO_LATE, 1)
            else:
                yield source or translation, target or translation, place, "" if translation else FAILED

    kept = 0
    for judged in cleaner.judge(rows()):
        for text, place, flaw in zip(judged.texts, judged.places, judged.flaws):
            source, target = text.split("\t")
            if flaw:
                dropped.add(place, flaw, [source, target])
            else:
                kept += 1
                yield source, target
    section["pairs"] = kept

"""`convnmt prepare` turns corpora into a folder that fairseq-train reads."""

import json
import logging
import math
import shutil
from copy import deepcopy
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from convnmt_plugin import __version__
from convnmt_plugin.corpus.sources import files_under
from convnmt_plugin.preparation.binarize import LOG, binarize_with_dictionaries
from convnmt_plugin.preparation.budget import NO_LIMIT, TEACHING, Budget
from convnmt_plugin.preparation.parent import adapted, keep_shortlist
from convnmt_plugin.preparation.resume import Stages, staged_folder, work_folder
from convnmt_plugin.preparation.segmentation import dictionary_file, merges_for, segment
from convnmt_plugin.preparation.splits import SPLITS, DataOptions, SplitCounts, text_file, write_splits
from convnmt_plugin.preparation.teachers.distillation import Teachers, complete_splits
from convnmt_plugin.preparation.teachers.teacher import Teacher, digest_of, identity_of
from convnmt_plugin.store.model_folder import CONFIG, load_model
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import UNFINISHED, entries_of, read_json, require_ours, write_json
from convnmt_plugin.system.workers import limited_to
from convnmt_plugin.text.codec import TextSettings

FORMAT = 2
RECORD, KIND = "prepared.json", "prepared data"
ORIGIN = "origin.json"  # Data that was prepared outside a run keeps its origin in this file.
UNTRANSLATED = "untranslated"  # The splits wait in this folder until the teachers have completed them.
CORPUS_FLAGS = (*SPLITS, "back_translate")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prepared:
    """A folder of prepared data describes itself by these fields."""

    folder: Path
    languages: tuple[str, str]
    text: TextSettings
    account: SplitCounts
    vocabulary: int
    target_tokens: int
    longest: int

    @classmethod
    def load(cls, folder: Path) -> "Prepared":
        """Read the record of a folder that `prepare` made."""
        saved = read_json(folder / RECORD)
        try:
            if saved["format"] > FORMAT:
                raise ConvnmtError(f"{folder} was prepared by a later convnmt. Upgrade convnmt.")
            text, account = TextSettings.from_json(saved["text"]), SplitCounts(**saved["account"])
            sizes = (saved[name] for name in ("vocabulary", "target_tokens", "longest"))
            return cls(folder, tuple(saved["languages"]), text, account, *sizes)
        except (KeyError, TypeError) as error:
            raise ConvnmtError(f"{folder / RECORD} is damaged ({error}). Prepare the data again.") from error

    def files(self, split: str) -> list[Path]:
        """Give the files that hold the raw sources and targets of a split."""
        return [text_file(self.folder, split, language) for language in self.languages]


def prepare(
    options: DataOptions,
    folder: Path,
    parent: Path | None = None,
    teacher: Path | None = None,
    budget: Budget = NO_LIMIT,
    reuse: bool = False,
    labels: Path | None = None,
) -> Prepared:
    """Clean, split, segment and binarize the corpora into `folder`.

    With a `parent` model its text pipeline is used. A `teacher` translates the training sources anew, and its
    translations are kept in the folder `labels`, unless the options name another.
    To `reuse` is to leave a folder as it is, if it was made of the same input in the same way.
    """

    def merges(words: int) -> int:
        return merges_for(words, budget.tokens) if options.merges is None else options.merges

    require_ours(folder, RECORD, KIND, _unlisted_files)
    for path in _inputs(options):
        if path.resolve().is_relative_to(folder.resolve()):
            raise ConvnmtError(f"{path} lies inside {folder}, which is about to be replaced. Choose another --out.")
    inherited = adapted(load_model(parent), options.languages) if parent else None
    key = {**fingerprint(options, parent, teacher), "version": __version__}
    # The sample and the subwords depend on the budget. Its tokens do not count, since they differ between machines.
    sized_for = {"minutes": budget.minutes, "has_limit": budget.most_tokens < math.inf}
    earlier = read_json(folder / RECORD) if reuse and (folder / RECORD).exists() else {}
    if earlier.get("made_of") == key and earlier.get("sized_for") == sized_for:
        return Prepared.load(folder)
    with limited_to(budget.threads):
        teachers = _teachers(options, teacher, options.labels or labels or work_folder(folder) / "labels")
        with staged_folder(folder, key | sized_for) as stages:
            draft = stages.draft
            languages = options.languages
            account = _splits(stages, options, teachers, budget)
            log.info("%s", account.summary(folder))
            segmented = segment(stages, options, merges, inherited, account)
            if inherited:
                keep_shortlist(inherited, draft)
            stages.once("binarizing", lambda: _binarize(draft, languages, account))
            for left in draft.glob(f".*{UNFINISHED}"):
                left.unlink()
            record = {"format": FORMAT, "kind": KIND, "languages": languages, "account": asdict(account)}
            record |= {
                "files": [*entries_of(draft), "lexicon.*.npz", LOG, ORIGIN],
                "made_of": key,
                "sized_for": sized_for,
            }
            write_json(draft / RECORD, record | segmented.to_json())
            require_ours(folder, RECORD, KIND, _unlisted_files)  # The user may have saved a file there meanwhile.
    return Prepared.load(folder)


def fingerprint(options: DataOptions, parent: Path | None, teacher: Path | None) -> dict[str, Any]:
    """List all that the prepared data depends on, by flag. Files count by their content, so they may move."""
    settings = {**asdict(options.reading), **asdict(options.rules), **vars(options)}
    for flag in CORPUS_FLAGS:
        files = (file for paths in settings[flag] for path in paths for file in files_under(path))
        settings[flag] = [digest_of(file) for file in files]
    settings["weight"] = options.weights
    settings["from"] = digest_of(parent / CONFIG) if parent else None
    for flag, model in (("teacher", teacher), ("with", options.back_translator)):
        settings[flag] = identity_of(model, f"--{flag}") if model else None
    for name in ("reading", "rules", "weights", "back_translator", "labels"):
        del settings[name]
    return json.loads(json.dumps(settings))


def _teachers(options: DataOptions, teacher: Path | None, labels: Path) -> Teachers:
    source, target = options.languages
    backward = options.back_translator
    return Teachers(
        forward=Teacher(teacher, "--teacher", (source, target), labels) if teacher else None,
        backward=Teacher(backward, "--with", (target, source), labels) if backward else None,
    )


def _splits(stages: Stages, options: DataOptions, teachers: Teachers, budget: Budget) -> SplitCounts:
    """Write the splits as plain text, and let the teachers complete them, if there are any."""
    written = stages.draft / UNTRANSLATED if any(teachers) else stages.draft
    written.mkdir(exist_ok=True)
    has_teacher = bool(teachers.forward)
    record = stages.once("splits", lambda: asdict(write_splits(options, written, budget, has_teacher)))

    def complete() -> dict[str, Any]:
        counts = SplitCounts(**deepcopy(record))
        return asdict(complete_splits(teachers, written, stages.draft, options, counts, budget.deadline(TEACHING)))

    if any(teachers):
        record = stages.once("distillation", complete)
        shutil.rmtree(written)
    return SplitCounts(**deepcopy(record))


def _unlisted_files(record: dict[str, Any]) -> list[str]:
    """Name the files within text/ and subwords/, of which the first release listed only the folders."""
    stems = [f"{folder}/{split}" for folder in ("text", "subwords") for split in SPLITS] + ["subwords/dictionary"]
    return [f"{stem}.{language}" for stem in stems for language in record["languages"]]


def _inputs(options: DataOptions) -> list[Path]:
    corpora = [path for flag in CORPUS_FLAGS for paths in getattr(options, flag) for path in paths]
    return [*corpora, options.labels] if options.labels else corpora


def _binarize(folder: Path, languages: tuple[str, str], counts: SplitCounts) -> None:
    dictionaries = [dictionary_file(Path(), language) for language in languages]
    binarize_with_dictionaries(folder, languages, SPLITS if counts.test_pairs else SPLITS[:2], dictionaries)

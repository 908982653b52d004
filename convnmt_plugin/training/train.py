"""`convnmt train`: prepare, train by the clock, export, and report."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from convnmt_plugin.errors import ConvnmtError
from convnmt_plugin.nn.config import PRESETS
from convnmt_plugin.reports.page import write_report
from convnmt_plugin.reports.scores import Evaluation, evaluate
from convnmt_plugin.runtime.cores import usable_cores
from convnmt_plugin.runtime.folder import FAST, SavedModel, load_model, save_model
from convnmt_plugin.runtime.translator import Translator
from convnmt_plugin.text.lines import read_lines
from convnmt_plugin.training import commands, export, fine_tuning, run_folder
from convnmt_plugin.training.account import DataOptions
from convnmt_plugin.training.prepare import Prepared, fingerprint, prepare
from convnmt_plugin.training.progress import read_notes
from convnmt_plugin.training.recipe import FIRST_CHECKPOINT, Machine, training_flags

# Seconds that fairseq takes to start, and that export and report take, on a laptop. Scoring comes on top.
OVERHEAD = 12
SENTENCES_A_SECOND = {True: 500, False: 30}  # to validate and score, with and without the engine
LEAST_SHARE = 0.25  # of the budget, for training itself, however long preparing took
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainOptions:
    minutes: float = 10
    architecture: str | None = None
    parent: Path | None = None
    teacher: Path | None = None
    threads: int | None = None
    fairseq_flags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    model: Path
    report: Path
    scores: dict[str, Evaluation]  # by split
    before: Evaluation | None  # the parent's, on the validation set


def train(
    data: DataOptions, options: TrainOptions, folder: Path, started: float, watch: Callable[[], None]
) -> Outcome | None:
    """The budget counts from `started`, by time.monotonic. Under torchrun, only the first worker has an outcome."""
    parent = load_model(options.parent) if options.parent else None
    architecture = _architecture(options.architecture, parent)
    settings = fingerprint(data, options.parent, options.teacher)
    settings |= {"minutes": options.minutes, "arch": architecture, "fairseq_flags": options.fairseq_flags}
    threads = options.threads or max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    if rank := int(os.environ.get("RANK", 0)):
        commands.run(
            run_folder.wait_for_command(folder, settings), folder, folder / f"train.{rank}.log", threads, watch
        )
        return None
    with run_folder.claimed(folder, settings) as record:
        if "command" in record:
            log.info("Resuming %s.", folder)
        else:
            prepared = prepare(data, folder / "data", options.parent, options.teacher)
            _get_ready(prepared, architecture, parent, folder)
            seconds = _seconds_left(options.minutes, started, prepared, architecture, parent)
            flags = training_flags(prepared, architecture, seconds, Machine.this_one(), parent)
            record["command"] = ["fairseq-train", *flags, *options.fairseq_flags]
            run_folder.save_record(folder, record)
        commands.record(record["command"], folder, "How this run was trained. data/commands.sh comes before it.")
        commands.run(record["command"], folder, folder / "train.log", threads, watch)
        return _finish(folder, options, parent)


def _architecture(asked: str | None, parent: SavedModel | None) -> str:
    if asked and asked not in PRESETS:
        raise ConvnmtError(f"There is no --arch {asked}. Choose from {', '.join(PRESETS)}.")
    if asked and parent and asked != parent.architecture:
        raise ConvnmtError(f"The model of --from is a {parent.architecture}, and stays one. Leave out --arch.")
    return parent.architecture if parent else asked or FAST


def _get_ready(prepared: Prepared, architecture: str, parent: SavedModel | None, folder: Path) -> None:
    if architecture == FAST:
        export.shortlist_of(prepared.folder, prepared.languages)  # now, so that the budget allows for it
    if parent:
        source, target = export.dictionaries(prepared.folder, prepared.languages)
        fine_tuning.write_first_checkpoint(parent, source.symbols, target.symbols, folder / FIRST_CHECKPOINT)


def _seconds_left(minutes: float, started: float, data: Prepared, architecture: str, parent: Any) -> float:
    sentences = data.account.valid_pairs * (2 if parent else 1) + data.account.test_pairs
    used = time.monotonic() - started
    left = 60 * minutes - used - OVERHEAD - sentences / SENTENCES_A_SECOND[architecture == FAST]
    if left < LEAST_SHARE * 60 * minutes:
        log.warning(
            "Preparing took %.0f s, which leaves too little of --minutes %g. The run will overrun.", used, minutes
        )
    return max(left, LEAST_SHARE * 60 * minutes)


def _finish(folder: Path, options: TrainOptions, parent: SavedModel | None) -> Outcome:
    data = Prepared.load(folder / "data")
    found = [path for name in ("best", "last") if (path := folder / "checkpoints" / f"checkpoint_{name}.pt").exists()]
    if not found:
        raise ConvnmtError(f"There is no checkpoint in {folder / 'checkpoints'}. Leave out --no-save and --save-dir.")
    model = export.model_of(found[:1], data.folder)
    if parent:
        model.shortlist = fine_tuning.joint_shortlist(parent.shortlist, model.shortlist)
    save_model(model, folder / "model")

    def score(path: Path, split: str) -> Evaluation:
        sources, references = (list(read_lines(file, "utf-8")) for file in data.files(split))
        return evaluate(Translator.load(path, threads=options.threads), sources, references)

    scores = {split: score(folder / "model", split) for split in ("valid", "test")[: 1 + bool(data.account.test_pairs)]}
    before = score(options.parent, "valid") if options.parent else None
    write_report(folder / "report.html", model, vars(data.account), read_notes(folder), scores, before)
    return Outcome(folder / "model", folder / "report.html", scores, before)

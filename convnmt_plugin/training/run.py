"""Every run has the same life: it claims its folder, settles a fairseq command once, trains, and finishes."""

import logging
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from convnmt_plugin.preparation.prepare import RECORD
from convnmt_plugin.store.bundled_models import versions_of
from convnmt_plugin.system import clock, fairseq_process
from convnmt_plugin.system.cores import usable_cores
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.training import run_folder
from convnmt_plugin.training.fairseq_flags import overrides_in
from convnmt_plugin.training.machine import Machine
from convnmt_plugin.training.origin import Sources, noted_origin
from convnmt_plugin.training.progress import PROGRESS, TURNED_NAN
from convnmt_plugin.training.run_folder import CHECKPOINTS, DATA, MODEL, Record, RunSettings
from convnmt_plugin.training.user_code import digest_of_code

LAUNCH = "convnmt_plugin.training.launch"
OVERHEAD = 12  # On a laptop, starting fairseq, exporting and reporting take so many seconds.
OVERHEAD_SHARE = 0.01  # A larger budget gets more data and a larger model, which take longer to load and to validate.
LEAST_SHARE = 0.25  # Training gets this share of the budget, however long preparing took.
Outcome = TypeVar("Outcome")
log = logging.getLogger(__name__)


class NothingLearned(ConvnmtError):
    """Training ran, and its result is no better than an untrained model."""


@dataclass(frozen=True)
class TrainOptions:
    """These are the options of `convnmt train` that are not about the data."""

    minutes: float | None = None
    architecture: str | None = None
    parent: Path | None = None
    teacher: Path | None = None
    data: Path | None = None
    """This is prepared data, which takes the place of a corpus."""
    forget: bool = False
    threads: int | None = None
    device: str | None = None
    float32: bool = False
    fairseq_flags: list[str] = field(default_factory=list)

    @property
    def goes_by_updates(self) -> bool:
        """Tell whether the user has bounded the run by updates alone, which makes it independent of the clock."""
        return not self.minutes and overrides_in(self.fairseq_flags).max_update > 0


@dataclass(frozen=True)
class Job(Generic[Outcome]):
    """A job is what differs between training a translator and training a sentence encoder."""

    settings: dict[str, Any]
    """The data and the model depend on these, by flag."""
    plan: Callable[[Machine, float], list[str]]
    """Told when the budget began, this prepares the data and gives the command, which a resumed run keeps."""
    finish: Callable[[], Outcome]
    """This exports and scores."""
    sources: Sources
    """The model's card names these."""


def execute(
    job: Job[Outcome], options: TrainOptions, folder: Path, started: float, watch: Callable[[], None]
) -> Outcome | Path | None:
    """Begin or resume the job in `folder`, on a budget that began at `started`, and give its outcome.

    Under torchrun, only the first worker has one. A run of which only the model is left gives that model's folder.
    """
    overrides = overrides_in(options.fairseq_flags)
    if overrides.no_save or overrides.save_dir not in (None, CHECKPOINTS):
        raise ConvnmtError(f"The model is made of {folder / CHECKPOINTS}. Leave out --no-save and --save-dir.")
    given = job.settings | {"minutes": options.minutes, "fairseq_flags": options.fairseq_flags}
    if code := digest_of_code(options.fairseq_flags, folder):
        given["user_dir"] = code
    settings = RunSettings(
        given=given,
        defaults=run_folder.default_settings(),
        versions={"from": versions_of(options.parent), "teacher": versions_of(options.teacher)},
    )
    threads = options.threads or max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", 1)))
    rank = int(os.environ.get("RANK", 0)) if int(os.environ.get("WORLD_SIZE", 1)) > 1 else 0
    if rank:
        log.info("RANK is %d, so this worker waits until the one of RANK 0 has prepared the data in %s.", rank, folder)
        command = run_folder.wait_for_command(folder, settings)
        fairseq_process.run(command, folder, folder / f"train.{rank}.log", threads, watch=watch, module=LAUNCH)
        return None
    with run_folder.claimed(folder, settings) as record:
        has_data = (folder / DATA / RECORD).exists()
        if (folder / MODEL).exists() and not (has_data and run_folder.whole_checkpoints(folder)):
            log.info("%s is finished. Its data or its checkpoints are gone, so its model stays as it is.", folder)
            return folder / MODEL
        if not run_folder.has_checkpoints(folder):
            (folder / PROGRESS).unlink(missing_ok=True)
        elif not has_data:
            raise ConvnmtError(
                f"{folder / DATA} is missing, and the checkpoints need it. "
                f"Restore it, or delete {folder / CHECKPOINTS} to train anew."
            )
        origin = noted_origin(options.parent, job.sources, options.data)
        if "command" in record and has_data:
            log.info("Resuming %s.", folder)
            record.setdefault("origin", origin)  # An earlier release noted none.
            run_folder.restore_last_checkpoint(folder)
        else:
            record["settings"] = settings.given  # Nothing is left of an earlier version of a bundled model.
            record["origin"] = origin
            with run_folder.preparing(folder, record, started) as began:
                machine = Machine.this_one(threads, "cpu" if overrides.cpu else options.device, options.float32)
                record["command"] = job.plan(machine, began)
        run_folder.save_record(folder, record)
        return _train_and_finish(job, record, folder, threads, watch)


def _train_and_finish(
    job: Job[Outcome], record: Record, folder: Path, threads: int, watch: Callable[[], None]
) -> Outcome:
    fairseq_process.record(record["command"], folder, "How this run was trained. data/commands.sh comes before it.")
    try:
        fairseq_process.run(record["command"], folder, folder / "train.log", threads, watch=watch, module=LAUNCH)
        return job.finish()
    except ConvnmtError as error:
        if isinstance(error, NothingLearned) or TURNED_NAN in str(error):
            run_folder.save_record(folder, {**record, "failed": True})  # Other settings may now have this folder.
        raise


def architecture_of(options: TrainOptions, known: Collection[str], parent: Any, default: str) -> str:
    """Settle the architecture: the parent's, or the one that is asked for before or after `--`, or the default."""
    asked = overrides_in(options.fairseq_flags).arch or options.architecture
    if asked and asked not in known:
        raise ConvnmtError(f"There is no --arch {asked} for this task. Choose from {', '.join(known)}.")
    if asked and parent and asked != parent.architecture:
        raise ConvnmtError(f"The model of --from is a {parent.architecture}, and stays one. Leave out --arch.")
    return parent.architecture if parent else asked or default


def seconds_left(minutes: float, began: float, scoring: float = 0) -> float:
    """Give the seconds that remain for training, of a budget that `began` by the clock and must allow for `scoring`."""
    used = clock.now() - began
    left = (1 - OVERHEAD_SHARE) * 60 * minutes - used - OVERHEAD - scoring
    if left < LEAST_SHARE * 60 * minutes:
        log.warning(
            "Preparing took %.0f s, which leaves too little of --minutes %g. The run will overrun.", used, minutes
        )
    return max(left, LEAST_SHARE * 60 * minutes)


def best_checkpoint(folder: Path) -> Path:
    """Give the checkpoint with the best validation loss, or the last one if that is absent or damaged."""
    whole = run_folder.whole_checkpoints(folder)
    if not whole:
        raise ConvnmtError(f"Training left no checkpoint in {folder / CHECKPOINTS}. {folder / 'train.log'} says why.")
    return whole[0]

"""`convnmt train` prepares a corpus, trains a translator on a budget, exports it and reports on it."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from convnmt_plugin.nn.config import PRESETS
from convnmt_plugin.preparation.budget import Budget
from convnmt_plugin.preparation.parent import has_other_languages
from convnmt_plugin.preparation.prepare import Prepared, fingerprint, prepare
from convnmt_plugin.preparation.splits import DataOptions
from convnmt_plugin.store.model_folder import FAST, SavedModel, load_model
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.training import fine_tuning, rehearsal, reuse, run, user_code
from convnmt_plugin.training.checkpoints import dictionaries
from convnmt_plugin.training.fairseq_flags import (
    FIRST_CHECKPOINT,
    command_of,
    expected_size,
    overrides_in,
    translation_settings,
)
from convnmt_plugin.training.finishing import Finisher, Outcome
from convnmt_plugin.training.hyperparameters import USUAL_MINUTES, Size, tokens_in, usual_minutes
from convnmt_plugin.training.machine import Machine
from convnmt_plugin.training.origin import Sources
from convnmt_plugin.training.run import Job, TrainOptions
from convnmt_plugin.training.run_folder import DATA, LABELS, default_settings, read_record
from convnmt_plugin.training.shortlist import lexicon_for

ENGINE_SPEED, FAIRSEQ_SPEED = 500, 30  # So many sentences are validated and scored in a second.
GENERAL_PAIRS = 1000  # Fine-tuning translates or scores about so many more sentences at its end.
FEWEST_PAIRS = 5
log = logging.getLogger(__name__)


def train(
    data: DataOptions, options: TrainOptions, folder: Path, started: float, watch: Callable[[], None]
) -> Outcome | Path | None:
    """Train a translator in `folder`, or resume there. `run.execute` explains the result."""
    training = _Training(data, options, folder)
    job = Job(training.settings, training.plan, training.finish, Sources.of(data, options.teacher))
    return run.execute(job, options, folder, started, watch)


class _Training:
    """This holds what planning and finishing a translator's run share."""

    def __init__(self, data: DataOptions, options: TrainOptions, folder: Path) -> None:
        self._data = data
        self._options = options
        self._folder = folder
        self._parent = load_model(options.parent) if options.parent else None
        self._architecture = run.architecture_of(options, PRESETS, self._parent, FAST)
        self._has_own_encoder = user_code.load_encoder_of(options.fairseq_flags, folder)
        self._aligner: threading.Thread | None = None
        self.settings: dict[str, Any] = fingerprint(data, options.parent, options.teacher) | {"data": None}
        if options.data:
            own = {name: self.settings[name] for name in ("from", "seed")}
            self.settings = default_settings() | reuse.settings_of_data(options.data) | own
        self.settings |= {"task": "translate", "arch": self._architecture, "forget": options.forget}

    def plan(self, machine: Machine, began: float) -> list[str]:
        """Prepare the data and the starting weights, and give fairseq's command for the time that is then left."""
        options = self._options
        prepared = self._prepared(machine, began)
        if not self._parent and prepared.account.pairs_kept < FEWEST_PAIRS:
            raise ConvnmtError(
                f"Too few pairs are left to train on: {prepared.account.pairs_kept}. Bring thousands, "
                "or start --from a trained model. For a few fixed translations, use `convnmt translate --memory`."
            )
        self._aligner = threading.Thread(target=_learn_lexicon, args=(prepared,), daemon=True)
        self._aligner.start()
        if self._parent:
            source, target = dictionaries(prepared.folder, prepared.languages)
            first = self._folder / FIRST_CHECKPOINT
            fine_tuning.write_first_checkpoint(self._parent, source.symbols, target.symbols, first)
        first_rehearsed = self._write_rehearsal(prepared, machine)
        seconds = self._seconds(prepared, machine, began)
        is_synthetic = bool(self.settings.get("teacher") or self.settings.get("back_translate"))
        settings = translation_settings(prepared, self._architecture, seconds, machine, self._parent, is_synthetic)
        if self._parent and self._keeps_general(self._parent, prepared):
            settings = rehearsal.careful_settings(settings, first_rehearsed, options.fairseq_flags)
        limit = 0 if options.goes_by_updates else seconds
        flags = user_code.with_absolute_user_dir(options.fairseq_flags)
        return command_of({**settings, "seed": self._data.seed}, limit, machine, flags)

    def finish(self) -> Outcome:
        """Make and score the model."""
        if self._aligner:
            self._aligner.join()
        is_same_parent = read_record(self._folder)["settings"].get("from") == self.settings["from"]
        return Finisher(self._folder, self._options, self._parent if is_same_parent else None).finish()

    def _prepared(self, machine: Machine, began: float) -> Prepared:
        options = self._options
        rehearsal.remove_rehearsal(self._folder / DATA)
        if options.data:
            return reuse.take_over(options.data, self._folder / DATA, self._parent)
        seconds = 60 * (options.minutes or USUAL_MINUTES[1])
        size = expected_size(self._parent, self._architecture, options.fairseq_flags, seconds, machine)
        tokens = tokens_in(seconds, machine, size)
        budget = Budget(tokens, machine.threads, options.minutes, began, limits=not options.goes_by_updates)
        labels = self._folder / LABELS
        folder = self._folder / DATA
        return prepare(self._data, folder, options.parent, options.teacher, budget, reuse=True, labels=labels)

    def _keeps_general(self, parent: SavedModel, prepared: Prepared) -> bool:
        """Tell whether the run is to keep what the parent knows. Of other languages, nothing is worth keeping."""
        return not self._options.forget and not has_other_languages(parent, prepared.languages)

    def _write_rehearsal(self, prepared: Prepared, machine: Machine) -> int | None:
        options = self._options
        if not (options.parent and self._parent and self._keeps_general(self._parent, prepared)):
            return None
        minutes = options.minutes or usual_minutes(prepared.target_tokens, machine)
        tokens = tokens_in(60 * minutes, machine, Size.of(self._parent.settings))
        if updates := overrides_in(options.fairseq_flags).max_update:
            by_updates = updates * rehearsal.USUAL_BATCH
            tokens = by_updates if options.goes_by_updates else min(tokens, by_updates)
        return rehearsal.write_rehearsal(
            self._parent, options.parent, prepared, tokens, self._data.seed, machine.threads
        )

    def _seconds(self, prepared: Prepared, machine: Machine, began: float) -> float:
        """Give the seconds that training may take."""
        if not self._options.minutes:
            seconds = 60 * usual_minutes(prepared.target_tokens, machine)
            if not self._options.goes_by_updates:
                log.info("Training for at most %d minutes on this corpus. --minutes changes that.", seconds / 60)
            return seconds
        scored = prepared.account.valid_pairs + prepared.account.test_pairs
        if self._parent:
            scored = 2 * (scored + prepared.account.valid_pairs) + GENERAL_PAIRS
        speed = ENGINE_SPEED if self._architecture == FAST and not self._has_own_encoder else FAIRSEQ_SPEED
        return run.seconds_left(self._options.minutes, began, scored / speed)


def _learn_lexicon(prepared: Prepared) -> None:
    """Learn the shortlist's lexicon while fairseq starts. The export does it again if this fails, and says why."""
    with suppress(ConvnmtError, OSError):
        lexicon_for(prepared.folder, prepared.languages, threads=1)

"""This is fairseq-train, with the same flags, for a run on a budget: python -m convnmt_plugin.training.launch

It ends at the update at which the budget is spent, where fairseq-train finishes the epoch. It validates and saves by
the share of the budget and not by epoch, and leaves notes on its progress in the working directory. The budget is
that of `--lr-scheduler convnmt_budget`, or else that of `--stop-time-hours` and `--max-update`.
"""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import torch
from fairseq import checkpoint_utils, metrics
from fairseq.tasks.translation import TranslationTask
from fairseq_cli import train
from torch.multiprocessing import ProcessRaisedException

import convnmt_plugin.registry  # noqa: F401  A spawned worker finds the package imported, so --user-dir does nothing.
from convnmt_plugin.registry.schedules import BudgetSchedule, of_first_worker
from convnmt_plugin.system import clock
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.training.progress import DIVERGED, TURNED_NAN, add_note, loss_against_untrained, read_notes

VALIDATIONS = 10
VALIDATION_SHARE = 0.03  # of the seconds, for the validations between the first and the last
SAVES = 100  # A whole run saves so often, but within the two limits below.
SOONEST_SAVE, LATEST_SAVE = 30, 500  # seconds
NOTE_SECONDS = 1.0
MOST_NOTES = 5000
NAN_ADVICE = f"{TURNED_NAN}. The last good checkpoint is kept. Start anew with a lower rate: -- --lr 1e-3"

fairseq_main, validate_and_save = train.main, train.validate_and_save


class Budget(NamedTuple):
    """All workers agree on how much of the budget is gone."""

    seconds: float
    spent: float  # This is a share, from 0 to 1.
    limit: float  # This is in seconds, and 0 if only updates count.

    @classmethod
    def of(cls, cfg: Any, trainer: Any) -> "Budget":
        """Read the budget from our schedule, or else from fairseq's own limits."""
        schedule = trainer.lr_scheduler
        if isinstance(schedule, BudgetSchedule):
            return cls(schedule.seconds, schedule.spent, schedule.cfg.budget_seconds)
        seconds = of_first_worker(trainer.cumulative_training_time())
        limit = 3600 * cfg.optimization.stop_time_hours
        parts = (seconds, limit), (trainer.get_num_updates(), cfg.optimization.max_update)
        return cls(seconds, max((gone / whole for gone, whole in parts if whole > 0), default=0.0), limit)


class AfterUpdate:
    """This takes the place of fairseq's `validate_and_save`, and decides by the budget when to call it."""

    def __init__(self) -> None:
        self.before: Budget | None = None
        self.validations: list[float] = []  # These are the seconds that each took.
        self.noted_at = clock.now()
        self.tokens = 0.0
        self.loss = 0.0

    def __call__(self, cfg: Any, trainer: Any, task: Any, batches: Any, subsets: Any, end_of_epoch: bool) -> Any:
        budget = Budget.of(cfg, trainer)
        if not budget.spent:
            return validate_and_save(cfg, trainer, task, batches, subsets, end_of_epoch)
        before = self.before or budget
        self.before = budget
        self._note_loss(trainer, budget)
        if budget.spent >= 1:
            cfg.optimization.max_update = trainer.get_num_updates()
        due = int(budget.spent * VALIDATIONS) > int(before.spent * VALIDATIONS) and self.can_validate(budget)
        started = clock.now()
        losses, stop = validate_and_save(cfg, trainer, task, batches, subsets, due)
        period = min(LATEST_SAVE, max(SOONEST_SAVE, budget.limit / SAVES))
        if losses[0] is not None:
            self.validations.append(of_first_worker(clock.now() - started))
            epochs = batches.epoch - 1 + batches.iterations_in_epoch / len(batches)
            _note(trainer, budget, valid_loss=_latest("valid")[0], epochs=epochs)
            metrics.reset_meters("valid")
            stop |= _has_diverged(task)
        elif budget.seconds // period > before.seconds // period:
            checkpoint_utils.save_checkpoint(cfg.checkpoint, trainer, batches, None)
        return losses, stop

    def can_validate(self, budget: Budget) -> bool:
        """Tell whether one more validation fits its share of the seconds, or the updates will run out before those."""
        if not (budget.limit and self.validations):
            return True
        longest = max(self.validations)
        has_spare_time = budget.seconds + longest < budget.spent * budget.limit
        return has_spare_time or sum(self.validations[1:]) + longest <= VALIDATION_SHARE * budget.seconds

    def _note_loss(self, trainer: Any, budget: Budget) -> None:
        loss, tokens = _latest("train")
        self.tokens += tokens
        self.loss += loss * tokens
        elapsed = clock.now() - self.noted_at
        is_due = trainer.get_num_updates() == 1 or elapsed >= max(NOTE_SECONDS, budget.limit / MOST_NOTES)
        if self.tokens and is_due:
            _note(
                trainer, budget, loss=self.loss / self.tokens, tokens_per_second=round(self.tokens / max(elapsed, 1e-3))
            )
            self.noted_at += elapsed
            self.tokens = self.loss = 0.0


def _note(trainer: Any, budget: Budget, **values: float) -> None:
    if trainer.data_parallel_rank == 0:
        note = {"seconds": budget.seconds, "spent": budget.spent, "updates": trainer.get_num_updates(), **values}
        add_note(Path(), {name: round(value, 4) for name, value in note.items()})


def _has_diverged(task: Any) -> bool:
    """Tell whether a translator has only ever been far worse than at its start, so that going on would waste time."""
    if not isinstance(task, TranslationTask):
        return False
    return of_first_worker(loss_against_untrained(read_notes(Path()), len(task.target_dictionary))) > DIVERGED


def _latest(phase: str) -> tuple[float, float]:
    """Give the loss and the tokens of the last update, or of the last whole validation."""
    meters = metrics.get_meters(phase)
    loss = meters.get("nll_loss") or meters.get("loss")
    if not loss or loss.val is None:  # an update that fp16 skipped
        return 0.0, 0.0
    return float(loss.avg if phase == "valid" else loss.val), float(meters["wpb"].val) if phase == "train" else 0.0


def main(cfg: Any) -> None:
    """Train in one worker. Spawned workers find this function by its name."""
    torch.set_flush_denormal(True)
    train.validate_and_save = AfterUpdate()
    fairseq_main(cfg)


def cli_main() -> None:
    """Train as the command line says, and end a failure with one line that names its cause."""
    train.main = main
    try:
        train.cli_main()
    except ConvnmtError as error:
        sys.exit(str(error))
    except FloatingPointError:
        sys.exit(NAN_ADVICE)
    except ProcessRaisedException as error:  # With several GPUs, a worker's error arrives as the text of a traceback.
        print(error, file=sys.stderr)
        raised = re.findall(r"(?m)^[\w.]*(?:Error|Exception): .*", str(error)) or ["a worker failed."]
        sys.exit(NAN_ADVICE if raised[-1].startswith("FloatingPointError") else raised[-1])


if __name__ == "__main__":
    cli_main()

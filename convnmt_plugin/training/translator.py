"""`convnmt train` prepares a corpus, trains a translator on a budget, exports it and reports on it."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from convnmt_plugin.nn.config import PRESETS
from convnmt_plugin.preparation.budget import Budget
from convnmt_plugin.preparation.parent import PARENT_SHORTLIST, adapted, has_other_languages, keep_shortlist
from convnmt_plugin.preparation.prepare import Prepared, fingerprint, prepare
from convnmt_plugin.preparation.splits import DataOptions
from convnmt_plugin.reports.run_page import sentence_to_map, write_report
from convnmt_plugin.reports.scores import Evaluation, score_translations
from convnmt_plugin.runtime.translator import Translator
from convnmt_plugin.store.model_folder import (
    CONFIG,
    FAST,
    TRANSLATOR,
    SavedModel,
    load_model,
    require_replaceable,
)
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import atomic_folder, read_json, write_json
from convnmt_plugin.system.lines import read_lines
from convnmt_plugin.training import export, fine_tuning, run
from convnmt_plugin.training.checkpoints import dictionaries
from convnmt_plugin.training.fairseq_flags import FIRST_CHECKPOINT, command_of, translation_settings
from convnmt_plugin.training.hyperparameters import USUAL_MINUTES, tokens_in, usual_minutes
from convnmt_plugin.training.machine import Machine
from convnmt_plugin.training.progress import DIVERGED, Note, loss_against_untrained, read_notes
from convnmt_plugin.training.run import Job, NothingLearned, TrainOptions
from convnmt_plugin.training.run_folder import DATA, LABELS, MODEL, SCORES
from convnmt_plugin.training.shortlist import lexicon_for

ENGINE_SPEED, FAIRSEQ_SPEED = 500, 30  # So many sentences are validated and scored in a second.
TRIAL_UPDATES = 50  # A shorter run is somebody's trial of the set-up, and is not expected to learn.
USELESS_BLEU = 1
FEWEST_PAIRS, FEW_PAIRS = 5, 1000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """A finished run has a model, a report, and scores by split."""

    model: Path
    report: Path
    scores: dict[str, Evaluation]
    before: Evaluation | None
    """A fine-tuned model's parent had this score on the validation set."""


def train(
    data: DataOptions, options: TrainOptions, folder: Path, started: float, watch: Callable[[], None]
) -> Outcome | Path | None:
    """Train a translator in `folder`, or resume there. `run.execute` explains the result."""
    parent = load_model(options.parent) if options.parent else None
    architecture = run.architecture_of(options, PRESETS, parent, FAST)

    def plan(machine: Machine, began: float) -> list[str]:
        tokens = tokens_in(60 * (options.minutes or USUAL_MINUTES[1]), machine)
        budget = Budget(tokens, machine.threads, options.minutes, began, limits=not options.goes_by_updates)
        prepared = prepare(
            data, folder / DATA, options.parent, options.teacher, budget, reuse=True, labels=folder / LABELS
        )
        if not parent and prepared.account.pairs_kept < FEWEST_PAIRS:
            raise ConvnmtError(
                f"Too few pairs are left to train on: {prepared.account.pairs_kept}. Bring thousands, "
                "or start --from a trained model. For a few fixed translations, use `convnmt translate --memory`."
            )
        _get_ready(prepared, architecture, parent, folder)
        if options.minutes:
            scored = prepared.account.valid_pairs * (2 if parent else 1) + prepared.account.test_pairs
            speed = ENGINE_SPEED if architecture == FAST else FAIRSEQ_SPEED
            seconds = run.seconds_left(options.minutes, began, scored / speed)
        else:
            seconds = 60 * usual_minutes(prepared.target_tokens, machine)
            if not options.goes_by_updates:
                log.info("Training for at most %d minutes on this corpus. --minutes changes that.", seconds / 60)
        is_synthetic = bool(options.teacher or data.back_translate)
        settings = translation_settings(prepared, architecture, seconds, machine, parent, is_synthetic)
        limit = 0 if options.goes_by_updates else seconds
        return command_of({**settings, "seed": data.seed}, limit, machine, options.fairseq_flags)

    settings = fingerprint(data, options.parent, options.teacher) | {"task": "translate", "arch": architecture}
    return run.execute(Job(settings, plan, lambda: _finish(folder, options, parent)), options, folder, started, watch)


def _get_ready(prepared: Prepared, architecture: str, parent: SavedModel | None, folder: Path) -> None:
    if architecture == FAST:
        lexicon_for(prepared.folder, prepared.languages)  # It is learned now, so that the budget allows for it.
    if parent:
        source, target = dictionaries(prepared.folder, prepared.languages)
        fine_tuning.write_first_checkpoint(parent, source.symbols, target.symbols, folder / FIRST_CHECKPOINT)


def _finish(folder: Path, options: TrainOptions, parent: SavedModel | None) -> Outcome:
    data = Prepared.load(folder / DATA)
    notes = read_notes(folder)
    if parent and not (data.folder / PARENT_SHORTLIST).exists():  # Data of format 1 may lack it.
        keep_shortlist(adapted(parent, data.languages), data.folder)

    def load(path: Path) -> Translator:
        return Translator.load(path, threads=options.threads)

    before = None
    if options.parent and parent and not has_other_languages(parent, data.languages):
        before = _evaluate(load(options.parent), data, "valid")
    require_replaceable(folder / MODEL, TRANSLATOR)
    # Only a model that passes the checks gets the name `model`.
    with atomic_folder(folder / MODEL) as draft:
        export.export([run.best_checkpoint(folder)], data.folder, draft)
        valid = _evaluate(load(draft), data, "valid")
        if options.parent and before and valid.bleu < before.bleu:
            log.warning(
                f"Fine-tuning lowered the validation BLEU from {before.bleu:.2f} to {valid.bleu:.2f}, so the model is "
                "the one of --from, unchanged. More pairs or more --minutes may help."
            )
            _replace_files(draft, options.parent)
            valid = before
        else:
            _check_learning(notes, data, valid)
    translator = load(folder / MODEL)
    scores = {"valid": valid}
    if data.account.test_pairs:
        scores["test"] = _evaluate(translator, data, "test")
    figures = {f"{split} {name}": value for split, each in scores.items() for name, value in _metrics(each).items()}
    write_json(folder / SCORES, figures)
    write_report(
        folder / "report.html",
        title=f"{' to '.join(translator.languages)}: {read_json(folder / MODEL / CONFIG)['architecture']}",
        counts=vars(data.account),
        notes=notes,
        scores=scores,
        before=before,
        alignment=translator.align(sentence_to_map(valid)),
    )
    return Outcome(folder / MODEL, folder / "report.html", scores, before)


def _evaluate(translator: Translator, data: Prepared, split: str) -> Evaluation:
    sources, references = (list(read_lines(file, "utf-8")) for file in data.files(split))
    return score_translations(sources, translator.translate(sources), references, translator.languages[1])


def _metrics(scores: Evaluation) -> dict[str, float]:
    return {"BLEU": scores.bleu, "chrF": scores.chrf}


def _replace_files(draft: Path, model: Path) -> None:
    for path in draft.iterdir():
        path.unlink()
    for name in (CONFIG, *read_json(model / CONFIG)["files"]):
        shutil.copyfile(model / Path(name).name, draft / Path(name).name)


def _check_learning(notes: list[Note], data: Prepared, valid: Evaluation) -> None:
    """Refuse a model that is worse than an untrained one, with advice that works in the same folder."""
    loss = loss_against_untrained(notes, data.vocabulary)
    is_useless = bool(notes) and notes[-1]["updates"] >= TRIAL_UPDATES and valid.bleu < USELESS_BLEU
    if loss > DIVERGED or (loss > 1 and is_useless):
        advice = "Run the command again with a lower rate, such as -- --lr 1e-3"
        if data.account.pairs_kept < FEW_PAIRS and loss <= DIVERGED:
            advice = f"{data.account.pairs_kept:,} training pairs are too few. Bring more, or start --from a model."
        raise NothingLearned(f"The validation loss is above an untrained model's, so no model was made. {advice}")
    if is_useless:
        log.warning("The model has learned next to nothing yet. Give it more --minutes, or more pairs.")

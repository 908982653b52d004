"""After training, a run makes its model of the best checkpoint, scores it, and writes its card and its report."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path

from convnmt_plugin.preparation.parent import PARENT_SHORTLIST, adapted, has_other_languages, keep_shortlist
from convnmt_plugin.preparation.prepare import Prepared
from convnmt_plugin.reports.run_page import SetScores, sentence_to_map, write_report
from convnmt_plugin.reports.scores import Evaluation
from convnmt_plugin.runtime.translator import Translator
from convnmt_plugin.store.card import CardScore
from convnmt_plugin.store.model_folder import (
    CONFIG,
    TRANSLATOR,
    SavedModel,
    count_parameters,
    file_of,
    load_model,
    require_replaceable,
    save_model,
    write_card,
)
from convnmt_plugin.system.files import atomic_folder, read_json, write_json
from convnmt_plugin.training import export, run
from convnmt_plugin.training.averaging import averaged, splitting_like
from convnmt_plugin.training.fairseq_flags import FIRST_CHECKPOINT
from convnmt_plugin.training.general_text import data_of_parent
from convnmt_plugin.training.origin import origin_of_data
from convnmt_plugin.training.progress import DIVERGED, Note, extent_of, loss_against_untrained, read_notes
from convnmt_plugin.training.run import NothingLearned, TrainOptions
from convnmt_plugin.training.run_folder import DATA, MODEL, SCORES
from convnmt_plugin.training.scored_sets import PairSet, Scorer, general_sets, own_sets, score_sets

TRIAL_UPDATES = 50  # A shorter run is somebody's trial of the set-up, and is not expected to learn.
USELESS_BLEU = 1
FEW_PAIRS = 1000
NOTABLE_LOSS = 3  # BLEU on general text
REPORT = "report.html"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """A finished run has a report, and scores of which the validation set's come first."""

    model: Path | None
    """A model with an encoder of the user's own has no folder, since a folder holds no code."""
    checkpoint: Path
    report: Path
    scores: list[SetScores]


class Finisher:
    """A finisher holds what the last steps of one run share."""

    def __init__(self, folder: Path, options: TrainOptions, parent: SavedModel | None) -> None:
        """`parent` is None for a run that began with an earlier version of a bundled model, which is gone."""
        self._folder = folder
        self._options = options
        self._parent = parent
        self._data = Prepared.load(folder / DATA)
        self._notes = read_notes(folder)
        self._origin = origin_of_data(self._data.folder)
        self._sets = own_sets(self._data)
        self._general: list[PairSet] = []
        self._before: Scorer | None = None
        languages = self._data.languages
        if parent and not (self._data.folder / PARENT_SHORTLIST).exists():  # Data of format 1 may lack it.
            keep_shortlist(adapted(parent, languages), self._data.folder)
        if options.parent and not (parent and has_other_languages(parent, languages)):
            if not parent:
                log.info("The bundled model has changed since this run began, and the run keeps its starting weights.")
            self._before = self._scorer(parent or self._starting_model())
            self._general = general_sets(
                languages, data_of_parent(options.parent, parent, languages) if parent else None
            )

    def finish(self) -> Outcome:
        """Make, check and score the model, and write all that tells of it."""
        checkpoint = run.best_checkpoint(self._folder)
        if extent := extent_of(self._notes, self._data.account.pairs_kept):
            log.info("%s Making and scoring the model.", extent)
        model = export.translator_in(checkpoint, self._data.folder)
        if self._before and not self._options.forget and (self._folder / FIRST_CHECKPOINT).exists():
            model = self._averaged(model)
        model = export.with_shortlist(model, self._data.folder, self._data.languages)
        if self._parent and self._before and not self._options.forget:
            model = splitting_like(model, self._parent, self._validated, self._before.evaluate(self._sets[0]).bleu)
        figures: dict[str, float] = {}
        if export.has_own_encoder(model.settings):
            saved_in = None
            scorer = self._scorer(model)
            _check_learning(self._notes, self._data, scorer.evaluate(self._sets[0]))
            scores = score_sets(self._sets, scorer, None)
            figures["parameters"] = count_parameters(model.weights)
        else:
            saved_in = self._folder / MODEL
            scorer, scores = self._save(model, saved_in)
        figures |= {f"{each.key} {name}": value for each in scores for name, value in each.figures().items()}
        write_json(self._folder / SCORES, figures)
        write_report(
            self._folder / REPORT,
            title=f"{' to '.join(scorer.translator.languages)}: {model.architecture}",
            counts=vars(self._data.account),
            notes=self._notes,
            scores=scores,
            alignment=scorer.translator.align(sentence_to_map(scores[0].after)),
        )
        self._warn_of_losses(scores)
        return Outcome(saved_in, checkpoint, self._folder / REPORT, scores)

    def _save(self, model: SavedModel, folder: Path) -> tuple[Scorer, list[SetScores]]:
        """Write the model with its card. Only one that passes the checks gets the name of `folder`."""
        require_replaceable(folder, TRANSLATOR)
        with atomic_folder(folder) as draft:
            save_model(model, draft)
            scorer = self._scorer(load_model(draft))  # It maps no file, since Windows could then not move the draft.
            valid = scorer.evaluate(self._sets[0])
            before = self._before and self._before.evaluate(self._sets[0])
            if self._before and before and valid.bleu < before.bleu:
                log.warning(
                    f"Fine-tuning lowered the validation BLEU from {before.bleu:.2f} to {valid.bleu:.2f}, so the model "
                    f"is the one of --from, unchanged. {advice_after(before.bleu)}"
                )
                model = self._put_parent_in(draft)
                scorer = self._before
                self._origin.method = "Fine-tuning did not help, so this is the parent, unchanged"
            else:
                _check_learning(self._notes, self._data, valid)
            scores = score_sets([*self._sets, *self._general], scorer, self._before)
            self._origin.scores = [CardScore(each.title, len(each.after.sources), each.figures()) for each in scores]
            self._origin.signature = valid.signature
            write_card(draft, model.weights, self._origin)
        return scorer, scores

    def _averaged(self, model: SavedModel) -> SavedModel:
        model, share = averaged(model, self._starting_model(), self._sets[0], self._scorer)
        if share < 1:
            self._origin.method = f"Fine-tuned, and averaged with {1 - share:.0%} of the parent's weights"
            log.info("The weights are %.0f%% the parent's, so that the model forgets less.", 100 * (1 - share))
        return model

    def _starting_model(self) -> SavedModel:
        return export.translator_in(self._folder / FIRST_CHECKPOINT, self._data.folder)

    def _put_parent_in(self, draft: Path) -> SavedModel:
        """Replace the files of a draft by the parent's."""
        for path in draft.iterdir():
            path.unlink()
        if not (self._parent and self._options.parent):
            start = self._starting_model()
            save_model(start, draft)
            return start
        config = read_json(self._options.parent / CONFIG)
        shutil.copyfile(self._options.parent / CONFIG, draft / CONFIG)
        for name in config["files"]:
            shutil.copyfile(file_of(self._options.parent, config, Path(name).name), draft / Path(name).name)
        return self._parent

    def _validated(self, model: SavedModel) -> Evaluation:
        return self._scorer(model).evaluate(self._sets[0])

    def _scorer(self, model: SavedModel) -> Scorer:
        return Scorer(Translator.from_saved(model, self._folder, threads=self._options.threads))

    def _warn_of_losses(self, scores: list[SetScores]) -> None:
        general = {each.key for each in self._general}
        for each in scores:
            if each.key in general and each.before and each.before.bleu - each.after.bleu > NOTABLE_LOSS:
                log.warning(
                    f"{each.title} fell from {each.before.bleu:.2f} to {each.after.bleu:.2f} BLEU. If such text "
                    "matters to you, add pairs of it with another --train."
                )


def advice_after(parent_bleu: float) -> str:
    """Say what to do about a fine-tuning that did not beat its parent's validation BLEU."""
    if round(parent_bleu) < 100:
        return "More pairs or more --minutes may help."
    return "No model can beat that score, as when --from is its own teacher. Pass --valid with real references."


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

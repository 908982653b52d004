"""A fine-tuned model is averaged with its starting weights (Wortsman et al. 2022), which undoes some forgetting."""

from collections.abc import Callable
from dataclasses import replace

from convnmt_plugin.reports.scores import Evaluation
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.training.scored_sets import PairSet, Scorer

SHARES = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)  # of the fine-tuned weights
KEPT_GAIN = 0.98  # of the gain in log-probability on the validation set
KEPT_BLEU_GAIN = 0.9  # by a model that splits long sentences where its parent did
MOST_PAIRS = 300


def averaged(
    tuned: SavedModel, start: SavedModel, valid: PairSet, scorer_of: Callable[[SavedModel], Scorer]
) -> tuple[SavedModel, float]:
    """Move the `tuned` weights back towards the `start` as far as the validation set allows, and give their share.

    The measure is the references' log-probability, since BLEU on a few hundred pairs moves by more than these steps.
    """
    rows = slice(None, None, (len(valid.sources) - 1) // MOST_PAIRS + 1)

    def likelihood(model: SavedModel) -> float:
        scores = scorer_of(model).translator.score(valid.sources[rows], valid.references[rows])
        return sum(each.score * each.subwords for each in scores if each.subwords)

    before = likelihood(start)
    best = likelihood(tuned)
    chosen = tuned, 1.0
    for share in SHARES:
        mean = mean_of(tuned, start, share)
        found = likelihood(mean)
        best = max(best, found)
        if found < best - (1 - KEPT_GAIN) * abs(best - before):
            break
        chosen = mean, share
    return chosen


def splitting_like(
    tuned: SavedModel, parent: SavedModel, scores_of: Callable[[SavedModel], Evaluation], parents_bleu: float
) -> SavedModel:
    """Let the model split long sentences where its parent did, unless that costs much of its gain in validation BLEU.

    The new pairs raise that limit, but a model learns to translate longer sentences whole only in their domain.
    One that drops the rest of a long sentence can gain BLEU by that, so it must not lose chrF, which weighs recall.
    """
    limit = parent.text.profile.longest
    if limit >= tuned.text.profile.longest:
        return tuned
    splitting = replace(tuned, text=replace(tuned.text, profile=replace(tuned.text.profile, longest=limit)))
    split = scores_of(splitting)
    whole = scores_of(tuned)
    keeps_gain = split.bleu - parents_bleu >= KEPT_BLEU_GAIN * (whole.bleu - parents_bleu)
    says_more = split.chrf > whole.chrf and split.bleu >= parents_bleu
    return splitting if keeps_gain or says_more else tuned


def mean_of(tuned: SavedModel, start: SavedModel, share: float) -> SavedModel:
    """Give the model whose weights are a `share` of the `tuned` ones, and for the rest those of the `start`."""
    weights = {name: share * weight + (1 - share) * start.weights[name] for name, weight in tuned.weights.items()}
    return replace(tuned, weights=weights)

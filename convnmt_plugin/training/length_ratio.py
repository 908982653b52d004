"""An export notes how long translations are in its model's languages, for the warning of a missing part."""

from dataclasses import replace
from pathlib import Path
from statistics import median

from convnmt_plugin.runtime.coverage import coverage_check
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.training.binarized import sentences_of

SAMPLED_PAIRS = 1000


def with_length_ratio(model: SavedModel, data: Path, languages: tuple[str, str]) -> SavedModel:
    """Measure the `length_ratio` of a model's profile on its training pairs. One with no lexicon stays as it is."""
    source, target = model.codecs()
    check = coverage_check(model, source, target)
    if check is None:
        return model
    sources, targets = (sentences_of(data, "train", languages, language, SAMPLED_PAIRS) for language in languages)
    ratios = [check.ratio(first[:-1], second[:-1]) for first, second in zip(sources, targets) if len(first) > 1]
    if not ratios:
        return model
    profile = replace(model.text.profile, length_ratio=round(median(ratios), 3))
    return replace(model, text=replace(model.text, profile=profile))

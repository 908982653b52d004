"""This module reads fairseq's checkpoints of our architectures, and averages their weights."""

import pickle
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from fairseq import checkpoint_utils
from fairseq.data import Dictionary

from convnmt_plugin.nn.config import ENCODER_PRESETS, PRESETS
from convnmt_plugin.registry.dictionaries import fits_dictionaries
from convnmt_plugin.registry.flags import with_flags
from convnmt_plugin.store.model_folder import Arrays
from convnmt_plugin.system.errors import ConvnmtError

ARCHITECTURES = {**PRESETS, **ENCODER_PRESETS}
TRAINING_SETTINGS = ("dropout", "conv_scaling", "bptt_steps", "initial_range")
"""Checkpoints of one model may differ in these, as those before and after fine-tuning do."""
ENCODER = "encoder."
State = dict[str, Any]


def load_state(path: Path) -> State:
    """Read a checkpoint, without running anything that it holds."""
    path.open("rb").close()  # so that an absent file is not called damaged
    try:
        state = checkpoint_utils.load_checkpoint_to_cpu(str(path))
        architecture = getattr(state["cfg"]["model"], "arch", None)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError, TypeError, AttributeError) as error:
        raise ConvnmtError(f"{path} is no whole fairseq checkpoint, or holds objects that could run code.") from error
    if architecture not in ARCHITECTURES:
        raise ConvnmtError(f"{path} has the architecture {architecture}, and convnmt takes only its own.")
    return state


def config_in(state: State) -> Any:
    """Give the config of a checkpoint's model."""
    return with_flags(ARCHITECTURES[state["cfg"]["model"].arch], state["cfg"]["model"])


def mean_weights(
    checkpoints: list[Path], first: State, model: Any, words: tuple[Dictionary, Dictionary], data: Path
) -> Arrays:
    """Average the weights that `model` has, over checkpoints that were trained with the dictionaries `words`.

    `first` is the state of the first checkpoint, and `data` the folder of the dictionaries.
    """
    weights: Arrays = {name: np.zeros(parameter.shape, np.float32) for name, parameter in model.named_parameters()}
    for i, path in enumerate(checkpoints):
        state = load_state(path) if i else first
        if _structure(state) != _structure(first):
            raise ConvnmtError(f"{path} and {checkpoints[0]} are different models, so they cannot be averaged.")
        stored = dict(state["model"])
        if not weights.keys() <= stored.keys():
            absent = min(weights.keys() - stored.keys())
            raise ConvnmtError(f"{path} has no weight {absent}. Has the model's code changed since it was trained?")
        has_shapes = all(stored[name].shape == total.shape for name, total in weights.items())
        if not (has_shapes and fits_dictionaries(state["cfg"]["model"], *words)):
            raise ConvnmtError(f"The dictionaries in {data} do not fit {path}. Name the data that it was trained on.")
        model.assumed_scaling = getattr(config_in(state), "conv_scaling", None)
        model.upgrade_state_dict_named(stored, "")  # This rescales convolutions that are stored in the other way.
        for name, total in weights.items():
            total += stored[name].float().numpy() / len(checkpoints)
    return weights


def own_encoder_buffers(
    checkpoint: Path, state: State, model: Any, words: tuple[Dictionary, Dictionary]
) -> dict[str, Any]:
    """Give what a checkpoint holds of the user's encoder besides its weights, if the encoder's code still fits it."""
    if not fits_dictionaries(state["cfg"]["model"], *words):
        return {}  # `mean_weights` names that fault.
    stored = {name.removeprefix(ENCODER): each for name, each in state["model"].items() if name.startswith(ENCODER)}
    built = model.encoder.state_dict()
    for name in sorted({*stored, *built}):
        is_in_both = name in stored and name in built
        if not is_in_both or getattr(stored[name], "shape", None) != getattr(built[name], "shape", None):
            raise ConvnmtError(
                f"{checkpoint} does not fit its encoder's code, at {ENCODER}{name}. Has the code changed? "
                "Name the --user-dir and the --data that it was trained with."
            )
    parameters = dict(model.encoder.named_parameters(remove_duplicate=False))
    return {name: each for name, each in stored.items() if name not in parameters}


def dictionaries(data: Path, languages: tuple[str, str]) -> tuple[Dictionary, Dictionary]:
    """Load the source's and the target's dictionary of binarized data."""
    source, target = (Dictionary.load(str(data / f"dict.{language}.txt")) for language in languages)
    return source, target


def _structure(state: State) -> dict[str, Any]:
    return {name: value for name, value in asdict(config_in(state)).items() if name not in TRAINING_SETTINGS}

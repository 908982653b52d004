"""A run that starts from given weights gets them as a checkpoint, for fairseq's `--finetune-from-model`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from convnmt_plugin.runtime.fairseq_search import torch_model
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.system.files import atomic_file
from convnmt_plugin.text.codec import UNKNOWN

SOURCE_ROWS = ("encoder.net.W.weight", "encoder.net.embed.W.weight", "encoder.net.embed_c.W.weight")
TARGET_ROWS = ("decoder.net.T.weight", "decoder.net.b_o", "decoder.net.W_o.weight", "decoder.net.W_o.bias")


def write_first_checkpoint(parent: SavedModel, source: list[str], target: list[str], path: Path) -> None:
    """Write the parent as a checkpoint, with a row for each word that the vocabularies have gained."""
    weights, random = dict(parent.weights), np.random.default_rng(0)
    for names, size in ((SOURCE_ROWS, len(source)), (TARGET_ROWS, len(target))):
        for name in (name for name in names if name in weights):
            old = weights[name]  # <unk> has learned to be an unlikely output, which suits a new word.
            new = old[UNKNOWN] + random.normal(0, old.std() / 2, (size - len(old), *old.shape[1:]))
            weights[name] = np.concatenate([old, new.astype(np.float32)])
    model = torch_model(replace(parent, weights=weights, source_vocabulary=source, target_vocabulary=target))
    write_checkpoint(model.state_dict(), parent.architecture, parent.settings, path)


def write_checkpoint(weights: dict[str, Any], architecture: str, settings: dict[str, Any], path: Path) -> None:
    """Write weights with the little else that fairseq expects of a checkpoint."""
    history = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {"best": None}, "num_updates": 0}
    state = {
        "model": {name: torch.as_tensor(weight) for name, weight in weights.items()},
        "cfg": {"model": Namespace(arch=architecture, **settings)},
        "optimizer_history": [history],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    with atomic_file(path) as file:
        torch.save(state, file)

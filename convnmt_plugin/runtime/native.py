"""This module drives the engine's search and its sentence vectors. It imports neither torch nor fairseq."""

import importlib
import logging
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from convnmt_plugin import __version__
from convnmt_plugin.runtime.search import LENGTH_A, LENGTH_B, LONGEST_SOURCE, Forced, Hypothesis, Sentences, behind
from convnmt_plugin.store.model_folder import FAST, SavedModel, Shortlist
from convnmt_plugin.store.weights import Arrays, restored

PRUNE = 1.5
"""A prefix whose log-probability is so far behind the best one's is dropped."""

LOOSER = 3
"""A search for several candidates prunes so many times later."""

ModelError = ValueError
"""The engine raises this when weights or tokens do not fit."""

log = logging.getLogger(__name__)


def engine() -> Any:
    """Import the extension module. Raise ImportError, with the reason, if there is none that fits."""
    try:
        module = importlib.import_module("_convnmt_engine")
    except ImportError as error:
        raise ImportError("it could not be built when convnmt was installed, which takes a C++17 compiler") from error
    if module.version != __version__:
        raise ImportError(f"it was built for convnmt {module.version}, and this is {__version__}")
    return module


def is_usable(otherwise: str) -> bool:
    """Say whether the engine can be used. If not, tell the user what happens `otherwise`."""
    try:
        engine()
    except ImportError as reason:
        log.warning("%s, many times slower than convnmt's engine would: %s.", otherwise, reason)
        return False
    return True


def check_towers(tensors: Arrays, settings: dict[str, Any]) -> None:
    """Raise ValueError unless the weights hold as many layers as the settings say."""
    for tower in ("cnn_a", "cnn_c"):
        layers = [f"{tower}.layers.{i}.conv.weight" for i in range(settings[f"{tower}_layers"])]
        if set(layers) != {name for name in tensors if name.startswith(tower) and name.endswith("conv.weight")}:
            raise ValueError(f"the weights do not hold the {len(layers)} layers of {tower}")


def embedder(weights: Arrays, settings: dict[str, Any], int8: bool = True, kernels: str = "") -> Any:
    """Build the engine's sentence encoder."""
    check_towers(weights, settings)
    return engine().Embedder(weights, settings["kernel_size"], int8, kernels or engine().kernels()[0])


class NativeSearch:
    """This search runs in the engine, by default in int8, with a shortlist and with pruning."""

    longest = LONGEST_SOURCE
    dictionary: Mapping[str, str] | None = None

    def __init__(
        self, model: SavedModel, int8: bool = True, shortlist: bool = True, prune: float = PRUNE, kernels: str = ""
    ) -> None:
        words = model.shortlist if shortlist else None
        words = words or Shortlist(np.zeros(0, np.int32), np.zeros((len(model.source_vocabulary), 0), np.int32))
        regrouped = _regrouped(restored(model.weights))
        tensors = {name: np.ascontiguousarray(array, np.float32) for name, array in regrouped.items()}
        sizes = len(tensors["embedding"]), len(tensors["output.weight"])
        if sizes != (len(model.source_vocabulary), len(model.target_vocabulary)):
            raise ValueError("the vocabulary does not fit the weights")
        check_towers(tensors, model.settings)
        if len(tensors.get("bend.up.weight", ())) != model.settings.get("readout_dim", 0):
            raise ValueError("the weights do not hold a read-out of readout_dim")
        kernels = kernels or engine().kernels()[0]
        kernel_size = model.settings["kernel_size"]
        self._model = engine().Model(tensors, words.common.tolist(), words.aligned, kernel_size, int8, kernels)
        self._prune = prune

    def translate(self, sources: Sentences, beam: int) -> list[Hypothesis]:
        return self._model.translate(sources, beam, self._prune, LENGTH_A, LENGTH_B)

    def alternatives(self, source: list[int], beam: int, count: int) -> list[Hypothesis]:
        """Pruning leaves too few, so the others come from a second search."""
        best = self._model.alternatives(source, beam, self._prune, LENGTH_A, LENGTH_B)[0]
        others = self._model.alternatives(source, count + 1, math.inf, LENGTH_A, LENGTH_B) if count > 1 else []
        return behind(best, others)[:count]

    def candidates(self, source: list[int], count: int) -> list[Hypothesis]:
        return self._model.alternatives(source, count, LOOSER * self._prune, LENGTH_A, LENGTH_B)

    def force(self, sources: Sentences, targets: Sentences, attention: bool) -> list[Forced]:
        results = self._model.force(sources, targets, attention)
        return [Forced(np.array(scores), np.reshape(weights, (len(scores), -1))) for scores, weights in results]


def can_run(model: SavedModel) -> bool:
    """Say whether the engine has all parts of `model`."""
    return model.architecture == FAST and model.settings.get("encoder_type", "conv") == "conv"


def search_for(model: SavedModel, exact: bool) -> NativeSearch:
    """Build the engine's search, with all of its shortcuts or with none."""
    return NativeSearch(model, int8=False, shortlist=False, prune=math.inf) if exact else NativeSearch(model)


def _regrouped(weights: Arrays) -> Arrays:
    """Arrange the weights of nn/fast.py as engine/model.h wants them, with the matrices grouped by input."""
    w = {name.split(".net.", 1)[-1]: array for name, array in weights.items()}
    hidden, d = w["W_0.weight"].shape
    query_h, query_g = np.split(w["W_d.weight"], [hidden], axis=1)
    gates_g, gates_c = np.split(w["gru.weight_ih"], [d], axis=1)
    out_h, out_c, out_g = np.split(w["W_r.weight"], [hidden, hidden + d], axis=1)
    channel = np.arange(d)
    angles = np.arange(LONGEST_SOURCE)[:, None] * 10_000.0 ** (-(channel - channel % 2) / d)
    return {
        **{name: array for name, array in w.items() if name.startswith(("cnn_", "bend."))},
        "embedding": w["W.weight"] * d**0.5,
        "positions": np.sin(angles + channel % 2 * (np.pi / 2)),
        "first_state.weight": w["W_0.weight"],
        "first_state.bias": w["W_0.bias"],
        "from_word.weight": np.vstack([query_g, gates_g, out_g]) * d**0.5,
        "from_word.bias": np.hstack([w["W_d.bias"], w["gru.bias_ih"], w["W_r.bias"]]),
        "from_state.weight": np.vstack([query_h, w["gru.weight_hh"], out_h]),
        "from_state.bias": np.pad(w["gru.bias_hh"], d),
        "from_context.weight": np.vstack([gates_c, out_c]),
        "from_context.bias": np.zeros(3 * hidden + d),
        "read_out.weight": w["norm.weight"],
        "read_out.bias": w["norm.bias"],
        "output.weight": w.get("T.weight", w["W.weight"]),
        "output.bias": w["b_o"],
    }

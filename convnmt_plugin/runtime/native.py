"""This module drives the engine's search and its sentence vectors. It imports neither torch nor fairseq."""

import importlib
import logging
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from convnmt_plugin import __version__
from convnmt_plugin.runtime.engine_parts import ENCODER_TYPES, Parts
from convnmt_plugin.runtime.search import LENGTH_A, LENGTH_B, Forced, Hypothesis, Sentences, behind, selection_of
from convnmt_plugin.store.model_folder import FAST, SavedModel
from convnmt_plugin.store.weights import Arrays
from convnmt_plugin.system.errors import ConvnmtError

PRUNE = 1.5
"""A prefix whose log-probability is so far behind the best one's is dropped."""

CAUTIOUS_PRUNE = 2.5
"""The paper's architectures prune only at this distance, since their BLEU is compared with fairseq's."""

KEPT_KILOBYTES = 32 * 1024
"""The products with target words' embeddings are kept until they take so much memory."""

GREEDY_LANES, BEAM_LANES = 5, 4
"""So many sentences share each step of a search. With more, their keys and words push each other out of the cache."""

WIDE = 256
"""A decoder this wide steps three times as many sentences, since its weights take more of the cache than they do."""

MOST_PREFIXES = 64
"""A step extends no more prefixes than this, unless one beam is wider."""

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


def chosen_kernels() -> str:
    """Name the kernels that run: those of the variable CONVNMT_KERNELS, or else the fastest that this CPU has."""
    available = engine().kernels()
    name = os.environ.get("CONVNMT_KERNELS") or available[0]
    if name not in available:
        raise ConvnmtError(f"CONVNMT_KERNELS is {name!r}, and this CPU can run only {', '.join(available)}.")
    return name


def embedder(weights: Arrays, settings: dict[str, Any], int8: bool = True, kernels: str = "") -> Any:
    """Build the engine's sentence encoder. It goes on reading the table of words where that lies."""
    check_towers(weights, settings)
    return engine().Embedder(weights, settings["kernel_size"], int8, kernels or chosen_kernels())


class NativeSearch:
    """This search runs in the engine, by default in int8, with a shortlist and with pruning."""

    def __init__(
        self,
        model: SavedModel,
        int8: bool = True,
        shortlist: bool = True,
        prune: float | None = None,
        kernels: str = "",
        length_limit: tuple[int, int] = (LENGTH_A, LENGTH_B),
    ) -> None:
        """Build the model from its weights, which may be mapped. A model that selects its vocabulary always does."""
        parts = Parts(model)
        parts.numbers["kept_kilobytes"] = KEPT_KILOBYTES
        words = None
        if model.search.select_vocabulary or (shortlist and model.shortlist):
            selection = selection_of(model)
            words = engine().Shortlist(selection.common.tolist(), selection.aligned)
        self.kernels = kernels or chosen_kernels()
        self.longest = parts.longest
        self.dictionary: Mapping[str, str] | None = model.dictionary if model.search.replace_unk else None
        self._model = engine().Model(parts.tensors, parts.numbers, words, int8, self.kernels)
        usual_prune = PRUNE if model.architecture == FAST else CAUTIOUS_PRUNE
        self._prune = usual_prune if prune is None else prune
        self._is_wide = model.settings["hidden_dim"] >= WIDE
        self._settings = model.search
        self._length_limit = length_limit

    def translate(self, sources: Sentences, beam: int) -> list[Hypothesis]:
        """Search for each source's best translation."""
        return [best for (best,) in self._search(sources, beam, self._prune, 1)]

    def alternatives(self, source: list[int], beam: int, count: int) -> list[Hypothesis]:
        """Give at most `count` translations. Pruning leaves too few, so all but the best come from a second search."""
        (best,) = self.translate([source], beam)
        others = self._search([source], count + 1, math.inf, count + 1)[0] if count > 1 else []
        return behind(best, others)[:count]

    def candidates(self, source: list[int], count: int) -> list[Hypothesis]:
        """Give at most `count` translations, best first, from one quick search with so wide a beam."""
        return self._search([source], count, LOOSER * self._prune, count)[0]

    def force(self, sources: Sentences, targets: Sentences, attention: bool) -> list[Forced]:
        """Run the decoder along each target."""
        results = self._model.force(sources, targets, attention)
        return [Forced(np.array(scores), np.reshape(weights, (len(scores), -1))) for scores, weights in results]

    def _search(self, sources: Sentences, beam: int, prune: float, count: int) -> list[list[Hypothesis]]:
        options = engine().SearchOptions(
            beam=beam,
            prune=prune,
            length_a=self._length_limit[0],
            length_b=self._length_limit[1],
            word_penalty=self._settings.word_penalty,
            allows_unknown=self._settings.replace_unk,
            unknown_offset=self._settings.unk_offset,
            lanes=self._lanes(beam),
        )
        return self._model.search(sources, options, count)

    def _lanes(self, beam: int) -> int:
        lanes = GREEDY_LANES if beam == 1 else BEAM_LANES
        if self._is_wide:
            lanes *= 3
        return max(1, min(lanes, MOST_PREFIXES // max(1, beam)))


def can_run(model: SavedModel) -> bool:
    """Say whether the engine has all parts of `model`. It lacks those that a user wrote."""
    return model.settings.get("encoder_type", "conv") in ENCODER_TYPES


def search_for(model: SavedModel, exact: bool) -> NativeSearch:
    """Build the engine's search, with all of its shortcuts or with none."""
    return NativeSearch(model, int8=False, shortlist=False, prune=math.inf) if exact else NativeSearch(model)

"""A stored model of any architecture is regrouped into the parts that engine/model.h is built from."""

from dataclasses import asdict
from typing import Any

import numpy as np

from convnmt_plugin.nn.config import PRESETS, ModelConfig
from convnmt_plugin.runtime.search import LONGEST_SOURCE
from convnmt_plugin.store.model_folder import FAST, SavedModel
from convnmt_plugin.store.weights import SCALE, Arrays, restored

DIRECTIONS = {"lstm": 1, "bilstm": 2}
ENCODER_TYPES = {"conv", "conv_one_tower", "pooling", *DIRECTIONS}
POOLING_WINDOW = 5


class Parts:
    """These named arrays and numbers describe one model to the engine.

    Large arrays pass as they are stored, so mapped ones stay in their file. The engine checks every shape, and this
    class raises KeyError or ValueError unless the stored weights are just those that the settings ask for.
    """

    def __init__(self, model: SavedModel) -> None:
        self.tensors: Arrays = {}
        self.numbers: dict[str, float] = {}
        self._settings: dict[str, Any] = asdict(ModelConfig()) | asdict(PRESETS[model.architecture]) | model.settings
        self._stored = {name.split(".net.", 1)[-1]: array for name, array in model.weights.items()}
        self._unused = {name for name in self._stored if not name.endswith(SCALE)}
        self._width = self._settings["embed_dim"]
        self._is_fast = model.architecture == FAST
        self.longest = LONGEST_SOURCE
        self._encoder()
        if self._is_fast:
            self._fast_decoder()
        else:
            self._decoder()
        self.numbers |= {"longest": self.longest, "kernel_size": self._settings["kernel_size"]}
        if self._unused:
            raise ValueError(f"the settings have no place for the weights of {min(self._unused)}")
        sizes = self.tensors["keys.words"].shape[:1] + self.tensors["output.weight"].shape[:1]
        if sizes != (len(model.source_vocabulary), len(model.target_vocabulary)):
            raise ValueError("the vocabulary does not fit the weights")

    def _encoder(self) -> None:
        kind = self._settings["encoder_type"]
        if self._is_fast and kind == "conv":
            for tower, branch in (("cnn_a", "keys"), ("cnn_c", "values")):
                self._embedding("", branch)
                self._pre_norm_tower(tower, branch)
        elif kind in DIRECTIONS:
            self._words("embed.", "keys")
            self._recurrent(DIRECTIONS[kind])
        elif kind == "pooling":
            self._embedding("embed.", "keys")
            self._embedding("embed.", "values")
            self.numbers |= {"keys.window": POOLING_WINDOW, "values.window": 1}
        else:
            self._embedding("embed.", "keys")
            self._tanh_tower("cnn_a", "keys")
            if kind == "conv":
                self._embedding("embed." if self._settings["tower_embeddings"] == "shared" else "embed_c.", "values")
                self._tanh_tower("cnn_c", "values")

    def _words(self, prefix: str, branch: str) -> None:
        table = "embed.W.weight" if self._settings["tied_embeddings"] == "all" else f"{prefix}W.weight"
        if self._stored[table].shape[1:] != (self._width,):
            raise ValueError(f"{table} has the wrong shape")
        self._pass(table, f"{branch}.words", self._width**0.5 if self._is_fast else 1)

    def _embedding(self, prefix: str, branch: str) -> None:
        self._words(prefix, branch)
        if self._is_fast:
            channel = np.arange(self._width)
            angles = np.arange(self.longest)[:, None] * 10_000.0 ** (-(channel - channel % 2) / self._width)
            self.tensors[f"{branch}.positions"] = np.sin(angles + channel % 2 * (np.pi / 2)).astype(np.float32)
            return
        self.longest = min(self.longest, self._settings["position_count"])
        if self._settings["positions"] == "learned":
            self.tensors[f"{branch}.positions"] = self._take(f"{prefix}P.weight")[: self.longest]

    def _pre_norm_tower(self, tower: str, branch: str) -> None:
        self._pass_layer(f"{tower}.leave", f"{branch}.leave")
        for i in range(self._settings[f"{tower}_layers"]):
            self._pass_layer(f"{tower}.layers.{i}.norm", f"{branch}.layers.{i}.norm")
            self._pass_layer(f"{tower}.layers.{i}.conv", f"{branch}.layers.{i}.conv")

    def _tanh_tower(self, tower: str, branch: str) -> None:
        depth = self._settings[f"{tower}_layers"]
        channels = self._settings[f"{tower}_dim"] or self._width
        factor = channels**-0.5 if self._settings["conv_scaling"] == "stored" else 1
        self.numbers[f"{branch}.skips"] = {"all": depth, "below_top": depth - 1, "none": 0}[self._settings["skips"]]
        for i in range(depth):
            self._pass_layer(f"{tower}.layers.{i}.conv", f"{branch}.layers.{i}.conv", factor)
        if channels != self._width:
            self._pass_layer(f"{tower}.enter", f"{branch}.enter")
            self._pass_layer(f"{tower}.leave", f"{branch}.leave")

    def _recurrent(self, directions: int) -> None:
        self._pass_layer("leave", "keys.leave")
        self.numbers["keys.directions"] = directions
        for i in range(directions):
            for layer in range(self._settings["rnn_layers"]):
                self._plain_cell(f"directions.{i}.lstm.{{}}_l{layer}", f"keys.{i}.{layer}", is_lstm=True)

    def _fast_decoder(self) -> None:
        """Regroup the decoder of nn/fast.py by its inputs: the word g, the state h and the context c."""
        d, hidden, take = self._width, self._settings["hidden_dim"], self._take
        query_h, query_g = np.split(take("W_d.weight"), [hidden], axis=1)
        gates_g, gates_c = np.split(take("gru.weight_ih"), [d], axis=1)
        out_h, out_c, out_g = np.split(take("W_r.weight"), [hidden, hidden + d], axis=1)
        word_bias = np.hstack([take("gru.bias_ih"), take("W_d.bias"), take("W_r.bias")])
        self._map("from_word", np.vstack([gates_g, query_g, out_g]) * d**0.5, word_bias)
        state_bias = np.pad(take("gru.bias_hh"), (0, d))
        self._map("cells.0.from_state", np.vstack([take("gru.weight_hh"), query_h]), state_bias)
        self._map("cells.0.from_input", np.vstack([gates_c, out_c]))
        self._map("read_out", out_h)
        self.numbers["cells.0.is_lstm"] = False
        self.numbers["attention_scale"] = float(1 / np.sqrt(np.float32(d)))
        self._pass_layer("W_0", "first_state")
        self._pass_layer("norm", "norm")
        if self._settings["readout_dim"]:
            for name in ("bend.norm", "bend.up", "bend.down"):
                self._pass_layer(name, name)
        source_table = "W.weight" if self._settings["encoder_type"] == "conv" else "embed.W.weight"
        table = "T.weight" if "T.weight" in self._stored else source_table
        self._pass(table, "target_words")
        self._pass(table, "output.weight")
        self._pass("b_o", "output.bias")

    def _decoder(self) -> None:
        """Regroup the first layer of nn/decoder.py by its inputs, and pass the rest as it is."""
        d, take = self._width, self._take
        is_lstm = self._settings["decoder_cell"] == "lstm"
        gates_g, gates_c = np.split(take("rnn.cells.0.weight_ih"), [d], axis=1)
        query_g = np.eye(gates_g.shape[1], dtype=np.float32)  # The query adds g as it is.
        word_bias = np.hstack([take("rnn.cells.0.bias_ih"), take("W_d.bias")])
        from_state = np.vstack([take("rnn.cells.0.weight_hh"), take("W_d.weight")])
        self._map("from_word", np.vstack([gates_g, query_g]), word_bias)
        self._map("cells.0.from_state", from_state, np.pad(take("rnn.cells.0.bias_hh"), (0, d)))
        self._map("cells.0.from_input", gates_c)
        self.numbers["cells.0.is_lstm"] = is_lstm
        self.numbers["attention_scale"] = self._settings["attention_scale"] or d**-0.5
        for i in range(1, self._settings["decoder_layers"]):
            self._plain_cell(f"rnn.cells.{i}.{{}}", f"cells.{i}", is_lstm)
        if self._settings["output_dim"]:
            self._pass_layer("read_out", "read_out")
        tied = self._settings["tied_embeddings"]
        table = "embed.W.weight" if tied == "all" else "T.weight"
        self._pass(table, "target_words")
        self._pass("W_o.weight" if tied == "none" else table, "output.weight")
        self._pass("W_o.bias", "output.bias")

    def _plain_cell(self, pattern: str, cell: str, is_lstm: bool) -> None:
        """Pass a cell that takes one input. `pattern` gives its stored names, from PyTorch's such as weight_ih."""
        self.numbers[f"{cell}.is_lstm"] = is_lstm
        for kind in ("weight", "bias"):
            self._pass(pattern.format(f"{kind}_ih"), f"{cell}.from_input.{kind}")
            self._pass(pattern.format(f"{kind}_hh"), f"{cell}.from_state.{kind}")

    def _pass(self, stored: str, name: str, factor: float = 1) -> None:
        """Hand a stored array over as it is. The engine multiplies it by `factor`."""
        self.tensors[name] = self._stored[stored]
        self.numbers[f"{name}.factor"] = factor
        if stored + SCALE in self._stored:
            self.tensors[name + SCALE] = self._stored[stored + SCALE]
        self._unused.discard(stored)

    def _pass_layer(self, stored: str, name: str, factor: float = 1) -> None:
        self._pass(f"{stored}.weight", f"{name}.weight", factor)
        self._pass(f"{stored}.bias", f"{name}.bias", factor)

    def _take(self, stored: str) -> np.ndarray:
        """Give a stored array in float32, to be regrouped."""
        self._unused.discard(stored)
        own = {name: self._stored[name] for name in (stored, stored + SCALE) if name in self._stored}
        return restored(own)[stored]

    def _map(self, name: str, weight: np.ndarray, bias: np.ndarray | None = None) -> None:
        self.tensors[f"{name}.weight"] = np.ascontiguousarray(weight)
        self.tensors[f"{name}.bias"] = np.zeros(len(weight), np.float32) if bias is None else bias

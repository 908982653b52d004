"""These models have random weights, and so need no training and no torch."""

from dataclasses import asdict, replace
from itertools import product

import numpy as np

from convnmt_plugin.nn.config import ModelConfig
from convnmt_plugin.store.model_folder import FAST, SavedModel, Shortlist
from convnmt_plugin.text.codec import SPECIALS, TextSettings
from convnmt_plugin.text.tokenizers import TokenizerSettings

TEXT = TextSettings(TokenizerSettings("x", "none"), TokenizerSettings("y", "none"), "none")
SIZES = [(16, 16, 3, 40, True, 32), (7, 5, 1, 9, True, 0), (37, 50, 5, 130, False, 21), (160, 160, 3, 300, True, 0)]


def random_model(d, hidden, k, words, tied, readout, seed=0):
    chance = np.random.default_rng(seed)
    shapes = {"encoder.net.W.weight": (words, d), "decoder.net.b_o": (words,)}
    layers = {"W_0": (hidden, d), "W_d": (d, hidden + d), "W_r": (d, hidden + 2 * d), "norm": (d,)}
    layers |= {"bend.norm": (d,), "bend.up": (readout, d), "bend.down": (d, readout)} if readout else {}
    layers = {f"decoder.net.{name}": shape for name, shape in layers.items()}
    for tower, depth in (("cnn_a", 2), ("cnn_c", 1)):
        layers[f"encoder.net.{tower}.leave"] = (d,)
        for i in range(depth):
            layers |= {f"encoder.net.{tower}.layers.{i}.conv": (d, k * d), f"encoder.net.{tower}.layers.{i}.norm": (d,)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    for side, inputs in (("ih", 2 * d), ("hh", hidden)):
        shapes |= {
            f"decoder.net.gru.weight_{side}": (3 * hidden, inputs),
            f"decoder.net.gru.bias_{side}": (3 * hidden,),
        }
    shapes |= {} if tied else {"decoder.net.T.weight": (words, d)}
    weights = {n: chance.normal(0, 1.5 / s[1] ** 0.5 if s[1:] else 1, s).astype(np.float32) for n, s in shapes.items()}
    weights["decoder.net.b_o"][2] = 2.5  # so that some translations end early, and some at the limit
    source, target = ([*SPECIALS, *(f"{mark}{i}" for i in range(4, words))] for mark in ("w", "w" if tied else "v"))
    shortlist = Shortlist(np.arange(4, 7, dtype=np.int32), chance.integers(0, words, (words, 2), np.int32))
    sizes = {"embed_dim": d, "hidden_dim": hidden, "kernel_size": k, "cnn_a_layers": 2, "cnn_c_layers": 1}
    return SavedModel(FAST, sizes | {"readout_dim": readout}, TEXT, source, target, weights, shortlist, None)


def random_paper_model(seed, words=60, **changes):
    """Make a model of `conv_encoder_gru` with these settings, and the weights that its PyTorch modules would have."""
    config = replace(ModelConfig(), **changes)
    d, hidden = config.embed_dim, config.hidden_dim
    shapes = _encoder_shapes(config, words)
    decoder = {"W_d.weight": (d, hidden), "W_d.bias": (d,), "W_o.bias": (words,)}
    gates = {"gru": 3, "lstm": 4}[config.decoder_cell] * hidden
    for i in range(config.decoder_layers):
        decoder |= _cell_shapes(f"rnn.cells.{i}.{{}}", gates, hidden if i else 2 * d, hidden)
    if config.output_dim:
        decoder |= {"read_out.weight": (config.output_dim, hidden), "read_out.bias": (config.output_dim,)}
    if config.tied_embeddings != "all":
        decoder["T.weight"] = (words, d)
    if config.tied_embeddings == "none":
        decoder["W_o.weight"] = (words, config.output_width)
    shapes = {f"encoder.net.{name}": shape for name, shape in shapes.items()}
    shapes |= {f"decoder.net.{name}": shape for name, shape in decoder.items()}
    chance = np.random.default_rng(seed)
    weights = {}
    for name, shape in shapes.items():
        is_table = name.endswith((".W.weight", ".P.weight", ".T.weight", "W_o.weight"))
        size = 0.5 if is_table else 1.2 / shape[1] ** 0.5 if shape[1:] else 0.2
        if ".conv." in name and config.conv_scaling == "stored":
            size *= shape[0] ** 0.5
        weights[name] = chance.standard_normal(shape, np.float32) * np.float32(size)
    weights["decoder.net.W_o.bias"][2:4] = 0.25 * config.output_width**0.5  # so that the end and <unk> both occur
    vocabulary = [*SPECIALS, *(f"w{i}" for i in range(4, words))]
    common = np.arange(4, words // 2, dtype=np.int32)
    shortlist = Shortlist(common, chance.integers(0, words, (words, 2), np.int32))
    return SavedModel("conv_encoder_gru", asdict(config), TEXT, vocabulary, vocabulary, weights, shortlist, None)


def _encoder_shapes(config, words):
    d, hidden, kind = config.embed_dim, config.hidden_dim, config.encoder_type
    shapes = {"embed.W.weight": (words, d)}
    if kind in ("lstm", "bilstm"):
        directions = 2 if kind == "bilstm" else 1
        for i, layer in product(range(directions), range(config.rnn_layers)):
            shapes |= _cell_shapes(f"directions.{i}.lstm.{{}}_l{layer}", 4 * hidden, hidden if layer else d, hidden)
        return shapes | {"leave.weight": (d, directions * hidden), "leave.bias": (d,)}
    is_separate = kind == "conv" and config.tower_embeddings == "separate"
    if is_separate and config.tied_embeddings != "all":
        shapes["embed_c.W.weight"] = (words, d)
    if config.positions == "learned":
        shapes |= {f"{name}.P.weight": (config.position_count, d) for name in ["embed", "embed_c"][: 1 + is_separate]}
    for tower in {"conv": ["cnn_a", "cnn_c"], "conv_one_tower": ["cnn_a"], "pooling": []}[kind]:
        channels = getattr(config, f"{tower}_dim") or d
        depth = getattr(config, f"{tower}_layers")
        layers = {f"layers.{i}.conv": (channels, config.kernel_size * channels) for i in range(depth)}
        if channels != d:
            layers |= {"enter": (channels, d), "leave": (d, channels)}
        for name, shape in layers.items():
            shapes |= {f"{tower}.{name}.weight": shape, f"{tower}.{name}.bias": shape[:1]}
    return shapes


def _cell_shapes(pattern, gates, inputs, hidden):
    shapes = {"weight_ih": (gates, inputs), "weight_hh": (gates, hidden), "bias_ih": (gates,), "bias_hh": (gates,)}
    return {pattern.format(name): shape for name, shape in shapes.items()}

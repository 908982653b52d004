"""Defines the settings that a model is built from. Each field is also a flag of fairseq-train."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any

from convnmt_plugin.system.errors import ConvnmtError

TWO_TOWERS = "conv"


def option(default: Any, help: str, least: float | None = None, choices: tuple[Any, ...] | None = None) -> Any:
    """Declare a setting, with its flag's help and the values that it may take."""
    return field(default=default, metadata={"help": help, "least": least, "choices": choices})


def flag_of(name: str) -> str:
    """Return the command-line flag of a setting."""
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Vocabularies:
    """Holds the sizes of both vocabularies, whether they are one, and the id of padding."""

    source: int
    target: int
    shared: bool = False
    pad: int = 1


@dataclass(frozen=True)
class TowerConfig:
    """All our models have these settings."""

    embed_dim: int = option(256, "width of embeddings, keys and values", least=1)
    cnn_a_layers: int = option(3, "layers of CNN-a, which gives the attention keys", least=1)
    cnn_c_layers: int = option(3, "layers of CNN-c, which gives the attention values", least=1)
    kernel_size: int = option(3, "tokens under each convolution; odd", least=1)
    dropout: float = option(0.2, "dropout probability", least=0)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, least, choices = getattr(self, each.name), each.metadata["least"], each.metadata["choices"]
            if least is not None and not value >= least:
                raise ConvnmtError(f"{flag_of(each.name)} must be at least {least}, not {value}.")
            if choices and value not in choices:
                raise ConvnmtError(f"{flag_of(each.name)} must be one of {', '.join(map(str, choices))}, not {value}.")
        if self.kernel_size % 2 == 0:
            raise ConvnmtError(f"--kernel-size must be odd, so that each window has a centre, not {self.kernel_size}.")
        if self.dropout >= 1:
            raise ConvnmtError(f"--dropout must be below 1, not {self.dropout}.")


@dataclass(frozen=True)
class TranslatorConfig(TowerConfig):
    """All our translators have these settings."""

    hidden_dim: int = option(256, "width of the decoder's state", least=1)
    encoder_type: str = option(TWO_TOWERS, "conv, conv_one_tower, pooling, lstm, bilstm, or one that you registered")


@dataclass(frozen=True)
class ModelConfig(TranslatorConfig):
    """Describes `conv_encoder_gru`. The defaults are the base architecture, and other values give the paper's."""

    cnn_a_dim: int = option(0, "channels of CNN-a; 0 for --embed-dim", least=0)
    cnn_c_dim: int = option(0, "channels of CNN-c; 0 for --embed-dim", least=0)
    tower_embeddings: str = option("separate", "whether the towers share W and P", choices=("separate", "shared"))
    positions: str = option("learned", "position embeddings", choices=("learned", "none"))
    position_count: int = option(1024, "rows of P, and so the longest source", least=1)
    skips: str = option("all", "tower layers that have a skip connection", choices=("all", "below_top", "none"))
    conv_scaling: str = option(
        "stored",
        "how convolutions learn sqrt(d) times slower: stored larger, or by a factor on the gradient. By default it "
        "follows the optimiser: gradient for sgd and nag, and stored for all others, which undo such a factor",
        choices=("stored", "gradient"),
    )
    rnn_layers: int = option(1, "layers of the lstm and bilstm encoders, each of --hidden-dim", least=1)
    attention_scale: float = option(0.0, "factor s on attention scores; 0 for 1/sqrt(--embed-dim)", least=0)
    decoder_cell: str = option("gru", "the decoder's cell", choices=("gru", "lstm"))
    decoder_layers: int = option(1, "layers of the decoder; the first one attends", least=1)
    output_dim: int = option(0, "width of a linear map before the softmax; 0 for no map", least=0)
    initial_range: float = option(0.05, "all weights but the convolutions' start uniform within it", least=0)
    bptt_steps: int = option(0, "cut back-propagation through the decoder after so many steps; 0 for never", least=0)
    tied_embeddings: str = option(
        "none", "the tables of words that are also the output layer", choices=("none", "decoder", "all")
    )

    @property
    def output_width(self) -> int:
        """The output layer takes features of this width."""
        return self.output_dim or self.hidden_dim


@dataclass(frozen=True)
class FastConfig(TranslatorConfig):
    """Describes `conv_encoder_gru_fast`."""

    readout_dim: int = option(0, "width of a feed-forward layer in the read-out; 0 for a tanh in its place", least=0)


@dataclass(frozen=True)
class PoolingConfig(TowerConfig):
    """Describes `conv_sentence_encoder`."""

    cnn_a_dim: int = option(48, "channels of CNN-a", least=1)
    cnn_c_dim: int = option(128, "channels of CNN-c", least=1)
    repeat_damping: float = option(0.0, "a token that stands n times in a text counts as n^(1 - this)", least=0)


_PAPER = ModelConfig(
    hidden_dim=512,
    cnn_a_dim=512,
    tower_embeddings="shared",
    skips="below_top",
    conv_scaling="gradient",
    attention_scale=1.0,
    output_dim=256,
    bptt_steps=25,
)
_WMT = replace(_PAPER, dropout=0.1)

PRESETS: dict[str, TowerConfig] = {
    "conv_encoder_gru": ModelConfig(),
    "conv_encoder_gru_fast": FastConfig(embed_dim=160, hidden_dim=160, dropout=0.1),
    "conv_encoder_gru_iwslt_de_en": replace(_PAPER, cnn_a_layers=6, cnn_c_layers=3),
    "conv_encoder_gru_wmt_en_ro": replace(_WMT, cnn_a_layers=8, cnn_c_layers=4),
    "conv_encoder_gru_wmt_en_de": replace(_WMT, cnn_a_layers=15, cnn_c_layers=5, decoder_layers=2, rnn_layers=2),
    "conv_encoder_gru_wmt_en_fr": replace(_WMT, cnn_a_layers=20, cnn_c_layers=5, decoder_layers=2, rnn_layers=2),
}

ENCODER_PRESETS: dict[str, PoolingConfig] = {
    "conv_sentence_encoder": PoolingConfig(embed_dim=256, cnn_a_layers=1, cnn_c_layers=2, dropout=0.0),
    "conv_sentence_encoder_large": PoolingConfig(
        embed_dim=384, cnn_a_dim=64, cnn_a_layers=2, cnn_c_dim=192, cnn_c_layers=3, dropout=0.0
    ),
}

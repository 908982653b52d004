"""Holds the encoders that `--encoder-type` chooses from."""

from __future__ import annotations

from dataclasses import Field
from typing import Any, Callable

import torch
from torch import Tensor, nn

from convnmt_plugin.nn.config import TWO_TOWERS, ModelConfig, Vocabularies
from convnmt_plugin.nn.contract import Encoder, Memory
from convnmt_plugin.nn.convolution import windows
from convnmt_plugin.nn.embedding import WordEmbedding, positions, source_embedding
from convnmt_plugin.nn.encoder_options import add_options
from convnmt_plugin.nn.towers import tanh_tower

EncoderFactory = Callable[[Any, Vocabularies], Encoder]
ENCODERS: dict[str, EncoderFactory] = {}


def register_encoder(name: str, **options: Field) -> Callable[[EncoderFactory], EncoderFactory]:
    """Return a decorator that offers a class or function of (config, vocabularies) as `--encoder-type name`.

    Each keyword, such as `gate_dim=option(64, "width of the gate")`, becomes a flag and an attribute of the config.
    """

    def register(factory: EncoderFactory) -> EncoderFactory:
        if name in ENCODERS:
            raise ValueError(f"An encoder named {name} is already registered.")
        add_options(name, options)
        ENCODERS[name] = factory
        return factory

    return register


class EmbeddingEncoder(Encoder):
    """This encoder starts from e_j, with or without positions."""

    def __init__(self, config: ModelConfig, words: Vocabularies) -> None:
        super().__init__()
        self.pad = words.pad
        self.max_length = config.position_count
        self.embed = source_embedding(config, words)

    def forward(self, tokens: Tensor) -> Memory:
        padding = tokens.eq(self.pad)
        return self.encode(self.embed(tokens, padding), padding)

    def encode(self, e: Tensor, padding: Tensor) -> Memory:
        """Make keys and values from the embeddings e [B, S, d]."""
        raise NotImplementedError


@register_encoder("conv_one_tower")
class OneTower(EmbeddingEncoder):
    """CNN-a gives both the keys and the values."""

    def __init__(self, config: ModelConfig, words: Vocabularies) -> None:
        super().__init__(config, words)
        self.cnn_a = tanh_tower(config, config.cnn_a_layers, config.cnn_a_dim)

    def encode(self, e: Tensor, padding: Tensor) -> Memory:
        z = self.cnn_a(e, padding)
        return Memory(z, z, padding)


class TwoTowers(EmbeddingEncoder):
    """One W, one P and one dropout mask serve both towers."""

    def __init__(self, config: ModelConfig, words: Vocabularies) -> None:
        super().__init__(config, words)
        self.cnn_a = tanh_tower(config, config.cnn_a_layers, config.cnn_a_dim)
        self.cnn_c = tanh_tower(config, config.cnn_c_layers, config.cnn_c_dim)

    def encode(self, e: Tensor, padding: Tensor) -> Memory:
        return Memory(self.cnn_a(e, padding), self.cnn_c(e, padding), padding)


class TwoSeparateTowers(TwoTowers):
    """CNN-c has a W and a P of its own."""

    def __init__(self, config: ModelConfig, words: Vocabularies) -> None:
        super().__init__(config, words)
        self.embed_c = source_embedding(config, words)

    def forward(self, tokens: Tensor) -> Memory:
        padding = tokens.eq(self.pad)
        z = self.cnn_a(self.embed(tokens, padding), padding)
        v = self.cnn_c(self.embed_c(tokens, padding), padding)
        return Memory(z, v, padding)


@register_encoder(TWO_TOWERS)
def two_towers(config: ModelConfig, words: Vocabularies) -> Encoder:
    """Make the paper's encoder, with the embeddings that `--tower-embeddings` chooses."""
    return {"shared": TwoTowers, "separate": TwoSeparateTowers}[config.tower_embeddings](config, words)


@register_encoder("pooling")
class Pooling(EmbeddingEncoder):
    """The keys are means over a window of embeddings, and the values are the embeddings."""

    WINDOW = 5

    def encode(self, e: Tensor, padding: Tensor) -> Memory:
        z = windows(e, padding, self.WINDOW).unflatten(2, (self.WINDOW, -1)).sum(2) / self.WINDOW
        return Memory(z, e, padding)


class LeftToRight(nn.Module):
    """This LSTM reads a sentence before its padding. Reordering, unlike packing, needs no lengths on the host."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        between = config.dropout if config.rnn_layers > 1 else 0
        self.lstm = nn.LSTM(config.embed_dim, config.hidden_dim, config.rnn_layers, batch_first=True, dropout=between)

    def turn(self, j: Tensor) -> Tensor:
        return j

    def forward(self, e: Tensor, padding: Tensor) -> Tensor:
        order = self.turn(positions(padding)).masked_fill(padding, e.size(1)).argsort(1)
        rows = torch.arange(len(e), device=e.device)[:, None]
        return self.lstm(e[rows, order])[0][rows, order.argsort(1)]


class RightToLeft(LeftToRight):
    """This LSTM starts at a sentence's last word."""

    def turn(self, j: Tensor) -> Tensor:
        return -j


@register_encoder("lstm")
class Recurrent(Encoder):
    """The outputs of LSTMs, mapped to the embeddings' width, are both keys and values."""

    DIRECTIONS: tuple[type[LeftToRight], ...] = (LeftToRight,)

    def __init__(self, config: ModelConfig, words: Vocabularies) -> None:
        super().__init__()
        self.pad = words.pad
        self.embed = WordEmbedding(config, words)
        self.directions = nn.ModuleList(direction(config) for direction in self.DIRECTIONS)
        self.leave = nn.Linear(len(self.DIRECTIONS) * config.hidden_dim, config.embed_dim)

    def forward(self, tokens: Tensor) -> Memory:
        padding = tokens.eq(self.pad)
        e = self.embed(tokens, padding)
        z = self.leave(torch.cat([read(e, padding) for read in self.directions], dim=2))
        return Memory(z, z, padding)


@register_encoder("bilstm")
class Bidirectional(Recurrent):
    """One LSTM reads forwards and one backwards."""

    DIRECTIONS = (LeftToRight, RightToLeft)


BUILT_IN_ENCODERS = frozenset(ENCODERS)

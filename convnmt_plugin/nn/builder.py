"""Puts a model together from its config."""

from __future__ import annotations

from dataclasses import asdict

from torch import Tensor, nn

from convnmt_plugin.nn.config import TWO_TOWERS, FastConfig, ModelConfig, TowerConfig, Vocabularies
from convnmt_plugin.nn.contract import Decoder, Encoder
from convnmt_plugin.nn.convolution import Convolution
from convnmt_plugin.nn.decoder import AttentionDecoder
from convnmt_plugin.nn.dropout import Dropout
from convnmt_plugin.nn.embedding import PositionalEmbedding, WordEmbedding, positions, sinusoids
from convnmt_plugin.nn.encoder_options import config_of, with_options
from convnmt_plugin.nn.encoders import ENCODERS
from convnmt_plugin.nn.fast import FastDecoder, FastEncoder, Table
from convnmt_plugin.system.errors import ConvnmtError


def build(config: TowerConfig, words: Vocabularies) -> tuple[Encoder, Decoder]:
    """Make the encoder and the decoder that `config` describes, with their first weights."""
    if isinstance(config, FastConfig):
        return _build_fast(config, words)
    assert isinstance(config, ModelConfig)
    require_encoder(config.encoder_type)
    encoder, decoder = ENCODERS[config.encoder_type](config, words), AttentionDecoder(config, words)
    for module in [*encoder.modules(), *decoder.modules()]:
        if isinstance(module, (nn.Embedding, nn.Linear, nn.RNNBase, nn.RNNCellBase)):
            for parameter in module.parameters():
                nn.init.uniform_(parameter, -config.initial_range, config.initial_range)
    if config.tied_embeddings != "none":
        _tie_embeddings(config, words, encoder, decoder)
    return encoder, decoder


def require_encoder(name: str) -> None:
    """Refuse an `--encoder-type` that nothing has registered."""
    if name not in ENCODERS:
        raise ConvnmtError(
            f"There is no --encoder-type {name}. Choose from {', '.join(sorted(ENCODERS))}, "
            "or pass the folder that registers it as --user-dir."
        )


def _tie_embeddings(config: ModelConfig, words: Vocabularies, encoder: Encoder, decoder: AttentionDecoder) -> None:
    if config.output_width != config.embed_dim:
        raise ConvnmtError(f"A table that is also the output layer needs --output-dim {config.embed_dim}, its width.")
    decoder.W_o.weight = decoder.T.weight
    if config.tied_embeddings == "decoder":
        return
    if not words.shared or not source_tables(encoder):
        raise ConvnmtError(
            "One table for both sides needs a joined dictionary and an encoder with our embeddings, "
            "so pass --share-decoder-input-output-embed instead."
        )
    for table in source_tables(encoder):
        table.weight = decoder.T.weight


def source_tables(encoder: Encoder) -> list[nn.Embedding]:
    """Return the encoder's tables of source words: one, or one for each tower."""
    kinds = (WordEmbedding, TableEmbedding, FastEncoder)
    return [module.W for module in encoder.modules() if isinstance(module, kinds)]


def _build_fast(config: FastConfig, words: Vocabularies) -> tuple[Encoder, Decoder]:
    target = Table(words.target, config.embed_dim)
    source = target if words.shared else Table(words.source, config.embed_dim)
    if config.encoder_type == TWO_TOWERS:
        return FastEncoder(config, words, source), FastDecoder(config, words, target)
    return _other_fast_encoder(config, words, source), FastDecoder(config, words, target)


def _other_fast_encoder(config: FastConfig, words: Vocabularies, table: Table) -> Encoder:
    """Build a registered encoder on the fast architecture's embeddings, so that only the encoder itself differs."""
    require_encoder(config.encoder_type)
    known = asdict(with_options(ModelConfig(), config.encoder_type))
    base = config_of("conv_encoder_gru", {name: value for name, value in asdict(config).items() if name in known})
    encoder = ENCODERS[config.encoder_type](base, words)
    for holder in list(encoder.modules()):
        for name, child in holder.named_children():
            if isinstance(child, WordEmbedding):
                kind = SinusoidalEmbedding if isinstance(child, PositionalEmbedding) else TableEmbedding
                setattr(holder, name, kind(table, config.dropout))
    if encoder.max_length == ModelConfig.position_count:  # That was the limit of the learned positions.
        encoder.max_length = Encoder.max_length
    return encoder


class TableEmbedding(nn.Module):
    """Computes e_j = Drop(W[x_j]), with the fast architecture's table."""

    def __init__(self, table: Table, dropout: float) -> None:
        super().__init__()
        self.W = table
        self.drop = Dropout(dropout)

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        return self.drop(self.W(x))


class SinusoidalEmbedding(TableEmbedding):
    """Computes e_j = Drop(W[x_j] + sinusoids(j))."""

    def forward(self, x: Tensor, padding: Tensor) -> Tensor:
        w = self.W(x)
        return self.drop(w + sinusoids(positions(padding), w.size(2)).to(w.dtype))


def hidden_matrices(encoder: Encoder, decoder: Decoder) -> list[nn.Parameter]:
    """Return the matrices between two hidden layers, which leaves out embeddings and the output layer."""
    kinds = (Convolution, nn.Linear, nn.RNNBase, nn.RNNCellBase)
    layers = [module for module in [*encoder.modules(), *decoder.modules()] if isinstance(module, kinds)]
    output = decoder.output_layer().weight
    return [p for layer in layers for p in layer.parameters() if p.dim() == 2 and p is not output]

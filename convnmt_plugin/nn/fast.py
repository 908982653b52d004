"""Holds `conv_encoder_gru_fast`. The engine in runtime/engine computes the same, and must follow every change."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convnmt_plugin.nn.config import FastConfig, Vocabularies
from convnmt_plugin.nn.contract import Decoded, Decoder, Encoder, Memory, OutputLayer, State
from convnmt_plugin.nn.dropout import Dropout
from convnmt_plugin.nn.embedding import positions, sinusoids
from convnmt_plugin.nn.fused.library import kernels_for
from convnmt_plugin.nn.fused.linear import Linear, linear
from convnmt_plugin.nn.fused.residual import residual_layer
from convnmt_plugin.nn.recurrence import attention_gru
from convnmt_plugin.nn.towers import pre_norm_tower

CONTEXT_AT_START = 0.5  # So much of the attended values reaches an untrained read-out unchanged.


class Table(nn.Embedding):
    """This embedding is used sqrt(d) times larger than it is stored, so that it can be the output layer too."""

    is_output_layer = False

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=self.embedding_dim**-0.5)

    def forward(self, input: Tensor) -> Tensor:
        """An output layer has a gradient for the whole table, to which a look-up need only add its few rows."""
        adds_rows = self.is_output_layer and kernels_for(self.weight) is not None
        return F.embedding(input, self.weight, sparse=adds_rows) * self.embedding_dim**0.5


class FastEncoder(Encoder):
    """Two pre-norm towers start from one table of words, with sinusoidal positions."""

    def __init__(self, config: FastConfig, words: Vocabularies, table: Table) -> None:
        super().__init__()
        d, k = config.embed_dim, config.kernel_size
        self.pad = words.pad
        self.W = table
        self.drop = Dropout(config.dropout)
        self.cnn_a = pre_norm_tower(d, config.cnn_a_layers, k, config.dropout)
        self.cnn_c = pre_norm_tower(d, config.cnn_c_layers, k, config.dropout)

    def forward(self, tokens: Tensor) -> Memory:
        padding = tokens.eq(self.pad)
        w = self.W(tokens)
        e = self.drop(w + sinusoids(positions(padding), w.size(2)).to(w.dtype))
        return Memory(self.cnn_a(e, padding), self.cnn_c(e, padding), padding)


class FeedForward(nn.Module):
    """Adds a pre-norm GELU layer's output to its input."""

    def __init__(self, d: int, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(d)
        self.up, self.down = nn.Linear(d, width), nn.Linear(width, d)
        self.drop = Dropout(dropout)

    def forward(self, r: Tensor) -> Tensor:
        if library := kernels_for(r):
            padding = r.new_zeros((), dtype=torch.bool)
            rows = r.flatten(0, -2)[:, None]
            return residual_layer(library, rows, padding, self.norm, self.up, self.down, self.drop).view(r.shape)
        return r + self.drop(self.down(F.gelu(self.up(self.norm(r)))))


class FastDecoder(Decoder):
    """A GRU attends once a step, and the read-out sees its state, the context and the previous word."""

    def __init__(self, config: FastConfig, words: Vocabularies, table: Table) -> None:
        super().__init__()
        d, hidden = config.embed_dim, config.hidden_dim
        self.T = table
        table.is_output_layer = True
        self.W_0 = Linear(d, hidden)
        self.W_d = nn.Linear(hidden + d, d)
        self.gru = nn.GRUCell(2 * d, hidden)
        self.W_r = Linear(hidden + 2 * d, d)
        # Words and logits share a table, so this path lets a new model copy a word, and soon translate one.
        self.W_r.weight.data[:, hidden : hidden + d].diagonal().add_(CONTEXT_AT_START)
        self.bend = FeedForward(d, config.readout_dim, config.dropout) if config.readout_dim else nn.Tanh()
        self.norm = nn.LayerNorm(d)
        self.b_o = nn.Parameter(torch.zeros(words.target))
        self.drop = Dropout(config.dropout)

    def initial_state(self, memory: Memory) -> State:
        real = (~memory.padding)[..., None].to(memory.values.dtype)
        return (torch.tanh(self.W_0((memory.values * (real / real.sum(1, keepdim=True))).sum(1))),)

    def forward(self, tokens: Tensor, memory: Memory, state: State) -> Decoded:
        """d_i = W_d [h_i; g_i];  c_i = attention(d_i);  h_{i+1} = GRU([g_i; c_i], h_i), with products regrouped."""
        gru, d = self.gru, self.T.embedding_dim
        query_h, query_g = self.W_d.weight.split([gru.hidden_size, d], 1)
        gates_g, gates_c = gru.weight_ih.split(d, 1)
        g = self.drop(self.T(tokens.T))
        of_word = linear(g, torch.cat([query_g, gates_g]), torch.cat([self.W_d.bias, gru.bias_ih]))
        from_state, state_bias = torch.cat([query_h, gru.weight_hh]), F.pad(gru.bias_hh, (d, 0))
        h, c, a = attention_gru(of_word, state[0], memory, from_state, state_bias, gates_c)
        r = self.norm(self.bend(self.W_r(torch.cat([h, c, g], dim=2))))
        return Decoded(self.drop(r).transpose(0, 1), a.transpose(0, 1).contiguous(), (h[-1],))

    def output_layer(self) -> OutputLayer:
        return OutputLayer(self.T.weight, self.b_o)

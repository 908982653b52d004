"""Holds the attention decoder of `conv_encoder_gru` and of the paper."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convnmt_plugin.nn.attention import Attention
from convnmt_plugin.nn.cells import Stack
from convnmt_plugin.nn.config import ModelConfig, Vocabularies
from convnmt_plugin.nn.contract import Decoded, Decoder, Memory, OutputLayer, State
from convnmt_plugin.nn.fused.library import kernels_for
from convnmt_plugin.nn.fused.linear import Linear, linear
from convnmt_plugin.nn.fused.recurrence import fused_steps


class AttentionDecoder(Decoder):
    """Each step attends with its state and the previous word, and feeds both word and context to its cell."""

    def __init__(self, config: ModelConfig, words: Vocabularies) -> None:
        super().__init__()
        d, hidden = config.embed_dim, config.hidden_dim
        self.s = config.attention_scale or d**-0.5
        self.span = config.bptt_steps or 1 << 30
        self.T = nn.Embedding(words.target, d)
        self.W_d = nn.Linear(hidden, d)
        self.rnn = Stack(config.decoder_cell, 2 * d, hidden, config.decoder_layers)
        self.read_out = Linear(hidden, config.output_dim) if config.output_dim else nn.Identity()
        self.W_o = nn.Linear(config.output_width, words.target)
        self.drop = nn.Dropout(config.dropout)

    def initial_state(self, memory: Memory) -> State:
        return self.rnn.zeros(memory.values)

    def forward(self, tokens: Tensor, memory: Memory, state: State) -> Decoded:
        words = self.drop(self.T(tokens))
        library = kernels_for(words) if len(self.rnn.cells) == 1 else None
        outputs: list[Tensor] = []
        weights = []
        for g in words.split(self.span, 1):
            if outputs:
                state = tuple(part.detach() for part in state)
            h, a, state = self._fused(library, g, memory, state) if library else self._steps(g, memory, state)
            outputs.append(h)
            weights.append(a)
        return Decoded(self.drop(self.read_out(torch.cat(outputs, 1))), torch.cat(weights, 1), state)

    def _steps(self, words: Tensor, memory: Memory, state: State) -> Decoded:
        attend = Attention(memory, self.s)
        outputs, weights = [], []
        for g in words.unbind(1):
            d = self.W_d(state[0]) + g
            c, a = attend(d)
            h, state = self.rnn(torch.cat([g, c], dim=1), state)
            outputs.append(h)
            weights.append(a)
        return Decoded(torch.stack(outputs, 1), torch.cat(weights, 1), state)

    def _fused(self, library: Any, words: Tensor, memory: Memory, state: State) -> Decoded:
        """Compute the same steps through the kernels, with the products regrouped by what they multiply."""
        cell: Any = self.rnn.cells[0]
        g = words.transpose(0, 1)
        gates_g, gates_c = cell.weight_ih.split(g.size(2), 1)
        of_word = torch.cat([g + self.W_d.bias, linear(g, gates_g, cell.bias_ih)], 2)
        from_state, state_bias = torch.cat([self.W_d.weight, cell.weight_hh]), F.pad(cell.bias_hh, (g.size(2), 0))
        steps = fused_steps(library, of_word, state, memory, self.s, from_state, state_bias, gates_c)
        return Decoded(steps.h.transpose(0, 1), steps.a.transpose(0, 1), steps.state)

    def output_layer(self) -> OutputLayer:
        return OutputLayer(self.W_o.weight, self.W_o.bias)

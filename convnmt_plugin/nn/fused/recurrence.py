"""Runs a decoder's loop of attention and one GRU or LSTM through kernels/recurrence.h."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor

from convnmt_plugin.nn.contract import Memory, State
from convnmt_plugin.nn.fused.library import struct
from convnmt_plugin.nn.fused.linear import linear_gradients

INPUTS = ("of_word", "z", "v", "padding", "from_state", "state_bias", "from_context")
STATES = ("H", "C", "A", "Q", "gates", "M")


class Steps(NamedTuple):
    """The loop gives these for each position i, and the state after the last."""

    h: Tensor  # h_{i+1} [T, B, n]
    c: Tensor  # c_i [T, B, d]
    a: Tensor  # a_i [T, B, S]
    state: State


def fused_steps(library: Any, of_word: Tensor, state: State, memory: Memory, s: float, *weights: Tensor) -> Steps:
    """Run the loop with the attention scale s. `attention_gru` explains `of_word` and the three `weights`.

    A state of two parts is an LSTM's, which has four gates where a GRU has three.
    """
    inputs = (of_word, memory.keys.float() * s, memory.values.float(), memory.padding, *weights)
    first_memory = state[1] if len(state) > 1 else None
    h, c, a, last_memory = _Recurrence.apply(library, state[0], first_memory, *(x.contiguous() for x in inputs))
    return Steps(h, c, a, (h[-1], last_memory)[: len(state)])


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, library: Any, h: Tensor, memory: Tensor | None, *inputs: Tensor) -> tuple[Tensor | None, ...]:
        of_word, z = inputs[:2]
        (T, B, _), (_, S, d), n = of_word.shape, z.shape, h.size(1)
        H, M = (None if first is None else _starting_with(first, T) for first in (h, memory))
        C, A, Q, gates = (z.new_empty(T, B, width) for width in (d, S, d, 4 * n))
        arrays = (*inputs, H, C, A, Q, gates, M)
        ctx.library, ctx.sizes = library, {"T": T, "B": B, "S": S, "d": d, "n": n}
        library.recurrence_forward(struct(**ctx.sizes, **dict(zip(INPUTS + STATES, arrays))))
        ctx.save_for_backward(*arrays)
        return H[1:], C, A, None if M is None else M[-1]  # type: ignore[index]

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_H: Tensor, d_C: Tensor, d_A: Tensor, d_last: Tensor | None) -> tuple[Tensor | None, ...]:
        saved = dict(zip(INPUTS + STATES, ctx.saved_tensors))
        d, n = ctx.sizes["d"], ctx.sizes["n"]
        h = saved["H"][:-1]
        d_word = torch.empty_like(saved["of_word"])
        d_offered = torch.empty_like(h) if d_last is None else None
        d_memory = None if d_last is None else d_last.clone(memory_format=torch.contiguous_format)
        d_h, d_z, d_v = (torch.zeros_like(x) for x in (h[0], saved["z"], saved["v"]))
        gradients = struct(
            d_H=d_H.contiguous(),
            d_C=d_C.clone(memory_format=torch.contiguous_format),
            d_A=d_A.contiguous(),
            d_word=d_word,
            d_offered=d_offered,
            d_scores=torch.empty_like(saved["A"]),
            d_h=d_h,
            d_z=d_z,
            d_v=d_v,
            d_memory=d_memory,
        )
        ctx.library.recurrence_backward(struct(**ctx.sizes, **saved), gradients)
        h, c, d_rows = h.flatten(0, 1), saved["C"].flatten(0, 1), d_word.flatten(0, 1)
        of_gates = linear_gradients(ctx.library, h, d_rows[:, :-n])
        of_last = linear_gradients(ctx.library, h, d_rows[:, -n:] if d_offered is None else d_offered.flatten(0, 1))
        d_from_state, d_state_bias = (torch.cat(parts) for parts in zip(of_gates, of_last))
        d_from_context, _ = linear_gradients(ctx.library, c, d_rows[:, d:])
        return None, d_h, d_memory, d_word, d_z, d_v, None, d_from_state, d_state_bias, d_from_context


def _starting_with(first: Tensor, steps: int) -> Tensor:
    states = first.new_empty(steps + 1, *first.shape, dtype=torch.float32)
    states[0] = first
    return states

"""Runs the loop of nn/recurrence.py through kernels/recurrence.h."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from convnmt_plugin.nn.fused.library import struct
from convnmt_plugin.nn.fused.linear import linear_gradients

INPUTS = ("of_word", "z", "v", "padding", "from_state", "state_bias", "from_context")
STATES = ("H", "C", "A", "Q", "gates")


class FusedRecurrence(torch.autograd.Function):
    """Takes the first state and the contiguous `INPUTS`, and returns the states, the contexts and the attention."""

    @staticmethod
    def forward(ctx: Any, library: Any, h: Tensor, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        of_word, z = inputs[:2]
        (T, B, _), (_, S, d), n = of_word.shape, z.shape, h.size(1)
        H = h.new_empty(T + 1, B, n)
        H[0] = h
        C, A, Q, gates = (h.new_empty(T, B, width) for width in (d, S, d, 4 * n))
        ctx.library, ctx.sizes = library, {"T": T, "B": B, "S": S, "d": d, "n": n}
        library.recurrence_forward(struct(**ctx.sizes, **dict(zip(INPUTS + STATES, (*inputs, H, C, A, Q, gates)))))
        ctx.save_for_backward(*inputs, H, C, A, Q, gates)
        return H[1:], C, A

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_H: Tensor, d_C: Tensor, d_A: Tensor) -> tuple[Tensor | None, ...]:
        saved = dict(zip(INPUTS + STATES, ctx.saved_tensors))
        d, n = ctx.sizes["d"], ctx.sizes["n"]
        h = saved["H"][:-1]
        d_word, d_offered = torch.empty_like(saved["of_word"]), torch.empty_like(h)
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
        )
        ctx.library.recurrence_backward(struct(**ctx.sizes, **saved), gradients)
        h, c, d_rows = h.flatten(0, 1), saved["C"].flatten(0, 1), d_word.flatten(0, 1)
        of_gates = linear_gradients(ctx.library, h, d_rows[:, :-n])
        of_offered = linear_gradients(ctx.library, h, d_offered.flatten(0, 1))
        d_from_state, d_state_bias = (torch.cat(parts) for parts in zip(of_gates, of_offered))
        d_from_context, _ = linear_gradients(ctx.library, c, d_rows[:, d:])
        return None, d_h, d_word, d_z, d_v, None, d_from_state, d_state_bias, d_from_context

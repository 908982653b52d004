"""Runs the fast decoder's loop over target positions, as one autograd function.

Autograd would make a gradient for every weight, key and value at every step. Here each is one product, after the loop.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from convnmt_plugin.nn.contract import Memory
from convnmt_plugin.nn.fused.library import kernels_for
from convnmt_plugin.nn.fused.recurrence import fused_steps
from convnmt_plugin.nn.precision import product_type


def attention_gru(
    of_word: Tensor, h: Tensor, memory: Memory, from_state: Tensor, state_bias: Tensor, from_context: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Return, for each position i: h_{i+1} [T, B, n], c_i [T, B, d] and a_i [T, B, S].

    of_word [T, B, d + 3n]: what g_i adds to the query and to the GRU's gates r, z and n, with their biases.
    from_state [d + 3n, n] and state_bias: the same for h_i.  from_context [3n, d]: c_i to the gates.
    """
    s = memory.keys.size(2) ** -0.5
    if library := kernels_for(of_word):
        return fused_steps(library, of_word, (h,), memory, s, from_state, state_bias, from_context)[:3]
    keys = memory.keys * s
    mask = keys.new_zeros(memory.padding.shape).masked_fill(memory.padding, -torch.inf)[:, None]
    inputs, dtype = (of_word, h, keys, memory.values, from_state, state_bias, from_context, mask), product_type(keys)
    with torch.autocast(keys.device.type, enabled=False):
        return _Recurrence.apply(*(x.to(dtype) for x in inputs))


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        of_word, h, z, v, from_state, state_bias, from_context, mask = inputs
        (T, B, _), (_, S, d), n = of_word.shape, z.shape, h.size(1)
        # What products read starts as zeros: at an odd width, a CPU's bfloat16 kernel multiplies the number
        # after a row by 0, and leftover bits there could be a NaN.
        H, C, A, Q = h.new_zeros(T + 1, B, n), h.new_zeros(T, B, d), h.new_zeros(T, B, S), h.new_zeros(T, B, d)
        gates, new, of_state = h.new_empty(T, B, 2 * n), h.new_empty(T, B, n), h.new_empty(T, B, d + 3 * n)
        H[0] = h
        for i in range(T):
            s = torch.addmm(state_bias, H[i], from_state.T, out=of_state[i])
            d_i = torch.add(s[:, :d], of_word[i, :, :d], out=Q[i])
            A[i] = torch.softmax(torch.baddbmm(mask, d_i[:, None], z.mT), dim=2)[:, 0]
            torch.bmm(A[i, :, None], v, out=C[i, :, None])
            x = torch.addmm(of_word[i, :, d:], C[i], from_context.T)
            reset, keep = torch.add(x[:, : 2 * n], s[:, d:-n], out=gates[i]).sigmoid_().chunk(2, 1)
            torch.addcmul(x[:, -n:], reset, s[:, -n:], out=new[i]).tanh_()
            torch.lerp(new[i], H[i], keep, out=H[i + 1])
        ctx.save_for_backward(z, v, from_state, from_context, H, C, A, Q, gates, new, of_state)
        return H[1:], C, A

    @staticmethod
    def backward(ctx: Any, d_H: Tensor, d_C: Tensor, d_A: Tensor) -> tuple[Tensor | None, ...]:
        z, v, from_state, from_context, H, C, A, Q, gates, new, of_state = ctx.saved_tensors
        d, n = z.size(2), H.size(2)
        d_word, d_state, d_scores = torch.zeros_like(of_state), torch.zeros_like(of_state), torch.zeros_like(A)
        d_C, d_h = d_C.clone(memory_format=torch.contiguous_format), torch.zeros_like(H[0])
        for i in reversed(range(len(C))):
            d_h += d_H[i]
            reset, keep = gates[i].chunk(2, 1)
            d_query, d_reset, d_keep, d_new = d_word[i].split([d, n, n, n], 1)
            kept = d_h * keep
            d_new.copy_(torch.ops.aten.tanh_backward(d_h - kept, new[i]))
            torch.mul(d_new, of_state[i, :, -n:], out=d_reset)
            torch.mul(d_h, H[i] - new[i], out=d_keep)
            d_word[i, :, d:-n] = torch.ops.aten.sigmoid_backward(d_word[i, :, d:-n], gates[i])
            d_a = torch.bmm(d_C[i].addmm_(d_word[i, :, d:], from_context)[:, None], v.mT)[:, 0]
            d_a.add_(d_A[i]).mul_(A[i])
            torch.addcmul(d_a, A[i], d_a.sum(1, keepdim=True), value=-1, out=d_scores[i])
            d_query.copy_(torch.bmm(d_scores[i, :, None], z)[:, 0])
            d_state[i, :, :-n] = d_word[i, :, :-n]
            torch.mul(d_new, reset, out=d_state[i, :, -n:])
            d_h = kept.addmm_(d_state[i], from_state)
        d_z, d_v = (torch.bmm(a.permute(1, 2, 0), b.transpose(0, 1)) for a, b in ((d_scores, Q), (A, d_C)))
        d_state = d_state.flatten(0, 1)
        d_from_context = d_word.flatten(0, 1)[:, d:].T @ C.flatten(0, 1)
        return d_word, d_h, d_z, d_v, d_state.T @ H[:-1].flatten(0, 1), d_state.sum(0), d_from_context, None

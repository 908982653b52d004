"""Computes a convolution over [B, S, d] through kernels/convolution.h."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from convnmt_plugin.nn.fused.library import address, struct


def convolution(library: Any, u: Tensor, padding: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Map u [B, S, d] to the same shape, by a weight [d, k*d] with an odd k. Padding counts as zeros."""
    if len(weight) != u.size(2):
        raise ValueError(f"A convolution of {len(weight)} channels cannot take {u.size(2)}.")
    return _Convolution.apply(library, u.contiguous(), padding.expand(u.shape[:2]).contiguous(), weight, bias)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, library: Any, u: Tensor, padding: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        out = torch.empty_like(u)
        library.convolution_forward(_layer(u, padding, weight, bias), address(out))
        ctx.library = library
        ctx.save_for_backward(u, padding, weight, bias)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        u, _, weight, bias = saved = ctx.saved_tensors
        d_out = d_out.contiguous()
        d_u, d_weight, d_bias = torch.empty_like(u), torch.zeros_like(weight), torch.zeros_like(bias)
        ctx.library.convolution_backward(_layer(*saved), *map(address, (d_out, d_u, d_weight, d_bias)))
        return (None, d_u, None, d_weight, d_bias)


def _layer(u: Tensor, padding: Tensor, weight: Tensor, bias: Tensor) -> Any:
    B, S, d = u.shape
    return struct(B=B, S=S, d=d, k=weight.size(1) // d, u=u, padding=padding, weight=weight, bias=bias)

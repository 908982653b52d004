"""Computes matrix products and linear layers through the kernels."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convnmt_plugin.nn.fused.library import address, kernels_for, matrix


def product(library: Any, a: Tensor, b: Tensor, start: Tensor | None = None) -> Tensor:
    """Return start + a b, without a gradient. A `start` with one axis is added to every row."""
    if a.size(1) != b.size(0):
        raise ValueError(f"A matrix of {tuple(a.shape)} cannot multiply one of {tuple(b.shape)}.")
    out = a.new_empty(a.size(0), b.size(1))
    start = None if start is None else start.contiguous().expand_as(out)
    library.product(matrix(a), matrix(b), matrix(start), matrix(out))
    return out


def linear_gradients(library: Any, x: Tensor, d_y: Tensor) -> tuple[Tensor, Tensor]:
    """Return the gradients of the weight and the bias that made y [N, m] of x [N, d]. Both have contiguous rows."""
    d_weight, d_bias = x.new_zeros(d_y.size(1), x.size(1)), x.new_zeros(d_y.size(1))
    library.add_linear_gradients(matrix(x), matrix(d_y), address(d_weight), address(d_bias))
    return d_weight, d_bias


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Compute what `torch.nn.functional.linear` does."""
    library = kernels_for(x)
    if library is None:
        return F.linear(x, weight, bias)
    return _Linear.apply(library, x.flatten(0, -2).contiguous(), weight, bias).view(*x.shape[:-1], -1)


class Linear(nn.Linear):
    """This linear layer trains through the kernels where it can."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, library: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.library = library
        ctx.save_for_backward(x, weight)
        return product(library, x, weight.T, bias)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        d_y = d_y.contiguous()
        return (None, product(ctx.library, d_y, weight), *linear_gradients(ctx.library, x, d_y))

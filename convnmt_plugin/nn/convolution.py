"""Computes convolutions over [B, S, d], as one matrix product with each token's window."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convnmt_plugin.nn.fused.convolution import convolution
from convnmt_plugin.nn.fused.library import kernels_for
from convnmt_plugin.nn.precision import product_type


def windows(u: Tensor, padding: Tensor, k: int) -> Tensor:
    """Return [u_{j-k//2} ; ... ; u_{j+k//2}] for each j, as [B, S, k*d], with zeros beyond each sentence's ends."""
    padded = F.pad(u.masked_fill(padding[..., None], 0), (0, 0, k // 2, k // 2))
    return torch.cat([padded[:, i : i + u.size(1)] for i in range(k)], dim=2)


class Convolution(nn.Module):
    """Computes Conv_k(u), with a weight [d, k*d] that starts uniform in ±1/sqrt(k·d)."""

    def __init__(self, d: int, k: int) -> None:
        super().__init__()
        self.k = k
        bound = (k * d) ** -0.5
        self.weight = nn.Parameter(torch.empty(d, k * d).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.empty(d).uniform_(-bound, bound))

    def used(self, parameter: Tensor) -> Tensor:
        """Turn a stored parameter into the one that the convolution applies."""
        return parameter

    def forward(self, u: Tensor, padding: Tensor) -> Tensor:
        weight, bias = self.used(self.weight), self.used(self.bias)
        if library := kernels_for(u):
            return convolution(library, u, padding, weight, bias)
        return F.linear(windows(u.to(product_type(u)), padding, self.k), weight, bias)


class StoredLarger(Convolution):
    """Stores its parameters sqrt(d) times larger. Adam undoes a factor on gradients, but not this one."""

    def __init__(self, d: int, k: int) -> None:
        super().__init__(d, k)
        self.weight.data *= d**0.5
        self.bias.data *= d**0.5

    def used(self, parameter: Tensor) -> Tensor:
        return parameter / len(parameter) ** 0.5


class ScaledGradient(Convolution):
    """As in the paper, the gradients of weight and bias, and not that of the input, are multiplied by 1/sqrt(d)."""

    def used(self, parameter: Tensor) -> Tensor:
        return _ScaleGradient.apply(parameter, len(parameter) ** -0.5)


class _ScaleGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, parameter: Tensor, factor: float) -> Tensor:
        ctx.factor = factor
        return parameter.view_as(parameter)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * ctx.factor, None

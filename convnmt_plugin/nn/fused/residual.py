"""Computes a pre-norm residual layer, u + Drop(Down(GELU(Conv_k(Norm(u))))), through kernels/residual.h."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from convnmt_plugin.nn.fused.library import address, struct

PARAMETERS = ("gain", "shift", "weight", "bias", "down_weight", "down_bias")


def residual_layer(
    library: Any, u: Tensor, padding: Tensor, norm: nn.LayerNorm, conv: Any, down: Any, drop: nn.Dropout
) -> Tensor:
    """Map u [B, S, d] to the same shape. `conv` has a weight [width, k*d] with an odd k, and `down` may be None."""
    (B, S, d), (width, window) = u.shape, conv.weight.shape
    dropout = float(drop.p) if drop.training else 0.0
    seed = int(torch.randint(1 << 32, ())) if dropout else 0
    sizes = {"B": B, "S": S, "d": d, "k": window // d, "width": width}
    settings = {**sizes, "seed": seed, "dropout": dropout, "epsilon": norm.eps}
    lowering = (None, None) if down is None else (down.weight, down.bias)
    parameters = (norm.weight, norm.bias, conv.weight, conv.bias, *lowering)
    return _Residual.apply(library, settings, u.contiguous(), padding.expand(B, S).contiguous(), *parameters)


class _Residual(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, library: Any, settings: dict, u: Tensor, padding: Tensor, *parameters: Tensor) -> Tensor:
        y = u.new_empty(settings["B"], settings["S"] + settings["k"] // 2, settings["width"])
        out = torch.empty_like(u)
        library.residual_forward(_layer(settings, u, padding, y, *parameters), address(out))
        ctx.library, ctx.settings = library, settings
        ctx.save_for_backward(u, padding, y, *parameters)
        return out

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, d_out: Tensor) -> tuple[Tensor | None, ...]:
        u, _, _, *parameters = saved = ctx.saved_tensors
        d_u = torch.empty_like(u)
        found = {f"d_{name}": None if x is None else torch.zeros_like(x) for name, x in zip(PARAMETERS, parameters)}
        gradients = struct(d_out=d_out.contiguous(), d_u=d_u, **found)
        ctx.library.residual_backward(_layer(ctx.settings, *saved), gradients)
        return (None, None, d_u, None, *found.values())


def _layer(settings: dict, u: Tensor, padding: Tensor, y: Tensor, *parameters: Tensor) -> Any:
    return struct(**settings, u=u, padding=padding, **dict(zip(PARAMETERS, parameters)), y=y)

"""Computes the output layer and the loss of nn/losses.py through kernels/loss.h."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from convnmt_plugin.nn.fused.library import struct

LARGEST_OUTPUT_LAYER = 1 << 23
"""Each thread keeps three copies of the layer, so one with more weights is left to PyTorch."""


class FusedLoss(torch.autograd.Function):
    """Takes the library and what the loss in PyTorch takes, and returns the same two sums."""

    @staticmethod
    def forward(ctx: Any, library: Any, *inputs: Any) -> tuple[Tensor, Tensor]:
        features, weight, bias, counts, targets, right_word, each_word = inputs
        if int(targets.min()) < 0 or int(targets.max()) >= len(weight):
            raise IndexError(f"A target lies outside the output layer's {len(weight)} words.")
        nll, spread = features.new_empty(2, len(targets))
        d_features = features.new_empty(features.shape)
        d_weight, d_bias = weight.new_zeros(weight.shape), bias.new_zeros(bias.shape)
        loss = struct(
            tokens=len(targets),
            words=len(weight),
            d=weight.size(1),
            right_word=float(right_word),
            each_word=float(each_word),
            features=features.contiguous(),
            weight=weight.contiguous(),
            bias=bias.contiguous(),
            counts=counts.contiguous(),
            targets=targets.contiguous(),
            nll=nll,
            spread=spread,
            d_features=d_features,
            d_weight=d_weight,
            d_bias=d_bias,
        )
        library.cross_entropy(loss)
        ctx.save_for_backward(d_features, d_weight, d_bias)
        all_nll, all_spread = nll.sum(), spread.sum() + len(targets) * counts.mul(counts.log()).sum()
        ctx.mark_non_differentiable(all_nll)
        return right_word * all_nll + each_word * all_spread, all_nll

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return (None, *(gradient * d_loss for gradient in ctx.saved_tensors), None, None, None, None)

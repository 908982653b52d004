"""The output layer and its loss in one pass."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from convnmt_plugin.nn.contract import OutputLayer

LOGITS_AT_ONCE = 1 << 20  # 4 MB, which stays in a CPU's cache


def smoothed_cross_entropy(
    features: Tensor, output: OutputLayer, targets: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """The summed loss and negative log-likelihood of features [N, d] and targets [N], as fairseq defines them.

    The [N, words] logits never exist at once: each chunk's gradients are taken while it is still in the cache.
    """
    learning = torch.is_grad_enabled()
    return _Loss.apply(features.float(), output.weight.float(), output.bias.float(), targets, smoothing, learning)


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, smoothing: float, learning: bool
    ) -> tuple[Tensor, Tensor]:
        each_word = smoothing / (len(weight) - 1)
        right_word = 1 - smoothing - each_word
        nll, spread = features.new_zeros(()), features.new_zeros(())
        d_features, d_weight, d_bias = torch.zeros_like(features), torch.zeros_like(weight), torch.zeros_like(bias)
        rows = max(128, LOGITS_AT_ONCE // len(weight))
        for x, y, d_x in zip(features.split(rows), targets[:, None].split(rows), d_features.split(rows)):
            log_p = torch.log_softmax(torch.addmm(bias, x, weight.T), dim=1)
            nll -= log_p.gather(1, y).sum()
            spread -= log_p.sum()
            if learning:
                d_logits = log_p.exp_().sub_(each_word).scatter_add_(1, y, x.new_full(y.shape, -right_word))
                torch.mm(d_logits, weight, out=d_x)
                d_weight.addmm_(d_logits.T, x)
                d_bias += d_logits.sum(0)
        ctx.save_for_backward(d_features, d_weight, d_bias)
        ctx.mark_non_differentiable(nll)
        return right_word * nll + each_word * spread, nll

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * d_loss for gradient in ctx.saved_tensors), None, None, None)

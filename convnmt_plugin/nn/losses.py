"""Computes the losses. That of translation runs the output layer in the same pass."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from convnmt_plugin.nn.contract import OutputLayer
from convnmt_plugin.nn.fused.library import kernels_for
from convnmt_plugin.nn.fused.loss import LARGEST_OUTPUT_LAYER, FusedLoss
from convnmt_plugin.nn.precision import product_type

LOGITS_AT_ONCE = 1 << 20  # 4 MB, which stays in a CPU's cache
RANKING_SCALE, RANKING_MARGIN = 20.0, 0.2


def smoothed_cross_entropy(
    features: Tensor, output: OutputLayer, targets: Tensor, smoothing: float
) -> tuple[Tensor, Tensor]:
    """Sum the loss and the negative log-likelihood of features [N, d] and targets [N], as fairseq defines them.

    The [N, words] logits never exist at once: each chunk's gradients are taken while it is still in the cache.
    Of a sampled output layer, in which each target counts once, both sums over the vocabulary are unbiased estimates.
    """
    weight, bias, learning = output.weight, output.bias.float(), torch.is_grad_enabled()
    counts = torch.ones_like(bias) if output.stands_for is None else output.stands_for
    each_word = smoothing / (round(counts.sum().item()) - 1)
    inputs = (bias + counts.log(), counts, targets, 1 - smoothing - each_word, each_word)
    library = kernels_for(weight)
    if library and len(targets) and weight.numel() <= LARGEST_OUTPUT_LAYER:
        return FusedLoss.apply(library, features.float(), weight, *inputs)
    products = product_type(bias)
    with torch.autocast(features.device.type, enabled=False):
        features, weight = features.to(products), weight.to(products)
        return _Loss.apply(features, weight, *inputs, learning)


def sample_words(sure: Tensor, words: int, more: int) -> tuple[Tensor, Tensor]:
    """Return the ids in `sure` and `more` random other ones, in order, and for how many words each stands."""
    stands_for = torch.zeros(words, device=sure.device).index_fill_(0, sure, 1)
    others = stands_for.eq(0).nonzero()[:, 0]
    drawn = others[torch.randperm(len(others), device=sure.device)[:more]]
    stands_for[drawn] = len(others) / max(1, len(drawn))
    chosen = stands_for.nonzero()[:, 0]
    return chosen, stands_for[chosen]


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> tuple[Tensor, Tensor]:
        features, weight, bias, counts, targets, right_word, each_word, learning = inputs
        nll, spread = bias.new_zeros(()), len(targets) * counts @ counts.log()
        d_features, d_weight, d_bias = torch.zeros_like(features), torch.zeros_like(weight), torch.zeros_like(bias)
        rows = len(targets) + 1 if features.is_cuda else max(128, LOGITS_AT_ONCE // len(weight))
        for x, y, d_x in zip(features.split(rows), targets[:, None].split(rows), d_features.split(rows)):
            logits = (x @ weight.T).float().add_(bias)
            logits -= logits.amax(1, keepdim=True)
            right, every = logits.gather(1, y).sum(), (logits @ counts).sum()
            totals = logits.exp_().sum(1, keepdim=True)  # By hand, the gradient shares this one exp with the loss.
            nll += totals.log().sum() - right
            spread += totals.log().sum() * counts.sum() - every
            if learning:
                d_logits = torch.addcmul(-each_word * counts, logits, 1 / totals, out=logits)
                d_bias += d_logits.scatter_add_(1, y, bias.new_full(y.shape, -right_word)).sum(0)
                d_logits = d_logits.to(x.dtype)
                torch.mm(d_logits, weight, out=d_x)
                d_weight.addmm_(d_logits.T, x)
        ctx.save_for_backward(d_features, d_weight, d_bias)
        ctx.mark_non_differentiable(nll)
        return right_word * nll + each_word * spread, nll

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * d_loss for gradient in ctx.saved_tensors), None, None, None, None, None)


def distillation_loss(student: Tensor, teacher: Tensor) -> Tensor:
    """Sum the cosine distances between the student's and the teacher's unit vectors [B, d]."""
    return (1 - (student * teacher).sum(1)).sum()


def ranking_loss(first: Tensor, second: Tensor) -> Tensor:
    """Each unit vector must find its partner among the batch's, in both directions, by a margin (Yang et al. 2019)."""
    partners = torch.arange(len(first), device=first.device)
    scores = RANKING_SCALE * (first @ second.T - RANKING_MARGIN * torch.eye(len(first), device=first.device))
    return torch.nn.functional.cross_entropy(torch.cat([scores, scores.T]), partners.repeat(2), reduction="sum") / 2

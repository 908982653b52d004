"""Makes sentence vectors from the two towers. The engine computes the same, and must follow every change."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from convnmt_plugin.nn.config import PoolingConfig
from convnmt_plugin.nn.towers import pre_norm_tower

LABEL_SCALE = 14.0  # on cosines, before the softmax
TOKEN_DROPOUT = 0.2


class SentenceTowers(nn.Module):
    """CNN-a weighs the tokens and CNN-c gives their values. Both start at nothing, as a weighted mean of a table."""

    def __init__(self, config: PoolingConfig, words: int, pad: int = 1) -> None:
        super().__init__()
        d, k, self.pad = config.embed_dim, config.kernel_size, pad
        self.r = config.repeat_damping
        self.W = nn.Embedding(words, d)
        self.b = nn.Parameter(torch.zeros(words))
        self.cnn_a = pre_norm_tower(config.cnn_a_dim, config.cnn_a_layers, k, config.dropout, inputs=d)
        self.cnn_c = pre_norm_tower(config.cnn_c_dim, config.cnn_c_layers, k, config.dropout, inputs=d)
        self.w_a = nn.Linear(config.cnn_a_dim, 1, bias=False)
        self.W_c = nn.Linear(config.cnn_c_dim, d)
        for parameter in (*self.w_a.parameters(), *self.W_c.parameters()):
            nn.init.zeros_(parameter)

    def hidden_matrices(self) -> list[Tensor]:
        """Return the matrices that Muon optimises."""
        return [p for p in (*self.cnn_a.parameters(), *self.cnn_c.parameters(), self.W_c.weight) if p.dim() == 2]

    def forward(self, tokens: Tensor) -> Tensor:
        """Map tokens [B, S], with at least one real token in each row, to unit vectors [B, d]."""
        padding = tokens.eq(self.pad)
        e = self.W(tokens)
        scores = self.b[tokens] + self.w_a(self.cnn_a(e, padding))[..., 0]
        if self.r:
            scores = scores - self.r * repeats(tokens).log()
        a = torch.softmax(scores.masked_fill(padding, -torch.inf), dim=1)[:, None]
        v = (a @ e + self.W_c(a @ self.cnn_c(e, padding)))[:, 0]  # sum_j a_j (e_j + W_c CNN-c(e)_j)
        return F.normalize(v.float(), dim=1)


def repeats(tokens: Tensor) -> Tensor:
    """Count how often each of the tokens [B, S] stands in its own row."""
    ordered = tokens.sort(1).values
    return (torch.searchsorted(ordered, tokens, right=True) - torch.searchsorted(ordered, tokens)).float()


def with_gaps(tokens: Tensor, pad: int) -> Tensor:
    """Turn some tokens [B, S] into padding, but never a row's first, so that texts are not learned by heart."""
    dropped = torch.rand(tokens.shape, device=tokens.device) < TOKEN_DROPOUT
    dropped[:, 0] = False
    return tokens.masked_fill(dropped, pad)


def same_label_loss(vectors: Tensor, labels: Tensor) -> Tensor:
    """Sum the supervised contrastive loss of unit vectors [B, d], each of whose labels [B] stands at least twice.

    Among the other vectors, each must pick those of its own label with equal probability (Khosla et al. 2020).
    """
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    alike = labels[:, None].eq(labels) & ~itself
    picks = (LABEL_SCALE * vectors @ vectors.T).masked_fill(itself, -torch.inf).log_softmax(1)
    return -(picks.masked_fill(~alike, 0).sum(1) / alike.sum(1)).sum()

"""Dot-product attention."""

from __future__ import annotations

import torch
from torch import Tensor

from convnmt_plugin.nn.contract import Memory


class Attention:
    """Attention over one batch, laid out once for all of the decoder's steps."""

    def __init__(self, memory: Memory, s: float, heads: int = 1) -> None:
        def by_head(x: Tensor) -> Tensor:  # [B * heads, S, d / heads]
            return x.unflatten(2, (heads, -1)).transpose(1, 2).flatten(0, 1)

        self.s, self.heads = s, heads
        self.z, self.v = by_head(memory.keys).transpose(1, 2), by_head(memory.values)
        padding = memory.padding.repeat_interleave(heads, dim=0)[:, None]
        self.mask = self.z.new_zeros(padding.shape).masked_fill(padding, -torch.inf)

    def __call__(self, d: Tensor) -> tuple[Tensor, Tensor]:
        """From the query d_i [B, d]: the context c_i [B, d] and the weights a_i [B, heads, S]."""
        a = torch.softmax(torch.baddbmm(self.mask, d.reshape(len(self.z), 1, -1), self.z, alpha=self.s), dim=2)
        c = torch.bmm(a, self.v)
        return c.view(d.shape), a.view(len(d), self.heads, -1)

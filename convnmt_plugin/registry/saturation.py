"""Warns in the training log when a tanh or the attention saturates, since the loss only falls more slowly then."""

from __future__ import annotations

import logging
from functools import partial
from typing import Any

from torch import Tensor, nn

from convnmt_plugin.nn.contract import Decoded
from convnmt_plugin.nn.towers import Layer, PreNormLayer

CHECK_EVERY = 50  # updates. Each check makes a GPU wait once for each layer.
SATURATED = 0.95  # Beyond this output, a tanh passes less than a tenth of its gradient.
WARNING_SHARE = 0.5
STUCK = 0.8  # of all of a sentence's attention, on one of its tokens
STUCK_CHECKS = 10  # in a row, since attention may come free again early on
SHORTEST = 5  # tokens on each side of a batch whose attention ought to move
log = logging.getLogger(f"fairseq.{__name__}")


class SaturationWatch:
    """Looks at each tanh layer and at the attention during one update in `CHECK_EVERY`, and warns once."""

    def __init__(self, encoder: nn.Module, decoder: nn.Module) -> None:
        self.encoder = encoder
        self.decoder = decoder
        self.has_warned = False
        self._stuck_checks = 0
        self._hooks: list[Any] = []

    def before_update(self, updates: int) -> None:
        """Start or stop looking, given the number of updates so far."""
        while self._hooks:
            self._hooks.pop().remove()
        if self.has_warned or updates % CHECK_EVERY:
            return
        for name, layer in self.encoder.named_modules():
            if isinstance(layer, Layer) and not isinstance(layer, PreNormLayer):
                self._hooks.append(layer.register_forward_hook(partial(self._check_tanh, name)))
        self._hooks.append(self.decoder.register_forward_hook(self._check_attention))

    def _check_attention(self, decoder: nn.Module, inputs: Any, output: Decoded) -> None:
        weights = output.attention.detach()  # [B, T, S]
        if self.has_warned or not decoder.training or min(weights.shape[1:]) < SHORTEST:
            return
        is_stuck = weights.float().mean(1).amax(1).mean().item() > STUCK
        self._stuck_checks = self._stuck_checks + 1 if is_stuck else 0
        if self._stuck_checks == STUCK_CHECKS:
            self.has_warned = True
            log.warning(
                "The attention is stuck on one token of each source, so the decoder sees little of it. Start anew "
                "with a lower --lr, or with a lower --attention-scale."
            )

    def _check_tanh(self, name: str, layer: nn.Module, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
        if self.has_warned or not layer.training:
            return
        padding = inputs[1]
        share = output.detach()[~padding].abs().gt(SATURATED).float().mean().item()
        if share > WARNING_SHARE:
            self.has_warned = True
            log.warning(
                "%.0f%% of the outputs of %s are saturated, so the encoder hardly learns. Start anew with a lower "
                "--lr, and without --conv-scaling, which then follows the optimiser.",
                100 * share,
                name,
            )

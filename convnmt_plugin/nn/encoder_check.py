"""Checks an encoder against the contract of nn/contract.py, on a few random sentences."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from convnmt_plugin.nn.builder import build, require_encoder
from convnmt_plugin.nn.config import PRESETS, Vocabularies
from convnmt_plugin.nn.contract import Encoder, Memory
from convnmt_plugin.nn.encoder_options import config_of, with_options
from convnmt_plugin.system.errors import ConvnmtError

ARCHITECTURES = ("conv_encoder_gru", "conv_encoder_gru_fast")
WORDS = Vocabularies(source=50, target=50, shared=True)
SPECIAL_TOKENS = 4
LENGTHS = (9, 1, 4)
TOLERANCE = 1e-4  # of the largest value of a result
NUDGE = 0.05  # Every weight moves by about so much, since a bias that starts at 0 would hide what it leaks.


def check_encoder(name: str, **settings: Any) -> None:
    """Raise ConvnmtError, with the rule that is broken, unless the encoder of this name keeps the contract.

    It is built for the base and the fast architecture. `settings` are flags by their names, such as `kernel_size=5`.
    """
    require_encoder(name)
    presets = {architecture: with_options(PRESETS[architecture], name) for architecture in ARCHITECTURES}
    for setting in settings:
        if not any(hasattr(preset, setting) for preset in presets.values()):
            raise ConvnmtError(f"Neither the encoder {name} nor its model has the setting {setting}.")
    for architecture, preset in presets.items():
        own = {setting: value for setting, value in settings.items() if hasattr(preset, setting)}
        config = config_of(architecture, {**own, "encoder_type": name})
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            encoder, _ = build(config, WORDS)
            with torch.no_grad():
                for parameter in encoder.parameters():
                    parameter.add_(torch.randn_like(parameter), alpha=NUDGE)
                fault = _fault_of(encoder.eval(), config.embed_dim)
        if fault:
            raise ConvnmtError(f"The encoder {name} breaks the contract in {architecture}: {fault}.")


def _fault_of(encoder: Encoder, width: int) -> str | None:
    """Describe the first rule that the encoder breaks."""
    sentences = [torch.randint(SPECIAL_TOKENS, WORDS.source, (length,)) for length in LENGTHS]
    batches = {side: _padded(sentences, side) for side in ("right", "left")}
    for tokens in [*batches.values(), *(sentence[None] for sentence in sentences)]:
        fault = _fault_of_form(encoder(tokens), tokens, width)
        if fault:
            return fault
    first = sentences[0][None]
    alone = encoder(first)
    if not _agree(encoder(first), alone):
        return "two calls in evaluation mode give different results, as when a dropout is left on"
    mate = torch.randint_like(first, SPECIAL_TOKENS, WORDS.source)
    if not _agree(_real_part(encoder(torch.cat([first, mate])), 0), alone):
        return "a sentence's result depends on the other sentences of its batch"
    for side, tokens in batches.items():
        memory = encoder(tokens)
        if not all(_agree(_real_part(memory, row), encoder(each[None])) for row, each in enumerate(sentences)):
            return (
                f"padding on the {side} changes a sentence's result. Zero the padding before each step that mixes "
                "positions, and count positions from the first real token"
            )
    return None


def _fault_of_form(memory: Any, tokens: Tensor, width: int) -> str | None:
    if not isinstance(memory, Memory):
        return f"it must return a Memory, and not a {type(memory).__name__}"
    for name, tensor in (("keys", memory.keys), ("values", memory.values)):
        if tensor.shape != (*tokens.shape, width):
            return f"its {name} must be [B, S, embed_dim], here {[*tokens.shape, width]}, and not {[*tensor.shape]}"
        if not tensor.isfinite().all():
            return f"its {name} must be finite, also at padding"
    if memory.padding.dtype != torch.bool or not torch.equal(memory.padding, tokens.eq(WORDS.pad)):
        return "its padding mask must be a bool tensor [B, S] that is True at padding, and only there"
    return None


def _padded(sentences: list[Tensor], side: str) -> Tensor:
    tokens = torch.full((len(sentences), max(LENGTHS)), WORDS.pad)
    for row, sentence in zip(tokens, sentences):
        start = len(row) - len(sentence) if side == "left" else 0
        row[start : start + len(sentence)] = sentence
    return tokens


def _real_part(memory: Memory, row: int) -> Memory:
    real = ~memory.padding[row]
    return Memory(memory.keys[row, real][None], memory.values[row, real][None], memory.padding[row, real][None])


def _agree(first: Memory, second: Memory) -> bool:
    pairs = (first.keys, second.keys), (first.values, second.values)
    return all((one - other).abs().max() <= TOLERANCE * other.abs().max() for one, other in pairs)

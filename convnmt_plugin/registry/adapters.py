"""Wraps our encoders and decoders in the interfaces that fairseq's generator calls."""

from __future__ import annotations

from typing import Any

from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor

from convnmt_plugin.nn.contract import Decoder, Encoder, Memory


class EncoderAdapter(FairseqEncoder):
    """Presents one of our encoders as a fairseq encoder, whose output is a `Memory`."""

    def __init__(self, dictionary: Dictionary, net: Encoder) -> None:
        super().__init__(dictionary)
        self.net = net
        self.max_length = net.max_length

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None, **unused: Any) -> Memory:
        return self.net(src_tokens)

    def reorder_encoder_out(self, encoder_out: Memory, new_order: Tensor) -> Memory:
        return Memory(*(part.index_select(0, new_order) for part in encoder_out))

    def max_positions(self) -> int:
        return self.max_length


class DecoderAdapter(FairseqIncrementalDecoder):
    """Presents one of our decoders as a fairseq decoder, and keeps its state between the steps of a search."""

    def __init__(self, dictionary: Dictionary, net: Decoder) -> None:
        super().__init__(dictionary)
        self.net = net
        self.max_length = 1_000_000  # A recurrent decoder has no limit, but fairseq wants a whole number.

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Memory,
        words: Tensor | None = None,
        features_only: bool = False,
        stands_for: Tensor | None = None,
        **inputs: Any,
    ) -> tuple[Tensor, dict[str, Any]]:
        """Return logits over `words`, or all words. With `features_only`, the caller applies the output layer."""
        features, extra = self.extract_features(prev_output_tokens, encoder_out, **inputs)
        output = self.net.output_layer() if words is None else self.net.output_layer().select(words, stands_for)
        if features_only:
            return features, {**extra, "output_layer": output}
        return output.logits(features), extra

    def extract_features(
        self, prev_output_tokens: Tensor, encoder_out: Memory, incremental_state: dict | None = None, **unused: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        """Run the decoder. A search passes the whole prefix, of which the cached state has seen all but the end."""
        cached = self.get_incremental_state(incremental_state, "state")
        if cached is None:
            decoded = self.net(prev_output_tokens, encoder_out, self.net.initial_state(encoder_out))
        else:
            decoded = self.net(prev_output_tokens[:, -1:], encoder_out, cached)
        self.set_incremental_state(incremental_state, "state", decoded.state)
        return decoded.features, {"attn": [decoded.attention]}

    def output_layer(self, features: Tensor, **unused: Any) -> Tensor:
        return self.net.output_layer().logits(features)

    def reorder_incremental_state(self, incremental_state: dict, new_order: Tensor) -> None:
        cached = self.get_incremental_state(incremental_state, "state")
        if cached is not None:
            moved = tuple(part.index_select(0, new_order) for part in cached)
            self.set_incremental_state(incremental_state, "state", moved)

    def max_positions(self) -> int:
        return self.max_length

"""A small transformer labels texts with its vectors, as sentence-transformers would, but faster."""

from collections.abc import Callable
from itertools import groupby

import numpy as np
import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

BATCH_TOKENS, MOST_TOKENS = 1400, 256
LARGEST_SCORE = 80  # whose exponential still fits bfloat16


class Layer:
    """A BERT layer in bfloat16 is nearly twice as fast with packed weights and a plain softmax, on a CPU with AMX."""

    def __init__(self, layer: torch.nn.Module) -> None:
        attention = layer.attention.self
        self._heads = attention.num_attention_heads
        self._scale = attention.attention_head_size**-0.5
        self._inputs = _packed([attention.query, attention.key, attention.value])
        self._mix = _packed([layer.attention.output.dense])
        self._widen = _packed([layer.intermediate.dense], gelu=True)
        self._narrow = _packed([layer.output.dense])
        self._norms = layer.attention.output.LayerNorm, layer.output.LayerNorm

    def __call__(self, states: Tensor) -> Tensor:
        by_head = self._inputs(states).unflatten(2, (3, self._heads, -1))
        queries, keys, values = by_head.permute(2, 0, 3, 1, 4).contiguous()
        weights = (queries @ keys.mT).mul_(self._scale).clamp_(-LARGEST_SCORE, LARGEST_SCORE).exp_()
        context = (weights @ values).div_(weights.sum(3, keepdim=True)).transpose(1, 2).flatten(2)
        states = self._norms[0](self._mix(context).add_(states))
        return self._norms[1](self._narrow(self._widen(states)).add_(states))


def _packed(maps: list[torch.nn.Linear], gelu: bool = False) -> Callable[[Tensor], Tensor]:
    weight = torch.cat([each.weight.detach() for each in maps])
    bias = torch.cat([each.bias.detach() for each in maps])
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, BATCH_TOKENS)
    after = ("gelu", [], "tanh") if gelu else ("none", [], "")
    return lambda inputs: torch.ops.mkldnn._linear_pointwise(inputs, packed, bias, *after)


class Teacher:
    """A teacher gives the mean of a BERT's last states. It runs on batches of one length, which need no padding."""

    def __init__(self, name: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        model = AutoModel.from_pretrained(name, dtype=torch.bfloat16).eval()
        self._steps = [model.embeddings, *map(Layer, model.encoder.layer)]

    def label(self, texts: list[str]) -> np.ndarray:
        """Give a unit vector for each text, in float16."""
        return self._label_ids(self._tokenizer(texts, truncation=True, max_length=MOST_TOKENS)["input_ids"])

    def label_pieces(self, pieces: list[str]) -> np.ndarray:
        """Label each of the teacher's own pieces as a text of its own, even one that only continues a word."""
        start, end = self._tokenizer("")["input_ids"]
        return self._label_ids([[start, piece, end] for piece in self._tokenizer.convert_tokens_to_ids(pieces)])

    @torch.inference_mode()
    def _label_ids(self, ids: list[list[int]]) -> np.ndarray:
        order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
        parts = []
        for length, rows in groupby(order, lambda row: len(ids[row])):
            for states in torch.tensor([ids[row] for row in rows]).split(BATCH_TOKENS // length):
                for step in self._steps:
                    states = step(states)
                parts.append(torch.nn.functional.normalize(states.mean(1, dtype=torch.float32), dim=1).half())
        return torch.cat(parts).numpy()[np.argsort(order)]

"""Stands in for fairseq's compiled BLEU counter, with its ctypes arguments. Added to fairseq by convnmt."""

import ctypes
from collections import Counter
from typing import Any

ORDERS = (1, 2, 3, 4)


def bleu_zero_init(pointer: Any) -> None:
    ctypes.memset(pointer, 0, ctypes.sizeof(pointer._obj))


def bleu_one_init(pointer: Any) -> None:
    bleu_zero_init(pointer)
    for n in ORDERS[1:]:
        _add(pointer._obj, {f"count{n}": 1, f"match{n}": 1})


def bleu_add(pointer: Any, ref_size: Any, ref_data: Any, hyp_size: Any, hyp_data: Any, pad: Any, eos: Any) -> None:
    reference = _trimmed(ref_size.value, ref_data.value, pad.value, eos.value)
    hypothesis = _trimmed(hyp_size.value, hyp_data.value, pad.value, eos.value)
    _add(pointer._obj, {"reflen": len(reference), "predlen": len(hypothesis)})
    for n in ORDERS:
        proposed = _ngrams(hypothesis, n)
        _add(pointer._obj, {f"count{n}": proposed.total(), f"match{n}": (proposed & _ngrams(reference, n)).total()})


def _add(totals: Any, amounts: dict[str, int]) -> None:
    for name, amount in amounts.items():
        setattr(totals, name, getattr(totals, name) + amount)


def _trimmed(size: int, address: int, pad: int, eos: int) -> list[int]:
    """Without padding and end token. As in the original, an empty sentence keeps one token."""
    tokens = list((ctypes.c_int * size).from_address(address)) if size else []
    while tokens and tokens[0] == pad:
        del tokens[0]
    while len(tokens) > 1 and tokens[-1] in (pad, eos):
        del tokens[-1]
    return tokens


def _ngrams(tokens: list[int], n: int) -> Counter[tuple[int, ...]]:
    return Counter(zip(*(tokens[i:] for i in range(n))))

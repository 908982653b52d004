"""Matrix products in bfloat16 on a CPU: several times faster than float32 on some, and many times slower on others."""

from __future__ import annotations

import timeit

import torch
from torch import Tensor

LEAST_GAIN = 3.0  # in a bare product. A CPU that gains 2.3 there trains no faster, since inputs must be converted.


def bf16_is_faster() -> bool:
    """On this CPU, by a trial of a few milliseconds. It uses one thread: waiting for new ones would hide the gain."""

    def seconds(dtype: torch.dtype) -> float:
        matrix = torch.ones(256, 256, dtype=dtype)
        return min(timeit.repeat(lambda: matrix @ matrix.T, number=1, repeat=8))

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return LEAST_GAIN * seconds(torch.bfloat16) < seconds(torch.float32)
    finally:
        torch.set_num_threads(threads)


def product_type(like: Tensor) -> torch.dtype:
    """What autocast multiplies in, for functions with their own backward pass, which must convert by themselves."""
    return (like.new_empty(0, 0) @ like.new_empty(0, 0)).dtype

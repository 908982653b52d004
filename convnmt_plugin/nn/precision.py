"""Matrix products in bfloat16 are several times faster than in float32 on some CPUs, and far slower on others."""

from __future__ import annotations

import torch
from torch import Tensor

from convnmt_plugin.nn.fused.library import kernels


def bf16_is_faster() -> bool:
    """Tell whether this CPU has Intel's AMX, or is an AMD with bfloat16 instructions, as from Zen 4 on."""
    return kernels(bf16=True) is not None


def product_type(like: Tensor) -> torch.dtype:
    """Return the type that autocast multiplies in. A function with its own backward pass must convert to it."""
    return (like.new_empty(0, 0) @ like.new_empty(0, 0)).dtype

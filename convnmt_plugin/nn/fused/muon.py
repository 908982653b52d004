"""Orthogonalizes Muon's updates through kernels/muon.h."""

from __future__ import annotations

import ctypes
from typing import Any

import torch
from torch import Tensor

from convnmt_plugin.nn.fused.library import matrix, struct


def orthogonalize_all(library: Any, matrices: list[Tensor], steps: int, polynomial: tuple[float, ...]) -> list[Tensor]:
    """Return what so many Newton-Schulz `steps` with the coefficients of `polynomial` make of each matrix."""
    results = [each.clone(memory_format=torch.contiguous_format) for each in matrices]
    views = [matrix(each) for each in sorted(results, key=lambda each: -each.numel() * min(each.shape))]
    pointers = (ctypes.c_void_p * len(views))(*(ctypes.cast(view, ctypes.c_void_p) for view in views))
    rule = struct(steps=steps, **dict(zip("abc", polynomial)))
    library.orthogonalize_all(rule, pointers, ctypes.c_int64(len(views)))
    return results

"""Loads the library of kernels that suits this CPU, and hands it tensors.

The libraries know nothing of PyTorch or Python, so one build serves every version of both.
"""

from __future__ import annotations

import ctypes
import importlib.util
import os
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

SWITCH = "CONVNMT_TRAINING_KERNELS"
"""If this variable is `none`, PyTorch does all the work."""
FLOAT32_LIBRARIES = {"AVX2": "avx2", "AVX512": "avx512"}
C_TYPES = {int: ctypes.c_int64, float: ctypes.c_double}
ELEMENTS = (torch.float32, torch.int64, torch.bool)


@lru_cache(maxsize=None)
def load(name: str) -> Any:
    """Load the library for an instruction set that this CPU has. Return None if it was not built or cannot run."""
    spec = importlib.util.find_spec(f"_convnmt_training_{name}")
    if spec is None:
        return None
    library = ctypes.CDLL(spec.origin)
    library.can_run.restype = ctypes.c_bool
    return library if library.can_run() else None


def kernels(bf16: bool) -> Any:
    """Give the library whose products are in bfloat16 or in float32, or None if this machine has none."""
    capability = getattr(getattr(torch.backends, "cpu", None), "get_cpu_capability", str)()
    if os.environ.get(SWITCH) == "none" or capability not in FLOAT32_LIBRARIES:
        return None
    if bf16:
        return (load("amx") or load("zen")) if capability == "AVX512" else None
    return load(FLOAT32_LIBRARIES[capability])


def kernels_for(x: Tensor) -> Any:
    """Give the library that trains on `x` at autocast's precision, or None if PyTorch has to."""
    if x.device.type != "cpu" or x.dtype != torch.float32 or not x.numel() or not torch.is_grad_enabled():
        return None
    in_float32 = kernels(bf16=False)
    return kernels(bf16=True) if in_float32 and torch.is_autocast_enabled("cpu") else in_float32


def address(x: Tensor | None) -> ctypes.c_void_p:
    """Give the address of a contiguous tensor, which the caller keeps alive."""
    if x is not None and not (x.is_contiguous() and x.dtype in ELEMENTS and x.device.type == "cpu"):
        raise TypeError(f"A kernel cannot take a {x.dtype} tensor on {x.device} with the strides {x.stride()}.")
    return ctypes.c_void_p(None if x is None else x.data_ptr())


def struct(**fields: Any) -> Any:
    """Lay out whole numbers, floats and tensors as the C++ struct whose members have these names, in this order."""
    layout = tuple((name, C_TYPES.get(type(value), ctypes.c_void_p)) for name, value in fields.items())
    values = [value if type(value) in C_TYPES else address(value) for value in fields.values()]
    made = _struct_type(layout)(*values)
    made.tensors = fields  # They live as long as the struct does.
    return ctypes.byref(made)


@lru_cache(maxsize=None)
def _struct_type(layout: tuple[tuple[str, Any], ...]) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(layout)})


class _Matrix(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        *((name, ctypes.c_int64) for name in ("rows", "columns", "row_stride", "column_stride")),
    )


def matrix(x: Tensor | None) -> Any:
    """Describe a float32 matrix as matrix.h does, while the caller keeps it alive. None stands for zeros."""
    if x is None:
        return ctypes.byref(_Matrix(column_stride=1))
    if x.dtype != torch.float32 or 1 not in x.stride():
        raise TypeError(f"A kernel cannot take a {x.dtype} matrix with the strides {x.stride()}.")
    return ctypes.byref(_Matrix(x.data_ptr(), *x.shape, *x.stride()))

"""Loads a checkpoint without running code from it. Added to fairseq by convnmt."""

import argparse
from typing import Any

import numpy as np
import torch


def _allowed() -> list[Any]:
    """Settings are a Namespace, and --eval-bleu leaves numpy values in the saved meters."""
    rebuilders = [np.zeros(0).__reduce__()[0], np.float64(0).__reduce__()[0]]
    # numpy 1 and 2 pickle these two functions under different module names.
    names = [(f, f"numpy.{core}.multiarray.{f.__name__}") for f in rebuilders for core in ("core", "_core")]  # type: ignore[union-attr]
    numbers = {type(np.dtype(code)) for code in "?bBhHiIlLqQefd"}
    return [argparse.Namespace, np.ndarray, np.dtype, *numbers, *names]


def load(file: Any, map_location: Any) -> Any:
    with torch.serialization.safe_globals(_allowed()):
        return torch.load(file, map_location=map_location, weights_only=True)

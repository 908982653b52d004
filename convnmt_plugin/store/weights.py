"""Weights are stored in float16 or int8, and the engine reads them where they lie in their file."""

import hashlib
import json
import mmap
from pathlib import Path

import numpy as np

Arrays = dict[str, np.ndarray]
SCALE = ".scale"
"""An int8 matrix has a column of scales beside it, under its own name with this ending."""

TYPES = {"F32": np.float32, "F16": np.float16, "I32": np.int32, "I8": np.int8}
SIZE_BYTES = 8  # A safetensors file starts with the size of its header.


def mapped_arrays(path: Path, digest: str) -> Arrays:
    """Map the arrays of a safetensors file, which must have this SHA-256. The library's own readers copy them.

    The arrays are read-only. A page takes memory only once it is read, and all processes share it.
    """
    with path.open("rb") as file:
        found = hashlib.sha256()
        while chunk := file.read(1 << 20):
            found.update(chunk)
        if found.hexdigest() != digest:
            raise ValueError(f"{path.name} is not the file that was saved")
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    start = SIZE_BYTES + int.from_bytes(content[:SIZE_BYTES], "little")
    header = json.loads(bytes(content[SIZE_BYTES:start]))
    header.pop("__metadata__", None)
    arrays = {}
    for name, entry in header.items():
        first, last = entry["data_offsets"]
        values = np.frombuffer(content[start + first : start + last], TYPES[entry["dtype"]])
        arrays[name] = values.reshape(entry["shape"])
    return arrays


def restored(stored: Arrays) -> Arrays:
    """Give a float32 copy of weights, however they are stored. Raise ValueError if one is not finite."""
    weights = {name: array.astype(np.float32) for name, array in stored.items() if not name.endswith(SCALE)}
    for name, weight in weights.items():
        if stored[name].dtype == np.int8:
            weight *= stored[name + SCALE]
        if not np.isfinite(weight).all():
            raise ValueError(f"{name} is not finite")
    return weights

"""Stands in for fairseq's compiled cutting of a token stream into blocks. Added to fairseq by convnmt."""

from collections.abc import Iterator

import numpy as np


def _get_slice_indices_fast(sizes: np.ndarray, break_mode: str, block_size: int, document_sep_len: int) -> np.ndarray:
    """One row (first token, end) for each block."""
    if break_mode == "none":
        starts = np.arange(0, sizes.sum(), block_size)
        return np.stack([starts, np.minimum(starts + block_size, sizes.sum())], axis=1)
    if break_mode == "eos":
        return np.stack([sizes.cumsum() - sizes, sizes.cumsum()], axis=1)
    if break_mode == "complete":
        blocks = [(start, end) for start, end in _whole_sentences(sizes, block_size, None) if end > start]
    elif break_mode == "complete_doc":
        blocks = [(a, b) for a, b in _whole_sentences(sizes, block_size, document_sep_len) if b - a > 1]
    else:
        raise ValueError(f"Invalid break_mode: {break_mode}")
    return np.array(blocks, np.int64).reshape(-1, 2)


def _whole_sentences(sizes: np.ndarray, block_size: int, separator: int | None) -> Iterator[tuple[int, int]]:
    start = end = 0
    for size in sizes.tolist():
        if size == separator:
            yield start, end
            start = end + size
        elif end - start + size > block_size:
            yield start, end
            start = end
        end += size
    yield start, end


def _get_block_to_dataset_index_fast(sizes: np.ndarray, slice_indices: np.ndarray) -> np.ndarray:
    """One row (first sentence, offset in it, last sentence) for each block."""
    ends = sizes.cumsum()
    first = np.searchsorted(ends, slice_indices[:, 0], side="right")
    last = np.maximum(first, np.searchsorted(ends, slice_indices[:, 1] - 1, side="right"))
    return np.stack([first, slice_indices[:, 0] - (ends - sizes)[first], last], axis=1)

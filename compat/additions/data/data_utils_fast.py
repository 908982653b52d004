"""Stands in for fairseq's compiled batching. A limit of -1 means none. Added to fairseq by convnmt."""

from collections.abc import Callable

import numpy as np


def batch_by_size_vec(
    indices: np.ndarray, num_tokens_vec: np.ndarray, max_tokens: int, max_sentences: int, bsz_mult: int
) -> list[np.ndarray]:
    """Cut `indices` into the longest runs that fit when padded, each rounded down to a multiple of `bsz_mult`."""
    if len(indices) and 0 < max_tokens < num_tokens_vec.max():
        raise AssertionError(f"Sentences lengths should not exceed max_tokens={max_tokens}")
    batches, start = [], 0
    while start < len(indices):
        size = len(indices) - start
        if max_sentences > 0:
            size = min(size, max_sentences)
        if max_tokens > 0:
            size = min(size, max_tokens // max(1, int(num_tokens_vec[start])))
            padded = np.maximum.accumulate(num_tokens_vec[start : start + size]) * np.arange(1, size + 1)
            size = int(np.searchsorted(padded, max_tokens, side="right"))
        if size > bsz_mult:
            size -= size % bsz_mult
        batches.append(indices[start : start + size])
        start += size
    return batches


def batch_by_size_fn(
    indices: np.ndarray, num_tokens_fn: Callable[[int], int], max_tokens: int, max_sentences: int, bsz_mult: int
) -> list[np.ndarray]:
    lengths = np.fromiter(map(num_tokens_fn, indices), np.int64, len(indices))
    return batch_by_size_vec(indices, lengths, max_tokens, max_sentences, bsz_mult)


def batch_fixed_shapes_fast(
    indices: np.ndarray, num_tokens_fn: Callable[[int], int], fixed_shapes_sorted: np.ndarray
) -> list[list[int]]:
    """Fill each batch while one of the (sentences, length) shapes still holds it."""
    batches: list[list[int]] = []
    longest = 0
    for index in indices.tolist():
        length = num_tokens_fn(index)
        longest = max(longest, length)
        if batches and (fixed_shapes_sorted >= (len(batches[-1]) + 1, longest)).all(axis=1).any():
            batches[-1].append(index)
        else:
            batches.append([index])
            longest = length
    return batches

"""A large table of words is stored with four bits for each number, and a scale for each row."""

import numpy as np

from convnmt_plugin.store.weights import Arrays

LEVELS = 16
STEP = 0.335  # of a row's root mean square: levels so far apart round normally distributed numbers best


def packed(table: np.ndarray) -> Arrays:
    """Round a table of an even width. Each byte of `levels` holds two numbers, the first in its low half."""
    steps = STEP * np.maximum(np.sqrt(np.mean(table**2, axis=1, keepdims=True)), 1e-10)
    levels = np.clip(np.floor(table / steps + LEVELS / 2), 0, LEVELS - 1).astype(np.uint8)
    return {"levels": levels[:, 0::2] + LEVELS * levels[:, 1::2], "steps": steps.astype(np.float32)}


def unpacked(stored: Arrays) -> tuple[np.ndarray, np.ndarray]:
    """Give the table in int8, and the column of scales that multiply it. Raise ValueError if `stored` is no table."""
    levels, steps = stored["levels"], stored["steps"]
    if levels.dtype != np.uint8 or levels.ndim != 2 or steps.shape != (len(levels), 1):
        raise ValueError("the table of words does not hold bytes and a step for each row")
    table = np.stack([levels & (LEVELS - 1), levels // LEVELS], axis=2).reshape(len(levels), -1).view(np.int8)
    table *= 2
    table -= LEVELS - 1
    return table, steps / 2

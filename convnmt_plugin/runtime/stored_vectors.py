"""Stored vectors are used only for the very lines and the model that they were made of."""

import logging
from pathlib import Path

import numpy as np

from convnmt_plugin.runtime.sentence_encoder import SentenceEncoder
from convnmt_plugin.store.vectors import Digests, read_origin, read_vectors
from convnmt_plugin.system.errors import ConvnmtError

AGAIN = "Run `convnmt embed` again."
NAME_IT = "Name that one with --model, or run `convnmt embed` again."
LARGEST_ROUNDING = 0.02  # by which a number computed in int8 may differ from one computed in float
log = logging.getLogger(__name__)


def vectors_for(lines: list[str], encoder: SentenceEncoder, path: Path) -> np.ndarray:
    """Read the vectors of `lines` from `path`, and refuse them if a line was edited or another model made them."""
    vectors = read_vectors(path)
    if vectors.shape[1] != encoder.dimension:
        widths = f"its vectors have {vectors.shape[1]} numbers, and this model's {encoder.dimension}"
        raise ConvnmtError(f"{path} is from another model: {widths}. {NAME_IT}")
    if len(vectors) != len(lines):
        raise ConvnmtError(f"{path} holds {len(vectors)} vectors, for {len(lines)} lines. {AGAIN}")
    digests = Digests()
    digests.add(lines, vectors)
    actual = digests.origin(encoder.digest)
    stored = read_origin(path)
    if stored is None or stored.vectors != actual.vectors:
        log.info("Nothing beside %s says what it was made of, so it is checked by embedding every line.", path)
        return _compared(vectors, encoder.encode(lines), path)
    if stored.model != actual.model:
        raise ConvnmtError(f"{path} is from another model. {NAME_IT}")
    if stored.lines != actual.lines:
        raise ConvnmtError(f"{path} is of other lines: the text has changed since it was embedded. {AGAIN}")
    return vectors


def _compared(stored: np.ndarray, fresh: np.ndarray, path: Path) -> np.ndarray:
    """Give the fresh vectors, unless a stored one differs from its own by far more than the others' rounding."""
    differences = np.abs(stored - fresh).max(axis=1)
    of_texts = np.sort(differences[fresh.any(axis=1)])
    usual = of_texts[(len(of_texts) - 1) // 2] if len(of_texts) else 0
    stale = np.flatnonzero(~(differences <= min(10 * usual + 1e-5, LARGEST_ROUNDING)))
    if len(stale):
        raise ConvnmtError(f"{path} is of other lines, or from another model: line {stale[0] + 1} differs. {AGAIN}")
    return fresh

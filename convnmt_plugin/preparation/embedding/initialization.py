"""A sentence encoder starts as a table whose weighted mean already ranks sentences fairly well."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from convnmt_plugin.nn.config import ENCODER_PRESETS, PoolingConfig
from convnmt_plugin.nn.pooling import SentenceTowers
from convnmt_plugin.store.encoder_folder import SavedEncoder
from convnmt_plugin.text.wordpiece import WordPieceSettings

LARGE = "conv_sentence_encoder_large"
SMOOTHING = 1e-3  # A token of this frequency starts with half a rare one's weight (Arora et al. 2017).
TABLE_SIZE = 0.3  # the root mean square of the table's numbers, which sets how fast they learn
WHITENING = 0.3  # the power of its variance by which each of the teacher's directions is divided


class Projection(NamedTuple):
    """A projection centres a teacher's vectors, and keeps the directions in which they vary most."""

    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, sentences: np.ndarray, tokens: np.ndarray, width: int) -> "Projection":
        """Fit a projection to `width` numbers. The tokens' vectors supply the directions that a small corpus lacks."""
        sample = sentences[:: len(sentences) // 100_000 + 1].astype(np.float32)
        share = width / (width + len(sample))
        variances, axes = np.linalg.eigh((1 - share) * np.cov(sample.T) + share * np.cov(tokens.T))
        axes = (axes * np.maximum(variances, variances.mean() / 10) ** -WHITENING)[:, ::-1][:, :width]
        return cls(sample.mean(0), np.pad(axes, ((0, 0), (0, width - axes.shape[1]))).astype(np.float32))

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        parts = np.array_split(vectors, len(vectors) // 10_000 + 1)
        return np.concatenate([_unit((part - self.mean) @ self.axes).astype(np.float16) for part in parts])

    def table(self, tokens: np.ndarray) -> np.ndarray:
        """Project the teacher's vectors of single tokens, which become the student's embedding table."""
        return (tokens - tokens.mean(0, dtype=np.float32)) @ self.axes


def first_model(
    architecture: str,
    config: PoolingConfig,
    pieces: tuple[WordPieceSettings, list[str]],
    counts: np.ndarray,
    table: np.ndarray | None,
) -> SavedEncoder:
    """Build the model that training starts from.

    `counts` says how often each token stands in the corpus. Without a teacher's `table`, the rows are random.
    """
    import torch

    torch.manual_seed(0)
    weights = {name: value.numpy() for name, value in SentenceTowers(config, len(counts)).state_dict().items()}
    table = weights["W.weight"] if table is None else table
    sizes = np.maximum(np.linalg.norm(table, axis=1), 1e-6)
    weights["W.weight"] = _unit(table) * config.embed_dim**0.5 * TABLE_SIZE
    weights["b"] = np.log(sizes * SMOOTHING / (SMOOTHING + counts / counts.sum()))
    return SavedEncoder(architecture, asdict(config), *pieces, {n: w.astype(np.float32) for n, w in weights.items()})


def new_encoder(vocabulary: list[str], hashed_rows: int = 0, **settings: Any) -> SavedEncoder:
    """Build an untrained large encoder, with other `settings`, whose last `hashed_rows` are for unknown words."""
    pieces = [*vocabulary, *(f"<hashed{row}>" for row in range(hashed_rows))]
    config = replace(ENCODER_PRESETS[LARGE], **settings)
    return first_model(LARGE, config, (WordPieceSettings(hashed_rows=hashed_rows), pieces), np.ones(len(pieces)), None)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)

"""SentenceEncoder turns raw text into vectors."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from convnmt_plugin.runtime import native
from convnmt_plugin.runtime.threads import check_threads, in_shares, texts_of
from convnmt_plugin.store.bundled_models import bundled_name, find_model, load_bundled
from convnmt_plugin.store.encoder_folder import SavedEncoder, load_encoder
from convnmt_plugin.store.model_folder import ENCODER, damaged
from convnmt_plugin.system.cores import usable_cores
from convnmt_plugin.system.errors import ConvnmtError, WrongTypeError, naming_what_to_install
from convnmt_plugin.text.wordpiece import WordPiece

SHARE = 256  # texts that a thread takes at a time
PROGRESS_STEP = 16 * SHARE  # texts between two updates of a progress bar


class SentenceEncoder:
    """A sentence encoder gives each text a vector. It is safe from many threads and after a fork, and it pickles."""

    def __init__(
        self, path: str | os.PathLike[str] | None = None, *, threads: int | None = None, exact: bool = False
    ) -> None:
        """Open a model as `load` does, in the way that a SentenceTransformer is opened."""
        check_threads(threads)
        folder = find_model(path, ENCODER)
        self._build(load_encoder(folder, compact=True), folder, threads, exact)

    def _build(self, saved: SavedEncoder, folder: Path, threads: int | None, exact: bool) -> None:
        self.dimension: int = saved.weights["W.weight"].shape[1]
        self.folder = folder
        self.digest = saved.digest
        self._options: dict[str, Any] = {"threads": threads, "exact": exact}
        self._saved = None if bundled_name(folder) else saved
        try:
            self._pieces = WordPiece(saved.text, saved.vocabulary)
            if native.is_usable("Embedding through PyTorch"):
                damping = np.array([saved.settings.get("repeat_damping", 0)], np.float32)
                tensors = saved.weights | {"repeat_damping": damping}
                self._embedder = native.embedder(tensors, saved.settings, not exact)
                self._threads = threads or usable_cores()
            else:
                with naming_what_to_install():
                    from convnmt_plugin.runtime.torch_embedder import TorchEmbedder

                self._embedder = TorchEmbedder(saved)
                self._threads = 1
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise damaged(folder, error) from error

    @classmethod
    def load(
        cls, path: str | os.PathLike[str] | None = None, *, threads: int | None = None, exact: bool = False
    ) -> "SentenceEncoder":
        """Open a model folder, or a bundled model by its name. The default is similarity-en.

        threads: by default, as many as the process may use.
        exact: compute in float and not in int8, which is several times slower.
        """
        return cls(path, threads=threads, exact=exact)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the model whole, so that it needs no folder where it arrives. The bundled one is there already."""
        if self._saved is None:
            return load_bundled, (partial(_load, type(self), **self._options), self.folder.name)
        return partial(_rebuilt, type(self), self._saved, self.folder, **self._options), ()

    def encode(
        self,
        sentences: str | Iterable[str],
        *,
        batch_size: int = 32,
        show_progress_bar: bool | None = None,
        convert_to_numpy: bool = True,
        convert_to_tensor: bool = False,
        device: str | None = None,
        normalize_embeddings: bool = False,
    ) -> Any:
        """Give float32 vectors [texts, dimension], or [dimension] for a str. No text is cut.

        Each vector has length 1, except that a text with nothing in it gets zeros, and is so similar to nothing.

        The keywords are a SentenceTransformer's. Without `convert_to_numpy`, each vector is a torch tensor in a list,
        and `convert_to_tensor` gives one tensor of all. The only `device` is the CPU.
        `batch_size` and `normalize_embeddings` change nothing: texts are not padded, and the model itself normalises.
        """
        if batch_size < 1:
            raise ConvnmtError(f"The batch size must be at least 1, not {batch_size}.")
        if device is not None and str(device) != "cpu":
            raise ConvnmtError(f"Sentence vectors are computed on the CPU, and not on {device}. Leave the device out.")
        texts = texts_of(sentences)
        vectors = np.empty((len(texts), self.dimension), np.float32)
        if show_progress_bar:
            self._fill_with_progress(vectors, texts)
        else:
            self._fill(vectors, texts)
        if convert_to_tensor:
            results = _as_tensor(vectors)
        else:
            results = vectors if convert_to_numpy else list(_as_tensor(vectors))
        return results[0] if isinstance(sentences, str) else results

    def get_sentence_embedding_dimension(self) -> int:
        """Give the count of numbers in a vector, under a SentenceTransformer's name for it."""
        return self.dimension

    def similarity(self, a: str | Iterable[str] | np.ndarray, b: str | Iterable[str] | np.ndarray) -> np.ndarray:
        """Give the cosines [len(a), len(b)] of texts, or of their vectors. One text or vector counts as a list."""
        return np.clip(self._unit_rows(a) @ self._unit_rows(b).T, -1, 1)

    def _fill(self, vectors: np.ndarray, texts: list[str]) -> None:
        def fill_rows(rows: list[int]) -> list[None]:
            self._embedder.embed([self._pieces.ids(texts[row]) for row in rows], vectors[rows[0] : rows[-1] + 1])
            return []

        try:
            in_shares(fill_rows, list(range(len(texts))), SHARE, self._threads)
        except native.ModelError as error:
            raise damaged(self.folder, error) from error

    def _fill_with_progress(self, vectors: np.ndarray, texts: list[str]) -> None:
        with naming_what_to_install():
            from tqdm.auto import tqdm

        with tqdm(total=len(texts), desc="Embedding", unit=" texts") as bar:
            for start in range(0, len(texts), PROGRESS_STEP):
                rows = slice(start, start + PROGRESS_STEP)
                self._fill(vectors[rows], texts[rows])
                bar.update(len(vectors[rows]))

    def _unit_rows(self, given: Any) -> np.ndarray:
        """Give the vectors of texts, or scale given vectors to length 1."""
        if isinstance(given, Iterator):
            given = list(given)
        if not _holds_numbers(given):
            return np.atleast_2d(self.encode(given))
        try:
            rows = np.atleast_2d(np.asarray(given, np.float32))
        except (TypeError, ValueError) as error:
            raise WrongTypeError(f"Each side must be texts alone, or vectors of one length: {error}") from error
        if rows.shape[1:] != (self.dimension,):
            raise ConvnmtError(
                f"This model's vectors have {self.dimension} numbers. These have the shape {rows.shape}."
            )
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _load(kind: type[SentenceEncoder], folder: Path, threads: int | None, exact: bool) -> SentenceEncoder:
    """Stand in for `load` in a pickle: dill, which `datasets.map` uses, recurses without end on a class method."""
    return kind.load(folder, threads=threads, exact=exact)


def _rebuilt(kind: type[SentenceEncoder], saved: SavedEncoder, folder: Path, **options: Any) -> SentenceEncoder:
    encoder = kind.__new__(kind)
    encoder._build(saved, folder, **options)
    return encoder


def _holds_numbers(given: Any) -> bool:
    """Tell vectors from texts by their first item. What is neither is left for `texts_of` to refuse."""
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return False
    if isinstance(given, np.ndarray):
        return given.dtype.kind in "fiu" or (given.dtype.kind == "O" and _holds_numbers(given.tolist()))
    first = next(iter(given), None)
    return first is not None and not isinstance(first, str | bytes)


def _as_tensor(vectors: np.ndarray) -> Any:
    with naming_what_to_install():
        import torch

    return torch.from_numpy(vectors)

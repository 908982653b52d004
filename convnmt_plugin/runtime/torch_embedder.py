"""On machines without the engine, PyTorch computes the sentence vectors."""

from itertools import groupby

import numpy as np
import torch

from convnmt_plugin.nn.config import PoolingConfig
from convnmt_plugin.nn.pooling import SentenceTowers
from convnmt_plugin.store.encoder_folder import SavedEncoder
from convnmt_plugin.store.weights import restored

BATCH_TOKENS = 4096


class TorchEmbedder:
    """This embedder has the interface of the engine's, and runs the modules of nn/pooling.py."""

    def __init__(self, saved: SavedEncoder) -> None:
        self.net = SentenceTowers(PoolingConfig(**saved.settings), len(saved.vocabulary)).eval()
        try:
            self.net.load_state_dict({name: torch.from_numpy(each) for name, each in restored(saved.weights).items()})
        except RuntimeError as error:
            raise ValueError(error) from error

    @torch.no_grad()
    def embed(self, texts: list[list[int]], vectors: np.ndarray) -> None:
        """Fill a row of `vectors` for each list of ids. A batch holds texts of one length, so none is padded."""
        order = sorted((i for i, text in enumerate(texts) if text), key=lambda i: len(texts[i]))
        vectors[:] = 0
        for length, group in groupby(order, lambda i: len(texts[i])):
            rows = list(group)
            size = max(1, BATCH_TOKENS // length)
            for batch in (rows[start : start + size] for start in range(0, len(rows), size)):
                vectors[batch] = self.net(torch.tensor([texts[i] for i in batch])).numpy()

"""The student learns the teachers' vectors, and which texts they put nearest to each other.

fairseq would pad each batch and update the whole table at each step. This loop packs texts end to end and touches only
the rows that they use, which is what lets one core train a table of this size.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

BATCH = 4096  # tokens, with a gap after each text
RATE, TABLE_RATE, WEIGHT_RATE = 5e-3, 0.015, 0.02  # of the towers, the table and the tokens' log-weights
WARMUP, DECAY = 50, 0.7  # updates, and the last share of the run
CLUSTERS, RUN = 512, 16  # A batch is made of runs of texts from one cluster, which are each other's hard negatives.
CONTRAST, SHARPNESS = 0.2, 20.0  # the contrastive loss's weight, and the factor on its cosines
LONGEST_COUNTED, LENGTH_POWER = 100, 0.75  # A text counts as this power of its length.


class Examples(NamedTuple):
    """Text i is the next `lengths[i]` of `tokens`. It should get `targets[i]`, and stands `times[i]` in an epoch."""

    tokens: np.ndarray
    lengths: np.ndarray
    targets: Tensor
    times: np.ndarray


class RowOptimizer:
    """RMSprop with one running size for each row, which moves only when that row is used."""

    def __init__(self, table: Tensor, rate: float, memory: float = 0.98) -> None:
        self.table = table
        self._rate = rate
        self._memory = memory
        self._squares = torch.zeros(len(table))
        self._steps = torch.zeros(len(table))

    @torch.no_grad()
    def step(self, ids: Tensor, rows: Tensor, share: float) -> None:
        """Move the `rows` that were taken from the table at `ids`, at this `share` of the rate."""
        self._steps[ids] += 1
        self._squares[ids] = self._squares[ids].lerp(rows.grad.norm(dim=1) ** 2 / rows.size(1), 1 - self._memory)
        sizes = (self._squares[ids] / (1 - self._memory ** self._steps[ids])).sqrt() + 1e-9
        self.table.index_copy_(0, ids, rows.addcmul_(rows.grad, (-self._rate * share / sizes)[:, None]))


def train(net: torch.nn.Module, examples: Examples, updates: int) -> None:
    """Train the module that `trainable_encoder` gives."""
    matrices = net.hidden_matrices()
    others = [each for each in net.parameters() if not any(each is done for done in (*matrices, net.W.weight, net.b))]
    muon = torch.optim.Muon(matrices, RATE, weight_decay=0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    adam = torch.optim.Adam(others, RATE, betas=(0.9, 0.98), fused=True)
    tables = RowOptimizer(net.W.weight.data, TABLE_RATE), RowOptimizer(net.b.data[:, None], WEIGHT_RATE)
    starts = np.cumsum(examples.lengths) - examples.lengths
    cosines = []
    for update, texts in zip(range(1, updates + 1), _batches(examples)):
        lengths = examples.lengths[texts]
        places = np.repeat(starts[texts] - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
        ids, tokens = map(torch.from_numpy, np.unique(examples.tokens[places].astype(np.int64), return_inverse=True))
        rows = [each.table.index_select(0, ids).requires_grad_() for each in tables]
        vectors = packed_vectors(net, *rows, tokens, torch.from_numpy(lengths))
        targets = examples.targets[texts].float()
        cosine = (vectors * targets).sum(1)
        losses = 1 - cosine + CONTRAST * _contrast(vectors, targets)
        counts = torch.from_numpy(np.minimum(lengths, LONGEST_COUNTED) ** LENGTH_POWER).float()
        (losses @ counts / BATCH).backward()
        share = min(1, update / WARMUP, (1 - (update - 1) / updates) / DECAY)
        for table, taken in zip(tables, rows):
            table.step(ids, taken, share)
        for optimizer in muon, adam:
            optimizer.param_groups[0]["lr"] = RATE * share
            optimizer.step()
            optimizer.zero_grad()
        cosines.append(cosine.mean().item())
        if update % 500 == 0:
            print(f"Update {update:,} of {updates:,}: mean cosine {np.mean(cosines[-500:]):.3f}", flush=True)


def packed_vectors(net: torch.nn.Module, table: Tensor, log_weights: Tensor, tokens: Tensor, lengths: Tensor) -> Tensor:
    """Compute what `net` does for texts that stand end to end in `tokens`, which index `table` and `log_weights`."""
    text = torch.repeat_interleave(lengths)
    offsets = lengths.cumsum(0) - lengths
    places = torch.arange(len(tokens)) + text  # One gap parts two texts, since a convolution reaches one token far.
    spaced = torch.zeros(BATCH, dtype=torch.long).index_put_([places], tokens)
    gaps = torch.ones(BATCH, dtype=torch.bool).index_fill_(0, places, False)[None]
    narrow = _padded(table.bfloat16(), 256)

    def through(tower: torch.nn.Module) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16):
            states = F.embedding(spaced, tower.enter(narrow).float())[None]
            for layer in tower.layers:
                states = layer(states, gaps)
        return tower.leave(states)[0]

    _, same, repeats = np.unique((text * len(table) + tokens).numpy(), return_inverse=True, return_counts=True)
    damping = net.r * torch.from_numpy(np.log(repeats[same])).float()
    weights = (log_weights[tokens, 0] + (through(net.cnn_a) @ net.w_a.weight[0])[places] - damping).exp()
    weights = weights / torch.zeros(len(lengths)).index_add(0, text, weights)[text]
    context = F.embedding_bag(places, through(net.cnn_c), offsets, mode="sum", per_sample_weights=weights)
    with torch.autocast("cpu", torch.bfloat16):
        context = net.W_c(_padded(context, 64))[: len(lengths)]
    return F.normalize(F.embedding_bag(tokens, table, offsets, mode="sum", per_sample_weights=weights) + context, dim=1)


def _contrast(vectors: Tensor, targets: Tensor) -> Tensor:
    """Give for each text how far its softmax over the other texts' targets is from its own target's softmax."""
    count = len(vectors)
    keys = _padded(targets, 64).bfloat16()

    def picks(queries: Tensor) -> Tensor:
        cosines = (_padded(queries, 64).bfloat16() @ keys.T)[:count, :count].float()
        return (SHARPNESS * cosines - 1e4 * torch.eye(count)).log_softmax(1)

    return F.kl_div(picks(vectors), picks(targets), reduction="none", log_target=True).sum(1)


def _padded(rows: Tensor, multiple: int) -> Tensor:
    """Add rows of zeros, so that few shapes occur: PyTorch compiles a bfloat16 product anew for each."""
    return F.pad(rows, (0, 0, 0, -len(rows) % multiple))


def _batches(examples: Examples) -> Iterator[np.ndarray]:
    chance = np.random.default_rng(0)
    count = len(examples.lengths)
    while True:
        centres = examples.targets[chance.choice(count, CLUSTERS), :128]
        clusters = torch.cat([(part[:, :128] @ centres.T).max(1).indices for part in examples.targets.split(8192)])
        texts = chance.permutation(np.repeat(np.arange(count), (examples.times + chance.random(count)).astype(int)))
        texts = texts[np.argsort(clusters.numpy()[texts], kind="stable")]
        texts = chance.permutation(texts[: len(texts) // RUN * RUN].reshape(-1, RUN)).ravel()
        ends = np.cumsum(examples.lengths[texts] + 1)
        first = 0
        while (last := np.searchsorted(ends, (ends[first - 1] if first else 0) + BATCH, "right")) < len(texts):
            yield texts[first:last]
            first = last

"""This module holds pairs out so that no sentence, of either side, stands in two splits."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from convnmt_plugin.system.errors import ConvnmtError


def hold_out(keys: np.ndarray, sizes: list[int], seed: int) -> np.ndarray:
    """Return each pair's split, from its two sentence keys [N, 2]: 0 for training, or 1 + its index in `sizes`.

    Pairs that are linked by shared sentences move together, so a split may end a little under or over its size.
    """
    if not any(sizes):
        return np.zeros(len(keys), np.int8)
    family = _families(keys)
    members = np.bincount(family)
    order = np.random.default_rng(seed).permutation(np.flatnonzero(members))
    split = np.zeros(len(members), np.int8)
    for number, size in enumerate(sizes, 1):
        if not size:
            continue
        free = order[split[order] == 0]
        small = free[members[free] <= max(10, size // 50)]  # One large family would be most of the split.
        pool = small if len(small) else free[np.argsort(members[free], kind="stable")[:1]]
        split[pool[: max(1, np.searchsorted(np.cumsum(members[pool]), size, "right"))]] = number
        if split[order].all():
            raise ConvnmtError(
                f"Nothing is left to train on once {size} of the {len(keys)} pairs are held out, with those that share "
                "their sentences. Bring more pairs, hold out fewer, or pass --valid."
            )
    return split[family]


def _families(keys: np.ndarray) -> np.ndarray:
    """Number the pairs so that those which are linked by shared sentences have the same number."""
    sentences, places = np.unique(keys.ravel(), return_inverse=True)
    sources, targets = places.reshape(-1, 2).T
    links = coo_matrix((np.ones(len(keys), bool), (sources, targets)), shape=(len(sentences), len(sentences)))
    _, family = connected_components(links, directed=False)
    return family[sources]

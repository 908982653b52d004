"""A batch of labelled texts is drawn from all of them, and costs no more for its longest."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fairseq.data import Dictionary, ListDataset, data_utils

from convnmt_plugin.nn.config import PoolingConfig
from convnmt_plugin.nn.pooling import same_label_loss
from convnmt_plugin.registry.embedding import SIDES, SameLabel, SentenceDataset, SentenceModel

WORDS = 30


def labelled(seed, count):
    chance = np.random.default_rng(seed)
    sides = []
    for _ in SIDES:
        sizes = chance.integers(2, 70, count)
        sides.append(ListDataset([torch.from_numpy(chance.integers(4, WORDS, size)) for size in sizes], sizes))
    return SentenceDataset(sides, {"labels": chance.integers(0, 3, count)}, pad=1)


def test_a_batch_holds_short_texts_and_long_ones():
    data = labelled(0, 400)
    with data_utils.numpy_seed(1):
        first, *_ = data.batch_by_size(data.ordered_indices(), max_tokens=1500)
    assert np.ptp(data.sides[0].sizes[first]) > 40


@pytest.mark.parametrize("seed", range(3))
def test_the_loss_is_that_of_each_text_embedded_alone(seed):
    torch.manual_seed(seed)
    words = Dictionary()
    for i in range(WORDS):
        words.add_symbol(f"w{i}")
    model = SentenceModel(PoolingConfig(embed_dim=8, cnn_a_dim=4, cnn_c_dim=4), words).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter)
    data = labelled(seed, 12)
    sample = data.collater(list(range(12)))
    alone = torch.cat([model(side[row][None, :-1]) for side in data.sides for row in range(12)])
    loss = SameLabel(SimpleNamespace(target_dictionary=words)).loss(model, sample)
    torch.testing.assert_close(loss, same_label_loss(alone, sample["labels"].repeat(2)) / 2, rtol=1e-4, atol=1e-4)

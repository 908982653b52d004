"""The bundled similarity-en-large, and what it alone uses: hashed rows, and the damping of repeats."""

import csv
import pickle
import sys
from collections import Counter

import numpy as np
import pytest
from helpers import ROOT

from convnmt_plugin import SentenceEncoder
from convnmt_plugin.store.encoder_folder import load_encoder

NAME = "similarity-en-large"
TEXTS = ["No, no, no: the dog is not the cat.", "Supersonic 🍕 привет", "a", "The cat sat on the mat. " * 200]


@pytest.fixture(scope="module")
def large():
    return SentenceEncoder.load(NAME, threads=1)


@pytest.fixture(scope="module")
def trainable(large):
    from convnmt_plugin.toolkit import trainable_encoder

    return trainable_encoder(load_encoder(large.folder))


def test_it_fits_in_16_megabytes_and_pickles_by_its_name(large):
    assert sum(path.stat().st_size for path in large.folder.iterdir()) < 16e6
    pickled = pickle.dumps(large)
    assert len(pickled) < 1000
    np.testing.assert_equal(pickle.loads(pickled).encode(TEXTS), large.encode(TEXTS))


def test_an_emoji_means_what_it_shows(large):
    similar = large.similarity(["🍕", "🐶", "🚗", "Lovely☔"], ["pizza", "a dog", "a car", "rain"])
    assert similar.argmax(1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("emoji", ["😡", "😡😡", "🙏🙏🙏", "🔥👍"])
def test_emoji_do_not_outweigh_the_words_beside_them(large, emoji):
    others = ["Someone took my card", f"Where is my parcel {emoji}"]
    assert large.similarity(f"My card was stolen {emoji}", others).argmax() == 0


@pytest.mark.parametrize(
    ("text", "alike", "other"),
    [
        ("Моя собака спит в саду", "Собака спит", "Налоги снова выросли"),
        ("我的狗在花园里睡觉", "狗在睡觉", "税又涨了"),
        ("สุนัขของฉันนอนในสวน", "สุนัขนอน", "ภาษีขึ้นอีกแล้ว"),
        ("كلبي ينام في الحديقة", "ينام في الحديقة", "ارتفعت الضرائب"),
    ],
)
def test_texts_in_other_scripts_match_by_their_spelling(large, text, alike, other):
    near, far = large.similarity(text, [alike, other])[0]
    assert far < 0.3
    assert near > far + 0.15


@pytest.mark.torch
def test_the_engine_damps_repeats_as_pytorch_does(large, trainable):
    import torch

    net, ids_of = trainable
    assert net.r > 0
    with torch.no_grad():
        expected = net(torch.nn.utils.rnn.pad_sequence([torch.tensor(ids_of(text)) for text in TEXTS], True, net.pad))
    np.testing.assert_allclose(SentenceEncoder.load(NAME, exact=True).encode(TEXTS), expected, atol=1e-4)
    np.testing.assert_allclose(large.encode(TEXTS), expected, atol=0.01)


@pytest.mark.torch
def test_the_script_that_built_it_computes_the_same_vectors(large, trainable, monkeypatch):
    import torch

    monkeypatch.syspath_prepend(ROOT / "examples/similarity/large")
    from student import packed_vectors

    del sys.modules["student"]
    net, ids_of = trainable
    ids = [torch.tensor(ids_of(text)) for text in TEXTS]
    used, tokens = torch.cat(ids).unique(return_inverse=True)
    lengths = torch.tensor(list(map(len, ids)))
    with torch.no_grad():
        vectors = packed_vectors(net, net.W.weight[used], net.b[used, None], tokens, lengths)
    np.testing.assert_allclose(vectors, large.encode(TEXTS), atol=0.01)


def test_it_tells_intents_better_than_the_default(large, shared_data):
    """The first ten training rows of each intent are the examples, and the next thirty are looked up."""
    with (shared_data / "retrieval/banking77-train.csv").open(encoding="utf-8", newline="") as file:
        texts, intents = np.array(list(csv.reader(file))[1:]).T
    seen = Counter()
    ranks = np.array([seen.update([intent]) or seen[intent] for intent in intents])
    examples = ranks <= 10
    queries = (ranks > 10) & (ranks <= 40)

    def accuracy(encoder):
        nearest = encoder.similarity(texts[queries], texts[examples]).argmax(1)
        return np.mean(intents[examples][nearest] == intents[queries])

    assert accuracy(large) > accuracy(SentenceEncoder.load(threads=1)) + 0.01

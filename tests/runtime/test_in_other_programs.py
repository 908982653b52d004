"""The public classes fit into code that was written for sentence-transformers, scikit-learn and process pools."""

import gc
import multiprocessing
import pickle
import shutil
import tracemalloc

import numpy as np
import pytest
from helpers import ROOT
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from convnmt_plugin import ConvnmtError, SentenceEncoder, Translator
from convnmt_plugin.runtime import sentence_encoder

TEXTS = ["A dog barks.", "Taxes rose.", "The puppy is barking.", "The tax is higher.", "Dogs run.", "Pay your taxes."]
LABELS = ["dogs", "taxes"] * 3


@pytest.fixture(scope="module")
def encoder():
    return SentenceEncoder.load(threads=1)


def test_encode_takes_a_sentence_transformers_keywords(encoder, capsys, monkeypatch):
    monkeypatch.setattr(sentence_encoder, "PROGRESS_STEP", 4)
    vectors = encoder.encode(TEXTS)
    assert vectors.shape[1] == encoder.get_sentence_embedding_dimension()
    assert not capsys.readouterr().err
    same = encoder.encode(sentences=TEXTS, batch_size=2, normalize_embeddings=True, show_progress_bar=True)
    np.testing.assert_equal(same, vectors)
    assert "6/6" in capsys.readouterr().err
    np.testing.assert_equal(encoder.encode(np.array(TEXTS)), vectors)


@pytest.mark.torch
def test_a_sentence_transformers_way_to_open_a_model_and_to_ask_for_a_tensor():
    encoder = SentenceEncoder("similarity-en-large")
    tensor = encoder.encode(TEXTS, convert_to_tensor=True, device="cpu")
    np.testing.assert_equal(tensor.numpy(), SentenceEncoder.load("similarity-en-large").encode(TEXTS))
    assert encoder.encode(TEXTS[0], convert_to_tensor=True).shape == (384,)
    with pytest.raises(ConvnmtError, match="not on cuda"):
        encoder.encode(TEXTS, device="cuda")


def test_without_convert_to_numpy_each_vector_is_a_tensor(encoder):
    tensors = encoder.encode(TEXTS, convert_to_numpy=False)
    assert isinstance(tensors, list)
    np.testing.assert_equal([tensor.numpy() for tensor in tensors], list(encoder.encode(TEXTS)))
    np.testing.assert_equal(encoder.encode(TEXTS[0], convert_to_numpy=False).numpy(), tensors[0].numpy())


def test_a_pipeline_is_cross_validated_and_pickled(encoder):
    pipeline = make_pipeline(FunctionTransformer(encoder.encode), LogisticRegression())
    assert cross_val_score(pipeline, TEXTS, LABELS, cv=3).mean() == 1
    pickled = pickle.dumps(pipeline.fit(TEXTS, LABELS))
    assert len(pickled) < 10_000  # The bundled weights stay behind.
    assert pickle.loads(pickled).predict(["My hound howls.", "Income tax"]).tolist() == ["dogs", "taxes"]


def test_datasets_maps_in_two_processes_and_finds_its_cache_again(encoder):
    import datasets

    def with_vectors(model):
        table = datasets.Dataset.from_dict({"text": TEXTS})
        return table.map(lambda batch: {"vector": model.encode(batch["text"])}, batched=True, num_proc=2)

    mapped = with_vectors(encoder)
    np.testing.assert_equal(mapped.with_format("numpy")[:]["vector"], encoder.encode(mapped["text"]))
    assert mapped._fingerprint == with_vectors(SentenceEncoder.load(threads=1))._fingerprint


def test_a_pickled_encoder_needs_no_folder_and_keeps_its_options(tmp_path):
    folder = shutil.copytree(ROOT / "tests/samples/1/encoder/model", tmp_path / "model")
    exact = SentenceEncoder.load(folder, exact=True)
    assert (SentenceEncoder.load(folder).encode(TEXTS) != exact.encode(TEXTS)).any()
    shutil.rmtree(folder)
    copy = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(exact))))
    np.testing.assert_equal(copy.encode(TEXTS), exact.encode(TEXTS))


def test_both_classes_work_in_a_new_process(encoder):
    translator = Translator.load(threads=1, glossary={"voiture": "van"}, memory={"Oui.": "Aye."})
    texts = ["Ma voiture est rouge.", "Oui."]
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        translations = pool.apply_async(translator.translate, [texts]).get(300)
        vectors = pool.apply_async(encoder.encode, [TEXTS]).get(300)
    assert "van" in translations[0]
    assert translations[1] == "Aye."
    np.testing.assert_equal(vectors, encoder.encode(TEXTS))


def test_an_encoder_that_is_dropped_frees_its_memory_without_the_collector(encoder):
    gc.disable()
    tracemalloc.start()
    try:
        SentenceEncoder.load().encode(TEXTS)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert kept < 200_000 < peak

"""`convnmt similarity --vectors` takes stored vectors only for their own lines and model."""

import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, write

from convnmt_plugin import ConvnmtError, SentenceEncoder
from convnmt_plugin.cli.main import build_parser
from convnmt_plugin.runtime.stored_vectors import vectors_for
from convnmt_plugin.store.encoder_folder import load_encoder, save_encoder

LINES = [f"{'The dog sees the cat, and the cat sees the dog. ' * 20}It is {i}." for i in range(120)]
MODEL = ROOT / "tests/samples/1/encoder/model"


@pytest.fixture(scope="module")
def encoder():
    return SentenceEncoder.load(threads=1)


def embed(lines, path, *options):
    text = write(path.with_name("lines.txt"), "\n".join(lines))
    args = build_parser().parse_args(["embed", str(text), "-o", str(path), "--threads", "1", *map(str, options)])
    args.run(args)
    return path


@pytest.mark.parametrize("name", ["v.npy", "v.npy.gz"])
def test_fresh_vectors_are_used_without_embedding(name, encoder, tmp_path, monkeypatch):
    path = embed(LINES, tmp_path / name)
    expected = encoder.encode(LINES)
    monkeypatch.delattr(SentenceEncoder, "encode")
    np.testing.assert_equal(vectors_for(LINES, encoder, path), expected)


def test_the_file_is_what_numpy_saves(encoder, tmp_path):
    plain = io.BytesIO()
    np.save(plain, encoder.encode(LINES))
    assert embed(LINES, tmp_path / "v.npy").read_bytes() == plain.getvalue()


@pytest.mark.parametrize("has_origin", [True, False])
def test_one_edited_word_is_noticed_in_any_line(has_origin, encoder, tmp_path):
    path = embed(LINES, tmp_path / "v.npy")
    if not has_origin:  # as the first release stored it
        (tmp_path / "v.npy.origin").unlink()
    np.testing.assert_equal(vectors_for(LINES, encoder, path), np.load(path))
    for row in (0, 1, 119):
        edited = [line.replace("dog", "hound", i == row) for i, line in enumerate(LINES)]
        with pytest.raises(ConvnmtError, match="has changed" if has_origin else f"line {row + 1} differs"):
            vectors_for(edited, encoder, path)


def test_a_model_is_known_by_its_content(tmp_path):
    path = embed(LINES, tmp_path / "v.npy", "--model", MODEL)
    moved = SentenceEncoder.load(shutil.copytree(MODEL, tmp_path / "moved"))
    np.testing.assert_equal(vectors_for(LINES, moved, path), np.load(path))
    saved = load_encoder(MODEL)
    save_encoder(replace(saved, weights=saved.weights | {"b": saved.weights["b"] * 1.01}), tmp_path / "tuned")
    with pytest.raises(ConvnmtError, match="from another model"):
        vectors_for(LINES, SentenceEncoder.load(tmp_path / "tuned"), path)


def test_vectors_of_another_width_ask_for_their_model(encoder, tmp_path):
    path = embed(LINES, tmp_path / "v.npy", "--model", "similarity-en-large")
    with pytest.raises(ConvnmtError, match="Name that one with --model"):
        vectors_for(LINES, encoder, path)


def test_the_origin_of_an_earlier_file_is_not_believed(encoder, tmp_path):
    lines = ["A dog runs.", "Taxes rose.", "It rains."]
    path = embed(lines, tmp_path / "v.npy")
    np.save(path, SentenceEncoder.load(exact=True).encode(lines[::-1]))
    np.testing.assert_equal(vectors_for(lines[::-1], encoder, path), encoder.encode(lines[::-1]))
    with pytest.raises(ConvnmtError, match="of other lines"):
        vectors_for(lines, encoder, path)

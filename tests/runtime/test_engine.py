"""The engine against fairseq's search and against itself, and on damaged models. These also run under sanitizers."""

import hashlib
import json
import math
import shutil
from dataclasses import asdict, replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from random_models import SIZES, random_model

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.runtime.native import NativeSearch, embedder, engine
from convnmt_plugin.store.model_folder import load_model, save_model

EXACT = {"int8": False, "shortlist": False, "prune": math.inf}


def sentences(words, count=24):
    chance = np.random.default_rng(1)
    return [[*chance.integers(3, words, chance.choice([0, 1, 4, 15, 16, 21])).tolist(), 2] for _ in range(count)]


@pytest.mark.torch
@pytest.mark.parametrize("beam", [1, 2, 5])
@pytest.mark.parametrize("size", SIZES)
def test_exact_mode_finds_what_fairseq_finds(size, beam):
    from convnmt_plugin.runtime.fairseq_search import FairseqSearch

    saved, sources = random_model(*size), sentences(size[3])
    expected = FairseqSearch(saved).translate(sources, beam)
    found = NativeSearch(saved, **EXACT).translate(sources, beam)
    assert [ids for ids, _ in found] == [ids for ids, _ in expected]
    assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=1e-3)
    assert size[3] < 10 or len({len(ids) for ids, _ in expected}) > 1


@pytest.mark.parametrize("options", [{}, {"shortlist": False, "prune": math.inf}, EXACT], ids=["fast", "int8", "exact"])
@pytest.mark.parametrize("size", SIZES)
def test_results_depend_on_neither_kernels_nor_order(size, options):
    saved, sources = random_model(*size), sentences(size[3], 8)
    portable = NativeSearch(saved, kernels="portable", **options)
    for beam in (1, 7):
        alone = [portable.translate([source], beam)[0] for source in sources]
        for kernels in engine().kernels():
            assert NativeSearch(saved, kernels=kernels, **options).translate(sources[::-1], beam) == alone[::-1]


def test_a_shortlist_is_kept_to():
    saved, sources = random_model(*SIZES[3]), sentences(300)
    for source, (result, _) in zip(sources, NativeSearch(saved).translate(sources, 5)):
        assert result
        assert set(result) <= {*saved.shortlist.common, *saved.shortlist.aligned[source].flat} - {0, 1, 2, 3}


def test_the_longest_source_and_the_widest_beam():
    ((result, _),) = NativeSearch(random_model(*SIZES[1])).translate([[4] * 127 + [2]], 100)
    assert 0 < len(result) <= 2 * 128 + 10


@pytest.mark.parametrize(("source", "beam"), [([], 1), ([40, 2], 1), ([-1, 2], 1), ([4] * 129, 1), ([4, 2], 0)])
def test_bad_calls_are_refused(source, beam):
    with pytest.raises(ValueError, match=r"source|options"):
        NativeSearch(random_model(*SIZES[0])).translate([source], beam)


@pytest.mark.parametrize("size", SIZES[:2])
def test_huge_weights_give_an_error(size):
    saved = random_model(*size)
    saved.weights = {name: weight * 1e30 for name, weight in saved.weights.items()}
    with pytest.raises(ValueError, match="not finite"):
        NativeSearch(saved).translate(sentences(size[3]), 5)


@pytest.mark.parametrize("int8", [False, True])
def test_a_folder_gives_back_what_was_saved(int8, tmp_path):
    saved = random_model(*SIZES[2])
    save_model(saved, tmp_path / "model", int8)
    loaded = load_model(tmp_path / "model")
    for name, weight in saved.weights.items():
        np.testing.assert_allclose(loaded.weights[name], weight, atol=np.abs(weight).max() / (250 if int8 else 2000))
    np.testing.assert_equal(asdict(replace(loaded, weights={})), asdict(replace(saved, weights={})))


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound") / "model"
    save_model(random_model(*SIZES[0]), folder)
    return folder


def reshaped(draw, array):
    forms = [
        array[:-1],
        array[..., :-1],
        array[:0],
        array[None],
        array.flat[:1].reshape(()),
        np.concatenate([array] * 2),
    ]
    return draw(st.sampled_from(forms))


def spoil(draw, folder):
    """Most damage gets a fitting digest too, as a faulty exporter's would, so that the checks behind it are reached."""
    config = json.loads((folder / "config.json").read_text())
    kind = draw(st.sampled_from(["cut", "gone", "flip", "shape", "missing", "nan", "id", "list", "words", "setting"]))
    names = {"id": "shortlist.safetensors", "list": "shortlist.safetensors", "words": "vocabulary.json"}
    path = folder / names.get(kind, "model.safetensors")
    if kind in ("cut", "gone", "flip"):
        path = folder / draw(st.sampled_from([*config["files"], *([] if kind == "flip" else ["config.json"])]))
        content = bytearray(path.read_bytes())
        place = draw(st.integers(0, len(content) - 3))
        content[place] ^= 1
        return path.unlink() if kind == "gone" else path.write_bytes(content[:place] if kind == "cut" else content)
    if kind == "words":
        words = json.loads(path.read_text())["source"]
        spoiled = draw(st.sampled_from([words[:-1], [*words, "more"], words[1:], [*words[:-1], 7], None]))
        path.write_text(json.dumps({"source": spoiled, "target": None}))
    elif kind == "setting":
        holder, key = draw(st.sampled_from([(config, "format"), (config, "text"), (config["settings"], "kernel_size")]))
        holder[key] = draw(st.sampled_from([None, "3", 5, 2**40, []]))
    else:
        arrays = {name: array.copy() for name, array in safetensors.numpy.load_file(path).items()}
        name = "aligned" if kind == "list" else draw(st.sampled_from(sorted(arrays)))
        if kind in ("nan", "id"):
            arrays[name].flat[-1] = draw(st.sampled_from([np.nan, np.inf] if kind == "nan" else [-1, 40, 2**31 - 1]))
        elif kind == "missing":
            del arrays[name]
        else:
            arrays[name] = arrays[name][:-1] if kind == "list" else reshaped(draw, arrays[name]).copy()
        safetensors.numpy.save_file(arrays, path)
    config["files"][path.name] = hashlib.sha256(path.read_bytes()).hexdigest()
    return (folder / "config.json").write_text(json.dumps(config))


@settings(max_examples=400)
@given(st.data())
def test_a_damaged_folder_gets_an_error_that_names_it(sound, data):
    folder = sound.with_name("damaged")
    shutil.rmtree(folder, ignore_errors=True)
    spoil(data.draw, shutil.copytree(sound, folder))
    with pytest.raises(ConvnmtError, match="damaged"):
        Translator.load(folder).translate("w4 w39")


@pytest.mark.torch
@pytest.mark.parametrize("size", SIZES[:3])
def test_forcing_and_alternatives_are_fairseqs(size):
    from convnmt_plugin.runtime.fairseq_search import FairseqSearch

    saved, sources = random_model(*size), sentences(size[3], 6)
    ours, theirs = NativeSearch(saved, **EXACT), FairseqSearch(saved)
    for mine, its in zip(ours.force(sources, sources[::-1], True), theirs.force(sources, sources[::-1], True)):
        np.testing.assert_allclose(mine.scores, its.scores, atol=1e-3)
        np.testing.assert_allclose(mine.attention, its.attention, atol=1e-3)
    for source in sources:
        mine, its = ours.alternatives(source, 2, 4), theirs.alternatives(source, 2, 4)
        assert mine == [(words, pytest.approx(score, abs=1e-3)) for words, score in its]


def test_forcing_scores_every_word_and_checks_its_tokens():
    saved, sources = random_model(*SIZES[2]), sentences(130, 6)
    listed, whole = (NativeSearch(saved, shortlist=shortlist) for shortlist in (True, False))
    np.testing.assert_equal(listed.force(sources, sources, False), whole.force(sources, sources, False))
    assert listed.alternatives(sources[0], 3, 5)[0] == listed.translate(sources[:1], 3)[0]
    with pytest.raises(ValueError, match="not in the vocabulary"):
        listed.force([[2]], [[130]], False)


def random_towers(d=37, a=5, c=18, k=5, words=30):
    settings = {"embed_dim": d, "cnn_a_dim": a, "cnn_c_dim": c, "kernel_size": k, "cnn_a_layers": 1, "cnn_c_layers": 2}
    layers = {"W_c": (d, c), "cnn_a.enter": (a, d), "cnn_c.enter": (c, d), "cnn_a.leave": (a,), "cnn_c.leave": (c,)}
    for name, width in (("cnn_a.layers.0", a), ("cnn_c.layers.0", c), ("cnn_c.layers.1", c)):
        layers |= {f"{name}.conv": (width, k * width), f"{name}.norm": (width,)}
    shapes = {"W.weight": (words, d), "b": (words,), "w_a.weight": (1, a)}
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    chance = np.random.default_rng(0)
    return {name: chance.normal(0, 0.4, shape).astype(np.float32) for name, shape in shapes.items()}, settings


def embedded(model, texts):
    vectors = np.empty((len(texts), 37), np.float32)
    model.embed(texts, vectors)
    return vectors


TEXTS = [np.random.default_rng(size).integers(2, 30, size).tolist() for size in (1, 0, 2, 17, 512, 513, 1500)]


@pytest.mark.torch
def test_sentence_vectors_are_pytorchs():
    from convnmt_plugin.runtime.torch_embedder import TorchEmbedder
    from convnmt_plugin.store.encoder_folder import SavedEncoder

    weights, settings = random_towers()
    expected = embedded(TorchEmbedder(SavedEncoder("", settings, None, range(30), weights)), TEXTS)
    np.testing.assert_allclose(embedded(embedder(weights, settings, int8=False), TEXTS), expected, atol=1e-4)
    np.testing.assert_allclose(embedded(embedder(weights, settings), TEXTS), expected, atol=0.05)


def test_sentence_vectors_depend_on_neither_kernels_nor_order():
    portable = embedder(*random_towers(), kernels="portable")
    alone = np.concatenate([embedded(portable, [text]) for text in TEXTS])
    for kernels in engine().kernels():
        np.testing.assert_equal(embedded(embedder(*random_towers(), kernels=kernels), TEXTS[::-1])[::-1], alone)
    with pytest.raises(ValueError, match="not in the vocabulary"):
        embedded(portable, [[30]])


@given(st.data())
def test_damaged_towers_are_refused(data):
    weights, settings = random_towers()
    name = data.draw(st.sampled_from(sorted(weights)))
    weights[name] = data.draw(st.sampled_from([reshaped(data.draw, weights[name]).copy(), weights[name] * np.inf]))
    with pytest.raises(ValueError, match=r"shape|matrix|finite"):
        embedder(weights, settings)

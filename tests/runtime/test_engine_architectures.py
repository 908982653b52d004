"""The engine runs the paper's architectures as fairseq does. Tests without torch also run under sanitizers."""

import itertools
import math
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import numpy as np
import pytest
from helpers import command, tiny_model
from random_models import SIZES, random_model, random_paper_model

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.nn.config import PRESETS, ModelConfig
from convnmt_plugin.runtime import native
from convnmt_plugin.runtime.engine_parts import ENCODER_TYPES
from convnmt_plugin.runtime.native import NativeSearch, engine, search_for
from convnmt_plugin.store.model_folder import FAST, load_model, save_model
from convnmt_plugin.store.search_settings import SearchSettings

SEEDS = range(20)


def drawn_model(seed):
    """Draw every setting that changes what a model computes, and every setting of its search."""
    choose = random.Random(seed).choice
    d, tied = choose([5, 16, 37, 64]), choose(["none", "none", "decoder", "all"])
    saved = random_paper_model(
        seed,
        encoder_type=["conv", *sorted(ENCODER_TYPES), "conv", "conv"][seed % 8],
        embed_dim=d,
        hidden_dim=choose([9, 32, 70]),
        cnn_a_dim=choose([0, 21, 48]),
        cnn_c_dim=choose([0, 0, 19]),
        cnn_a_layers=choose([1, 2, 4]),
        cnn_c_layers=choose([1, 3]),
        kernel_size=choose([1, 3, 5]),
        tower_embeddings=choose(["separate", "shared"]),
        positions=choose(["learned", "learned", "none"]),
        position_count=choose([30, 1024]),
        skips=choose(["all", "below_top", "none"]),
        conv_scaling=choose(["stored", "gradient"]),
        rnn_layers=choose([1, 2]),
        attention_scale=choose([0.0, 1.0]),
        decoder_cell=choose(["gru", "lstm"]),
        decoder_layers=choose([1, 2, 3]),
        output_dim=choose([0, 23]) if tied == "none" else d,
        tied_embeddings=tied,
    )
    search = SearchSettings(choose([0.0, -1.0, 0.5]), choose([False, True]), choose([False, True]), choose([-1, 0, 1]))
    return replace(saved, search=search)


def sentences(lengths=(7, 1, 17, 0, 4, 7, 15, 2, 3, 5)):
    chance = np.random.default_rng(1)
    return [[*chance.integers(3, 60, length).tolist(), 2] for length in lengths]


def assert_is_fairseqs(saved, sources, beam):
    from convnmt_plugin.runtime.fairseq_search import FairseqSearch

    ours, theirs = search_for(saved, exact=True), FairseqSearch(saved)
    assert ours.longest == theirs.longest
    expected = theirs.translate(sources, beam)
    assert ours.translate(sources, beam) == [(ids, pytest.approx(score, abs=1e-3)) for ids, score in expected]
    for mine, its in zip(ours.force(sources, sources[::-1], True), theirs.force(sources, sources[::-1], True)):
        np.testing.assert_allclose(mine.scores, its.scores, atol=5e-3)
        np.testing.assert_allclose(mine.attention, its.attention, atol=1e-3)


@pytest.mark.torch
@pytest.mark.parametrize("seed", SEEDS)
def test_any_configuration_finds_what_fairseq_finds(seed):
    assert_is_fairseqs(drawn_model(seed), sentences([7, 1, 17, 0, 7]), beam=[1, 3, 5][seed % 3])


@pytest.mark.torch
@pytest.mark.parametrize(
    ("preset", "changes"),
    [
        ("conv_encoder_gru", {}),
        ("conv_encoder_gru_iwslt_de_en", {"decoder_cell": "lstm"}),
        ("conv_encoder_gru_wmt_en_de", {}),
        ("conv_encoder_gru_wmt_en_de", {"decoder_cell": "lstm", "encoder_type": "bilstm"}),
    ],
)
def test_the_presets_at_full_size_find_what_fairseq_finds(preset, changes):
    saved = random_paper_model(0, **asdict(PRESETS[preset]) | changes)
    assert_is_fairseqs(replace(saved, architecture=preset), sentences([4, 4]), beam=3)


@pytest.mark.torch
def test_the_fast_architecture_at_width_512_finds_what_fairseq_finds():
    saved = replace(random_model(512, 512, 3, 60, True, 1024), search=SearchSettings(word_penalty=-0.5))
    assert_is_fairseqs(saved, sentences([4, 4]), beam=3)


@pytest.mark.torch
@pytest.mark.parametrize("encoder", sorted(ENCODER_TYPES))
def test_the_fast_decoder_under_any_encoder_finds_what_fairseq_finds(encoder):
    changes = {"encoder_type": encoder, "embed_dim": 6, "hidden_dim": 10, "cnn_a_layers": 3, "cnn_c_layers": 2}
    model = tiny_model(FAST, 60, **changes)
    weights = {name: weight.detach().numpy() for name, weight in model.named_parameters()}
    saved = replace(random_model(6, 10, 3, 60, True, 0), settings=changes, weights=weights)
    assert_is_fairseqs(saved, sentences([7, 1, 7]), beam=3)


@pytest.mark.parametrize("seed", SEEDS)
def test_results_depend_on_neither_kernels_nor_batch_nor_kept_products(seed, monkeypatch):
    saved, sources = drawn_model(seed), sentences()
    searches = [NativeSearch(saved, kernels=kernels) for kernels in engine().kernels()]
    monkeypatch.setattr(native, "KEPT_KILOBYTES", 2 * (seed % 2))
    forgetful = NativeSearch(saved)
    alone = [forgetful.translate([source], 4)[0] for source in sources]
    for search in searches:
        assert search.translate(sources, 4) == alone


def test_threads_that_fill_one_table_of_products_get_the_same_results(monkeypatch):
    monkeypatch.setattr(native, "KEPT_KILOBYTES", 8)  # room for some of the words
    saved = random_paper_model(0, embed_dim=32, hidden_dim=32)
    expected = NativeSearch(saved).translate(sentences(), 5)
    with ThreadPoolExecutor(4) as pool:
        for search in [NativeSearch(saved) for _ in range(5)]:
            assert list(pool.map(search.translate, [sentences()] * 4, [5] * 4)) == [expected] * 4


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_int8_stays_close_to_float(seed):
    saved, sources = drawn_model(seed), sentences()
    rounded, exact = (NativeSearch(saved, int8=int8).force(sources, sources, False) for int8 in (True, False))
    errors = np.concatenate([one.scores - other.scores for one, other in zip(rounded, exact)])
    assert 0 < np.abs(errors).mean() < 0.05 * np.concatenate([each.scores for each in exact]).std()


@pytest.mark.parametrize("int8", [False, True])
@pytest.mark.parametrize("seed", [0, 1, 3, None])
def test_mapped_weights_translate_as_copied_ones(seed, int8, tmp_path):
    save_model(random_model(*SIZES[2]) if seed is None else drawn_model(seed), tmp_path / "model", int8)
    mapped, copied = (NativeSearch(load_model(tmp_path / "model", mapped)) for mapped in (True, False))
    save_model(drawn_model(7), tmp_path / "model")  # An export over a model in use leaves that model as it was.
    assert mapped.translate(sentences(), 3) == copied.translate(sentences(), 3)


def test_every_float16_number_is_read_as_numpy_reads_it():
    numbers = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    table = np.random.default_rng(0).permutation(numbers[np.isfinite(numbers)]).reshape(-1, 16)
    saved = random_paper_model(0, len(table), embed_dim=16, hidden_dim=8, encoder_type="pooling", positions="none")
    saved.weights["decoder.net.W_d.weight"] *= 0
    sources = np.arange(len(table)).reshape(-1, 2).tolist()
    results = []
    for kind in (np.float16, np.float32):
        saved.weights["encoder.net.embed.W.weight"] = table.astype(kind)
        results.append(NativeSearch(saved).force(sources, [[2]] * len(sources), True))
    np.testing.assert_equal(*results)


def test_a_word_penalty_shortens_translations():
    saved = random_paper_model(0, embed_dim=16, hidden_dim=16)
    lengths = []
    for penalty in (2.0, 0.0, -2.0):
        found = NativeSearch(replace(saved, search=SearchSettings(penalty))).translate(sentences(), 5)
        lengths.append(sum(len(ids) for ids, _ in found))
    assert lengths[0] > lengths[1] > lengths[2]


@pytest.mark.parametrize("offset", [0, 1, -1])
def test_an_unknown_word_becomes_the_attended_source_word_or_its_translation(offset, tmp_path):
    saved = random_paper_model(2, embed_dim=16, hidden_dim=16, attention_scale=1.0)
    saved.weights["decoder.net.W_o.bias"][3] = 3
    saved.source_vocabulary = [*saved.source_vocabulary[:-2], "door", "read"]  # Their letters spell the others.
    dictionary = {"door": "tor", "rare": "selten"}
    save_model(replace(saved, search=SearchSettings(0, False, True, offset), dictionary=dictionary), tmp_path / "model")
    translator = Translator.load(tmp_path / "model")
    replacements = set()
    for words in itertools.permutations(["door", "rare", "odd"]):
        source = translator.source.ids(list(words))
        ((ids, _),) = translator.search.translate([source], 1)
        (forced,) = translator.search.force([source], [[word if word < 60 else 3 for word in ids]], True)
        attended = np.clip(forced.attention[:, :-1].argmax(1) + offset, 0, len(words) - 1)
        assert ids == [60 + j if word >= 60 else word for word, j in zip(ids, attended)]
        spelled = {dictionary.get(words[word - 60], words[word - 60]) for word in ids if word >= 60}
        assert spelled <= set(translator.translate(" ".join(words), beam=1).lower().split())
        replacements |= spelled
    assert {"selten", "odd"} <= replacements


def test_a_preset_translates_scores_and_aligns_without_torch(tmp_path):
    saved = random_paper_model(0, embed_dim=16, hidden_dim=24, decoder_cell="lstm", decoder_layers=2)
    save_model(replace(saved, architecture="conv_encoder_gru_wmt_en_de"), tmp_path / "model")
    program = (
        "import sys\n"
        "from convnmt_plugin import Translator\n"
        "model = Translator.load(sys.argv[1])\n"
        "print(bool(model.translate('w4 w5')), model.score('w4', 'w6').score < 0)\n"
        "print(len(model.align('w4', 'w5 w6').links), 'torch' in sys.modules)"
    )
    assert command(sys.executable, "-c", program, tmp_path / "model").stdout.split() == ["True", "True", "2", "False"]


@pytest.mark.torch
def test_the_engine_knows_every_built_in_encoder_and_no_other():
    from convnmt_plugin.nn import encoders

    assert {name for name, make in encoders.ENCODERS.items() if make.__module__ == encoders.__name__} == ENCODER_TYPES
    saved = random_paper_model(0, embed_dim=8, hidden_dim=8)
    assert native.can_run(saved)
    assert not native.can_run(replace(saved, settings=saved.settings | {"encoder_type": "gated"}))


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_a_missing_or_misshapen_weight_is_refused(seed):
    saved = drawn_model(seed)
    for name, weight in saved.weights.items():
        others = {other: array for other, array in saved.weights.items() if other != name}
        for weights in (others, others | {name: weight[..., 1:].copy()}, others | {name: weight[None]}):
            with pytest.raises((KeyError, ValueError)):
                NativeSearch(replace(saved, weights=weights))


def test_settings_with_fewer_layers_than_the_weights_are_refused():
    saved = random_paper_model(0, embed_dim=8, hidden_dim=8, decoder_layers=2)
    with pytest.raises(ValueError, match=r"no place for the weights of rnn\.cells\.1"):
        NativeSearch(replace(saved, settings=asdict(ModelConfig(embed_dim=8, hidden_dim=8))))


def test_the_environment_can_name_the_kernels(monkeypatch):
    saved = random_model(*SIZES[1])
    monkeypatch.setenv("CONVNMT_KERNELS", "portable")
    assert NativeSearch(saved, prune=math.inf).kernels == "portable"
    monkeypatch.setenv("CONVNMT_KERNELS", "abacus")
    with pytest.raises(ConvnmtError, match=r"can run only .*portable"):
        NativeSearch(saved)

"""Fine-tuning rehearses general text, is averaged with its start, scores each set, and outlives its bundled parent."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fixed_model import FRENCH
from helpers import ROOT, tiny_model

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.cli.main import build_parser
from convnmt_plugin.preparation.prepare import Prepared
from convnmt_plugin.registry.rehearsing import RehearsingCrossEntropy
from convnmt_plugin.store import model_folder
from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.text.codec import END, UNKNOWN
from convnmt_plugin.training import rehearsal
from convnmt_plugin.training.averaging import averaged, splitting_like
from convnmt_plugin.training.export import export
from convnmt_plugin.training.fine_tuning import write_checkpoint, write_first_checkpoint
from convnmt_plugin.training.finishing import advice_after
from convnmt_plugin.training.general_text import GENERAL, data_of_parent, general_sentences
from convnmt_plugin.training.progress import read_notes
from convnmt_plugin.training.scored_sets import Scorer, split_set
from convnmt_plugin.training.variations import variations

FIRST_BUNDLED = "b2ddc89f66148e5c279e2f964ffb6e04f138778e2e0559bc481c604d7f02b22b"  # as release 0.1.0 recorded it


def test_the_general_sets_are_parallel_and_apart_from_what_is_rehearsed():
    for path in GENERAL.glob("valid.*"):
        language = path.suffix[1:]
        valid = general_sentences("valid", language)
        assert len(set(valid)) == len(general_sentences("valid", "fr-CA")) > 200
        assert not set(valid) & set(general_sentences("rehearsal", language))


def test_variations_repeat_with_their_seed_and_reach_words_that_no_seed_holds():
    parent = load_model(FRENCH)
    parent.words = parent.words[:1500]
    seeds = general_sentences("rehearsal", "fr")[:100]
    first, again = (variations(parent, seeds, 600, np.random.default_rng(1)) for _ in range(2))
    assert first == again
    assert all(source[-1] == END and UNKNOWN not in source for source in first)
    assert len(set(map(tuple, first))) > 500
    assert len(set(np.concatenate(first))) > 2 * len(set(np.concatenate(first[:100])))


def test_a_parents_data_is_found_only_in_its_own_run_and_is_not_rehearsed_against_itself(run, model, tmp_path):
    parent = load_model(model)
    assert data_of_parent(model, parent, ("en", "de")).folder == run / "data"
    assert not data_of_parent(model, parent, ("de", "en"))
    assert not data_of_parent(model, replace(parent, target_vocabulary=[]), ("en", "de"))
    assert not data_of_parent(shutil.copytree(model, tmp_path / "model"), parent, ("en", "de"))
    data = Prepared.load(run / "data")
    turned = [([*source[-2::-1], END], target) for source, target in rehearsal._pairs_in(data, 500)]
    assert len(rehearsal._outside_domain(turned, data, len(parent.source_vocabulary))) < 10


def test_a_rehearsed_pair_costs_nothing_until_the_model_leaves_its_parent(tmp_path):
    model = tiny_model("conv_encoder_gru_fast", dropout=0.0).train()
    write_checkpoint(model.state_dict(), "conv_encoder_gru_fast", {}, tmp_path / "first.pt")
    task = type("Task", (), {"target_dictionary": model.decoder.dictionary})
    criterion = RehearsingCrossEntropy(task, False, 0.1, 10, 2.0, str(tmp_path / "first.pt"))
    tokens = torch.tensor([[5, 6, 7, END], [8, 9, END, 1]])

    def loss(ids, rows=slice(None)):
        inputs = {"src_tokens": tokens[rows], "src_lengths": None, "prev_output_tokens": tokens[rows].roll(1, 1)}
        sample = {"id": torch.tensor(ids), "target": tokens[rows], "ntokens": 7, "net_input": inputs}
        return criterion(model, sample)[0].item()

    assert loss([10, 11]) == pytest.approx(0, abs=1e-3)
    assert loss([9, 10]) == pytest.approx(loss([9], slice(1)), abs=1e-3)
    model.decoder.net.b_o.data[5] += 3
    assert loss([10, 11]) > 0.1
    assert not list(criterion.parameters())


def test_only_the_words_of_new_pairs_get_a_gradient(tmp_path):
    model = tiny_model("conv_encoder_gru_fast", dropout=0.0).train()
    write_checkpoint(
        tiny_model("conv_encoder_gru_fast", seed=1).state_dict(), "conv_encoder_gru_fast", {}, tmp_path / "a"
    )
    task = type("Task", (), {"target_dictionary": model.decoder.dictionary})
    tokens = torch.tensor([[5, 6, END], [8, 9, END]])
    inputs = {"src_tokens": tokens, "src_lengths": None, "prev_output_tokens": tokens.roll(1, 1)}
    sample = {"id": torch.tensor([0, 1]), "target": tokens, "ntokens": 6, "net_input": inputs}
    RehearsingCrossEntropy(task, False, 0.1, 1, 2.0, str(tmp_path / "a"))(model, sample)[0].backward()
    assert model.decoder.net.T.weight.grad.abs().sum(1).nonzero()[:, 0].tolist() == [END, 5, 6]
    assert model.decoder.net.b_o.grad.nonzero()[:, 0].tolist() == [END, 5, 6]


def test_averaging_goes_back_only_as_far_as_costs_the_validation_set_little(model, data):
    good = load_model(model)
    random = np.random.default_rng(0)
    noisy = {name: weight + random.normal(0, 0.2, weight.shape).astype("f") for name, weight in good.weights.items()}
    bad = replace(good, weights=noisy)
    valid = split_set(Prepared.load(data), "valid")

    def share(tuned, start):
        return averaged(tuned, start, valid, lambda saved: Scorer(Translator.from_saved(saved, model, threads=1)))[1]

    assert share(bad, good) == 0.5 < share(good, bad)


@pytest.mark.parametrize(("bleu", "chrf", "splits"), [(29, 49, True), (25, 49, False), (25, 51, True), (9, 51, False)])
def test_long_sentences_are_split_where_the_parent_did_unless_that_costs_the_gain(bleu, chrf, splits):
    whole = SimpleNamespace(bleu=30, chrf=50)
    split = SimpleNamespace(bleu=bleu, chrf=chrf)
    parent = load_model(FRENCH)
    tuned = replace(parent, text=replace(parent.text, profile=replace(parent.text.profile, longest=400)))
    chosen = splitting_like(tuned, parent, lambda model: whole if model is tuned else split, 10)
    assert chosen.text.profile.longest == (parent.text.profile.longest if splits else 400)


@pytest.mark.parametrize("architecture", ["fast", "base"])
def test_the_first_checkpoint_of_fine_tuning_is_averaged_with_a_later_one(architecture, checkpoints, data, tmp_path):
    export([checkpoints[architecture]], data, tmp_path / "later")
    later = load_model(tmp_path / "later")
    parent = replace(later, settings=later.settings | {"dropout": 0.35})
    write_first_checkpoint(parent, parent.source_vocabulary, parent.target_vocabulary, tmp_path / "first.pt")
    for order in (1, -1):
        export([tmp_path / "first.pt", checkpoints[architecture]][::order], data, tmp_path / "mean")
        for name, weight in load_model(tmp_path / "mean").weights.items():
            np.testing.assert_allclose(weight, later.weights[name], rtol=2e-3, atol=1e-5)


def test_a_run_that_the_first_release_began_from_bundled_resumes_once_that_is_replaced(tmp_path, monkeypatch, capsys):
    """The first release's sample run stands in for one, with the marks that `--from bundled` left in it."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/samples/1", tmp_path / "sample"))
    run = tmp_path / "sample/run"
    old = load_model(run / "model")
    write_first_checkpoint(old, old.source_vocabulary, old.target_vocabulary, run / "first_checkpoint.pt")
    shutil.rmtree(run / "model")
    record, prepared = (json.loads((run / name).read_bytes()) for name in ("run.json", "data/prepared.json"))
    record["settings"]["from"] = prepared["made_of"]["from"] = FIRST_BUNDLED
    record["command"] += [
        "--finetune-from-model",
        "first_checkpoint.pt",
        "--max-update",
        "305",
        "--budget-seconds",
        "0",
    ]
    for name, changed in (("run.json", record), ("data/prepared.json", prepared)):
        (run / name).write_text(json.dumps(changed), encoding="utf-8")
    monkeypatch.setattr(model_folder, "MODELS", tmp_path / "shipped")
    replacement = shutil.copytree(ROOT / "tests/samples/2/run/model", tmp_path / "shipped/fr-en")
    expected = json.loads((tmp_path / "sample/expected.json").read_bytes())
    ours, _, flags = expected["command"].partition(" -- ")

    def train(parent):
        args = build_parser().parse_args([*ours.split(), "--from", str(parent)])
        args.started, args.fairseq_flags = 0, flags.split()
        args.run(args)

    with pytest.raises(ConvnmtError, match="other content in --from"):
        train(shutil.copytree(replacement, tmp_path / "another"))
    train("bundled")
    assert "Validation before fine-tuning" in capsys.readouterr().out
    assert read_notes(run)[-1]["updates"] == 305
    assert Translator.load(run / "model").translate(expected["texts"][0]) == expected["int8"][0]


def test_more_training_is_not_advised_against_a_parent_that_wrote_the_references():
    assert "--minutes" in advice_after(64.5)
    assert "--valid" in advice_after(99.99999)
    assert "--minutes" not in advice_after(99.99999)

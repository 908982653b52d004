"""An encoder of the user's own trains on shared data, is scored, and translates from its checkpoint."""

import json
import os
import shutil

import pytest
from helpers import ROOT, TINY_FAST, convnmt, lines_of, state_of

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.cli.main import build_parser
from convnmt_plugin.cli.options import translator_of
from convnmt_plugin.training.user_code import with_absolute_user_dir


def run_here(*words):
    args = build_parser().parse_args(list(map(str, words)))
    args.started, args.fairseq_flags = 0, []
    args.run(args)


def test_a_run_with_an_own_encoder_on_prepared_data_ends_with_scores_and_its_checkpoint_translates(data, tmp_path):
    shutil.copytree(ROOT / "examples/own_encoder", tmp_path / "mine")
    before = sorted(os.listdir(data))
    flags = [
        *TINY_FAST,
        "--lr",
        "1e-2",
        "--warmup-updates",
        10,
        "--max-tokens",
        400,
        "--max-update",
        250,  # The attention forms at about 100, where BLEU depends on the seed.
        "--dropout",
        0,
    ]
    own = ["--user-dir", "mine", "--encoder-type", "gated", "--gate-window", 5]
    printed = convnmt("train", "--data", data, "--seed", 7, "--out", "run", "--", *flags, *own, cwd=tmp_path).stdout
    assert "Checkpoint: run/checkpoints/checkpoint_best.pt" in printed
    assert sorted(os.listdir(data)) == before
    assert (tmp_path / "run/report.html").exists()
    assert not (tmp_path / "run/model").exists()
    checkpoint = tmp_path / "run/checkpoints/checkpoint_best.pt"
    state = state_of(checkpoint)
    assert (state["cfg"]["common"]["seed"], state["model"]["encoder.net.linear.weight"].shape[1]) == (7, 5 * 36)
    test = [data / "text/test.en", data / "text/test.de"]
    scored = convnmt("evaluate", *test, "--model", checkpoint, "--user-dir", "mine", "--json", cwd=tmp_path).stdout
    scores = json.loads((tmp_path / "run/scores.json").read_bytes())
    assert json.loads(scored)["bleu"] == pytest.approx(scores["test BLEU"], abs=0.01)
    assert scores["test BLEU"] > 50


def test_a_checkpoint_translates_as_its_export_does(run, corpus, tmp_path):
    def translator(*flags):
        return translator_of(build_parser().parse_args(["translate", "--exact", *map(str, flags)]))

    moved = shutil.copy(run / "checkpoints/checkpoint_best.pt", tmp_path)
    lines = lines_of(corpus / "test.en")
    expected = Translator.load(run / "model", exact=True).translate(lines)
    assert translator("--model", moved, "--data", run / "data").translate(lines) == expected
    for flags, message in [
        (["--model", moved], "needs --data"),
        (["--model", moved, "--user-dir", tmp_path / "absent"], "There is no folder"),
        (["--model", run / "model", "--data", run / "data"], "--data is for a checkpoint"),
    ]:
        with pytest.raises(ConvnmtError, match=message):
            translator(*flags)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--merges", 10], "--merges would do nothing"),
        (["--train", "a.tsv"], "--train would do nothing"),
        (["--src", "de"], "prepared for en to de"),
        (["--from", "fr-en"], "not split into the subwords of the model"),
        (["--forget"], "--forget is for fine-tuning"),
    ],
)
def test_what_does_not_go_with_prepared_data_is_refused(flags, message, data, tmp_path):
    with pytest.raises(ConvnmtError, match=message):
        run_here("train", "--data", data, "--out", tmp_path / "run", *flags)


def test_a_run_is_not_taken_for_its_data(run, tmp_path):
    with pytest.raises(ConvnmtError, match=r"Did you mean .*data"):
        run_here("train", "--data", run, "--out", tmp_path / "run")


def test_only_a_user_dir_that_is_here_is_made_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    flags = ["--encoder-type", "mine", "--user-dir", "mine"]
    assert with_absolute_user_dir(flags) == [*flags[:3], str(tmp_path / "mine")]
    assert with_absolute_user_dir(["--user-dir=mine"]) == [f"--user-dir={tmp_path / 'mine'}"]
    assert with_absolute_user_dir(["--user-dir", "../other"]) == ["--user-dir", "../other"]

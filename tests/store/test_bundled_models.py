"""A bundled model's name works wherever a folder does, and a model of the user's own wins over it."""

import hashlib
import json
import pickle
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, convnmt, write

from convnmt_plugin import ConvnmtError, SentenceEncoder, Translator
from convnmt_plugin.cli.options import model_path, names_model
from convnmt_plugin.store import model_folder
from convnmt_plugin.store.bundled_models import bundled_folders, find_model, kind_of, versions_of
from convnmt_plugin.store.model_folder import ENCODER, MODELS, TRANSLATOR

TINY = ROOT / "tests/samples/2/run/model"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_command_lists_what_is_bundled_with_its_card():
    records = [json.loads(line) for line in convnmt("models", "--json").stdout.splitlines()]
    assert {record["name"] for record in records} == {config.parent.name for config in MODELS.glob("*/config.json")}
    assert [record["name"] for record in records if record["default"]] == ["fr-en", "similarity-en"]
    assert all(Path(record["card"]).is_file() for record in records)
    assert "translates fr to en (default)" in convnmt("models").stdout.splitlines()[1]


def test_names_and_the_default_find_the_model_of_their_kind():
    assert find_model(None) == find_model("bundled") == find_model(model_path("fr-en")) == MODELS / "fr-en"
    assert find_model("bundled", ENCODER) == SentenceEncoder.load("similarity-en").folder == MODELS / "similarity-en"
    with pytest.raises(ConvnmtError, match="`convnmt models` lists"):
        Translator.load("fr-xx")
    with pytest.raises(ConvnmtError, match="of the kind 'encoder'"):
        Translator.load("similarity-en")


def test_a_name_serves_as_model_and_as_rival(tmp_path):
    write(tmp_path / "t.tsv", "fr\ten\nJe ne sais pas où il habite.\tI don't know where he lives.\n")
    printed = convnmt("evaluate", "t.tsv", "--model", "fr-en", "--against", "bundled", "--json", cwd=tmp_path).stdout
    scores = json.loads(printed)
    assert scores["bleu"] == scores["against"]["bleu"] > 30


def test_a_model_or_a_run_of_that_name_wins_and_a_corpus_does_not(tmp_path):
    write(tmp_path / "fr-en/train.fr", "Oui.\n")
    assert find_model("fr-en") == MODELS / "fr-en"
    assert find_model("./fr-en") == find_model(model_path("fr-en/")) == tmp_path / "fr-en"
    pickled = pickle.dumps(Translator.load("fr-en"))
    shutil.copytree(TINY, tmp_path / "fr-en/model")
    with pytest.raises(ConvnmtError, match=r"Did you mean .*fr-en/model"):
        Translator.load("fr-en")
    shutil.copytree(TINY, tmp_path / "fr-en", dirs_exist_ok=True)
    assert Translator.load("fr-en").languages == ("en", "de")
    assert find_model(None) == find_model("bundled") == pickle.loads(pickled).folder == MODELS / "fr-en"


def test_a_file_of_translations_may_have_a_bundled_name(tmp_path):
    assert names_model(model_path("fr-en"))
    write(tmp_path / "fr-en", "Yes.\n")
    assert not names_model(model_path("fr-en"))


def test_two_bundled_models_share_the_files_that_are_equal(tmp_path, monkeypatch):
    monkeypatch.setattr(model_folder, "MODELS", tmp_path / "shipped")
    shutil.copytree(ROOT / "tests/samples/1/run/model", tmp_path / "shipped/another")
    shutil.copytree(TINY, tmp_path / "shipped/whole")
    write(tmp_path / "shipped/twin/config.json", (TINY / "config.json").read_bytes())
    assert list(bundled_folders()) == ["another", "twin", "whole"]
    text = "The dog sees the cat."
    assert Translator.load("twin").results(text) == Translator.load(TINY).results(text)


def test_each_translator_is_among_its_recorded_versions():
    """Whoever replaces a model adds its digest to VERSIONS, and leaves the earlier ones there."""
    for folder in bundled_folders().values():
        if kind_of(folder) == TRANSLATOR:
            assert hashlib.sha256((folder / "config.json").read_bytes()).hexdigest() in versions_of(folder)

"""The server finds the bundled models by itself, and tells the models that it is given apart."""

import shutil
from pathlib import Path

import pytest
from helpers import ROOT, write

from convnmt_plugin import ConvnmtError
from convnmt_plugin.server import models
from convnmt_plugin.store.model_folder import MODELS

TINY = ROOT / "tests/samples/1/run/model"
TINY_ENCODER = ROOT / "tests/samples/1/encoder/model"


def test_every_bundled_model_is_served_and_the_defaults_come_first():
    bundled = models.load_models([], threads=1, beam=5)
    folders = [served.translator.folder for served in bundled.translators.values()]
    folders += [served.encoder.folder for served in bundled.encoders.values()]
    assert sorted(folders) == sorted(config.parent for config in MODELS.glob("*/config.json"))
    assert next(iter(bundled.translators)) == ("fr", "en")
    assert next(iter(bundled.encoders)) == "similarity-en"


def test_given_models_of_both_kinds_are_served_alone():
    loaded = models.load_models([TINY, TINY_ENCODER, TINY, Path("similarity-en")], threads=1, beam=5)
    assert (list(loaded.translators), list(loaded.encoders)) == ([("en", "de")], ["encoder", "similarity-en"])


def test_models_that_no_request_could_tell_apart_are_refused(tmp_path):
    with pytest.raises(ConvnmtError, match="both translate en to de"):
        models.load_models([TINY, shutil.copytree(TINY, tmp_path / "copy")], threads=1, beam=5)
    with pytest.raises(ConvnmtError, match="both be served as encoder"):
        models.load_models([TINY_ENCODER, shutil.copytree(TINY_ENCODER, tmp_path / "encoder")], threads=1, beam=5)


@pytest.mark.parametrize("config", ["", "[]", "{}"])
def test_a_damaged_folder_is_named(tmp_path, config):
    write(tmp_path / "config.json", config)
    with pytest.raises(ConvnmtError, match=tmp_path.name):
        models.load_models([tmp_path], threads=1, beam=5)

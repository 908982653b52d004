"""A run and its checkpoints keep all the state of the user's encoder, and notice when its code has changed."""

import shutil

import pytest
from helpers import TINY_FAST, convnmt, write

from convnmt_plugin.system.files import read_json, write_json
from convnmt_plugin.training.comparison import compare_runs
from convnmt_plugin.training.user_code import digest_of_code

CODE = """
import torch

import convnmt_plugin.registry
from convnmt_plugin.nn.contract import Memory
from convnmt_plugin.nn.encoders import EmbeddingEncoder, register_encoder


@register_encoder("normed")
class Normed(EmbeddingEncoder):
    def __init__(self, config, words):
        super().__init__(config, words)
        self.norm = torch.nn.BatchNorm1d(config.embed_dim)
        self.linear = torch.nn.Linear(config.embed_dim, config.embed_dim, bias=True)

    def encode(self, e, padding):
        assert self.training or self.norm.running_mean.any(), "The running mean is lost."
        return Memory(self.linear(self.norm(e.flatten(0, 1)).view_as(e)), e, padding)
"""
FLAGS = [*TINY_FAST, "--max-update", 3, "--user-dir", "mine", "--encoder-type", "normed"]


def train(data, folder, **options):
    return convnmt("train", "--data", data, "--out", "run", "--", *FLAGS, cwd=folder, **options)


@pytest.fixture(scope="module")
def trained(once, data):
    def make(folder):
        write(folder / "mine/__init__.py", CODE)
        train(data, folder)

    return once("own-code", make)


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


def translate(folder, **options):
    words = "translate --model run/checkpoints/checkpoint_best.pt --user-dir mine"
    return convnmt(*words.split(), given="The dog runs.\n", cwd=folder, **options)


def test_a_checkpoint_translates_with_the_running_statistics_of_its_encoder(folder):
    assert translate(folder).stdout.strip()


def test_code_that_lacks_a_trained_weight_is_refused(folder):
    write(folder / "mine/__init__.py", CODE.replace("bias=True", "bias=False"))
    assert "at encoder.net.linear.bias. Has the code changed?" in translate(folder, fails=True).stderr


def test_a_run_is_not_scored_again_with_other_code(folder, data):
    scores = (folder / "run/scores.json").read_bytes()
    write(folder / "mine/__init__.py", CODE.replace("(e)), e,", "(e)), -e,"))
    assert "other content in --user-dir" in train(data, folder, fails=True).stderr
    assert (folder / "run/scores.json").read_bytes() == scores


def test_runs_share_a_row_by_their_code_and_not_by_its_folder(folder, caplog):
    def other_run(name, flags=(), **settings):
        record = read_json(folder / "run/run.json")
        record["settings"] |= settings
        record["settings"]["fairseq_flags"] += flags
        write_json(shutil.copytree(folder / "run", folder / name) / "run.json", record)
        return folder / name

    moved = other_run("moved", ["--user-dir", "./elsewhere"], seed=2)
    edited = other_run("edited", user_dir="another digest")
    rows = compare_runs([folder / "run", moved, edited, moved / "../run"])
    assert [len(row.runs) for row in rows] == [2, 1]
    assert not caplog.text
    compare_runs([folder / "run", other_run("repeated")])
    assert "have the same --seed" in caplog.text


def test_only_what_python_would_run_counts_as_code(tmp_path):
    def digest():
        return digest_of_code(["--user-dir", str(tmp_path / "mine")], tmp_path / "run")

    write(tmp_path / "mine/__init__.py", CODE)
    first = digest()
    write(tmp_path / "mine/__init__.py", "\ufeff# A note.\n" + CODE.replace("\n", "\r\n"))
    write(tmp_path / "mine/.ipynb_checkpoints/old.py", "x = 1")
    write(tmp_path / "mine/draft.py", "def unfinished(")
    assert digest() == first
    write(tmp_path / "mine/layers/gate.py", "x = 1")
    assert digest() != first
    assert digest_of_code(["--user-dir", "convnmt_plugin"], tmp_path) is None

"""These tests check who may resume a run, and what becomes of one whose files are damaged."""

import shutil

import pytest
from helpers import write

from convnmt_plugin import ConvnmtError
from convnmt_plugin.system import fairseq_process
from convnmt_plugin.training.origin import Sources
from convnmt_plugin.training.run import Job, TrainOptions, best_checkpoint, execute
from convnmt_plugin.training.run_folder import RunSettings, claimed

SETTINGS = {"train": ["a"], "minutes": 1}


def claim(folder, defaults=None, **changes):
    with claimed(folder, RunSettings(SETTINGS | changes, defaults or {})) as record:
        return record


def test_a_run_refuses_other_settings_other_writers_and_other_files(tmp_path):
    with claimed(tmp_path / "run", RunSettings(SETTINGS, {})):
        with pytest.raises(ConvnmtError, match="Another run"):
            claim(tmp_path / "run")
        write(tmp_path / "run/checkpoints/checkpoint_last.pt", "")
    for change, named in [({"minutes": 2}, "--minutes 1, and not 2"), ({"train": ["b"]}, "other content in --train")]:
        with pytest.raises(ConvnmtError, match=named):
            claim(tmp_path / "run", **change)
    with pytest.raises(ConvnmtError, match="holds run, and is no run"):
        claim(tmp_path)


def test_a_flag_that_is_younger_than_the_run_counts_as_its_default(tmp_path):
    claim(tmp_path, gone=1)
    write(tmp_path / "checkpoints/checkpoint_last.pt", "")
    assert claim(tmp_path, {"new_flag": 3}, new_flag=3)["settings"]["gone"] == 1
    with pytest.raises(ConvnmtError, match="--new-flag 3, and not 4"):
        claim(tmp_path, {"new_flag": 3}, new_flag=4)


@pytest.fixture
def folder(run, tmp_path):
    return shutil.copytree(run, tmp_path / "run")


def resume(folder, monkeypatch):
    """Give the checkpoint that the run would export. Training itself is left out."""
    monkeypatch.setattr(fairseq_process, "run", lambda *words, **options: None)
    monkeypatch.setattr(RunSettings, "change_from", lambda *words: None)
    job = Job({}, lambda *words: pytest.fail("the run began anew"), lambda: best_checkpoint(folder), Sources())
    return execute(job, TrainOptions(), folder, 0, lambda: None)


@pytest.mark.parametrize("gone", ["checkpoints", "data"])
def test_a_finished_model_stays_when_the_rest_is_deleted(gone, folder, monkeypatch):
    shutil.rmtree(folder / gone)
    assert resume(folder, monkeypatch) == folder / "model"


@pytest.mark.parametrize(("cut", "whole"), [("best", "last"), ("last", "best")])
def test_a_run_goes_on_from_the_checkpoint_that_is_whole(cut, whole, folder, monkeypatch):
    expected = (folder / f"checkpoints/checkpoint_{whole}.pt").read_bytes()
    write(folder / f"checkpoints/checkpoint_{cut}.pt", expected[:5000])
    assert resume(folder, monkeypatch).read_bytes() == expected
    assert (folder / "checkpoints/checkpoint_last.pt").read_bytes() == expected


@pytest.mark.parametrize(
    ("emptied", "message"),
    [("checkpoints/*.pt", "no checkpoint is whole. Delete"), ("run.json", r"run.json is damaged.*commands.sh")],
)
def test_damage_is_named_with_its_remedy(emptied, message, folder, monkeypatch):
    shutil.rmtree(folder / "model")
    for path in folder.glob(emptied):
        write(path, "")
    with pytest.raises(ConvnmtError, match=message):
        resume(folder, monkeypatch)


def test_checkpoints_without_their_data_are_named(folder, monkeypatch):
    for name in ("model", "data"):
        shutil.rmtree(folder / name)
    with pytest.raises(ConvnmtError, match=r"data is missing.*delete"):
        resume(folder, monkeypatch)

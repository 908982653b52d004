"""Preparation and training that are cut off, and the same command after it. scripts/test_kills tries random moments."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers import ROOT, environment, lines_of, write
from hypothesis import given
from hypothesis import strategies as st

from convnmt_plugin import ConvnmtError
from convnmt_plugin.corpus.cleaning import Seen
from convnmt_plugin.corpus.pairs import Reading
from convnmt_plugin.preparation import prepare, segmentation
from convnmt_plugin.preparation.resume import Stages, staged_folder
from convnmt_plugin.preparation.splits import DataOptions
from convnmt_plugin.registry import schedules
from convnmt_plugin.registry.optimizer import MATRIX_GROUP, FairseqMuon, MuonConfig
from convnmt_plugin.system import fairseq_process, workers
from convnmt_plugin.system.clock import AwakeClock
from convnmt_plugin.system.files import read_json
from convnmt_plugin.training import run_folder
from convnmt_plugin.training.run import LAUNCH

SAMPLE = ROOT / "tests/samples/1"
OPTIONS = DataOptions(Reading("en", "de"), [[SAMPLE / "train.en", SAMPLE / "train.de"]])


def content_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_preparation_goes_on_from_any_stage_to_the_same_result(monkeypatch, tmp_path):
    prepare.prepare(OPTIONS, tmp_path / "whole")
    once, begun, stopped = Stages.once, [], set()

    def stopping(self, name, stage):
        def cut_off():
            begun.append(name)
            result = stage()
            if name in stopped:
                return result
            stopped.add(name)
            if name == "subwords":  # as if in the middle of a line
                os.truncate(self.draft / "subwords/train.de", 5001)
            raise KeyboardInterrupt

        return once(self, name, cut_off)

    monkeypatch.setattr(Stages, "once", stopping)
    for _ in range(5):
        with pytest.raises(KeyboardInterrupt):
            prepare.prepare(OPTIONS, tmp_path / "broken")
        assert not (tmp_path / "broken").exists()
    prepare.prepare(OPTIONS, tmp_path / "broken")
    prepare.prepare(OPTIONS, tmp_path / "broken", reuse=True)
    assert [len(list(tries)) for _, tries in itertools.groupby(begun)] == [2] * 5
    assert content_of(tmp_path / "broken") == content_of(tmp_path / "whole")
    assert sorted(os.listdir(tmp_path)) == ["broken", "whole"]


def test_stages_of_other_input_are_not_used_and_a_second_writer_is_refused(tmp_path):
    with pytest.raises(ConvnmtError, match="Another run"), staged_folder(tmp_path / "out", "old") as stages:  # noqa: PT012
        stages.once("one", lambda: write(stages.draft / "old", "").name)
        with staged_folder(tmp_path / "out", "old"):
            pass
    with staged_folder(tmp_path / "out", "new") as stages:
        assert stages.once("one", lambda: write(stages.draft / "new", "").name) == "new"
    assert os.listdir(tmp_path / "out") == ["new"]


def test_several_processes_prepare_what_one_does(monkeypatch, tmp_path):
    twice = DataOptions(OPTIONS.reading, OPTIONS.train * 2)
    assert prepare.prepare(twice, tmp_path / "one").account.dropped == {"duplicate": 300}
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    for module in (workers, segmentation):
        monkeypatch.setattr(module, "chunks_of", lambda items, size=0, real=workers.chunks_of: real(items, 30))
    prepare.prepare(twice, tmp_path / "two")
    assert content_of(tmp_path / "one") == content_of(tmp_path / "two")


def test_several_processes_binarize_what_one_does(tmp_path):
    data = shutil.copytree(SAMPLE / "run/data", tmp_path / "data")
    words = lines_of(data / "commands.sh")[-1].replace("--workers 1", "--workers 3 --destdir three").split()
    fairseq_process.run(words, data, tmp_path / "log", 1)
    assert (data / "three/train.en-de.de.bin").read_bytes() == (data / "train.en-de.de.bin").read_bytes()


@given(st.lists(st.lists(st.integers(-30, 30), max_size=9)))
def test_repeats_are_those_of_a_set(batches):
    seen, everything = Seen(), list(itertools.chain(*batches))
    found = [repeat for batch in batches for repeat in seen.repeats(np.array(batch, np.int64))]
    assert found == [key in everything[:i] for i, key in enumerate(everything)]


def test_time_spent_on_preparing_stays_spent(monkeypatch, tmp_path):
    monkeypatch.setattr(run_folder, "HEARTBEAT", 0.01)
    monkeypatch.setattr(run_folder, "clock", SimpleNamespace(now=lambda: 150))
    settings = run_folder.RunSettings({}, {})
    with run_folder.claimed(tmp_path, settings) as record, run_folder.preparing(tmp_path, record, 50):
        while "seconds_preparing" not in read_json(tmp_path / "run.json"):
            time.sleep(0.01)
    with run_folder.claimed(tmp_path, settings) as record, run_folder.preparing(tmp_path, record, 1000) as began:
        assert began == 900


def test_the_clock_leaves_out_a_sleep():
    clock = AwakeClock(iter([0, 1, 2, 10, 11, 4000, 4001]).__next__)
    assert [clock.read() for _ in range(6)] == [1, 2, 2, 3, 3, 4]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_command_and_its_workers_end_with_their_parent(how, tmp_path):
    module = """
import multiprocessing, os, signal, time
def cli_main():
    worker = multiprocessing.Process(target=time.sleep, args=(3000,))
    worker.start()
    print("started", flush=True)
    worker.join()
if __name__ == "__main__":
    from convnmt_plugin.toolkit import run_fairseq
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run_fairseq(["sleeper"], module="sleeper")
"""
    words = [sys.executable, write(tmp_path / "sleeper.py", module)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, cwd=tmp_path, env=environment()) as process:
        assert process.stderr.readline() == b"started\n"
        process.send_signal(how)
        process.communicate(timeout=600)  # The pipe ends only when all three processes have.


@pytest.fixture
def stopped_run(tmp_path):
    """With its command for some more updates."""
    run = shutil.copytree(SAMPLE / "run", tmp_path / "run")
    return run, [*read_json(run / "run.json")["command"], "--max-update", "303", "--budget-seconds", "0"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
def test_a_full_disk_is_named_and_spoils_no_checkpoint(stopped_run):
    run, words = stopped_run
    before = content_of(run / "checkpoints")
    drafts = [run / f"checkpoints/checkpoint_{name}.pt.tmp" for name in ("best", "last")]
    for draft in drafts:
        draft.symlink_to("/dev/full")
    with pytest.raises(ConvnmtError, match="the disk is full"):
        fairseq_process.run(words, run, run / "train.log", 1, module=LAUNCH)
    assert content_of(run / "checkpoints") == before


@pytest.mark.parametrize(
    ("said", "cause"),
    [("[Errno 28] No space left on device", "the disk is full"), ("the loss turned NaN", "turned NaN")],
)
def test_an_abort_while_python_ends_does_not_hide_the_cause(said, cause, tmp_path):
    printed = f"{said}\nterminate called without an active exception\n"
    assert cause in fairseq_process._cause(-6, printed, tmp_path)
    assert "killed" in fairseq_process._cause(-9, "epoch 001\n", tmp_path)


def test_a_loss_that_turns_nan_stops_with_advice(stopped_run):
    run, words = stopped_run
    path = run / "checkpoints/checkpoint_last.pt"
    before = path.read_bytes()
    with pytest.raises(ConvnmtError, match=r"turned NaN.*--lr"):
        fairseq_process.run([*words, "--lr", "1e38", "--max-update", "900"], run, run / "train.log", 1, module=LAUNCH)
    assert path.read_bytes() == before


def test_the_budget_runs_out_only_at_an_update_which_is_then_validated_and_saved(monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(schedules, "clock", SimpleNamespace(now=lambda: next(clock)))
    weight = torch.nn.Parameter(torch.zeros(2, 2))
    weight.param_group = MATRIX_GROUP
    optimizer = FairseqMuon(MuonConfig(lr=[1.0]), [weight])
    first, resumed = (
        schedules.BudgetSchedule(schedules.BudgetConfig(budget_seconds=10, lr=[1.0], max_update=0), optimizer)
        for _ in range(2)
    )
    first.step_update(0)
    rate = first.step_update(1)
    assert rate > 0
    assert {first.step_update(1) for _ in range(20)} == {rate}  # as fairseq asks between epochs
    resumed.step_update(0)
    resumed.load_state_dict(first.state_dict())
    assert resumed.step_update(1) == rate
    assert first.step_update(2) == 0


@pytest.mark.parametrize(
    ("seconds", "limit", "expected"),
    [(0.2, 120, list(range(1, 10))), (1, 120, [1, 3, 6, 9]), (8, 120, [1]), (8, 1200, list(range(1, 10)))],
)
def test_validations_keep_to_their_share_of_the_seconds_unless_the_updates_run_out_first(seconds, limit, expected):
    from convnmt_plugin.training.launch import AfterUpdate, Budget

    hook, tenths = AfterUpdate(), []
    for tenth in range(1, 10):
        if hook.can_validate(Budget(12 * tenth, tenth / 10, limit)):
            hook.validations.append(seconds)
            tenths.append(tenth)
    assert tenths == expected

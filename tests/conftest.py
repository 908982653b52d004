"""Models are trained once for a whole test run, through the real commands, and shared between pytest's workers."""

import gc
import importlib
import os
from pathlib import Path

import pytest
from filelock import FileLock
from helpers import DATA, TINY_BASE, TINY_FAST, convnmt, fairseq
from hypothesis import settings
from synthetic.corpus import write_corpus

gc.set_threshold(20_000)  # as in our commands
os.environ["OMP_NUM_THREADS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def made(name, make):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                make(shared / name)
                (shared / f"{name}.done").touch()
        return shared / name

    return made


@pytest.fixture(scope="session")
def shared_data():
    if not DATA.is_dir():
        pytest.skip(f"the public corpora are not in {DATA}; CONVNMT_TEST_DATA names their folder")
    return DATA


@pytest.fixture(scope="session")
def corpus(once):
    return once("corpus", lambda folder: write_corpus(folder, 1500, 40))


@pytest.fixture(scope="session")
def run(once, corpus):
    """A finished `convnmt train`, whose model translates the synthetic corpus well.

    It has no slots, so that fairseq's commands can take and give its raw text.
    """

    def train(folder):
        files = ["--train", corpus / "train.en", corpus / "train.de", "--test", corpus / "test.en", corpus / "test.de"]
        flags = [
            *TINY_FAST,
            "--lr",
            "1e-2",
            "--warmup-updates",
            20,
            "--max-update",
            300,
            "--max-tokens",
            400,
            "--dropout",
            0,
        ]
        result = convnmt(
            "train", "--src", "en", "--tgt", "de", *files, "--merges", 100, "--no-slots", "--out", folder, "--", *flags
        )
        folder.with_suffix(".out").write_text(result.stdout + result.stderr, encoding="utf-8")

    return once("run", train)


@pytest.fixture(scope="session")
def model(run) -> Path:
    return run / "model"


@pytest.fixture(scope="session")
def data(run) -> Path:
    return run / "data"


@pytest.fixture(scope="session")
def checkpoints(once, run, data):
    def train(folder):
        flags = "--optimizer adam --lr 1e-2 --max-tokens 400 --max-update 120 --no-epoch-checkpoints"
        fairseq("train", data, *TINY_BASE, *flags.split(), "--save-dir", folder)

    return {"fast": run / "checkpoints/checkpoint_best.pt", "base": once("base", train) / "checkpoint_best.pt"}


def pytest_collection_modifyitems(config, items):
    """Tests for a GPU are left out, and not skipped, where there is none: a skip fails CI."""
    wanting = [item for item in items if item.get_closest_marker("gpu")]
    if wanting and not importlib.import_module("torch").cuda.is_available():
        config.hook.pytest_deselected(items=wanting)
        items[:] = [item for item in items if item not in wanting]

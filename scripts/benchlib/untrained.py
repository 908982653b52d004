"""These models are made of a finished run without training, and serve only for speed and memory."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchlib.common import CONVNMT, fairseq, run
from convnmt_plugin.store.model_folder import load_model, save_model

ONE_EMPTY_UPDATE = (
    "--user-dir convnmt_plugin --task convnmt_translation --criterion convnmt_cross_entropy --optimizer sgd --lr 0 "
    "--stop-min-lr -1 --max-update 1 --batch-size 1 --train-subset valid --disable-validation --cpu --num-workers 0"
)


def with_random_weights(ours: Path, architecture: str, folder: Path) -> Path:
    """Lay `folder` out as a run of another architecture on our run's data, with the weights that it starts from."""
    if not (folder / "model").exists():
        data = (ours / "data").resolve()
        checkpoints = folder / "checkpoints"
        run([*fairseq("train"), data, "--arch", architecture, "--save-dir", checkpoints, *ONE_EMPTY_UPDATE.split()])
        (checkpoints / "checkpoint_last.pt").replace(checkpoints / "checkpoint_best.pt")
        (folder / "data").unlink(missing_ok=True)
        (folder / "data").symlink_to(data)
        run([*CONVNMT, "export", checkpoints / "checkpoint_best.pt", "--data", data, "--out", folder / "model"])
    return folder


def with_more_subwords(model: Path, count: int, folder: Path) -> Path:
    """Fill a model up to `count` subwords with ones that no text has. It loads as a large one, and translates alike."""
    if folder.exists():
        return folder
    saved = load_model(model)
    size = len(saved.source_vocabulary)
    added = [f"~{i}" for i in range(size, count)]

    def grown(array: np.ndarray) -> np.ndarray:
        return np.resize(array, (size + len(added), *array.shape[1:])) if len(array) == size else array

    with TemporaryDirectory() as scratch:
        codes = Path(scratch, "bpe.codes")
        codes.write_bytes(saved.subword_file.read_bytes() + "".join(f"~ {word[1:]}</w>\n" for word in added).encode())
        larger = replace(
            saved,
            source_vocabulary=saved.source_vocabulary + added,
            target_vocabulary=saved.target_vocabulary + added,
            weights={name: grown(array) for name, array in saved.weights.items()},
            shortlist=replace(saved.shortlist, aligned=grown(saved.shortlist.aligned)),
            subword_file=codes,
        )
        save_model(larger, folder)
    return folder

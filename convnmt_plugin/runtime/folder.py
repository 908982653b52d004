"""The model folder: safetensors and JSON, and nothing that runs when it is read."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from convnmt_plugin.errors import ConvnmtError
from convnmt_plugin.files import atomic_folder, read_json, require_ours, write_json
from convnmt_plugin.text.pipeline import SPECIALS, Side, TextSettings, load_sides
from convnmt_plugin.text.subwords import FILES

FORMAT = 1
KIND = "translator"
CONFIG, WEIGHTS, VOCABULARY, SHORTLIST = "config.json", "model.safetensors", "vocabulary.json", "shortlist.safetensors"
FAST = "conv_encoder_gru_fast"
SCALE = ".scale"

Arrays = dict[str, np.ndarray]


@dataclass
class Shortlist:
    """The target words worth scoring: the `common` ones, and for each source token its row of `aligned`."""

    common: np.ndarray
    aligned: np.ndarray


@dataclass
class SavedModel:
    architecture: str
    settings: dict[str, Any]
    text: TextSettings
    source_vocabulary: list[str]
    target_vocabulary: list[str]
    weights: Arrays
    """In float32, under PyTorch's names. A tied weight stands once, under the first of its names."""
    shortlist: Shortlist | None
    subword_file: Path | None

    def sides(self) -> tuple[Side, Side]:
        return load_sides(self.text, self.subword_file, self.source_vocabulary, self.target_vocabulary)


def save_model(model: SavedModel, folder: Path, int8: bool = False) -> None:
    require_ours(folder, CONFIG, KIND)
    shared = model.source_vocabulary == model.target_vocabulary
    with atomic_folder(folder) as draft:
        (draft / WEIGHTS).write_bytes(safetensors.numpy.save(_stored(model.weights, int8)))
        target = None if shared else model.target_vocabulary
        write_json(draft / VOCABULARY, {"source": model.source_vocabulary, "target": target})
        if model.shortlist:
            lists = {name: np.ascontiguousarray(ids, np.int32) for name, ids in vars(model.shortlist).items()}
            (draft / SHORTLIST).write_bytes(safetensors.numpy.save(lists))
        if model.subword_file:
            (draft / FILES[model.text.subwords]).write_bytes(model.subword_file.read_bytes())
        config = {"format": FORMAT, "kind": KIND, "architecture": model.architecture, "settings": model.settings}
        files = {path.name: _digest(path.read_bytes()) for path in sorted(draft.iterdir())}
        write_json(draft / CONFIG, {**config, "files": files, "text": asdict(model.text)})


def load_model(folder: Path) -> SavedModel:
    if not (folder / CONFIG).is_file():
        hint = "Name the folder that `convnmt train` or `convnmt export` made."
        if (folder / "model" / CONFIG).is_file():
            hint = f"Did you mean {folder / 'model'}?"
        elif folder.suffix == ".pt":
            hint = "`convnmt export` makes one of a checkpoint."
        raise ConvnmtError(f"{folder} is not a model folder: it has no {CONFIG}. {hint}")
    try:
        return _load(folder, read_json(folder / CONFIG))
    except (KeyError, TypeError, ValueError, AttributeError, OSError, safetensors.SafetensorError) as error:
        raise damaged(folder, error) from error


def damaged(folder: Path, error: Exception) -> ConvnmtError:
    cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error).strip()[:300]
    return ConvnmtError(f"The model in {folder} is damaged: {cause}. Copy or export it again.")


def _load(folder: Path, config: dict[str, Any]) -> SavedModel:
    if config["format"] > FORMAT:
        raise ConvnmtError(f"{folder} has format {config['format']}, and this convnmt reads {FORMAT}. Upgrade convnmt.")
    if config["kind"] != KIND:
        raise ConvnmtError(f"{folder} is not a {KIND}, but a model of the kind {config['kind']!r}.")

    def checked(name: str) -> bytes:
        content = (folder / name).read_bytes()
        if _digest(content) != config["files"][name]:
            raise ValueError(f"{name} is not the file that was saved")
        return content

    text = TextSettings.from_json(config["text"])
    subword_file = None if text.subwords == "none" else folder / FILES[text.subwords]
    for name in [VOCABULARY, *([subword_file.name] if subword_file else [])]:
        checked(name)
    words = read_json(folder / VOCABULARY)
    source, target = _vocabulary(words["source"]), _vocabulary(words["target"] or words["source"])
    shortlist = Shortlist(**safetensors.numpy.load(checked(SHORTLIST))) if SHORTLIST in config["files"] else None
    weights = _restored(safetensors.numpy.load(checked(WEIGHTS)))
    return SavedModel(
        config["architecture"], config["settings"], text, source, target, weights, shortlist, subword_file
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _vocabulary(words: list[str]) -> list[str]:
    if words[: len(SPECIALS)] != SPECIALS or "\n" in "".join(words):
        raise ValueError(f"{VOCABULARY} does not list the special tokens and then one subword an entry")
    return words


def _stored(weights: Arrays, int8: bool) -> Arrays:
    stored = {}
    for name, weight in weights.items():
        if not (np.abs(weight) <= np.finfo(np.float16).max).all():
            raise ConvnmtError(f"The weights of {name} are huge or NaN: training diverged. Use an earlier checkpoint.")
        if int8 and weight.ndim == 2:
            stored[name + SCALE] = np.maximum(np.abs(weight).max(1, keepdims=True), 1e-10) / 127
            stored[name] = np.rint(weight / stored[name + SCALE]).astype(np.int8)
        else:
            stored[name] = weight.astype(np.float16)
    return stored


def _restored(stored: Arrays) -> Arrays:
    weights = {name: array.astype(np.float32) for name, array in stored.items() if not name.endswith(SCALE)}
    for name, weight in weights.items():
        if stored[name].dtype == np.int8:
            weight *= stored[name + SCALE]
        if not np.isfinite(weight).all():
            raise ValueError(f"{name} is not finite")
    return weights

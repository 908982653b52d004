"""A sentence encoder is stored in a model folder of its own kind."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from convnmt_plugin.store import four_bits
from convnmt_plugin.store.card import Origin
from convnmt_plugin.store.model_folder import ENCODER, Arrays, opened, write_card, write_folder
from convnmt_plugin.store.weights import SCALE, restored
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.wordpiece import WordPieceSettings

TABLE = "W.weight"
PACKED_TABLE = "table.safetensors"


@dataclass
class SavedEncoder:
    """A saved encoder is all that a sentence encoder's folder holds."""

    architecture: str
    settings: dict[str, Any]
    text: WordPieceSettings
    vocabulary: list[str]
    weights: Arrays  # in float32, under the names of nn/pooling.py
    digest: str = ""  # of the folder that it was read from


def save_encoder(model: SavedEncoder, folder: Path, int8: bool = False, table_in_four_bits: bool = False) -> None:
    """Write a sentence encoder's folder atomically, in float16 or int8, and perhaps with a smaller table."""
    config = {
        "kind": ENCODER,
        "architecture": model.architecture,
        "settings": model.settings,
        "text": asdict(model.text),
    }
    weights = dict(model.weights)
    files = {}
    if table_in_four_bits:
        if weights[TABLE].shape[1] % 2 or not np.isfinite(weights[TABLE]).all():
            raise ConvnmtError("Only a finite table of an even width can be stored in four bits.")
        files[PACKED_TABLE] = safetensors.numpy.save(four_bits.packed(weights.pop(TABLE)))
    write_folder(folder, config, {"source": model.vocabulary}, weights, int8, files)
    if table_in_four_bits:
        write_card(folder, model.weights, Origin())  # The card counts the table's numbers too.


def load_encoder(path: Path, compact: bool = False) -> SavedEncoder:
    """Read and check a sentence encoder's folder.

    With `compact`, a table of four bits comes as int8 with its scales, which only an embedder takes.
    """
    with opened(path, ENCODER) as folder:
        vocabulary = folder.vocabularies()["source"]
        weights = folder.weights()
        if PACKED_TABLE in folder.config["files"]:
            table, scales = four_bits.unpacked(safetensors.numpy.load(folder.read(PACKED_TABLE)))
            in_int8 = {TABLE: table, TABLE + SCALE: scales}
            weights |= in_int8 if compact else restored(in_int8)
        if len(weights[TABLE]) != len(vocabulary):
            raise ValueError("the vocabulary does not fit the weights")
        return SavedEncoder(
            architecture=folder.config["architecture"],
            settings=folder.config["settings"],
            text=WordPieceSettings(**folder.config["text"]),
            vocabulary=vocabulary,
            weights=weights,
            digest=folder.digest(),
        )

"""This module reads sentences back from binarized data, as lists of ids that end in the end token."""

from pathlib import Path

import numpy as np
from fairseq.data import data_utils

from convnmt_plugin.runtime.search import Sentences


def prefix_of(data: Path, split: str, languages: tuple[str, str], language: str) -> str:
    """Give the path of one side of a split, without .bin and .idx. fairseq takes either direction's files."""
    names = [f"{split}.{'-'.join(pair)}.{language}" for pair in (languages, languages[::-1])]
    return str(data / next((name for name in names if (data / f"{name}.idx").exists()), names[0]))


def sentences_of(data: Path, split: str, languages: tuple[str, str], language: str, most: int) -> Sentences:
    """Give one side of a split: all of it, or `most` sentences spread evenly. An absent split has none."""
    side = data_utils.load_indexed_dataset(prefix_of(data, split, languages, language))
    if side is None or not len(side):
        return []
    rows = np.linspace(0, len(side) - 1, min(most, len(side))).round().astype(int)
    return [side[row].tolist() for row in rows.tolist()]

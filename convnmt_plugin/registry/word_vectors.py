"""`--encoder-embed-path` and `--decoder-embed-path` start a model's embedding tables from word vectors."""

from __future__ import annotations

import codecs
import logging
from typing import Iterator

import torch
from fairseq.data import Dictionary
from torch import nn

from convnmt_plugin.system.errors import ConvnmtError

log = logging.getLogger(f"fairseq.{__name__}")


def load_word_vectors(path: str, words: Dictionary, tables: list[nn.Embedding]) -> None:
    """Copy the file's vector of each known word into `tables`. Other words keep their random rows."""
    width = tables[0].embedding_dim
    found = set()
    for number, (word, *values) in _rows(path):
        if len(values) != width:
            raise ConvnmtError(
                f"{path}, line {number}: the vector has {len(values)} numbers, and the model's embeddings have {width}."
            )
        name = word.decode("utf-8", "replace")
        if name not in words:
            continue
        try:
            vector = torch.tensor([float(value) for value in values])
        except ValueError as error:
            raise ConvnmtError(f"{path}, line {number}: a word must be followed by numbers only.") from error
        if not vector.isfinite().all():
            raise ConvnmtError(f"{path}, line {number}: the vector holds an infinity or a NaN.")
        for table in tables:
            table.weight.data[words.index(name)] = vector
        found.add(name)
    if not found:
        raise ConvnmtError(f"{path} has a vector for no word of the dictionary. Name the vectors of this language.")
    log.info("%s has vectors for %d of %d words", path, len(found), len(words))


def _rows(path: str) -> Iterator[tuple[int, list[bytes]]]:
    """Yield each line's number and fields. word2vec's files start with a line of two sizes, and GloVe's do not."""
    try:
        with open(path, "rb") as file:
            for number, line in enumerate(file, 1):
                if number == 1 and line.startswith(codecs.BOM_UTF8):
                    line = line[len(codecs.BOM_UTF8) :]
                row = line.split()  # as bytes, since a word may hold a no-break space
                is_header = number == 1 and len(row) == 2 and row[0].isdigit() and row[1].isdigit()
                if row and not is_header:
                    yield number, row
    except OSError as error:
        raise ConvnmtError(f"Cannot read the word vectors in {path}: {error.strerror}.") from error

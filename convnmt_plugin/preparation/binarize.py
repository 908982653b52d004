"""Binarizing turns text that is split into subwords into the files that fairseq's trainer reads."""

import logging
from collections.abc import Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from convnmt_plugin.preparation.splits import open_text
from convnmt_plugin.system import fairseq_process
from convnmt_plugin.system.workers import allowed_cores

LOG = "preprocess.log"
BLOCK = 1 << 18  # characters
PAIRS_FOR_A_WORKER = 100_000  # Where there is no fork, each further process of the binarizer takes seconds to start.
log = logging.getLogger(__name__)


def binarize(
    folder: Path, languages: tuple[str, str], splits: Sequence[str], flags: Sequence[str], text: Path = Path("subwords")
) -> None:
    """Binarize the files `text/SPLIT.LANGUAGE` into `folder`, and keep the command and its log there.

    `flags` go to fairseq-preprocess. Relative paths, among them and in `text`, start from `folder`.
    """
    fairseq_process.run(_recorded_command(folder, languages, splits, flags, text), folder, folder / LOG, threads=1)


def binarize_with_dictionaries(
    folder: Path, languages: tuple[str, str], splits: Sequence[str], dictionaries: Sequence[Path]
) -> None:
    """Write the very files that `binarize` would, given each side's dictionary, in a tenth of the time.

    fairseq-preprocess makes a tensor of each line, word by word. Its command is kept for whoever takes over.
    """
    from fairseq.data import Dictionary

    text = Path("subwords")
    log.info("Binarizing, with the same result as:")
    flags = ["--srcdict", dictionaries[0].as_posix(), "--tgtdict", dictionaries[1].as_posix()]
    _recorded_command(folder, languages, splits, flags, text)
    for language, path in zip(languages, dictionaries):
        dictionary = Dictionary.load(str(folder / path))
        dictionary.save(str(folder / f"dict.{language}.txt"))
        for split in splits:
            prefix = folder / f"{split}.{'-'.join(languages)}.{language}"
            _write_dataset(folder / text / f"{split}.{language}", dictionary, str(prefix))


def _recorded_command(
    folder: Path, languages: tuple[str, str], splits: Sequence[str], flags: Sequence[str], text: Path
) -> list[str]:
    source, target = languages
    with (folder / text / f"train.{source}").open("rb") as file:
        pairs = sum(1 for _ in file)
    workers = min(allowed_cores(), pairs // PAIRS_FOR_A_WORKER + 1)
    command = ["fairseq-preprocess", "--source-lang", source, "--target-lang", target, *flags]
    command += ["--destdir", ".", "--workers", str(workers)]
    for split in splits:
        command += [f"--{split}pref", (text / split).as_posix()]
    fairseq_process.record(command, folder, f"This binarizes the files in {text.as_posix()}/.")
    return command


def _write_dataset(text: Path, dictionary: Any, prefix: str) -> None:
    """The subwords of each line of `text` stand between single spaces."""
    from fairseq.data import indexed_dataset

    kind = indexed_dataset.best_fitting_int_dtype(len(dictionary))
    end = f" {dictionary.eos_word} "
    sizes: list[int] = []
    with open_text(text) as file, open(indexed_dataset.data_file_path(prefix), "wb") as data:
        while lines := file.readlines(BLOCK):
            pieces = (end.join(lines) + end).split()
            ids = map(dictionary.indices.get, pieces, repeat(dictionary.unk()))
            data.write(np.fromiter(ids, kind, len(pieces)).tobytes())
            sizes += [line.count(" ") + 1 + (line != "\n") for line in lines]
    with indexed_dataset.MMapIndexedDataset.Index.writer(indexed_dataset.index_file_path(prefix), kind) as index:
        index.write(sizes)

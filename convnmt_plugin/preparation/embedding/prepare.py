"""Sentences and a teacher, pairs, or labelled texts become a folder that `--task convnmt_embedding` reads."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import numpy as np

from convnmt_plugin.corpus.pairs import NotThisCorpus
from convnmt_plugin.nn.config import PoolingConfig
from convnmt_plugin.preparation.binarize import binarize
from convnmt_plugin.preparation.embedding.initialization import Projection, first_model
from convnmt_plugin.preparation.embedding.labelled import write_labelled
from convnmt_plugin.preparation.embedding.sentences import held_out, read_sentences, summary
from convnmt_plugin.preparation.embedding.teacher import Teacher
from convnmt_plugin.preparation.prepare import FORMAT, RECORD
from convnmt_plugin.preparation.splits import DataOptions, open_text, pairs_in, text_file, write_splits
from convnmt_plugin.registry.embedding import SIDES, VECTORS
from convnmt_plugin.store.encoder_folder import SavedEncoder
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import write_json, write_text
from convnmt_plugin.text.codec import SPECIALS, UNKNOWN
from convnmt_plugin.text.wordpiece import WordPiece, WordPieceSettings, learn_wordpiece

KIND = "prepared sentences"
SPLITS = "train", "valid"
FEWEST_PIECES, MOST_PIECES, SENTENCES_FOR_A_PIECE = 1000, 30_000, 20
log = logging.getLogger(__name__)

Pieces = tuple[WordPieceSettings, list[str]]


def prepare_pairs(
    options: DataOptions, folder: Path, architecture: str, config: PoolingConfig, parent: SavedEncoder | None
) -> tuple[SavedEncoder, int]:
    """Prepare pairs in `folder`, and give the model to start from and the number of tokens in an epoch."""
    languages = options.languages
    try:
        account = write_splits(options, folder)
    except NotThisCorpus as error:
        raise ConvnmtError(f"{error} Bring pairs or labels, or --teacher for single sentences.") from error
    log.info("%s", account.summary(folder.with_name("data")))
    texts = chain.from_iterable(pairs_in(folder, "train", languages))
    pieces = (parent.text, parent.vocabulary) if parent else _learned(texts, 2 * account.pairs_kept)
    counts = _binarize(folder, pieces, languages)
    return parent or first_model(architecture, config, pieces, counts, None), int(counts.sum())


def prepare_labelled(options: DataOptions, folder: Path, parent: SavedEncoder) -> int:
    """Prepare texts and their labels in `folder`, as pairs, and give the number of tokens in an epoch."""
    write_labelled(options, folder)
    return int(_binarize(folder, (parent.text, parent.vocabulary), SIDES).sum())


def prepare_sentences(
    options: DataOptions, folder: Path, architecture: str, config: PoolingConfig, teacher: Teacher, deadline: float
) -> tuple[SavedEncoder, int]:
    """Prepare single sentences in `folder`, and give the model to start from and the number of tokens in an epoch.

    What the teacher has not labelled by the `deadline` is left out.
    """
    sentences, valid, reasons = read_sentences(options, folder)
    pieces = teacher.wordpiece() or _learned(sentences, len(sentences))
    tokens = teacher.piece_vectors(pieces[1])
    labelled, vectors = teacher.vectors_until(sentences, deadline)
    if late := len(sentences) - len(labelled):
        log.warning("The teacher had no time for %s sentences. Raise --minutes, or leave it out.", f"{late:,}")
        reasons["not labelled in time"] = late
    project = Projection.of(vectors, tokens, config.embed_dim)
    splits = {"train": (labelled, vectors), "valid": (valid, teacher.sentence_vectors(valid))} if valid else {}
    if not valid:
        chosen = held_out(len(labelled), options)
        for split, rows in zip(SPLITS, (np.flatnonzero(~chosen), np.flatnonzero(chosen))):
            splits[split] = [labelled[row] for row in rows], vectors[rows]
    (folder / "text").mkdir()
    for split, (texts, labels) in splits.items():
        write_text(text_file(folder, split, SIDES[0]), "".join(f"{text}\n" for text in texts))
        np.save(folder / VECTORS.format(split=split), project(labels))
    log.info("%s", summary("lines", len(splits["train"][0]), len(labelled), reasons, folder))
    counts = _binarize(folder, pieces, SIDES[:1])
    return first_model(architecture, config, pieces, counts, project.table(tokens)), int(counts.sum())


def _learned(texts: Iterable[str], count: int) -> Pieces:
    settings = WordPieceSettings(strip_accents=False)  # In many scripts the marks are vowels.
    size = min(MOST_PIECES, max(FEWEST_PIECES, count // SENTENCES_FOR_A_PIECE))
    return settings, learn_wordpiece(texts, size, settings)


def _binarize(folder: Path, pieces: Pieces, languages: tuple[str, ...]) -> np.ndarray:
    """Split the text into pieces, binarize it, and give how often each piece stands in the training text."""
    (folder / "subwords").mkdir()
    settings, vocabulary = pieces
    splitter, counts = WordPiece(settings, vocabulary), Counter[int]()
    for split in SPLITS:
        for language, side in zip(languages, SIDES):
            with open_text(folder / "subwords" / f"{split}.{side}", "w") as file:
                for line in lines_of(text_file(folder, split, language)):
                    ids = splitter.ids(line) or [UNKNOWN]
                    counts.update(ids if split == "train" else ())
                    file.write(" ".join([vocabulary[i] for i in ids]) + "\n")
    write_text(folder / "subwords/dictionary", "".join(f"{piece} 1\n" for piece in vocabulary[len(SPECIALS) :]))
    sides = "--joined-dictionary" if len(languages) == 2 else "--only-source"
    binarize(folder, SIDES, SPLITS, ["--srcdict", "subwords/dictionary", sides])
    write_json(folder / RECORD, {"format": FORMAT, "kind": KIND, "languages": languages, "text": asdict(settings)})
    return np.array([counts[i] for i in range(len(vocabulary))])


def lines_of(path: Path) -> Iterator[str]:
    """Read a text file of the prepared data, line by line."""
    with open_text(path) as file:
        yield from (line[:-1] for line in file)

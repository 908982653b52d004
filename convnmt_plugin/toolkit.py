"""These are the few parts of convnmt that a script needs to build a pipeline of its own, as those in examples/ do."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from convnmt_plugin.corpus.formats import similarities
from convnmt_plugin.corpus.formats.parallel import read_sides
from convnmt_plugin.corpus.pairs import Pair, Reading
from convnmt_plugin.corpus.reader import read_corpus
from convnmt_plugin.corpus.sources import Source, sources_in
from convnmt_plugin.preparation.binarize import binarize
from convnmt_plugin.preparation.embedding.initialization import new_encoder
from convnmt_plugin.store.encoder_folder import SavedEncoder, load_encoder, save_encoder
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.fairseq_process import run as run_fairseq
from convnmt_plugin.system.files import atomic_folder, write_text
from convnmt_plugin.system.lines import read_lines
from convnmt_plugin.text.moses import Moses, abbreviations_of
from convnmt_plugin.text.subwords import Bpe, learn_bpe
from convnmt_plugin.text.wordpiece import WordPiece
from convnmt_plugin.training.machine import Machine

__all__ = [
    "Bpe",
    "Machine",
    "atomic_folder",
    "binarize",
    "learn_bpe",
    "load_encoder",
    "moses_tokenizer",
    "new_encoder",
    "read_lines",
    "read_pairs",
    "read_scored_pairs",
    "run_fairseq",
    "save_encoder",
    "trainable_encoder",
    "write_text",
]


def moses_tokenizer(language: str, split_dashes: bool = False) -> Callable[[str], list[str]]:
    """Give a function that splits a line into the tokens of sacremoses, without its escapes and many times faster."""
    return Moses(language, abbreviations_of(language), escape=False, split_dashes=split_dashes).split


def read_pairs(
    paths: Sequence[Path], languages: tuple[str, str], members: tuple[str, str] | None = None
) -> Iterator[Pair]:
    """Read a corpus as `--train` does. Each pair has a `source`, a `target` and its `place` in the file.

    With `members`, the two paths are archives, and each side is the one UTF-8 file in its archive whose name so ends.
    """
    if not members:
        return read_corpus(paths, Reading(*languages))
    source, target = map(_member, paths, members)
    return map(Pair.tidied, read_sides(source, target, Reading(*languages, encoding="utf-8")))


def read_scored_pairs(path: Path) -> list[similarities.ScoredPair]:
    """Read a table as `convnmt sts` does. Each pair has a `first` and a `second` sentence, and their `score`."""
    return similarities.read_scored_pairs(path, Reading("sentence1", "sentence2"))


def trainable_encoder(model: SavedEncoder) -> tuple[Any, Callable[[str], list[int]]]:
    """Give what `load_encoder` read as a PyTorch module, with the function that turns a text into its input ids."""
    from convnmt_plugin.runtime.torch_embedder import TorchEmbedder

    return TorchEmbedder(model).net, WordPiece(model.text, model.vocabulary).ids


def _member(archive: Path, ending: str) -> Source:
    found = [source for source in sources_in(archive) if source.name.endswith(ending)]
    if len(found) != 1:
        raise ConvnmtError(f"{archive} holds {len(found)} files named {ending}, and not one.")
    return found[0]

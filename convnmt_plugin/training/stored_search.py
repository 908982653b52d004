"""An export stores how its model is to search: the paper's word penalty, vocabulary selection and unknown words."""

from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from convnmt_plugin.registry.lexicon import lexicon_of
from convnmt_plugin.runtime.fairseq_search import dictionary_of
from convnmt_plugin.store.model_folder import SavedModel, Shortlist
from convnmt_plugin.store.search_settings import SearchSettings
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.lines import read_lines


@dataclass(frozen=True)
class SearchFlags:
    """These are the options of `convnmt export` for the search. One that is None follows the checkpoint's task."""

    word_penalty: float | None = None
    replace_unk: Path | bool = False  # the dictionary's file, or True to copy every word
    unk_offset: int | None = None


def with_search(model: SavedModel, flags: SearchFlags, task: Any, data: Path, languages: tuple[str, str]) -> SavedModel:
    """Give `model` the search that `flags` ask for. `task` is the configuration of the task that trained it."""
    trained = vars(task) if isinstance(task, Namespace) else task
    if flags.replace_unk and model.text.subwords != "none":
        raise ConvnmtError("--replace-unk is for a model of whole words, and this one has subwords. Leave it out.")
    if flags.unk_offset and not flags.replace_unk:
        raise ConvnmtError("--unk-offset says which word --replace-unk takes. Pass both or neither.")
    penalty = trained.get("word_penalty") if flags.word_penalty is None else flags.word_penalty
    offset = trained.get("unk_offset") if flags.unk_offset is None else flags.unk_offset
    try:
        search = SearchSettings(
            word_penalty=penalty or 0.0,
            select_vocabulary=bool(trained.get("select_vocabulary")),
            replace_unk=bool(flags.replace_unk),
            unk_offset=offset or 0,
        )
    except ValueError as error:
        raise ConvnmtError(f"The model cannot be exported: {error}.") from error
    model = replace(model, search=search)
    if isinstance(flags.replace_unk, Path):
        model.dictionary = _read_dictionary(flags.replace_unk)
    if search.select_vocabulary:
        words = dictionary_of(model.source_vocabulary), dictionary_of(model.target_vocabulary)
        common, aligned = lexicon_of(data, languages, words)
        model.shortlist = Shortlist(common[: trained["common_words"]], aligned[:, : trained["aligned_words"]])
    return model


def _read_dictionary(path: Path) -> dict[str, str]:
    """Read what `convnmt dictionary` writes. As in fairseq, later columns are ignored and a word's last line counts."""
    dictionary = {}
    for number, line in enumerate(read_lines(path), 1):
        columns = line.split()
        if len(columns) == 1:
            raise ConvnmtError(f"Line {number} of {path} must hold a word, a space and the word's translation.")
        if columns:
            dictionary[columns[0]] = columns[1]
    if not dictionary:
        raise ConvnmtError(f"{path} holds no words. To copy every source word, pass --replace-unk without a file.")
    return dictionary

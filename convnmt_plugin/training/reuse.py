"""`convnmt train --data DIR` trains on data that is already prepared, which many runs can share."""

import os
import shutil
from pathlib import Path
from typing import Any

from convnmt_plugin.preparation.parent import adapted, keep_shortlist
from convnmt_plugin.preparation.prepare import KIND, RECORD, Prepared
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import UNFINISHED, atomic_folder, read_json, require_ours
from convnmt_plugin.training import rehearsal
from convnmt_plugin.training.checkpoints import dictionaries
from convnmt_plugin.training.run_folder import data_setting


def settings_of_data(data: Path) -> dict[str, Any]:
    """Give the flags that prepared data was made with, which count as those of a run on it."""
    if not (data / RECORD).is_file():
        hint = (
            "Name a folder that `convnmt prepare` made, or a run's data/. For other binarized data, use fairseq-train."
        )
        if (data / "data" / RECORD).is_file():
            hint = f"Did you mean {data / 'data'}?"
        raise ConvnmtError(f"{data} is not prepared data: it has no {RECORD}. {hint}")
    record = read_json(data / RECORD)
    if not isinstance(record, dict) or record.get("kind") != KIND:
        raise ConvnmtError(f"{data} was not prepared for a translator. Name other --data.")
    Prepared.load(data)  # This refuses a record that is damaged.
    settings = {name: value for name, value in record.get("made_of", {}).items() if name != "version"}
    return settings | {"data": data_setting(record)}


def check_languages(data: Path, source: str | None, target: str | None) -> None:
    """Refuse a --src or --tgt that is not the language of the prepared data."""
    settings_of_data(data)
    languages = Prepared.load(data).languages
    if any(given and given.replace("-", "_") != own for given, own in zip((source, target), languages)):
        raise ConvnmtError(f"{data} was prepared for {' to '.join(languages)}. Leave out --src and --tgt.")


def take_over(data: Path, folder: Path, parent: SavedModel | None) -> Prepared:
    """Give a run its own `folder` with the files of prepared `data`, as hard links where the file system has them."""
    if data.resolve().is_relative_to(folder.resolve().parent) or folder.resolve().is_relative_to(data.resolve()):
        raise ConvnmtError(f"One of {data} and {folder.parent} lies inside the other. Choose another --out.")
    prepared = Prepared.load(data)
    if parent and not _has_subwords_of(parent, prepared):
        raise ConvnmtError(
            f"{data} was not split into the subwords of the model of --from. Name its corpus with --train instead."
        )
    require_ours(folder, RECORD, KIND)
    with atomic_folder(folder) as draft:
        others = shutil.ignore_patterns(f"{rehearsal.SPLIT}.*", f".*{UNFINISHED}")
        shutil.copytree(data, draft, ignore=others, copy_function=_link, dirs_exist_ok=True)
        draft.chmod(draft.stat().st_mode | 0o700)  # The original may be read-only.
        if parent:
            keep_shortlist(adapted(parent, prepared.languages), draft)
    return Prepared.load(folder)


def _has_subwords_of(parent: SavedModel, data: Prepared) -> bool:
    """Tell whether the data's dictionaries begin with the parent's, so that each of its weights keeps its word."""
    vocabularies = parent.source_vocabulary, parent.target_vocabulary
    sides = zip(dictionaries(data.folder, data.languages), vocabularies)
    return all(dictionary.symbols[: len(words)] == words for dictionary, words in sides)


def _link(source: str, copy: str) -> None:
    try:
        os.link(source, copy)
    except OSError:
        shutil.copyfile(source, copy)

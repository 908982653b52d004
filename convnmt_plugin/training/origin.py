"""A run notes which models and files it learns from, so that the card of every export of it can name them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from convnmt_plugin.preparation.prepare import ORIGIN, RECORD
from convnmt_plugin.preparation.splits import DataOptions
from convnmt_plugin.store.bundled_models import bundled_name
from convnmt_plugin.store.card import Origin, credit_in
from convnmt_plugin.store.model_folder import card_of
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import read_json, write_json
from convnmt_plugin.training.run_folder import DATA, MODEL, read_record


class Sources(NamedTuple):
    """Prepared data is made of these files, by these models."""

    corpora: Sequence[Path] = ()
    teacher: Path | None = None
    back_translator: Path | None = None

    @classmethod
    def of(cls, data: DataOptions, teacher: Path | None) -> "Sources":
        """Gather them from the options of a command."""
        files = [path for paths in (*data.train, *data.back_translate) for path in paths]
        return cls(files, teacher, data.back_translator)


def noted_origin(parent: Path | None, sources: Sources, data: Path | None = None) -> dict[str, Any]:
    """Describe what a run learns from, for its record. No folder of the user's machine is named.

    Prepared `data` hands on its own sources.
    """
    origin = Origin(
        parent=_name_of(parent),
        teacher=_name_of(sources.teacher),
        back_translator=_name_of(sources.back_translator),
        corpora=[path.name for path in sources.corpora],
    )
    for model in filter(None, dict.fromkeys([parent, sources.teacher, sources.back_translator])):
        origin.credit += credit_in(card_of(model), _name_of(model))
    if data:
        earlier = origin_of_data(data)
        origin.corpora = earlier.corpora
        origin.teacher = earlier.teacher
        origin.back_translator = earlier.back_translator
        if (earlier.teacher or earlier.back_translator) and earlier.credit != origin.credit:
            origin.credit += earlier.credit
    return {name: value for name, value in asdict(origin).items() if value}


def note_origin_in(data: Path, sources: Sources) -> None:
    """Keep in prepared data what it was made of, for the card of each model that is trained on it."""
    write_json(data / ORIGIN, noted_origin(None, sources))


def origin_of_data(data: Path) -> Origin:
    """Give what is known of a model that was trained on `data`: its size, and what the run around it has noted."""
    origin = Origin()
    with suppress(ConvnmtError, TypeError):
        origin = Origin(**read_json(data / ORIGIN))
    with suppress(ConvnmtError, LookupError, TypeError):
        origin.pairs = int(read_json(data / RECORD)["account"]["pairs_kept"])
    with suppress(ConvnmtError, TypeError):
        if data.resolve().name == DATA:
            origin = replace(origin, **read_record(data.resolve().parent).get("origin", {}))
    return origin


def _name_of(model: Path | None) -> str:
    if model is None:
        return ""
    if name := bundled_name(model):
        return f"{name} (bundled)"
    if not model.exists():  # a name on the Hugging Face Hub
        return model.as_posix()
    folder = model.resolve()
    return f"{folder.parent.name}/{MODEL}" if folder.name == MODEL else folder.name

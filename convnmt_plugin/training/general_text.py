"""General text is what a fine-tuned model should go on translating as well as its parent did.

convnmt carries a little of it for the bundled models' languages, and the run that made the parent may hold more.
"""

from pathlib import Path

from convnmt_plugin.preparation.prepare import RECORD, Prepared
from convnmt_plugin.store import model_folder
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.lines import read_lines
from convnmt_plugin.text.normalization import base_language
from convnmt_plugin.training.checkpoints import dictionaries
from convnmt_plugin.training.run_folder import DATA, MODEL

GENERAL = Path(model_folder.__file__).with_name("bundled") / "general"


def general_sentences(name: str, language: str) -> list[str]:
    """Give the bundled sentences of `valid` or `rehearsal` in a language, or none. Those of `valid` are parallel."""
    path = GENERAL / f"{name}.{base_language(language)}"
    return list(read_lines(path, "utf-8")) if path.is_file() else []


def data_of_parent(folder: Path, parent: SavedModel, languages: tuple[str, str]) -> Prepared | None:
    """Give the data that the parent was trained on, if its `folder` still lies in the run that made it."""
    data = folder.resolve().with_name(DATA)
    if folder.resolve().name != MODEL or not (data / RECORD).is_file():
        return None
    try:
        prepared = Prepared.load(data)
        source, target = dictionaries(data, prepared.languages)
    except (ConvnmtError, OSError):
        return None
    has_languages = list(map(base_language, prepared.languages)) == list(map(base_language, languages))
    has_words = (source.symbols, target.symbols) == (parent.source_vocabulary, parent.target_vocabulary)
    return prepared if has_languages and has_words else None

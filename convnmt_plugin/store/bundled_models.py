"""The bundled models are the model folders in bundled/, and each one's name works wherever a folder does."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from convnmt_plugin.store import model_folder
from convnmt_plugin.store.model_folder import CONFIG, ENCODER, TRANSLATOR
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import read_json

DEFAULT = "bundled"
DEFAULT_NAMES = {TRANSLATOR: "fr-en", ENCODER: "similarity-en"}
VERSIONS = {
    "fr-en": [
        "b2ddc89f66148e5c279e2f964ffb6e04f138778e2e0559bc481c604d7f02b22b",
        "fed7715ed2104428496d20f5e54ab9e6a95c0b874453a7041dc3b818e6780ba1",
        "a8263d8d1d4f2c90b43fc578eb56703ce9db1144bb3853eadff64e33c7d8e8c4",
        "e29aa4c916729ff4e3e1112f6597e848026d2170106f1cbb6c6deb86517557ca",
    ],
    "en-fr": [
        "1916b29d03a6e79bebbd8a629583521c67a112a051f4d827b68807bc027f3a4f",
        "32ed0efb547d07dbdbfa5ec21a350b0f490aa096a3ed304a3ee9f558cd195917",
        "4bdc296143d0729583b3162f67c553d8543d66b1f6c2caf3cee6c7cef7c840c4",
    ],
}
"""This lists the SHA-256 of every config.json that each translator has shipped with, so that its runs resume."""
Model = TypeVar("Model")
log = logging.getLogger(__name__)


def bundled_folders() -> dict[str, Path]:
    """Give the folder of each bundled model by its name, with the default of each kind first."""
    found = {config.parent.name: config.parent for config in sorted(model_folder.MODELS.glob(f"*/{CONFIG}"))}
    defaults = {name: found[name] for name in DEFAULT_NAMES.values() if name in found}
    return defaults | found


def find_model(given: str | os.PathLike[str] | None, kind: str = TRANSLATOR) -> Path:
    """Give the folder that a user means by a path or a name. None and `bundled` mean the default model of `kind`.

    A model or a run of the user's own wins over a bundled model of the same name. Any other folder, such as that of a
    corpus, does not. Whatever names no bundled model is given back as a path, whether it exists or not.
    """
    if given is None:
        return model_folder.MODELS / DEFAULT_NAMES[kind]
    name = os.fspath(given)
    path = Path(name)
    if not is_bundled_name(name):
        is_disguised = is_bundled_name(str(path))  # Path drops the ./ of ./fr-en
        return path.absolute() if is_disguised else path
    if (path / CONFIG).is_file() or (path / "model" / CONFIG).is_file():
        log.info("Taking the folder %s, and not the bundled model of that name.", path.absolute())
        return path.absolute()
    return model_folder.MODELS / (DEFAULT_NAMES[kind] if name == DEFAULT else name)


def is_bundled_name(name: str) -> bool:
    """Tell whether a text is `bundled` or the name of a bundled model."""
    return name == DEFAULT or name in bundled_folders()


def bundled_name(folder: Path) -> str | None:
    """Give the name of the bundled model that lies in `folder`, or None if it is another folder."""
    return folder.name if folder.parent == model_folder.MODELS else None


def load_bundled(load: Callable[[Path], Model], name: str) -> Model:
    """Load a bundled model, whatever folders the working directory holds. An unpickled model comes back by this."""
    return load(model_folder.MODELS / name)


def versions_of(folder: Path | None) -> list[str]:
    """Give the digests that the bundled model in `folder` has had in all releases. Any other folder has none."""
    name = bundled_name(folder) if folder else None
    return VERSIONS.get(name, []) if name else []


def kind_of(folder: Path) -> str | None:
    """Tell which kind of model a folder holds. If it holds none, loading it says what is wrong."""
    try:
        return read_json(folder / CONFIG)["kind"]
    except (ConvnmtError, LookupError, TypeError):
        return None

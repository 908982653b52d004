"""A model folder holds safetensors and JSON, and nothing that runs when it is read."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from convnmt_plugin.store.card import CARD, Origin, card_text, is_unchanged
from convnmt_plugin.store.schema import check_config, keys_of
from convnmt_plugin.store.search_settings import SearchSettings
from convnmt_plugin.store.weights import SCALE, Arrays, mapped_arrays, restored
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import atomic_folder, read_json, require_ours, write_json, write_text
from convnmt_plugin.text.codec import SPECIALS, TextCodec, TextSettings, load_codecs
from convnmt_plugin.text.subwords import FILES

FORMAT = 2
TRANSLATOR, ENCODER = "translator", "encoder"
CONFIG, WEIGHTS, VOCABULARY, SHORTLIST = "config.json", "model.safetensors", "vocabulary.json", "shortlist.safetensors"
FAST = "conv_encoder_gru_fast"
MODELS = Path(__file__).with_name("bundled")


@dataclass
class Shortlist:
    """The target words worth scoring are the `common` ones, and for each source token its row of `aligned`."""

    common: np.ndarray
    aligned: np.ndarray


@dataclass
class SavedModel:
    """A saved model is all that a translator's folder holds."""

    architecture: str
    settings: dict[str, Any]
    text: TextSettings
    source_vocabulary: list[str]
    target_vocabulary: list[str]
    weights: Arrays
    """The weights are in float32, under PyTorch's names. A tied weight stands once, under the first of its names."""
    shortlist: Shortlist | None
    subword_file: Path | None
    words: list[str] = field(default_factory=list)
    """These are the words of the training sources. A capitalised word that is not among them is taken for a name."""
    search: SearchSettings = field(default_factory=SearchSettings)
    dictionary: dict[str, str] = field(default_factory=dict)
    """This translates the source words that replace <unk>."""
    encoder_buffers: dict[str, Any] = field(default_factory=dict)
    """An encoder of the user's own may have state besides its weights, as BatchNorm has. No folder holds one."""

    def codecs(self) -> tuple[TextCodec, TextCodec]:
        """Build the source's and the target's way between text and ids."""
        return load_codecs(self.text, self.subword_file, self.source_vocabulary, self.target_vocabulary)


def save_model(model: SavedModel, folder: Path, int8: bool = False) -> None:
    """Write a translator's folder atomically, with its weights in float16 or int8."""
    config = {
        "kind": TRANSLATOR,
        "architecture": model.architecture,
        "settings": model.settings,
        "text": model.text.to_json(),
    }
    if model.search != SearchSettings():
        config["search"] = asdict(model.search)
    is_shared = model.source_vocabulary == model.target_vocabulary
    vocabularies: dict[str, Any] = {
        "source": model.source_vocabulary,
        "target": None if is_shared else model.target_vocabulary,
        "words": model.words,
    }
    if model.dictionary:
        vocabularies["dictionary"] = model.dictionary
    files = {}
    if model.shortlist:
        lists = {name: np.ascontiguousarray(ids, np.int32) for name, ids in vars(model.shortlist).items()}
        files[SHORTLIST] = safetensors.numpy.save(lists)
    if model.subword_file:
        files[FILES[model.text.subwords]] = model.subword_file.read_bytes()
    write_folder(folder, config, vocabularies, model.weights, int8, files)


def load_model(path: Path, mapped: bool = False) -> SavedModel:
    """Read and check a translator's folder.

    With `mapped`, the weights stay in their file, read-only and as they are stored: only a search takes those.
    """
    with opened(path, TRANSLATOR) as folder:
        config = folder.config
        vocabularies = folder.vocabularies()
        text = TextSettings.from_json(config["text"])
        for kind, name in FILES.items():
            if name in config["files"] and text.subwords != kind:
                raise ValueError(f"text.subwords cannot be {text.subwords!r} in a model that was saved with {name}")
        subword_file = None
        if text.subwords != "none":
            subword_file = file_of(path, config, FILES[text.subwords])
            folder.read(subword_file.name)
        shortlist = None
        if SHORTLIST in config["files"] or (path / SHORTLIST).exists():
            lists = folder.mapped(SHORTLIST) if mapped else safetensors.numpy.load(folder.read(SHORTLIST))
            shortlist = Shortlist(**lists)
        return SavedModel(
            architecture=config["architecture"],
            settings=config["settings"],
            text=text,
            source_vocabulary=vocabularies["source"],
            target_vocabulary=vocabularies["target"] or vocabularies["source"],
            weights=folder.mapped(WEIGHTS) if mapped else folder.weights(),
            shortlist=shortlist,
            subword_file=subword_file,
            words=list(vocabularies.get("words", [])),
            search=SearchSettings(**config.get("search", {})),
            dictionary={str(word): str(other) for word, other in vocabularies.get("dictionary", {}).items()},
        )


def write_folder(
    folder: Path, config: dict[str, Any], vocabularies: Any, weights: Arrays, int8: bool, more: dict[str, bytes]
) -> None:
    """Write a model folder of either kind. Its config.json gains a list of its own keys, and each file's digest."""
    require_replaceable(folder, config["kind"])
    files = {**more, WEIGHTS: safetensors.numpy.save(_stored(weights, int8))}
    files[VOCABULARY] = json.dumps(vocabularies, ensure_ascii=False).encode("utf-8", "backslashreplace")
    with atomic_folder(folder) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        digests = {name: _digest(files[name]) for name in sorted(files)}
        write_json(draft / CONFIG, {"format": FORMAT, **config, "keys": list(keys_of(config)), "files": digests})
        write_text(draft / CARD, card_text(config, count_parameters(weights), Origin()))


def write_card(folder: Path, weights: Arrays, origin: Origin) -> None:
    """Replace the card of a model that was just saved with these `weights`, by one that also tells its `origin`."""
    write_text(folder / CARD, card_text(read_json(folder / CONFIG), count_parameters(weights), origin))


def count_parameters(weights: Arrays) -> int:
    """Count the numbers in a model's float32 weights."""
    return sum(weight.size for weight in weights.values())


def require_replaceable(folder: Path, kind: str) -> None:
    """Refuse to replace a folder that holds more than a model of this `kind`, or a card that somebody has edited."""
    require_ours(folder, CONFIG, kind, lambda config: [CARD] if is_unchanged(folder / CARD) else [])


@dataclass
class Folder:
    """An opened model folder gives out its files only if they match the digests in its config.json."""

    path: Path
    config: dict[str, Any]

    def read(self, name: str) -> bytes:
        """Give the content of one of the folder's files."""
        content = file_of(self.path, self.config, name).read_bytes()
        if _digest(content) != self.config["files"][name]:
            raise ValueError(f"{name} is not the file that was saved")
        return content

    def mapped(self, name: str) -> Arrays:
        """Map the arrays of one of the folder's safetensors files."""
        return mapped_arrays(file_of(self.path, self.config, name), self.config["files"][name])

    def digest(self) -> str:
        """Give a digest of the whole model, which is the same wherever its folder is copied."""
        return _digest(json.dumps([self.config[key] for key in ("settings", "text", "files")], sort_keys=True).encode())

    def vocabularies(self) -> dict[str, Any]:
        """Give the lists of subwords under "source" and "target"."""
        lists = json.loads(self.read(VOCABULARY))
        for words in (lists["source"], lists.get("target") or SPECIALS):
            if words[: len(SPECIALS)] != SPECIALS or "\n" in "".join(words):
                raise ValueError(f"{VOCABULARY} does not list the special tokens and then one subword an entry")
        return lists

    def weights(self) -> Arrays:
        """Give the weights in float32, however they are stored."""
        return restored(safetensors.numpy.load(self.read(WEIGHTS)))


def file_of(folder: Path, config: dict[str, Any], name: str) -> Path:
    """Give the path of a model's file. Bundled models that list a file with the same digest keep one copy of it."""
    if folder.parent == MODELS and not (folder / name).exists():
        for other in sorted(MODELS.glob(f"*/{name}")):
            if read_json(other.with_name(CONFIG))["files"].get(name) == config["files"][name]:
                return other
    return folder / name


def card_of(folder: Path) -> Path:
    """Give the path of a model's card. A bundled model's may stand beside its folder."""
    beside = MODELS / f"{folder.name}.md"
    return beside if folder.parent == MODELS and beside.exists() else folder / CARD


def require_model_folder(path: Path) -> None:
    """Refuse a path that is no model folder, with a hint at what the user may have meant."""
    if (path / CONFIG).is_file():
        return
    hint = "Name a folder that `convnmt train` or `convnmt export` made, or a model that `convnmt models` lists."
    if (path / "model" / CONFIG).is_file():
        hint = f"Did you mean {path / 'model'}?"
    elif path.suffix == ".pt":
        hint = "`convnmt export` makes one of a checkpoint."
    raise ConvnmtError(f"{path} is not a model folder: it has no {CONFIG}. {hint}")


@contextmanager
def opened(path: Path, kind: str) -> Iterator[Folder]:
    """Open a model folder of one `kind`. Whatever does not fit while the block reads it is reported as damage."""
    require_model_folder(path)
    try:
        config = read_json(path / CONFIG)
        if type(config["format"]) is not int or config["format"] < 1:
            raise ValueError(f"format cannot be {config['format']!r:.60}")
        if config["format"] > FORMAT:
            raise ConvnmtError(
                f"{path} has format {config['format']}, and this convnmt reads {FORMAT}. Upgrade convnmt."
            )
        if config["kind"] not in (TRANSLATOR, ENCODER):
            raise ValueError(f"kind cannot be {config['kind']!r:.60}")
        if config["kind"] != kind:
            raise ConvnmtError(
                f"{path} holds a model of the kind {config['kind']!r}, and this needs the kind {kind!r}."
            )
        check_config(config)
        yield Folder(path, config)
    except (KeyError, TypeError, ValueError, AttributeError, OSError, safetensors.SafetensorError) as error:
        raise damaged(path, error) from error


def damaged(folder: Path, error: Exception) -> ConvnmtError:
    """Make the error that tells a user that a model is damaged, with `error` as the cause."""
    cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error).strip()[:300]
    return ConvnmtError(f"The model in {folder} is damaged: {cause}. Copy or export it again.")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _stored(weights: Arrays, int8: bool) -> Arrays:
    stored = {}
    for name, weight in weights.items():
        if not (np.abs(weight) <= np.finfo(np.float16).max).all():
            raise ConvnmtError(f"The weights of {name} are huge or NaN: training diverged. Use an earlier checkpoint.")
        if int8 and weight.ndim == 2:
            stored[name + SCALE] = np.maximum(np.abs(weight).max(1, keepdims=True), 1e-10) / 127
            stored[name] = np.rint(weight / stored[name + SCALE]).astype(np.int8)
        else:
            stored[name] = weight.astype(np.float16)
    return stored

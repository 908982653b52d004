"""This is the one way from checkpoints to a model, for `convnmt export`, the end of a run and `--model FILE.pt`."""

import logging
from argparse import Namespace
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from fairseq.data import Dictionary, data_utils

from convnmt_plugin.nn.config import ENCODER_PRESETS, TWO_TOWERS
from convnmt_plugin.nn.encoders import BUILT_IN_ENCODERS, ENCODERS
from convnmt_plugin.preparation.prepare import KIND, RECORD, Prepared
from convnmt_plugin.preparation.segmentation import WORDS
from convnmt_plugin.registry.embedding import SentenceModel
from convnmt_plugin.registry.models import ConvEncoderModel
from convnmt_plugin.store.encoder_folder import SavedEncoder, save_encoder
from convnmt_plugin.store.model_folder import SavedModel, save_model, write_card
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import read_json
from convnmt_plugin.text.codec import TextSettings
from convnmt_plugin.text.source_profile import SourceProfile
from convnmt_plugin.text.subwords import CONTINUES, FILES
from convnmt_plugin.text.tokenizers import SPACE, TokenizerSettings
from convnmt_plugin.text.wordpiece import WordPieceSettings
from convnmt_plugin.training.checkpoints import (
    State,
    config_in,
    dictionaries,
    load_state,
    mean_weights,
    own_encoder_buffers,
)
from convnmt_plugin.training.length_ratio import with_length_ratio
from convnmt_plugin.training.origin import origin_of_data
from convnmt_plugin.training.run_folder import CHECKPOINTS, DATA
from convnmt_plugin.training.shortlist import shortlist_for
from convnmt_plugin.training.stored_search import SearchFlags, with_search
from convnmt_plugin.training.user_code import import_user_dir

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class OwnText:
    """A user who binarized the data says by these fields how its text was split."""

    tokenizer: str | None = None
    bpe_codes: Path | None = None
    sentencepiece: Path | None = None
    no_subwords: bool = False
    lowercase: bool = False


def export(
    checkpoints: list[Path],
    data: Path,
    folder: Path,
    own: OwnText | None = None,
    int8: bool = False,
    search: SearchFlags | None = None,
) -> None:
    """Write the mean of the checkpoints to a model folder, with all that it needs to work on raw text."""
    first = load_state(checkpoints[0])
    if first["cfg"]["model"].arch in ENCODER_PRESETS:
        encoder = _encoder(checkpoints, first, data)
        save_encoder(encoder, folder, int8)
        write_card(folder, encoder.weights, origin_of_data(data))
        return
    if has_own_encoder(vars(config_in(first))):
        raise ConvnmtError(
            f"{checkpoints[0]} has an encoder of your own, and a model folder holds no code. "
            "`convnmt translate --model` takes the checkpoint itself, with --user-dir."
        )
    model = _translator(checkpoints, first, data, own or OwnText(), search or SearchFlags())
    save_model(with_shortlist(model, data, _languages(data, first)), folder, int8)
    write_card(folder, model.weights, origin_of_data(data))


def model_of_checkpoint(checkpoint: Path, data: Path | None, user_dir: Path | None, own: OwnText) -> SavedModel:
    """Make in memory what an export of one checkpoint would store. Without `data`, that of its run is taken.

    Code is imported only from `user_dir`, and never from a folder that the checkpoint names.
    """
    if user_dir:
        import_user_dir(user_dir)
    state = load_state(checkpoint)
    if state["cfg"]["model"].arch in ENCODER_PRESETS:
        raise ConvnmtError(f"{checkpoint} is a sentence encoder's checkpoint, and this needs a translator's.")
    if data is None:
        home = checkpoint.resolve().parent
        data = (home.parent if home.name == CHECKPOINTS else home) / DATA
        if not (data / RECORD).exists():
            raise ConvnmtError(f"{checkpoint} needs --data: the folder that fairseq-train was given.")
    model = _translator([checkpoint], state, data, own, SearchFlags())
    return with_shortlist(model, data, _languages(data, state))


def translator_in(checkpoint: Path, data: Path) -> SavedModel:
    """Read the model of a run's checkpoint. It has a shortlist only if it was trained with one."""
    return _translator([checkpoint], load_state(checkpoint), data, OwnText(), SearchFlags())


def with_shortlist(model: SavedModel, data: Path, languages: tuple[str, str]) -> SavedModel:
    """Give a model that lacks a shortlist one that is sized for it, from the `data` that it was trained on."""
    if model.shortlist:
        return model
    return with_length_ratio(replace(model, shortlist=shortlist_for(model, data, languages)), data, languages)


def has_own_encoder(settings: dict[str, Any]) -> bool:
    """Tell whether a model's settings name an encoder whose code is not convnmt's."""
    return settings.get("encoder_type", TWO_TOWERS) not in BUILT_IN_ENCODERS


def _translator(checkpoints: list[Path], first: State, data: Path, own: OwnText, search: SearchFlags) -> SavedModel:
    config = config_in(first)
    if config.encoder_type not in ENCODERS:
        raise ConvnmtError(
            f"{checkpoints[0]} has the encoder {config.encoder_type}. Pass the folder that registers it as --user-dir."
        )
    languages = _languages(data, first)
    source, target = dictionaries(data, languages)
    text, subword_file = _text_of(data, languages, (source, target), own)
    net = ConvEncoderModel(config, source, target)
    is_own = has_own_encoder(vars(config))
    buffers = own_encoder_buffers(checkpoints[0], first, net, (source, target)) if is_own else {}
    model = SavedModel(
        architecture=first["cfg"]["model"].arch,
        settings=asdict(config),
        text=text,
        source_vocabulary=source.symbols,
        target_vocabulary=target.symbols,
        weights=mean_weights(checkpoints, first, net, (source, target), data),
        shortlist=None,
        subword_file=subword_file,
        words=(data / WORDS).read_text(encoding="utf-8").split() if text.profile.placeholders else [],
        encoder_buffers=buffers,
    )
    model.codecs()  # This refuses a subword file that cannot be read.
    return with_search(model, search, first["cfg"].get("task") or {}, data, languages)


def _encoder(checkpoints: list[Path], first: State, data: Path) -> SavedEncoder:
    prepared = read_json(data / RECORD)
    if prepared["kind"] == KIND:
        raise ConvnmtError(f"{data} is for a translator. Name the data that {checkpoints[0]} was trained on.")
    words = Dictionary.load(str(data / "dict.first.txt"))
    config = config_in(first)
    weights = mean_weights(checkpoints, first, SentenceModel(config, words), (words, words), data)
    weights = {name.removeprefix("net."): weight for name, weight in weights.items()}
    text = WordPieceSettings(**prepared["text"])
    return SavedEncoder(first["cfg"]["model"].arch, asdict(config), text, words.symbols, weights)


def _languages(data: Path, state: State) -> tuple[str, str]:
    task = state["cfg"].get("task") or {}
    task = task if isinstance(task, Namespace) else Namespace(**task)
    if not data.is_dir():
        raise ConvnmtError(f"There is no folder {data}. --data names the binarized data that the model was trained on.")
    source, target = getattr(task, "source_lang", None), getattr(task, "target_lang", None)
    if not (source and target):
        source, target = data_utils.infer_language_pair(str(data))
    if not (source and target):
        raise ConvnmtError(f"{data} holds no binarized data. --data names the folder that fairseq-train was given.")
    return source, target


def _text_of(
    data: Path, languages: tuple[str, str], words: tuple[Dictionary, Dictionary], own: OwnText
) -> tuple[TextSettings, Path | None]:
    if (data / RECORD).exists():
        if own != OwnText():
            raise ConvnmtError(f"convnmt prepared {data}, and knows its text. Leave out the options that describe it.")
        prepared = Prepared.load(data)
        text = prepared.text
        if languages != prepared.languages:
            text = replace(text, source=text.target, target=text.source, profile=SourceProfile())
        return text, None if text.subwords == "none" else data / FILES[text.subwords]
    if not own.tokenizer or not (own.bpe_codes or own.sentencepiece or own.no_subwords):
        raise ConvnmtError(
            f"convnmt did not prepare {data}, and does not guess how its text was split. Pass --tokenizer moses or "
            "none, and one of --bpe-codes, --sentencepiece and --no-subwords."
        )
    kind = "bpe" if own.bpe_codes else "sentencepiece" if own.sentencepiece else "none"
    _check_subwords(kind, words[0].symbols, data)
    source, target = (
        _tokenizer(own, language, {word.lstrip(SPACE) for word in each.symbols})
        for language, each in zip(languages, words)
    )
    return TextSettings(source, target, kind), own.bpe_codes or own.sentencepiece


def _check_subwords(kind: str, symbols: list[str], data: Path) -> None:
    marked = {
        "bpe": sum(word.endswith(CONTINUES) for word in symbols),
        "sentencepiece": sum(word.startswith(SPACE) for word in symbols),
    }
    seen = max(marked, key=marked.__getitem__)
    if marked[seen] > len(symbols) / 20 and kind != seen:
        flag = "--bpe-codes" if seen == "bpe" else "--sentencepiece"
        raise ConvnmtError(f"The dictionary in {data} holds {seen} subwords. Name their file with {flag}.")


def _tokenizer(own: OwnText, language: str, symbols: set[str]) -> TokenizerSettings:
    """Moses sets & and @ apart, so a longer subword that starts with one is part of an escape or of a split dash."""
    if own.tokenizer == "none":
        return TokenizerSettings(language, "none", own.lowercase)
    escape, dashes = (any(word.startswith(mark) and word != mark for word in symbols) for mark in "&@")
    log.info("By its dictionary, %s was tokenised with escape=%s and split dashes=%s.", language, escape, dashes)
    return TokenizerSettings.moses(language, lowercase=own.lowercase, escape=escape, split_dashes=dashes)

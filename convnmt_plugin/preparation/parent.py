"""A preparation can build on a parent model, whose subwords and shortlist it keeps."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
from babel import localedata

from convnmt_plugin.store.bundled_models import is_bundled_name
from convnmt_plugin.store.model_folder import SavedModel, Shortlist
from convnmt_plugin.system.files import atomic_file
from convnmt_plugin.text.codec import END
from convnmt_plugin.text.normalization import base_language
from convnmt_plugin.text.tokenizers import TokenizerSettings

PARENT_SHORTLIST = "lexicon.parent.npz"
WIDEST_ROW = 61  # words of a joint shortlist for one source word, unless the parent's has more
SUPERSEDING = 0.9  # of the parent's likeliest translations. Another sample of the same corpora has 92 to 95%.
SEARCHED = 40  # words of a row, among which such a translation must stand
log = logging.getLogger(__name__)


def has_other_languages(model: SavedModel, languages: tuple[str, str]) -> bool:
    """Tell whether the model translates from or into another language than `languages` name."""
    return any(map(_is_other, (model.text.source.language, model.text.target.language), languages))


def adapted(parent: SavedModel, languages: tuple[str, str]) -> SavedModel:
    """Label the parent with the languages that it is about to learn, and drop what it knew only of the old pair."""
    if not has_other_languages(parent, languages):
        return parent
    source, target = map(_relabelled, (parent.text.source, parent.text.target), languages)
    old = parent.text.source.language, parent.text.target.language
    fitting = "-".join(map(base_language, languages))
    hint = f" --from {fitting} knows that direction already." if is_bundled_name(fitting) else ""
    log.warning(
        "The model of --from translates %s to %s. It must learn %s to %s nearly from the start.%s",
        *old,
        *languages,
        hint,
    )
    empty = Shortlist(np.zeros(0, np.int32), np.zeros((len(parent.source_vocabulary), 0), np.int32))
    words = parent.words if source == parent.text.source else []
    return replace(parent, text=replace(parent.text, source=source, target=target), shortlist=empty, words=words)


def keep_shortlist(parent: SavedModel, data: Path) -> None:
    """Store the parent's shortlist beside the data, where every export finds it."""
    if parent.shortlist:
        with atomic_file(data / PARENT_SHORTLIST) as file:
            np.savez_compressed(file, **vars(parent.shortlist))


def parent_shortlist(data: Path) -> Shortlist | None:
    """Give the parent's shortlist that lies beside the data, if there is one."""
    if not (data / PARENT_SHORTLIST).exists():
        return None
    with np.load(data / PARENT_SHORTLIST) as saved:
        return Shortlist(**saved)


def joint_shortlist(own: Shortlist, parent: Shortlist) -> Shortlist:
    """Join the parent's shortlist to that of the new data, which alone would rule out every word that it lacks.

    A row takes its translations from both in turns, each once, so that many generations keep within `WIDEST_ROW`.
    The checks of a translation read the commonest words and the likeliest translations, so these stay first.
    """
    copies, new = own.aligned[:, :1], own.aligned[:, 1:]
    gained = len(own.aligned) - len(parent.aligned)
    old = np.pad(parent.aligned, ((0, gained), (0, 0)), constant_values=END)
    old[:, :1] = np.where(old[:, :1] == copies, END, old[:, :1])
    turns = np.argsort([*range(new.shape[1]), *range(old.shape[1])], kind="stable")
    rows = np.hstack([new, old])[:, turns]
    order = np.argsort(rows, axis=1, kind="stable")
    is_repeat = np.diff(np.take_along_axis(rows, order, 1), axis=1, prepend=-1) == 0
    is_spare = np.empty_like(is_repeat)
    np.put_along_axis(is_spare, order, is_repeat, 1)
    is_spare |= rows == END
    width = min(max(WIDEST_ROW, old.shape[1]) - 1, (~is_spare).sum(1).max())
    common = np.concatenate([parent.common, own.common[~np.isin(own.common, parent.common)]])
    return Shortlist(common, np.hstack([copies, without(rows, is_spare)[:, :width]]))


def is_superseded(parent: Shortlist, aligned: np.ndarray) -> bool:
    """Tell whether a lexicon's rows hold nearly all of the parent's likeliest translations, and so need no help."""
    known, _ = np.nonzero(parent.aligned[:, 1:2] != END)
    if not len(known):
        return True
    is_held = (aligned[known, :SEARCHED] == parent.aligned[known, 1:2]).any(1)
    return is_held.mean() >= SUPERSEDING


def without(rows: np.ndarray, is_spare: np.ndarray) -> np.ndarray:
    """Take the spare words out of each row, and fill it up with the end token."""
    return np.take_along_axis(np.where(is_spare, END, rows), np.argsort(is_spare, axis=1, kind="stable"), 1)


def _is_language(code: str) -> bool:
    return localedata.exists(base_language(code))


def _is_other(old: str, new: str) -> bool:
    """Tell whether `new` names another language. A column's name, such as `source`, says nothing about that."""
    return base_language(old) != base_language(new) and _is_language(new)


def _relabelled(old: TokenizerSettings, language: str) -> TokenizerSettings:
    """Give a side its new language. The kind of tokenizer stays, since the parent's subwords were learned on it."""
    if not _is_other(old.language, language):
        return old
    new = TokenizerSettings.for_language(language)
    if old.kind != "none" and new.kind == "reversible":
        return new  # Moses would put spaces into a script that has none.
    return replace(old, language=new.language, abbreviations=new.abbreviations)

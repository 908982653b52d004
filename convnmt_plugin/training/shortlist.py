"""An export gives its model the smallest shortlist that leaves the translations of the validation set nearly alone.

BLEU on a few hundred sentences is too noisy to tell 0.1 from 0.3. So the model translates them once with all words,
and a shortlist is judged by the share that it lacks of the right subwords: those that the reference holds too. The
others are mostly guesses at words that the model does not know, and another guess does as well.
"""

import logging
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from convnmt_plugin.preparation.parent import is_superseded, joint_shortlist, parent_shortlist, without
from convnmt_plugin.preparation.prepare import RECORD
from convnmt_plugin.registry.lexicon import Lexicon, lexicon_of
from convnmt_plugin.runtime import native
from convnmt_plugin.runtime.coverage import TRANSLATIONS
from convnmt_plugin.runtime.search import LONGEST_SOURCE, Sentences
from convnmt_plugin.store.model_folder import FAST, SavedModel, Shortlist
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import read_json
from convnmt_plugin.text.codec import END
from convnmt_plugin.training.binarized import sentences_of
from convnmt_plugin.training.checkpoints import dictionaries

# A size is the number of common words, and that of the words aligned to each source word.
FAST_SIZES = list(product((100, 200, 400, 800, 1600, 3200, 6400), (20, 40)))
PAPER_SIZES = list(product((500, 1000, 2000, 4000, 8000), (50, 100)))
UNMEASURED = (800, 50)  # This size serves where the validation set is too small to tell, or no engine can translate it.
MOST_MISSED = 0.0012  # of the right subwords. BLEU falls by a little over twice that share of itself.
MOST_ALIGNED_PAIRS = 200_000
MOST_SENTENCES = 1000
BEAM = 2
log = logging.getLogger(__name__)


class Trial(NamedTuple):
    """A trial says how a shortlist does on the validation set."""

    shortlist: Shortlist
    missed: float  # the share of the right subwords that it lacks
    size: float  # the mean number of words that it scores for a sentence


def lexicon_for(data: Path, languages: tuple[str, str], threads: int | None = None) -> Lexicon:
    """Learn which target words go with each source word from the binarized training pairs, or read it from there."""
    return lexicon_of(data, languages, dictionaries(data, languages), MOST_ALIGNED_PAIRS, threads=threads)


def shortlist_of(model: SavedModel, lexicon: Lexicon, common: int, aligned: int) -> Shortlist:
    """Make a shortlist of these sizes. Each source word also brings its own copy, for names and numbers.

    Common words are scored anyway, so a row spends no place on them after those that the coverage check reads.
    """
    target_ids = {word: i for i, word in enumerate(model.target_vocabulary)}
    copies = [target_ids.get(word, END) for word in model.source_vocabulary]
    is_spare = np.isin(lexicon.aligned, lexicon.common[:common])
    is_spare[:, :TRANSLATIONS] = False
    rows = without(lexicon.aligned, is_spare)
    return Shortlist(lexicon.common[:common], np.column_stack([copies, rows[:, :aligned]]))


def shortlist_for(model: SavedModel, data: Path, languages: tuple[str, str]) -> Shortlist | None:
    """Make the shortlist of a model that was trained on `data`. If none can be made, say why and give None."""
    try:
        lexicon = lexicon_for(data, languages)
        inherited = parent_shortlist(data)
        if not inherited and (data / RECORD).exists() and read_json(data / RECORD).get("made_of", {}).get("from"):
            raise ConvnmtError(f"{data} holds no shortlist of the model that was fine-tuned.")
    except ConvnmtError as reason:
        log.warning("%s Without a shortlist, the model translates more slowly.", reason)
        return None
    if inherited and is_superseded(inherited, lexicon.aligned):
        inherited = None

    def of_sizes(common: int, aligned: int) -> Shortlist:
        own = shortlist_of(model, lexicon, common, aligned)
        return joint_shortlist(own, inherited) if inherited else own

    sources, right = _right_subwords(model, data, languages) if _has_engine(model) else ([], [])
    if sum(map(len, right)) * MOST_MISSED < 1:
        return of_sizes(*UNMEASURED)
    choices = FAST_SIZES if model.architecture == FAST else PAPER_SIZES
    trials = [trial_of(of_sizes(*sizes), sources, right) for sizes in choices]
    enough = max(MOST_MISSED, min(trial.missed for trial in trials))
    return min((trial for trial in trials if trial.missed <= enough), key=lambda trial: trial.size).shortlist


def trial_of(shortlist: Shortlist, sources: Sentences, wanted: Sentences) -> Trial:
    """Measure what a shortlist lacks of the subwords `wanted` for `sources`, and how many words it scores for them."""
    common = set(shortlist.common.tolist())
    missed = size = 0
    for source, words in zip(sources, wanted):
        others = set(shortlist.aligned[source].ravel().tolist()) - common
        missed += sum(word not in common and word not in others for word in words)
        size += len(common) + len(others)
    return Trial(shortlist, missed / sum(map(len, wanted)), size / len(sources))


def _right_subwords(model: SavedModel, data: Path, languages: tuple[str, str]) -> tuple[Sentences, Sentences]:
    """Give validation sources, and the subwords of their translations with all words that their references share."""
    sides = (sentences_of(data, "valid", languages, language, MOST_SENTENCES) for language in languages)
    pairs = [(source, set(reference)) for source, reference in zip(*sides) if len(source) <= LONGEST_SOURCE]
    sources = [source for source, _ in pairs]
    found = native.NativeSearch(model, shortlist=False).translate(sources, BEAM)
    return sources, [[word for word in words if word in pair[1]] for (words, _), pair in zip(found, pairs)]


def _has_engine(model: SavedModel) -> bool:
    try:
        native.engine()
    except ImportError:
        return False
    return native.can_run(model)

"""Fine-tuning rehearses general text beside the new pairs, so that the model keeps what its parent could do."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import torch
from fairseq.data import data_utils, indexed_dataset

from convnmt_plugin.preparation.prepare import Prepared
from convnmt_plugin.runtime.native import NativeSearch
from convnmt_plugin.runtime.search import Sentences
from convnmt_plugin.runtime.threads import in_shares
from convnmt_plugin.runtime.translator import Translator
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.text.codec import END
from convnmt_plugin.training.binarized import prefix_of, sentences_of
from convnmt_plugin.training.checkpoints import dictionaries
from convnmt_plugin.training.fairseq_flags import Settings, overrides_in
from convnmt_plugin.training.general_text import data_of_parent, general_sentences
from convnmt_plugin.training.variations import variations

SPLIT = "with_rehearsal"  # This split holds the training pairs, as often as balance takes, and the rehearsed ones.
SHARE = 0.45  # of the target subwords that the run trains on
TABLES_FASTER, MATRIX_RATE = 4, 0.15  # A domain's words learn faster, and the matrices that all words share do not.
ROUNDS = 1.5  # A rehearsed pair is to be seen so often.
USUAL_LENGTH, USUAL_BATCH = 10, 1000  # target subwords
MOST_PAIRS = 45_000
MOST_TRANSLATED_SLOWLY = 1000  # by a parent that the engine cannot run
COUNTED_SOURCES = 20_000  # of the new pairs, to tell their domain by its words
LEAST_EVIDENCE = 1.0  # A source is general if its words say so by so many nats.
SUREST = 0.75  # Of the parent's translations, this share is kept: those of which it is surest.
BEAM = 2
log = logging.getLogger(__name__)

Pair = tuple[list[int], list[int]]


def write_rehearsal(
    parent: SavedModel, folder: Path, data: Prepared, tokens: float, seed: int, threads: int
) -> int | None:
    """Write `SPLIT` for a run that trains on about so many `tokens`. Give the first rehearsed row, if there is one.

    `folder` is the parent's. The rehearsed pairs are those that it was trained on, where its run is still there, and
    its own translations of general sentences, where convnmt has some in its language.
    """
    wanted = min(MOST_PAIRS, int(SHARE * tokens / ROUNDS / USUAL_LENGTH) + 1)
    earlier = data_of_parent(folder, parent, data.languages)
    seeds = general_sentences("rehearsal", data.languages[0])
    if not (earlier or seeds):
        log.info("There is no general text to rehearse: the model of --from lies in no run with its data.")
        return None
    each = wanted // 2 if earlier and seeds else wanted
    pairs = _pairs_in(earlier, each) if earlier else []
    if seeds:
        pairs += _translated(parent, folder, seeds, each, seed, threads)
    pairs = _outside_domain(pairs, data, len(parent.source_vocabulary))
    if not pairs:
        log.info("Nothing is rehearsed: the new pairs are like the general text.")
        return None
    rehearsed_tokens = sum(len(target) for _, target in pairs)
    repeats = max(1, round(rehearsed_tokens * (1 - SHARE) / SHARE / data.target_tokens))
    _write(pairs, data, repeats)
    origins = [str(earlier.folder)] if earlier else []
    origins += ["the parent's translations of general text"] if seeds else []
    log.info("Rehearsing %s pairs, from %s. --forget leaves that out.", f"{len(pairs):,}", " and ".join(origins))
    train = data_utils.load_indexed_dataset(prefix_of(data.folder, "train", data.languages, data.languages[0]))
    return repeats * len(train)


def careful_settings(plain: Settings, first_rehearsed: int | None, flags: list[str]) -> Settings:
    """Change the settings of plain fine-tuning into those that forget little. The user's `flags` override both."""
    # Decay would shrink all that the new pairs do not use.
    settings = plain | {name: 0 for name in ("weight_decay", "embedding_decay") if name in plain}
    has_criterion = overrides_in(flags).criterion is None  # With the user's own, rehearsed pairs count like all others.
    if has_criterion:
        settings["criterion"] = "convnmt_rehearsal"
    if first_rehearsed is None:
        return settings
    settings["train_subset"] = SPLIT
    if has_criterion:
        settings |= {"first_rehearsed": first_rehearsed, "dropout": 0}
        log.info("Rehearsal turns that dropout off, since its noise would move the model away from its parent.")
        if "matrix_lr_factor" in plain:
            settings |= {"lr": TABLES_FASTER * plain["lr"], "matrix_lr_factor": MATRIX_RATE}
    return settings


def remove_rehearsal(data: Path) -> None:
    """Remove what an earlier plan has added to prepared data."""
    for path in data.glob(f"{SPLIT}.*"):
        path.unlink()


def _pairs_in(data: Prepared, most: int) -> list[Pair]:
    """Give pairs of the parent's own data. Their ids hold, since fine-tuning only adds to a vocabulary."""
    sources, targets = (sentences_of(data.folder, "train", data.languages, each, most) for each in data.languages)
    return list(zip(sources, targets))


def _translated(parent: SavedModel, folder: Path, seeds: list[str], count: int, seed: int, threads: int) -> list[Pair]:
    search = Translator.from_saved(parent, folder, threads=threads).search
    if not isinstance(search, NativeSearch):
        count = min(count, MOST_TRANSLATED_SLOWLY)
    sources = variations(parent, seeds, int(count / SUREST), np.random.default_rng(seed))
    sources = [source for source in sources if len(source) <= search.longest]
    found = in_shares(partial(search.translate, beam=BEAM), sources, MOST_TRANSLATED_SLOWLY, threads)
    surest = sorted(zip(sources, found), key=lambda each: -each[1][1])[:count]
    return [(source, [*words, END]) for source, (words, _) in surest]


def _outside_domain(pairs: list[Pair], data: Prepared, vocabulary: int) -> list[Pair]:
    """Leave out the pairs whose source could be of the new domain: there the new pairs must have the last word."""
    own = sentences_of(data.folder, "train", data.languages, data.languages[0], COUNTED_SOURCES)
    pairs = [pair for pair in pairs if max(map(len, pair)) <= data.longest]
    if not pairs:
        return []
    general = _frequencies([source for source, _ in pairs], vocabulary)
    mixed = (general + _frequencies(own, vocabulary)) / 2
    evidence = np.log(np.divide(general, mixed, out=np.ones(vocabulary), where=general > 0))
    taken = set(map(tuple, own))
    for split in ("valid", "test"):
        taken.update(map(tuple, sentences_of(data.folder, split, data.languages, data.languages[0], COUNTED_SOURCES)))
    return [pair for pair in pairs if evidence[pair[0]].sum() > LEAST_EVIDENCE and tuple(pair[0]) not in taken]


def _frequencies(sentences: Sentences, vocabulary: int) -> np.ndarray:
    counts = np.bincount(np.concatenate(sentences), minlength=vocabulary)
    return counts[:vocabulary] / counts.sum()


def _write(pairs: list[Pair], data: Prepared, repeats: int) -> None:
    sides = zip(data.languages, dictionaries(data.folder, data.languages), zip(*pairs))
    for language, dictionary, sentences in sides:
        prefix = prefix_of(data.folder, SPLIT, data.languages, language)
        builder = indexed_dataset.make_builder(f"{prefix}.bin", "mmap", len(dictionary))
        for _ in range(repeats):
            builder.merge_file_(prefix_of(data.folder, "train", data.languages, language))
        for sentence in sentences:
            builder.add_item(torch.tensor(sentence))
        builder.finalize(f"{prefix}.idx")

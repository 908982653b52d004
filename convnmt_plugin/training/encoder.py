"""`convnmt train --task embed` prepares text, trains a sentence encoder, exports it and scores it."""

import logging
import math
from argparse import ArgumentParser
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from fairseq.data import data_utils

from convnmt_plugin.nn.config import ENCODER_PRESETS, PoolingConfig
from convnmt_plugin.preparation.embedding.labelled import is_labelled
from convnmt_plugin.preparation.embedding.prepare import prepare_labelled, prepare_pairs, prepare_sentences
from convnmt_plugin.preparation.embedding.teacher import Teacher
from convnmt_plugin.preparation.prepare import fingerprint
from convnmt_plugin.preparation.splits import DataOptions
from convnmt_plugin.registry.flags import add_flags, with_flags
from convnmt_plugin.runtime.sentence_encoder import SentenceEncoder
from convnmt_plugin.store.card import CardScore
from convnmt_plugin.store.encoder_folder import SavedEncoder, load_encoder
from convnmt_plugin.store.model_folder import write_card
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import atomic_folder, write_json
from convnmt_plugin.training import export, fine_tuning, run
from convnmt_plugin.training.encoder_scores import has_labels, scores_of, size_of
from convnmt_plugin.training.fairseq_flags import FIRST_CHECKPOINT, command_of
from convnmt_plugin.training.hyperparameters import USUAL_MINUTES
from convnmt_plugin.training.machine import Machine
from convnmt_plugin.training.origin import Sources, origin_of_data
from convnmt_plugin.training.run import Job, TrainOptions
from convnmt_plugin.training.run_folder import DATA, LABELS, MODEL, SCORES, whole_checkpoints

LABELLING_SHARE = 0.6  # of the budget, at most
BATCH, SMALLEST_BATCH = 4000, 1024  # tokens
SPLIT_NAMES = {"valid": "Validation", "test": "Test"}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """A recipe says how an encoder learns from one kind of data, whose examples have so many `sides`."""

    criterion: str
    rate: float
    epochs: int
    sides: int
    fewest_updates: int = 200
    matrix_share: float = 1.0  # of the rate, at which the hidden matrices learn
    freezes_towers: bool = False  # which would learn a few texts by heart


DISTILLING = Recipe("convnmt_distillation", rate=4e-3, epochs=3, sides=1)
PAIRING = Recipe("convnmt_ranking", rate=8e-3, epochs=6, sides=2)
TUNING_ON_PAIRS = Recipe("convnmt_ranking", rate=1e-3, epochs=6, sides=2)
TUNING_ON_LABELS = Recipe(
    "convnmt_labels", rate=0.009, epochs=1, sides=2, fewest_updates=60, matrix_share=0.1, freezes_towers=True
)


@dataclass(frozen=True)
class EncoderOutcome:
    """A finished run has a model, and scores under the names of what they measure."""

    model: Path
    scores: dict[str, float]


def train_encoder(
    data: DataOptions, options: TrainOptions, folder: Path, started: float, watch: Callable[[], None]
) -> EncoderOutcome | Path | None:
    """Train in `folder` on single sentences if `options` names a teacher, else on labels or pairs, or resume."""
    if options.teacher and options.parent:
        raise ConvnmtError("--from does not go with --teacher here: a teacher has a space of its own. Choose one.")
    parent = load_encoder(options.parent) if options.parent else None
    architecture = run.architecture_of(options, ENCODER_PRESETS, parent, "conv_sentence_encoder")
    config = PoolingConfig(**parent.settings) if parent else _config(architecture, options.fairseq_flags)

    def plan(machine: Machine, began: float) -> list[str]:
        with atomic_folder(folder / DATA) as draft:
            if options.teacher:
                deadline = began + 60 * LABELLING_SHARE * (options.minutes or math.inf)
                teacher = Teacher(str(options.teacher), folder / LABELS, machine.threads)
                first, tokens = prepare_sentences(data, draft, architecture, config, teacher, deadline)
                recipe = DISTILLING
            elif is_labelled(data):
                if not parent:
                    raise ConvnmtError("Learning from labels starts from an encoder. Add --from similarity-en-large.")
                first, tokens = parent, prepare_labelled(data, draft, parent)
                recipe = TUNING_ON_LABELS
            else:
                first, tokens = prepare_pairs(data, draft, architecture, config, parent)
                recipe = TUNING_ON_PAIRS if parent else PAIRING
        weights = {f"net.{name}": weight for name, weight in first.weights.items()}
        fine_tuning.write_checkpoint(weights, architecture, first.settings, folder / FIRST_CHECKPOINT)
        seconds = run.seconds_left(options.minutes, began) if options.minutes else 60 * USUAL_MINUTES[1]
        settings = _settings(first, tokens, _longest(folder / DATA), recipe) | {"seed": data.seed}
        return command_of(settings, 0 if options.goes_by_updates else seconds, machine, options.fairseq_flags)

    settings = fingerprint(data, options.parent, None) | {
        "task": "embed",
        "teacher": options.teacher and str(options.teacher),
        "arch": architecture,
    }
    job = Job(settings, plan, lambda: _finish(folder, options), Sources.of(data, options.teacher))
    return run.execute(job, options, folder, started, watch)


def _config(architecture: str, flags: list[str]) -> PoolingConfig:
    """The first checkpoint must have the sizes that the flags after -- ask for."""
    parser = ArgumentParser("convnmt train --", add_help=False, allow_abbrev=False)
    add_flags(parser, ENCODER_PRESETS[architecture])
    return with_flags(ENCODER_PRESETS[architecture], parser.parse_known_args(flags)[0])


def _longest(data: Path) -> int:
    """Count the tokens of the longest prepared text, which a batch must hold."""
    sides = (data_utils.load_indexed_dataset(str(index.with_suffix(""))) for index in data.glob("*.idx"))
    return int(max(side.sizes.max(initial=0) for side in sides))


def _settings(first: SavedEncoder, tokens: int, longest: int, recipe: Recipe) -> dict:
    batch = max(longest, min(BATCH, max(SMALLEST_BATCH, tokens // 50)))
    updates = max(recipe.fewest_updates, recipe.epochs * tokens // recipe.sides // batch)
    log.info("At most %s updates of %s tokens. Flags after -- override these.", f"{updates:,}", f"{batch:,}")
    return {
        "task": "convnmt_embedding",
        "arch": first.architecture,
        **asdict(PoolingConfig(**first.settings)),
        "criterion": recipe.criterion,
        "optimizer": "convnmt_muon",
        "lr": recipe.rate,
        "matrix_lr_factor": recipe.matrix_share,
        "freeze_towers": "yes" if recipe.freezes_towers else "no",
        "warmup_updates": min(30, updates // 6),
        "max_update": updates,
        "max_tokens": batch,
        "max_tokens_valid": max(batch, 4 * BATCH),
        "finetune_from_model": FIRST_CHECKPOINT,
    }


def _finish(folder: Path, options: TrainOptions) -> EncoderOutcome:
    """Export and score. With labels, the last checkpoint is taken, so that the held-out texts choose nothing."""
    data = folder / DATA
    best = run.best_checkpoint(folder)
    export.export([whole_checkpoints(folder)[-1] if has_labels(data) else best], data, folder / MODEL)
    encoder = SentenceEncoder.load(folder / MODEL, threads=options.threads)
    parent = options.parent and SentenceEncoder.load(options.parent, threads=options.threads)
    scores: dict[str, float] = {}
    origin = origin_of_data(data)
    for split, name in SPLIT_NAMES.items():
        before = scores_of(parent, data, split) if parent else {}
        after = scores_of(encoder, data, split)
        named = {f"{name} before fine-tuning: {about}": score for about, score in before.items()}
        named |= {f"{name}: {about}": score for about, score in after.items()}
        scores |= named
        origin.scores += [CardScore(about, size_of(data, split), {"Score": score}) for about, score in named.items()]
        loss = max((before[about] - after[about] for about in before), default=0)
        if split == "valid" and loss > size_of(data, split) ** -0.5:  # at least two standard errors
            log.warning("The model of --from does better on the held-out texts. Keep that one, or bring more texts.")
    write_json(folder / SCORES, scores)
    write_card(folder / MODEL, load_encoder(folder / MODEL).weights, origin)
    return EncoderOutcome(folder / MODEL, scores)

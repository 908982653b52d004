"""`convnmt train` builds a fairseq-train command, for a run folder as the working directory."""

import logging
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from convnmt_plugin.nn.config import PRESETS, flag_of
from convnmt_plugin.preparation.prepare import Prepared
from convnmt_plugin.store.model_folder import FAST, SavedModel
from convnmt_plugin.training.hyperparameters import OUTPUT_WORDS, SAMPLED_WORDS, Size, choose, size_for, tokens_in
from convnmt_plugin.training.machine import Machine

FIRST_CHECKPOINT = "first_checkpoint.pt"
MUON = {"matrix_lr_factor": 0.5, "weight_decay": 0.3, "embedding_decay": 0.3}
LONG_BETA2 = 0.999  # A rare word's gradients lie hundreds of updates apart, and Adam must remember their size.
DECAY_SHARE, LONG_RUN = 0.9, 1200  # A run of fewer updates needs its full rate for longer, until the attention forms.
RATES, PAPER_RATE = {FAST: 6e-3, "conv_encoder_gru": 4e-3}, 1e-3
FINE_TUNING_RATE = 0.25  # A trained model learns at this share of the usual rate.
VALIDATED_SHARE = 0.01  # One validation reads at most this share of the tokens that the run trains on.
FEWEST_VALID_BATCHES = 5
PART_FLAGS = {
    "lr_scheduler": ["budget_seconds", "warmup_updates", "decay_share", "stop_min_lr", "both_ways"],
    "optimizer": [*MUON, "adam_beta2"],
    "criterion": ["label_smoothing", "sampled_words"],
    "task": ["both_ways", "cpu_bf16", "sampled_words"],
}
"""Each of these flags is an error once the user has replaced the part of ours that it belongs to."""
PRECISION_FLAGS = ["--fp16", "--bf16", "--amp", "--memory-efficient-fp16", "--memory-efficient-bf16"]
Settings = dict[str, Any]
log = logging.getLogger(__name__)


def overrides_in(flags: list[str]) -> Namespace:
    """Read, from the flags after `--`, those that change what else may or must stand in the command."""
    parser = ArgumentParser("convnmt train --", add_help=False, allow_abbrev=False)
    for name in (*PART_FLAGS, "save_dir"):
        parser.add_argument(flag_of(name))
    parser.add_argument("--arch", "-a")
    for name in ("max_update", *Size._fields):
        parser.add_argument(flag_of(name), type=int, default=0)
    parser.add_argument(*PRECISION_FLAGS, dest="precision", action="store_true")
    for switch in ("--cpu", "--no-save", "--select-vocabulary"):
        parser.add_argument(switch, action="store_true")
    return parser.parse_known_args(flags)[0]


def expected_size(
    parent: SavedModel | None, architecture: str, flags: list[str], seconds: float, machine: Machine
) -> Size:
    """Give the size by which to estimate a run's speed before its data is known. A large corpus will get that size."""
    if parent:
        return Size.of(parent.settings)
    chosen = size_for(seconds, machine) if architecture == FAST else Size.of(asdict(PRESETS[architecture]))
    given = Size.of(vars(overrides_in(flags)))
    return Size(*(own or ours for own, ours in zip(given, chosen)))


def command_of(settings: Settings, seconds: float, machine: Machine, flags: list[str]) -> list[str]:
    """Build the command of our `settings`, followed by the user's `flags`, which override them.

    Training ends after `seconds`. If they are 0, only updates count.
    """
    settings = {
        "user_dir": "convnmt_plugin",
        **settings,
        "lr_scheduler": "convnmt_budget",
        "budget_seconds": round(seconds, 1),
        "stop_min_lr": 0,
        "required_batch_size_multiple": 1,
        "save_dir": "checkpoints",
        "log_format": "simple",
    }
    overrides = overrides_in(flags)
    replaced = [part for part in PART_FLAGS if getattr(overrides, part) not in (None, settings.get(part))]
    dropped = {name for part in replaced for name in PART_FLAGS[part]}
    if (overrides.criterion or "").startswith("label_smoothed"):
        dropped.discard("label_smoothing")
    if overrides.select_vocabulary:
        dropped.add("both_ways")
    if 0 < overrides.max_update < LONG_RUN:
        dropped.add("decay_share")
    if overrides.precision:
        dropped.add("cpu_bf16")
    if "lr_scheduler" in replaced:
        settings["stop_time_hours"] = round(seconds / 3600, 5)
    ours = [word for name, value in settings.items() if name not in dropped for word in (flag_of(name), str(value))]
    devices = [flag for flag in machine.flags() if not (overrides.precision and flag in PRECISION_FLAGS)]
    return ["fairseq-train", "data", *ours, "--no-epoch-checkpoints", *devices, *flags]


def translation_settings(
    data: Prepared, architecture: str, seconds: float, machine: Machine, parent: SavedModel | None, distils: bool
) -> Settings:
    """Choose the values of fairseq's flags for a translator that has about `seconds` to train."""
    model = dict(parent.settings) if parent else asdict(PRESETS[architecture])
    is_fast = architecture == FAST
    chosen = choose(data.target_tokens, seconds, machine, None if is_fast and not parent else Size.of(model))
    batch = max(chosen.batch, data.longest)
    rate = RATES.get(architecture, PAPER_RATE)
    settings: Settings = {"source_lang": data.languages[0], "target_lang": data.languages[1], "arch": architecture}
    if parent:
        settings |= {**model, "finetune_from_model": FIRST_CHECKPOINT}
        settings.pop("conv_scaling", None)  # It follows this run's optimiser, and not the parent's.
    elif not is_fast:
        settings["position_count"] = data.longest
    if is_fast:
        settings |= {**chosen.size._asdict(), "dropout": max(chosen.dropout, 0.1 if parent else 0), **MUON}
        rate = round(rate * min(1, 160 / chosen.size.embed_dim) ** 0.5, 4)
        if not parent:
            settings["adam_beta2"] = LONG_BETA2
            if chosen.epochs * data.target_tokens >= LONG_RUN * chosen.batch:
                settings["decay_share"] = DECAY_SHARE
        if chosen.both_ways and not (parent or distils):
            settings |= {"task": "convnmt_translation", "both_ways": chosen.both_ways}
        size = chosen.size
        directions = "both directions at first" if "both_ways" in settings else "one direction"
        log.info(
            f"Chosen for {data.target_tokens:,} target subwords and about {chosen.epochs:.3g} epochs: a vocabulary of "
            f"{data.vocabulary:,}, width {size.embed_dim}, state {size.hidden_dim}, {size.cnn_a_layers} and "
            f"{size.cnn_c_layers} layers, a read-out of {size.readout_dim}, dropout {settings['dropout']:g}, batches "
            f"of {batch:,}, {directions}. Flags after -- override these."
        )
    if not machine.gpus:
        settings |= {"task": "convnmt_translation", "cpu_bf16": "auto" if is_fast and not machine.float32 else "no"}
        if data.vocabulary > 2 * OUTPUT_WORDS:
            settings["sampled_words"] = max(SAMPLED_WORDS, data.vocabulary // 20)
    valid_batches = max(FEWEST_VALID_BATCHES, int(VALIDATED_SHARE * tokens_in(seconds, machine, chosen.size) / batch))
    if valid_batches * batch < data.account.valid_pairs * data.target_tokens / data.account.pairs_kept:
        settings["max_valid_steps"] = valid_batches
    return settings | {
        "criterion": "convnmt_cross_entropy",
        "label_smoothing": 0.1,
        "optimizer": "convnmt_muon" if is_fast else "adam",
        "lr": rate * FINE_TUNING_RATE if parent else rate,
        "clip_norm": 1,
        "max_update": chosen.updates,
        "max_tokens": batch,
        "max_source_positions": data.longest,
        "max_target_positions": data.longest,
    }

"""Runs are compared in a table, in which those that differ only in their seed share a row."""

import hashlib
import json
import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, stdev
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open

from convnmt_plugin.preparation.prepare import RECORD as PREPARED
from convnmt_plugin.store.model_folder import SCALE, WEIGHTS, damaged
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import read_json
from convnmt_plugin.training.progress import read_notes
from convnmt_plugin.training.run_folder import (
    DATA,
    FILE_FLAGS,
    MODEL,
    RECORD,
    SCORES,
    data_setting,
    default_settings,
    read_record,
)

NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
log = logging.getLogger(__name__)


class Figure(NamedTuple):
    """A figure is a mean over runs. Its spread is their standard deviation, which one run does not have."""

    mean: float
    spread: float | None


@dataclass(frozen=True)
class Row:
    """A row holds the runs of one set of settings, the settings in which rows differ, and what was measured."""

    runs: list[str]
    settings: dict[str, str]
    figures: dict[str, Figure]


def compare_runs(folders: Sequence[Path]) -> list[Row]:
    """Give one row for each set of settings, in the order in which they first appear."""
    distinct = {folder.resolve(): folder for folder in folders}
    settings = {folder: _settings_of(folder) for folder in distinct.values()}
    own_data = {_own_data(folder) for folder, each in settings.items() if "--data" not in each}
    for each in settings.values():
        if each.get("--data") in own_data:  # A run that borrows another's data belongs with that one.
            each.pop("--data", None)
    seeds = {folder: each.pop("--seed", "") for folder, each in settings.items()}
    names = dict.fromkeys(name for each in settings.values() for name in each)
    differing = [name for name in names if len({_value(each.get(name)) for each in settings.values()}) > 1]
    groups: dict[tuple[Any, ...], list[Path]] = {}
    for folder, each in settings.items():
        groups.setdefault(tuple(_value(each.get(name)) for name in differing), []).append(folder)
    rows = []
    for runs in groups.values():
        if len({seeds[run] for run in runs}) < len(runs):
            log.warning("Some of %s have the same --seed, so their spread is too small.", ", ".join(map(str, runs)))
        shown = {name: settings[runs[0]].get(name, "") for name in differing}
        rows.append(Row(list(map(str, runs)), shown, _figures(runs)))
    return rows


def _settings_of(folder: Path) -> dict[str, str]:
    """Give what the user asked for, by flag. Files and code count by a digest of their content."""
    record = read_record(folder)
    if not record:
        raise ConvnmtError(f"{folder} has no {RECORD}. Name the folders that `convnmt train --out` made.")
    stored = default_settings() | record["settings"]
    words = stored.pop("fairseq_flags")
    given = {name: value for name, value in stored.items() if value not in (None, [], "")}
    settings = {f"--{name.replace('_', '-')}": _shown(name, value) for name, value in given.items()}
    flag = ""
    for word in words:
        if word.startswith("--"):
            flag, _, value = word.partition("=")
            settings[flag] = value or "yes"
        else:
            settings[flag] = word if settings.get(flag, "yes") == "yes" else f"{settings[flag]} {word}"
    if "user_dir" in given:
        settings["--user-dir"] = _shown("user_dir", given["user_dir"])
    return settings


def _own_data(run: Path) -> str | None:
    """Give a run's data as the --data of another run would show it, unless it is gone."""
    try:
        return _shown("data", data_setting(read_json(run / DATA / PREPARED)))
    except (ConvnmtError, LookupError, TypeError):
        return None


def _shown(name: str, value: Any) -> str:
    if name in FILE_FLAGS:
        return "content " + hashlib.sha256(json.dumps(value).encode()).hexdigest()[:6]
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def _value(shown: str | None) -> float | str | None:
    """Give what a setting means, so that 1e-2 and 0.01 count as the same."""
    return float(shown) if shown and NUMBER.fullmatch(shown) else shown


def _figures(runs: list[Path]) -> dict[str, Figure]:
    values: dict[str, list[float]] = {}
    for run in runs:
        for name, value in _measured(run).items():
            values.setdefault(name, []).append(value)
    return {name: Figure(mean(each), stdev(each) if len(each) > 1 else None) for name, each in values.items()}


def _measured(run: Path) -> dict[str, float]:
    """Gather a finished run's figures. One with an encoder of the user's own has scores, but no model folder."""
    has_model = (run / MODEL).is_dir()
    if has_model and not (run / SCORES).exists():
        raise ConvnmtError(f"{run} has no {SCORES}. Its `convnmt train` command writes that, without training again.")
    if not (run / SCORES).exists():
        raise ConvnmtError(f"{run} is not finished. Its `convnmt train` command resumes it.")
    scores = read_json(run / SCORES)
    if not isinstance(scores, dict) or not all(isinstance(value, int | float) for value in scores.values()):
        raise ConvnmtError(f"{run / SCORES} is damaged. Delete it, and repeat the run's `convnmt train` command.")
    measured: dict[str, float] = {}
    if has_model:
        measured["parameters"] = _parameters(run / MODEL)
    elif "parameters" in scores:
        measured["parameters"] = scores["parameters"]
    notes = read_notes(run)
    speeds = [note["tokens_per_second"] for note in notes if "loss" in note]
    if speeds:
        measured |= {"updates": notes[-1]["updates"], "tokens a second": median(speeds)}
    return measured | scores


def _parameters(model: Path) -> int:
    try:
        with safe_open(model / WEIGHTS, "numpy") as weights:
            names = [name for name in weights.keys() if not name.endswith(SCALE)]  # noqa: SIM118
            return sum(math.prod(weights.get_slice(name).get_shape()) for name in names)
    except (SafetensorError, OSError) as error:
        raise damaged(model, error) from error

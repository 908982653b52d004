"""The trainer's process leaves notes for the progress bar and the report, one JSON object a line."""

import json
import math
from contextlib import suppress
from pathlib import Path
from statistics import mean
from typing import Any

PROGRESS = "progress.jsonl"
RECENT_BYTES = 3000  # These hold about 30 notes.
TURNED_NAN = "the loss turned NaN"
DIVERGED = 1.5  # A validation loss of so many times an untrained model's does not come down again in time.

Note = dict[str, Any]
"""A note has seconds, spent (the share of the budget), updates, and the figures of training or of a validation.

The former are loss and tokens_per_second. The latter are valid_loss and, but in runs of format 1, epochs.
A translator's losses are in bits for each subword, without label smoothing.
"""


def add_note(folder: Path, note: Note) -> None:
    """Append a note to those of the run in `folder`."""
    with (folder / PROGRESS).open("a", encoding="utf-8") as file:
        file.write(json.dumps(note) + "\n")


def read_notes(folder: Path, last_bytes: int | None = None) -> list[Note]:
    """Read the notes, leaving out those of updates that a resumed run did again."""
    notes: list[Note] = []
    with suppress(FileNotFoundError), (folder / PROGRESS).open("rb") as file:
        if last_bytes:
            file.seek(max(0, file.seek(0, 2) - last_bytes))
        for line in file:
            with suppress(ValueError, TypeError):  # a line cut by the seek, or by a kill
                note = json.loads(line)
                updates = note["updates"]
                while notes and notes[-1]["updates"] > updates:
                    notes.pop()
                notes.append(note)
    return notes


def recent_note(folder: Path) -> Note | None:
    """Give the last note, with the recent means of loss and speed, since those of single batches swing widely."""
    notes = [note for note in read_notes(folder, RECENT_BYTES) if "loss" in note and note["spent"]]
    if not notes:
        return None
    return notes[-1] | {name: mean(note[name] for note in notes) for name in ("loss", "tokens_per_second")}


def extent_of(notes: list[Note], pairs: int) -> str | None:
    """Say how much of its `pairs` a finished run has trained on, if its notes tell."""
    last = next((note for note in reversed(notes) if "epochs" in note), None)
    if not last:
        return None
    epochs = last["epochs"]
    seen = f"{epochs:.1f} passes over" if epochs >= 1 else f"about {epochs:.0%} of"
    return f"Trained for {last['seconds']:,.0f} s and {last['updates']:,} updates, on {seen} the {pairs:,} kept pairs."


def loss_against_untrained(notes: list[Note], vocabulary: int) -> float:
    """Divide the best validation loss by an untrained model's, or give 0 if there has been no validation.

    An untrained model has the loss of the first update, or that of an even guess if that is higher.
    """
    first = [note["loss"] for note in notes if "loss" in note and note["updates"] == 1]
    best = min((note["valid_loss"] for note in notes if "valid_loss" in note), default=0.0)
    return best / max([math.log2(vocabulary), *first])

"""The notes that the trainer's process leaves for the progress bar and the report: one JSON object a line."""

import json
from contextlib import suppress
from pathlib import Path
from statistics import mean
from typing import Any

PROGRESS = "progress.jsonl"
RECENT_BYTES = 3000  # about 30 notes

Note = dict[str, Any]
"""seconds, spent (the share of the budget), updates, and loss with tokens_per_second, or valid_loss. Losses are bits
for each subword, without label smoothing."""


def add_note(folder: Path, note: Note) -> None:
    with (folder / PROGRESS).open("a", encoding="utf-8") as file:
        file.write(json.dumps(note) + "\n")


def read_notes(folder: Path, last_bytes: int | None = None) -> list[Note]:
    """Without the notes of updates that a resumed run did again."""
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
    """The last one, with recent means: a batch holds sentences of one length, so its loss and speed swing widely."""
    notes = [note for note in read_notes(folder, RECENT_BYTES) if "loss" in note and note["spent"]]
    if not notes:
        return None
    return notes[-1] | {name: mean(note[name] for note in notes) for name in ("loss", "tokens_per_second")}

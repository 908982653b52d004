"""The notes that the trainer's process leaves for the progress bar and the report: one JSON object a line."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

PROGRESS = "progress.jsonl"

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

"""A run's folder has one writer, and a record that says whether a command may resume what is in it."""

import logging
import shutil
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from convnmt_plugin.corpus.pairs import Reading
from convnmt_plugin.preparation.prepare import fingerprint
from convnmt_plugin.preparation.resume import LOCK, held
from convnmt_plugin.preparation.splits import DataOptions
from convnmt_plugin.system import clock
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import UNFINISHED, atomic_file, read_json, write_json
from convnmt_plugin.training.progress import PROGRESS

FORMAT = 2
RECORD = "run.json"
CHECKPOINTS, DATA, MODEL = "checkpoints", "data", "model"
SCORES = "scores.json"  # A finished run keeps its scores here, by name.
LABELS = "labels"  # These are a teacher's vectors, which a new run may be given from an earlier one.
FILE_FLAGS = {"train", "valid", "test", "data", "from", "teacher", "back_translate", "with", "user_dir"}
HEARTBEAT = 5  # seconds
LONGEST_WAIT = 6 * 3600  # The other workers wait so many seconds for the first one to prepare the data.
Record = dict[str, Any]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunSettings:
    """A run resumes only with the settings that it was started with. All mappings go by the names of flags."""

    given: dict[str, Any]
    defaults: dict[str, Any]
    versions: dict[str, list[str]] = field(default_factory=dict)
    """A flag that names a bundled model stands for each of that model's versions."""

    def change_from(self, stored: dict[str, Any]) -> str | None:
        """Describe the first setting that differs from a record's.

        A flag that is younger than the record counts there as its default, and one that no longer exists is ignored.
        """
        for name, value in self.given.items():
            old = stored.get(name, self.defaults.get(name, value))
            if old == value or old in self.versions.get(name, []):
                continue
            flag = "--" + name.replace("_", "-")
            if name == "fairseq_flags":
                return f"the fairseq flags {old}, and not {value}"
            return f"other content in {flag}" if name in FILE_FLAGS else f"{flag} {old}, and not {value}"
        return None


def default_settings() -> dict[str, Any]:
    """Give the value that each flag about the data has when it is not given."""
    return fingerprint(DataOptions(Reading("", ""), []), None, None) | {"data": None}


def data_setting(prepared: Record) -> list[Any]:
    """Give what stands for --data among a run's settings, from the record of that prepared data."""
    return [prepared["account"], prepared["vocabulary"], prepared["target_tokens"]]


@contextmanager
def claimed(folder: Path, settings: RunSettings) -> Iterator[Record]:
    """Lock the folder, and give its record. A run that has trained, and has not failed, keeps its settings."""
    if folder.is_file():
        raise ConvnmtError(f"{folder} is a file. Choose a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    names = (path.name for path in folder.iterdir())
    foreign = sorted(name for name in names if name not in (LOCK, LABELS) and not name.endswith(UNFINISHED))
    if foreign and not read_record(folder):
        raise ConvnmtError(f"{folder} holds {foreign[0]}, and is no run of convnmt. Choose a new or empty folder.")
    with held(folder, folder):
        for left in folder.glob(f".*{UNFINISHED}"):
            if left.is_dir():
                shutil.rmtree(left)
            else:
                left.unlink()
        record = read_record(folder)
        change = record and settings.change_from(record["settings"])
        if change and record.get("failed") and not (folder / MODEL).exists():
            _set_checkpoints_aside(folder)
        elif change and (has_checkpoints(folder) or (folder / MODEL).exists()):
            raise ConvnmtError(f"{folder} was started with {change}. Restore that to resume, or choose another --out.")
        if change or not record:
            record = {"format": FORMAT, "kind": "run", "settings": settings.given}
            save_record(folder, record)
        yield record


def save_record(folder: Path, record: Record) -> None:
    """Replace the run's record."""
    write_json(folder / RECORD, record)


def has_checkpoints(folder: Path) -> bool:
    """Tell whether the run has saved any training."""
    return any((folder / CHECKPOINTS).glob("*.pt"))


def whole_checkpoints(folder: Path) -> list[Path]:
    """List the run's best and last checkpoint, in that order, leaving out one that is absent or cut short."""
    return [path for path in (_checkpoint(folder, "best"), _checkpoint(folder, "last")) if zipfile.is_zipfile(path)]


def restore_last_checkpoint(folder: Path) -> None:
    """Make sure that fairseq finds a whole checkpoint to resume from, if the run has any."""
    last = _checkpoint(folder, "last")
    whole = whole_checkpoints(folder)
    if last in whole or not (whole or last.exists()):
        return
    if not whole:
        raise ConvnmtError(f"{last} is damaged, and no checkpoint is whole. Delete {last.parent} to train anew.")
    log.warning("%s is damaged or missing. Going on from %s.", last, whole[0].name)
    with whole[0].open("rb") as best, atomic_file(last) as file:
        shutil.copyfileobj(best, file)


@contextmanager
def preparing(folder: Path, record: Record, started: float) -> Iterator[float]:
    """Keep the seconds of preparing on record, and give when the budget began, counting those of earlier tries."""
    began = started - record.get("seconds_preparing", 0)
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT):
            with suppress(OSError, ConvnmtError):  # The work itself reports a full disk.
                save_record(folder, {**record, "seconds_preparing": round(clock.now() - began, 1)})

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield began
    finally:
        over.set()
        thread.join()


def wait_for_command(folder: Path, settings: RunSettings) -> list[str]:
    """Wait until the first worker has prepared the data and settled the command, and give that command."""
    deadline = time.monotonic() + LONGEST_WAIT
    while time.monotonic() < deadline:
        record = read_record(folder)
        if "command" in record and not settings.change_from(record["settings"]):
            return record["command"]
        time.sleep(0.2)
    raise ConvnmtError(f"The first worker has prepared nothing in {folder}. All workers must share that folder.")


def _checkpoint(folder: Path, name: str) -> Path:
    return folder / CHECKPOINTS / f"checkpoint_{name}.pt"


def _set_checkpoints_aside(folder: Path) -> None:
    """Keep what a failed run had trained, in a folder of its own."""
    if not (folder / CHECKPOINTS).exists():
        return
    aside = next(path for number in count(1) if not (path := folder / f"failed.{number}").exists())
    (folder / CHECKPOINTS).rename(aside)
    with suppress(FileNotFoundError):
        (folder / PROGRESS).rename(aside / PROGRESS)
    log.info("The checkpoints of the run that failed are now in %s.", aside)


def read_record(folder: Path) -> Record:
    """Read the run's record, which is empty if the folder is no run."""
    path = folder / RECORD
    record = None
    with suppress(ConvnmtError):
        record = read_json(path)
    if isinstance(record, dict) and record.get("kind") == "run" and isinstance(record.get("format"), int):
        if record["format"] > FORMAT:
            raise ConvnmtError(f"{folder} was started by a later convnmt. Upgrade convnmt.")
        if isinstance(record.get("settings"), dict):
            return record
    if ((folder / LOCK).exists() and path.exists()) or ((folder / "commands.sh").exists() and (folder / DATA).is_dir()):
        remedy = f"`sh {folder / 'commands.sh'}` finishes its training, and `convnmt export` makes a model of that"
        if (folder / MODEL).exists():
            remedy = f"The run was finished, and {folder / MODEL} works without that file"
        raise ConvnmtError(
            f"{path} is damaged or missing, so the run cannot resume. {remedy}. Or choose another --out."
        )
    return {}

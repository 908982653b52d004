"""A folder is built in stages, so that the same command resumes after the last one that was finished."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import read_json, replace_folder, sync_files, write_json

LOCK = ".lock"
log = logging.getLogger(__name__)


class Stages:
    """The stages fill a draft folder, and each one's result is recorded once it is on the disk."""

    def __init__(self, work: Path, key: Any) -> None:
        """What is in `work` counts only if it was made under the same `key`."""
        self.draft, self._path = work / "draft", work / "stages.json"
        self._record = read_json(self._path) if self._path.exists() and self.draft.exists() else {}
        if self._record.get("key") != key:
            self._record = {"key": key, "finished": {}}
            write_json(self._path, self._record)
            shutil.rmtree(self.draft, ignore_errors=True)
            self.draft.mkdir()
        elif self.finished:
            log.info("Resuming the preparation after its %s.", list(self.finished)[-1])

    @property
    def finished(self) -> dict[str, Any]:
        """Give the results of the stages that are finished, by name."""
        return self._record["finished"]

    def once(self, name: str, stage: Callable[[], Any]) -> Any:
        """Run a stage unless it is finished, and give its result, which must be JSON.

        A stage may find in `draft` what an earlier try of it left.
        """
        if name not in self.finished:
            result = stage()
            sync_files(self.draft)
            write_json(self._path, {**self._record, "finished": {**self.finished, name: result}})
            self._record = read_json(self._path)
        return self.finished[name]


def work_folder(path: Path) -> Path:
    """Name the hidden folder beside `path` that holds its stages until it is finished."""
    return path.resolve().with_name(f".{path.resolve().name[:100]}.preparing")


@contextmanager
def staged_folder(path: Path, key: Any) -> Iterator[Stages]:
    """The stages' draft takes the place of `path` once it is filled. Call `require_ours` first."""
    work = work_folder(path)
    stages = None
    work.mkdir(0o700, parents=True, exist_ok=True)
    with held(work, path):
        try:
            stages = Stages(work, key)
            yield stages
            replace_folder(path, stages.draft)
        finally:
            if not (stages and stages.finished and stages.draft.exists()):
                shutil.rmtree(work, ignore_errors=True)
    with suppress(OSError):  # Windows removes no file that is locked.
        (work / LOCK).unlink(missing_ok=True)
        work.rmdir()


@contextmanager
def held(folder: Path, name: Path) -> Iterator[None]:
    """Lock a folder against other runs. The system frees the lock when its process ends, however it ends."""
    try:
        lock = FileLock(folder / LOCK, timeout=0).acquire()
    except Timeout as error:
        raise ConvnmtError(f"Another run is writing to {name}. Wait for it, or choose another --out.") from error
    with lock:
        yield


def whole_lines(path: Path, most: int | None = None) -> int:
    """Count the whole lines that an interrupted writer left in `path`, up to `most`, and remove all behind them."""
    count = size = 0
    with path.open("a+b") as file:
        file.seek(0)
        for line in islice(file, most):
            if not line.endswith(b"\n") or b"\0" in line:  # A power cut can leave zeros.
                break
            count, size = count + 1, size + len(line)
        file.truncate(size)
    return count

"""fairseq's commands run in processes of their own, which end when the process that started them does.

Were convnmt killed and fairseq left running, a resumed run would share its folder with the old one. This module is both
ends: `run` starts `python -m` on it, and `_main` then runs the command.
"""

import errno
import importlib
import logging
import os
import shlex
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

import psutil

from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import write_text

RECORD = "commands.sh"
NEARLY_FULL = 1 << 20  # With fewer free bytes, even the log may have lost its end.
POLL_SECONDS = 0.25
NO_PARENT = "0"
# glibc would hand each large tensor back to the system, and fault its pages in again at the next update.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 30), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
ABORT_AT_EXIT = "terminate called without an active exception"  # A thread was still in C++ code as Python ended.
log = logging.getLogger(__name__)


def record(command: list[str], folder: Path, note: str) -> None:
    """Print a command that runs in `folder`, and save it there as a script that a researcher can take over from."""
    log.info("$ %s", shlex.join(command))
    write_text(folder / RECORD, f'#!/bin/sh\n# {note}\ncd "$(dirname "$0")" || exit\n{shlex.join(command)}\n')


def run(
    command: Sequence[object],
    folder: Path = Path(),
    output: Path | None = None,
    threads: int | None = None,
    *,
    watch: Callable[[], None] | None = None,
    module: str | None = None,
    launcher: Sequence[str] = (),
) -> None:
    """Run a command such as `["fairseq-train", "data", …]` in `folder`, and raise ConvnmtError if it fails.

    What it prints is added to the file `output`, or goes to standard error. `watch` is called now and then. `module`
    names a module whose `cli_main` runs in place of fairseq's own. `launcher` is a command that starts the workers,
    such as torchrun with `--no-python`.
    """
    name, *flags = map(str, command)
    module = module or "fairseq_cli." + name.removeprefix("fairseq-").replace("-", "_")
    parent = NO_PARENT if launcher else str(os.getpid())  # A launcher may start them on other machines.
    arguments = [*launcher, sys.executable, "-m", __name__, parent, module, *flags]
    with output.open("ab") if output else nullcontext(sys.stderr) as file:
        start = file.tell() if output else 0
        process = subprocess.Popen(
            arguments, cwd=folder, env=_environment(threads), stdin=subprocess.DEVNULL, stdout=file, stderr=file
        )
    try:
        while not _has_ended(process):
            if watch:
                watch()
    finally:
        if process.poll() is None:
            _kill_children(process.pid)
            process.kill()
            process.wait()
    if not process.returncode:
        return
    printed = output.read_bytes()[start:].decode(errors="replace") if output else ""
    where = f"\nIts whole output is in {output}." if output and watch else ""
    raise ConvnmtError(f"{name} failed: {_cause(process.returncode, printed, folder)}{where}")


def _environment(threads: int | None) -> dict[str, str]:
    limit = {"OMP_NUM_THREADS": str(threads)} if threads else {}
    environment = {**KEEP_MEMORY, **limit, **os.environ, "PYTHONUTF8": "1"}
    # The child must import this very copy of convnmt, even if it is a checkout that is not installed.
    home = Path(__file__).parents[2]
    if (home / "setup.py").exists():
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(home), os.environ.get("PYTHONPATH")]))
    return environment


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(POLL_SECONDS)
    except subprocess.TimeoutExpired:
        return False
    return True


def _cause(status: int, printed: str, folder: Path) -> str:
    if printed.rstrip().endswith(ABORT_AT_EXIT):  # The cause stands before it.
        status, printed = abs(status), printed.rstrip().removesuffix(ABORT_AT_EXIT)
    lines = printed.strip().splitlines() or [f"it ended with the status {status}."]
    if shutil.disk_usage(folder).free < NEARLY_FULL or os.strerror(errno.ENOSPC) in lines[-1]:
        return "the disk is full. Make room, and run the same command again."
    if status < 0 or "BrokenProcessPool" in "".join(lines[-20:]):
        return "a process was killed, perhaps for lack of memory. The same command again resumes."
    return lines[-1][:600]


def _kill_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _end_with(pid: int) -> None:
    """Poll the parent. A thread that blocked on a pipe from it would make numpy's import hang on Windows."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        while parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    _kill_children(os.getpid())
    os._exit(1)


def _system_error(error: BaseException | None) -> OSError | None:
    """Find the system's error behind torch's, which answers a failed write with talk of positions in a file."""
    while error and not (isinstance(error, OSError) and error.errno):
        error = error.__cause__ or error.__context__
    return error if isinstance(error, OSError) else None


def _main() -> None:
    parent, module = sys.argv[1:3]
    del sys.argv[1:3]
    if parent != NO_PARENT:
        threading.Thread(target=_end_with, args=(int(parent),), daemon=True).start()
    try:
        importlib.import_module("fairseq_cli")  # This comes first, since it makes importing torch quicker.
        importlib.import_module(module).cli_main()
    except ConvnmtError as error:
        sys.exit(str(error))
    except (RuntimeError, OSError) as error:
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(str(_system_error(error) or error))


if __name__ == "__main__":
    _main()

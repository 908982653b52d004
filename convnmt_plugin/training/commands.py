"""Runs fairseq's commands in processes of their own, and keeps a record that a researcher can take over from."""

import logging
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from convnmt_plugin.errors import ConvnmtError
from convnmt_plugin.files import write_text

RECORD = "commands.sh"
WATCHED = "CONVNMT_WATCH_PARENT"
MODULES = {"fairseq-preprocess": "fairseq_cli.preprocess", "fairseq-train": "convnmt_plugin.training.launch"}
# glibc would hand each large tensor back to the system, and fault its pages in again at the next update.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 30), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}
log = logging.getLogger(__name__)


def record(command: list[str], folder: Path, note: str) -> None:
    """Print a command that runs in `folder`, and save it there."""
    log.info("$ %s", shlex.join(command))
    write_text(folder / RECORD, f'#!/bin/sh\n# {note}\ncd "$(dirname "$0")" || exit\n{shlex.join(command)}\n')


def run(command: list[str], folder: Path, output: Path, threads: int, watch: Callable[[], None] | None = None) -> None:
    """Run `command` in `folder`, add what it prints to `output`, and call `watch` now and then."""
    environment = {**KEEP_MEMORY, "OMP_NUM_THREADS": str(threads), **os.environ, "PYTHONUTF8": "1", WATCHED: "1"}
    # The child must import this very copy of convnmt, even if it is a checkout that is not installed.
    home = Path(__file__).parents[2]
    if (home / "setup.py").exists():
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(home), os.environ.get("PYTHONPATH")]))
    arguments = [sys.executable, "-m", MODULES[command[0]], *command[1:]]
    with output.open("ab") as file:
        start = file.tell()
        process = subprocess.Popen(
            arguments, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=file, stderr=file
        )
    with process:
        try:
            while not _has_ended(process):
                if watch:
                    watch()
        finally:
            process.terminate()
    if process.returncode:
        lines = output.read_bytes()[start:].decode(errors="replace").strip().splitlines() or [""]
        cause = f"it was killed by signal {-process.returncode}" if process.returncode < 0 else lines[-1][:600]
        raise ConvnmtError(f"{command[0]} failed: {cause}" + (f"\nIts whole output is in {output}." if watch else ""))


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    try:
        process.wait(0.25)
    except subprocess.TimeoutExpired:
        return False
    return True

"""A command that fails ends with its own status, whatever still runs in the background."""

import subprocess
import sys

import pytest
from helpers import environment

FAILING_BESIDE_A_THREAD = """
import signal, threading, torch
from convnmt_plugin import ConvnmtError
from convnmt_plugin.cli import main

def compute(started):
    while True:
        torch.ones(64, 64).exp()
        started.set()

def run(words):
    started = threading.Event()
    threading.Thread(target=compute, args=(started,), daemon=True).start()
    started.wait()
    {}

main._run = run
main.main()
"""


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [("raise ConvnmtError('No.')", 1, "convnmt: No.\n"), ("signal.raise_signal(signal.SIGTERM)", 143, "")],
)
def test_a_thread_in_native_code_does_not_turn_a_failure_into_a_crash(failure, status, message):
    command = [sys.executable, "-c", FAILING_BESIDE_A_THREAD.format(failure)]
    result = subprocess.run(command, capture_output=True, text=True, env=environment())
    assert (result.returncode, result.stderr) == (status, message)

"""Forked workers give what the job gives, and none outlives its parent."""

import os
import signal
import subprocess
import sys
import threading

import pytest

from convnmt_plugin import ConvnmtError
from convnmt_plugin.runtime import processes
from convnmt_plugin.runtime.processes import FEWEST_ITEMS, ForkedWorkers
from convnmt_plugin.runtime.threads import in_shares

MANY = list(range(3 * FEWEST_ITEMS))
KILLED_PARENT = """
import os, signal
from convnmt_plugin.runtime.processes import FEWEST_ITEMS, ForkedWorkers
with ForkedWorkers(list, 3, 10) as workers:
    print(len(workers([0] * FEWEST_ITEMS)), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""
INTERRUPTED_FORK = """
import os, signal
from convnmt_plugin.runtime.processes import FEWEST_ITEMS, ForkedWorkers
signal.signal(signal.SIGINT, signal.default_int_handler)
os.register_at_fork(after_in_parent=lambda: signal.raise_signal(signal.SIGINT))
try:
    with ForkedWorkers(list, 2, 10) as workers:
        workers([0] * FEWEST_ITEMS)
except KeyboardInterrupt:
    print("interrupted")
"""


def with_process(items):
    return [(item, os.getpid()) for item in items]


def test_a_long_list_is_done_in_order_by_the_same_workers_which_then_end():
    with ForkedWorkers(with_process, 3, 10) as workers:
        assert workers([1, 2]) == with_process([1, 2])
        items, ids = zip(*workers(MANY), *workers(MANY))
    assert list(items) == MANY * 2
    assert os.getpid() not in ids
    assert len(set(ids)) <= 3
    for child in set(ids):
        with pytest.raises(ProcessLookupError):
            os.kill(child, 0)


def test_ctrl_c_in_the_middle_of_a_fork_is_not_lost():
    result = subprocess.run([sys.executable, "-c", INTERRUPTED_FORK], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("interrupted\n", "")


def test_one_thread_means_one_process():
    with ForkedWorkers(with_process, 1, 10) as workers:
        assert workers(MANY) == with_process(MANY)


def test_a_worker_starts_no_threads_of_its_own():
    def job(items):
        return in_shares(lambda share: [threading.active_count()] * len(share), items, 1, 4)

    with ForkedWorkers(job, 4, 10) as workers:
        assert set(workers(MANY)) == {1}


def test_the_job_runs_here_if_no_process_starts(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(processes.os, "fork", refuse)
    with ForkedWorkers(with_process, 3, 10) as workers:
        assert workers(MANY) == with_process(MANY)


def test_the_first_error_of_a_worker_is_raised():
    with ForkedWorkers(lambda texts: list(map(int, texts)), 2, 10) as workers, pytest.raises(ValueError, match="'x'"):
        workers([*MANY, "x", *MANY, "y"])


def test_a_dead_worker_is_an_error_and_no_shorter_result():
    with ForkedWorkers(lambda items: os._exit(1), 2, 10) as workers, pytest.raises(ConvnmtError, match="died"):
        workers(MANY)


def test_workers_end_with_a_parent_that_is_killed():
    # They hold its standard output, so this returns only when all have ended.
    result = subprocess.run([sys.executable, "-c", KILLED_PARENT], capture_output=True, text=True, timeout=600)
    assert (result.returncode, result.stdout, result.stderr) == (-signal.SIGKILL, f"{FEWEST_ITEMS}\n", "")

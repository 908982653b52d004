"""A command shares a long input out among forked copies of itself.

A third or more of a translation's time is text work in Python, which the threads of one process cannot do at once.
"""

import math
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Generic, NoReturn

from convnmt_plugin.runtime.threads import Given, Result, in_shares, limit_threads
from convnmt_plugin.system.errors import ConvnmtError

FEWEST_ITEMS = 200  # Fewer are not worth a fork.
MOST_WORKERS = 16  # Each takes memory. Where there are more cores, each runs several threads.
CAN_FORK = sys.platform == "linux"  # On macOS, system libraries may crash in a forked child.


@contextmanager
def _signals_deferred() -> Iterator[None]:
    """Answer signals only after the block. Python's hooks around a fork would swallow what a handler raises.

    A child that is forked within the block never answers them. They reach its parent too, which then ends it.
    """
    is_main = threading.current_thread() is threading.main_thread()  # Handlers run nowhere else.
    numbers = signal.valid_signals() if is_main else []
    handlers = {number: handler for number in numbers if callable(handler := signal.getsignal(number))}
    caught: list[signal.Signals] = []
    for number in handlers:
        signal.signal(number, lambda number, _: caught.append(signal.Signals(number)))
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in caught:
            signal.raise_signal(number)


class ForkedWorkers(Generic[Given, Result]):
    """These workers run a job that maps a list to a list. They start with the first long list, and end with the block.

    A short list, or any list where there is no fork, goes to the job itself, which may use `threads` threads.
    """

    def __init__(self, job: Callable[[list[Given]], list[Result]], threads: int, share: int) -> None:
        """Each thread of a worker will get up to `share` items at a time."""
        self._job = job
        self._threads_each = math.ceil(threads / MOST_WORKERS)
        self._unstarted = threads // self._threads_each if CAN_FORK and threads > 1 else 0
        self._share = share * self._threads_each
        self._children: list[int] = []
        self._idle: deque[Connection] = deque()

    def __enter__(self) -> "ForkedWorkers[Given, Result]":
        return self

    def __exit__(self, *error: object) -> None:
        for child in self._children:
            with suppress(ProcessLookupError, ChildProcessError):  # Where SIGCHLD is ignored, the dead leave no trace.
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)

    def __call__(self, items: list[Given]) -> list[Result]:
        """Give the job's results for `items`, in order."""
        if len(items) < FEWEST_ITEMS:
            return self._job(items)
        count, self._unstarted = self._unstarted, 0
        with _signals_deferred(), suppress(OSError):  # Processes, files or memory are short.
            for _ in range(count):
                self._start_one()
        if len(self._children) < 2:
            return self._job(items)
        return in_shares(self._ask, items, self._share, len(self._children))

    def _start_one(self) -> None:
        ours, theirs = Pipe()
        with theirs:
            child = os.fork()
            if not child:
                self._serve(theirs, inherited=[ours, *self._idle])
        self._children.append(child)
        self._idle.append(ours)

    def _serve(self, connection: Connection, inherited: list[Connection]) -> NoReturn:
        """Answer until the parent is gone, and then end without running any of its clean-ups."""
        try:
            for other in inherited:
                other.close()
            limit_threads(self._threads_each)
            while True:
                items = connection.recv()
                try:
                    connection.send(self._job(items))
                except Exception as error:
                    connection.send(error)
        finally:
            os._exit(0)

    def _ask(self, items: list[Given]) -> list[Result]:
        connection = self._idle.pop()
        try:
            connection.send(items)
            answer = connection.recv()
        except (EOFError, OSError) as error:
            raise ConvnmtError("A worker process died, perhaps for lack of memory. Try fewer --threads.") from error
        finally:
            self._idle.append(connection)
        if isinstance(answer, Exception):
            raise answer
        return answer

"""A stream of work is spread over processes, in order and in flat memory.

joblib's pool would read on while results wait to be used, and its workers would outlive a parent that is killed.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from convnmt_plugin.system.cores import usable_cores
from convnmt_plugin.system.errors import ConvnmtError

CHUNK = 2000
FEWEST_CHUNKS = 8  # Less work is done sooner than a process starts.
MOST_WORKERS = 16  # One process reads and writes for all of them.
RUST_THREADS = "RAYON_NUM_THREADS"  # Learning subwords takes its number of threads from this variable.
Result = TypeVar("Result")
Job = Callable[[list[Any]], Result]
_job: Job[Any]
_limits: list[int] = []


@contextmanager
def limited_to(cores: int | None) -> Iterator[None]:
    """Use so many cores within the block, or with None all that the process may use."""
    _limits.append(cores or usable_cores())
    is_ours = RUST_THREADS not in os.environ
    os.environ.setdefault(RUST_THREADS, str(_limits[-1]))
    try:
        yield
    finally:
        _limits.pop()
        if is_ours:
            del os.environ[RUST_THREADS]


def allowed_cores() -> int:
    """Count the cores that work may be spread over."""
    return _limits[-1] if _limits else usable_cores()


def chunks_of(items: Iterable[Any], size: int = CHUNK) -> Iterator[list[Any]]:
    """Cut `items` lazily into lists of `size`, of which the last may be shorter."""
    stream = iter(items)
    return iter(lambda: list(islice(stream, size)), [])


def in_chunks(make_job: Callable[[], Job[Result]], items: Iterable[Any], size: int = CHUNK) -> Iterator[Result]:
    """Give the job's result for each chunk of `items`. Each process calls `make_job` once, which must pickle."""
    chunks = chunks_of(items, size)
    head = list(islice(chunks, FEWEST_CHUNKS))
    workers = min(allowed_cores(), MOST_WORKERS)
    if len(head) < FEWEST_CHUNKS or workers == 1:
        yield from map(make_job(), chain(head, chunks))
        return
    pending: deque[Future[Result]] = deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start, (make_job,))
    try:
        for chunk in chain(head, chunks):
            pending.append(pool.submit(_work, chunk))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    except BrokenProcessPool as error:
        raise ConvnmtError("A worker process died, perhaps for lack of memory. Run the same command again.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start(make_job: Callable[[], Job[Any]]) -> None:
    global _job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent answers it.
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(20_000)  # Jobs make many small objects, and hardly any cycles.
    _job = make_job()


def _end_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _work(chunk: list[Any]) -> Any:
    return _job(chunk)

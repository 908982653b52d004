"""The texts of a call are checked, and shared out among threads."""

import importlib
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

from convnmt_plugin.system.errors import ConvnmtError, WrongTypeError

# sacremoses, which is imported late, imports this module, and that fails once the main thread has ended.
with suppress(RuntimeError):
    importlib.import_module("concurrent.futures.process")

USUAL_LENGTH = 400  # A text of several times as many characters counts as several towards a share.
TAPER = 6  # The last shares are so many times smaller than the first.
Given = TypeVar("Given")
Result = TypeVar("Result")
_call = threading.local()  # In a helper, `has_ended` is the event of the call that it works for.
_most_threads: int | None = None


def check_threads(threads: int | None) -> None:
    """Refuse a number of threads that is neither None nor at least 1."""
    if threads is not None and threads < 1:
        raise ConvnmtError(f"The number of threads must be at least 1, not {threads}.")


def limit_threads(most: int) -> None:
    """Keep every later call in this process to so many threads, since it is one of several workers."""
    global _most_threads
    _most_threads = most


def texts_of(text: str | Iterable[str]) -> list[str]:
    """Make a list of one text or of many, and refuse whatever only happens to be iterable."""
    if isinstance(text, str):
        return [text]
    kind = type(text).__name__
    if isinstance(text, bytes | bytearray | memoryview):
        raise WrongTypeError(f"A text must be a str, not {kind}. Decode it first.")
    if isinstance(text, Mapping):
        raise WrongTypeError(f"Texts must be a str or a list of them, not a mapping ({kind}). Pass its values.")
    if getattr(text, "ndim", 1) > 1:
        raise WrongTypeError(f"Texts must be a str or a list of them, not a table ({kind}). Pass one of its columns.")
    try:
        each_text = iter(text)
    except TypeError:
        raise WrongTypeError(f"Texts must be a str or a list of them, not {kind}.") from None
    texts = list(each_text)
    for index, each in enumerate(texts):
        if not isinstance(each, str):
            raise WrongTypeError(f"A text must be a str, and the one at index {index} is {type(each).__name__}.")
    return texts


def in_shares(job: Callable[[list[Given]], list[Result]], items: list[Given], share: int, threads: int) -> list[Result]:
    """Run `job` on up to `share` items at a time, in this thread and in helpers, and join its results in order.

    The helpers end with the call, since a pool would be dead after a fork. After Ctrl-C nobody waits for them.
    """
    threads = min(threads, _most_threads or threads)
    if threads == 1:
        return [result for start in range(0, len(items), share) for result in job(items[start : start + share])]
    waiting = deque(enumerate(_shares_of(items, share, threads)))
    results: list[list[Result]] = [[] for _ in waiting]
    errors: dict[int, BaseException] = {}
    has_ended = threading.Event()

    def work(caught: type[BaseException]) -> None:
        while not errors and not has_ended.is_set():
            try:
                index, taken = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = job(taken)
            except caught as error:
                errors[index] = error

    def help_out() -> None:
        _call.has_ended = has_ended
        work(BaseException)

    helpers = []
    try:
        with suppress(RuntimeError):  # No thread starts while Python shuts down, or when memory is short.
            for _ in range(min(threads, len(results)) - 1):
                helper = threading.Thread(target=help_out, daemon=True)
                helper.start()
                helpers.append(helper)
        work(Exception)
        for helper in helpers:
            helper.join()
    finally:
        has_ended.set()
    if errors:
        raise errors[min(errors)]
    return list(chain.from_iterable(results))


def stop_if_abandoned() -> None:
    """End a helper's job if its caller has left, as after Ctrl-C. A long job calls this between its steps."""
    if hasattr(_call, "has_ended") and _call.has_ended.is_set():
        raise KeyboardInterrupt


def _shares_of(items: list[Any], share: int, threads: int) -> list[list[Any]]:
    """Cut `items` into shares of work. The last ones are smaller, so that the threads end together."""
    works = [1 + (len(item) // USUAL_LENGTH if isinstance(item, str) else 0) for item in items]
    left = sum(works)
    shares: list[list[Any]] = []
    room = 0
    for item, work in zip(items, works):
        if room <= 0:
            shares.append([])
            room = min(share, max(left // (2 * threads), share // TAPER))
        shares[-1].append(item)
        room -= work
        left -= work
    return shares

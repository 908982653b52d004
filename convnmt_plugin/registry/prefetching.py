"""fairseq leaves its prefetching threads running at exit, and Python aborts if one is then within PyTorch."""

import atexit
import threading
import time
from contextlib import suppress
from queue import Empty

from fairseq.data.iterators import BackgroundConsumer

PATIENCE = 3.0  # seconds, in case a batch never comes


@atexit.register
def stop_prefetching() -> None:
    """End each of those threads after its present batch, so that a run that succeeded exits with success."""
    deadline = time.monotonic() + PATIENCE
    for thread in threading.enumerate():
        if isinstance(thread, BackgroundConsumer):
            thread._max_len = 0
            while thread.is_alive() and time.monotonic() < deadline:
                with suppress(Empty):
                    thread._queue.get_nowait()  # It may be waiting for room.
                thread.join(0.005)

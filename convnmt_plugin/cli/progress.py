"""Progress goes to standard error: a bar on a terminal, and a line now and then elsewhere or without rich."""

import sys
import time
from importlib.util import find_spec
from typing import Any

from convnmt_plugin.system.progress import listeners

QUIET_SECONDS = 30


class ProgressBar:
    """A progress bar appears at the first call of `show`, or the first report of progress within its `with` block."""

    def __init__(self) -> None:
        self._progress: Any = None
        self._printed_at = time.monotonic()

    def show(self, share: float, text: str) -> None:
        """Show that `share` of the work, from 0 to 1, is done, with `text` beside it."""
        if self._progress or (sys.stderr.isatty() and find_spec("rich")):
            self._progress = self._progress or _started_bar()
            self._progress.update(self._progress.task_ids[0], completed=share, description=text)
        elif time.monotonic() - self._printed_at >= QUIET_SECONDS:
            self._printed_at = time.monotonic()
            print(f"{min(share, 1):4.0%}  {text}", file=sys.stderr, flush=True)

    def __enter__(self) -> "ProgressBar":
        listeners.append(self.show)
        return self

    def __exit__(self, *error: object) -> None:
        listeners.remove(self.show)
        if self._progress:
            self._progress.stop()


def _started_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    progress = Progress(*columns, console=Console(stderr=True), redirect_stdout=False, refresh_per_second=2)
    progress.add_task("", total=1)
    progress.start()
    return progress

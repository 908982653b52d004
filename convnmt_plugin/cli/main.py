"""The entry point runs a command, and turns a user's mistake into a few lines and a non-zero exit."""

import argparse
import atexit
import errno
import gc
import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from convnmt_plugin import __version__
from convnmt_plugin.cli import (
    align,
    dictionary,
    embed,
    evaluate,
    export,
    models,
    prepare,
    runs,
    score,
    serve,
    similarity,
    sts,
    train,
    translate,
    user_dir,
)
from convnmt_plugin.cli.streams import OUTPUTS, protect_inputs
from convnmt_plugin.system.errors import ConvnmtError, naming_what_to_install
from convnmt_plugin.system.standard_streams import finish_standard_output, open_standard_streams, printable

if sys.platform != "win32":
    import resource  # Once memory has run out, it could not be loaded.

COMMANDS = [
    translate,
    serve,
    models,
    train,
    prepare,
    export,
    dictionary,
    evaluate,
    runs,
    score,
    align,
    embed,
    similarity,
    sts,
    user_dir,
]
ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Messages(logging.Handler):
    """This handler prints each message once, on whatever standard error is by then: a progress bar replaces it."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        text = prefix + record.getMessage()
        if text not in self.seen:
            self.seen.add(text)
            print(printable(text), file=sys.stderr, flush=True)


class StoreOne(argparse.Action):
    """This action stores a value. Of two files or models to read it refuses the second, as the first would be lost."""

    def __call__(self, parser: Any, args: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        earlier = getattr(args, self.dest, None)
        is_input = isinstance(earlier, Path) and self.dest not in OUTPUTS
        if is_input and earlier not in (self.default, value):
            raise argparse.ArgumentError(self, f"takes only one, and got {earlier} and {value}")
        setattr(args, self.dest, value)


class Parser(argparse.ArgumentParser):
    """This parser drops no input in silence, and escapes the control characters of what it complains of."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, StoreOne)

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def build_parser() -> argparse.ArgumentParser:
    """Build the parser of `convnmt` and all its commands."""
    parser = Parser(prog="convnmt", description="Translators and sentence vectors, fast on a CPU.")
    parser.add_argument("--version", action="version", version=f"convnmt {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_command(commands)
    return parser


def main() -> None:
    """Run the command that the program's arguments name."""
    failure: list[int] = []
    atexit.register(_leave_threads_behind, failure)  # This runs after the clean-ups that are registered later.
    try:
        _run_and_report()
    except SystemExit as end:
        if end.code:
            failure.append(end.code if isinstance(end.code, int) else 1)
        raise


def _leave_threads_behind(failure: list[int]) -> None:
    """End a failed command at once. Python's own way out aborts if a background thread is within PyTorch."""
    if failure and threading.active_count() > 1:
        with suppress(OSError, ValueError):
            sys.stderr.flush()
        os._exit(failure[0])


def _run_and_report() -> None:
    try:
        _set_up_process()
        try:
            _run(sys.argv[1:])
        finally:
            finish_standard_output()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as under `| head`
        sys.exit(141)
    except BaseException as error:
        message = _message_of(error)
        if message is None:
            raise
        sys.exit(printable(f"convnmt: {message}"))


def _run(words: list[str]) -> None:
    started = time.monotonic()
    has_fairseq_flags = words[:1] == ["train"] and "--" in words
    cut = words.index("--") if has_fairseq_flags else len(words)
    args = build_parser().parse_args(words[:cut])
    args.started = started
    args.fairseq_flags = words[cut + 1 :]
    protect_inputs(args)
    with naming_what_to_install():
        args.run(args)


def _set_up_process() -> None:
    open_standard_streams()
    log = logging.getLogger("convnmt_plugin")
    log.addHandler(Messages())
    log.setLevel(logging.INFO)
    log.propagate = False
    for number in ENDING_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _end)
    gc.set_threshold(20_000)  # Among all that torch imports, collecting garbage takes seconds, and again at exit.
    atexit.register(gc.freeze)


def _end(number: int, frame: Any) -> None:
    """End by an exception, so that clean-ups run. A closing terminal hangs up twice, which must not cut them short."""
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    sys.exit(128 + number)


def _message_of(error: BaseException) -> str | None:
    """Say what went wrong, or give None for an exit, and for a bug, which deserves its traceback."""
    if isinstance(error, ConvnmtError):
        return str(error)
    if isinstance(error, OSError) and error.errno not in (None, errno.ENOMEM):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    # Where memory is limited, its lack shows as a library that cannot be loaded, a thread that cannot start, or a
    # panic of Rust code, whose class cannot be imported.
    limit = _memory_limit()
    is_panic = type(error).__name__ == "PanicException"
    if limit and (is_panic or isinstance(error, MemoryError | ImportError | OSError | RuntimeError | SystemError)):
        cause = str(error).strip().rpartition("\n")[2] or type(error).__name__
        return f"{cause}. Memory is limited to {limit >> 20:,} MB, which may be too little. Raise the limit (ulimit)."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Close other programs, or give the input in parts."
    return f"{error}." if isinstance(error, OSError) else None


def _memory_limit() -> int | None:
    """Give the bytes to which `ulimit -v` or `ulimit -d` holds this process, if either does."""
    if sys.platform == "win32":
        return None
    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)

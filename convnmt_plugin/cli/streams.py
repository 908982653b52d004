"""A command reads and writes either a file or a standard stream, and never writes over what it reads."""

import argparse
import bz2
import gzip
import lzma
import os
import select
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from convnmt_plugin.cli.progress import ProgressBar
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import atomic_file, status_of
from convnmt_plugin.system.lines import read_blocks

LARGE_FILE = 200_000  # bytes
BULK = 50  # So many lines at once come from no program that waits for each answer.
BLOCK = 2000  # lines
OUTPUTS = ("output", "out", "plot", "report")
"""The options with these names are written to. Every other path among a command's arguments is read."""
COMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
}


def add_input(parser: argparse.ArgumentParser) -> None:
    """Add the optional argument FILE, which `input_of` and `blocks_of` open."""
    parser.add_argument("file", type=Path, nargs="?", metavar="FILE", help="default: standard input")


def is_standard(path: Path | None) -> bool:
    """Tell whether an argument stands for a standard stream, by being left out or by being `-`."""
    return path is None or str(path) == "-"


def input_name(args: argparse.Namespace) -> str:
    """Name the command's input as a message should."""
    return "The input" if is_standard(args.file) else str(args.file)


@contextmanager
def input_of(args: argparse.Namespace) -> Iterator[Any]:
    """Open the command's input as buffered bytes, which may still be compressed."""
    if is_standard(args.file):
        yield sys.stdin.buffer
        return
    with args.file.open("rb") as file:
        yield file


def blocks_of(args: argparse.Namespace, quiet: bool = False) -> Iterator[list[str]]:
    """Give the lines of the command's input as they arrive. A large file gets a progress bar, unless `quiet`."""
    with input_of(args) as stream:
        yield from with_progress(read_blocks(stream, input_name(args), args.encoding), stream, quiet)


def with_progress(blocks: Iterator[list[str]], stream: Any, quiet: bool = False) -> Iterator[list[str]]:
    """Pass on blocks of lines, and show how much of `stream` they have used, if it is a large file."""
    size = os.fstat(stream.fileno()).st_size if stream.seekable() and not quiet else 0
    done = 0
    with ProgressBar() as bar:
        for lines in _gathered(blocks, stream):
            yield lines
            done += len(lines)
            if size > LARGE_FILE:
                bar.show(stream.tell() / size, f"{done:,} lines")


def _gathered(blocks: Iterator[list[str]], stream: Any) -> Iterator[list[str]]:
    """Join large blocks while more input is there already, since threads wait for each other at the end of each."""
    for lines in blocks:
        while BULK <= len(lines) < BLOCK and _has_more(stream) and (more := next(blocks, None)):
            lines += more
        yield lines


def _has_more(stream: Any) -> bool:
    try:
        return stream.seekable() or bool(select.select([stream], [], [], 0)[0])
    except OSError:  # Windows can wait only for sockets.
        return False


@contextmanager
def output_of(path: Path | None) -> Iterator[IO[bytes]]:
    """Open standard output, or a file that appears only when it is whole, compressed if its suffix says so."""
    if path is None or is_standard_output(path):
        yield sys.stdout.buffer
        return
    compressor = COMPRESSORS.get(path.suffix.lower())
    with atomic_file(path) as file:
        if compressor is None:
            yield file
            return
        with compressor(file) as compressed:
            yield compressed


def is_standard_output(path: Path) -> bool:
    """Tell whether `path` is `-` or another name of standard output, such as /dev/stdout."""
    if is_standard(path):
        return True
    status = status_of(path)
    return status is not None and stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.fstat(1))


def protect_inputs(args: argparse.Namespace) -> None:
    """Refuse a command that would write to a file that it reads. Only a translation may replace its own source."""
    named = [(option, path) for option, value in vars(args).items() for path in _paths_in(value)]
    inputs = [(option, path, status_of(path)) for option, path in named if option not in OUTPUTS]
    if hasattr(args, "file") and is_standard(args.file):
        inputs.append(("file", Path("standard input"), os.fstat(0)))
    for _, path, status in inputs:
        if status and stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.fstat(1)):
            raise ConvnmtError(f"The output goes into the file that is read ({path}). Send it to another file.")

    if args.command == "translate" and not (args.json or args.nbest):
        inputs = [(option, path, status) for option, path, status in inputs if option != "file"]
    for option, output in named:
        if option not in OUTPUTS or not status_of(output) or not output.is_file():
            continue
        places = [place.stat() for place in (output, *output.resolve().parents)]
        for _, path, status in inputs:
            if status and any(os.path.samestat(status, place) for place in places):
                raise ConvnmtError(f"Writing {output} would replace what is read from {path}. Choose another file.")


def _paths_in(value: Any) -> list[Path]:
    if isinstance(value, list | tuple):
        return [path for each in value for path in _paths_in(each)]
    return [value] if isinstance(value, Path) and not is_standard(value) else []

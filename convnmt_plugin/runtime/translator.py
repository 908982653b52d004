"""Raw text in, raw text out."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, repeat
from pathlib import Path
from typing import overload

from convnmt_plugin.errors import ConvnmtError
from convnmt_plugin.runtime import native
from convnmt_plugin.runtime.cores import usable_cores
from convnmt_plugin.runtime.folder import FAST, SavedModel, damaged, load_model
from convnmt_plugin.runtime.search import Search
from convnmt_plugin.text.pipeline import Side

WIDEST_BEAM = 100
ENGINE_SHARE = 24
"""Lines that a thread takes at a time: few, so that threads end together and Ctrl-C is noticed."""
FAIRSEQ_SHARE = 4096
log = logging.getLogger(__name__)


class Translator:
    """Safe to use from many threads, and after a fork."""

    def __init__(self, source: Side, target: Side, search: Search, threads: int, share: int, folder: Path) -> None:
        """Use `load`."""
        self.source, self.target, self.search, self.folder = source, target, search, folder
        self._threads, self._share = threads, share

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, threads: int | None = None, device: str = "cpu", exact: bool = False
    ) -> "Translator":
        """Open a model folder.

        threads: by default, as many as the process may use.
        device: "cuda" or "cuda:N" translates in batches on that GPU.
        exact: compute in float, score every word and prune no beam. Several times slower.
        """
        if threads is not None and threads < 1:
            raise ConvnmtError(f"The number of threads must be at least 1, not {threads}.")
        if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
            raise ConvnmtError(f"The device must be cpu, cuda or cuda:N, not {device}.")
        folder = Path(path)
        saved = load_model(folder)
        try:
            if device == "cpu" and _runs_on_engine(saved):
                search = native.NativeSearch(saved, not exact, not exact, float("inf") if exact else native.PRUNE)
                return cls(*saved.sides(), search, threads or usable_cores(), ENGINE_SHARE, folder)
            from convnmt_plugin.runtime.fairseq_search import FairseqSearch

            return cls(*saved.sides(), FairseqSearch(saved, device, threads), 1, FAIRSEQ_SHARE, folder)
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise damaged(folder, error) from error

    @overload
    def translate(self, text: str, beam: int = 5) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(self, text: Iterable[str], beam: int = 5) -> list[str]: ...

    def translate(self, text: str | Iterable[str], beam: int = 5) -> str | list[str]:
        """One translation for each text, in order. Line breaks within a text are kept, and a blank gives a blank."""
        if not 1 <= beam <= WIDEST_BEAM:
            raise ConvnmtError(f"The beam must be from 1 to {WIDEST_BEAM}, not {beam}.")
        if isinstance(text, str):
            return self.translate([text], beam)[0]
        texts = [_lines_of(each) for each in text]
        lines = self._in_shares(list(chain.from_iterable(texts)), beam)
        return ["\n".join(islice(lines, len(each))) for each in texts]

    def _in_shares(self, lines: list[str], beam: int) -> Iterator[str]:
        shares = [lines[start : start + self._share] for start in range(0, len(lines), self._share)]
        if len(shares) < 2 or self._threads == 1:
            return chain.from_iterable(map(self._translate, shares, repeat(beam)))
        pool = ThreadPoolExecutor(self._threads)  # A pool that outlived the call would be dead after a fork.
        try:
            return chain.from_iterable(list(pool.map(self._translate, shares, repeat(beam))))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _translate(self, lines: list[str], beam: int) -> list[str]:
        parts = [list(self.source.chunks(line, self.search.longest)) for line in lines]
        sources = list(chain.from_iterable(parts))
        batches = (sources[start : start + self._share] for start in range(0, len(sources), self._share))
        try:
            results = iter([result for batch in batches for result in self.search.translate(batch, beam)])
        except ValueError as error:
            raise damaged(self.folder, error) from error
        return [self.target.text(list(chain.from_iterable(islice(results, len(each))))) for each in parts]


def _lines_of(text: str) -> list[str]:
    if not isinstance(text, str):
        raise TypeError(f"Only str can be translated, not {type(text).__name__}.")
    return text.split("\n")


def _runs_on_engine(saved: SavedModel) -> bool:
    if saved.architecture != FAST:
        return False
    try:
        native.engine()
    except ImportError as reason:
        log.warning("Translating through fairseq, many times slower than convnmt's engine would: %s.", reason)
        return False
    return True

"""The decoding benchmark measures each system from subwords to subwords, and as a whole command."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchlib.common import Rows, bleu, print_table, run
from benchlib.systems import Fairseq, System

BEAMS = (5, 1)
TURNS = 3  # that the main systems take, so that a slow minute of the machine cannot hit only one of them
LATENCY_LINES = 500
PAST_THE_BEST = 1.2  # No larger batch is tried after one that took so many times the best one's time.


@dataclass(frozen=True)
class Texts:
    """These are the lines that a section translates."""

    valid: list[str]  # They choose a rival's batch size.
    test: list[str]
    references: list[str]
    many: list[str]  # They are all different, and a whole command is timed on them.


class Section:
    """A section measures several systems on the same texts, and keeps each finished row under its `key`."""

    def __init__(self, rows: Rows, title: str, key: str, texts: Texts, beams: tuple[int, ...] = BEAMS) -> None:
        self.title = title
        self._rows = rows
        self._key = f"{title}, {key}, {len(texts.test)} lines"
        self._texts = texts
        self._beams = beams

    def subwords(self, systems: dict[str, System], main: Collection[str]) -> dict[tuple[str, int], dict]:
        """Print and give each system's best row for each beam. The `main` ones take turns, also on two threads."""
        found: dict[tuple[str, int], dict] = {}
        for turn, name in enumerate([*systems, *list(main) * (TURNS - 1)]):
            system = systems[name]
            for beam in self._beams:
                if system.batch_sizes:
                    system.batch_size[beam] = self._row(f"batch, {name}, {beam}", self._best_batch_size, system, beam)
                threads = (1, 2) if name in main else (1,)
                row = self._row(f"{name}, beam {beam}, turn {turn}", self._speeds, system, beam, threads)
                before = found.get((name, beam), row)
                found[name, beam] = {**row, "speeds": list(map(max, row["speeds"], before["speeds"]))}
        table = []
        for (name, beam), row in found.items():
            score = f"{row['bleu']:.2f}" if systems[name].is_trained and systems[name].ours.is_trained else ""
            batch_size = systems[name].batch_size[beam] if systems[name].batch_sizes else ""
            speeds = " / ".join(f"{speed:,.1f}" for speed in row["speeds"])
            ours = found[next(iter(systems)), beam]
            ratio = ours["speeds"][0] / row["speeds"][0]
            if not systems[name].ours.is_trained:  # Each writes to its limit, and fairseq's is by a batch's widest row.
                ratio *= ours["length"] / row["length"]
            table.append([name, beam, batch_size, score, f"{row['length']:.1f}", speeds, f"{ratio:.1f}"])
        print(f"{self.title}: {len(self._texts.test):,} lines, subwords to subwords, on one thread / on two.\n")
        header = ["System", "Beam", "Batch", "BLEU", "Mean length", "Sentences a second", "The engine's lead"]
        print_table(header, sorted(table, key=lambda cells: -cells[1]))
        return found

    def commands(self, systems: dict[str, System]) -> None:
        """Print how fast each system's command is, from raw text to raw text. `subwords` has chosen the batch sizes."""
        table = []
        starts = []
        ours: dict[int, float] = {}
        for name, system in systems.items():
            start, megabytes = self._row(f"first, {name}", first_translation, system.command(5, 1), self._texts.test[0])
            starts.append([name, f"{start:.2f} s", f"{megabytes:.0f} MB"])
            for beam in () if isinstance(system, Fairseq) else self._beams:
                one, two = self._row(f"command, {name}, {beam}", self._command_seconds, system, beam)
                score = self._row(f"command's BLEU, {name}, {beam}", self._command_bleu, system, beam)
                median, p99 = self._row(f"latency, {name}, {beam}", self._latency, system, beam)
                lead = one / ours.setdefault(beam, one)
                cells = [f"{one:.2f} / {two:.2f}", f"{one / two:.2f}", f"{lead:.1f}", f"{median:.2f} / {p99:.2f} ms"]
                table.append([name, beam, f"{score:.2f}", *cells])
        print(f"{self.title}: whole commands on {len(self._texts.many):,} distinct raw lines, start-up included.\n")
        header = ["System", "Beam", "BLEU", "Seconds, one thread / two", "Gain of two", "The engine's lead"]
        print_table([*header, "A sentence's search, median / p99"], table)
        print_table(["System", "First translation", "Peak memory"], starts)

    def _row(self, name: str, measure: Callable[..., Any], *arguments: Any) -> Any:
        return self._rows.get(f"{self._key}, {name}", partial(measure, *arguments))

    def _best_batch_size(self, system: System, beam: int) -> int:
        sources = system.ours.sources_of(self._texts.valid)
        seconds = {}
        for size in system.batch_sizes:
            system.batch_size[beam] = size
            seconds[size] = system.timed(sources, beam, 1)[0]
            if size >= len(sources) or seconds[size] > PAST_THE_BEST * min(seconds.values()):
                break
        return min(seconds, key=seconds.get)

    def _speeds(self, system: System, beam: int, threads: tuple[int, ...]) -> dict:
        sources = system.ours.sources_of(self._texts.test)
        speeds = []
        for count in threads:
            seconds, translations = system.timed(sources, beam, count)
            speeds.append(round(len(sources) / seconds, 2))
        texts = system.ours.texts_of(self._texts.test, dict(zip(map(tuple, sources), translations)))
        length = sum(map(len, translations)) / len(translations)
        return {"speeds": speeds, "bleu": bleu(texts, self._texts.references), "length": round(length, 2)}

    def _command_seconds(self, system: System, beam: int) -> list[float]:
        given = "".join(f"{line}\n" for line in self._texts.many)
        turns = [[run(system.command(beam, n), n, given).seconds for n in (1, 2)] for _ in range(TURNS)]
        return np.min(turns, axis=0).tolist()

    def _command_bleu(self, system: System, beam: int) -> float:
        output = run(system.command(beam, 2), 2, "".join(f"{line}\n" for line in self._texts.test)).output
        return bleu(output.split("\n")[:-1], self._texts.references)

    def _latency(self, system: System, beam: int) -> list[float]:
        times = []
        for source in system.ours.sources_of(self._texts.test[:LATENCY_LINES]):
            job = system.job([source], beam, 1)
            start = time.perf_counter()
            job()
            times.append(1000 * (time.perf_counter() - start))
        return np.percentile(times, [50, 99]).round(2).tolist()


def first_translation(command: list, line: str) -> tuple[float, float]:
    """Give the seconds and the peak megabytes of a command that translates one line, in the best of its turns."""
    return min(run(command, given=f"{line}\n")[1:] for _ in range(TURNS))

"""Finished rows, timed processes and tables."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import sacrebleu

from convnmt_plugin.system.cores import usable_cores
from convnmt_plugin.system.fairseq_process import KEEP_MEMORY
from convnmt_plugin.system.files import read_json, write_json

ROOT = Path(__file__).resolve().parents[2]
CONVNMT = [sys.executable, "-m", "convnmt_plugin.cli"]

# A child's peak memory starts from its parent's, so a bare Python stands between the benchmark and the command.
MEASURE = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[2:]); "
    "open(sys.argv[1], 'w').write(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)); sys.exit(status)"
)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{named[1] if named else platform.processor()}, {usable_cores()} cores"


class Rows:
    """Results by name, kept on disk for each kind of machine, so that a benchmark resumes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.all = read_json(path) if path.exists() else {}
        path.parent.mkdir(parents=True, exist_ok=True)

    def get(self, name: str, measure: Callable[[], Any]) -> Any:
        rows = self.all.setdefault(machine(), {})
        if name not in rows:
            rows[name] = measure()
            print(name, json.dumps(rows[name]), file=sys.stderr, flush=True)
            write_json(self.path, self.all)
        return rows[name]


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float


def run(command: list, threads: int = 1, given: str = "", cwd: Path | None = None) -> Finished:
    environment = {**os.environ, **KEEP_MEMORY, "OMP_NUM_THREADS": str(threads), "PYTHONUTF8": "1"}
    with tempfile.NamedTemporaryFile("r") as peak:
        words = [sys.executable, "-S", "-c", MEASURE, peak.name, *map(str, command)]
        start = time.perf_counter()
        result = subprocess.run(words, input=given, capture_output=True, encoding="utf-8", env=environment, cwd=cwd)
        seconds = time.perf_counter() - start
        if result.returncode:
            sys.exit(f"{' '.join(words[5:])} failed:\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}")
        return Finished(result.stdout, seconds, int(peak.read()) / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def megabytes_of(pid: int) -> float:
    """Measure the memory of a process and all below it. A page that they share counts once."""
    total = 0.0
    with suppress(OSError, IndexError):
        total = int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) * 1024 / 1e6
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(megabytes_of(int(child)) for child in children.read_text().split())
    return total


def peak_megabytes(job: Callable[[], Any], period: float = 3.0) -> float:
    """Run a job that starts processes, and give the most memory that they took together at any look."""
    peak = 0.0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(job)
        while wait([running], period).not_done:
            peak = max(peak, sum(megabytes_of(child.pid) for child in psutil.Process().children()))
        running.result()
    return peak


def fairseq(name: str) -> list[str]:
    return [sys.executable, "-m", f"fairseq_cli.{name}"]


def training_speed(flags: list, updates: int, threads: int) -> dict[str, float]:
    """Of fairseq-train, over the second half of `updates`."""
    quiet = ["--max-update", updates, "--log-interval", updates // 2, "--log-format", "json", "--no-save"]
    result = run([*fairseq("train"), *flags, *quiet, "--disable-validation", "--user-dir", "convnmt_plugin"], threads)
    logged = json.loads(re.findall(r"train_inner\W+(\{.*)", result.output)[-1])
    parameters = int(re.search(r"model params: ([\d,]+)", result.output)[1].replace(",", ""))
    return {"parameters": parameters, "megabytes": result.megabytes, "tokens_per_second": float(logged["wps"])}


def best_time(job: Callable[[], Any], enough: float = 2.0) -> tuple[float, Any]:
    """The fastest of as many repeats as start within `enough` seconds, and the job's result."""
    times: list[float] = []
    while sum(times) < enough:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def bleu(translations: list[str], references: list[str], lowercase: bool = False) -> float:
    return round(sacrebleu.corpus_bleu(translations, [references], lowercase=lowercase, force=True).score, 2)


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)

"""Reads a recipe's command line, and runs its stages in order."""

import argparse
import logging
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from convnmt_plugin import ConvnmtError
from recipes import plan, preparation, scoring, training
from recipes.recipe import Recipe
from recipes.work import Work


class Stage(NamedTuple):
    """A stage can be run, or only described."""

    run: Callable[[Work], None]
    describe: Callable[[Work], Iterator[str]]


STAGES = {
    "download": Stage(preparation.download, plan.download),
    "prepare": Stage(preparation.prepare, plan.prepare),
    "train": Stage(training.train, plan.train),
    "tune": Stage(scoring.tune, plan.tune),
    "score": Stage(scoring.score, plan.score),
}


def data_parser(recipe: Recipe, description: str) -> argparse.ArgumentParser:
    """Make a parser with the options that say where a recipe's data comes from."""
    epilog = "Flags after -- go to fairseq-train. The same command again resumes. For other settings, use a new --out."
    parser = argparse.ArgumentParser(description=description, epilog=epilog)
    parser.add_argument("--out", type=Path, default=Path("runs") / recipe.name, help="default: %(default)s")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--downloads", type=Path, metavar="DIR", help="where the archives are, or go")
    data.add_argument(
        "--text", type=Path, metavar="DIR", help="holds train*.XX, valid*.XX and test*.XX, plain or compressed"
    )
    data.add_argument("--binarized", type=Path, metavar="DIR", help="what fairseq-preprocess made, with a test set")
    parser.add_argument("--tokenized", action="store_true", help="the files of --text are tokenised already")
    parser.add_argument("--mirror", metavar="URL", help="serves the archives, by the names that they get here")
    return parser


def run(recipe: Recipe, parser: argparse.ArgumentParser, job: Callable[[Work], None]) -> None:
    """Parse the command line, run `job`, and end with one message if the user made a mistake."""
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    args = parser.parse_args(words[:cut])
    args.fairseq_flags = words[cut + 1 :]
    args.out = args.out.resolve()
    args.binarized = args.binarized and args.binarized.resolve()
    log = logging.getLogger("convnmt_plugin")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    work = Work(recipe, args)
    try:
        if args.binarized:
            preparation.check_binarized(work)
        job(work)
    except (ConvnmtError, OSError) as error:
        sys.exit(f"{recipe.name}: {error}")


def main(recipe: Recipe) -> None:
    """Run a recipe as its command line says."""
    parser = data_parser(recipe, f"Runs the recipe {recipe.name}: {', '.join(STAGES)}.")
    parser.add_argument("--setting", choices=["paper", "modern"], default="paper")
    parser.add_argument("--until", choices=STAGES, default="score", help="the last stage to run")
    parser.add_argument("--dry-run", action="store_true", help="print the stages and check the disk, and do nothing")
    parser.add_argument(
        "--merges", type=int, default=recipe.merges, help="of the modern setting (default: %(default)s)"
    )
    parser.add_argument("--launcher", default="", help="what starts the trainer, such as 'torchrun ... --no-python'")
    parser.add_argument("--workers", type=int, help="how many the launcher starts in all (default: the local GPUs)")
    parser.add_argument("--beams", type=int, nargs="+", default=recipe.beams, help="to try on validation data")
    parser.add_argument("--penalties", type=float, nargs="+", default=recipe.penalties, help="likewise")
    parser.add_argument("--offsets", type=int, nargs="+", default=(0, -1, 1, -2, 2), help="likewise")
    run(recipe, parser, _run_stages)


def _run_stages(work: Work) -> None:
    if work.args.launcher and not work.args.workers:
        raise ConvnmtError("--launcher needs --workers, to keep the global batch fixed.")
    names = list(STAGES)[: list(STAGES).index(work.args.until) + 1]
    if work.args.fairseq_flags and not work.data.exists():
        training.check(training.command_of(work))
    if work.args.dry_run:
        return _describe(work, names)
    for has_room, line in plan.disk(work, names):
        if not has_room:  # The need is only an estimate, and each stage resumes.
            print(f"Warning: {line}", file=sys.stderr)
    for name in names:
        start = time.monotonic()
        STAGES[name].run(work)
        print(f"The stage {name} took {time.monotonic() - start:,.0f} s.{_peak_memory()}", file=sys.stderr)


def _describe(work: Work, names: list[str]) -> None:
    for name in names:
        print(f"{name}:")
        for line in list(STAGES[name].describe(work)) or ["nothing is left to do"]:
            print(f"  {line}")
    for has_room, line in plan.disk(work, names):
        if not has_room:
            raise ConvnmtError(f"{line} Make room, or choose another --out or --downloads.")
        print(line)


def _peak_memory() -> str:
    if sys.platform != "linux":
        return ""
    import resource

    kilobytes = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return f" The largest process so far had {kilobytes * 1024 / 1e9:.1f} GB."

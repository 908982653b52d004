"""A recipe's command line."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from convnmt_plugin import ConvnmtError
from recipes import preparation, scoring, training
from recipes.recipe import Recipe
from recipes.work import Work

STAGES: dict[str, Callable[[Work], None]] = {
    "download": preparation.download,
    "prepare": preparation.prepare,
    "train": training.train,
    "tune": scoring.tune,
    "score": scoring.score,
}


def data_parser(recipe: Recipe, description: str) -> argparse.ArgumentParser:
    epilog = "Flags after -- go to fairseq-train. The same command again resumes. For other settings, use a new --out."
    parser = argparse.ArgumentParser(description=description, epilog=epilog)
    parser.add_argument("--out", type=Path, default=Path("runs") / recipe.name, help="default: %(default)s")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--downloads", type=Path, metavar="DIR", help="where the archives are, or go")
    data.add_argument("--text", type=Path, metavar="DIR", help="holds train.XX, valid.XX and test.XX, plain or gzip")
    data.add_argument("--binarized", type=Path, metavar="DIR", help="what fairseq-preprocess made, with a test set")
    parser.add_argument("--tokenized", action="store_true", help="the files of --text are tokenised already")
    parser.add_argument("--mirror", metavar="URL", help="serves the archives, by the names that they get here")
    return parser


def run(recipe: Recipe, parser: argparse.ArgumentParser, job: Callable[[Work], None]) -> None:
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    args = parser.parse_args(words[:cut])
    args.fairseq_flags, args.out = words[cut + 1 :], args.out.resolve()
    args.binarized = args.binarized and args.binarized.resolve()
    try:
        job(Work(recipe, args))
    except (ConvnmtError, OSError) as error:
        sys.exit(f"{recipe.name}: {error}")


def main(recipe: Recipe) -> None:
    parser = data_parser(recipe, f"Runs the recipe {recipe.name}: {', '.join(STAGES)}.")
    parser.add_argument("--setting", choices=["paper", "modern"], default="paper")
    parser.add_argument("--until", choices=STAGES, default="score", help="the last stage to run")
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
    for name, stage in STAGES.items():
        stage(work)
        if name == work.args.until:
            return

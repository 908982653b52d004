#!/usr/bin/env python3
"""Runs the paper's comparison of encoders, and its ablations, on IWSLT14. Each finished row is kept."""

import re
import sys
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from iwslt14.run import RECIPE
from recipes import preparation, scoring, stages, training
from recipes.work import Work, show_and_run

from convnmt_plugin.toolkit import Machine


class Row(NamedTuple):
    """One row of the table is one encoder."""

    flags: str
    paper_bleu: str  # † marks a figure that we have at second hand.
    short_rate: float = 0.014  # for a run of --updates
    short_range: float = 0.12  # of its first weights. An LSTM's gates damp what passes, so it starts larger.


SHALLOW = "--cnn-a-layers 1 --cnn-c-layers 1"
ROWS = {
    "conv_6_3": Row("", "30.4†"),
    "conv_1_1": Row(SHALLOW, "29.9†"),
    "bilstm": Row("--encoder-type bilstm", "29.7†", short_range=0.25),
    "lstm": Row("--encoder-type lstm", "27.4", short_range=0.25),
    "pooling": Row("--encoder-type pooling", "26.1"),
    "conv_6_3_no_positions": Row("--positions none", "25.2†", short_rate=0.009),
    "conv_1_1_no_positions": Row(f"{SHALLOW} --positions none", "20.1†"),
    "conv_6_one_tower": Row("--encoder-type conv_one_tower", "22.9, against 28.5 for two", short_rate=0.009),
    "conv_6_3_no_skips": Row("--skips none", "no gain from depth"),
}
RECURRENT = "--optimizer adam --lr 3.125e-4 --lr-scheduler convnmt_anneal"
# SGD gets nowhere in an epoch or two. So a short run takes narrower models, a faster optimiser and a small selection
# of the vocabulary, the same for each row. The towers' top layers keep their skip, as in the paper's prose: without
# it a word reaches the decoder only through a convolution, and those learn too slowly for so few updates.
SELECTION = "--select-vocabulary --aligned-words 5"
SHORT = (
    "--decoder-cell lstm --embed-dim 64 --hidden-dim 128 --cnn-a-dim 128 --output-dim 64 --dropout 0 "
    "--share-decoder-input-output-embed --skips all --optimizer convnmt_muon --clip-norm 1 "
    "--lr-scheduler convnmt_budget --warmup-updates 30 --max-tokens 1400 --required-batch-size-multiple 1 "
    "--validate-interval 1000 --save-interval 1000"
)


def train(work: Work, name: str, folder: Path, rate: float | None) -> None:
    """Train one row into `folder`, unless that was done. Without a `rate`, it takes its own."""
    if (folder / "trained").exists():
        return
    machine = Machine.this_one()
    if work.args.updates:
        setting = [*f"{SHORT} {SELECTION}".split(), "--lr", ROWS[name].short_rate, "--max-update", work.args.updates]
        setting += ["--initial-range", ROWS[name].short_range, "--distributed-world-size", 1]
    else:
        setting = f"{training.PAPER} {training.SAVING} {RECURRENT if 'lstm' in name else training.SGD}".split()
        setting += training.batch_flags(work, max(1, machine.gpus))
    command = ["fairseq-train", work.data, *work.task, *f"{training.COMMON} {RECIPE.paper_flags}".split()]
    command += [*setting, *ROWS[name].flags.split(), *(["--lr", rate] if rate else [])]
    command += [*machine.flags(), "--save-dir", folder / "checkpoints", *work.args.fairseq_flags]
    folder.mkdir(parents=True, exist_ok=True)
    show_and_run(command, folder / "train.log")
    (folder / "trained").touch()


def validation_loss(folder: Path) -> float:
    """Read from a run's log the least validation loss that it reached, in bits a word."""
    log = (folder / "train.log").read_text(encoding="utf-8")
    return min(map(float, re.findall(r"valid on 'valid' subset \| loss \S+ \| nll_loss ([\d.]+)", log)))


def compare(work: Work) -> None:
    """Print the table. Only the rate with the least validation loss gets to see the test set."""
    preparation.download(work)
    preparation.prepare(work)
    home = work.args.out / f"ablations-{work.args.updates or 'full'}"
    print("| Encoder | Tokenised BLEU | The paper's | Validation loss |\n|---|---|---|---|", flush=True)
    for name in work.args.rows:
        folders = {rate: home / (f"{name}-lr{rate:g}" if rate else name) for rate in work.args.rates}
        for rate, folder in folders.items():
            train(work, name, folder, rate)
        losses = {rate: validation_loss(folder) for rate, folder in folders.items()}
        best = folders[min(losses, key=losses.__getitem__)]
        selection = SELECTION if work.args.updates else ""
        bleu = scoring.tokenized_bleu(*scoring.generate(work, best, "test", scoring.Search(work.args.beam), selection))
        tried = ", ".join(f"{loss:.2f} at {rate:g}" if rate else f"{loss:.2f}" for rate, loss in losses.items())
        print(f"| {name} | {bleu:.1f} | {ROWS[name].paper_bleu} | {tried} |", flush=True)


if __name__ == "__main__":
    parser = stages.data_parser(RECIPE, __doc__)
    parser.add_argument("--updates", type=int, help="train narrower models for so many updates (default: as the paper)")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--rates", type=float, nargs="+", default=[None], help="to try for each row (default: its own)")
    parser.add_argument("--beam", type=int, default=10)
    parser.set_defaults(setting="paper")
    stages.run(RECIPE, parser, compare)

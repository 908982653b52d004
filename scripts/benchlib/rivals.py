"""The rivals are fairseq's stock models and Marian, each with the data and the text pipeline of one of our runs."""

import itertools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import sacrebleu

from benchlib import marian
from convnmt_plugin import Translator
from convnmt_plugin.preparation.prepare import Prepared
from convnmt_plugin.runtime.search import LONGEST_SOURCE, Search
from convnmt_plugin.runtime.translator import FAIRSEQ_SHARE
from convnmt_plugin.store.model_folder import SavedModel, load_model
from convnmt_plugin.store.search_settings import SearchSettings
from convnmt_plugin.system import fairseq_process
from convnmt_plugin.system.files import read_json
from convnmt_plugin.training.binarized import sentences_of
from convnmt_plugin.training.run import LAUNCH

MARIAN = "marian"
DATA_RUN = "data-run"  # This link in a rival's folder leads to the run whose data and subwords it has.
# A size is a width and both depths.
SIZES = [(96, 2, 1), (128, 2, 1), (128, 3, 2), (128, 4, 2), (128, 4, 4), (192, 4, 2), (256, 4, 2), (256, 6, 3)]
LADDERS = {
    "merges": [4000, 8000, None],  # None is our own choice. A rival scores every word, so fewer may suit it.
    "size": SIZES,
    "rate": [1e-3, 2e-3, 3e-3, 4e-3, 6e-3, 9e-3],
    "batch": [750, 1500, 3000, 6000],
}
TRIAL_SENTENCES = 600
DROPOUT = 0.1  # at most: the rivals see far fewer epochs than our model does
ADAM = "--optimizer adam --adam-betas (0.9,0.98) --warmup-updates 200 --decay-share 0.875"
MUON = "--optimizer convnmt_muon --lr 6e-3 --matrix-lr-factor 0.5 --weight-decay 0.3 --embedding-decay 0.3"
SHARED = (
    "--task convnmt_translation --cpu-bf16 auto "
    "--criterion label_smoothed_cross_entropy --label-smoothing 0.1 --clip-norm 1 --lr-scheduler convnmt_budget "
    "--stop-min-lr 0 --required-batch-size-multiple 1 --cpu --num-workers 0 --no-epoch-checkpoints --log-format simple"
)


class Recipe(NamedTuple):
    """A recipe names a rival, and a rung of each of the `LADDERS`."""

    rival: str
    merges: int | None
    size: tuple[int, int, int]
    rate: float
    batch: int
    with_muon: bool = False

    def describe(self) -> str:
        """Say what was tuned, for a table."""
        width, encoder, decoder = self.size
        merges = f"{self.merges:,} merges" if self.merges else "our subwords"
        optimiser = "Muon" if self.with_muon else f"rate {self.rate:g}"
        return f"{merges}, width {width}, depths {encoder}/{decoder}, {optimiser}, batch {self.batch:,}"


STARTS = {
    "transformer": Recipe("transformer", None, (128, 4, 4), 4e-3, 1500),
    "lstm": Recipe("lstm", None, (128, 3, 2), 6e-3, 1500),
    "fconv": Recipe("fconv", None, (128, 4, 4), 4e-3, 1500),
    MARIAN: Recipe(MARIAN, None, (128, 3, 2), 3e-3, 1500),
}
EUROPARL_STARTS = {  # docs/figures.md has the trials of these recipes, and of their neighbours.
    "transformer": Recipe("transformer", 4000, (128, 2, 1), 3e-3, 1500),
    "lstm": Recipe("lstm", 4000, (128, 3, 2), 3e-3, 1500),
    "fconv": Recipe("fconv", 4000, (128, 4, 2), 4e-3, 1500),
    MARIAN: Recipe(MARIAN, 4000, (128, 2, 1), 2e-3, 1500),
}


def tuned(start: Recipe, merit: Callable[[Recipe], float]) -> Recipe:
    """Climb each ladder in turn, down or up, for as long as `merit` rises. It should remember its answers."""
    best = start
    for name, ladder in LADDERS.items():
        rung = ladder.index(getattr(best, name))
        before = best
        for values in (ladder[:rung][::-1], ladder[rung + 1 :]):
            for candidate in (before._replace(**{name: value}) for value in values):
                if merit(candidate) <= merit(best):
                    break
                best = candidate
            if best != before:
                break
    return best


def _architecture(recipe: Recipe) -> str:
    width, encoder, decoder = recipe.size
    tables = f"--encoder-embed-dim {width} --decoder-embed-dim {width}"
    if recipe.rival == "transformer":
        return (
            f"--arch transformer {tables} --encoder-layers {encoder} --decoder-layers {decoder} "
            f"--encoder-ffn-embed-dim {2 * width} --encoder-attention-heads 4 --decoder-attention-heads 4 "
            "--encoder-normalize-before --decoder-normalize-before --share-all-embeddings"
        )
    if recipe.rival == "lstm":  # A recurrent layer counts as three of the others.
        return (
            f"--arch lstm {tables} --decoder-out-embed-dim {width} --encoder-bidirectional "
            f"--encoder-hidden-size {width} --decoder-hidden-size {2 * width} --share-all-embeddings "
            f"--encoder-layers {max(1, encoder // 3)} --decoder-layers {max(1, decoder // 3)}"
        )
    return (  # Its convolutions are slower in bfloat16.
        f"--arch fconv {tables} --decoder-out-embed-dim {width} --share-input-output-embed --cpu-bf16 no "
        f"--encoder-layers [({width},3)]*{encoder} --decoder-layers [({width},3)]*{min(decoder, 3)}"
    )


def setting_of(run: Path, flag: str) -> float:
    """Read a number from the fairseq command of one of our runs."""
    return float(dict(itertools.pairwise(read_json(run / "run.json")["command"]))[flag])  # The last one counts.


def train_rival(data_run: Path, folder: Path, recipe: Recipe, seconds: float, threads: int, seed: int = 1) -> None:
    """Train into `folder` on the data of `data_run`, with no more dropout than that run chose."""
    if (folder / "done").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    (folder / DATA_RUN).unlink(missing_ok=True)
    (folder / DATA_RUN).symlink_to(data_run.resolve())
    dropout = min(DROPOUT, setting_of(data_run, "--dropout"))
    if recipe.rival == MARIAN:
        flags = marian.flags(recipe.size, recipe.rate, recipe.batch, dropout)
        marian.train(data_run.resolve(), folder, f"{flags} --seed {seed}", seconds, threads)
    else:
        optimiser = MUON if recipe.with_muon else f"{ADAM} --lr {recipe.rate}"
        budget = f"--budget-seconds {seconds} --dropout {dropout} --max-tokens {recipe.batch} --seed {seed}"
        longest = min(recipe.batch, 1024)
        limits = f"--max-source-positions {longest} --max-target-positions {longest}"
        flags = f"{SHARED} {_architecture(recipe)} {optimiser} {budget} {limits} --skip-invalid-size-inputs-valid-test"
        words = ["fairseq-train", f"{DATA_RUN}/data", *flags.split()]
        fairseq_process.run(words, folder, folder / "train.log", threads, module=LAUNCH)
    (folder / "done").touch()


def rival_search(folder: Path, saved: SavedModel, threads: int) -> Search:
    """Load the model that `train_rival` left in `folder` into its own toolkit's search. `saved` has its vocabulary."""
    import torch
    from fairseq import checkpoint_utils

    from convnmt_plugin.runtime.fairseq_search import FairseqSearch

    class StockSearch(FairseqSearch):
        def __init__(self) -> None:
            paths, data = [str(folder / "checkpoints/checkpoint_best.pt")], {"data": str(folder / DATA_RUN / "data")}
            self._model = checkpoint_utils.load_model_ensemble(paths, data)[0][0].eval()
            self._device, self._lock, self.longest = torch.device("cpu"), threading.Lock(), LONGEST_SOURCE
            self._settings, self._selection, self.dictionary = SearchSettings(), None, None

    torch.set_num_threads(threads)
    is_marian = (folder / marian.MODEL).exists()
    return marian.MarianSearch(folder, saved.target_vocabulary, threads) if is_marian else StockSearch()


def rival_translator(folder: Path, threads: int) -> Translator:
    """Put our preprocessing and repairs around a rival's search."""
    saved = load_model(folder / DATA_RUN / "model")
    return Translator(saved, rival_search(folder, saved, threads), 1, FAIRSEQ_SHARE, folder)


def trial_chrf(folder: Path, threads: int) -> float:
    """Score a rival's greedy search on validation pairs as they were prepared.

    Nothing is repaired: that takes a search for each faulty sentence, and a trial's model gets most of them wrong.
    """
    saved, data = load_model(folder / DATA_RUN / "model"), folder / DATA_RUN / "data"
    languages = Prepared.load(data).languages
    sides = (sentences_of(data, "valid", languages, language, TRIAL_SENTENCES) for language in languages)
    sources, references = zip(*(pair for pair in zip(*sides) if len(pair[0]) <= LONGEST_SOURCE))
    found = rival_search(folder, saved, threads).translate(list(sources), 1)
    text = saved.codecs()[1].text
    return sacrebleu.corpus_chrf([text(ids) for ids, _ in found], [[text(ids[:-1]) for ids in references]]).score

"""Marian trains and searches on our subwords. It needs `pip install pymarian`."""

import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from convnmt_plugin.runtime.search import LONGEST_SOURCE, Hypothesis, Sentences
from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.system.files import write_text
from convnmt_plugin.text.codec import SPECIALS
from convnmt_plugin.training.progress import add_note

MODEL, VOCABULARY, LOG = "model.npz", "vocabulary.txt", "train.log"
TRAIN = "import pymarian, sys; pymarian.Trainer(sys.argv[1]).train()"


def flags(size: tuple[int, int, int], rate: float, batch: int, dropout: float) -> str:
    """Describe a pre-norm Transformer. Marian's rate cannot follow a clock, so it averages its weights instead."""
    width, encoder, decoder = size
    return (
        f"--type transformer --dim-emb {width} --transformer-dim-ffn {2 * width} --transformer-heads 4 "
        f"--enc-depth {encoder} --dec-depth {decoder} --tied-embeddings-all --transformer-dropout {dropout} "
        "--transformer-preprocess n --transformer-postprocess da --transformer-postprocess-top n "
        f"--transformer-ffn-activation relu --learn-rate {rate} --lr-warmup 200 --lr-decay-inv-sqrt 200 "
        f"--mini-batch-words {batch} --maxi-batch 1000 --optimizer-params 0.9 0.98 1e-9 --clip-norm 0 "
        "--label-smoothing 0.1 --cost-type ce-mean-words --exponential-smoothing 0.02"
    )


def train(data_run: Path, folder: Path, recipe: str, seconds: float, threads: int) -> None:
    """Train for `seconds` from the first update on. Marian saves its model when it is told to end."""
    saved = load_model(data_run / "model")
    words = ["</s>", "<unk>", *saved.target_vocabulary[len(SPECIALS) :]]
    write_text(folder / VOCABULARY, "".join(f"{word}\n" for word in words))
    sides = [data_run / "data" / "subwords" / f"train.{codec.settings.language}" for codec in saved.codecs()]
    files = shlex.join(["--train-sets", *map(str, sides), "--vocabs", VOCABULARY, VOCABULARY, "--model", MODEL])
    running = f"--cpu-threads {threads} --sync-sgd --workspace 2000 --max-length 200 --shuffle-in-ram --no-reload"
    command = [sys.executable, "-c", TRAIN, f"{files} {running} --disp-first 1 --disp-freq 20 --overwrite {recipe}"]
    log = folder / LOG
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, stdout=file, stderr=file) as process:
        try:
            while process.poll() is None and "Up. 1 " not in log.read_text(errors="replace"):
                time.sleep(0.2)
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            pass
        finally:
            process.terminate()
    if not (folder / MODEL).exists():
        sys.exit(f"Marian left no model. {log} says why.")
    for loss, speed in re.findall(r"Cost ([\d.]+).*?([\d.]+) words/s", log.read_text(errors="replace"))[1:]:
        add_note(folder, {"loss": float(loss), "tokens_per_second": float(speed)})


class MarianSearch:
    """This search gives `Translator` what it needs of Marian, which is one translation of each source."""

    longest = LONGEST_SOURCE
    dictionary = None

    def __init__(self, folder: Path, vocabulary: list[str], threads: int) -> None:
        vocabularies = [str(folder / VOCABULARY)] * 2
        self._flags = shlex.join(["--models", str(folder / MODEL), "--vocabs", *vocabularies])
        self._flags += f" --cpu-threads {threads} --normalize 1 --max-length-factor 2.5 --mini-batch 32"
        self._flags += " --maxi-batch 100 --maxi-batch-sort src --quiet --quiet-translation"
        self._words = vocabulary
        self._ids = {word: i for i, word in enumerate(vocabulary)}
        self._by_beam: dict = {}

    def translate(self, sources: Sentences, beam: int) -> list[Hypothesis]:
        """Search for each source's best translation. The benchmark needs no scores."""
        import pymarian

        if beam not in self._by_beam:
            self._by_beam[beam] = pymarian.Translator(f"{self._flags} --beam-size {beam}")
        lines = [" ".join(self._words[i] for i in source[:-1]) for source in sources]
        found = self._by_beam[beam].translate(lines) if lines else []
        return [([self._ids[word] for word in line.split()], 0.0) for line in found]

    def candidates(self, source: list[int], count: int) -> list[Hypothesis]:
        """Give the one translation of a search with so wide a beam."""
        return self.translate([source], count)

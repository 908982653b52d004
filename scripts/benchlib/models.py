"""Trains the models that the decoding benchmark compares. Each is trained once, and kept."""

from dataclasses import dataclass
from pathlib import Path

from benchlib.common import CONVNMT, run
from convnmt_plugin.files import atomic_folder, read_json, write_text
from convnmt_plugin.runtime.folder import load_model
from convnmt_plugin.text.lines import read_lines
from convnmt_plugin.training import commands

TINY = (
    "--arch transformer --encoder-layers 4 --encoder-embed-dim 128 --encoder-ffn-embed-dim 256 "
    "--encoder-attention-heads 4 --decoder-attention-heads 4 --encoder-normalize-before --decoder-normalize-before "
    "--share-all-embeddings --dropout 0.1 --criterion label_smoothed_cross_entropy --label-smoothing 0.1 "
    "--optimizer adam --adam-betas (0.9,0.98) --lr 5e-3 --clip-norm 1 --max-tokens 1500 --lr-scheduler convnmt_budget "
    "--warmup-updates 200 --decay-share 0.875 --stop-min-lr 0 --required-batch-size-multiple 1 --cpu --num-workers 0 "
    "--no-epoch-checkpoints --log-format simple"
)
STUDENT = ["--embed-dim", "128", "--hidden-dim", "128", "--cnn-a-layers", "2", "--cnn-c-layers", "1", "--dropout", "0"]


@dataclass(frozen=True)
class Corpus:
    languages: tuple[str, str]
    train: list[Path]
    valid: list[Path]
    test: list[Path]
    merges: int


def multi30k(corpora: Path) -> Corpus:
    names = ("train", "val", "test_2016_flickr")
    return Corpus(("en", "de"), *([corpora / f"multi30k/{n}.{c}.gz" for c in ("en", "de")] for n in names), 6000)


def iwslt(corpora: Path, work: Path) -> Corpus:
    """Detokenised, since the systems take raw text, and with every seventh validation and test sentence."""
    folder = work / "iwslt-text"
    if not folder.exists():
        from sacremoses import MosesDetokenizer

        with atomic_folder(folder) as draft:
            for code in ("de", "en"):
                join = MosesDetokenizer(code).detokenize
                for split, step in (("train", 1), ("valid", 7), ("test", 7)):
                    lines = list(read_lines(min(corpora.glob(f"iwslt14/{split}*.{code}.gz"))))[::step]
                    write_text(draft / f"{split}.{code}", "".join(join(line.split()) + "\n" for line in lines))
    splits = ([folder / f"{split}.{code}" for code in ("de", "en")] for split in ("train", "valid", "test"))
    return Corpus(("de", "en"), *splits, 10_000)


def train_ours(corpus: Corpus, folder: Path, minutes: float, threads: int, more: list) -> None:
    if not (folder / "report.html").exists():
        flags = ["--src", corpus.languages[0], "--tgt", corpus.languages[1], "--merges", corpus.merges]
        flags += ["--train", *corpus.train, "--valid", *corpus.valid, "--out", folder, "--minutes", minutes]
        run([*CONVNMT, "train", *flags, "--threads", threads, *more], threads)


def train_transformer(ours: Path, folder: Path, decoder_layers: int, threads: int, share: float = 1) -> None:
    """On the data of our run, for a `share` of the seconds that it trained. Leaves a CTranslate2 model in ct2/."""
    if (folder / "ct2").exists():
        return
    from ctranslate2.converters import FairseqConverter

    command = read_json(ours / "run.json")["command"]
    seconds = share * float(command[command.index("--budget-seconds") + 1])
    flags = [str((ours / "data").resolve()), "--decoder-layers", str(decoder_layers), "--budget-seconds", str(seconds)]
    folder.mkdir(parents=True, exist_ok=True)
    commands.run(["fairseq-train", *flags, *TINY.split()], folder, folder / "train.log", threads, lambda: None)
    with atomic_folder(folder / "ct2") as draft:
        checkpoint = str(folder / "checkpoints" / "checkpoint_best.pt")  # made just now, so it can be trusted
        converter = FairseqConverter(checkpoint, str(ours / "data"), unsafe_deserialization=True)
        converter.convert(str(draft), quantization="int8", force=True)
        write_text(draft / "vmap.txt", _vocabulary_map(ours / "model"))


def _vocabulary_map(model: Path) -> str:
    """Our own shortlist, as CTranslate2 reads one."""
    saved = load_model(model)
    rows = [("", saved.shortlist.common), *zip(saved.source_vocabulary, saved.shortlist.aligned)]
    return "".join(f"{word}\t{' '.join(saved.target_vocabulary[i] for i in ids)}\n" for word, ids in rows)

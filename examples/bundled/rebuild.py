"""This script makes the bundled fr-en and en-fr translators, in stages. The same command again resumes.

In each stage a teacher translates one more shard of English sentences into French. Then each direction trains on from
its last model: en-fr on the teacher's French, fr-en on that French as tagged back-translation, and both on the real
pairs. After every stage, WORK/models holds both as they would ship. Flags after -- go to fairseq-train.
"""

import argparse
import random
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bundled.selection import most_instructive
from bundled.spelling import Pairs, has_like_quotes, requoted, respelled, spoken

from convnmt_plugin import Translator
from convnmt_plugin.toolkit import atomic_folder, read_lines, read_pairs, write_text

LANGUAGES = "fr", "en"
TATOEBA = "tatoeba/fra-eng-2019-04-07.zip"
ENGLISH = ["sentences/wikipedia.en.xz", "sentences/open.en.gz"]
# No sentence of these files is trained on, whatever its case, spaces and punctuation.
NEVER_TRAINED_ON = ["wmt/news*", "multi30k/val.*", "multi30k/test*", "iwslt14/valid.*", "iwslt14/test.*", "software/*"]
# Europarl has 25 times the words of Tatoeba, and would drown everyday speech.
WEIGHTS = {"europarl": 1, "tatoeba": 6, "open": 4, "spoken": 2, "shards": 3}
VALIDATED = 400  # pairs of each of news, Wikipedia, captions and Tatoeba
MERGES = 16_000  # The first stage learns them for all, so its own budget must not size them.
SIZE = "--embed-dim 256 --hidden-dim 384 --cnn-a-layers 4 --cnn-c-layers 3 --readout-dim 512".split()
# A later stage is no fine-tuning on a little data, so it gets no dropout. Less decay suits so many updates.
RECIPE = "--dropout 0 --max-tokens 7000 --weight-decay 0.15 --embedding-decay 0.1".split()
RECIPE += "--adam-beta2 0.999 --decay-share 0.9".split()
LARGEST = 24_000_000  # bytes of both models


def convnmt(*words: object) -> None:
    """Print a command and run it. If it fails, so does the script."""
    print("$ convnmt", shlex.join(map(str, words)), file=sys.stderr, flush=True)
    if status := subprocess.call([sys.executable, "-m", "convnmt_plugin.cli", *map(str, words)]):
        sys.exit(status)


def sides(folder: Path, name: str, languages: Iterable[str] = LANGUAGES) -> list[Path]:
    """Name the files of a corpus, in the order of `languages`."""
    return [folder / f"{name}.{language}" for language in languages]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write a file of one sentence a line."""
    write_text(path, "".join(f"{line}\n" for line in lines))


def write_pairs(folder: Path, name: str, pairs: Pairs) -> None:
    """Write the two files of a corpus."""
    for side, path in enumerate(sides(folder, name)):
        write_lines(path, (pair[side] for pair in pairs))


def letters(text: str) -> str:
    """Reduce a sentence to what its variants have in common."""
    return re.sub(r"[\W_]+", "", text.casefold())


def make_corpora(args: argparse.Namespace, folder: Path) -> None:
    """Write the corpora to train and validate on. The sentences of all held-out sets are removed from the former."""

    def pairs(*paths: Path) -> Pairs:
        return [(pair.source, pair.target) for pair in islice(read_pairs(paths, LANGUAGES), args.lines)]

    def parallel(stem: str, suffix: str) -> Pairs:
        return pairs(*(args.corpora / f"{stem}.{language}.{suffix}" for language in LANGUAGES))

    def some(pairs: Pairs) -> Pairs:
        return random.Random(1).sample(pairs, min(VALIDATED, len(pairs) // 2))

    # These flags hold out the very pairs on which the first bundled model was validated and tested.
    tatoeba = args.work / "tatoeba"
    held_out = ["--test-size", args.held_out, "--merges", 0, "--threads", args.threads]
    convnmt("prepare", "--src", "fr", "--tgt", "en", "--train", args.corpora / TATOEBA, *held_out, "--out", tatoeba)
    everyday = {split: list(zip(*map(read_lines, sides(tatoeba / "text", split)))) for split in ("valid", "test")}
    valid = {
        "news": some(parallel("wmt/newstest2013.fr-en", "gz")),
        "wikipedia": some(parallel("open-pairs/geneval.fr-en", "xz")),
        "captions": some(parallel("multi30k/val", "gz")),
        "tatoeba": some(everyday["valid"]),
    }
    reserved = [text for each in [*valid.values(), *everyday.values()] for pair in each for text in pair]
    for pattern in NEVER_TRAINED_ON:
        files = [path for path in args.corpora.glob(pattern) if path.suffixes[-2] in (".fr", ".en")]
        if not files:
            sys.exit(f"{args.corpora} has no {pattern}, whose sentences must be kept out of training.")
        reserved += [line for path in files for line in read_lines(path)]
    general_text = Translator.load().folder.with_name("general")  # Fine-tuning is judged on it.
    reserved += [line for path in sides(general_text, "valid") for line in read_lines(path)]
    excluded = set(map(letters, reserved))
    write_lines(folder / "excluded", sorted(excluded))
    write_pairs(folder, "test-tatoeba", everyday["test"])
    for name, each in valid.items():
        write_pairs(folder, f"valid-{name}", each)
    stems = sorted(path.name.removesuffix(".fr.xz") for path in args.corpora.glob("open-pairs/*.fr.xz"))
    train = {
        "europarl": parallel("europarl/train.fr-en", "xz"),
        "tatoeba": pairs(*sides(tatoeba / "text", "train")),
        "open": [pair for stem in stems for pair in parallel(f"open-pairs/{stem}", "xz")],
    }
    for name, each in train.items():
        allowed = (pair for pair in each if excluded.isdisjoint(map(letters, pair)))
        train[name] = list(filter(has_like_quotes, requoted(respelled(allowed))))
        write_pairs(folder, name, train[name])
    write_pairs(folder, "spoken", [pair for pair in spoken(train["tatoeba"]) if letters(pair[0]) not in excluded])
    english = [line for name in ENGLISH for line in islice(read_lines(args.corpora / name), args.lines)]
    english = [line for line in english if letters(line) not in excluded]
    known = (text for _, text in train["europarl"][::2] + train["tatoeba"] + train["open"])
    write_lines(folder / "english.en", most_instructive(list(dict.fromkeys(english)), known))


def make_shards(args: argparse.Namespace, folder: Path, earlier: Path | None) -> None:
    """Write the pairs of all shards so far. The teacher's earlier translations are read from its labels."""
    corpora = args.work / "corpora"
    count = args.shard + (sum(1 for _ in read_lines(earlier / "english.en")) if earlier else args.after * args.shard)
    write_lines(folder / "english.en", islice(read_lines(corpora / "english.en"), count))
    flags = ["--train", folder / "english.en", "--valid", *sides(corpora, "valid-news", ["en", "fr"]), "--merges", 0]
    flags += ["--teacher", args.teacher, "--labels", args.work / "labels", "--threads", args.threads]
    data = args.work / "teacher-data"
    convnmt("prepare", "--src", "en", "--tgt", "fr", *flags, "--out", data)
    excluded = set(read_lines(corpora / "excluded"))
    made = zip(*map(read_lines, sides(data / "text", "train")))
    allowed = (pair for pair in made if letters(pair[0]) not in excluded)
    write_pairs(folder, "shards", list(filter(has_like_quotes, respelled(allowed))))


def train(args: argparse.Namespace, direction: str, number: int, stage: Path, earlier: Path | None) -> None:
    """Train one direction for one stage. Each stage draws another sample, and other noise."""
    corpora = args.work / "corpora"
    languages = direction.split("-")
    flags: list[object] = ["--src", languages[0], "--tgt", languages[1], "--noise", "--seed", number]
    for name in ("europarl", "tatoeba", "open"):
        flags += ["--train", *sides(corpora, name, languages), "--weight", WEIGHTS[name]]
    if direction == "en-fr":
        flags += ["--train", *sides(stage / "shards", "shards", languages), "--weight", WEIGHTS["shards"]]
    else:
        flags += ["--train", *sides(corpora, "spoken"), "--weight", WEIGHTS["spoken"]]
        flags += ["--back-translate", stage / "shards/shards.en", "--weight", WEIGHTS["shards"]]
        flags += ["--with", args.teacher, "--labels", args.work / "labels"]
    for path in sorted(corpora.glob("valid-*.en")):
        flags += ["--valid", *sides(corpora, path.stem, languages)]
    parent = earlier / direction / "model" if earlier else direction  # The latter is a bundled model's name.
    flags += ["--from", parent, "--forget"] if number > 1 else ["--merges", args.merges]
    flags += ["--minutes", args.minutes, "--threads", args.threads]
    rate = round(args.lr / number**0.5, 5)
    recipe = [*(SIZE if number == 1 else []), *RECIPE, "--lr", rate, *args.fairseq_flags]
    convnmt("train", *flags, "--out", stage / direction, "--", *recipe)


def export(stage: Path, directions: list[str], models: Path) -> None:
    """Store a stage's models in int8, and refuse them if they are too large to ship."""
    for direction in directions:
        run = stage / direction
        checkpoint = run / "checkpoints/checkpoint_best.pt"
        convnmt("export", checkpoint, "--data", run / "data", "--int8", "--out", models / direction)
    size = sum(path.stat().st_size for path in models.glob("*/*"))
    print(f"{models} holds the models of {stage.name}, in {size / 1e6:.1f} MB.")
    if size > LARGEST:
        sys.exit(f"That is more than {LARGEST / 1e6:.0f} MB. Start anew with fewer --merges, or a smaller model.")


def parse_arguments() -> argparse.Namespace:
    """Read the script's options, and behind -- those for fairseq."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds the public corpora, as docs/teachers.md lists them")
    parser.add_argument("work", type=Path)
    parser.add_argument("--stages", type=int, default=1, help="a larger number later adds stages (default: 1)")
    parser.add_argument("--after", type=int, default=0, help="go on from the bundled models, after so many stages")
    parser.add_argument("--minutes", type=float, default=90, help="for each direction, in a stage (default: 90)")
    parser.add_argument("--threads", type=int, default=1, help="default: 1")
    parser.add_argument("--teacher", default="google-t5/t5-small", help="from English into French")
    parser.add_argument("--shard", type=int, default=200_000, help="sentences that it translates in a stage")
    parser.add_argument("--lr", type=float, default=0.0047, help="stage N learns at this rate over the root of N")
    parser.add_argument("--merges", type=int, default=MERGES)
    parser.add_argument("--directions", nargs="+", choices=["fr-en", "en-fr"], default=["fr-en", "en-fr"])
    parser.add_argument("--lines", type=int, help="for a trial: read only so many lines of each corpus")
    parser.add_argument("--held-out", type=int, default=2000, help="for a trial: Tatoeba pairs to keep for a test")
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    args = parser.parse_args(words[:cut])
    args.fairseq_flags = words[cut + 1 :]
    return args


def main() -> None:
    """Do each step whose result is not there yet."""
    args = parse_arguments()
    if not (args.work / "corpora").exists():
        with atomic_folder(args.work / "corpora") as draft:
            make_corpora(args, draft)
    earlier, last = None, args.after + args.stages
    for number in range(args.after + 1, last + 1):
        stage = args.work / f"stage-{number}"
        if not (stage / "shards").exists():
            with atomic_folder(stage / "shards") as draft:
                make_shards(args, draft, earlier and earlier / "shards")
        unfinished = [each for each in args.directions if not (stage / each / "scores.json").exists()]
        for direction in unfinished:
            train(args, direction, number, stage, earlier)
        if unfinished or number == last:
            export(stage, args.directions, args.work / "models")
        earlier = stage


if __name__ == "__main__":
    main()

"""The commands that make a model: prepare, train, export and dictionary."""

import argparse
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from convnmt_plugin.cli.bars import Bar
from convnmt_plugin.cli.options import add_reading, add_threads, at_least, language, reading_of
from convnmt_plugin.corpus.pairs import Rules
from convnmt_plugin.errors import ConvnmtError

CORPUS = "two line-parallel files, or a file, folder or archive that holds both sides; may be repeated"
TEACHER = "a translator to distil; or with --task embed a sentence-transformers model, for files of single sentences"
SLOTS = "teach the model to carry numbers, names and codes over (default: train does, prepare does not)"
EXAMPLES = 3


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("prepare", help="clean, split and binarize a corpus for fairseq-train")
    _add_data(parser, for_training=False)
    parser.add_argument("--json", action="store_true", help="print the account as one JSON object")
    parser.set_defaults(run=_prepare)

    parser = commands.add_parser(
        "train",
        help="make a translator, or a sentence encoder, of a corpus",
        epilog="Flags after -- go to fairseq-train. The same command again resumes.",
    )
    _add_data(parser, for_training=True)
    parser.add_argument("--task", choices=["translate", "embed"], default="translate", help="default: translate")
    parser.add_argument("--minutes", type=at_least(0.01, float), help="the whole budget (default: by the corpus)")
    parser.add_argument("--arch", help="default: conv_encoder_gru_fast, or conv_sentence_encoder")
    parser.add_argument("--from", dest="parent", type=Path, metavar="MODEL", help="fine-tune this folder, or: bundled")
    parser.add_argument("--teacher", type=Path, metavar="MODEL", help=TEACHER)
    add_threads(parser)
    parser.set_defaults(run=_train)

    parser = commands.add_parser("export", help="make a model folder of a checkpoint, or of the mean of several")
    parser.add_argument("checkpoints", type=Path, nargs="+", metavar="CHECKPOINT")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="what fairseq-train was given")
    parser.add_argument("--out", type=Path, required=True, metavar="MODEL")
    parser.add_argument("--int8", action="store_true", help="store the weights at half the size")
    own = parser.add_argument_group("for data that you binarized yourself")
    own.add_argument("--tokenizer", choices=["moses", "none"])
    own.add_argument("--lowercase", action="store_true", help="the text was lower-cased")
    subwords = own.add_mutually_exclusive_group()
    subwords.add_argument("--bpe-codes", type=Path, metavar="FILE", help="subword-nmt's codes")
    subwords.add_argument("--sentencepiece", type=Path, metavar="FILE", help="a SentencePiece model")
    subwords.add_argument("--no-subwords", action="store_true", help="the dictionary holds whole words")
    parser.set_defaults(run=_export)

    parser = commands.add_parser(
        "dictionary", help="align tokenised text into a dictionary for fairseq's --replace-unk"
    )
    parser.add_argument("files", type=Path, nargs=2, metavar="FILE", help="the source side and the target side")
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="FILE")
    parser.set_defaults(run=_dictionary)


def _add_data(parser: argparse.ArgumentParser, for_training: bool) -> None:
    parser.add_argument(
        "--src", type=language, required=not for_training, help="the language to translate from, such as en"
    )
    parser.add_argument("--tgt", type=language, required=not for_training, help="the language to translate into")
    corpus: dict[str, Any] = {"type": Path, "nargs": "+", "action": "append", "default": [], "metavar": "FILE"}
    parser.add_argument("--train", required=True, help=CORPUS, **corpus)
    parser.add_argument("--valid", help="likewise; default: hold some training pairs out", **corpus)
    parser.add_argument("--test", help="likewise", **corpus)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--valid-size", type=at_least(1), metavar="N", help="pairs to hold out (default: 5%%, to 1000)")
    parser.add_argument("--test-size", type=at_least(0), default=0, metavar="N", help="pairs to hold out for a test")
    parser.add_argument("--seed", type=at_least(0), default=1, help="of the held-out splits")
    parser.add_argument("--merges", type=at_least(0), metavar="N", help="BPE merges (default: by corpus and budget)")
    parser.add_argument("--slots", action=argparse.BooleanOptionalAction, default=for_training, help=SLOTS)
    add_reading(parser)
    rules = parser.add_argument_group("cleaning of the training pairs")
    rules.add_argument("--keep-empty", action="store_true", help="keep pairs with an empty side")
    rules.add_argument("--keep-duplicates", action="store_true", help="keep repeats of a pair")
    rules.add_argument("--keep-overlap", action="store_true", help="keep pairs with a sentence of --valid or --test")
    rules.add_argument(
        "--max-length",
        type=at_least(1),
        default=Rules.max_length,
        metavar="N",
        help="characters (default: %(default)s)",
    )
    rules.add_argument(
        "--max-ratio",
        type=at_least(0, float),
        default=Rules.max_ratio,
        metavar="R",
        help="of the sides' lengths, beyond what is usual in the corpus; 0 for any (default: %(default)s)",
    )


def _data_options(args: argparse.Namespace) -> Any:
    from convnmt_plugin.training.account import DataOptions

    rules = Rules(**{each.name: getattr(args, each.name) for each in fields(Rules)})
    sizes = args.valid_size, args.test_size, args.seed, args.merges, args.slots
    return DataOptions(
        reading_of(args, args.src or "first", args.tgt or "second"), args.train, args.valid, args.test, rules, *sizes
    )


def _prepare(args: argparse.Namespace) -> None:
    from convnmt_plugin.training.prepare import prepare

    data = prepare(_data_options(args), args.out)
    if args.json:
        print(json.dumps({**asdict(data.account), "vocabulary": data.vocabulary}, ensure_ascii=False))
    else:
        print(f"{args.out} holds {data.account.pairs_kept:,} training pairs, in {data.vocabulary:,} subwords.")


def _train(args: argparse.Namespace) -> None:
    if args.task == "embed" and args.teacher:
        if args.src or args.tgt or args.test or args.test_size:
            raise ConvnmtError(
                "With a teacher, --task embed reads single sentences. Leave out --src, --tgt and --test."
            )
    elif not (args.src and args.tgt):
        also = ", or --teacher for single sentences" if args.task == "embed" else ""
        raise ConvnmtError(f"Name the two sides of the pairs with --src and --tgt{also}.")
    from convnmt_plugin.runtime.folder import BUNDLED, ENCODER, TRANSLATOR
    from convnmt_plugin.training.driver import TrainOptions
    from convnmt_plugin.training.embedding.train import train_encoder
    from convnmt_plugin.training.progress import recent_note
    from convnmt_plugin.training.train import train

    def watch() -> None:
        if note := recent_note(args.out):
            left = divmod(max(0, round(note["seconds"] / note["spent"] - note["seconds"])), 60)
            speed = f"{note['tokens_per_second']:,.0f} tokens/s"
            bar.show(note["spent"], f"{left[0]}:{left[1]:02} left  loss {note['loss']:.2f}  {speed}")

    if args.parent == Path("bundled") and not args.parent.exists():
        args.parent = BUNDLED[ENCODER if args.task == "embed" else TRANSLATOR]
    options = TrainOptions(args.minutes, args.arch, args.parent, args.teacher, args.threads, args.fairseq_flags)
    with Bar() as bar:
        job, show = (train_encoder, _show_encoder) if args.task == "embed" else (train, _show_translator)
        outcome = job(_data_options(args), options, args.out, args.started, watch)
    if outcome:
        show(outcome)


def _show_encoder(outcome: Any) -> None:
    for name, score in outcome.scores.items():
        print(f"{name}: {score:.3f}")
    print(f"Model: {outcome.model}")


def _show_translator(outcome: Any) -> None:
    valid = outcome.scores["valid"]
    rows = list(zip(valid.sources, valid.translations, valid.references))
    for source, translation, reference in rows[len(rows) // (2 * EXAMPLES) :: len(rows) // EXAMPLES + 1]:
        print(f"source:      {source}\ntranslation: {translation}\nexpected:    {reference}\n")
    named = {"Validation before fine-tuning": outcome.before, "Validation": valid, "Test": outcome.scores.get("test")}
    for name, scores in named.items():
        if scores:
            print(f"{name}: BLEU {scores.bleu:.2f}, chrF {scores.chrf:.2f}")
    print(f"Signature: {valid.signature}\nReport: {outcome.report}\nModel: {outcome.model}")


def _export(args: argparse.Namespace) -> None:
    from convnmt_plugin.training.export import OwnText, export

    own = OwnText(**{each.name: getattr(args, each.name) for each in fields(OwnText)})
    export(args.checkpoints, args.data, own, args.out, args.int8)
    print(f"Model: {args.out}")


def _dictionary(args: argparse.Namespace) -> None:
    from convnmt_plugin.corpus.dictionary import write_dictionary

    write_dictionary(args.files[0], args.files[1], args.out)

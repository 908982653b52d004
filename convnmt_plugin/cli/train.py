"""`convnmt train` makes a translator or a sentence encoder of a corpus."""

import argparse
from pathlib import Path
from typing import Any

from convnmt_plugin.cli.corpus_options import add_data, data_options_of
from convnmt_plugin.cli.options import add_threads, at_least, model_path
from convnmt_plugin.cli.progress import ProgressBar
from convnmt_plugin.system.errors import ConvnmtError

TEACHER = (
    "a translator to distil: a folder, a bundled name or a Hugging Face name; "
    "with --task embed a sentence-transformers model"
)
FORGET = "with --from: learn the new pairs alone, without rehearsing general text or averaging with the parent"
FLAGS_OF_PREPARED_RUNS = ("src", "tgt", "out", "seed")  # Of the options about data, only these go with --data.
EXAMPLES = 3


def add_command(commands: Any) -> None:
    """Add the command and its options to argparse's subcommands."""
    parser = commands.add_parser(
        "train",
        help="make a translator, or a sentence encoder, of a corpus",
        epilog="Flags after -- go to fairseq-train. The same command again resumes.",
    )
    add_data(parser, for_training=True)
    parser.add_argument("--data", type=Path, metavar="DIR", help="train on prepared data, in place of --train")
    parser.add_argument("--task", choices=["translate", "embed"], default="translate", help="default: translate")
    parser.add_argument("--minutes", type=at_least(0.01, float), help="the whole budget (default: by the corpus)")
    parser.add_argument("--arch", help="default: conv_encoder_gru_fast, or conv_sentence_encoder")
    parser.add_argument(
        "--from", dest="parent", type=model_path, metavar="MODEL", help="fine-tune this folder or bundled model"
    )
    parser.add_argument("--forget", action="store_true", help=FORGET)
    parser.add_argument("--teacher", type=model_path, metavar="MODEL", help=TEACHER)
    add_threads(parser)
    parser.add_argument("--device", choices=["cpu", "cuda"], help="default: all GPUs that work, or else the CPU")
    parser.add_argument("--float32", action="store_true", help="use no half precision, even where it is faster")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Train with a progress bar, and print the scores."""
    _check(args)
    from convnmt_plugin.store.bundled_models import find_model
    from convnmt_plugin.store.model_folder import ENCODER, TRANSLATOR
    from convnmt_plugin.training.encoder import train_encoder
    from convnmt_plugin.training.progress import recent_note
    from convnmt_plugin.training.run import TrainOptions
    from convnmt_plugin.training.translator import train

    def watch() -> None:
        if note := recent_note(args.out):
            left = divmod(max(0, round(note["seconds"] / note["spent"] - note["seconds"])), 60)
            speed = f"{note['tokens_per_second']:,.0f} tokens/s"
            bar.show(note["spent"], f"{left[0]}:{left[1]:02} left  loss {note['loss']:.2f}  {speed}")

    kind = ENCODER if args.task == "embed" else TRANSLATOR
    options = TrainOptions(
        minutes=args.minutes,
        architecture=args.arch,
        parent=args.parent and find_model(args.parent, kind),
        teacher=args.teacher and find_model(args.teacher, kind),
        data=args.data,
        forget=args.forget,
        threads=args.threads,
        device=args.device,
        float32=args.float32,
        fairseq_flags=args.fairseq_flags,
    )
    with ProgressBar() as bar:
        job, show = (train_encoder, _show_encoder) if args.task == "embed" else (train, _show_translator)
        outcome = job(data_options_of(args), options, args.out, args.started, watch)
    if isinstance(outcome, Path):
        print(f"Model: {outcome}")
    elif outcome:
        show(outcome)


def _check(args: argparse.Namespace) -> None:
    """Refuse options that do not go together."""
    if args.forget and (not args.parent or args.task == "embed"):
        raise ConvnmtError("--forget is for fine-tuning a translator. Name one with --from, or leave --forget out.")
    if args.data:
        _check_prepared(args)
    elif not args.train:
        raise ConvnmtError("Name a corpus with --train, or prepared data with --data.")
    elif args.task != "embed":
        if not (args.src and args.tgt):
            raise ConvnmtError("Name the two sides of the pairs with --src and --tgt.")
    elif args.teacher:
        if args.src or args.tgt or args.test or args.test_size:
            raise ConvnmtError(
                "With a teacher, --task embed reads single sentences. Leave out --src, --tgt and --test."
            )
    elif bool(args.src) != bool(args.tgt):
        raise ConvnmtError(
            "Name both sides of the pairs with --src and --tgt, or neither for a table of labels or duplicates."
        )


def _check_prepared(args: argparse.Namespace) -> None:
    """Refuse, beside --data, each option that preparing has already settled."""
    from convnmt_plugin.training.reuse import check_languages

    if args.task == "embed" or args.teacher:
        raise ConvnmtError("--data does not go with --task embed or --teacher. Name the corpus with --train.")
    parser = argparse.ArgumentParser(add_help=False)
    add_data(parser, for_training=True)
    for action in parser._actions:
        if action.dest not in FLAGS_OF_PREPARED_RUNS and getattr(args, action.dest) != action.default:
            flag = "/".join(action.option_strings)
            raise ConvnmtError(f"The data of --data is already prepared, so {flag} would do nothing. Leave it out.")
    check_languages(args.data, args.src, args.tgt)


def _show_encoder(outcome: Any) -> None:
    for name, score in outcome.scores.items():
        print(f"{name}: {score:.3f}")
    print(f"Model: {outcome.model}")


def _show_translator(outcome: Any) -> None:
    valid = outcome.scores[0].after
    rows = list(zip(valid.sources, valid.translations, valid.references))
    for source, translation, reference in rows[len(rows) // (2 * EXAMPLES) :: len(rows) // EXAMPLES + 1]:
        print(f"source:      {source}\ntranslation: {translation}\nexpected:    {reference}\n")
    for each in outcome.scores:
        if each.before:
            print(f"{each.title} before fine-tuning: BLEU {each.before.bleu:.2f}, chrF {each.before.chrf:.2f}")
        print(f"{each.title}: BLEU {each.after.bleu:.2f}, chrF {each.after.chrf:.2f}")
    print(f"Signature: {valid.signature}\nReport: {outcome.report}")
    if outcome.model:
        print(f"Model: {outcome.model}")
    else:
        print(f"Checkpoint: {outcome.checkpoint}. Its encoder is yours, so give it as --model, with your --user-dir.")

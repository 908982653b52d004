"""These are the options by which commands name a corpus, and say how to read and clean it."""

import argparse
import logging
from collections.abc import Iterator
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

from convnmt_plugin.cli.options import add_reading, add_translator, at_least, language, model_path, reading_of
from convnmt_plugin.corpus.pairs import UNNAMED_SIDES, Pair, Rules
from convnmt_plugin.system.errors import ConvnmtError

CORPUS = "two line-parallel files, or a file, folder or archive that holds both sides; may be repeated"
PLACEHOLDERS = "teach the model to carry numbers, names and codes over (default: train does, prepare does not)"
WEIGHT = "how often training sees each pair of the corpus named just before, relative to the others' (default: 1)"
NOISE = "train on some sources with typos, in other case, without a final stop, or as single words"
BACK_TRANSLATOR = "what translates that text into --src: a folder, a bundled name or a Hugging Face name"
TABLE_RULES = Rules(max_length=10_000, max_ratio=0.0)  # A ticket may be long, and its duplicate short.
WEIGHTED = ("train", "back_translate")
WIDEST_WEIGHTS = 1000  # The heaviest corpus is written out so many times at most.
PAIRS_AT_ONCE = 2000
CHECKED_PAIRS = 100  # for their language
MANY_FOREIGN = 1 / 3  # of the sources. Short ones are not judged, so a wrong file does not get them all.
log = logging.getLogger(__name__)


class _AddCorpus(argparse.Action):
    """This action appends a corpus to its option's list, and notes it as the one that a --weight would follow."""

    def __call__(self, parser: Any, args: argparse.Namespace, paths: Any, flag: str | None = None) -> None:
        earlier = getattr(args, self.dest)
        setattr(args, self.dest, [*earlier, paths])
        args.last_corpus = self.dest, len(earlier)


class _Weigh(argparse.Action):
    """This action gives a weight to the corpus that was named last."""

    def __call__(self, parser: Any, args: argparse.Namespace, weight: Any, flag: str | None = None) -> None:
        corpus = getattr(args, "last_corpus", ("", 0))
        if corpus[0] not in WEIGHTED or corpus in args.weight:
            raise argparse.ArgumentError(self, "give one after the --train or --back-translate that it is for")
        if not weight:
            raise argparse.ArgumentError(self, "must be more than 0; leave the corpus out instead")
        args.weight = {**args.weight, corpus: weight}


def add_data(parser: argparse.ArgumentParser, for_training: bool) -> None:
    """Add the options that name the corpora of `prepare` and `train`, and say how to clean and split them."""
    parser.add_argument(
        "--src", type=language, required=not for_training, help="the language to translate from, such as en"
    )
    parser.add_argument("--tgt", type=language, required=not for_training, help="the language to translate into")
    corpus: dict[str, Any] = {"type": Path, "nargs": "+", "action": _AddCorpus, "default": [], "metavar": "FILE"}
    parser.add_argument("--train", required=not for_training, help=CORPUS, **corpus)
    parser.add_argument("--weight", type=at_least(0, float), action=_Weigh, default={}, metavar="W", help=WEIGHT)
    parser.add_argument("--valid", help="likewise; default: hold some training pairs out", **corpus)
    parser.add_argument("--test", help="likewise", **corpus)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--valid-size", type=at_least(1), metavar="N", help="pairs to hold out (default: 5%%, to 1000)")
    parser.add_argument("--test-size", type=at_least(0), default=0, metavar="N", help="pairs to hold out for a test")
    parser.add_argument("--seed", type=at_least(0), default=1, help="of the held-out splits, the sample and the noise")
    parser.add_argument("--merges", type=at_least(0), metavar="N", help="BPE merges (default: by corpus and budget)")
    parser.add_argument("--slots", action=argparse.BooleanOptionalAction, default=for_training, help=PLACEHOLDERS)
    parser.add_argument("--noise", action="store_true", help=NOISE)
    teachers = parser.add_argument_group("pairs that a model makes")
    teachers.add_argument("--back-translate", help="text in --tgt, one sentence a line; may be repeated", **corpus)
    teachers.add_argument("--with", dest="back_translator", type=model_path, metavar="MODEL", help=BACK_TRANSLATOR)
    teachers.add_argument("--keep-references", action="store_true", help="give --teacher only the single sentences")
    teachers.add_argument("--labels", type=Path, metavar="DIR", help="keep the translations here, for other runs too")
    add_reading(parser)
    rules = parser.add_argument_group("cleaning of the training pairs")
    rules.add_argument("--keep-empty", action="store_true", help="keep pairs with an empty side")
    rules.add_argument("--keep-duplicates", action="store_true", help="keep repeats of a pair")
    rules.add_argument("--keep-overlap", action="store_true", help="keep pairs with a sentence of --valid or --test")
    rules.add_argument("--keep-copies", action="store_true", help="keep sentences that stand untranslated as targets")
    rules.add_argument("--keep-entities", action="store_true", help="leave entities such as &apos; as they are")
    rules.add_argument("--keep-test-files", action="store_true", help="train on a folder's test and dev files too")
    rules.add_argument(
        "--trust-sides", action="store_true", help="only warn of sides that look swapped, alike or out of step"
    )
    rules.add_argument(
        "--max-length",
        type=at_least(1),
        metavar="N",
        help=f"characters (default: {Rules.max_length}, and {TABLE_RULES.max_length} for labels and duplicates)",
    )
    rules.add_argument(
        "--max-ratio",
        type=at_least(0, float),
        metavar="R",
        help="of the sides' lengths, beyond what is usual in the corpus; 0 for any "
        f"(default: {Rules.max_ratio}, and 0 for duplicates)",
    )


def _rules_of(args: argparse.Namespace) -> Rules:
    is_table = getattr(args, "task", None) == "embed" and not (args.src or args.teacher)
    given = {each.name: value for each in fields(Rules) if (value := getattr(args, each.name)) is not None}
    return replace(TABLE_RULES if is_table else Rules(), **given)


def data_options_of(args: argparse.Namespace) -> Any:
    """Gather the options of `add_data` into DataOptions."""
    from convnmt_plugin.preparation.splits import DataOptions
    from convnmt_plugin.store.bundled_models import find_model

    if bool(args.back_translate) != bool(args.back_translator):
        raise ConvnmtError("--back-translate names text in --tgt, and --with the model that translates it. Give both.")
    weights = [args.weight.get((flag, i), 1.0) for flag in WEIGHTED for i in range(len(getattr(args, flag)))]
    if weights and max(weights) > WIDEST_WEIGHTS * min(weights):
        raise ConvnmtError(f"One --weight may be at most {WIDEST_WEIGHTS:,} times another.")
    for_translators = args.back_translate or args.weight or args.noise or args.keep_references or args.labels
    if for_translators and getattr(args, "task", None) == "embed":
        raise ConvnmtError("--task embed takes no --weight, --noise, --back-translate, --keep-references or --labels.")
    return DataOptions(
        reading=reading_of(args, args.src or UNNAMED_SIDES[0], args.tgt or UNNAMED_SIDES[1]),
        train=args.train,
        valid=args.valid,
        test=args.test,
        rules=_rules_of(args),
        valid_size=args.valid_size,
        test_size=args.test_size,
        seed=args.seed,
        merges=args.merges,
        slots=args.slots,
        noise=args.noise,
        back_translate=args.back_translate,
        back_translator=args.back_translator and find_model(args.back_translator),
        keep_references=args.keep_references,
        labels=args.labels,
        weights=weights if len(set(weights)) > 1 else [],
    )


def add_pairs(parser: argparse.ArgumentParser, second: str) -> None:
    """Add the options that name a model and one corpus. The help calls the corpus's other side `second`."""
    parser.add_argument("source", type=Path, metavar="SOURCE", help="raw text, or a corpus that holds both sides")
    parser.add_argument("target", type=Path, nargs="?", metavar=second)
    add_translator(parser)
    parser.add_argument("--src", type=language, help="the source's name in the corpus (default: the model's)")
    parser.add_argument("--tgt", type=language, help="the target's name in the corpus (default: the model's)")
    add_reading(parser)


def pairs_of(args: argparse.Namespace, languages: tuple[str, str]) -> Iterator[Pair]:
    """Yield a pair for each row or entry of the corpus, in the model's `languages` unless the flags name others."""
    from convnmt_plugin.corpus.reader import read_corpus

    reading = reading_of(args, args.src or languages[0], args.tgt or languages[1])
    return read_corpus([path for path in (args.source, args.target) if path], reading, blank_rows=True)


def blocks_of_pairs(args: argparse.Namespace, translator: Any) -> Iterator[list[Pair]]:
    """Yield the corpus's pairs in blocks, and then count those that their files rule out."""
    from convnmt_plugin.corpus.reader import warn_of_flaws

    pairs = pairs_of(args, translator.languages)
    flawed = []
    is_first = True
    while block := list(islice(pairs, PAIRS_AT_ONCE)):
        if is_first:
            _warn_of_other_language(block, translator)
            is_first = False
        flawed += [Pair("", "", pair.place, pair.flaw) for pair in block if pair.flaw]
        yield block
    warn_of_flaws(flawed)


def _warn_of_other_language(pairs: list[Pair], translator: Any) -> None:
    sample = pairs[:: len(pairs) // CHECKED_PAIRS + 1]
    if sum(translator.is_foreign(pair.source) for pair in sample) > MANY_FOREIGN * len(sample):
        log.warning(
            "Many sources do not seem to be in the model's language (%s). Check the order of the files or columns.",
            translator.languages[0],
        )

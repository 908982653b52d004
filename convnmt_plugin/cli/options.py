"""These options are shared by several commands."""

import argparse
import math
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from convnmt_plugin.corpus.pairs import Reading
from convnmt_plugin.system.errors import ConvnmtError

OWN_TEXT = ("tokenizer", "bpe_codes", "sentencepiece", "no_subwords", "lowercase")


def at_least(least: float, kind: type = int) -> Callable[[str], Any]:
    """Make an argument type for finite numbers of `kind` that are no smaller than `least`."""

    def number(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            wanted = "a whole number" if kind is int else "a number"
            raise argparse.ArgumentTypeError(f"must be {wanted}, in digits and without a unit, not {text!r}") from None
        if not least <= value < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return value

    return number


def language(text: str) -> str:
    """Accept an argument that has the form of a language code, and so is safe in a file name."""
    if not re.fullmatch(r"[A-Za-z][-\w]{0,30}", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is no language code, such as en or pt-BR")
    return text


def plain_text(text: str) -> str:
    """Accept an argument that is text and no path. What the locale could not decode, as in C, is read as UTF-8."""
    if not re.search("[\udc80-\udcff]", text):
        return text
    try:
        return os.fsencode(text).decode()
    except UnicodeError:
        raise argparse.ArgumentTypeError("this is neither UTF-8 nor in the encoding of the locale") from None


def model_path(text: str) -> Path:
    """Accept a model's path or a bundled model's name. A path such as ./fr-en stays a path."""
    path = Path(text)
    if str(path) == text:
        return path
    from convnmt_plugin.store.bundled_models import find_model

    return find_model(text)


def names_model(path: Path) -> bool:
    """Tell whether an argument names a model, for `translator_of`, and not a file of text."""
    from convnmt_plugin.store.bundled_models import is_bundled_name

    return path.is_dir() or _is_checkpoint(path) or (is_bundled_name(str(path)) and not path.exists())


def _is_checkpoint(path: Path | None) -> bool:
    return path is not None and path.suffix == ".pt" and not path.is_dir()


def _columns(text: str) -> tuple[str, str]:
    names = [name.strip() for name in plain_text(text).split(",")]
    if len(names) != 2 or names[0] == names[1] or not all(name.strip("0") for name in names):
        raise argparse.ArgumentTypeError("give two different columns, by name or by number from 1, as in 2,1")
    return names[0], names[1]


def _delimiter(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t"}.get(text, text)
    if len(text) != 1 or text in '"\r\n ':
        raise argparse.ArgumentTypeError("give one character, or the word tab")
    return text


def add_threads(parser: argparse.ArgumentParser) -> None:
    """Add --threads."""
    parser.add_argument("--threads", type=at_least(1), metavar="N", help="default: as many as this process may use")


def add_translator(parser: argparse.ArgumentParser) -> None:
    """Add the options that `translator_of` reads."""
    parser.add_argument(
        "--model", type=model_path, help="a model folder, a checkpoint, or a bundled model's name (default: fr-en)"
    )
    add_threads(parser)
    parser.add_argument("--device", default="cpu", help="cpu (the default), cuda or cuda:N")
    parser.add_argument("--exact", action="store_true", help="no int8, shortlist or pruning; many times slower")
    group = parser.add_argument_group("for a checkpoint")
    group.add_argument("--data", type=Path, metavar="DIR", help="what it was trained on (default: its run's data)")
    group.add_argument("--user-dir", type=Path, metavar="DIR", help="the folder that registers its encoder")
    add_own_text(parser)


def add_own_text(parser: argparse.ArgumentParser) -> None:
    """Add the options that `own_text_of` reads."""
    group = parser.add_argument_group("for data that you binarized yourself")
    group.add_argument("--tokenizer", choices=["moses", "none"])
    group.add_argument("--lowercase", action="store_true", help="the text was lower-cased")
    subwords = group.add_mutually_exclusive_group()
    subwords.add_argument("--bpe-codes", type=Path, metavar="FILE", help="subword-nmt's codes")
    subwords.add_argument("--sentencepiece", type=Path, metavar="FILE", help="a SentencePiece model")
    subwords.add_argument("--no-subwords", action="store_true", help="the dictionary holds whole words")


def own_text_of(args: argparse.Namespace) -> Any:
    """Collect what the options say about how a user's own binarized text was split."""
    from convnmt_plugin.training.export import OwnText

    return OwnText(**{name: getattr(args, name) for name in OWN_TEXT})


def translator_of(args: argparse.Namespace, **more: Any) -> Any:
    """Load the model folder, bundled model or checkpoint that the options describe.

    `more` adds or overrides arguments of `Translator.load`.
    """
    from convnmt_plugin.runtime.translator import Translator

    options = {"path": args.model, "threads": args.threads, "device": args.device, "exact": args.exact} | more
    path = options.pop("path")
    if _is_checkpoint(path):
        from convnmt_plugin.training.export import model_of_checkpoint

        saved = model_of_checkpoint(path, args.data, args.user_dir, own_text_of(args))
        glossary = options.pop("glossary", None)
        memory = options.pop("memory", None)
        translator = Translator.from_saved(saved, path, **options)
        translator.set_terminology(glossary, memory)
        return translator
    if not any(map(_is_checkpoint, [args.model, *getattr(args, "against", [])])):
        for name in ("data", "user_dir", *OWN_TEXT):
            if getattr(args, name):
                flag = "--" + name.replace("_", "-")
                raise ConvnmtError(f"{flag} is for a checkpoint. Name one with --model FILE.pt, or leave {flag} out.")
    return Translator.load(path, **options)


def add_encoder(parser: argparse.ArgumentParser) -> None:
    """Add the options that `encoder_of` reads."""
    parser.add_argument("--model", type=model_path, help="a folder, or a bundled model's name (default: similarity-en)")
    add_threads(parser)


def encoder_of(args: argparse.Namespace) -> Any:
    """Load the sentence encoder that the options describe."""
    from convnmt_plugin.runtime.sentence_encoder import SentenceEncoder

    return SentenceEncoder.load(args.model, threads=args.threads)


def add_beam(parser: argparse.ArgumentParser) -> None:
    """Add --beam."""
    parser.add_argument("--beam", type=at_least(1), default=5, metavar="K", help="default: 5")


def add_encoding(parser: Any) -> None:
    """Add --encoding to a parser or to one of its groups."""
    parser.add_argument("--encoding", help="of the input, if it is not found by itself; such as cp1250")


def add_table(parser: argparse.ArgumentParser) -> Any:
    """Add the options that say how to read a table, and give their group."""
    group = parser.add_argument_group("when a file leaves it open")
    add_encoding(group)
    group.add_argument("--delimiter", type=_delimiter, help="between a table's cells: one character, or tab")
    group.add_argument("--quotes", choices=["yes", "no"], help="whether quotes enclose cells, or are only text")
    return group


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Add the options that `reading_of` reads."""
    group = add_table(parser)
    group.add_argument("--columns", type=_columns, metavar="SOURCE,TARGET", help="a table's columns, by name or number")


def reading_of(args: argparse.Namespace, src: str, tgt: str) -> Reading:
    """Collect what the options say about how to read a corpus of the languages `src` and `tgt`."""
    if src.lower().replace("-", "_") == tgt.lower().replace("-", "_"):
        raise ConvnmtError(f"--src and --tgt are both {src}. Give the two sides different names.")
    quotes = None if args.quotes is None else args.quotes == "yes"
    return Reading(src, tgt, args.encoding, args.columns, args.delimiter, quotes)

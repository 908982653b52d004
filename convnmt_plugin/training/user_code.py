"""A folder that the user names as --user-dir may register an encoder, which its checkpoints then need."""

import ast
import hashlib
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from fairseq.utils import import_user_module

from convnmt_plugin.nn.builder import require_encoder
from convnmt_plugin.nn.encoders import BUILT_IN_ENCODERS, ENCODERS
from convnmt_plugin.system.errors import ConvnmtError

FLAG = "--user-dir"
PLUGIN = "convnmt_plugin"


def import_user_dir(folder: Path) -> None:
    """Import a folder of code as fairseq does, so that what it registers is there."""
    if not folder.is_dir():
        raise ConvnmtError(f"There is no folder {folder}. {FLAG} names the one that holds your __init__.py.")
    name = folder.absolute().name
    try:
        import_user_module(Namespace(user_dir=str(folder)))
    except ImportError as error:
        raise ConvnmtError(f"Cannot import {name} from {folder}: {error}") from error


def with_absolute_user_dir(flags: list[str]) -> list[str]:
    """Make the --user-dir among fairseq's flags absolute, since the trainer runs in the run's folder."""
    folder = _own_flags(flags).user_dir
    if not (folder and Path(folder).is_dir()):
        return flags
    absolute = str(Path(folder).resolve())
    spelled = {(FLAG, folder): absolute}
    flags = [spelled.get(pair, pair[1]) for pair in zip(["", *flags], flags)]
    return [f"{FLAG}={absolute}" if flag == f"{FLAG}={folder}" else flag for flag in flags]


def load_encoder_of(flags: list[str], run: Path) -> bool:
    """Import the encoder that fairseq's flags ask for, so that a wrong name stops the run at once.

    Tell whether it is one of the user's own.
    """
    own = _own_flags(with_absolute_user_dir(flags))
    if own.encoder_type is None:
        return False
    if own.encoder_type not in ENCODERS and own.user_dir:
        import_user_dir(_found(own.user_dir, run))
    require_encoder(own.encoder_type)
    return own.encoder_type not in BUILT_IN_ENCODERS


def digest_of_code(flags: list[str], run: Path) -> str | None:
    """Give a digest of the user's own code that fairseq's flags name, if any. Comments and layout do not count."""
    named = _own_flags(with_absolute_user_dir(flags)).user_dir
    if not named or Path(named).name == PLUGIN:
        return None
    folder = _found(named, run)
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*.py")):
        module = path.relative_to(folder).with_suffix("")
        if all(part.isidentifier() for part in module.parts):  # An editor's copies, for one, cannot be imported.
            with suppress(SyntaxError, ValueError):
                digest.update(ascii((module.parts, ast.unparse(ast.parse(path.read_bytes())))).encode())
    return digest.hexdigest()


def _found(user_dir: str, run: Path) -> Path:
    """Find the folder as the trainer does, which runs in the run's folder."""
    from_run = (run / user_dir).resolve()
    return from_run if from_run.is_dir() else Path(user_dir)


def _own_flags(flags: list[str]) -> Namespace:
    parser = ArgumentParser("convnmt train --", add_help=False, allow_abbrev=False)
    parser.add_argument(FLAG)
    parser.add_argument("--encoder-type")
    return parser.parse_known_args(flags)[0]

"""A folder that the user names as --user-dir may register an encoder, which its checkpoints then need."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq.utils import import_user_module

from convnmt_plugin.nn.builder import require_encoder
from convnmt_plugin.nn.encoders import BUILT_IN_ENCODERS, ENCODERS
from convnmt_plugin.system.errors import ConvnmtError

FLAG = "--user-dir"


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
        from_run = (run / own.user_dir).resolve()
        import_user_dir(from_run if from_run.is_dir() else Path(own.user_dir))
    require_encoder(own.encoder_type)
    return own.encoder_type not in BUILT_IN_ENCODERS


def _own_flags(flags: list[str]) -> Namespace:
    parser = ArgumentParser("convnmt train --", add_help=False, allow_abbrev=False)
    parser.add_argument(FLAG)
    parser.add_argument("--encoder-type")
    return parser.parse_known_args(flags)[0]

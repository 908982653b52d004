"""Turns fairseq-train's flags into a model's config: our own flags, and those that people know from stock models."""

from __future__ import annotations

from argparse import ArgumentParser
from dataclasses import Field, fields, replace
from typing import Any, TypeVar

from omegaconf import OmegaConf

from convnmt_plugin.nn.config import ModelConfig, TowerConfig, flag_of
from convnmt_plugin.nn.encoder_options import OPTIONS, with_options
from convnmt_plugin.system.errors import ConvnmtError

Config = TypeVar("Config", bound=TowerConfig)
PLAIN_GRADIENT_OPTIMIZERS = ("sgd", "nag")
"""These step in proportion to the gradient. All others divide by its size, which undoes any factor on it."""
STOCK_SIZES = {
    "encoder_embed_dim": ("embed_dim",),
    "decoder_embed_dim": ("embed_dim",),
    "encoder_layers": ("cnn_a_layers", "cnn_c_layers", "rnn_layers"),
    "decoder_out_embed_dim": ("output_dim",),
}


def add_flags(parser: ArgumentParser, config: TowerConfig) -> None:
    """Add one flag for each field of `config`."""
    for each in fields(config):
        _add_flag(parser, each.name, each)


def add_encoder_flags(parser: ArgumentParser) -> None:
    """Add the flags that registered encoders have of their own. Several encoders may share one."""
    flags = {name: option for options in OPTIONS.values() for name, option in options.items()}
    for name, option in flags.items():
        _add_flag(parser, name, option)


def _add_flag(parser: ArgumentParser, name: str, option: Field) -> None:
    about = option.metadata
    if option.default is False:
        parser.add_argument(flag_of(name), action="store_true", help=about["help"])
    else:
        parser.add_argument(flag_of(name), type=type(option.default), choices=about["choices"], help=about["help"])


def add_stock_flags(parser: ArgumentParser, config: TowerConfig) -> None:
    """Add the flags that fairseq's own translation models have in common."""
    for side in ("encoder", "decoder"):
        parser.add_argument(f"--{side}-embed-dim", type=int, help="the same as --embed-dim")
        parser.add_argument(f"--{side}-embed-path", help=f"text file of word vectors that the {side} starts from")
    parser.add_argument("--encoder-layers", type=int, help="layers of a recurrent encoder, or of each tower")
    parser.add_argument("--decoder-out-embed-dim", type=int, help="width of the output layer")
    parser.add_argument("--share-all-embeddings", action="store_true", help="one table for all words and the output")
    parser.add_argument(
        "--share-decoder-input-output-embed", action="store_true", help="one table for target words and the output"
    )
    if not isinstance(config, ModelConfig):
        parser.add_argument("--decoder-layers", type=int, help="must be 1")


def with_flags(preset: Config, args: Any) -> Config:
    """Return `preset`, changed by those of its fields, and of its encoder's own, that `args` sets."""
    preset = with_options(preset, getattr(args, "encoder_type", None))
    given = {each.name: getattr(args, each.name, None) for each in fields(preset)}
    return replace(preset, **{name: value for name, value in given.items() if value is not None})


def fill_in(preset: TowerConfig, args: Any) -> None:
    """Write every setting into `args`, so that a checkpoint never depends on a later release's defaults."""
    config = with_flags(preset, args)
    for each in fields(config):
        setattr(args, each.name, getattr(config, each.name))


def fill_in_translator(preset: TowerConfig, args: Any) -> None:
    """Like `fill_in`, after stock flags and the optimiser have set what none of our own flags does."""
    _take_stock_sizes(args)
    _refuse_flags_of_other_encoders(args)
    if isinstance(preset, ModelConfig):
        _take_stock_sharing(preset, args)
        _follow_optimizer(preset, args)
    else:
        _refuse_what_fast_lacks(preset, args)
    fill_in(preset, args)


def _refuse_flags_of_other_encoders(args: Any) -> None:
    chosen = OPTIONS.get(getattr(args, "encoder_type", None) or "", {})
    for encoder, options in OPTIONS.items():
        for name in options.keys() - chosen.keys():
            if getattr(args, name, None) is not None:
                raise ConvnmtError(f"{flag_of(name)} is a flag of --encoder-type {encoder}. Pass that too.")


def _take_stock_sizes(args: Any) -> None:
    names = ("embed_dim", "encoder_embed_dim", "decoder_embed_dim")
    widths = {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}
    if len(set(widths.values())) > 1:
        given = " and ".join(f"{flag_of(name)} {width}" for name, width in widths.items())
        raise ConvnmtError(f"Attention needs one width on both sides, so pass only --embed-dim in place of {given}.")
    for stock, ours in STOCK_SIZES.items():
        for name in ours:
            if getattr(args, name, None) is None and getattr(args, stock, None) is not None:
                setattr(args, name, getattr(args, stock))


def _take_stock_sharing(preset: ModelConfig, args: Any) -> None:
    if getattr(args, "share_all_embeddings", False):
        args.tied_embeddings = "all"
    elif getattr(args, "share_decoder_input_output_embed", False):
        args.tied_embeddings = "decoder"
    if getattr(args, "tied_embeddings", None) in (None, "none") or getattr(args, "output_dim", None) is not None:
        return
    config = with_flags(preset, args)
    if config.output_width != config.embed_dim:
        args.output_dim = config.embed_dim


def _follow_optimizer(preset: ModelConfig, args: Any) -> None:
    optimizer = _optimizer_of(args)
    if getattr(args, "conv_scaling", None) is None and optimizer:
        args.conv_scaling = "gradient" if optimizer in PLAIN_GRADIENT_OPTIMIZERS else "stored"
        # A checkpoint that does not say how it stores its convolutions took that from the preset.
        args.assumed_conv_scaling = preset.conv_scaling


def _optimizer_of(args: Any) -> str | None:
    """Under fairseq-hydra-train, `args` is only the model's part of the whole config."""
    if OmegaConf.is_config(args):
        return OmegaConf.select(args._get_root(), "optimizer._name")
    return getattr(args, "optimizer", None)


def _refuse_what_fast_lacks(preset: TowerConfig, args: Any) -> None:
    if getattr(args, "decoder_layers", None) not in (None, 1):
        raise ConvnmtError(
            "The fast architecture has one decoder layer, so leave out --decoder-layers or use --arch conv_encoder_gru."
        )
    if getattr(args, "decoder_out_embed_dim", None) not in (None, with_flags(preset, args).embed_dim):
        raise ConvnmtError(
            "The fast architecture's output layer is its embedding table, so leave out --decoder-out-embed-dim."
        )

"""Registers the architectures, with one flag for each field of their configs."""

from __future__ import annotations

from argparse import ArgumentParser
from dataclasses import asdict, fields, replace
from functools import partial
from typing import Any, TypeVar

from fairseq.data import Dictionary
from fairseq.models import FairseqEncoderDecoderModel, register_model, register_model_architecture

from convnmt_plugin.nn.builder import build, hidden_matrices
from convnmt_plugin.nn.config import PRESETS, FastConfig, ModelConfig, TowerConfig, Vocabularies, flag_of
from convnmt_plugin.registry.adapters import DecoderAdapter, EncoderAdapter
from convnmt_plugin.registry.optimizer import MATRIX_GROUP

Config = TypeVar("Config", bound=TowerConfig)


def add_flags(parser: ArgumentParser, config: TowerConfig) -> None:
    for each in fields(config):
        about = each.metadata
        parser.add_argument(flag_of(each.name), type=type(each.default), choices=about["choices"], help=about["help"])


def with_flags(preset: Config, args: Any) -> Config:
    """`preset`, changed by those of its fields that `args` sets."""
    given = {each.name: getattr(args, each.name, None) for each in fields(preset)}
    return replace(preset, **{name: value for name, value in given.items() if value is not None})


@register_model("conv_encoder_gru")
class ConvEncoderModel(FairseqEncoderDecoderModel):
    """Two convolutional towers and a recurrent attention decoder (Gehring et al., ACL 2017)."""

    defaults = PRESETS["conv_encoder_gru"]

    def __init__(self, config: TowerConfig, source: Dictionary, target: Dictionary) -> None:
        encoder, decoder = build(config, Vocabularies(len(source), len(target), source == target, source.pad()))
        for matrix in hidden_matrices(encoder, decoder):
            matrix.param_group = MATRIX_GROUP  # type: ignore[attr-defined]
        super().__init__(EncoderAdapter(source, encoder), DecoderAdapter(target, decoder))

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        add_flags(parser, cls.defaults)

    @classmethod
    def build_model(cls, args: Any, task: Any) -> ConvEncoderModel:
        return cls(with_flags(cls.defaults, args), task.source_dictionary, task.target_dictionary)


@register_model("conv_encoder_gru_fast")
class FastModel(ConvEncoderModel):
    """The same towers and decoder, tuned for quality per CPU-minute."""

    defaults = PRESETS["conv_encoder_gru_fast"]


def fill_in(preset: TowerConfig, args: Any) -> None:
    """Write every setting into `args`, so that a checkpoint never depends on a later release's defaults."""
    for name, value in asdict(with_flags(preset, args)).items():
        setattr(args, name, value)


for _name, _preset in PRESETS.items():
    _model = {ModelConfig: "conv_encoder_gru", FastConfig: "conv_encoder_gru_fast"}[type(_preset)]
    register_model_architecture(_model, _name)(partial(fill_in, _preset))

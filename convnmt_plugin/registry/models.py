"""Registers the translation architectures with fairseq."""

from __future__ import annotations

from argparse import ArgumentParser
from functools import partial
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoderDecoderModel, register_model, register_model_architecture
from torch import Tensor, nn

from convnmt_plugin.nn.builder import build, hidden_matrices, source_tables
from convnmt_plugin.nn.config import PRESETS, FastConfig, ModelConfig, TowerConfig, Vocabularies
from convnmt_plugin.nn.convolution import ScaledGradient, StoredLarger
from convnmt_plugin.registry.adapters import DecoderAdapter, EncoderAdapter
from convnmt_plugin.registry.dictionaries import note_dictionaries
from convnmt_plugin.registry.flags import add_encoder_flags, add_flags, add_stock_flags, fill_in_translator, with_flags
from convnmt_plugin.registry.optimizer import MATRIX_GROUP
from convnmt_plugin.registry.saturation import SaturationWatch
from convnmt_plugin.registry.word_vectors import load_word_vectors
from convnmt_plugin.system.errors import ConvnmtError

SCALING_KEY = "convolutions_stored_larger"
FAIRSEQ_LENGTH_LIMIT = 1024


@register_model("conv_encoder_gru")
class ConvEncoderModel(FairseqEncoderDecoderModel):
    """Two convolutional towers and a recurrent attention decoder (Gehring et al., ACL 2017)."""

    defaults = PRESETS["conv_encoder_gru"]

    def __init__(self, config: TowerConfig, source: Dictionary, target: Dictionary) -> None:
        encoder, decoder = build(config, Vocabularies(len(source), len(target), source == target, source.pad()))
        for matrix in hidden_matrices(encoder, decoder):
            matrix.param_group = MATRIX_GROUP  # type: ignore[attr-defined]
        super().__init__(EncoderAdapter(source, encoder), DecoderAdapter(target, decoder))
        self.saturation = SaturationWatch(encoder, decoder)
        self.assumed_scaling = getattr(config, "conv_scaling", None)
        if isinstance(config, ModelConfig):
            self.register_buffer(SCALING_KEY, torch.tensor([float(config.conv_scaling == "stored")]))

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        """Add our flags and the stock ones to fairseq-train."""
        add_flags(parser, cls.defaults)
        add_stock_flags(parser, cls.defaults)
        add_encoder_flags(parser)
        parser.set_defaults(keeps_length_limits=True)  # Checkpoints from before this setting have no limits.

    @classmethod
    def build_model(cls, args: Any, task: Any) -> ConvEncoderModel:
        """Build the model that fairseq-train's flags, or a checkpoint's copy of them, describe."""
        source, target = task.source_dictionary, task.target_dictionary
        if getattr(args, "share_all_embeddings", False) and source != target:
            raise ConvnmtError("--share-all-embeddings needs data from fairseq-preprocess --joined-dictionary.")
        note_dictionaries(args, source, target)
        model = cls(with_flags(cls.defaults, args), source, target)
        model.assumed_scaling = getattr(args, "assumed_conv_scaling", model.assumed_scaling)
        model._load_word_vectors(args)
        if getattr(args, "keeps_length_limits", False):
            model._keep_length_limits(args)
        return model

    def _load_word_vectors(self, args: Any) -> None:
        paths = {side: getattr(args, f"{side}_embed_path", None) for side in ("encoder", "decoder")}
        tables = {"encoder": source_tables(self.encoder.net), "decoder": [self.decoder.net.T]}
        if paths["encoder"] and not tables["encoder"]:
            raise ConvnmtError("This encoder has no table of words that we know, so leave out --encoder-embed-path.")
        is_one_table = any(table.weight is self.decoder.net.T.weight for table in tables["encoder"])
        if is_one_table and all(paths.values()) and paths["encoder"] != paths["decoder"]:
            raise ConvnmtError("Both sides share one table here, so pass one file of vectors as --encoder-embed-path.")
        for side, path in paths.items():
            if path:
                load_word_vectors(path, getattr(self, side).dictionary, tables[side])
                setattr(args, f"{side}_embed_path", None)  # so that checkpoints load without the file

    def _keep_length_limits(self, args: Any) -> None:
        """As a stock model does, refuse sentences beyond the limits that training was given, if it lowered them."""
        for part, name in ((self.encoder, "max_source_positions"), (self.decoder, "max_target_positions")):
            limit = getattr(args, name, None) or FAIRSEQ_LENGTH_LIMIT
            if limit < FAIRSEQ_LENGTH_LIMIT:
                part.max_length = min(part.max_length, limit)

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """Rescale the convolutions of a checkpoint that stores them in the other way, as after a change of optimiser.

        Both ways give a stored parameter the same gradient, so an optimiser's saved state stays right.
        """
        super().upgrade_state_dict_named(state_dict, name)
        if not hasattr(self, SCALING_KEY):
            return
        prefix = f"{name}." if name else ""
        wanted = getattr(self, SCALING_KEY)
        saved = state_dict.get(prefix + SCALING_KEY, self.assumed_scaling == "stored")
        state_dict[prefix + SCALING_KEY] = wanted.clone()
        exponent = (float(wanted) - float(saved)) / 2
        for path, module in self.named_modules():
            if exponent and isinstance(module, (StoredLarger, ScaledGradient)):
                for key in state_dict.keys() & {f"{prefix}{path}.weight", f"{prefix}{path}.bias"}:
                    state_dict[key] = state_dict[key] * len(module.bias) ** exponent

    def set_num_updates(self, num_updates: int) -> None:
        """fairseq's trainer calls this between updates."""
        super().set_num_updates(num_updates)
        self.saturation.before_update(num_updates)

    def make_generation_fast_(
        self, retain_dropout: bool = False, retain_dropout_modules: Any = None, **options: Any
    ) -> None:
        """Fix the model in evaluation mode, but for the dropout that `--retain-dropout` keeps on."""
        super().make_generation_fast_(
            retain_dropout=retain_dropout, retain_dropout_modules=retain_dropout_modules, **options
        )
        if not retain_dropout:
            return
        sides = [side for side in ("encoder", "decoder") if side in str(retain_dropout_modules or side).lower()]
        if not sides:
            raise ConvnmtError("For this model, --retain-dropout-modules takes encoder or decoder.")
        for side in sides:
            for module in getattr(self, side).modules():
                if isinstance(module, nn.Dropout):
                    module.train()


@register_model("conv_encoder_gru_fast")
class FastModel(ConvEncoderModel):
    """The same towers and decoder, tuned for quality per CPU-minute."""

    defaults = PRESETS["conv_encoder_gru_fast"]


for _name, _preset in PRESETS.items():
    _model = {ModelConfig: "conv_encoder_gru", FastConfig: "conv_encoder_gru_fast"}[type(_preset)]
    register_model_architecture(_model, _name)(partial(fill_in_translator, _preset))

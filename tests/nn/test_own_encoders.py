"""A registered encoder has settings of its own, runs in both architectures, and can be checked against the contract."""

from argparse import Namespace

import pytest
import torch
from torch import nn

from convnmt_plugin import ConvnmtError
from convnmt_plugin.nn import encoder_options, encoders
from convnmt_plugin.nn.builder import build, source_tables
from convnmt_plugin.nn.config import PRESETS, Vocabularies, option
from convnmt_plugin.nn.contract import Memory
from convnmt_plugin.nn.encoder_check import check_encoder
from convnmt_plugin.nn.encoder_options import config_of
from convnmt_plugin.nn.encoders import BUILT_IN_ENCODERS, EmbeddingEncoder, register_encoder
from convnmt_plugin.registry.flags import fill_in_translator

SMALL = {"embed_dim": 8, "hidden_dim": 12}
FAULTS = {
    "must return a Memory": lambda net, e, padding: (e, e, padding),
    r"keys must be \[B, S, embed_dim\]": lambda net, e, padding: Memory(e.transpose(0, 1), e, padding),
    "values must be finite": lambda net, e, padding: Memory(e, e.masked_fill(padding[..., None], torch.nan), padding),
    "True at padding": lambda net, e, padding: Memory(e, e, ~padding),
    "a bool tensor": lambda net, e, padding: Memory(e, e, padding.float()),
    "dropout is left on": lambda net, e, padding: Memory(nn.functional.dropout(e), e, padding),
    "other sentences of its batch": lambda net, e, padding: Memory(e + e.mean(0), e, padding),
    "padding on the right": lambda net, e, padding: Memory(net.conv(e.mT).mT, e, padding),
    "padding on the left": lambda net, e, padding: Memory(e, e.cumsum(1), padding),
}


@pytest.fixture(autouse=True)
def registered_only_here():
    yield
    for name in [name for name in encoders.ENCODERS if name.startswith("trial")]:
        del encoders.ENCODERS[name]
        encoder_options.OPTIONS.pop(name, None)
    encoder_options._class_with_options.cache_clear()


@pytest.mark.parametrize("name", sorted(BUILT_IN_ENCODERS))
def test_our_encoders_keep_the_contract(name):
    assert check_encoder(name, **SMALL, rnn_layers=2) is None


@pytest.mark.parametrize("fault", FAULTS)
def test_each_broken_rule_is_named(fault):
    @register_encoder("trial")
    class Broken(EmbeddingEncoder):
        def __init__(self, config, words):
            super().__init__(config, words)
            self.conv = nn.Conv1d(config.embed_dim, config.embed_dim, 3, padding=1)

        encode = FAULTS[fault]

    with pytest.raises(ConvnmtError, match=fault):
        check_encoder("trial", **SMALL)


@pytest.mark.parametrize("name", sorted(BUILT_IN_ENCODERS))
def test_in_the_fast_architecture_every_encoder_shares_the_one_table_and_takes_any_length(name):
    encoder, decoder = build(
        config_of("conv_encoder_gru_fast", SMALL | {"encoder_type": name}), Vocabularies(9, 9, True)
    )
    assert {id(table.weight) for table in source_tables(encoder)} == {id(decoder.T.weight)}
    assert encoder.max_length > 1100 == encoder(torch.full((1, 1100), 5)).keys.size(1)


@pytest.mark.parametrize("architecture", ["conv_encoder_gru", "conv_encoder_gru_fast"])
def test_an_encoders_own_setting_is_filled_in_checked_and_handed_to_it(architecture):
    seen = []

    @register_encoder("trial", heads=option(2, "heads", least=1), gated=option(False, "a switch"))
    def trial(config, words):
        seen.append((config.heads, config.gated))
        return encoders.Pooling(config, words)

    args = Namespace(encoder_type="trial", gated=True)
    fill_in_translator(PRESETS[architecture], args)
    assert args.heads == 2
    build(config_of(architecture, {"encoder_type": "trial", "heads": 4, **SMALL}), Vocabularies(9, 9))
    assert seen == [(4, False)]
    with pytest.raises(ConvnmtError, match="--heads must be at least 1"):
        fill_in_translator(PRESETS[architecture], Namespace(encoder_type="trial", heads=0))
    with pytest.raises(ConvnmtError, match="--heads is a flag of --encoder-type trial"):
        fill_in_translator(PRESETS[architecture], Namespace(heads=3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dropout": option(0.1, "")}, "exists already"),
        ({"heads": 2}, "Declare heads"),
        ({"on": option(True, "")}, "switch"),
    ],
)
def test_a_setting_that_cannot_be_a_flag_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        register_encoder("trial", **options)(encoders.Pooling)

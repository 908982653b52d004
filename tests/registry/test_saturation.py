"""The training log says when the attention is stuck."""

import pytest
import torch
from helpers import tiny_model

from convnmt_plugin.registry.saturation import CHECK_EVERY, STUCK_CHECKS


@pytest.mark.parametrize(
    ("stuck", "length", "warnings"),
    [
        ([True] * (STUCK_CHECKS + 2), 8, 1),
        ([True] * (STUCK_CHECKS + 2), 2, 0),
        ([True] * (STUCK_CHECKS - 1) + [False, True, True], 8, 0),
    ],
)
def test_attention_that_stays_on_one_token_of_long_sentences_is_reported_once(stuck, length, warnings, caplog):
    torch.manual_seed(0)
    model = tiny_model("conv_encoder_gru", encoder_type="bilstm", dropout=0.0).train()
    sources, inputs = torch.randint(4, 12, (2, 6, length))
    for check, is_stuck in enumerate(stuck):
        model.decoder.net.W_d.bias.data.fill_(1e7 * is_stuck)  # Every query is then the same, and very long.
        model.set_num_updates(check * CHECK_EVERY)
        model(sources, None, inputs)
    assert caplog.text.count("attention is stuck") == warnings

"""--cpu-bf16, which must be right also on the CPUs where it is slow."""

import pytest
import torch
from helpers import TINY_FAST, fairseq, state_of, tiny_model

from convnmt_plugin.nn.fused.library import SWITCH
from convnmt_plugin.nn.losses import smoothed_cross_entropy


@pytest.mark.parametrize("architecture", ["conv_encoder_gru", "conv_encoder_gru_fast", "conv_encoder_gru_wmt_en_de"])
def test_gradients_are_near_those_in_float32(architecture):
    model = tiny_model(architecture)
    sources, inputs, targets = torch.randint(4, 20, (3, 8, 6))

    def gradient(in_bf16):
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
            features, extra = model(sources, None, inputs, features_only=True)
            loss, _ = smoothed_cross_entropy(features.flatten(0, 1), extra["output_layer"], targets.flatten(), 0.1)
        assert loss.dtype == torch.float32
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(model.parameters()))])

    exact, rounded = gradient(False), gradient(True)
    assert 1e-4 < (exact - rounded).norm() / exact.norm() < 0.1


def test_it_trains_and_saves_float32(data, tmp_path):
    flags = "--arch conv_encoder_gru_fast --task convnmt_translation --cpu-bf16 yes --optimizer convnmt_muon --lr 1e-2"
    flags += " --criterion convnmt_cross_entropy --max-tokens 100 --max-update 40"
    assert "are in bfloat16" in fairseq("train", data, *flags.split(), *TINY_FAST, "--save-dir", tmp_path)
    state = state_of(tmp_path / "checkpoint_best.pt")
    assert state["extra_state"]["val_loss"] < 5
    assert {weight.dtype for weight in state["model"].values()} == {torch.float32}


@pytest.mark.parametrize(("width", "hidden"), [(36, 41), (35, 41)])
def test_bfloat16_at_odd_widths_reads_no_uninitialised_memory(width, hidden, monkeypatch):
    monkeypatch.setenv(SWITCH, "none")
    model = tiny_model("conv_encoder_gru_fast", embed_dim=width, hidden_dim=hidden)
    torch.use_deterministic_algorithms(True)  # which fills every new tensor with NaN
    try:
        with torch.autocast("cpu", torch.bfloat16):
            logits, _ = model(torch.randint(4, 20, (33, 9)), None, torch.randint(4, 20, (33, 7)))
        logits.float().sin().sum().backward()
    finally:
        torch.use_deterministic_algorithms(False)
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())

"""The training kernels compute what the PyTorch modules do, in each instruction set that this CPU has."""

import platform
import random
import sys

import pytest
import torch
from helpers import tiny_model

from convnmt_plugin.nn import precision
from convnmt_plugin.nn.contract import OutputLayer
from convnmt_plugin.nn.convolution import Convolution
from convnmt_plugin.nn.fast import FeedForward
from convnmt_plugin.nn.fused import library
from convnmt_plugin.nn.fused.linear import linear_gradients, product
from convnmt_plugin.nn.fused.muon import orthogonalize_all
from convnmt_plugin.nn.losses import sample_words, smoothed_cross_entropy
from convnmt_plugin.nn.muon import NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS, orthogonalize
from convnmt_plugin.nn.towers import PreNormLayer

if (sys.platform, platform.machine()) != ("linux", "x86_64"):
    pytest.skip("The training kernels are for Linux on x86-64.", allow_module_level=True)
NEEDS = {"avx2": "avx2", "avx512": "avx512vl", "zen": "avx512_bf16", "amx": "amx_bf16"}
IN_BF16 = {"zen", "amx"}
with open("/proc/cpuinfo") as info:
    FEATURES = set(info.read().split())
if not torch.cpu._init_amx():  # A sandbox may list AMX, and forbid it.
    FEATURES.discard("amx_bf16")
if "AuthenticAMD" not in FEATURES:
    FEATURES.discard("avx512_bf16")
NAMES = [name for name, feature in NEEDS.items() if feature in FEATURES]
PAD = 1


@pytest.fixture(params=NAMES)
def name(request, monkeypatch):
    """Make every float32 layer use one library, whatever its precision."""
    assert library.load(request.param), "The kernels were not built."
    monkeypatch.setattr(library, "FLOAT32_LIBRARIES", dict.fromkeys(library.FLOAT32_LIBRARIES, request.param))
    threads = torch.get_num_threads()
    yield request.param
    torch.set_num_threads(threads)


def error(found, wanted, floor=1e-4):
    return float((found - wanted).norm() / (wanted.norm() + floor))


def in_pytorch(job):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(library.SWITCH, "none")
        return job()


@pytest.mark.parametrize("seed", range(12))
def test_products_of_any_shape_and_layout(name, seed):
    chance = random.Random(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(chance.randint(1, 3))
    m, k, n = (chance.choice([1, 2, 31, 32, 33, chance.randint(1, 700)]) for _ in range(3))

    def factor(rows, columns):
        """Its numbers are exact in bfloat16, and NaNs lie beside them."""
        is_transposed = chance.random() < 0.5
        shape = (columns, rows) if is_transposed else (rows, columns)
        inner = torch.full([size + 2 for size in shape], torch.nan)[1:-1, 1:-1].copy_(torch.randn(shape).bfloat16())
        return inner.T if is_transposed else inner

    a, b, start = factor(m, k), factor(k, n), chance.choice([None, torch.randn(n), torch.randn(m, n)])
    assert error(product(library.load(name), a, b, start), a @ b + (0 if start is None else start)) < 1e-5
    x, d_y = a.contiguous(), factor(m, n).contiguous()
    d_weight, d_bias = linear_gradients(library.load(name), x, d_y)
    assert max(error(d_weight, d_y.T @ x), error(d_bias, d_y.sum(0))) < 1e-5


@pytest.mark.parametrize("seed", range(12))
def test_a_convolution_of_any_shape_ignores_padding_and_its_neighbours(name, seed):
    chance = random.Random(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(chance.randint(1, 3))
    B, S, d = chance.choice([1, 3, 70]), chance.choice([1, 2, 5, 17, 401]), chance.choice([1, 7, 33])
    layer = Convolution(d, [3, 3, 1, 5][seed % 4])
    padding = torch.rand(B, S) < 0.2
    u = torch.randn(B, S, d).masked_fill(padding[..., None], torch.nan).requires_grad_()
    d_out = torch.randn(B, S, d)

    def both_passes():
        out = layer(u, padding)
        return [out.detach(), *torch.autograd.grad(out, [u, *layer.parameters()], d_out)]

    errors = [error(ours, theirs) for ours, theirs in zip(both_passes(), in_pytorch(both_passes))]
    assert all(each < (0.02 if name in IN_BF16 else 1e-4) for each in errors), errors


def random_update(architecture, seed):
    """Give a function that returns the loss and the gradients of a random model on a random batch."""
    chance = random.Random(seed)
    torch.manual_seed(seed)
    sizes = {size: chance.choice([7, 32, chance.randint(8, 70)]) for size in ("embed_dim", "hidden_dim")}
    sizes["kernel_size"] = chance.choice([1, 3, 5])
    if architecture == "conv_encoder_gru_fast":
        sizes["readout_dim"] = chance.choice([0, 19, 64])
    else:
        sizes |= {"decoder_cell": ["gru", "lstm"][seed // 2 % 2], "bptt_steps": chance.choice([0, 3])}
    model = tiny_model(architecture, dropout=0.0, **sizes).train()
    scale = 1 if architecture == "conv_encoder_gru_fast" else 0.3  # Without norms, large weights magnify all rounding.
    for parameter in model.parameters():
        parameter.data = scale * (parameter.data + 0.05 * torch.randn_like(parameter))
    sentences, S, T = chance.choice([1, 7, 150]), chance.randint(1, 12), chance.randint(1, 12)
    sources, (inputs, targets) = torch.randint(4, 20, (sentences, S)), torch.randint(4, 12, (2, sentences, T))
    padding = torch.arange(S) > torch.randint(S, (sentences, 1))
    sources[padding.flip(1) if seed % 2 else padding] = PAD
    words, stands_for = sample_words(targets.flatten(), 20, 5)

    def update():
        features, extra = model(sources, None, inputs, features_only=True, words=words, stands_for=stands_for)
        places = torch.searchsorted(words, targets.flatten())
        loss, nll = smoothed_cross_entropy(features.flatten(0, 1), extra["output_layer"], places, 0.1)
        total = loss / 2 + extra["attn"][0].square().sum()
        return [loss.detach(), nll, *torch.autograd.grad(total, list(model.parameters()))]

    return update


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("architecture", ["conv_encoder_gru_fast", "conv_encoder_gru", "conv_encoder_gru_iwslt_de_en"])
def test_a_whole_model_has_the_loss_and_gradients_of_pytorch(name, architecture, seed):
    update = random_update(architecture, seed)
    torch.set_num_threads(1 + seed % 3)
    torch.use_deterministic_algorithms(True)  # which fills every new tensor with NaN
    try:
        found = update()
    finally:
        torch.use_deterministic_algorithms(False)
    wanted = in_pytorch(update)
    floor = max(gradient.norm() for gradient in wanted[2:]) / 100  # Some gradients are 0 but for rounding.
    errors = [error(ours, theirs, floor) for ours, theirs in zip(found, wanted)]
    assert all(each < (0.1 if name in IN_BF16 else 1e-3) for each in errors), errors
    assert any(errors), "The kernels did not run."
    assert all(torch.equal(first, second) for first, second in zip(found, update()))


@pytest.mark.parametrize("has_down", [False, True])
def test_dropout_has_its_rate_and_the_same_mask_in_both_passes(name, has_down):
    torch.manual_seed(0)
    layer = FeedForward(24, 40, 0.25) if has_down else PreNormLayer(24, 3, 0.25)
    u, d_out = torch.randn(90, 11, 24, requires_grad=True), torch.randn(90, 11, 24)
    arguments = (u,) if has_down else (u, torch.zeros(90, 11, dtype=torch.bool))
    found = layer(*arguments)
    kept = found.ne(u)
    assert kept.float().mean() == pytest.approx(0.75, abs=0.02)
    assert layer(*arguments).ne(u).eq(kept).float().mean() == pytest.approx(0.625, abs=0.02)
    wanted = u + (in_pytorch(lambda: layer.eval()(*arguments)) - u) * kept / 0.75
    gradients = (torch.autograd.grad(out, [u, *layer.parameters()], d_out) for out in (found, wanted))
    assert all(error(ours, theirs) < (0.02 if name in IN_BF16 else 1e-4) for ours, theirs in zip(*gradients))


def test_a_nan_reaches_the_loss_and_a_wrong_target_is_refused(name):
    output, features = OutputLayer(torch.ones(9, 4, requires_grad=True), torch.zeros(9)), torch.ones(3, 4)
    with pytest.raises(IndexError, match="outside"):
        smoothed_cross_entropy(features, output, torch.tensor([0, 9, 1]), 0.1)
    output.bias[5] = torch.nan
    assert smoothed_cross_entropy(features, output, torch.tensor([0, 8, 1]), 0.1)[0].isnan()


def test_muons_updates_through_the_kernels_are_those_of_pytorch(name):
    torch.manual_seed(0)
    torch.set_num_threads(2)
    shapes = [(40, 130), (130, 40), (64, 64), (1, 9), (9, 1), (20, 600)]
    gradients = [torch.randn(shape) * torch.logspace(0, -2, shape[1]) for shape in shapes]
    found = orthogonalize_all(library.load(name), gradients, NEWTON_SCHULZ_STEPS, NEWTON_SCHULZ)
    for update, gradient in zip(found, gradients):
        assert error(update, orthogonalize(gradient)) < (0.08 if name in IN_BF16 else 1e-3)


def test_bfloat16_is_chosen_by_the_cpu_and_not_by_a_clock():
    assert precision.bf16_is_faster() == bool(IN_BF16.intersection(NAMES))

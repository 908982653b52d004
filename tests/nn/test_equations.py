"""Each model against the equations, and each rule of training against a value worked out by other means."""

import equations as eq
import numpy as np
import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import label_smoothed_nll_loss
from helpers import tiny_model

from convnmt_plugin import ConvnmtError
from convnmt_plugin.nn import losses
from convnmt_plugin.nn.builder import build, hidden_matrices
from convnmt_plugin.nn.config import PRESETS, FastConfig, ModelConfig, Vocabularies
from convnmt_plugin.nn.contract import OutputLayer
from convnmt_plugin.nn.dropout import Dropout
from convnmt_plugin.nn.muon import Muon

X, Y = [5, 9, 4, 17, 8, 11, 2], [2, 7, 13, 6]
PAPER = "conv_encoder_gru_wmt_en_de"


def probabilities(model):
    return model(torch.tensor([X]), None, torch.tensor([Y]))[0][0].softmax(1).detach().numpy()


def memory(**changes):
    model = tiny_model(PAPER, **changes)
    keys, values, _ = model.encoder(torch.tensor([X]))
    return eq.weights_of(model), keys[0].detach().numpy(), values[0].detach().numpy()


def close(mine, expected):
    np.testing.assert_allclose(mine, expected, atol=2e-5)


@pytest.mark.parametrize(("changes", "s"), [({}, 6**-0.5), ({"kernel_size": 5, "attention_scale": 1.0}, 1)])
def test_base_architecture(changes, s):
    model = tiny_model(**changes)
    w = eq.weights_of(model)
    z = eq.tower(w, "encoder.cnn_a", eq.embed(w, "encoder.embed", X), [1, 1, 1], stored_larger=True)
    v = eq.tower(w, "encoder.cnn_c", eq.embed(w, "encoder.embed_c", X), [1, 1], stored_larger=True)
    close(probabilities(model), eq.decode(w, z, v, Y, s, eq.gru, 1))


def test_the_papers_model():
    model = tiny_model(PAPER, decoder_cell="lstm")
    w = eq.weights_of(model)
    e = eq.embed(w, "encoder.embed", X)
    z, v = eq.tower(w, "encoder.cnn_a", e, [1, 1, 0], False), eq.tower(w, "encoder.cnn_c", e, [1, 0], False)
    assert w["encoder.cnn_a.enter.weight"].shape == (8, 6)
    assert w["decoder.read_out.weight"].shape == (7, 10)
    close(probabilities(model), eq.decode(w, z, v, Y, 1, eq.lstm, 2))


def test_pooling():
    w, z, v = memory(encoder_type="pooling")
    e = eq.embed(w, "encoder.embed", X)
    close(z, [e[max(0, j - 2) : j + 3].sum(0) / 5 for j in range(len(X))])
    close(v, e)


@pytest.mark.parametrize("kind", ["lstm", "bilstm"])
def test_recurrent_encoders(kind):
    w, z, v = memory(encoder_type=kind)
    e = w["encoder.embed.W.weight"][X]
    read = [eq.lstm_over(w, "encoder.directions.0.lstm", e, 2)]
    if kind == "bilstm":
        read.append(eq.lstm_over(w, "encoder.directions.1.lstm", e[::-1], 2)[::-1])
    close(z, eq.linear(w, "encoder.leave", np.hstack(read)))
    close(v, z)


def test_one_tower_without_positions_or_skips():
    w, z, v = memory(encoder_type="conv_one_tower", positions="none", skips="none")
    close(z, eq.tower(w, "encoder.cnn_a", w["encoder.embed.W.weight"][X], [0, 0, 0], False))
    close(v, z)


@pytest.mark.parametrize(
    ("name", "layers"),
    [("iwslt_de_en", (6, 3, 1)), ("wmt_en_ro", (8, 4, 1)), ("wmt_en_de", (15, 5, 2)), ("wmt_en_fr", (20, 5, 2))],
)
def test_presets_have_the_papers_sizes(name, layers):
    def linear(inputs, outputs):
        return (inputs + 1) * outputs

    a, c, depth = layers
    towers = a * linear(3 * 512, 512) + linear(256, 512) + linear(512, 256) + c * linear(3 * 256, 256)
    decoder = 2 * linear(512, 256) + depth * 2 * linear(512, 3 * 512) + linear(256, 70)
    with torch.device("meta"):
        parts = build(PRESETS[f"conv_encoder_gru_{name}"], Vocabularies(90, 70))
    assert sum(p.numel() for part in parts for p in part.parameters()) == (90 + 1024 + 70) * 256 + towers + decoder


def test_initial_ranges():
    encoder, decoder = build(ModelConfig(), Vocabularies(50, 50))
    for name, parameter in [*encoder.named_parameters(), *decoder.named_parameters()]:
        used, bound = (parameter / 16, (3 * 256) ** -0.5) if ".conv." in name else (parameter, 0.05)
        assert 0.8 * bound < used.abs().max() <= bound * 1.0001, name


def gradients(model, sources=(X,), targets=(Y,)):
    model.zero_grad()
    logits = model(torch.tensor(sources), None, torch.tensor(targets))[0]
    logits.log_softmax(2)[:, :, 5].sum().backward()
    return {name: parameter.grad.clone() for name, parameter in model.named_parameters()}


@pytest.mark.parametrize("architecture", ["conv_encoder_gru", "conv_encoder_gru_fast", PAPER])
def test_every_parameter_learns_from_every_sentence(architecture):
    model = tiny_model(architecture)
    first, second = gradients(model), gradients(model, [X[::-1]])
    for name, both in gradients(model, [X, X[::-1]], [Y, Y]).items():
        shifts_all_keys_alike = name.endswith("cnn_a.leave.bias")
        assert shifts_all_keys_alike or first[name].abs().max() > 1e-6, name
        torch.testing.assert_close(both, first[name] + second[name], atol=1e-4, rtol=1e-4)


def test_dropout_spares_the_carried_state():
    """With nothing to drop in its inputs, the state must be the same in training."""
    model = tiny_model(dropout=0.9)
    decoder, encoded = model.decoder.net, model.encoder(torch.tensor([X]))
    decoder.T.weight.data.zero_()
    quiet, noisy = (
        decoder.train(on)(torch.tensor([Y]), encoded, decoder.initial_state(encoded)) for on in (False, True)
    )
    assert torch.equal(quiet.state[0], noisy.state[0])
    assert not torch.equal(quiet.features, noisy.features)


def test_only_the_convolutions_gradients_are_scaled():
    model = tiny_model(PAPER).double()
    for name, gradient in gradients(model).items():
        parameter, step = model.get_parameter(name).data, torch.randn_like(gradient) * 1e-6
        totals = []
        for sign in (1, -2):
            parameter += sign * step
            totals.append(np.log(probabilities(model)[:, 5]).sum())
        parameter += step
        factor = (8 if "cnn_a" in name else 6) ** -0.5 if ".conv." in name else 1
        assert (gradient * step).sum().item() == pytest.approx(
            factor * (totals[0] - totals[1]) / 2, rel=1e-4, abs=1e-13
        )


def test_back_propagation_is_cut_after_25_steps():
    model = tiny_model(PAPER, words=40).double()
    for last, reached in ((24, range(25)), (29, range(25, 30))):
        model.zero_grad()
        model(torch.tensor([X]), None, torch.arange(4, 34)[None])[0][0, last, 5].backward()
        assert model.decoder.net.T.weight.grad[4:].abs().sum(1).nonzero().flatten().tolist() == list(reached)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_chunked_loss_is_fairseqs(smoothing, monkeypatch):
    monkeypatch.setattr(losses, "LOGITS_AT_ONCE", 1)
    torch.manual_seed(0)
    x, weight, bias = (torch.randn(shape, requires_grad=True) for shape in ((300, 8), (50, 8), (50,)))
    y = torch.randint(50, (300,))
    mine = losses.smoothed_cross_entropy(x, OutputLayer(weight, bias), y, smoothing)
    stock = label_smoothed_nll_loss((x @ weight.T + bias).log_softmax(1), y, smoothing)
    torch.testing.assert_close(mine, stock)
    both = (torch.autograd.grad(loss[0] / 7, (x, weight, bias)) for loss in (mine, stock))
    torch.testing.assert_close(*both)


@pytest.mark.parametrize(("given", "beta2"), [({}, 0.98), ({"beta2": 0.5}, 0.5), ({"beta2": 0.999}, 0.999)])
def test_muon_orthogonalises_matrices_and_is_adam_elsewhere(given, beta2):
    torch.manual_seed(0)
    matrix, other, twin = (torch.zeros(12, 40, requires_grad=True) for _ in range(3))
    mine, adam = Muon([matrix], [other], 0.1, 0.95, 0, **given), torch.optim.Adam([twin], 0.1, (0.9, beta2))
    matrix.grad = torch.randn(12, 40) * torch.linspace(1, 5, 12)[:, None]
    for _ in range(3):
        other.grad = twin.grad = torch.randn(12, 40)
        mine.step()
        adam.step()
    torch.testing.assert_close(other, twin)
    u, _, v = torch.linalg.svd(matrix.grad, full_matrices=False)
    singular = u.T @ (-matrix.detach() / (3 * 0.1 * 0.2 * 40**0.5)) @ v.T
    assert (singular - torch.eye(12)).abs().max() < 0.35


def test_matrices_and_tables_decay_at_their_own_rates_and_vectors_do_not():
    parameters = [torch.ones(shape, requires_grad=True) for shape in ((3, 4), (5, 2), (6,))]
    for parameter in parameters:
        parameter.grad = torch.zeros_like(parameter)
    Muon(parameters[:1], parameters[1:], 0.1, 0.95, 0.4, matrix_factor=0.5, table_decay=0.3).step()
    assert [parameter.mean().item() for parameter in parameters] == pytest.approx([0.98, 0.97, 1])


def test_a_new_fast_model_favours_the_word_that_it_attends_to():
    torch.manual_seed(0)
    encoder, decoder = build(FastConfig(readout_dim=320, dropout=0.0), Vocabularies(500, 500, True, 1))
    words = torch.arange(4, 104)
    memory = encoder(words[:, None])
    features = decoder(torch.full((100, 1), 2), memory, decoder.initial_state(memory)).features
    assert decoder.output_layer().logits(features)[:, 0].argmax(1).eq(words).float().mean() > 0.8


def test_embeddings_and_the_output_layer_are_no_hidden_matrices():
    model = tiny_model()
    chosen = {id(matrix) for matrix in hidden_matrices(model.encoder.net, model.decoder.net)}
    left = {name.split(".")[-2] for name, p in model.named_parameters() if p.dim() == 2 and id(p) not in chosen}
    assert left == {"W", "P", "T", "W_o"}


@pytest.mark.parametrize("changes", [{"kernel_size": 4}, {"dropout": 1.0}, {"embed_dim": 0}, {"encoder_type": "none"}])
def test_a_bad_setting_names_its_flag(changes):
    with pytest.raises(ConvnmtError, match=next(iter(changes)).replace("_", "-")):
        tiny_model(**changes)


def test_the_fused_recurrence_has_the_plain_loops_results_and_gradients():
    model = tiny_model("conv_encoder_gru_fast").double()
    net, source, previous = model.decoder.net, torch.tensor([[1, 5, 6, 2], [7, 8, 9, 2]]), torch.tensor([[2, 4, 5]] * 2)

    def plain(memory):
        (h,), outputs, weights = net.initial_state(memory), [], []
        for g in net.T(previous).unbind(1):
            scores = (memory.keys @ net.W_d(torch.cat([h, g], 1))[..., None])[..., 0] / g.size(1) ** 0.5
            weights.append(scores.masked_fill(memory.padding, -torch.inf).softmax(1))
            c = (weights[-1][..., None] * memory.values).sum(1)
            h = net.gru(torch.cat([g, c], 1), h)
            outputs.append(net.norm(torch.tanh(net.W_r(torch.cat([h, c, g], 1)))))
        return torch.stack(outputs, 1), torch.stack(weights, 1)

    found = []
    for decode in (plain, lambda memory: net(previous, memory, net.initial_state(memory))[:2]):
        features = torch.cat(decode(model.encoder(source)), dim=2)
        found.append([features, *torch.autograd.grad(features.sin().sum(), model.parameters(), allow_unused=True)])
    torch.testing.assert_close(*found)


def test_a_sampled_softmax_estimates_the_whole_one():
    torch.manual_seed(0)
    features, targets = torch.randn(30, 8, requires_grad=True), torch.randint(50, (30,))
    output = OutputLayer(torch.randn(400, 8) / 4, torch.randn(400) / 4)

    def measured(layer, places):
        loss = losses.smoothed_cross_entropy(features, layer, places, 0.1)[0]
        return torch.cat([loss[None] / 30, torch.autograd.grad(loss, features)[0].flatten()])

    samples = [losses.sample_words(targets, 400, 100) for _ in range(100)]
    found = torch.stack([measured(output.select(*each), torch.searchsorted(each[0], targets)) for each in samples])
    torch.testing.assert_close(found.mean(0), measured(output, targets), atol=0.02, rtol=0)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(4, 50_001))
    assert dropped.eq(0).float().mean(1).tolist() == pytest.approx([0.3] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)

"""The models' equations for one sentence, in NumPy loops that share no code with the product."""

import numpy as np


def weights_of(model):
    return {name.replace(".net.", "."): value.double().numpy() for name, value in model.state_dict().items()}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


def linear(w, name, x):
    return x @ w[f"{name}.weight"].T + w[f"{name}.bias"] if f"{name}.weight" in w else x


def convolution(weight, bias, u):
    d = len(bias)
    k, out = weight.shape[1] // d, np.tile(bias, (len(u), 1))
    for j in range(len(u)):
        for tap in range(k):
            if 0 <= j + tap - k // 2 < len(u):
                out[j] += weight[:, tap * d : (tap + 1) * d] @ u[j + tap - k // 2]
    return out


def tower(w, name, e, skips, stored_larger):
    u = linear(w, f"{name}.enter", e)
    for layer, skip in enumerate(skips):
        weight, bias = (w[f"{name}.layers.{layer}.conv.{part}"] for part in ("weight", "bias"))
        divisor = np.sqrt(len(bias)) if stored_larger else 1
        u = np.tanh(convolution(weight / divisor, bias / divisor, u) + skip * u)
    return linear(w, f"{name}.leave", u)


def _sides(w, name, suffix, x, h):
    return (w[f"{name}.weight_{s}{suffix}"] @ v + w[f"{name}.bias_{s}{suffix}"] for s, v in (("ih", x), ("hh", h)))


def gru(w, name, x, state):
    (x_r, x_z, x_n), (h_r, h_z, h_n) = (np.split(side, 3) for side in _sides(w, name, "", x, state[0]))
    z = sigmoid(x_z + h_z)
    return (1 - z) * np.tanh(x_n + sigmoid(x_r + h_r) * h_n) + z * state[0], None


def lstm(w, name, x, state, suffix=""):
    i, f, g, o = np.split(sum(_sides(w, name, suffix, x, state[0])), 4)
    c = sigmoid(f) * state[1] + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def lstm_over(w, name, inputs, layers):
    for layer in range(layers):
        state, outputs = np.zeros((2, w[f"{name}.weight_hh_l0"].shape[1])), []
        for x in inputs:
            state = lstm(w, name, x, state, f"_l{layer}")
            outputs.append(state[0])
        inputs = outputs
    return np.array(inputs)


def embed(w, name, x):
    return w[f"{name}.W.weight"][x] + w[f"{name}.P.weight"][: len(x)]


def decode(w, z, v, previous, s, cell, layers):
    """The distribution of each next word."""
    states, result = [np.zeros((2, w["decoder.W_d.weight"].shape[1]))] * layers, []
    for y in previous:
        g = w["decoder.T.weight"][y]
        d = linear(w, "decoder.W_d", states[0][0]) + g
        x = np.concatenate([g, softmax(s * z @ d) @ v])
        for layer in range(layers):
            states[layer] = cell(w, f"decoder.rnn.cells.{layer}", x, states[layer])
            x = states[layer][0]
        result.append(softmax(linear(w, "decoder.W_o", linear(w, "decoder.read_out", x))))
    return np.array(result)

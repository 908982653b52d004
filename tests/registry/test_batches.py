"""What fairseq's trainer and generator rely on, for every kind of model."""

import pytest
import torch
from fairseq.data import Dictionary
from fairseq.data.language_pair_dataset import collate
from helpers import tiny_model
from hypothesis import given
from hypothesis import strategies as st
from own_encoder import Gated
from torch.utils._python_dispatch import TorchDispatchMode

from convnmt_plugin.nn.fused.library import SWITCH
from convnmt_plugin.registry.both_ways import backwards

PAPER = "conv_encoder_gru_wmt_en_de"
VARIANTS = {
    "base": ("conv_encoder_gru", {}),
    "fast": ("conv_encoder_gru_fast", {}),
    "fast, feed-forward": ("conv_encoder_gru_fast", {"readout_dim": 9}),
    "paper": (PAPER, {"decoder_cell": "lstm"}),
    **{kind: (PAPER, {"encoder_type": kind}) for kind in ("pooling", "lstm", "bilstm", "conv_one_tower", "gated")},
}
SOURCES = [[5, 9, 4, 17, 8, 11, 2], [7, 2], [12, 6, 6, 2]]
TARGETS = torch.tensor([[2, 7, 13, 6, 9], [2, 4, 4, 8, 5], [2, 19, 10, 11, 12]])


@pytest.fixture(params=VARIANTS)
def model(request):
    architecture, changes = VARIANTS[request.param]
    return tiny_model(architecture, **changes)


def padded(left=True):
    return torch.tensor([[1] * (7 - len(s)) + s if left else s + [1] * (7 - len(s)) for s in SOURCES])


def test_the_example_encoder_is_registered():
    assert isinstance(tiny_model(encoder_type="gated").encoder.net, Gated)


@pytest.mark.parametrize("left", [True, False])
def test_a_sentence_does_not_depend_on_its_batch(model, left):
    logits, extra = model(padded(left), None, TARGETS)
    assert extra["attn"][0].masked_select(padded(left).eq(1)[:, None]).eq(0).all()
    for i, source in enumerate(SOURCES):
        torch.testing.assert_close(logits[i], model(torch.tensor([source]), None, TARGETS[i, None])[0][0])


def test_steps_give_the_logits_of_teacher_forcing_as_the_beam_moves_and_shrinks(model):
    whole = model(padded(), None, TARGETS)[0]
    memory, state, rows = model.encoder(src_tokens=padded(), src_lengths=None), {}, torch.arange(3)
    for step, order in enumerate(map(torch.tensor, [[0, 1, 2], [2, 0, 0, 1], [3, 0, 1], [2, 0], [1]])):
        rows, memory = rows[order], model.encoder.reorder_encoder_out(memory, order)
        model.decoder.reorder_incremental_state_scripting(state, order)
        with torch.no_grad():
            logits = model.decoder(TARGETS[rows, : step + 1], encoder_out=memory, incremental_state=state)[0]
        torch.testing.assert_close(logits[:, -1], whole[rows, step])
        logits.div_(3)  # as the generator does


@pytest.mark.parametrize("precision", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("name", ["base", "fast", "paper"])
def test_the_mask_holds_in_half_precision(name, precision):
    model = tiny_model(VARIANTS[name][0], **VARIANTS[name][1])
    expected = model(padded(), None, TARGETS)[0]
    torch.testing.assert_close(model.to(precision)(padded(), None, TARGETS)[0].float(), expected, atol=0.15, rtol=0)


def test_nothing_makes_a_gpu_wait_for_its_host(model, monkeypatch):
    """These are the operations that copy a value back, or whose result's shape depends on values."""
    monkeypatch.setenv(SWITCH, "none")  # A GPU takes the path of PyTorch.
    seen = set()

    class Watch(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            seen.add(function.overloadpacket.__name__)
            return function(*args, **kwargs or {})

    tokens = padded()
    with Watch():
        model(tokens, None, TARGETS)[0].sum().backward()
    assert "bmm" in seen
    assert not seen & {"_local_scalar_dense", "item", "nonzero", "masked_select", "is_nonzero", "equal", "_unique2"}


@given(st.lists(st.tuples(*[st.lists(st.integers(4, 9), max_size=6)] * 2), min_size=1, max_size=5), st.booleans())
def test_a_batch_turned_around_is_the_batch_of_the_other_direction(pairs, left):
    def batch(source, target):
        sides = [[torch.tensor([*side, 2]) for side in pair] for pair in pairs]
        samples = [{"id": i, "source": pair[source], "target": pair[target]} for i, pair in enumerate(sides)]
        return collate(samples, pad_idx=1, eos_idx=2, left_pad_source=left)

    def rows(sample):
        tensors = {**sample["net_input"], "target": sample["target"]}
        return {name: tensor[sample["id"].argsort()].tolist() for name, tensor in tensors.items()}, sample["ntokens"]

    expected = batch(1, 0)
    expected["net_input"]["prev_output_tokens"][:, 0] = 0
    assert rows(backwards(batch(0, 1), Dictionary(), left)) == rows(expected)

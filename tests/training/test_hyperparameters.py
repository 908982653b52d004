"""What convnmt train chooses for itself."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from convnmt_plugin.preparation.segmentation import merges_for
from convnmt_plugin.store.model_folder import FAST
from convnmt_plugin.system import clock
from convnmt_plugin.training.fairseq_flags import expected_size
from convnmt_plugin.training.hyperparameters import SIZES, choose, tokens_in, usual_minutes
from convnmt_plugin.training.machine import Machine
from convnmt_plugin.training.run import seconds_left

LAPTOP, NIGHT = Machine(threads=4), 10 * 3600
FEW, MANY = 30_000, 50_000_000  # target subwords of 2,000 pairs and of 2 million


def test_the_four_corners():
    assert choose(FEW, 120, LAPTOP).size == choose(FEW, NIGHT, LAPTOP).size == choose(MANY, 60, LAPTOP).size == SIZES[0]
    assert choose(MANY, NIGHT, LAPTOP).size.embed_dim >= 256
    assert choose(2 * MANY, NIGHT, LAPTOP).dropout == 0 < choose(FEW, NIGHT, LAPTOP).dropout
    assert choose(FEW, NIGHT, LAPTOP).updates < 2000
    assert merges_for(2 * FEW) < merges_for(2 * MANY, tokens_in(600, LAPTOP)) < merges_for(2 * MANY)
    assert (usual_minutes(FEW, LAPTOP), usual_minutes(MANY, LAPTOP)) == (2, 60)


def test_a_longer_run_keeps_more_seconds_for_its_start_and_its_end(monkeypatch):
    monkeypatch.setattr(clock, "now", lambda: 10)
    short, long = (60 * minutes - 10 - seconds_left(minutes, began=0) for minutes in (1, 30))
    assert short < 15
    assert long > 25  # With a million pairs, they take 20.


def test_bf16_on_a_cpu_buys_epochs_and_not_size():
    plain, fast = (choose(500_000, 570, Machine(bf16=bf16, threads=2)) for bf16 in (False, True))
    assert fast.size == plain.size
    assert fast.dropout > plain.dropout
    assert fast.epochs > 1.5 * plain.epochs


def test_less_is_prepared_for_a_model_that_the_flags_or_the_architecture_make_larger():
    usual, wide = (expected_size(None, FAST, flags, 60, LAPTOP) for flags in ([], ["--embed-dim", "512", "--lr", "1"]))
    assert wide == usual._replace(embed_dim=512)
    assert tokens_in(600, LAPTOP, wide) < tokens_in(600, LAPTOP, usual) / 4
    for larger in (wide, expected_size(None, "conv_encoder_gru", [], 60, LAPTOP)):
        assert tokens_in(60, LAPTOP, larger) < tokens_in(60, LAPTOP, usual) / 3


@given(st.floats(1, 1e6), st.integers(0, 2), st.booleans(), st.integers(1, 64))
def test_a_large_corpus_is_sampled_for_the_size_that_it_will_get(seconds, gpus, bf16, threads):
    machine = Machine(gpus, bf16, threads)
    assert expected_size(None, FAST, [], seconds, machine) == choose(MANY, seconds, machine).size


def test_each_further_thread_is_expected_to_gain_less():
    speeds = [tokens_in(1, Machine(threads=threads)) for threads in range(1, 65)]
    gains = [more - fewer for fewer, more in pairwise(speeds)]
    assert gains == sorted(gains, reverse=True)
    assert gains[-1] > 0


@given(st.integers(1, 10**10), st.floats(0.1, 1e6), st.integers(0, 8))
def test_more_time_or_data_never_gives_a_smaller_model(tokens, seconds, gpus):
    chosen = choose(tokens, seconds, Machine(gpus))
    assert chosen.size <= min(
        choose(*more, Machine(gpus)).size for more in ((2 * tokens, seconds), (tokens, 2 * seconds))
    )
    assert min(chosen.batch, chosen.updates) > 0

"""These tests check that flags after -- override ours, by giving the whole command to fairseq's parser."""

from dataclasses import replace

import pytest
import torch
from fairseq import options

from convnmt_plugin.preparation.prepare import Prepared
from convnmt_plugin.registry.optimizer import MATRIX_GROUP, FairseqMuon
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.training.fairseq_flags import DECAY_SHARE, LONG_BETA2, command_of, translation_settings
from convnmt_plugin.training.machine import Machine


@pytest.fixture(autouse=True)
def outside_the_checkout(monkeypatch, tmp_path):
    """There, as in a run's folder, --user-dir names the package that is installed."""
    monkeypatch.chdir(tmp_path)


def parsed(data, flags, machine=Machine(), seconds=600, **facts):  # noqa: B008
    prepared = replace(Prepared.load(data), vocabulary=8000, **facts)
    settings = translation_settings(prepared, "conv_encoder_gru_fast", seconds, machine, None, False)
    command = command_of(settings, seconds, machine, flags.split())
    return options.parse_args_and_arch(options.get_training_parser(), command[1:])


@pytest.mark.parametrize(
    ("part", "name"),
    [
        ("lr_scheduler", "inverse_sqrt"),
        ("lr_scheduler", "fixed"),
        ("lr_scheduler", "convnmt_anneal"),
        ("lr_scheduler", "convnmt_budget"),
        ("optimizer", "adam"),
        ("criterion", "cross_entropy"),
        ("criterion", "label_smoothed_cross_entropy"),
        ("task", "translation"),
    ],
)
def test_each_part_can_be_replaced_and_the_seconds_still_count(part, name, data):
    args = parsed(data, f"--{part.replace('_', '-')}={name}")
    assert getattr(args, part) == name
    assert (3600 * args.stop_time_hours or args.budget_seconds) == pytest.approx(600, abs=0.1)
    assert bool(getattr(args, "both_ways", 0)) == (args.lr_scheduler == "convnmt_budget" and part != "task")


def test_adams_memory_reaches_the_optimiser_and_is_refused_beyond_its_range(data):
    matrix = torch.nn.Parameter(torch.zeros(2, 2))
    matrix.param_group = MATRIX_GROUP
    assert FairseqMuon(parsed(data, ""), [matrix]).optimizer.beta2 == LONG_BETA2
    with pytest.raises(ConvnmtError, match="--adam-beta2 must be"):
        FairseqMuon(parsed(data, "--adam-beta2 1"), [matrix])


def test_only_a_long_run_lowers_its_rate_early(data):
    small, large = {"target_tokens": 10**4}, {"target_tokens": 10**7}
    assert parsed(data, "", **large).decay_share == DECAY_SHARE
    for flags, facts in (("", small), ("", {**large, "seconds": 30}), ("--max-update 400", large)):
        assert parsed(data, flags, **facts).decay_share < DECAY_SHARE


def test_the_precision_can_be_chosen(data):
    def precision(*words):
        args = parsed(data, *words)
        return args.fp16, args.bf16

    assert precision("", Machine(gpus=1, bf16=True)) == (False, True)
    assert precision("--fp16", Machine(gpus=1, bf16=True)) == (True, False)
    assert precision("", Machine(gpus=1, float32=True)) == (False, False)
    assert parsed(data, "", Machine(float32=True)).cpu_bf16 == "no"

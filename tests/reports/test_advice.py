"""A run's advice tells faults of the corpus from a lack of time."""

import pytest

from convnmt_plugin.preparation.splits import BEYOND_BUDGET
from convnmt_plugin.preparation.teachers.distillation import TOO_LATE
from convnmt_plugin.reports.advice import next_steps


@pytest.mark.parametrize(
    ("reason", "advice"), [(BEYOND_BUDGET, "Raise --minutes"), (TOO_LATE, "Raise --minutes"), ("empty", "dropped.tsv")]
)
def test_only_pairs_with_a_fault_send_the_user_to_the_list_of_dropped_ones(reason, advice):
    pairs = {"pairs_read": 90_000, "pairs_kept": 50_000, "pairs_dropped": 40_000, "test_pairs": 100}
    first, _ = next_steps({**pairs, "warnings": [], "dropped": {reason: 40_000}}, [])
    assert advice in first


@pytest.mark.parametrize("has_parent", [False, True])
def test_only_a_run_without_a_parent_is_told_to_take_one(has_parent):
    pairs = {"pairs_read": 600, "pairs_kept": 600, "pairs_dropped": 0, "test_pairs": 100, "warnings": [], "dropped": {}}
    assert any("--from" in advice for advice in next_steps(pairs, [], has_parent)) != has_parent

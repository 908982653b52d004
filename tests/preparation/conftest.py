"""This fixture prepares data as the command does, but in the test's own process."""

import pytest

from convnmt_plugin.cli.corpus_options import data_options_of
from convnmt_plugin.cli.main import build_parser
from convnmt_plugin.preparation.budget import Budget
from convnmt_plugin.preparation.prepare import prepare


@pytest.fixture
def prepare_with(tmp_path):
    def prepared(*flags, src="en", tgt="de", out="data", **budget):
        words = ["prepare", "--src", src, "--tgt", tgt, "--out", tmp_path / out, *flags]
        args = build_parser().parse_args(map(str, words))
        data = prepare(data_options_of(args), args.out, teacher=args.teacher, budget=Budget(threads=1, **budget))
        counts = data.account
        assert counts.pairs_read == counts.pairs_kept + counts.pairs_held_out + counts.pairs_dropped
        assert counts.pairs_dropped == sum(counts.dropped.values())
        return data

    return prepared

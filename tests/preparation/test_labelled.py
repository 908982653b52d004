"""Labelled texts are cleaned, split and paired."""

import logging

import numpy as np
import pytest
from helpers import lines_of, write

from convnmt_plugin import ConvnmtError
from convnmt_plugin.corpus.pairs import UNNAMED_SIDES, Reading
from convnmt_plugin.preparation.embedding.labelled import is_labelled, write_labelled
from convnmt_plugin.preparation.splits import DataOptions


def table(path, sizes, more=""):
    rows = [f"{label} text {i},{label}\n" for label, size in sizes.items() for i in range(size)]
    return write(path, "text,label\n" + "".join(rows) + more)


def prepared(tmp_path, train, **options):
    (tmp_path / "data").mkdir()
    write_labelled(DataOptions(Reading(*UNNAMED_SIDES), [[train]], **options), tmp_path / "data")

    def rows(split):
        first, second = (lines_of(tmp_path / f"data/text/{split}.{side}") for side in UNNAMED_SIDES)
        return list(zip(first, second, np.load(tmp_path / f"data/{split}.labels.npy"), strict=True))

    return rows


@pytest.mark.parametrize("seed", range(5))
def test_partners_share_a_label_and_no_held_out_text_is_trained_on(seed, tmp_path):
    chance = np.random.default_rng(seed)
    sizes = {"big": 40, **{f"l{i}": int(size) for i, size in enumerate(chance.integers(1, 12, 8))}}
    rows = prepared(tmp_path, table(tmp_path / "t.csv", sizes), seed=seed, test_size=5)
    every = rows("train") + rows("valid") + rows("test")
    labels = {(text.split()[0], number) for first, second, number in every for text in (first, second)}
    assert len(labels) == len(sizes) == len({number for _, number in labels})
    train, valid, test = ({row[0] for row in rows(split)} for split in ("train", "valid", "test"))
    assert len(train | valid | test) == len(train) + len(valid) + len(test) == sum(sizes.values())
    assert (len(valid), len(test)) == (round(sum(sizes.values()) / 10), 5)
    assert {second for _, second, _ in every} <= train
    assert all(first != second or sizes[first.split()[0]] == 1 for first, second, _ in every)


def test_every_row_is_accounted_for(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    prepared(tmp_path, table(tmp_path / "t.csv", {"a": 10, "b": 11}, "a text 0,A\nb text 0,a\nnothing,\n,a\n"))
    assert "25 rows read = 18 kept + 2 held out + 5 dropped" in caplog.text
    reasons = [line.split("\t")[1] for line in lines_of(tmp_path / "data/dropped.tsv")[1:]]
    assert reasons == ["with several labels", "duplicate", "with several labels", "no label", "empty"]


def test_a_given_validation_set_is_kept_out_of_training(tmp_path, caplog):
    valid = table(tmp_path / "v.csv", {"a": 1, "new": 2})
    rows = prepared(tmp_path, table(tmp_path / "t.csv", {"a": 4, "b": 4}), valid=[[valid]])
    assert [row[0] for row in rows("valid")] == ["a text 0"]
    assert len({row[0] for row in rows("train")} - {"a text 0"}) == len({row[0] for row in rows("train")}) == 7
    assert "Left out of --valid: 2 rows" in caplog.text


@pytest.mark.parametrize(("sizes", "cause"), [({"a": 9, "b": 1}, "two labels"), ({"a": 2, "b": 2}, "a third text")])
def test_too_few_texts_are_refused(sizes, cause, tmp_path):
    with pytest.raises(ConvnmtError, match=cause):
        prepared(tmp_path, table(tmp_path / "t.csv", sizes))


def test_named_sides_are_pairs_unless_one_is_called_a_label(tmp_path):
    rows = "".join(f"question {i},answer {i % 2},{i % 2}\n" for i in range(8))
    train = [[write(tmp_path / "t.csv", f"question,answer,intent\n{rows}")]]
    assert not is_labelled(DataOptions(Reading("question", "answer"), train))
    assert is_labelled(DataOptions(Reading("question", "intent"), train))

"""A corpus is sampled to the budget and repeated by its weight, and what a sample teaches serves the rest."""

import io
import logging
import math
import shlex
import shutil

import pytest
from helpers import fairseq, lines_of, write
from hypothesis import given, settings
from hypothesis import strategies as st

from convnmt_plugin import ConvnmtError
from convnmt_plugin.corpus.pairs import Reading
from convnmt_plugin.preparation import budget, segmentation
from convnmt_plugin.preparation.budget import Budget
from convnmt_plugin.preparation.sampling import RUN, Sampler
from convnmt_plugin.preparation.splits import BEYOND_BUDGET, DataOptions, write_splits
from convnmt_plugin.system import workers
from convnmt_plugin.system.lines import read_lines


def rows(count):
    """Each pair counts as two tokens."""
    return [("part", ((str(i), "12345", "", "") for i in range(count)))]


def taken(sampler, corpus):
    return [int(row[0]) for _, own in sampler.parts(corpus) for row in own]


def numbered(folder, name, count):
    sides = {"en": f"The {name} is number", "de": f"Die Nummer von {name} ist"}
    return [write(folder / f"{name}.{c}", "".join(f"{text} {i}.\n" for i in range(count))) for c, text in sides.items()]


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(1, 6000), st.sampled_from([0.5, 1, 3])), min_size=1, max_size=3), st.integers())
def test_each_corpus_gives_a_share_by_its_weight(corpora, seed):
    sampler = Sampler(io.BytesIO(), 4000, min(weight for _, weight in corpora), seed)
    read = [sampler.read(rows(count), weight) for count, weight in corpora]
    assert sampler.rate * sum(2 * count * weight for count, weight in corpora) <= 4001
    for (count, weight), corpus in zip(corpora, read):
        own = taken(sampler, corpus)
        assert own == sorted(set(own))
        assert 0 < len(own) == sampler.count(corpus)
        assert abs(len(own) - count * min(1, sampler.rate * weight)) <= 4 * RUN


def test_the_sample_is_seeded_and_spread_over_the_whole_corpus():
    samples = []
    for seed in (1, 1, 2):
        sampler = Sampler(io.BytesIO(), 10_000, 1, seed)
        samples.append(taken(sampler, sampler.read(rows(50_000), 1)))
    assert samples[0] == samples[1] != samples[2]
    assert {row // 2500 for row in samples[0]} == set(range(20))


def test_reading_stops_at_the_deadline_only_once_there_is_enough():
    sampler = Sampler(io.BytesIO(), 1000, 1, 1)
    small, huge = (sampler.read(rows(count), 1, deadline=-math.inf) for count in (500, 10**12))
    assert (small.pairs, small.is_cut_short) == (500, False)
    assert (huge.pairs, huge.is_cut_short) == (600, True)


def test_a_fast_trainer_gets_no_more_than_the_cores_can_prepare():
    assert Budget(1e12, threads=2, minutes=10).most_tokens < Budget(1e12, threads=4, minutes=10).most_tokens < 1e9
    assert Budget(1e6, minutes=10, limits=False).most_tokens == Budget().most_tokens == math.inf


def test_what_is_beyond_the_budget_is_counted_and_said(prepare_with, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(budget, "FEWEST_TOKENS", 0)
    caplog.set_level(logging.INFO)
    files = numbered(tmp_path, "dog", 5000)
    small, large = (prepare_with("--train", *files, tokens=tokens, out=str(tokens)) for tokens in (2000, 4000))
    assert small.account.pairs_read == 5000
    assert 200 <= small.account.pairs_kept < large.account.pairs_kept < 1000
    assert f"taking {5000 - small.account.dropped[BEYOND_BUDGET]} of 5,000 pairs" in caplog.text
    assert "dropped.tsv" not in small.account.summary(tmp_path)  # It lists none of them.
    small.account.drop("empty", 1)
    assert "dropped.tsv" in small.account.summary(tmp_path)


def test_lines_that_are_out_of_step_are_found_in_a_sample(shared_data, tmp_path, monkeypatch):
    monkeypatch.setattr(budget, "FEWEST_TOKENS", 0)
    french, english = (list(read_lines(shared_data / f"wmt/newstest2013.fr-en.{code}.gz")) for code in ("fr", "en"))
    english.append(english.pop(1000))
    files = [write(tmp_path / f"a.{code}", "\n".join(side)) for code, side in (("fr", french), ("en", english))]
    with pytest.raises(ConvnmtError, match="1 line earlier"):
        write_splits(DataOptions(Reading("fr", "en"), [files]), tmp_path, Budget(15_000))


@pytest.mark.parametrize("weights", [(2.5, 1), (1, 0.4)])
def test_a_weight_repeats_its_corpus_but_not_what_is_held_out(weights, prepare_with, tmp_path):
    dogs, cats = numbered(tmp_path, "dog", 60), numbered(tmp_path, "cat", 60)
    data = prepare_with("--train", *dogs, "--weight", weights[0], "--train", *cats, "--weight", weights[1])
    text = lines_of(data.folder / "text/train.en")
    trained = [line.replace("@@ ", "").replace(" .", ".") for line in lines_of(data.folder / "subwords/train.en")]
    assert set(trained) == set(text)
    assert set(trained).isdisjoint(lines_of(data.folder / "text/valid.en"))
    for word, repeats in (("dog", 2.5), ("cat", 1)):
        assert abs(str(trained).count(word) - repeats * str(text).count(word)) <= 0.5
    assert data.target_tokens == sum(len(line.split()) + 1 for line in lines_of(data.folder / "subwords/train.de"))


@pytest.mark.parametrize(
    "flags",
    [
        "--weight 2 --train a",
        "--train a --valid b --weight 2",
        "--train a --weight 2 --weight 3",
        "--train a --weight 0",
    ],
)
def test_a_weight_that_belongs_to_no_corpus_is_refused(flags, prepare_with, capsys):
    with pytest.raises(SystemExit):
        prepare_with(*flags.split())
    assert "argument --weight" in capsys.readouterr().err


def test_fairseq_binarizes_alike_and_characters_outside_the_sample_are_known(prepare_with, tmp_path, monkeypatch):
    monkeypatch.setattr(segmentation, "FEWEST_COUNTED", 100)
    monkeypatch.setattr(segmentation, "COUNTED_FOR_A_MERGE", 0)
    odd = write(tmp_path / "odd.tsv", "en\tde\nA żółw.\tEine Ωmega.\nAlone\t\n")
    valid = write(tmp_path / "valid.tsv", "en\tde\nThe łódź.\tDie ξ.\n\tleer\n")
    folder = prepare_with(
        "--train", *numbered(tmp_path, "dog", 90), "--train", odd, "--valid", valid, "--keep-empty"
    ).folder
    known = {line.split()[0] for line in lines_of(folder / "dict.en.txt")}
    assert known >= {"ż", "ż@@", *(folder / "subwords/train.de").read_text(encoding="utf-8").split()}
    assert "ξ" not in known
    ours = {path.name: path.read_bytes() for path in folder.glob("*.*.*")}
    words = shlex.split(lines_of(folder / "commands.sh")[-1])[1:]
    theirs = shutil.copytree(folder / "subwords", tmp_path / "theirs/subwords").parent
    fairseq("preprocess", *(theirs / word if word.startswith(("subwords/", ".")) else word for word in words))
    assert len(ours) == 10
    assert ours == {path.name: path.read_bytes() for path in theirs.glob("*.*.*")}


def test_one_thread_starts_no_worker(monkeypatch):
    monkeypatch.setattr(workers, "usable_cores", lambda: 8)
    with workers.limited_to(1):
        assert list(workers.in_chunks(lambda: sum, range(100), size=1)) == list(range(100))  # A lambda cannot be sent.
    assert workers.allowed_cores() == 8

"""What a recipe decides before it trains: its files, its tokens, its batches, and the dry run."""

import importlib
import logging
import shutil
import sys
from argparse import Namespace

import pytest
from file_server import serving
from helpers import lines_of, write
from recipes import preparation, stages, tokenization
from recipes.text_folder import files_of
from recipes.tokenization import RawPair, Tokenization, tokenized
from recipes.training import batch_flags
from recipes.work import Work

from convnmt_plugin import ConvnmtError


def recipe_of(name):
    return importlib.import_module(f"{name}.run").RECIPE


@pytest.fixture
def run_recipe(monkeypatch, tmp_path, capsys):
    def run(name, *words):
        monkeypatch.setattr(sys, "argv", ["run.py", "--out", str(tmp_path / "run"), *map(str, words)])
        monkeypatch.setattr(logging.getLogger("convnmt_plugin"), "handlers", [])
        stages.main(recipe_of(name))
        return capsys.readouterr().out

    return run


def free_space(monkeypatch, size):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: Namespace(free=size))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("train.en-de.en train.en-de.de train.en-fr.en train.en-fr.fr", ["train.en-de.en train.en-de.de"]),
        ("train.de-en.de.gz train.de-en.en.gz train.en.bin", ["train.de-en.en.gz train.de-en.de.gz"]),
        ("train-a.en train-a.de train-b.en.xz train-b.de.gz", ["train-a.en train-a.de", "train-b.en.xz train-b.de.gz"]),
    ],
)
def test_each_side_is_found_by_the_last_language_in_its_name(names, expected, tmp_path):
    for name in names.split():
        write(tmp_path / name, "")
    assert [f"{source.name} {target.name}" for source, target in files_of(tmp_path, "train", ("en", "de"))] == expected


@pytest.mark.parametrize(
    ("split", "names", "cause"),
    [
        ("train", "train.en train.de train-2.de", "no train-2.en"),
        ("train", "train.en train.de train.bpe.en train.bpe.de", "Keep one"),
        ("train", "train.en train.en.gz train.de", "Keep one"),
        ("test", "test1.en test1.de test2.en test2.de", "Keep one"),
        ("valid", "dev.en dev.de", "needs valid.en and valid.de"),
    ],
)
def test_an_unclear_folder_of_text_is_refused(split, names, cause, tmp_path):
    for name in names.split():
        write(tmp_path / name, "")
    with pytest.raises(ConvnmtError, match=cause):
        files_of(tmp_path, split, ("en", "de"))


@pytest.mark.parametrize("line", ["Two men are outs@@ ide .", "▁Two ▁men ▁are ▁outs ide ."])
def test_text_in_subwords_is_refused(line, tmp_path):
    write(tmp_path / "train.en", f"A dog .\n{line}\n")
    write(tmp_path / "train.de", "Ein Hund .\nZwei Männer .\n")
    with pytest.raises(ConvnmtError, match=r"train\.en is in subwords"):
        files_of(tmp_path, "train", ("en", "de"))


def test_binarized_data_must_be_of_the_recipes_languages_and_named_as_such(run_recipe, data):
    with pytest.raises(SystemExit, match="takes en-fr data"):
        run_recipe("wmt14_en_fr", "--dry-run", "--binarized", data)
    with pytest.raises(SystemExit, match="with --binarized"):
        run_recipe("wmt14_en_fr", "--dry-run", "--text", data)


def test_one_table_for_all_words_joins_the_dictionaries(run_recipe, monkeypatch):
    free_space(monkeypatch, 1e12)
    assert "--joined-dictionary" not in run_recipe("wmt14_en_fr", "--dry-run")
    assert "--joined-dictionary" in run_recipe("wmt14_en_fr", "--dry-run", "--", "--share-all-embeddings")


def test_every_part_is_read_and_romanian_gets_one_spelling(tmp_path):
    cedillas, commas = "\u015ei \u0163ara s-a dus.", "\u0218i \u021bara s-a dus."
    for part, romanian in (("train", cedillas), ("train-2", commas), ("valid", commas), ("test", commas)):
        write(tmp_path / f"{part}.en-ro.en", "And the country went away.\n")
        write(tmp_path / f"{part}.en-ro.ro", f"{romanian}\n")
    (tmp_path / "out").mkdir()
    preparation._tokenize(Work(recipe_of("wmt16_en_ro"), Namespace(text=tmp_path, tokenized=False)), tmp_path / "out")
    assert lines_of(tmp_path / "out/train.ro") == ["\u0218i \u021bara s @-@ a dus ."] * 2
    assert lines_of(tmp_path / "out/test.reference") == [commas]
    assert tokenization.detokenize(lines_of(tmp_path / "out/train.ro")[0].split(), "ro") == commas


def test_several_workers_keep_the_order_of_the_pairs(monkeypatch):
    monkeypatch.setattr(tokenization, "PAIRS_FOR_A_WORKER", 3)
    monkeypatch.setattr(tokenization, "PAIRS_AT_ONCE", 8)
    pairs = [RawPair(f"a{i}, b", f"c{i}!", is_tokenized=False) for i in range(18)]
    expected = [(pair, [[f"a{i}", ",", "b"], [f"c{i}", "!"]]) for i, pair in enumerate(pairs)]
    assert list(tokenized(pairs, ("en", "de"), Tokenization())) == expected


@pytest.mark.parametrize(("workers", "each"), [(3, 21), (5, 13), (6, 11), (7, 9), (200, 1)])
def test_any_number_of_workers_comes_near_the_papers_batch(workers, each, capsys):
    assert batch_flags(Work(recipe_of("wmt15_en_de"), Namespace(setting="paper")), workers)[1] == str(each)
    assert f"batches of {workers * each}," in capsys.readouterr().err


@pytest.mark.parametrize("setting", ["paper", "modern"])
@pytest.mark.parametrize("name", ["iwslt14", "wmt16_en_ro", "wmt15_en_de", "wmt14_en_fr"])
def test_a_dry_run_tells_all_and_touches_nothing(name, setting, run_recipe, tmp_path, monkeypatch):
    free_space(monkeypatch, 1e12)
    with serving({}) as (address, requests):
        plan = run_recipe(name, "--dry-run", "--setting", setting, "--mirror", address)
    assert not requests
    assert not list(tmp_path.iterdir())
    for corpora in recipe_of(name).corpora().values():
        assert all(f"{address}/{each.name} " in plan for corpus in corpora for each in corpus.downloads)
    for part in [
        *(f"{stage}:" for stage in stages.STAGES),
        "$ fairseq-preprocess",
        "$ fairseq-train",
        " MB)",
        "GB free",
    ]:
        assert part in plan


def test_a_dry_run_fails_where_the_disk_is_too_small(run_recipe, monkeypatch):
    free_space(monkeypatch, 5e9)
    with pytest.raises(SystemExit, match=r"has 5\.0 GB free\. Make room"):
        run_recipe("wmt14_en_fr", "--dry-run")


def test_a_mistyped_flag_ends_the_run_before_any_download(run_recipe):
    with serving({}) as (address, requests), pytest.raises(SystemExit, match="unrecognized arguments: --max-updates"):
        run_recipe("wmt14_en_fr", "--mirror", address, "--", "--max-updates", 5)
    assert not requests

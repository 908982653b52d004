"""These tests check the table of convnmt runs."""

import json
import shutil

import pytest
from helpers import convnmt
from markdown_it import MarkdownIt

from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.system.files import read_json, write_json
from convnmt_plugin.training.comparison import compare_runs
from convnmt_plugin.training.reuse import settings_of_data


@pytest.fixture
def runs(run, tmp_path):
    """Two seeds of one setting, and a run with another rate."""
    folders = []
    for name, seed, flags, bleu in [("a", 1, [], 30), ("b", 2, [], 32), ("<c>|*d_", 1, ["--lr=0.5"], 10)]:
        folder = shutil.copytree(run, tmp_path / name, ignore=shutil.ignore_patterns("data", "checkpoints"))
        record = read_json(folder / "run.json")
        record["settings"]["seed"] = seed
        record["settings"]["fairseq_flags"] += flags
        write_json(folder / "run.json", record)
        write_json(folder / "scores.json", read_json(folder / "scores.json") | {"test BLEU": bleu})
        folders.append(name)
    return folders


def test_seeds_share_a_row_and_only_settings_that_differ_are_shown(runs, model, tmp_path):
    first, second = map(json.loads, convnmt("runs", *runs, "--json", cwd=tmp_path).stdout.splitlines())
    assert (first["runs"], first["settings"], second["settings"]) == (["a", "b"], {"--lr": "1e-2"}, {"--lr": "0.5"})
    assert first["figures"]["test BLEU"] == {"mean": 31, "spread": pytest.approx(2**0.5)}
    assert first["figures"]["valid BLEU"]["mean"] > 80
    assert second["figures"]["parameters"]["mean"] == sum(each.size for each in load_model(model).weights.values())


def test_names_stay_text_in_each_kind_of_table(runs, tmp_path):
    def table(kind):
        return convnmt("runs", *runs, "--format", kind, cwd=tmp_path).stdout

    assert "31.00 ± 1.41" in table("text")
    assert "<td>&lt;c&gt;|*d_</td>" in MarkdownIt("commonmark").enable("table").render(table("markdown"))
    assert r"*d\_" in table("latex")


def test_a_table_that_is_wider_than_the_terminal_is_turned(runs, tmp_path):
    lines = convnmt("runs", *runs, cwd=tmp_path, COLUMNS="60").stdout.splitlines()
    assert max(map(len, lines)) <= 60
    assert "test BLEU 31.00 ± 1.41 10.00" in [" ".join(line.split()) for line in lines]


def test_a_seed_that_borrows_the_data_of_a_run_shares_its_row(run, runs, tmp_path):
    record = read_json(tmp_path / "b/run.json")
    record["settings"] |= settings_of_data(run / "data") | {"seed": 2}
    write_json(tmp_path / "b/run.json", record)
    assert [row.runs for row in compare_runs([run, tmp_path / "b"])] == [[str(run), str(tmp_path / "b")]]
    assert len(compare_runs([tmp_path / "a", tmp_path / "b"])) == 2  # Nothing shows what the data of a was.


def test_a_zero_is_a_setting_and_two_spellings_of_a_number_are_one(runs, tmp_path):
    for name, merges, rate in zip(runs, [None, None, 0], ["0.01", "1e-2", ".010"]):
        record = read_json(tmp_path / name / "run.json")
        record["settings"]["merges"] = merges
        record["settings"]["fairseq_flags"] += ["--lr", rate]
        write_json(tmp_path / name / "run.json", record)
    rows = compare_runs([tmp_path / name for name in runs])
    assert [(len(row.runs), row.settings) for row in rows] == [(2, {"--merges": ""}), (1, {"--merges": "0"})]


def test_each_score_is_a_column_and_a_run_needs_no_model_folder(runs, tmp_path):
    shutil.rmtree(tmp_path / "b/model")
    write_json(tmp_path / "b/scores.json", {"valid news.fr BLEU": 12.5, "parameters": 1234})
    header, _, _, row = convnmt("runs", runs[2], "b", "--format", "markdown", cwd=tmp_path).stdout.splitlines()
    cells = {name.strip(): cell.strip() for name, cell in zip(header.split("|"), row.split("|"))}
    assert (cells["parameters"], cells["valid news.fr BLEU"], cells["test BLEU"]) == ("1,234", "12.50", "")


def test_what_is_no_finished_run_is_named(runs, tmp_path):
    (tmp_path / "a/scores.json").unlink()
    assert "a has no scores.json" in convnmt("runs", *runs, cwd=tmp_path, fails=True).stderr
    shutil.rmtree(tmp_path / "a/model")
    assert "a is not finished" in convnmt("runs", *runs, cwd=tmp_path, fails=True).stderr
    assert "has no run.json" in convnmt("runs", "b/model", cwd=tmp_path, fails=True).stderr

"""A model's card names the corpora and the teacher, also when its data was prepared beforehand."""

from pathlib import Path

import pytest
from helpers import convnmt

from convnmt_plugin.store.bundled_models import find_model
from convnmt_plugin.training.origin import Sources, note_origin_in, noted_origin, origin_of_data


@pytest.mark.parametrize("role", ["teacher", "back_translator"])
def test_prepared_data_hands_on_its_corpora_and_its_teachers_credit(tmp_path, role):
    teacher = find_model("fr-en")
    note_origin_in(tmp_path, Sources([Path("private/mono.fr")], **{role: teacher}))
    expected = noted_origin(None, Sources([Path("mono.fr")], **{role: teacher}))
    assert expected["credit"]
    assert noted_origin(None, Sources(), tmp_path) == expected
    assert noted_origin(teacher, Sources(), tmp_path)["credit"] == expected["credit"]
    assert getattr(origin_of_data(tmp_path), role) == "fr-en (bundled)"


def test_the_data_of_another_run_hands_on_that_runs_corpora(data):
    assert noted_origin(None, Sources(), data) == {"corpora": ["train.en", "train.de"]}


def test_prepare_notes_its_corpora_and_can_replace_its_own_folder(corpus, tmp_path):
    files = corpus / "train.en", corpus / "train.de"
    for _ in range(2):
        convnmt("prepare", "--src", "en", "--tgt", "de", "--train", *files, "--out", tmp_path / "prepared")
    assert origin_of_data(tmp_path / "prepared").corpora == ["train.en", "train.de"]

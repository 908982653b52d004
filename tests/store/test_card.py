"""A model's card says what the model is, hands its parent's credit on, and is never replaced once it is edited."""

import pytest
from helpers import ROOT, write
from markdown_it import MarkdownIt

from convnmt_plugin import ConvnmtError
from convnmt_plugin.store.bundled_models import bundled_folders
from convnmt_plugin.store.card import CARD, NO_CREDIT, CardScore, Origin, credit_in
from convnmt_plugin.store.encoder_folder import load_encoder, save_encoder
from convnmt_plugin.store.model_folder import card_of, count_parameters, load_model, save_model, write_card

SAMPLE = ROOT / "tests/samples/2"


@pytest.fixture
def saved(tmp_path):
    model = load_model(SAMPLE / "run/model")
    save_model(model, tmp_path / "model")
    return model


def test_both_kinds_of_folder_get_a_card(saved, tmp_path):
    card = (tmp_path / "model" / CARD).read_text(encoding="utf-8")
    assert "| en to de |" in card
    assert f"{count_parameters(saved.weights):,} parameters" in card
    save_encoder(load_encoder(SAMPLE / "encoder/model"), tmp_path / "encoder")
    assert "Vectors of 8 numbers" in (tmp_path / "encoder" / CARD).read_text(encoding="utf-8")


def test_an_edited_card_leaves_the_model_whole_and_is_not_replaced(saved, tmp_path):
    save_model(saved, tmp_path / "model")
    card = tmp_path / "model" / CARD
    write(card, card.read_text(encoding="utf-8").replace(NO_CREDIT, "Ours, under CC0."))
    assert load_model(tmp_path / "model").settings == saved.settings
    with pytest.raises(ConvnmtError, match=r"README\.md, which would be lost"):
        save_model(saved, tmp_path / "model")


def test_credit_is_handed_down_through_generations(saved, tmp_path):
    lines = ["# Mine", "| Speed | high |", "| License | MIT |", "## Credit", "By [A](a.md).", "### More", "And B."]
    card = write(tmp_path / "first.md", "\ufeff" + "\r\n".join([*lines, "## Use", "Run it."]))
    for name in ("first", "second"):
        write_card(tmp_path / "model", saved.weights, Origin(parent=name, credit=credit_in(card, name)))
        card = tmp_path / "model" / CARD
    text = card.read_text(encoding="utf-8")
    assert all(f"> > {kept}" in text for kept in ("License: MIT", "By A.", "And B."))
    assert not any(other in text for other in ("high", "Run it"))
    assert text.count(NO_CREDIT) == text.count("<!--") == 1


@pytest.mark.parametrize("name", bundled_folders())
def test_every_bundled_card_has_credit_to_hand_down(name):
    assert credit_in(card_of(bundled_folders()[name]), name)


def test_names_of_files_stay_text(saved, tmp_path):
    name = "<b>a|b</b> [x](y)\n# *c*.tsv"
    origin = Origin(parent=name, corpora=[name], scores=[CardScore(name, 3, {"BLEU": 1.0})])
    write_card(tmp_path / "model", saved.weights, origin)
    page = MarkdownIt().enable("table").render((tmp_path / "model" / CARD).read_text(encoding="utf-8"))
    assert page.count("<td>&lt;b&gt;a|b&lt;/b&gt; [x](y) # *c*.tsv</td>") == 3

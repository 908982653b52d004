"""The bundled translators reach about the scores on their cards, fit their room, and take text as people write it."""

import re

import pytest
import sacrebleu
from helpers import convnmt

from convnmt_plugin import Translator
from convnmt_plugin.preparation.parent import adapted
from convnmt_plugin.store.bundled_models import find_model
from convnmt_plugin.store.model_folder import MODELS, load_model
from convnmt_plugin.text.postprocessing import Postprocessor
from convnmt_plugin.text.preprocessing import Preprocessor
from convnmt_plugin.toolkit import read_lines


@pytest.mark.parametrize("name", ["fr-en", "en-fr"])
def test_news_is_translated_in_both_directions(name, shared_data):
    paths = (shared_data / f"wmt/newstest2013.fr-en.{code}.gz" for code in name.split("-"))
    sources, references = (list(read_lines(path))[::6] for path in paths)
    translations = Translator.load(name, threads=1).translate(sources)
    assert sacrebleu.corpus_bleu(translations, [references]).score > 22


def test_french_comes_out_in_one_spelling_and_with_its_own_separators():
    translator = Translator.load("en-fr", threads=1)
    assert translator.translate("Where is the station?") == "Où est la gare ?"
    found = translator.translate("It’s the man’s car, and it costs 1,250.5 euros.")
    assert "l'homme" in found
    assert "1 250,5" in " ".join(found.split())


def test_each_warns_of_the_others_language():
    english, french = "It has been raining all day.", "Il a plu toute la journée."
    for name, own, other in (("fr-en", french, english), ("en-fr", english, french)):
        translator = Translator.load(name, threads=1)
        assert (translator.is_foreign(own), translator.is_foreign(other)) == (False, True)


def test_the_translators_stay_under_24_mb_and_all_models_under_50():
    def size(folder):
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    assert size(find_model("fr-en")) + size(find_model("en-fr")) < 24_000_000
    assert size(MODELS) < 50_000_000


def test_another_script_is_copied_with_a_warning():
    for name in ("fr-en", "en-fr"):
        result = Translator.load(name, threads=1).results("Привет, как дела в Париже?")
        assert result.text == "Привет, как дела в Париже?"
        assert result.warnings


def test_a_french_label_has_a_space_before_its_colon():
    assert Translator.load("en-fr", threads=1).translate("Name: ").endswith(" : ")


def test_title_case_is_read_as_a_sentence_also_with_apostrophes_and_hyphens():
    translator = Translator.load("fr-en", threads=1)
    assert translator.translate("Est-ce Que J'ai Perdu Mon Chien ?") == translator.translate(
        "Est-ce que j'ai perdu mon chien ?"
    )


@pytest.mark.parametrize("marks", ["?!", "!?", "!!!", "??"])
def test_a_row_of_question_and_exclamation_marks_comes_through(marks):
    assert Translator.load("en-fr", threads=1).translate(f"You did it{marks}").endswith(f" {marks}")
    assert re.search(rf"\w{re.escape(marks)}$", Translator.load("fr-en", threads=1).translate(f"Tu es fou {marks}"))


def test_a_footnote_mark_clings_to_its_word_or_its_stop():
    text = Translator.load("en-fr", threads=1).translate("He was born in Paris[2] and died in Rome.[3][14] See [5].")
    assert all(part in text for part in ("Paris[2] ", "Rome.[3][14] ", " [5]"))


@pytest.mark.parametrize("mark", ["[note 1]", "[a]", "[12, 13]", "[3–5]", "[6]–[8]", " [...]", " (…)"])
def test_other_marks_of_notes_and_omissions_come_through_and_hide_no_sentence(mark):
    translator = Translator.load("en-fr", threads=1)
    first, second = translator.translate(["She won two prizes.", "Her husband died."])
    assert translator.translate(f"She won two prizes.{mark} Her husband died.") == f"{first}{mark} {second}"


def test_a_remark_in_brackets_hides_no_sentence():
    translator = Translator.load("en-fr", threads=1)
    second = translator.translate("Her husband died.")
    assert translator.translate("It is tall.[citation needed] Her husband died.").endswith(f"] {second}")


def test_a_parent_of_the_other_direction_gets_the_name_of_the_right_one(caplog):
    adapted(load_model(find_model("fr-en")), ("en", "fr"))
    assert "--from en-fr" in caplog.text


def test_one_translation_does_not_mix_straight_and_curly_single_quotes():
    saved = load_model(find_model("fr-en"))
    (sentence,) = Preprocessor(saved.text, saved.words, saved.codecs()[0]).preprocess("c'est 'bon'.", None, {})
    finish = Postprocessor(saved.text).postprocess
    assert finish(sentence, "it's 'good’.") == "it's 'good'."
    assert finish(sentence, "it’s ‘good’.") == "it’s ‘good’."


def test_text_in_the_target_language_gets_the_name_of_the_other_direction():
    assert "--model en-fr" in convnmt("translate", given="Where is the station, please?\n").stderr
    assert "--model" not in convnmt("translate", given="Où est la gare ?\n").stderr


@pytest.mark.parametrize("said", ["Je sais pas où il habite.", "Elle a jamais vu la mer.", "C'est pas ma faute."])
def test_a_negation_without_ne_comes_through(said):
    assert re.search(r"n't|\bnot\b|never", Translator.load("fr-en", threads=1).translate(said))


def test_a_rare_acronym_is_copied_and_a_familiar_one_translated():
    translate = Translator.load("fr-en", threads=1).translate
    assert "SNCF" in translate("La SNCF annonce une grève.")
    assert "BNP" in translate("Le rapport de la BNP est publié.")
    assert "really" in translate("Il est VRAIMENT fou.").lower()
    assert "NATO" in translate("Le rapport de l'OTAN est publié.")

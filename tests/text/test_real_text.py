"""What people paste comes through a real model."""

import re
import unicodedata

import pytest
from fixed_model import FRENCH
from helpers import convnmt, write
from hypothesis import example, given, settings
from hypothesis import strategies as st
from random_models import SIZES, random_model

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.store.model_folder import save_model
from convnmt_plugin.text.placeholders.masked import PLACEHOLDERS
from convnmt_plugin.text.repetition import without_repetition

ITEMS = ["1984", "350", "12:30", "https://exemple.fr/a_b?c=1&d=%20#e", "jean.dupont@exemple.fr", "%s", "%1$s", "%.2f"]
ITEMS += ["%(name)s", "{0}", "{name}", "{{ limit }}", "<br/>", '<a href="x > y">', "😀", "👩‍👩‍👧", "北京", "Владимир"]
ITEMS += ["Zbigniew", "@@", "<unk>", "&apos;", "my_file.txt", "/usr/bin", "Ⓐ", "cafe\u0301@exemple.fr"]
WORDS = "le chien mange une pomme et je suis très fatigué , . ! ? : « » \" ' ( ) - | Il Tom M. LE CHIEN".split()
PASTED = st.lists(st.sampled_from([*WORDS, *ITEMS, " ", " ", "\t", "\xa0", "\r", "。"]), max_size=25)
LINES = PASTED.map("".join) | PASTED.map(" ".join) | st.text(st.characters(exclude_characters="\n"))


@pytest.fixture(scope="module")
def french():
    return Translator.load(FRENCH, threads=1)


def test_straight_after_installing():
    assert convnmt("translate", given="Je suis fatigué.\n").stdout == "I'm tired.\n"


def test_a_paragraph_is_its_sentences_with_its_layout(french):
    sentences = ["Il pleut.", "Où est M. Smith ?", "Ferme la porte !"]
    one, two, three = french.translate(sentences)
    assert french.translate("\t  - {} {}  {} ".format(*sentences)) == f"\t  - {one} {two}  {three} "
    assert (
        french.translate("<p>{}</p>\r\n\r\n1. {}\t{} 😀".format(*sentences))
        == f"<p>{one}</p>\r\n\r\n1. {two}\t{three} 😀"
    )


def test_a_long_sentence_is_cut_and_not_shortened(french):
    things = {"chien": "dog", "chat": "cat", "cheval": "horse", "livre": "book", "vélo": "bi", "chapeau": "hat"}
    result = french.translate(", ".join(f"mon frère a acheté un {thing} hier" for thing in list(things) * 3) + ".")
    assert all(result.count(f" {thing}") >= 2 for thing in things.values())


@pytest.mark.parametrize("item", ITEMS)
def test_an_item_comes_through_in_its_place(french, item):
    assert re.search(rf"saw {re.escape(item)} .*garden", french.translate(f"J'ai vu {item} dans le jardin."))


def test_tags_stay_around_their_word_and_items_move_with_theirs(french):
    assert french.translate("J'ai %d chiens.") == "I have %d dogs."
    assert '"%s"' in french.translate("Je cherche le livre « %s ».")
    assert "<b>dog</b>" in french.translate("Mon <b>chien</b> est très vieux.")
    assert "<b>dog</b> %s" in french.translate("Mon <b>chien</b> %s est grand.")
    assert "%s <b>yesterday</b>" in french.translate("Il a donné %s <b>hier</b>.")
    assert french.translate("C'est la voiture de {name}.").endswith("{name}'s car.")


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text.replace("'", "’").replace(' "', " « ").replace('" ', " » "),
        lambda text: text.replace(" ", "\xa0").replace("\xa0?", "\u202f?"),
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace("è", "è\xad"),
    ],
)
def test_other_spellings_translate_alike(french, spell):
    text = 'Où l\'élève a-t-il dit "merci" à sa mère ?'
    assert french.translate(spell(text)) == french.translate(text)


def test_capitals_and_missing_full_stops(french):
    text = "Tom est très fatigué à Boston."
    usual = french.translate(text)
    assert french.translate(text.upper()) == usual.upper()
    assert french.translate(text.replace("très", "TRÈS")) == usual
    assert french.translate("le chien dort") == french.translate("Le chien dort.").lower()[:-1]


@settings(max_examples=300)
@given(st.lists(LINES, max_size=4))
@example(["\ud800", "a\u0301\u0301 ́", "Ⓟ", "... ,", "é" * 500, "<" * 300, "a ,", "1. ", "ß Ⓐ.Ⓐ"])
def test_any_text_gives_something_alone_as_in_a_batch(french, lines):
    together = french.translate(lines)
    assert together == [french.translate(line) for line in lines]
    for line, result in zip(lines, together):
        assert bool(result.strip()) == bool(line.strip())
        assert len(result.splitlines()) <= 1
        assert all(mark in line for mark in ("@@", "<unk>", "&apos;", *PLACEHOLDERS) if mark in result)


@given(st.lists(st.sampled_from(WORDS) | st.sampled_from(ITEMS), max_size=40))
def test_every_item_survives_even_a_model_that_knows_no_placeholders(french, untrained, words):
    for translator, kept in ((french, set(ITEMS) - {"Zbigniew"}), (untrained, ITEMS[3:18])):
        result = translator.translate(" ".join(words))
        assert all(result.count(item) >= words.count(item) for item in kept)


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    saved, folder = random_model(*SIZES[0]), tmp_path_factory.mktemp("untrained") / "model"
    saved.source_vocabulary[-len(WORDS) :] = WORDS
    save_model(saved, folder)
    return Translator.load(folder)


def test_loops_are_cut_unless_the_source_has_them():
    assert without_repetition([9, *[1, 2] * 9, 1, 7, 7, 7], [4, 5, 6]) == [9, 1, 2, 1, 7]
    assert without_repetition([7, 7, 7, 7, 1], [4, 4, 4, 4]) == [7, 7, 7, 7, 1]
    assert without_repetition([7, 7, 1, 2, 1, 2], [4]) == [7, 7, 1, 2, 1, 2]


def test_a_line_beyond_the_limit_is_refused_by_it():
    assert "line 2: over 1,000,000 characters" in convnmt("translate", given="a\n" + "b " * 600_000, fails=True).stderr


def test_a_glossary_forces_whole_terms_in_any_case(french):
    glossary = {"voiture": "motor car", "pomme de terre": "spud", "pomme": "Pippin", "l'eau": "H2O"}
    result = french.translate("Ma Voiture aime l’eau, la pomme de terre et les voitures.", glossary=glossary)
    assert [result.count(term) for term in glossary.values()] == [1, 1, 0, 1]
    assert "motor" not in french.translate("Ma voiture est rouge.")
    with pytest.raises(ConvnmtError, match="both sides"):
        french.translate("a", glossary={"a": ""})


@pytest.mark.parametrize("table", ["voiture\tjalopy\nchat\tmoggy\n", "English,French\njalopy,voiture\nmoggy,chat\n"])
def test_glossary_and_memory_from_files(table, french, tmp_path):
    memory = write(
        tmp_path / "m.jsonl", '{"en": "Rain. Again.", "fr": "Il pleut."}\n{"en": "Hi!", "fr": "C\'est moi. Oui."}'
    )
    flags = ["--glossary", write(tmp_path / "terms.csv", table), "--memory", memory]
    lines = convnmt(
        "translate", "--model", FRENCH, *flags, given=" C’est moi. Oui.\nIl pleut. Le chat dort.\n"
    ).stdout.splitlines()
    assert lines[0] == " Hi!"
    assert lines[1].startswith("Rain. Again. The moggy ")

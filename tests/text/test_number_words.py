"""Numbers in words from 17 to 99 keep their value between French and English."""

import pytest

from convnmt_plugin import Translator
from convnmt_plugin.text.number_words import NumberWords

PAIRS = {
    "dix-sept": "seventeen",
    "vingt et un": "twenty-one",
    "trente-deux": "thirty-two",
    "soixante": "sixty",
    "soixante-neuf": "sixty-nine",
    "quatre cent vingt": "four hundred and twenty",
    "soixante-dix": "seventy",
    "soixante et onze": "seventy-one",
    "soixante-dix-sept": "seventy-seven",
    "quatre-vingts": "eighty",
    "quatre-vingt-un": "eighty-one",
    "quatre-vingt-dix": "ninety",
    "quatre-vingt-quinze": "ninety-five",
    "quatre-vingt-dix-neuf": "ninety-nine",
    "cent quatre-vingt-quatre": "one hundred and eighty-four",
    "quatre cent soixante-douze": "four hundred and seventy-two",
}


def written(text, source, target):
    return [span.target for span in NumberWords(source, target).spans(text)]


@pytest.mark.parametrize(("french", "english"), PAIRS.items())
def test_a_number_is_spelled_in_the_other_language_however_it_was_typed(french, english):
    for typed, expected in ((str, str), (str.upper, str.upper), (lambda text: text.replace("-", " "), str)):
        assert written(typed(french), "fr", "en") == [expected(english)]
        assert written(typed(english), "en", "fr") == [expected(french)]


def test_every_such_number_comes_back_from_french():
    units = "one two three four five six seven eight nine".split()
    for start in ["", *(f"{unit} hundred and " for unit in units)]:
        for ten in "twenty thirty forty fifty sixty seventy eighty ninety".split():
            for english in [start + ten, *(f"{start}{ten}-{unit}" for unit in units)]:
                assert written(*written(english, "en", "fr"), "fr", "en") == [english]


def test_what_is_no_such_number_is_left_to_the_model():
    french = "le quatre-vingt-dix-septième, le quatre-vingtième, le vingt et unième, dix, une vingtaine, vıngt"
    assert written(french, "fr", "en") == []
    assert written("the nineties, the ninety-first, the seventy-fifth", "en", "fr") == []
    assert written("eighty one-way tickets, a seventy-five-year-old", "en", "fr") == [
        "quatre-vingts",
        "soixante-quinze",
    ]
    assert written("ninety", "en", "de") == []


def test_a_french_decade_is_one_english_word():
    text = "dans les années quatre-vingt-dix, ces dernières années vingt pays, entre soixante et quatre-vingts"
    assert written(text, "fr", "en") == ["nineties", "twenty", "sixty", "eighty"]


@pytest.mark.parametrize(("french", "english"), PAIRS.items())
def test_the_bundled_translators_keep_the_value(french, english):
    assert f" {english} " in Translator.load("fr-en").translate([f"Il y avait {french} personnes."])[0]
    assert f" {french} " in Translator.load("en-fr").translate([f"There were {english} people."])[0]

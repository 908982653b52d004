"""Numbers keep their sign, their unit and their value."""

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from convnmt_plugin.text.casing import Casing
from convnmt_plugin.text.known_words import KnownWords
from convnmt_plugin.text.numbers import NumberFinder

WORDS = KnownWords("the about costs is year old il le de et ans pèse".split(), Casing("en"))
LANGUAGES = st.sampled_from("en fr de es it pt nl ru pl sv tr ja zh_CN deu".split())


def written(text, source, target):
    return [span.target for span in NumberFinder(source, target, WORDS).spans(text)]


@pytest.mark.parametrize(
    "item",
    [
        *"-3 −3 +4 ±2 $5 -$5 US$5 C$30 #12 .5 20h30 AB-123 AF1234 6' 5%".split(),
        "60 kg",
        "55 µm",
        "130 km/h",
        "25 m²",
        "-4 °C",
    ],
)
def test_a_number_is_one_item_with_what_belongs_to_it(item):
    assert written(f"il pèse {item} et", "fr", "en") == [item]


def test_words_and_quotes_beside_a_number_stay_text():
    assert written("il a 3 ans et 2 l'an, \"le 5\" et 1990's", "fr", "en") == ["3", "2", "5", "1990"]
    assert written("the 3-year-old AB-123-CD", "en", "de") == ["3", "AB-123-CD"]


@pytest.mark.parametrize(
    ("source", "target", "text", "expected"),
    [
        ("fr", "en", "1,250 kg", "1.250 kg"),
        ("fr", "en", "-1\u202f200,50 €", "-1,200.50 €"),
        ("fr", "en", "de 10.000", "10,000"),
        ("fr", "en", "1,5kg", "1.5kg"),
        ("en", "de", "About 1,250.5", "1.250,5"),
        ("en", "de", "costs $3.50", "$3,50"),
        ("en", "fr", "is 1,000", "1\u202f000"),
        ("fr", "en", "le 13e", "13th"),
        ("fr", "en", "le 21ème", "21st"),
        ("en", "de", "the 2nd", "2."),
        ("en", "fr", "the 2nd Mayor", "2e"),
        ("en", "fr", "April 22nd,", "22"),
        ("en", "fr", "the 3rd of March", "3"),
        ("en", "fr", "May 1st", "1er"),
        ("en", "no such language", "is 1,250.5", "1,250.5"),
    ],
)
def test_a_number_is_written_as_the_target_language_does(source, target, text, expected):
    assert written(text, source, target) == [expected]


@pytest.mark.parametrize(
    ("source", "before", "number", "after"),
    [
        ("en", "version ", "2.5", ""),
        ("en", "Python ", "3.11", " is"),
        ("en", "gettext ", "0.21", ""),
        ("en", "", "v1.5", ""),
        ("en", "is ", "2.5.1", ""),
        ("en", "", "2.1", " Introduction"),
        ("en", "about ", "8.30", " pm"),
        ("fr", "le ", "192.168.100.200", ""),
        ("fr", "version ", "1.250", ""),
        ("fr", "le ", "1,2,3", ""),
        ("fr", "le ", "12.05.2020", ""),
        ("fr", "le ", "+33 612 345 678", ""),
    ],
)
def test_versions_addresses_and_lists_are_left_alone(source, before, number, after):
    assert written(before + number + after, source, "de" if source == "en" else "en") == [number]


@given(st.decimals(-(10**9), 10**9, places=3), LANGUAGES, LANGUAGES)
def test_any_amount_keeps_its_value(amount, source, target):
    def spelled(language):
        return format_decimal(amount, "#,##0.###", locale=language) + " kg"

    assert written(f"is {spelled(source)}", source, target) == [spelled(target)]

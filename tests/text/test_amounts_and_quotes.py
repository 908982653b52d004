"""An amount keeps its magnitude and its currency, quotes their spacing, and a stray script is not learned."""

from collections import Counter
from itertools import permutations

import pytest

from convnmt_plugin.preparation.profiling import alphabet_of
from convnmt_plugin.text.key_words import MAGNITUDES, KeyWords
from convnmt_plugin.text.placeholders.masked import ITEM
from convnmt_plugin.text.quotes import doubled_like, spaced_like


@pytest.mark.parametrize("size", [0, 1])
def test_a_magnitude_is_kept_only_by_the_targets_word_for_the_same_size(size):
    for source, target in permutations(MAGNITUDES, 2):
        words, text = KeyWords(source, target), f"{ITEM} {MAGNITUDES[source][size]}"
        right, wrong = MAGNITUDES[target][size], MAGNITUDES[target][1 - size]
        assert not words.lost_measures(text, f"Ⓐ {right}")
        for output in ("Ⓐ", f"Ⓐ {wrong}"):
            assert [span.target for span in words.lost_measures(text, output)] == [right], (source, target)


def test_an_afternoon_may_not_become_a_morning():
    words, source = KeyWords("en", "fr"), f"we meet at {ITEM} p.m. on Monday, and at {ITEM} pm."
    assert [source[span.start : span.end] for span in words.lost_measures(source, "à Ⓐ, et à Ⓑ.")] == ["p.m.", "pm"]
    assert not words.lost_measures(source, "à Ⓐ et Ⓑ heures du soir.")


def test_a_currency_may_be_spelled_out_but_not_changed():
    words = KeyWords("en", "fr")
    assert words.changes_currency("$2 billion", "Ⓐ milliards d'euros")
    assert not words.changes_currency("$2 billion", "Ⓐ milliards de dollars")
    assert not words.changes_currency("EUR 2 billion, or $3 billion", "Ⓐ milliards d'euros, ou Ⓑ")


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ('"I am," he said.', '"Je suis, "dit-il.', '"Je suis", dit-il.'),
        ('the "red" one', 'le" rouge" ici', 'le "rouge" ici'),
        ('"a" and "b".', '"a "et "b ".', '"a" et "b".'),
        ('the "red" one', 'le " rouge " ici', 'le " rouge " ici'),
        ('"a "b" c"', '"a "b" c"', '"a "b" c"'),
        ('the "red" one', 'l\'"orange"-ci', 'l\'"orange"-ci'),
    ],
)
def test_a_pair_of_quotes_is_spaced_alike_at_both_ends(source, output, expected):
    assert spaced_like(source, output, moves_commas=True) == expected


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ('c\'est "bon", dit-il', "it's 'good', he's saying", "it's \"good\", he's saying"),
        ('"a" et "b"', "‘a’ and 'b’", '"a" and "b"'),
        ('"a" et b', "'a' and 'b'", "'a' and 'b'"),
        ("'a' et \"b\"", "'a' and 'b'", "'a' and 'b'"),
        ('"a"', "„a“", "„a“"),
        ('les "gars"', "the boys' hats", "the boys' hats"),
    ],
)
def test_double_quotes_stay_double(source, output, expected):
    assert doubled_like(source, output) == expected


def test_a_rare_letter_is_learned_only_in_a_common_script():
    assert alphabet_of(Counter({"a": 9000, "ř": 1, "д": 2, "武": 1, ",": 500, "§": 1}), 10_000) == " ,ař"

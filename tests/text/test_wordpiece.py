"""With hashed rows, no word is the unknown token."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from convnmt_plugin.text.codec import SPECIALS, UNKNOWN
from convnmt_plugin.text.wordpiece import WordPiece, WordPieceSettings

ROWS = 500
KNOWN = [*SPECIALS, "great", "##er", "!", "🍕"]
VOCABULARY = [*KNOWN, *(f"<hashed{row}>" for row in range(ROWS))]
PIECES = WordPiece(WordPieceSettings(hashed_rows=ROWS), VOCABULARY)


@given(st.text(st.characters()))
def test_no_text_gives_a_special_token(text):
    assert all(len(SPECIALS) <= each < len(VOCABULARY) for each in PIECES.ids(text))


@pytest.mark.parametrize("other", ["🍕", "🦩", "привет", "🇫🇷", "猫", "€"])
def test_a_symbol_or_another_script_leaves_the_word_beside_it_whole(other):
    assert PIECES.ids(f"Greater{other}great!") == PIECES.ids(f"greater {other} great !")
    assert PIECES.ids(f"greater{other}")[:2] == [KNOWN.index("great"), KNOWN.index("##er")]


def test_unknown_words_differ_and_their_forms_overlap():
    words = ["🦩", "🦒", "🇫🇷", "🇷🇫", "猫", "犬", "แมว", "बिल्ली", "고양이", "x" * 200, "y" * 200]
    assert len({frozenset(PIECES.ids(word)) for word in words}) == len(words)
    assert len(set(PIECES.ids("собака")) & set(PIECES.ids("Собаки"))) == 4


def test_the_hash_stays_what_stored_models_were_made_with():
    assert PIECES.ids("猫") == [377, 330]


def test_without_hashed_rows_an_unknown_word_is_one_token():
    assert WordPiece(WordPieceSettings(), KNOWN).ids("great🦩 привет") == [UNKNOWN, UNKNOWN]


def test_more_hashed_rows_than_the_vocabulary_has_are_refused():
    with pytest.raises(ValueError, match="hashed_rows"):
        WordPiece(WordPieceSettings(hashed_rows=len(KNOWN)), KNOWN)

"""Each test that lets ordinary text skip a step must give what the step would have given."""

import random
import re

import pytest
from babel.core import get_global
from fixed_model import FRENCH

from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.text import known_words
from convnmt_plugin.text.normalization import RETIRED_CODES, STRAIGHT, Respelling, base_language, single_spaced
from convnmt_plugin.text.placeholders import patterns
from convnmt_plugin.text.preprocessing import Preprocessor
from convnmt_plugin.text.tokenizers import AT_JOINER, TokenizerSettings

WORDS = "le Le LE chien Chien CHIEN UE É l L a Tom Zorg ÉTÉ été M²² Alt".split()


def random_texts(parts, count, longest=8):
    chance = random.Random(0)
    return ["".join(chance.choices(parts, k=chance.randint(1, longest))) for _ in range(count)]


@pytest.fixture
def preprocessor():
    saved = load_model(FRENCH)
    return Preprocessor(saved.text, saved.words, saved.codecs()[0])


def test_a_plain_sentence_is_preprocessed_as_any_other(preprocessor):
    texts = random_texts([*WORDS, *"'’-.?", ", ", *" " * 8], 20_000, longest=6)
    plain = list(filter(preprocessor._is_plain, texts))
    assert len(plain) > 1000

    def preprocessed():
        return [(preprocessor.preprocess(text, None, {}), preprocessor.preprocess_pair(text, text)) for text in plain]

    quick = preprocessed()
    preprocessor._is_plain = lambda text: False
    assert quick == preprocessed()


def test_words_in_capitals_are_respelled_whichever_way_they_are_found(preprocessor, monkeypatch):
    texts = random_texts([*WORDS, *"'-2Ⓐ", *" " * 8], 3000)
    quick = list(map(preprocessor.words.usual_case, texts))
    monkeypatch.setattr(known_words, "HAS_SMALL_WORD", lambda text: False)
    assert quick == list(map(preprocessor.words.usual_case, texts))
    assert quick != texts


def test_no_code_starts_where_its_patterns_are_not_tried():
    everywhere = re.compile(patterns._any_code().pattern.removeprefix(patterns.CODE_START), re.ASCII)
    parts = [
        *"a bc D 1 www. mailto: http:// Ctrl txt () :: -> ++ .. Ⓐ".split(),
        *"-_./\\:@%$#&~=+*<>{}`(',! ",
        "x" * 50,
    ]
    found = 0
    for text in random_texts(parts, 20_000):
        spans = [code.span() for code in everywhere.finditer(text)]
        assert spans == [code.span() for code in patterns._any_code().finditer(text)]
        found += bool(spans)
    assert found > 5000


def test_joining_removes_the_joiners_and_the_spaces_beside_them():
    join = TokenizerSettings.moses("en").lossless().build().join
    for line in random_texts(["a", ".", ",", "￭", " ", " "], 3000, longest=10):
        assert join(line.split()) == AT_JOINER.sub("", " ".join(line.split()))


def test_spaces_of_every_kind_become_single():
    spaces = [character for character in map(chr, range(0x3001)) if character.isspace()]
    for text in random_texts([*spaces, *"aé" * 30, *" " * 30], 3000):
        assert single_spaced(text) == " ".join(text.split())


def test_a_respelling_replaces_just_the_characters_of_its_table():
    assert Respelling(STRAIGHT)("« L’été\xad… » é") == '"L\'été..." é'
    assert Respelling({"É": "é"})("« Été »") == "« été »"
    assert Respelling({})("« Été »") == "« Été »"


def test_a_language_has_one_base_by_any_of_its_codes():
    assert {base_language(code) for code in ("fr", "fr-CA", "FR_fr", "fra", "fre")} == {"fr"}
    assert {base_language(code) for code in ("ro", "ron", "rum", "mo")} == {"ro"}
    assert {code for code in get_global("language_aliases") if len(code) == 2} <= RETIRED_CODES

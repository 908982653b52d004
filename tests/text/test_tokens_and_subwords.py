"""Tokens and subwords, against sacremoses and subword-nmt themselves."""

import io
import os
import random
import re
import sys
from collections import Counter
from functools import cache

import pytest
from fixed_model import FRENCH
from helpers import DATA, command
from hypothesis import given, settings
from hypothesis import strategies as st
from sacremoses import MosesDetokenizer, MosesTokenizer
from subword_nmt.apply_bpe import BPE

from convnmt_plugin.system.lines import read_lines
from convnmt_plugin.text.codec import END, SPECIALS, UNKNOWN, TextCodec
from convnmt_plugin.text.moses import LETTER, SIGNS
from convnmt_plugin.text.subwords import Bpe, Words, learn_bpe
from convnmt_plugin.text.tokenizers import MOSES_LANGUAGES, Reversible, TokenizerSettings

PARTS = [*"a B s 5 é ß Я . . , , ' ' \" - ! ? : ( ) & $ … 中 ` @ \x01 \xa0 \t".split(" "), *"    "]
PARTS += ["Mr", "No", "pp", "bzw", "word", "DOT", "MULTI", "...", "l'", " ", ". ", "12"]
LINES = st.lists(st.sampled_from(PARTS), max_size=12).map("".join) | st.text()
LANGUAGES = st.sampled_from([*sorted(MOSES_LANGUAGES), "tr", "zh"])
SIMPLE = st.lists(st.sampled_from([*"a B l No Mr é Ⓐ ' ' - . ? !".split(), " ", " ", ", "]), max_size=9).map("".join)
EVERY = 1 if os.environ.get("CONVNMT_TEST_EVERY_LINE") else 25


@cache
def tools(language, escape=False, dashes=False):
    mine = TokenizerSettings.moses(language, escape=escape, split_dashes=dashes).build()
    return mine, MosesTokenizer(language), MosesDetokenizer(language)


@cache
def lossless(language):
    return TokenizerSettings.for_language(language).lossless().build()


def check(line, language, escape=False, dashes=False):
    mine, tokenizer, detokenizer = tools(language, escape, dashes)
    tokens = tokenizer.tokenize(line, dashes, escape=escape)
    assert mine.split(line) == tokens
    assert mine.join(tokens) == detokenizer.detokenize(tokens, unescape=escape)
    return tokens


@settings(max_examples=3000)
@given(LINES | SIMPLE, st.sampled_from(["en", "de", "fr", "it", "ro", "ru"]), st.booleans(), st.booleans())
def test_any_line_is_tokenised_as_by_sacremoses(line, language, escape, dashes):
    check(line, language, escape, dashes)


@pytest.mark.parametrize("language", ["en", "fr", "de", "ga"])
def test_dense_punctuation_is_split_and_joined_as_by_sacremoses(language):
    chance = random.Random(0)
    parts = [*"as B l é 5 s No ' ' ' . . , , \" „ “ ` - ( ) ? % € @-@ &amp; &bar; &".split(), " ", " ", " "]
    for _ in range(400):
        tokens = chance.choices(parts, k=chance.randint(1, 9))
        escape, dashes = chance.choices([False, True], [3, 1], k=2)
        check("".join(tokens), language, escape, dashes)
        mine, _, detokenizer = tools(language, escape, dashes)
        assert mine.join(tokens) == detokenizer.detokenize(tokens, unescape=escape)


def test_every_letter_and_sign_that_needs_no_sacremoses_is_treated_as_by_it():
    letters = re.findall(f"[{LETTER}]", "".join(map(chr, range(0x2500))))
    for letter in letters:
        check(f"so. {letter}a{letter}'{letter},5", "fr")
    for sign in SIGNS:
        check(f"so. {sign} a{sign}'a 5{sign},5 No. {sign}", "en")


@pytest.mark.parametrize("language", sorted(MOSES_LANGUAGES))
def test_abbreviations_keep_their_stop_as_in_sacremoses(language):
    words = [word for word in TokenizerSettings.moses(language).abbreviations if "." not in word]
    check(" ".join(f"{word}. 5 {word}. X" for word in words), language)


def test_news_with_quotes_and_numbers_never_waits_for_sacremoses():
    program = (
        "import sys; from convnmt_plugin import Translator; "
        "Translator.load(sys.argv[1], threads=1).translate(sys.argv[2]); print('sacremoses' in sys.modules)"
    )
    line = "« C'est l'\"affaire\" de l'an 2, dit M. Roy (p. 3)... 'Non !' »"
    assert command(sys.executable, "-c", program, FRENCH, line).stdout == "False\n"


@pytest.mark.parametrize("version", ["0.1", "0.2"])
def test_any_codes_and_vocabulary_split_words_as_in_subword_nmt(version):
    chance = random.Random(0)
    for _ in range(150):
        inner, final = ["a", "b"], ["</w>"] if version == "0.1" else ["a</w>", "b</w>"]
        merges = []
        for _ in range(12):
            left, right = chance.choice(inner), chance.choice(inner + final)
            (final if right in final else inner).append(left + right)
            merges.append(f"{left} {right}\n")
        if chance.random() < 0.5:  # A merge may then rank before those that make its halves.
            chance.shuffle(merges)
        codes = f"#version: {version}\n{''.join(merges)}"
        subwords = [f"{each}@@" for each in inner] + [each.removesuffix("</w>") for each in final]
        vocabulary = set(chance.sample(subwords, chance.randrange(len(subwords))))
        words = ["".join(chance.choices("aaabbbc", k=chance.randrange(12))) for _ in range(20)]
        assert Bpe(codes, vocabulary).split(words) == BPE(io.StringIO(codes), vocab=vocabulary).segment_tokens(words)


@pytest.mark.parametrize("folder", ["multi30k", "iwslt14", "wmt", "tatoeba", "sentences", "sts", "formats"])
def test_real_corpora_are_split_as_by_sacremoses_and_subword_nmt(folder, shared_data):
    from convnmt_plugin.corpus.sources import sources_in

    codes = learn_bpe(Counter(w for line in read_lines(DATA / "multi30k/val.de.gz") for w in line.split()), 500)
    mine, theirs, count = Bpe(codes), BPE(io.StringIO(codes)), 0
    for source in sources_in(shared_data / folder):
        language = (re.findall(r"\.(de|fr|ro)\.gz$|(fr)a\.txt", source.name) or [("en",)])[0]
        for line in list(source.lines(None))[::EVERY]:
            tokens = [token for token in check(line, "".join(language)) if len(token) <= 200]
            assert mine.split(tokens) == theirs.segment_tokens(tokens)
            count += 1
    assert count > 500


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="▁")) | st.just("a@@ b @@ @@c"))
def test_the_reversible_tokenizer_gives_any_text_back(line):
    tokenizer = Reversible()
    tokens = tokenizer.split(line)
    bpe = Bpe(learn_bpe(Counter(tokens * 2), 5))
    assert tokenizer.join(bpe.join(bpe.split(tokens))) == " ".join(line.split())


@settings(max_examples=1500)
@given(LINES | st.lists(st.sampled_from([*PARTS, *"▁ ￭ ％FFED ％ FFED @@ Ⓐ Ⓟ · » «".split()])).map("".join), LANGUAGES)
def test_a_new_models_target_is_split_and_joined_without_loss(line, language):
    tokenizer = lossless(language)
    if isinstance(tokenizer, Reversible):
        line = re.sub("[\0-\x1b▁]", " ", line)
    tokens = tokenizer.split(line)
    bpe = Bpe("#version: 0.2\na a\n")
    assert tokenizer.join(bpe.join(bpe.split(tokens))) == " ".join(line.split())


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ("ca", "L'home mira una pel·lícula i vol comprar-l'hi."),
        ("fi", "Hän asuu EU:ssa, ja vaa'an hinta nousi."),
        ("nl", "We kopen twee auto's en gaan 's avonds weg."),
        ("de", "Wie geht's dem Kind?"),
        ("el", "Σ' αγαπώ, γι' αυτό ήρθα."),
        ("en", "It's and/or, isn't it?"),
    ],
)
def test_signs_inside_words_survive_even_in_data_for_fairseq(language, line):
    tokens = TokenizerSettings.for_language(language).keeping_words().build().split(line)
    assert (
        MosesDetokenizer(language).detokenize(tokens) == lossless(language).join(lossless(language).split(line)) == line
    )


def test_a_plain_sentence_needs_no_joiner():
    assert lossless("de").split("Ja, er kommt. Gut .") == ["Ja", ",", "er", "kommt", ".", "Gut", "▁."]


def test_subwords_keep_to_the_vocabulary():
    codes = "#version: 0.2\na b\nab c</w>\n"
    assert Bpe(codes).split(["abc"]) == ["abc"]
    assert Bpe(codes, {"ab@@", "c"}).split(["abc"]) == ["ab@@", "c"]


def test_text_that_spells_a_special_token_is_only_unknown():
    side = TextCodec(TokenizerSettings("x", "none"), Words(), [*SPECIALS, "a"])
    assert list(side.chunks("a </s> <pad> a", 99)) == [[4, UNKNOWN, UNKNOWN, 4, END]]


@given(st.lists(st.sampled_from(["a", "aaa", ".", "a" * 12]), max_size=30), st.integers(2, 9))
def test_a_long_line_is_cut_and_never_shortened(words, longest):
    side = TextCodec(TokenizerSettings("x", "none"), Bpe("#version: 0.2\n"), [*SPECIALS, "a", "a@@", "."])
    chunks = list(side.chunks(" ".join(words), longest))
    assert all(1 < len(chunk) <= longest and chunk[-1] == END for chunk in chunks)
    assert side.text([i for chunk in chunks for i in chunk[:-1]]) == " ".join(words)


def test_a_cut_prefers_the_end_of_a_sentence():
    side = TextCodec(TokenizerSettings("x", "none"), Words(), [*SPECIALS, "a", "."])
    assert [side.text(chunk[:-1]) for chunk in side.chunks("a a . a a a", 6)] == ["a a .", "a a a"]

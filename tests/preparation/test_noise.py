"""Noise changes how a source is written, and never what its pair says or which placeholders it holds."""

import random
from collections import Counter

import pytest
from helpers import lines_of
from hypothesis import given
from hypothesis import strategies as st

from convnmt_plugin.preparation import noise
from convnmt_plugin.preparation.noise import Noise, kind_of
from convnmt_plugin.text.placeholders.masked import PLACEHOLDER

FRENCH = Noise("fr", {"fichier": "file", "élève": "dog"}, {"fi@@", "chier", "f@@", "chier@@"})
PAIR = "L'élève ouvre le fichier %s de www.exemple.fr/a.", "The pupil opens the file %s of www.exemple.fr/a."


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (noise.NO_STOP, (PAIR[0][:-1], PAIR[1][:-1])),
        (noise.HEADLINE, ("L'élève Ouvre le Fichier %s de www.exemple.fr/a", PAIR[1][:-1])),
        (noise.TITLE, ("L'élève Ouvre Le Fichier %s De www.exemple.fr/a.", PAIR[1])),
        (noise.UPPER, ("L'ÉLÈVE OUVRE LE FICHIER %s DE www.exemple.fr/a.", PAIR[1])),
        (noise.ONE_WORD, ("fichier", "file")),
    ],
)
def test_each_kind_changes_words_and_leaves_code(kind, expected):
    assert FRENCH.raw(kind, *PAIR, random.Random(1)) == expected


def test_a_stop_goes_only_if_both_sides_end_in_one():
    for pair in [("Il pleut.", "Does it rain?"), ("Il pleut...", "It rains...")]:
        assert FRENCH.raw(noise.NO_STOP, *pair, random.Random(1)) == pair


def test_only_latin_letters_lose_their_accents():
    assert FRENCH.preprocessed(noise.NO_ACCENTS, "élève Ⓐ йод が", random.Random(1)) == "eleve Ⓐ йод が"


@given(st.integers())
def test_typos_keep_names_placeholders_and_the_number_of_words(seed):
    words = FRENCH.preprocessed(noise.TYPOS, "Marie ouvre Ⓐ rapidement", random.Random(seed)).split()
    assert (len(words), words[0], words[2]) == (4, "Marie", "Ⓐ")


def test_sampled_subwords_are_in_the_vocabulary_and_spell_the_same():
    pieces = FRENCH.subwords(noise.SUBWORDS, ["fichier", "fichier@@", "s"] * 100, random.Random(1))
    assert set(pieces) == {"fichier", "fichier@@", "s", "fi@@", "chier", "chier@@"}
    assert " ".join(pieces).replace("@@ ", "").split() == ["fichier", "fichiers"] * 100


def test_each_kind_gets_its_share():
    kinds = Counter(kind_of(row, seed=3) for row in range(10_000))
    assert {kind: kinds[kind] / 10_000 for kind in noise.SHARES} == pytest.approx(noise.SHARES, abs=0.002)


def test_only_training_sources_get_noise_and_both_sides_keep_the_same_placeholders(prepare_with, corpus):
    flags = ["--train", corpus / "train.en", corpus / "train.de", "--slots"]
    clean, noisy = (
        prepare_with(*flags).folder / "subwords",
        prepare_with(*flags, "--noise", out="b").folder / "subwords",
    )
    assert lines_of(clean / "valid.en") == lines_of(noisy / "valid.en")
    changed = [a != b for a, b in zip(lines_of(clean / "train.en"), lines_of(noisy / "train.en"))]
    assert 0.05 < sum(changed) / len(changed) < sum(noise.SHARES.values())
    for source, target in zip(lines_of(noisy / "train.en"), lines_of(noisy / "train.de")):
        assert sorted(PLACEHOLDER.findall(source)) == sorted(PLACEHOLDER.findall(target))

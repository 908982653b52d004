"""Alternatives, scores, alignments, and comparisons of systems."""

import json

import numpy as np
import pytest
import sacrebleu
from fixed_model import FRENCH
from helpers import convnmt, lines_of, write
from lxml import etree

from convnmt_plugin import ConvnmtError, Translator

SOURCES = ["Le chien mange une pomme rouge.", "Je ne veux pas aller à l'école.", "Il pleut. Ferme la porte !", "", "42"]
TARGETS = ["The dog is eating a red apple.", "I don't want to go to school.", "It's raining. Close the door!", "", "42"]


@pytest.fixture(scope="module")
def french():
    return Translator.load(FRENCH, threads=1)


@pytest.fixture
def files(tmp_path):
    return [
        write(tmp_path / name, "".join(f"{line}\n" for line in side)) for name, side in (("a", SOURCES), ("b", TARGETS))
    ]


@pytest.mark.parametrize("beam", [1, 5])
def test_alternatives_differ_and_begin_with_the_translation(french, beam):
    found = french.alternatives(SOURCES, 4, beam)
    assert [each[0].text for each in found] == french.translate(SOURCES, beam)
    assert [len({alternative.text for alternative in each}) for each in found] == [4, 4, 4, 1, 1]
    for scores in ([alternative.score for alternative in each] for each in found[:3]):
        assert [0, *scores] == sorted([0, *scores], reverse=True)


def test_an_alternatives_score_is_that_of_the_pair():
    exact = Translator.load(FRENCH, exact=True)
    best = exact.alternatives(SOURCES[0], 1)[0]
    assert exact.score(SOURCES[0], best.text).score == pytest.approx(best.score, abs=1e-4)


def test_nbest_and_json(french, files):
    rows = [
        line.split("\t") for line in convnmt("translate", "--model", FRENCH, files[0], "--nbest", 2).stdout.splitlines()
    ]
    assert [int(row[0]) for row in rows] == [1, 1, 2, 2, 3, 3, 4, 5]
    records = list(
        map(json.loads, convnmt("translate", "--model", FRENCH, files[0], "--nbest", 2, "--json").stdout.splitlines())
    )
    assert [record["translation"] for record in records] == french.translate(SOURCES)
    assert [each["text"] for record in records for each in record["alternatives"]] == [row[2] for row in rows]


def test_wrong_pairs_score_lower_and_each_pair_gets_a_line(french, files):
    right = [each.score for each in french.score(SOURCES, TARGETS)]
    assert max(each.score for each in french.score(SOURCES[:3], TARGETS[2:])) < min(right[:3]) - 1
    assert list(map(float, convnmt("score", "--model", FRENCH, *files).stdout.split())) == pytest.approx(
        right, abs=1e-4
    )
    assert french.score("le chien " * 200, "the dog " * 200).subwords > 400
    with pytest.raises(ConvnmtError, match="5 sources and 1 targets"):
        french.score(SOURCES, "one")


def test_alignments_follow_the_words(french, files, tmp_path):
    found = french.align(SOURCES[0], TARGETS[0])
    assert {(1, 1), (2, 3), (4, 6), (5, 5)} <= set(found.links)
    np.testing.assert_allclose(found.attention.sum(1), 1, rtol=1e-5)
    assert (3, 0) in french.align("Le livre de Xqzwy.", "Xqzwy wrote it.").links
    assert french.align(SOURCES[1]).target == french.translate(SOURCES[1]).split()
    assert len(french.align("le chien " * 200, "the dog " * 200).links) == 400
    lines = convnmt("align", "--model", FRENCH, *files, "--plot", tmp_path / "map.svg").stdout.split("\n")
    assert lines == [*(each.pharaoh() for each in french.align(SOURCES, TARGETS)), ""]
    assert lines[3:5] == ["", "0-0"]
    assert {"pomme", "apple."} <= set(etree.parse(tmp_path / "map.svg").getroot().itertext())


def test_ready_translations_and_two_systems(model, corpus, tmp_path):
    source, reference = corpus / "test.en", corpus / "test.de"
    worse = [line.replace("d", "t") for line in lines_of(reference)]
    file = write(tmp_path / "worse", "\n".join(worse))
    alone = json.loads(convnmt("evaluate", reference, "--translations", file, "--json").stdout)
    assert alone["bleu"] == round(sacrebleu.corpus_bleu(worse, [lines_of(reference)]).score, 2)
    both = json.loads(convnmt("evaluate", "--model", model, source, reference, "--against", file, "--json").stdout)
    assert both["against"]["bleu"] == alone["bleu"] < both["bleu"]
    assert both["against"]["bleu_p"] < 0.01
    assert "(p = 1.0000)" in convnmt("evaluate", "--model", model, source, reference, "--against", model).stdout
    short = write(tmp_path / "short", "one\n")
    assert "1 lines, and there are 40" in convnmt("evaluate", reference, "--translations", short, fails=True).stderr

"""Scores and p-values are sacreBLEU's own, and their breakdowns count what they say."""

import random
from collections import Counter

import pytest
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from convnmt_plugin.reports import scores
from convnmt_plugin.reports.breakdown import bleu_by_length, count_terms, count_words, f1_by_frequency
from convnmt_plugin.reports.scores import compare, score_translations
from convnmt_plugin.text.glossary import Glossary

WORDS = "the a cat dog sees likes big small garden house today , .".split()


def scored(translations, references, *more, sources=None, language="en"):
    return score_translations(sources or references, translations, references, language, more)


def spoiled(texts, share, chance):
    return [" ".join(chance.choice(WORDS) if chance.random() < share else w for w in text.split()) for text in texts]


@pytest.mark.parametrize("seed", range(3))
def test_scores_signatures_and_p_values_are_those_of_sacrebleu(seed, monkeypatch):
    monkeypatch.setattr(scores, "SENTENCES_AT_ONCE", 20)
    chance = random.Random(seed)
    references = [" ".join(chance.choices(WORDS, k=chance.randint(1, 15))) for _ in range(61)]
    more = [spoiled(references, 0.2, chance) for _ in range(seed)]
    if seed == 2:
        more[1][0] = ""
    ours, other = (scored(spoiled(references, share, chance), references, *more) for share in (0.3, 0.33))
    sets = [references, *([text or None for text in texts] for texts in more)]
    metrics = {"BLEU": BLEU(force=True), "chrF": CHRF()}
    named = [("ours", ours.translations), ("other", other.translations)]
    signatures, results = PairedTest(named, metrics, sets, test_type="bs")()
    comparison = compare(ours, other)
    assert (ours.bleu, ours.chrf) == (results["BLEU"][0].score, results["chrF2"][0].score)
    assert (ours.signature, ours.chrf_signature) == tuple(str(each.get_signature()) for each in metrics.values())
    assert ours.signature.startswith(f"nrefs:{['1', '2', 'var'][seed]}|")
    assert comparison.signature == str(signatures["BLEU"])
    assert comparison.bleu_p == pytest.approx(results["BLEU"][1].p_value, abs=1e-4)
    assert comparison.chrf_p == pytest.approx(results["chrF2"][1].p_value, abs=1e-4)
    assert compare(ours, ours).bleu_p == 1


def test_each_length_is_scored_as_a_corpus_of_its_own():
    short, long = "the cat sees the big dog.", "a dog likes the small cat in the garden, today."
    translations = ["the cat sees the dog.", long, "the cat sees the big cat."]
    buckets = bleu_by_length([scored(translations, [short, long, short])])
    expected = BLEU().corpus_score(translations[::2], [[short, short]]).score
    assert buckets == [("0 to 9", 2, [expected]), ("10 to 19", 1, [pytest.approx(100)])]


def test_words_are_matched_once_with_the_nearest_reference_and_bucketed_by_frequency():
    system = scored(["The the cat!", "a hound"], ["the cat", "one dog"], ["", "a hound barks"])
    words = count_words(system)
    assert words.matched == Counter(["the", "cat", "a", "hound"])
    buckets = f1_by_frequency([words], Counter({"the": 2000, "a": 1000, "cat": 4}))
    assert buckets == [
        ("0", 2, [pytest.approx(200 / 3)]),
        ("3 to 4", 1, [100]),
        ("1,000 or more", 2, [pytest.approx(80)]),
    ]


def test_terms_count_as_whole_words_in_any_case_and_not_within_codes():
    glossary = Glossary({"chat": "moggy", "mot de passe": "pass phrase", "ville": "城市"})
    sources = ["Le chat et le Chat.", "Mon mot de passe sur www.chat.fr", "Un chat", "La ville"]
    translations = ["Moggy and cat.", "My pass phrase", "Moggys", "这个城市很大"]
    assert count_terms(scored(translations, translations, sources=sources), glossary) == (3, 5)

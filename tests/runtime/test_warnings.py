"""A result warns of a source in another language and of a part that is missing, and seldom of anything else."""

import importlib
import random
from dataclasses import replace

import numpy as np
import pytest
from fixed_model import FRENCH
from helpers import ROOT, lines_of

from convnmt_plugin import Translator
from convnmt_plugin.runtime.coverage import coverage_check
from convnmt_plugin.runtime.decoding import FOREIGN
from convnmt_plugin.store.model_folder import Shortlist, load_model, save_model
from convnmt_plugin.system.lines import read_lines
from convnmt_plugin.text.checks import Fault
from convnmt_plugin.text.codec import SPECIALS, TextCodec
from convnmt_plugin.text.subwords import Words
from convnmt_plugin.training.length_ratio import with_length_ratio

SOURCE = "Mon frère vend sa voiture parce que son chien est mort et il est très triste."
WHOLE = "my brother sells his car because his dog is dead and he is very sad."


@pytest.fixture(scope="module")
def french():
    return Translator.load(FRENCH, threads=1)


@pytest.fixture(scope="module")
def default():
    return Translator.load(threads=1)


def ids(codec, text):
    return codec.ids(codec.pieces(text))[:-1]


@pytest.mark.parametrize(
    "source",
    [
        "The weather is nice and we are going to the beach.",
        "Where is the station?",
        "Ich habe heute keine Zeit und muss nach Hause gehen.",
        "Mi hermano compró un coche rojo ayer por la tarde.",
        "Nu știu unde este gara și nici nu vreau să aflu.",
        "please send me the report when you are done",
        "Мой брат вчера купил новый laptop для работы.",
    ],
)
def test_a_source_in_another_language_gets_that_one_warning(default, source):
    first, *others = default.results(source).warnings
    assert first.startswith(f"{FOREIGN} (fr): ")
    assert all(other.endswith("copied untranslated.") for other in others)


@pytest.mark.parametrize(
    "source",
    [
        "OK",
        "Bon week-end !",
        "New York Times",
        "Jan van der Berg, Ursula von der Leyen et Vincent van Gogh",
        "The Lord of the Rings",
        "pip install numpy pandas",
        "Formats : json, yaml, toml, xml",
        "Tapez `git push --force origin main` puis https://example.org/how/to/use/the/thing.",
        "Largeur en px, pt, mm ou cm.",
        "Le patient présente une thrombopénie idiopathique réfractaire aux corticoïdes.",
        "Il a chanté « all you need is love » avec ses amis pendant toute la soirée, et nous aussi.",
    ],
)
def test_short_strings_names_codes_and_rare_words_are_no_other_language(default, source):
    assert FOREIGN not in " ".join(default.results(source).warnings)


def test_only_the_foreign_sentence_of_a_text_is_named(french):
    (warning,) = french.results("Il pleut. The dog is in the house. Le chat dort.").warnings
    assert warning == f"{FOREIGN} (fr): 'The dog is in the house.'."


@pytest.mark.parametrize("cut", ["", "my brother sells his car ", " because his dog is dead", " and he is very sad"])
def test_a_result_warns_if_the_search_skips_a_clause_at_any_place(french, cut, monkeypatch):
    output = ids(french.target, WHOLE.replace(cut, ""))
    monkeypatch.setattr(french.search, "translate", lambda sources, beam: [(output, -0.1)])
    result = french.results(SOURCE)
    assert result.text.lower() == WHOLE.replace(cut, "")
    assert [warning.startswith(Fault.SHORT.value) for warning in result.warnings] == [True] * bool(cut)


def test_nothing_is_checked_without_a_lexicon_or_without_spaces(french):
    saved = load_model(FRENCH)
    chinese = TextCodec(french.target.settings, Words(), [*SPECIALS, *(chr(0x4E00 + i) for i in range(300))])
    assert coverage_check(saved, french.source, chinese) is None
    for shortlist in (None, Shortlist(saved.shortlist.common, saved.shortlist.aligned[:, :0])):
        assert coverage_check(replace(saved, shortlist=shortlist), french.source, french.target) is None


def test_a_longer_list_of_common_words_changes_no_warning(french, tmp_path):
    saved = load_model(FRENCH)
    others = np.setdiff1d(np.arange(len(saved.target_vocabulary)), saved.shortlist.common)
    saved.shortlist.common = np.hstack([saved.shortlist.common, others])
    save_model(saved, tmp_path / "model")
    sources = [SOURCE, "Un geek poste son blog, son selfie et son tweet.", "The dog is in the house."]
    results = Translator.load(tmp_path / "model", threads=1).results(sources)
    assert [FOREIGN in " ".join(result.warnings) for result in results] == [False, False, True]
    assert results[0].warnings == []


@pytest.mark.parametrize(
    ("ratio", "cut", "warns"),
    [(0.6, " and he is very sad", False), (0.95, " and he is very sad", True), (2.0, "", True)],
)
def test_a_stored_length_ratio_says_what_is_short_in_a_models_languages(french, ratio, cut, warns, tmp_path):
    saved = load_model(FRENCH)
    saved.text = replace(saved.text, profile=replace(saved.text.profile, length_ratio=ratio))
    save_model(saved, tmp_path / "model")
    check = coverage_check(load_model(tmp_path / "model"), french.source, french.target)
    assert check.misses_a_part(ids(french.source, SOURCE.lower()), ids(french.target, WHOLE.replace(cut, ""))) == warns


def test_the_length_ratio_of_a_word_for_word_corpus_is_near_one():
    run = ROOT / "tests/samples/2/run"
    measured = with_length_ratio(load_model(run / "model"), run / "data", ("en", "de"))
    assert 0.8 < measured.text.profile.length_ratio < 1.25


def test_a_tiny_model_of_other_languages_finds_no_fault_in_its_right_translations(model, corpus):
    results = Translator.load(model, threads=1).results(lines_of(corpus / "test.en"))
    right = [result for result, line in zip(results, lines_of(corpus / "test.de")) if result.text == line]
    assert len(right) > 20
    assert not any(result.warnings for result in right)


def test_most_cut_clauses_of_real_output_are_found_with_few_false_alarms(french, shared_data, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    without_a_clause = importlib.import_module("benchlib.clauses").without_a_clause
    lines = list(read_lines(shared_data / "open-pairs/tatoeba-more.fr-en.fr.xz"))[1::2]
    warnings = [" ".join(result.warnings) for result in french.results(lines)]
    assert np.mean([Fault.SHORT.value in each for each in warnings]) <= 0.03
    assert np.mean([FOREIGN in each for each in warnings]) <= 0.002
    check = coverage_check(load_model(FRENCH), french.source, french.target)
    chance = random.Random(1)
    sources = [french.source.ids(french.source.pieces(line)) for line in lines if len(line) < 200]
    found = []
    for source, (output, _) in zip(sources, french.search.translate(sources, 5)):
        if cut := without_a_clause(french.target.text(output), "en", chance):
            found.append(check.misses_a_part(source[:-1], ids(french.target, cut[0])))
    assert len(found) > 300
    assert np.mean(found) >= 0.8

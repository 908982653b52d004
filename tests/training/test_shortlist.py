"""A shortlist is as small as the validation set allows, and keeps its parent's words without growing for ever."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from convnmt_plugin.preparation.parent import WIDEST_ROW, is_superseded, joint_shortlist, keep_shortlist
from convnmt_plugin.runtime.coverage import TRANSLATIONS
from convnmt_plugin.runtime.native import NativeSearch
from convnmt_plugin.store.model_folder import Shortlist, load_model
from convnmt_plugin.text.codec import END
from convnmt_plugin.training import shortlist
from convnmt_plugin.training.binarized import sentences_of
from convnmt_plugin.training.shortlist import lexicon_for, shortlist_for, shortlist_of, trial_of

LANGUAGES = ("en", "de")


def test_a_trial_counts_the_subwords_that_are_neither_common_nor_aligned():
    words = Shortlist(np.array([4]), np.array([[5, 4], [6, 7], [END, END]]))
    trial = trial_of(words, [[0, END], [1, END]], [[4, 5, 6], [6, 7, 8, 8, 4]])
    assert (trial.missed, trial.size) == (3 / 8, 3.5)


def test_a_row_keeps_its_likeliest_words_and_then_spends_no_place_on_common_ones(model, data):
    lexicon = lexicon_for(data, LANGUAGES)
    words = shortlist_of(load_model(model), lexicon, 15, TRANSLATIONS + 3)
    for row, ranked in zip(words.aligned.tolist(), lexicon.aligned.tolist(), strict=True):
        rare = [word for word in ranked[TRANSLATIONS:] if word not in words.common]
        assert row[1:] == ranked[:TRANSLATIONS] + rare[:3]
    assert (words.aligned[:, 1:] != lexicon.aligned[:, : TRANSLATIONS + 3]).any()


@pytest.mark.parametrize("knew_more", [False, True])
def test_a_parent_lends_its_words_only_if_it_knew_translations_that_the_new_data_lacks(
    model, data, tmp_path, monkeypatch, knew_more
):
    saved = load_model(model)
    monkeypatch.setattr(shortlist, "MOST_SENTENCES", 5)
    monkeypatch.setattr(shortlist, "UNMEASURED", (3, 20))
    parent = shortlist_of(saved, lexicon_for(data, LANGUAGES), 10, 20)
    if knew_more:
        parent.aligned[::2, 1] = len(saved.target_vocabulary) - 1
    copy = shutil.copytree(data, tmp_path / "data")
    keep_shortlist(replace(saved, shortlist=parent), copy)
    assert len(shortlist_for(saved, copy, LANGUAGES).common) == (10 if knew_more else 3)


def test_the_empty_shortlist_of_a_parent_for_other_languages_is_superseded():
    assert is_superseded(Shortlist(np.zeros(0, int), np.zeros((2, 0), int)), np.full((3, 5), 4))


def test_the_smallest_size_that_keeps_the_translations_is_chosen(model, data, monkeypatch):
    saved = load_model(model)
    everything = len(saved.target_vocabulary)
    monkeypatch.setattr(shortlist, "FAST_SIZES", [(everything, 0), (1, 0), (1, 50), (2, 0)])
    monkeypatch.setattr(shortlist, "MOST_MISSED", 0.01)  # The validation set is too small for the usual share.
    saved.shortlist = shortlist_for(saved, data, LANGUAGES)
    assert (len(saved.shortlist.common), saved.shortlist.aligned.shape[1]) == (1, 51)
    sources = sentences_of(data, "valid", LANGUAGES, "en", 50)
    short, whole = (NativeSearch(saved, shortlist=each).translate(sources, 2) for each in (True, False))
    assert sum(one[0] == other[0] for one, other in zip(short, whole)) >= 47


def test_only_the_subwords_that_the_reference_holds_need_a_place(model, data, monkeypatch):
    saved = load_model(model)
    monkeypatch.setattr(shortlist, "FAST_SIZES", [(1, 0), (1, 50)])
    monkeypatch.setattr(shortlist, "MOST_MISSED", 0.1)
    assert shortlist_for(saved, data, LANGUAGES).aligned.shape[1] == 51
    commonest = shortlist.lexicon_for(data, LANGUAGES).common[:1].tolist()

    def with_other_references(data, split, languages, language, most):
        sentences = sentences_of(data, split, languages, language, most)
        return sentences if language == "en" else [commonest] * len(sentences)

    monkeypatch.setattr(shortlist, "sentences_of", with_other_references)
    assert shortlist_for(saved, data, LANGUAGES).aligned.shape[1] == 1


def test_a_validation_set_too_small_to_tell_gets_the_usual_size(model, data, monkeypatch):
    monkeypatch.setattr(shortlist, "MOST_SENTENCES", 5)
    assert shortlist_for(load_model(model), data, LANGUAGES).aligned.shape[1] == 1 + shortlist.UNMEASURED[1]


@given(st.integers(0, 1000), st.integers(0, 30), st.integers(0, 3))
def test_a_joint_shortlist_has_the_words_of_both_once_with_the_copy_first(seed, width, gained):
    random = np.random.default_rng(seed)
    parent = Shortlist(np.array([7, 5]), random.integers(END, 40, (6, width)))
    own = Shortlist(np.array([9, 5, 4]), random.integers(END, 40, (6 + gained, 21)))
    joint = joint_shortlist(own, parent)
    assert joint.common.tolist() == [7, 5, 9, 4]  # The commonest stay first.
    assert joint.aligned[:, 0].tolist() == own.aligned[:, 0].tolist()
    for i, row in enumerate(joint.aligned.tolist()):
        translations = [word for word in row[1:] if word != END]
        assert len(translations) == len(set(translations))
        assert set(row) - {END} == {*own.aligned[i], *parent.aligned[i : i + 1].ravel()} - {END}


def test_a_word_that_is_its_own_likeliest_translation_stays_so_in_a_joint_shortlist():
    parent = Shortlist(np.array([4]), np.array([[5, 5, 8], [6, 6, 9]]))
    own = Shortlist(np.array([4]), np.array([[5, 5, 7], [6, END, END]]))
    assert joint_shortlist(own, parent).aligned.tolist() == [[5, 5, 7, 8], [6, 6, 9, END]]


def test_many_generations_keep_within_the_widest_row_and_keep_the_newest_words():
    joint = Shortlist(np.array([4]), np.zeros((2, 0), int))
    for generation in range(1, 9):
        own = Shortlist(np.array([4]), 100 * generation + np.arange(42).reshape(2, 21))
        joint = joint_shortlist(own, joint)
    assert joint.aligned.shape[1] == WIDEST_ROW
    assert set(own.aligned[0]) < set(joint.aligned[0])


def test_a_wide_parent_keeps_its_whole_row_for_a_word_that_the_new_data_lacks():
    parent = Shortlist(np.array([4]), 100 + np.arange(142).reshape(2, 71))
    own = Shortlist(np.array([4]), np.array([[100] + [END] * 20, range(300, 321)]))
    joint = joint_shortlist(own, parent)
    assert joint.aligned[0].tolist() == parent.aligned[0].tolist()

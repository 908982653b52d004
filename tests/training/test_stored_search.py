"""`convnmt export` keeps the paper's search, and the model then translates as fairseq-generate does with its flags."""

import itertools
import json
import shutil

import numpy as np
import pytest
from helpers import ROOT, TINY_BASE, convnmt, fairseq, field, write

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.corpus.dictionary import dictionary_of
from convnmt_plugin.store.model_folder import load_model
from convnmt_plugin.store.search_settings import SearchSettings
from convnmt_plugin.training.export import OwnText, export
from convnmt_plugin.training.stored_search import SearchFlags

STEMS = ["".join(letters) for letters in itertools.product("aeiou", "klmnr", "aeiou", "klmnr")]
COMMON = STEMS[::111]  # These six hold every letter.
RARE = [stem for stem in STEMS if stem not in COMMON]
NEW = [[COMMON[1], RARE[20], COMMON[3]], [COMMON[2], COMMON[4], RARE[500]], [RARE[7], COMMON[0], COMMON[5]]]
TASK = "-s x -t y --task convnmt_translation --select-vocabulary --common-words 3 --aligned-words 2".split()
WORDS = OwnText("none", no_subwords=True)
SAMPLE = ROOT / "tests/samples/2/run"


def lines(rows, code):
    return "".join(" ".join(code + stem for stem in row) + "\n" for row in rows)


@pytest.fixture(scope="module")
def trained(once):
    """Each pair has one word that is too rare for the dictionaries, and a word keeps its place in its translation."""

    def train(folder):
        rows = [np.random.default_rng(i).choice(COMMON, 3).tolist() for i in range(600)]
        for i, row in enumerate(rows):
            row[i % 3] = RARE[i // 3]
        for code in "xy":
            write(folder / f"train.{code}", lines(rows, code))
            write(folder / f"bin/new.x-y.{code}", lines(NEW, code))
        write(folder / "dictionary", dictionary_of(folder / "train.x", folder / "train.y"))
        texts = ["--trainpref", folder / "train", "--validpref", folder / "train", "--destdir", folder / "bin"]
        fairseq("preprocess", "-s", "x", "-t", "y", *texts, "--thresholdsrc", 5, "--thresholdtgt", 5)
        flags = "--decoder-cell lstm --kernel-size 1 --attention-scale 1 --optimizer adam --lr 1e-2 --dropout 0"
        flags += " --batch-size 32 --max-update 150 --no-epoch-checkpoints --disable-validation --word-penalty -0.25"
        fairseq("train", folder / "bin", *TASK, *TINY_BASE, *flags.split(), "--save-dir", folder)

    return once("whole-words", train)


def exported(trained, folder, flags):
    export([trained / "checkpoint_last.pt"], trained / "bin", folder, WORDS, search=flags)
    return folder


def test_an_exported_model_translates_as_fairseq_generate_does_with_the_same_flags(trained, tmp_path):
    checkpoint, data = trained / "checkpoint_last.pt", trained / "bin"
    search = ["--word-penalty=-0.5", "--replace-unk", trained / "dictionary", "--unk-offset", 1]
    text = ["--tokenizer", "none", "--no-subwords"]
    convnmt("export", checkpoint, "--data", data, "--out", tmp_path / "model", *text, *search)
    flags = ["--path", checkpoint, "--gen-subset", "new", "--dataset-impl", "raw"]
    expected = field(fairseq("generate", data, *TASK, *flags, *search), "H")
    assert {f"y{RARE[20]}", f"y{RARE[7]}", f"x{RARE[500]}"} & set(" ".join(expected).split())
    for exact in (True, False):
        assert Translator.load(tmp_path / "model", exact=exact).translate(lines(NEW, "x").splitlines()) == expected


def test_the_selection_and_the_penalty_of_training_are_kept(trained, tmp_path):
    saved = load_model(exported(trained, tmp_path / "model", SearchFlags()))
    assert saved.search == SearchSettings(word_penalty=-0.25, select_vocabulary=True)
    assert (saved.shortlist.common.shape, saved.shortlist.aligned.shape[1]) == ((3,), 2)


@pytest.mark.parametrize("content", ["a b\nc d\n", "\ufeffa\tx\r\n\r\n c  d 0.5\r\na b", "a b\nc d".encode("utf-16")])
def test_a_dictionary_is_read_however_it_was_saved(content, trained, tmp_path):
    flags = SearchFlags(replace_unk=write(tmp_path / "dictionary", content))
    assert load_model(exported(trained, tmp_path / "model", flags)).dictionary == {"a": "b", "c": "d"}


def test_flags_that_make_no_sense_are_refused(trained, tmp_path):
    for flags, message in [
        (SearchFlags(word_penalty=float("nan")), "word penalty must be"),
        (SearchFlags(unk_offset=1), "Pass both or neither"),
        (SearchFlags(replace_unk=write(tmp_path / "table", "a b\nc,d\n")), "Line 2 of"),
        (SearchFlags(replace_unk=write(tmp_path / "empty", "")), "holds no words"),
    ]:
        with pytest.raises(ConvnmtError, match=message):
            exported(trained, tmp_path / "model", flags)
    with pytest.raises(ConvnmtError, match="this one has subwords"):
        export(
            [SAMPLE / "checkpoints/checkpoint_last.pt"],
            SAMPLE / "data",
            tmp_path / "model",
            search=SearchFlags(replace_unk=True),
        )
    assert not (tmp_path / "model").exists()


def test_a_folder_whose_search_is_damaged_is_refused(trained, tmp_path):
    sound = exported(trained, tmp_path / "sound", SearchFlags())
    for key, value in [("word_penalty", "1"), ("unk_offset", 0.5), ("replace_unk", "no"), ("beam", 5)]:
        folder = shutil.copytree(sound, tmp_path / key)
        config = json.loads((folder / "config.json").read_text())
        config["search"][key] = value
        write(folder / "config.json", json.dumps(config))
        with pytest.raises(ConvnmtError, match="damaged"):
            Translator.load(folder)

"""convnmt train --task embed"""

import re

import numpy as np
from helpers import ROOT, convnmt, lines_of, save_tiny_teacher, write

from convnmt_plugin import SentenceEncoder
from convnmt_plugin.store.encoder_folder import load_encoder

TINY = "--embed-dim 40 --cnn-a-dim 9 --cnn-c-dim 20 --max-update 80".split()


def scores(result, name="Validation"):
    return [float(score) for score in re.findall(rf"(?m)^{name}: .*: ([\d.]+)$", result.stdout)]


def test_pairs_give_one_space_for_both_languages(corpus, tmp_path):
    words = ["train", "--task", "embed", "--src", "en", "--tgt", "de", "--out", tmp_path / "run"]
    words += ["--train", corpus / "train.en", corpus / "train.de", "--", *TINY]
    found = scores(convnmt(*words))
    assert min(found) > 0.8
    checkpoint, data = tmp_path / "run/checkpoints/checkpoint_best.pt", tmp_path / "run/data"
    convnmt("export", checkpoint, "--data", data, "--out", tmp_path / "small", "--int8")
    similar = SentenceEncoder.load(tmp_path / "small").similarity(
        *(lines_of(corpus / f"test.{c}") for c in ("en", "de"))
    )
    assert (similar.argmax(1) == np.arange(40)).mean() > 0.8


def test_a_teacher_from_a_folder(corpus, tmp_path):
    lines = lines_of(corpus / "train.en")[:600]
    pieces = save_tiny_teacher(tmp_path / "teacher", lines)
    file = write(tmp_path / "sentences", "\n".join([*lines, "", lines[0]]))
    words = ["train", "--task", "embed", "--train", file, "--teacher", tmp_path / "teacher", "--out", tmp_path / "run"]
    result = convnmt(*words, "--", *TINY)
    assert "602 lines read = 570 kept + 30 held out + 2 dropped (1 empty, 1 duplicate" in result.stderr
    assert scores(result)[0] > 0.8
    assert load_encoder(tmp_path / "run/model").vocabulary[4:] == pieces[5:]


def test_labels_teach_what_the_parent_did_not_know(tmp_path):
    """The label goes by the day of the week, while the parent goes by the topic."""
    topics = "football violin pizza volcano lawyer tulip bitcoin dentist submarine penguin opera tractor".split()
    days = ["Monday", "Tuesday", "Wednesday", "Thursday"]
    rows = [f"The {topic} and the {topic} museum on {day},{day[:2]}\n" for topic in topics for day in days]
    table = write(tmp_path / "days.csv", "text,category\n" + "".join(rows))
    words = ["train", "--task", "embed", "--train", table, "--out", tmp_path / "run", "--valid-size", 8]
    assert "Add --from" in convnmt(*words, fails=True).stderr
    result = convnmt(*words, "--from", "bundled", "--", "--max-update", 60)
    assert "48 rows read = 40 kept + 8 held out" in result.stderr
    assert scores(result, "Validation before fine-tuning")[0] < 0.5 < 0.8 < scores(result)[0]
    tuned = SentenceEncoder.load(tmp_path / "run/model")
    assert tuned.similarity("A wedding on Monday", ["A wedding on Tuesday", "The tulip on Monday"]).argmax() == 1


def test_duplicates_need_no_names_for_their_sides(corpus, tmp_path):
    pairs = list(zip(lines_of(corpus / "train.en"), lines_of(corpus / "train.de")))[:300]
    rows = [f"{first}\t{second}\t{int(i % 3 > 0)}\n" for i, (first, second) in enumerate(pairs)]
    rows.append(f"{'a b ' * 2200}\tA short duplicate of a ticket that is longer than a batch.\t1\n")
    table = write(tmp_path / "pairs.tsv", "question1\tquestion2\tis_duplicate\n" + "".join(rows))
    words = ["train", "--task", "embed", "--train", table, "--out", tmp_path / "run", "--valid-size", 40]
    result = convnmt(*words, "--from", ROOT / "tests/samples/2/encoder/model", "--", "--max-update", 30, "--lr", 0.01)
    assert "100 dropped (100 labelled as no match" in result.stderr
    before = scores(result, "Validation before fine-tuning")
    assert len(before) == 2
    assert sum(scores(result)) > sum(before)


def test_what_is_missing_is_named(corpus, tmp_path):
    words = ["train", "--task", "embed", "--train", corpus / "train.en", "--out", tmp_path / "run"]
    assert "or --teacher for single sentences" in convnmt(*words, fails=True).stderr
    assert "Leave out --src" in convnmt(*words, "--teacher", "x", "--src", "en", fails=True).stderr

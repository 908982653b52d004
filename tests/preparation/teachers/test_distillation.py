"""A model folder translates single sentences, forwards as a teacher or backwards, and no translation is made twice."""

import gzip
import math
from itertools import product

import pytest
from fixed_model import FRENCH
from helpers import lines_of, write

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.corpus.monolingual import is_monolingual
from convnmt_plugin.corpus.pairs import Reading
from convnmt_plugin.preparation.teachers import teacher
from convnmt_plugin.preparation.teachers.distillation import TOO_LATE
from convnmt_plugin.system import progress

WHO = {"Le chien": "The hound", "Mon frère": "My sibling", "Ta mère": "Your mum", "Le garçon": "The lad"}
WHAT = {"dort": "dozes", "mange": "feeds", "chante": "croons", "travaille": "toils", "attend": "lingers"}
WHERE = {"à la maison": "indoors", "dans le jardin": "outdoors", "près de la rivière": "by the stream"}
PAIRS = [(f"{a} {b} {c}.", f"{WHO[a]} {WHAT[b]} {WHERE[c]}.") for a, b, c in product(WHO, WHAT, WHERE)]
SENTENCES = [french for french, _ in PAIRS]


@pytest.fixture
def mono(tmp_path):
    return write(tmp_path / "mono.fr", "".join(f"{line}\n" for line in SENTENCES))


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "pairs.tsv", "fr\ten\n" + "".join(f"{a}\t{b}\n" for a, b in PAIRS[:20]))


@pytest.fixture(scope="module")
def expected():
    return dict(zip(SENTENCES, Translator.load(FRENCH, threads=1).translate(SENTENCES)))


def pairs_of(data, split):
    return dict(zip(*(lines_of(data.folder / f"text/{split}.{code}") for code in ("fr", "en"))))


def test_source_text_alone_becomes_pairs_however_it_was_saved(prepare_with, expected, tmp_path):
    text = "\ufeff" + "\r\n".join([*SENTENCES, "", SENTENCES[0], "mot " * 300])
    file = write(tmp_path / "mono.txt.gz", gzip.compress(text.encode("utf-16-le")))
    data = prepare_with("--train", file, "--teacher", FRENCH, src="fr", tgt="en")
    assert pairs_of(data, "train") | pairs_of(data, "valid") == expected
    assert data.account.dropped == {"empty": 1, "duplicate": 1, "too long": 1}
    assert "references are the teacher's" in data.account.warnings[0]


@pytest.mark.parametrize("keeps", [True, False])
def test_real_pairs_validate_and_keep_their_references_if_asked(keeps, prepare_with, expected, mono, table):
    flags = ["--train", table, "--train", mono, "--teacher", FRENCH, "--valid-size", 4, *["--keep-references"] * keeps]
    data = prepare_with(*flags, src="fr", tgt="en")
    valid = pairs_of(data, "valid")
    assert len(valid) == data.account.dropped["in the validation or test set"] == 4
    assert valid.items() <= dict(PAIRS).items()
    assert pairs_of(data, "train").keys() == set(SENTENCES) - valid.keys()
    targets = lines_of(data.folder / "text/train.en")
    assert set(targets[:16]) <= set((dict(PAIRS) if keeps else expected).values())
    assert set(targets[16:]) <= set(expected.values())


def test_back_translated_sources_are_tagged_and_never_validate(prepare_with, expected, mono, table):
    data = prepare_with("--train", table, "--back-translate", mono, "--with", FRENCH, src="en", tgt="fr")
    sources, targets, subwords = (
        lines_of(data.folder / name) for name in ("text/train.en", "text/train.fr", "subwords/train.en")
    )
    assert [line.startswith("<BT> ") for line in subwords] == [False] * 19 + [True] * 59
    assert sources[19:] == [expected[target] for target in targets[19:]]
    assert pairs_of(data, "valid").items() <= dict(PAIRS).items()
    assert pairs_of(data, "valid").keys().isdisjoint(targets)
    assert "<BT> 1" in lines_of(data.folder / "dict.en.txt")


def test_an_interrupted_teacher_goes_on_and_a_later_run_needs_none(prepare_with, expected, mono, tmp_path, monkeypatch):
    asked = []
    shares = []

    def translate(self, texts):
        if len(shares) == 3:
            shares.append(0)
            raise KeyboardInterrupt
        asked.extend(texts)
        return [expected[text] for text in texts]

    monkeypatch.setattr(teacher, "BLOCK", 10)
    monkeypatch.setattr(Translator, "translate", translate)
    monkeypatch.setattr(progress, "listeners", [lambda share, text: shares.append(share)])
    flags = ["--train", mono, "--teacher", FRENCH, "--labels", tmp_path / "labels"]
    with pytest.raises(KeyboardInterrupt):
        prepare_with(*flags, src="fr", tgt="en")
    (kept,) = (tmp_path / "labels").glob("*.tsv")
    write(kept, kept.read_bytes() + f"{SENTENCES[-1]}\thalf a li".encode())
    first = prepare_with(*flags, src="fr", tgt="en")
    monkeypatch.setattr(Translator, "load", None)
    second = prepare_with(*flags, "--seed", 2, src="fr", tgt="en", out="second")
    assert sorted(asked) == sorted(SENTENCES)
    assert shares[-1] == 1
    assert all(pairs_of(data, "train") | pairs_of(data, "valid") == expected for data in (first, second))


def test_a_teacher_out_of_time_drops_sentences_and_leaves_references(prepare_with, mono, table, monkeypatch):
    monkeypatch.setattr(teacher, "BLOCK", 5)
    flags = ["--train", table, "--train", mono, "--teacher", FRENCH]
    data = prepare_with(*flags, src="fr", tgt="en", minutes=1, began=-math.inf)
    assert data.account.dropped[TOO_LATE] == 59 - 5
    assert "Raise --minutes" in data.account.warnings[-1]
    assert len(set(lines_of(data.folder / "text/train.en")) & set(dict(PAIRS).values())) >= 19 - 5


def test_mistakes_are_named_before_anything_is_translated(prepare_with, mono, table, tmp_path):
    english = write(tmp_path / "mono.txt", "".join(f"{line}\n" for _, line in PAIRS))
    mistakes = {
        "looks like en, and not fr": ["--train", english, "--teacher", FRENCH],
        "fr to en, and back-translation needs en to fr": [
            "--train",
            table,
            "--back-translate",
            english,
            "--with",
            FRENCH,
        ],
        "There is no text in": ["--train", write(tmp_path / "blank.fr", "\n"), "--teacher", FRENCH],
        "Give both": ["--train", table, "--back-translate", english],
        "holds one column, or one language": ["--train", mono],
        "single sentences in --train": ["--train", table, "--teacher", FRENCH, "--keep-references"],
        "There is no .*absent": ["--train", mono, "--teacher", tmp_path / "absent"],
    }
    for message, flags in mistakes.items():
        with pytest.raises(ConvnmtError, match=message):
            prepare_with(*flags, "--labels", tmp_path / "labels", src="fr", tgt="en")
    with pytest.raises(ConvnmtError, match="no text with one sentence a line"):
        prepare_with("--train", table, "--back-translate", table, "--with", FRENCH, src="en", tgt="fr")
    assert not (tmp_path / "labels").exists()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"a.txt": "Oui, merci.\nNon, merci.\n"}, True),
        ({"a.csv": 'fr\n"Oui, merci."\nNon.\n'}, True),
        ({"a.fr": "Oui.\n", "b.fr": "Non.\n"}, True),
        ({"a.fr": "Oui.\n", "a.en": "Yes.\n"}, False),
        ({"a.txt": "Oui.\n", "b.txt": "Yes.\n"}, False),
        ({"eng-fra.txt": "Yes.\tOui.\nNo.\tNon.\n"}, False),
        ({"a.csv": "fr,en\nOui.,Yes.\n"}, False),
    ],
)
def test_single_sentences_are_told_from_pairs(files, expected, tmp_path):
    paths = [write(tmp_path / name, text) for name, text in files.items()]
    assert is_monolingual(paths, Reading("fr", "en")) == expected

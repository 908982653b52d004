"""`convnmt evaluate` takes several references, several systems of any kind, and a glossary."""

import json

import pytest
import sacrebleu
from fixed_model import FRENCH
from helpers import convnmt, lines_of, write

SOURCES = ["Il pleut depuis ce matin.", "Le chat dort dans la maison.", "Ma sœur a acheté une voiture rouge."]
FIRST = ["It has been raining since this morning.", "The moggy sleeps in the house.", "My sister got a red van."]
SECOND = ["It's been raining since this morning.", "", "My sister bought a red car."]
THEIRS = ["It's been raining.", "The moggy sleeps at home.", "My sister bought a car."]
GERMAN = ["Es regnet seit heute Morgen.", "Die Katze schläft im Haus.", "Meine Schwester hat ein rotes Auto gekauft."]


@pytest.fixture
def evaluate(tmp_path):
    for name, lines in {"fr": SOURCES, "en": FIRST, "de": GERMAN, "second": SECOND, "theirs": THEIRS}.items():
        write(tmp_path / name, "".join(f"{line}\n" for line in lines))
    write(tmp_path / "terms.tsv", "fr\ten\nchat\tmoggy\nvoiture\tvan\n")
    return lambda *words, **options: convnmt("evaluate", *words, "--threads", 1, cwd=tmp_path, **options)


def test_every_reference_counts_for_every_system(evaluate):
    systems = "--translations theirs --against second --against en".split()
    scores = json.loads(evaluate("en", "--reference", "second", *systems, "--json").stdout)
    references = [FIRST, [text or None for text in SECOND]]
    expected = [round(sacrebleu.corpus_bleu(lines, references).score, 2) for lines in (THEIRS, SECOND, FIRST)]
    assert [each["bleu"] for each in (scores, *scores["against"])] == expected
    assert [each["system"] for each in scores["against"]] == ["second", "en"]
    assert scores["bleu"] > sacrebleu.corpus_bleu(THEIRS, [FIRST]).score


def test_each_model_gets_the_glossary_and_its_terms_are_counted_in_each_system(evaluate):
    systems = ["--model", FRENCH, "--against", "theirs", "--against", FRENCH]
    lines = evaluate("fr", "en", *systems, "--glossary", "terms.tsv").stdout.splitlines()
    assert lines[2] == "Glossary terms: 2 of 2"
    assert [line.rpartition(", ")[2] for line in lines[3:5]] == ["glossary terms 1", "glossary terms 2"]


@pytest.mark.parametrize(
    ("words", "warning"),
    [
        ("en fr", "3 of 3 sources do not seem to be in the language that the bundled model reads"),
        ("fr de", "the bundled model looks like en, and the references like de"),
        ("fr --translations theirs", "theirs looks like en, and the references like fr"),
        ("en --translations theirs --reference fr", "fr looks like fr, and the references like en"),
    ],
)
def test_a_file_in_the_wrong_language_is_warned_of(words, warning, evaluate):
    assert warning in evaluate(*words.split()).stderr


@pytest.mark.parametrize("command", ["score", "align"])
def test_scoring_and_aligning_warn_of_swapped_files(command, tmp_path):
    files = [write(tmp_path / name, "\n".join(lines)) for name, lines in (("fr", SOURCES), ("en", FIRST))]
    assert convnmt(command, *files, "--model", FRENCH).stderr == ""
    assert "Check the order" in convnmt(command, *reversed(files), "--model", FRENCH).stderr


def test_a_bad_system_in_the_right_language_gets_no_warning(evaluate, tmp_path):
    write(tmp_path / "bad", "Taxes rose again last year.\nNobody knows why.\n\n")
    assert evaluate("fr", "en", "--against", "bad", "--reference", "second").stderr == ""


def test_a_model_beside_ready_translations_is_said_not_to_be_scored(evaluate):
    assert "theirs is scored" in evaluate("en", "--translations", "theirs", "--model", FRENCH).stderr


def test_a_checkpoint_is_scored_as_its_export_is(run, corpus):
    checkpoint = run / "checkpoints/checkpoint_best.pt"
    systems = ["--model", checkpoint, "--against", run / "model", "--against", checkpoint, "--data", run / "data"]
    scores = json.loads(convnmt("evaluate", corpus / "test.en", corpus / "test.de", *systems, "--json").stdout)
    assert scores["sentences"] == len(lines_of(corpus / "test.de"))
    assert [each["bleu"] for each in scores["against"]] == [pytest.approx(scores["bleu"], abs=2), scores["bleu"]]
    assert scores["bleu"] > 80


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--reference terms.tsv --reference short --report old", "short has 1 lines, and there are 3"),
        ("--glossary terms.tsv", "sought in the sources"),
        ("--frequencies en", "for the page of --report"),
        ("--report absent/page.html", "no folder absent"),
        ("--reference old --report old", "would replace what is read"),
    ],
)
def test_a_mistake_is_named_and_replaces_no_file(words, cause, evaluate, tmp_path):
    write(tmp_path / "short", "one line\n")
    old = write(tmp_path / "old", "a\nb\nc\n")
    assert cause in evaluate("en", "--translations", "theirs", *words.split(), fails=True).stderr
    assert old.read_text() == "a\nb\nc\n"

"""The script that rebuilds the bundled translators keeps held-out sentences out, and resumes. Training is left out."""

import gzip
import lzma
import sys
import zipfile
from pathlib import Path

import pytest
from bundled import rebuild
from bundled.selection import most_instructive
from bundled.spelling import has_like_quotes, requoted, respelled, spoken
from helpers import lines_of, write

from convnmt_plugin.cli.main import build_parser
from convnmt_plugin.preparation.teachers.teacher import Teacher

HELD_OUT = "Le chat de Paul dort.", "Paul's cat is sleeping."
NEGATED = [(f"Il ne voit pas la page {i}.", f"He does not see page {i}.") for i in range(10)]


def pairs(name):
    return [(f"Voici la phrase {i} de {name}.", f"This is sentence {i} of {name}.") for i in range(30)]


@pytest.fixture
def corpora(tmp_path):
    """Each corpus to train on holds a variant of a sentence of the test set."""
    home = tmp_path / "corpora"

    def save(name, lines):
        compress = lzma.compress if name.endswith(".xz") else gzip.compress
        write(home / name, compress("".join(f"{line}\n" for line in lines).encode()))

    files = {
        "europarl/train.fr-en.{}.xz": [*pairs("Europarl"), ("le chat de Paul dort !", "Another translation.")],
        "open-pairs/geneval.fr-en.{}.xz": pairs("Wikipedia"),
        "wmt/newstest2013.fr-en.{}.gz": pairs("News"),
        "wmt/newstest2014.fr-en.{}.gz": [HELD_OUT],
        **{f"{stem}.{{}}.gz": pairs("Captions") for stem in "multi30k/val multi30k/test software/ui".split()},
        **{f"iwslt14/{split}.{{}}.gz": pairs("Talks") for split in ("valid", "test")},
    }
    for name, own in files.items():
        for language, side in zip(("fr", "en"), zip(*own)):
            save(name.format(language), side)
    for number, name in enumerate(rebuild.ENGLISH):
        save(name, ["PAUL’S CAT IS SLEEPING", *(english for _, english in pairs(f"Shard{number}"))])
    with zipfile.ZipFile(write(home / rebuild.TATOEBA, b""), "w") as archive:
        rows = [*pairs("Tatoeba"), HELD_OUT, *NEGATED]
        archive.writestr("fra.txt", "en\tfr\n" + "".join(f"{english}\t{french}\n" for french, english in rows))
    return home


def test_stages_build_on_each_other_and_never_see_a_held_out_sentence(corpora, tmp_path, monkeypatch):
    work = tmp_path / "work"
    runs = []
    translated = []

    def convnmt(*words):
        ours, _, flags = " ".join(map(str, words)).partition(" -- ")
        args = build_parser().parse_args(ours.split())
        if args.command == "prepare":
            args.run(args)
        elif args.command == "train":
            runs.append((args, flags))
            write(args.out / "scores.json", "{}")

    def translate(self, texts):
        translated.extend(texts)
        return [text.replace("This is sentence", "Voici la phrase") for text in texts]

    monkeypatch.setattr(rebuild, "convnmt", convnmt)
    monkeypatch.setattr(Teacher, "_translate", translate)
    for stages in ("1", "2", "2"):
        flags = ["--stages", stages, "--shard", "20", "--held-out", "3", "--threads", "1"]
        monkeypatch.setattr(sys, "argv", ["rebuild.py", str(corpora), str(work), *flags])
        rebuild.main()
    assert len(translated) == len(set(translated)) == len(lines_of(work / "stage-2/shards/shards.en")) == 40
    first, _, second, _ = (args for args, _ in runs)
    assert (first.parent, first.merges) == (None, rebuild.MERGES)
    assert (second.parent, second.forget, second.back_translator) == (
        first.out / "model",
        True,
        Path("google-t5/t5-small"),
    )
    said = work / "corpora/spoken.fr"
    assert [any(said in paths for paths in args.train) for args, _ in runs] == [True, False, True, False]
    assert {line[:12] for line in lines_of(said)} == {"Il voit pas "}
    assert ["--lr 0.0047" in flags for _, flags in runs] == [True, True, False, False]
    anew = [str(corpora), str(tmp_path / "anew"), *flags, "--stages", "1", "--after", "1"]
    monkeypatch.setattr(sys, "argv", ["rebuild.py", *anew])
    rebuild.main()
    continued = [(args.parent.name, args.seed, flags) for args, flags in runs[4:]]
    assert continued == [("fr-en", 2, runs[2][1]), ("en-fr", 2, runs[3][1])]
    assert lines_of(tmp_path / "anew/stage-2/shards/shards.en") == lines_of(work / "stage-2/shards/shards.en")
    for args, _ in runs:
        trained = {line for paths in args.train + args.back_translate for path in paths for line in lines_of(path)}
        held_out = [*(path for paths in args.valid for path in paths), *work.glob("corpora/test-tatoeba.*")]
        assert len(trained) > 100
        assert trained.isdisjoint(line for path in held_out for line in lines_of(path))
        assert "paul" not in str(trained).lower()


def test_the_teacher_gets_each_missing_word_before_it_gets_one_again():
    sentences = [f"{noun} {number}" for number in range(1000, 1200) for noun in ("cat", "skateboard", "electron")]
    chosen = most_instructive([*sentences, *(f"ion {number}" for number in range(99))], ["cat"] * 500)[:50]
    assert len(set(chosen)) == 50
    assert {sentence.split()[0] for sentence in chosen[:2]} == {"skateboard", "electron"}
    assert {sentence.split()[0] for sentence in chosen} == {"skateboard", "electron"}
    assert sorted(most_instructive(sentences, [])) == sorted(sentences)


def test_french_gets_one_spelling_and_codes_keep_theirs():
    pairs = [("L’oeil dit: « Quoi?! » à 12:30, sur http://a.fr/?b;c", "It’s: so"), ("Où\u202f? Là !", "")]
    assert respelled(pairs) == [
        ('L\'œil dit : "Quoi ?!" à 12:30, sur http://a.fr/?b;c', "It’s: so"),
        ("Où ? Là !", ""),
    ]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("Je n'ai jamais vu ça, n'est-ce pas ?", "J'ai jamais vu ça, n'est-ce pas ?"),
        ("Ce n'est rien, tu as le temps.", "C'est rien, t'as le temps."),
        ("Ne pars pas !", "Pars pas !"),
        ("Il y a un chat qui ne mange que ça.", "Y a un chat qui mange que ça."),
        ("Il ne saurait le dire.", None),
        ("N'importe qui sait que Jeanne a une idée.", None),
    ],
)
def test_spoken_french_drops_ne_only_beside_another_word_that_negates(written, said):
    assert spoken([(written, "English")]) == ([(said, "English")] if said else [])


@pytest.mark.parametrize(
    ("french", "english", "expected", "is_kept"),
    [
        ('Le "plan de Paul" et "non".', "It’s ‘Paul’s plan’ and 'no'.", """It's "Paul's plan" and "no".""", True),
        ("Le 'plan' des élèves.", "The pupils' 'plan'.", "The pupils' 'plan'.", True),
        ('Le "plan" des élèves.', "The pupils' plan.", "The pupils' plan.", False),
        ("Le plan.", "The “plan”.", 'The "plan".', False),
        ('"Le ""plan"" dort."', '"The ""plan"" sleeps."', '"The ""plan"" sleeps."', False),
    ],
)
def test_english_gets_the_quotes_of_its_french_or_the_pair_is_left_out(french, english, expected, is_kept):
    (pair,) = requoted([(french, english)])
    assert (pair, has_like_quotes(pair)) == ((french, expected), is_kept)

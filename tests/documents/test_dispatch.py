"""Every format is found by its name or content, gives back what did not change, and is read however it is saved."""

import codecs
import gzip
import json
import random
import re
from pathlib import Path

import pytest
from fixed_model import FRENCH
from helpers import ROOT, convnmt, write

from convnmt_plugin import ConvnmtError
from convnmt_plugin.documents import dispatch

TRANSLATE = ["translate", "--model", FRENCH, "--threads", 1]
SAMPLES = [
    path
    for path in sorted(Path(__file__).with_name("cases").iterdir())
    if path.suffix in (".html", ".md", ".srt", ".json", ".xml", ".txt")
]
WAYS = {
    "mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "cp1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_however_a_file_is_saved_it_gives_the_same_text_and_unchanged_it_keeps_its_bytes(path, translated):
    text = path.read_text(encoding="utf-8")
    options = {"format": "paragraphs"} if path.suffix == ".txt" else {}
    expected = translated(path.name, text, **options).text
    assert expected != text
    for way, save in WAYS.items():
        options["encoding"] = "cp1252" if way == "cp1252" else None
        assert translated(path.name, save(text), str, **options).content == save(text)
        result = translated(path.name, save(text), **options).text.removeprefix("\ufeff")
        assert result == expected.replace("\n", {"crlf": "\r\n", "cr": "\r"}.get(way, "\n"))


def test_real_files_come_back_unchanged_and_markdown_keeps_its_code(translated, cases):
    for path in [*ROOT.glob("docs/*.md"), *ROOT.glob("convnmt_plugin/**/*.html"), cases / "lettre.docx"]:
        assert translated(path.name, path.read_bytes(), str).content == path.read_bytes()
    for path in ROOT.glob("docs/*.md"):
        text = path.read_text(encoding="utf-8")
        code = re.compile(r"`[^`\n]+`|\]\([^)]*\)")
        assert code.findall(translated(path.name, text).text) == code.findall(text)


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("cases").iterdir()), ids=lambda path: path.name)
def test_a_damaged_file_is_translated_or_refused_but_never_crashes(path, translated):
    draw = random.Random(path.name)
    content = path.read_bytes()
    outcomes = []
    for _ in range(12):
        start, other = draw.randrange(len(content)), draw.randrange(len(content))
        damaged = content[:start] + content[other : other + draw.randrange(9)] + content[start + draw.randrange(9) :]
        try:
            outcomes.append(translated(path.name, damaged, encoding="latin-1", any_language=True).content)
        except ConvnmtError as error:
            outcomes.append(path.name in str(error))
    assert all(outcomes)


def test_paragraphs_join_wrapped_sentences_and_nothing_else(asked, cases):
    texts = asked("mail.txt", (cases / "mail.fr.txt").read_bytes(), format="paragraphs")
    assert "je ne l'ai toujours pas reçu. Je ne veux plus attendre." in texts[1]
    assert texts[2:] == ["Votre commande a été envoyée hier matin.", "Cordialement,", "Le service des achats"]
    assert asked("a", "À faire :\n- un\n  deux\n- trois\n", format="paragraphs") == [
        "À faire :",
        "- un deux",
        "- trois",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", "x", "is a .pdf file"),
        ("a.TEX", "x", "is a .tex file.*--format lines"),
        ("a.odt", "x", "is a .odt file.*Save it as .docx"),
        ("a.xml", "<feed/>", "only Android's strings"),
        ("a", "%PDF-1.7", "is a PDF"),
    ],
)
def test_a_format_that_would_not_stay_whole_is_refused_by_name(name, content, cause, translated):
    with pytest.raises(ConvnmtError, match=cause):
        translated(name, content)


def test_the_format_option_wins_over_the_suffix(translated):
    assert translated("a.tex", "un\n", format="lines").text == "UN\n"
    assert translated("a.txt", '{"un": "deux"}', format="json").text == '{"un": "DEUX"}'
    with pytest.raises(ConvnmtError, match="--column is for tables"):
        translated("a.html", "un", column="a")


def test_a_file_that_unpacks_past_the_limit_is_refused(translated, monkeypatch):
    monkeypatch.setattr(dispatch, "LARGEST", 10**6)
    with pytest.raises(ConvnmtError, match="larger than 1 MB"):
        translated("a.html.gz", gzip.compress(b" " * 2 * 10**6))


def test_the_command_and_the_method_write_the_same_document(french, cases, tmp_path):
    convnmt(*TRANSLATE, cases / "messages.fr.json", "-o", tmp_path / "command.json")
    french.translate_document(str(cases / "messages.fr.json"), tmp_path / "method.json")
    assert (tmp_path / "command.json").read_bytes() == (tmp_path / "method.json").read_bytes()
    assert json.loads((tmp_path / "method.json").read_bytes())["maison"] == "The house is big."
    with pytest.raises(ConvnmtError, match=r"absent\.md: No such file"):
        french.translate_document(tmp_path / "absent.md")


def test_a_refused_document_leaves_the_old_output(tmp_path):
    out = write(tmp_path / "out.json", "old")
    assert (
        "line 1: this is not JSON"
        in convnmt("translate", write(tmp_path / "a.json", "{"), "-o", out, fails=True).stderr
    )
    assert out.read_text() == "old"


def test_lines_that_look_like_comments_stay_lines_and_warnings_are_counted():
    result = convnmt(*TRANSLATE, given="# Il pleut.\n\n" + "Привет мир\n" * 7)
    assert result.stdout.splitlines()[:2] == ["# It's raining.", ""]
    assert len(result.stdout.splitlines()) == 9
    assert "Lines with warnings: 7 of 9" in result.stderr
    assert re.findall(r"line (\d):", result.stderr) == list("34567")


def test_a_binary_file_is_not_advised_to_be_read_as_lines(translated):
    with pytest.raises(ConvnmtError, match=r"Save it as \.docx or HTML\.$"):
        translated("a.pdf", b"%PDF-1.7")

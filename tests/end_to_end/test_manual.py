"""The commands and the code of the manual's pages, run as they stand, and its links."""

import os
import re
import shlex
import shutil
import sys

import openpyxl
import pytest
from helpers import BIN, ROOT, TINY_FAST, command, environment, free_port, lines_of, save_tiny_teacher, write

from convnmt_plugin.cli.main import build_parser

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
TRAINS = re.compile("convnmt (train|prepare|export)|fairseq-").search
ELSEWHERE = re.compile("pip |scripts/|python examples/").match  # in .ci/run, test_deploying.py and test_recipes.py
PYTHON = r"(?s)```python\n(.*?)```"


def commands_of(page):
    text = re.sub(r"(?s)```.*?```", "", PAGES[page].read_text(encoding="utf-8")).replace("\\\n", "")
    lines = re.findall(r"(?m)^    (.*\b(?:convnmt |fairseq-).*)", text)
    return [line for line in lines if not ELSEWHERE(line)]


@pytest.fixture
def folder(corpus, tmp_path):
    """With each file that a page names. German stands in for French."""
    english, german = (lines_of(corpus / f"test.{code}") for code in ("en", "de"))
    for name in "input.txt lines.txt sentences.txt corpus.en test.en mine.en theirs.en second.en mono.en".split():
        shutil.copy(corpus / "test.en", tmp_path / name)
    for name in ("corpus.fr", "corpus.de", "test.fr"):
        shutil.copy(corpus / "test.de", tmp_path / name)
    pairs, book = list(zip(german, english)), openpyxl.Workbook()
    for row in [("fr", "en"), *pairs]:
        book.active.append(row)
    book.save(tmp_path / "phrases.xlsx")
    unit = '<tu><tuv xml:lang="fr"><seg>{}</seg></tuv><tuv xml:lang="en"><seg>{}</seg></tuv></tu>'
    write(tmp_path / "memory.tmx", f"<tmx><body>{''.join(unit.format(*pair) for pair in pairs)}</body></tmx>")
    write(tmp_path / "pairs.tsv", "fr\ten\n" + "".join(f"{a}\t{b}\n" for a, b in pairs))
    write(tmp_path / "terms.tsv", "fr\ten\nchat\tcat\n")
    write(tmp_path / "mine/__init__.py", re.findall(PYTHON, PAGES["ideas.md"].read_text(encoding="utf-8"))[0])
    write(tmp_path / "sts-test.csv", "".join(f'"{a}","{b}",{i % 5}\n' for i, (a, b) in enumerate(pairs)))
    write(
        tmp_path / "tickets.csv", "text,category\n" + "".join(f'"{text}",{i % 3}\n' for i, text in enumerate(english))
    )
    write(tmp_path / "locale/fr.po", 'msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "Yes"\nmsgstr "Oui"\n')
    write(tmp_path / "app.po", 'msgid "Oui"\nmsgstr ""\n')
    write(tmp_path / "messages.xlf", "<xliff><file><trans-unit><source>Oui</source></trans-unit></file></xliff>")
    for name, case in {"page.html": "page.fr.html", "products.csv": "produits.csv", "mail.txt": "mail.fr.txt"}.items():
        shutil.copy(ROOT / "tests/documents/cases" / case, tmp_path / name)
    return tmp_path


def run_all(lines, folder):
    """Two stand-ins cut every training short. A model of --from keeps its width."""
    narrow = f'case " $* " in *" --from "*) ;; *) set -- "$@" {shlex.join(TINY_FAST[:2])}; esac'
    dashes = (
        'shift; case " $* " in *" -- "*) ;; *) set -- "$@" --; esac; set -- train --float32 "$@" --budget-seconds 0'
    )
    shims = {"convnmt": f'[ "$1" = train ] || exec {BIN}/convnmt "$@"\n{dashes}', "fairseq-train": ""}
    for name, before in shims.items():
        script = f'#!/bin/sh\n{before}\n{narrow}\nexec {BIN}/{name} "$@" --max-update 2\n'
        write(folder / "bin" / name, script).chmod(0o755)
    path = f"{folder / 'bin'}{os.pathsep}{environment()['PATH']}"
    for line in lines:
        command("bash", "-o", "pipefail", "-c", line.replace("29500", str(free_port())), cwd=folder, PATH=path)


@pytest.mark.parametrize("page", ["translating.md", "comparing.md", "models.md", "documents.md", "deploying.md"])
def test_commands_that_use_a_model(page, folder):
    shutil.copytree(ROOT / f"tests/samples/{2 if page == 'comparing.md' else 1}/run", folder / "run")
    lines = [line for line in commands_of(page) if not TRAINS(line)]
    assert lines
    run_all(lines, folder)


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(TRAINS, commands_of(page)))])
def test_pages_that_train(page, folder):
    if page == "embedding.md":  # A folder of the teacher's name stands in for it.
        save_tiny_teacher(folder / "sentence-transformers/all-MiniLM-L6-v2", lines_of(folder / "sentences.txt"))
    run_all(commands_of(page), folder)


def test_every_command_has_flags_that_exist():
    lines = [line for page in PAGES for line in commands_of(page) if "convnmt " in line]
    assert len(lines) > 20
    for line in lines:
        build_parser().parse_args(shlex.split(line.partition("convnmt ")[2].partition(" -- ")[0], comments=True))


def test_the_python():
    blocks = re.findall(PYTHON, "".join(path.read_text("utf-8") for path in PAGES.values()))
    assert len(blocks) > 1
    command(sys.executable, "-c", "\n".join(blocks))


def test_every_link_has_its_file_and_its_heading():
    for page in [*PAGES.values(), ROOT / "CHANGELOG.md", *ROOT.glob("convnmt_plugin/store/bundled/*.md")]:
        for name, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            if heading:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8").lower())
                assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles], page.name

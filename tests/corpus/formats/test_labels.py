"""Tables of texts and their labels are read in the forms that people keep, and told from tables of pairs."""

import json

import pytest
from helpers import write

from convnmt_plugin import ConvnmtError
from convnmt_plugin.corpus.formats.labels import holds_labels, label_key, read_labelled
from convnmt_plugin.corpus.pairs import UNNAMED_SIDES, Reading
from convnmt_plugin.corpus.sources import sources_in

ROWS = [(f"Where is my {thing}?", "lost") for thing in ("card", "parcel", "key", "bag")]
ROWS += [(f"The {thing} is cracked.", "broken") for thing in ("screen", "cup", "lid", "case")]


def table(tmp_path, name, header, row):
    lines = [row.format(text=text, label=label, i=i, id=len(label)) for i, (text, label) in enumerate(ROWS)]
    return sources_in(write(tmp_path / name, header + "".join(f"{line}\n" for line in lines)))[0]


@pytest.mark.parametrize(
    ("name", "header", "row", "columns"),
    [
        ("t.csv", "text,category\n", "{text},{label}", None),
        ("t.csv", "Intent;ID;Utterance\n", "{label};{i};{text}", None),
        ("t.csv", "Tickets of May\n\nbody,label\n", "{text},{label}", None),
        ("t.csv", "text,label_text,label\n", "{text},{label},{id}", None),
        ("t.csv", "Anfrage,Thema\n", "{text},{label}", None),
        ("t.tsv", "", "{label}\t{text}", None),
        ("t.csv", "subject,body,team\n", "Help {i} now,{text},{label}", ("body", "team")),
        ("t.csv", "", "Help {i} now,{text},{label}", ("2", "3")),
        ("t.jsonl", "", "{" + json.dumps({"text": "{text}", "label": "{label}"}) + "}", None),
    ],
)
def test_each_layout_gives_the_same_rows(name, header, row, columns, tmp_path):
    source = table(tmp_path, name, header, row)
    reading = Reading(*UNNAMED_SIDES, columns=columns)
    assert holds_labels(source, reading)
    assert [(each.text, each.label, each.flaw) for each in read_labelled(source, reading)] == [(*r, "") for r in ROWS]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("question1,question2,label\n", "{text},Again: {text},1"),
        ("old,new,label\n", "{text},Again: {text},1"),
        ("", "{text},Again: {text}"),
        ("", "{text}"),
    ],
)
def test_pairs_and_plain_lines_are_no_labels(header, row, tmp_path):
    assert not holds_labels(table(tmp_path, "t.csv", header, row), Reading(*UNNAMED_SIDES))


@pytest.mark.parametrize(
    ("header", "row"),
    [("subject,body,category\n", "Help {i} now,{text},{label}"), ("text,topic,tag\n", "{text},{label},t{i}")],
)
def test_an_open_choice_of_columns_names_the_flag(header, row, tmp_path):
    with pytest.raises(ConvnmtError, match="--columns TEXT,LABEL"):
        holds_labels(table(tmp_path, "t.csv", header, row), Reading(*UNNAMED_SIDES))


def test_rows_that_are_no_examples_are_marked(tmp_path):
    source = table(tmp_path, "t.csv", "text,label\nHello,\nOh,dear,lost\ntext,label\n", "{text},{label}")
    flaws = [row.flaw for row in read_labelled(source, Reading(*UNNAMED_SIDES))]
    assert flaws == ["no label", "too many cells", "repeated header", *[""] * len(ROWS)]


def test_spellings_of_one_label_share_a_key():
    assert {label_key(label) for label in ("Lost card.", "lost_card", "Ｌost card")} == {"lost card"}
    assert [label_key(label) for label in ("3.0", "3", "v3.0")] == ["3", "3", "v3.0"]

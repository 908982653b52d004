"""The parser of every command drops no input in silence."""

import pytest

from convnmt_plugin.cli.main import build_parser


@pytest.mark.parametrize(
    "words",
    [
        "translate --glossary a --glossary b",
        "translate --memory a --memory=b",
        "evaluate en --translations a --translations b",
        "evaluate fr en --model a --model b",
        "align fr en --user-dir a --user-dir b",
        "train --out run --from a --from b",
    ],
)
def test_a_second_input_for_an_option_that_takes_one_is_refused(words, capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args(words.split())
    assert "takes only one, and got a and b" in capsys.readouterr().err


def test_a_later_setting_or_output_wins_and_an_input_may_be_named_twice():
    words = "translate --beam 1 --beam 2 -o a -o b --model m --model m"
    args = build_parser().parse_args(words.split())
    assert (args.beam, args.output.name, args.model.name) == (2, "b", "m")


@pytest.mark.parametrize(("flag", "wanted"), [("--minutes", "a number"), ("--threads", "a whole number")])
def test_a_number_with_a_unit_is_refused_with_what_is_wanted(flag, wanted, capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args(["train", "--out", "run", flag, "10m"])
    assert f"must be {wanted}, in digits and without a unit, not '10m'" in capsys.readouterr().err

"""The commands translate and evaluate, and the class Translator, keep their promises about lines of text."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sacrebleu
from helpers import command, convnmt, environment, lines_of, write
from hypothesis import given
from hypothesis import strategies as st

from convnmt_plugin import ConvnmtError, Translator
from convnmt_plugin.system.cores import usable_cores


@pytest.fixture(scope="module")
def translator(model):
    return Translator.load(model)


@pytest.fixture(scope="module")
def sources(corpus):
    return lines_of(corpus / "test.en")


def test_unseen_sentences_are_translated(translator, sources, corpus):
    right = sum(map(str.__eq__, translator.translate(sources), lines_of(corpus / "test.de")))
    assert right >= 0.8 * len(sources)


def test_shapes_of_input(translator, sources):
    first, second = translator.translate(iter(sources[:2]))
    assert translator.translate(sources[0]) == first
    assert translator.translate([]) == []
    assert translator.translate(["", "  ", f"{sources[0]}\n\n{sources[1]}"]) == ["", "", f"{first}\n\n{second}"]
    assert translator.translate("\t") == "\t"  # A row of empty cells keeps them.
    with pytest.raises(TypeError, match="NoneType"):
        translator.translate([None])
    with pytest.raises(ConvnmtError, match="beam"):
        translator.translate("a", beam=0)


@given(st.lists(st.text(st.characters(exclude_characters="\n")), max_size=5))
def test_any_text_gives_one_line_alone_as_in_a_batch(translator, lines):
    together = translator.translate(lines)
    assert together == [translator.translate(line) for line in lines]
    assert not any(
        mark in new and mark not in old for old, new in zip(lines, together) for mark in ("\n", "@@", "<unk>")
    )


def test_results_are_the_same_for_any_threads_and_order(model, translator, corpus):
    lines = lines_of(corpus / "train.en")[:300]
    expected = Translator.load(model, threads=1).translate(lines)
    assert Translator.load(model, threads=3).translate(lines[::-1]) == expected[::-1]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(translator.translate, [lines] * 6)) == [expected] * 6


def test_after_a_fork_and_without_torch(model):
    script = """
import os, sys
from convnmt_plugin import Translator
translator, lines = Translator.load(sys.argv[1], threads=2), ["Today, the dog sees the cat."] * 100
expected = translator.translate(lines)
if not os.fork():
    os._exit(translator.translate(lines) != expected)
print(os.wait()[1], {"torch", "fairseq", "sacremoses"} & set(sys.modules))
"""
    assert command(sys.executable, "-c", script, model).stdout == "0 set()\n"


@pytest.mark.parametrize("engine", ["raise ImportError", "version = '0.0.0'"], ids=["missing", "stale"])
def test_without_the_engine_fairseq_translates_and_says_so(engine, model, sources, tmp_path):
    write(tmp_path / "_convnmt_engine.py", engine)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    result = convnmt("translate", "--model", model, given="\n".join(sources), PYTHONPATH=path)
    assert result.stdout.splitlines() == Translator.load(model, exact=True).translate(sources)
    assert result.stderr.count("Translating through fairseq") == 1


def test_n_lines_for_n_lines(model, translator, sources, tmp_path):
    lines = [sources[0], "", "a\u2028b\fc\rd", " ", "the dog " * 300, sources[1]]
    expected = "".join(f"{line}\n" for line in translator.translate(lines))
    assert convnmt("translate", "--model", model, given="\n".join(lines), LC_ALL="C").stdout == expected
    path = write(tmp_path / "in", "\r\n".join(lines).encode("utf-16"))
    convnmt("translate", "--model", model, path, "-o", path)
    assert path.read_bytes().decode() == expected


def test_a_failure_leaves_the_old_output(model, tmp_path):
    path, out = write(tmp_path / "in", "é\n".encode() * 30_000 + b"\xff"), write(tmp_path / "out", "old")
    assert "line 30001" in convnmt("translate", "--model", model, "--beam", 1, path, "-o", out, fails=True).stderr
    assert out.read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["in", "out"]


def test_a_pipe_is_answered_at_once_and_ctrl_c_ends_it(model, translator, sources):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A job in the background would hand down its deafness.
    with subprocess.Popen(["convnmt", "translate", "--model", model], env=environment(), **pipes) as process:
        for line in sources[:2]:
            process.stdin.write(f"{line}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == translator.translate(line) + "\n"
        process.stdin.write(b"the dog sees the cat\n" * 2000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)


def test_evaluate_is_sacrebleu_of_raw_text(model, translator, sources, corpus, tmp_path):
    references = [line.replace("die", "eine") for line in lines_of(corpus / "test.de")]
    two_files = corpus / "test.en", write(tmp_path / "ref", "\n".join(references))
    table = write(tmp_path / "t.tsv", "German\tEnglish\n" + "\n".join(map("\t".join, zip(references, sources))))
    translations = translator.translate(sources)
    for files in (two_files, [table]):
        scores = json.loads(convnmt("evaluate", "--model", model, *files, "--json").stdout)
        assert scores["bleu"] == round(sacrebleu.corpus_bleu(translations, [references]).score, 2) < 95
        assert scores["chrf"] == round(sacrebleu.corpus_chrf(translations, [references]).score, 2)
        assert "case:mixed|eff:no|tok:13a" in scores["signature"]


def test_mistakes_name_their_remedy(run, model, corpus):
    def refusal(*words):
        return convnmt(*words, fails=True).stderr

    assert f"Did you mean {model}" in refusal("translate", "--model", run)
    assert "absent.txt: No such file" in refusal("translate", "--model", model, "absent.txt")
    assert "cpu, cuda" in refusal("translate", "--model", model, "--device", "tpu")
    assert "has 40 lines" in refusal("evaluate", "--model", model, corpus / "test.en", corpus / "train.de")


def test_threads_follow_the_cpu_quota(tmp_path):
    everything = usable_cores(tmp_path)
    assert usable_cores(write(tmp_path / "free/cpu.max", "max 100000\n").parent) == everything
    assert usable_cores(write(tmp_path / "held/cpu.max", "50000 100000\n").parent) == 1

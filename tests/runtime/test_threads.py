"""The texts of a call are checked, and shared among threads that never hold a process up."""

import sys
import threading

import numpy as np
import pytest
from helpers import command
from hypothesis import given
from hypothesis import strategies as st

from convnmt_plugin import ConvnmtError, SentenceEncoder, Translator
from convnmt_plugin.runtime.threads import in_shares, stop_if_abandoned


@pytest.fixture(scope="module")
def methods():
    encoder = SentenceEncoder.load()
    return Translator.load().translate, encoder.encode, lambda given: encoder.similarity(given, "a")


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"a": "b"}, "mapping"),
        (None, "not NoneType"),
        (b"Oui.", "Decode it"),
        (b"", "Decode it"),
        (7, "not int"),
        (["a", float("nan")], "index 1 is float"),
        (np.array([["a", "b"]]), "one of its columns"),
    ],
)
def test_what_is_no_text_is_named(wrong, cause, methods):
    for method in methods:
        with pytest.raises(ConvnmtError, match=cause) as raised:
            method(wrong)
        assert isinstance(raised.value, TypeError)


@given(st.lists(st.integers(0, 2000)), st.integers(1, 5), st.integers(1, 4))
def test_every_item_is_done_once_and_in_order(lengths, share, threads):
    def job(texts):
        assert 1 <= len(texts) <= share
        return [len(text) for text in texts]

    assert in_shares(job, ["a" * length for length in lengths], share, threads) == lengths


def test_the_last_shares_are_small_so_that_threads_end_together():
    sizes = in_shares(lambda items: [len(items)], list(range(2000)), 96, 2)
    assert sizes == sorted(sizes, reverse=True)
    assert (sizes[0], sizes[-2]) == (96, 16)


def test_the_first_error_is_raised():
    with pytest.raises(ValueError, match="'x'"):
        in_shares(lambda texts: [int(text) for text in texts], ["1", "x", "y", "2"], 1, 3)


def test_the_caller_does_it_all_where_no_thread_starts(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert in_shares(list, [1, 2, 3], 1, 3) == [1, 2, 3]


def test_a_thread_translates_after_the_main_thread_has_ended():
    script = """
import threading
from convnmt_plugin import Translator
translator = Translator.load(threads=2)
def late():
    threading.main_thread().join()
    print(translator.translate(["Il pleut."] * 50) == [translator.translate("Il pleut.")] * 50)
threading.Thread(target=late).start()
"""
    assert command(sys.executable, "-c", script).stdout == "True\n"


def test_ctrl_c_waits_for_no_helper():
    script = """
import signal, threading
from convnmt_plugin.runtime.threads import in_shares
signal.signal(signal.SIGINT, signal.default_int_handler)
both_are_working = threading.Barrier(2)
def job(items):
    both_are_working.wait()
    if threading.current_thread() is threading.main_thread():
        signal.raise_signal(signal.SIGINT)
    threading.Event().wait()
in_shares(job, [1, 2], 1, 2)
"""
    assert command(sys.executable, "-c", script, fails=True).stderr.endswith("KeyboardInterrupt\n")


def test_a_helper_stops_once_its_caller_has_left():
    caller = threading.current_thread()
    both_are_working = threading.Barrier(2)
    has_left = threading.Event()
    helpers, finished = [], []

    def job(items):
        stop_if_abandoned()
        if threading.current_thread() is caller:
            both_are_working.wait()
            raise KeyboardInterrupt
        helpers.append(threading.current_thread())
        both_are_working.wait()
        has_left.wait()
        stop_if_abandoned()
        finished.extend(items)

    with pytest.raises(KeyboardInterrupt):
        in_shares(job, [1, 2, 3], 1, 2)
    has_left.set()
    helpers[0].join()
    assert finished == []

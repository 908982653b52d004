"""Input that is there already is taken in large blocks, and none is waited for."""

import os

from helpers import convnmt

from convnmt_plugin.cli.streams import BLOCK, BULK, with_progress
from convnmt_plugin.runtime.processes import FEWEST_ITEMS
from convnmt_plugin.system.lines import read_blocks


def test_a_file_comes_in_large_blocks_and_in_order(tmp_path):
    lines = [f"{number:0200}" for number in range(3 * BLOCK)]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    with (tmp_path / "in.txt").open("rb") as file:
        blocks = list(with_progress(read_blocks(file, "in.txt"), file, quiet=True))
    assert [line for block in blocks for line in block] == lines
    assert len(blocks) <= 4
    assert BLOCK <= max(map(len, blocks)) < 2 * BLOCK


def test_a_pipe_is_not_waited_for():
    reading, writing = os.pipe()
    with open(reading, "rb") as stream, open(writing, "wb", buffering=0) as writer:
        blocks = with_progress(read_blocks(stream, "The input"), stream)
        for count in (BULK, 1):
            writer.write(b"a\n" * count)
            assert next(blocks) == ["a"] * count


def test_worker_processes_give_what_one_thread_gives():
    given = "".join(f"J'ai vu {number} chiens (et Zorg).\n\nxqzt 北京\n" for number in range(2 * FEWEST_ITEMS))
    one, three = (convnmt("translate", "--json", "--threads", threads, given=given) for threads in (1, 3))
    assert (three.stdout, three.stderr) == (one.stdout, one.stderr)
    assert one.stdout.count("\n") == given.count("\n")

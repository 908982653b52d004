"""Sequence-level distillation (Kim and Rush 2016): the student learns the teacher's translations."""

import logging
from pathlib import Path

from convnmt_plugin.files import atomic_file
from convnmt_plugin.runtime.translator import Translator
from convnmt_plugin.text.lines import read_blocks

log = logging.getLogger(__name__)


def distil(teacher: Path, sources: Path, targets: Path) -> None:
    """Replace `targets` by what the teacher makes of `sources` at beam 5."""
    translator = Translator.load(teacher)
    log.info("%s is translating the training sources.", teacher)
    with sources.open("rb") as stream, atomic_file(targets) as file:
        for lines in read_blocks(stream, str(sources), "utf-8"):
            file.write("".join(f"{line}\n" for line in translator.translate(lines)).encode())

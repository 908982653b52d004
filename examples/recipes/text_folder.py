"""Finds the files of `--text DIR`, which are named like train.de, train.en-de.de or train-part2.de.gz."""

import re
from itertools import islice
from pathlib import Path

from convnmt_plugin import ConvnmtError
from convnmt_plugin.toolkit import read_lines

HEAD = 1000  # lines, of which several show whether a file is in subwords


def files_of(folder: Path, split: str, languages: tuple[str, str]) -> list[tuple[Path, Path]]:
    """Return the source file and the target file of each part of a split. Only training data may have several."""
    if not folder.is_dir():
        raise ConvnmtError(f"There is no folder {folder}.")
    sources, targets = (_side(folder, split, code, languages) for code in languages)
    for stem in sorted(sources.keys() ^ targets.keys()):
        missing = languages[stem in sources]
        raise ConvnmtError(f"{folder} has no {stem}.{missing} to go with {(sources | targets)[stem].name}.")
    if not sources:
        hint = " Name binarized data with --binarized." if any(folder.glob("*.idx")) else ""
        raise ConvnmtError(f"{folder} needs {split}.{languages[0]} and {split}.{languages[1]}.{hint}")
    parts = {stem.partition(".")[0] for stem in sources}
    if len(sources) > (len(parts) if split == "train" else 1):  # such as train.de beside train.bpe.de
        names = " and ".join(path.name for path in sources.values())
        raise ConvnmtError(
            f"{folder} holds {names}. Keep one of them there. Parts of the training data are named like train-2.XX."
        )
    for path in (*sources.values(), *targets.values()):
        _refuse_subwords(path)
    return [(sources[stem], targets[stem]) for stem in sorted(sources)]


def _refuse_subwords(path: Path) -> None:
    """fairseq's own scripts leave subwords under these names, which tokenising would tear apart."""
    lines = list(islice(read_lines(path), HEAD))
    if sum("@@ " in line or line.startswith("▁") for line in lines) > len(lines) / 50:
        raise ConvnmtError(
            f"{path} is in subwords, and --text takes whole words. Name the text from before that step, with "
            "--tokenized if it is, or name its binarized data with --binarized."
        )


def _side(folder: Path, split: str, code: str, languages: tuple[str, str]) -> dict[str, Path]:
    """The language is the last part of a name. Files that name another pair of languages are not ours."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        name = re.fullmatch(rf"({split}.*)\.{code}(\.txt)?(\.gz|\.xz|\.bz2)?", path.name)
        pair = re.search(r"\.([a-z]{2})-([a-z]{2})\.", path.name)
        if not name or (pair and set(pair.groups()) != set(languages)):
            continue
        if name[1] in found:
            raise ConvnmtError(f"{folder} holds both {found[name[1]].name} and {path.name}. Keep one of them there.")
        found[name[1]] = path
    return found

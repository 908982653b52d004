"""This module reads text in one language, one sentence a line, to which a teacher will add the other side."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from convnmt_plugin.corpus.checks import GO_ON
from convnmt_plugin.corpus.formats.one_language import holds_one_language
from convnmt_plugin.corpus.formats.parallel import segments_of
from convnmt_plugin.corpus.language_check import MARGIN
from convnmt_plugin.corpus.languages import find_labels, identify, preference
from convnmt_plugin.corpus.pairs import Pair, Reading
from convnmt_plugin.corpus.parts import NOT_READ, pair_format, parts_of
from convnmt_plugin.corpus.sources import Source, sources_in
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.normalization import base_language


def is_monolingual(paths: Sequence[Path], reading: Reading) -> bool:
    """Tell whether a corpus holds sources alone: no file has both sides, and no two files are sides of each other."""
    sources = [source for path in paths for source in sources_in(path)]
    if not sources or not all(_holds_sentences(source, reading) for source in sources):
        return False
    suffixes = [source.suffix[1:] for source in sources]
    are_all_sources = len(find_labels(suffixes, reading.src, reading.tgt)) == len(sources)
    return are_all_sources or all(len(part.sources) == 1 for part in parts_of(paths, reading))


def read_monolingual(
    paths: Sequence[Path], reading: Reading, are_targets: bool
) -> Iterator[tuple[str, Iterator[Pair]]]:
    """Yield each file's name, and its untidied sentences as pairs whose other side is empty."""
    sources = [source for path in paths for source in sources_in(path)]
    for source in sources:
        if not _holds_sentences(source, reading):
            raise ConvnmtError(f"{source.name} is no text with one sentence a line. Give parallel text to --train.")
    if all(_is_blank(source, reading) for source in sources):
        raise ConvnmtError(f"There is no text in {' and '.join(map(str, paths))}.")
    for source in sources:
        source.check_size()
        yield source.name, _half_pairs(source, reading, are_targets)


def check_language(name: str, sample: list[str], language: str, other: str, trusts: bool) -> str:
    """Refuse sentences that are clearly in the `other` language of the run. Give a warning, if there is doubt."""
    scores = identify(sample)
    if preference(scores, language) > -5 * MARGIN:
        return ""
    found = next(iter(scores))
    finding = f"{name} looks like {found}, and not {language}."
    if found == base_language(other) and not trusts:
        hint = "--teacher translates text in --src, and --back-translate takes text in --tgt."
        raise ConvnmtError(f"{finding} {hint} {GO_ON}")
    return f"{finding} Check the file, and --src and --tgt."


def _holds_sentences(source: Source, reading: Reading) -> bool:
    if source.suffix in NOT_READ or pair_format(source) not in (None, "csv", "tsv"):
        return False
    return _is_blank(source, reading) or holds_one_language(source, reading, named_for_it=True)


def _is_blank(source: Source, reading: Reading) -> bool:
    return not any(line.strip() for line in source.lines(reading.encoding))


def _half_pairs(source: Source, reading: Reading, are_targets: bool) -> Iterator[Pair]:
    for number, text in segments_of(source, reading):
        pair = Pair(text, "", f"{source.name}:{number}")
        yield pair.turned() if are_targets else pair

"""This module sorts the files of a corpus into parts: one file that holds both sides, or two that hold one each."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from convnmt_plugin.corpus.formats.catalogues import catalogue_language, need_joining, read_joined, read_po
from convnmt_plugin.corpus.formats.delimited import read_delimited
from convnmt_plugin.corpus.formats.memories import first_languages, read_tbx, read_tmx, read_xliff
from convnmt_plugin.corpus.formats.one_language import holds_one_language
from convnmt_plugin.corpus.formats.parallel import read_sides, read_wmt_xml
from convnmt_plugin.corpus.formats.records import read_json, read_parquet, read_workbook
from convnmt_plugin.corpus.formats.suffixes import COMPRESSION, format_of
from convnmt_plugin.corpus.languages import LANGUAGE_TAG, distance, find_labels, is_turned
from convnmt_plugin.corpus.pairs import NotThisCorpus, Pair, Reading
from convnmt_plugin.corpus.sources import ARCHIVE, Source, is_container, sources_in
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.normalization import base_language

Reader = Callable[[Source, Reading], Iterator[Pair]]
READERS: dict[str, Reader] = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "json": read_json,
    "jsonl": read_json,
    "parquet": read_parquet,
    "xlsx": read_workbook,
    "xliff": read_xliff,
    "tmx": read_tmx,
    "tbx": read_tbx,
    "po": read_po,
    "wmt": read_wmt_xml,
}
BY_ROOT = {b"tmx": "tmx", b"xliff": "xliff", b"martif": "tbx", b"tbx": "tbx", b"dataset": "wmt"}
NOT_READ = (".xls", ".ods", ".numbers", ".doc", ".docx", ".pdf", ".mo", ".7z", ".rar", ".zst", ".sdltm", ".sdltb")
SIDE_WORDS = ("src", "ref", "source", "target")  # WMT's two sides differ in these too.
VARIANT = re.compile(r"[-_]([A-Z][a-z]{3}|[A-Z]{2}|\d{3})(?![^-_./\\])")
LOWER_CASE_VARIANT = re.compile(r"[-_]([a-z]{2}|han[st])(?=[./\\]|$)")


@dataclass(frozen=True)
class Part:
    """A part is one or two files, and the function that reads their pairs."""

    sources: tuple[Source, ...]
    read: Callable[[Reading], Iterator[Pair]]
    is_found: bool = False  # whether it lies in a folder or an archive, and was not named itself

    @property
    def name(self) -> str:
        """Return the names of the part's files, for a message."""
        return " and ".join(source.name for source in self.sources)


class _Label(NamedTuple):
    is_target: bool
    start: int
    end: int


def parts_of(paths: Sequence[Path], reading: Reading) -> list[Part]:
    """Sort two line-parallel files, source first, or any number of files, folders and archives into parts."""
    listed = {path: sources_in(path) for path in paths}
    sources = [source for path in paths for source in listed[path]]
    found = {source.name for path in paths if is_container(path) for source in listed[path]}
    if not found and len(sources) == 2 and _are_sides(sources[0], sources[1], reading):
        return [_sides(sources[0], sources[1])]
    catalogues = [source for source in sources if pair_format(source) == "po"]
    others = [source for source in sources if pair_format(source) != "po"]
    parts = _joined(catalogues, reading) + _matched(others, reading, is_guessing=len(sources) == 1 or not found)
    order = {source.name: i for i, source in reversed(list(enumerate(sources)))}
    parts.sort(key=lambda part: min(order[source.name] for source in part.sources))
    parts = [replace(part, is_found=part.sources[0].name in found) for part in parts]
    return _of_the_nearest_variants(parts, reading)


def pair_format(source: Source) -> str | None:
    """Return the format of a file that can hold both sides. XML is told by its root."""
    kind = format_of(source.name)
    if kind != "xml":
        return kind if kind in READERS else None
    with source.open() as stream:
        start = stream.read(4096).replace(b"\0", b"")
    root = re.search(rb"<(?:\w+:)?(%s)\b" % b"|".join(BY_ROOT), start)
    return BY_ROOT[root[1]] if root else None


def _sides(first: Source, second: Source) -> Part:
    return Part((first, second), partial(read_sides, first, second))


def _are_sides(first: Source, second: Source, reading: Reading) -> bool:
    """Tell whether each of two files holds one language."""
    kinds = {pair_format(first), pair_format(second)}
    if kinds <= {None}:
        return not any(source.suffix in NOT_READ for source in (first, second))
    if not kinds <= {None, "csv", "tsv"}:
        return False
    labels = [_language_in(os.path.basename(source.name), reading) for source in (first, second)]
    are_named = {label.is_target for label in labels if label} == {False, True}
    are_named = are_named or _pattern(first, reading) == _pattern(second, reading)
    return all(not pair_format(source) or holds_one_language(source, reading, are_named) for source in (first, second))


def _alone(source: Source, is_guessing: bool) -> Part:
    """A file of no known format is tried as a table if it is .txt, or if the user cannot have meant another."""
    kind = pair_format(source)
    if ARCHIVE.search(source.name):
        return _unread(source, "is an archive inside an archive. Unpack the outer one.")
    if source.suffix in NOT_READ:
        return _unread(source, f"is {source.suffix}, which convnmt does not read. Save it as xlsx, CSV, TMX or .po.")
    if not kind and not is_guessing and source.suffix != ".txt":
        return _unread(source, "is no format that holds both languages, and no file is its other side.")
    return Part((source,), partial(READERS[kind] if kind else read_delimited, source))


def _unread(source: Source, reason: str) -> Part:
    def refuse(reading: Reading) -> Iterator[Pair]:
        raise NotThisCorpus(f"{source.name} {reason}")

    return Part((source,), refuse)


def _language_in(name: str, reading: Reading) -> _Label | None:
    """Find the last label in a file's name that stands for one of the two languages."""
    found: _Label | None = None
    for word in re.finditer(r"[^-_./\\]+", name):
        if found and word.start() < found.end:
            continue  # It is the region of the label before it.
        end = word.end()
        while variant := _variant_at(name, word[0], end, reading):
            end = variant
        turned = is_turned(name[word.start() : end], "", reading.src, reading.tgt)
        if turned is not None and word[0] not in SIDE_WORDS:
            found = _Label(turned, word.start(), end)
    return found


def _variant_at(name: str, language: str, start: int, reading: Reading) -> int | None:
    """Return where a script or region ends that follows a language's code. In fr-en and DE-EN, none follows."""
    following = VARIANT.match(name, start) or LOWER_CASE_VARIANT.match(name, start)
    if not following or not LANGUAGE_TAG.fullmatch(language + following[0]):
        return None
    sides = {base_language(reading.src), base_language(reading.tgt)}
    is_the_other_side = base_language(following[1]) in sides - {base_language(language)}
    return following.end() if base_language(language) in sides and not is_the_other_side else None


def _pattern(source: Source, reading: Reading) -> tuple[str, ...]:
    """Return a file's name without its language. It is the same for the two sides of a corpus."""
    name = COMPRESSION.sub("", source.name)
    label = _language_in(name, reading)
    if not label:
        return (source.name,)
    words = re.split(r"[-_./\\]", f"{name[: label.start]}*{name[label.end :]}")
    return tuple(word for word in words if word not in SIDE_WORDS)


def _matched(sources: list[Source], reading: Reading, is_guessing: bool) -> list[Part]:
    """Files whose names differ only in the language are the two sides of one corpus."""
    groups: dict[tuple[str, ...], list[Source]] = defaultdict(list)
    for source in sources:
        can_be_a_side = pair_format(source) in (None, "csv", "tsv")
        groups[_pattern(source, reading) if can_be_a_side else (source.name,)].append(source)
    parts = []
    for group in groups.values():
        sides = _two_sides(group, [_label_of(source, reading) for source in group], reading) if len(group) > 1 else None
        if sides and _are_sides(sides[0], sides[1], reading):
            parts.append(_sides(sides[0], sides[1]))
            parts += [_unread(other, "is another variant of a language.") for other in group if other not in sides]
        else:
            parts += [_alone(source, is_guessing) for source in group]
    return parts


def _label_of(source: Source, reading: Reading) -> str:
    name = COMPRESSION.sub("", source.name)
    label = _language_in(name, reading)
    return name[label.start : label.end] if label else ""


def _two_sides(group: list[Source], labels: list[str], reading: Reading) -> tuple[Source, Source] | None:
    sources = find_labels(labels, reading.src, reading.tgt)
    targets = find_labels(labels, reading.tgt, reading.src)
    if len(sources) == len(targets) == 1 and sources != targets:
        return group[sources[0]], group[targets[0]]
    return None


def _joined(catalogues: list[Source], reading: Reading) -> list[Part]:
    """Where the msgids are in neither language, the catalogues of one program in the two languages make a part."""
    groups: dict[tuple[str, ...], list[Source]] = defaultdict(list)
    for source in catalogues:
        groups[_pattern(source, reading) if len(catalogues) > 2 else ()].append(source)
    parts = []
    for group in groups.values():
        labels = [catalogue_language(source, reading) for source in group] if len(group) > 1 else []
        sides = _two_sides(group, labels, reading)
        if sides and need_joining(sides[0], sides[1], reading):
            parts.append(Part(sides, partial(read_joined, sides[0], sides[1])))
            group = [source for source in group if source not in sides]
        parts += [_alone(source, is_guessing=False) for source in group]
    return parts


def _of_the_nearest_variants(parts: list[Part], reading: Reading) -> list[Part]:
    """Where a folder holds the very variant that is asked for, such as pt_BR, the others are passed over."""
    if len(parts) < 2:
        return parts
    stated = [_stated_languages(part, reading) if part.is_found else [] for part in parts]
    parts = parts.copy()
    for language, other in ((reading.src, reading.tgt), (reading.tgt, reading.src)):
        own = {i: labels[j] for i, labels in enumerate(stated) for j in find_labels(labels, language, other)[:1]}
        nearest = min((distance(label, language) for label in own.values()), default=0)
        for i, label in own.items():
            if distance(label, language) > nearest:
                reason = f"holds {label}, and other files are nearer to {language}. Name it by itself to read it."
                parts[i] = replace(_unread(parts[i].sources[0], reason), is_found=True)
    return parts


def _stated_languages(part: Part, reading: Reading) -> list[str]:
    """Only the translated side counts: the original is the same text, whichever region a file states for it."""
    source = part.sources[0]
    with suppress(ConvnmtError):  # Reading the part will report it.
        if len(part.sources) == 1 and pair_format(source) == "po":
            return [catalogue_language(source, reading)]
        if pair_format(source) in ("tmx", "xliff"):
            return first_languages(source, reading)[1:]
    return []

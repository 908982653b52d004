"""This module reads corpora of one file a language, and the SGML and XML of WMT and IWSLT."""

import html
import re
from collections.abc import Iterator
from itertools import zip_longest

from convnmt_plugin.corpus.formats.one_language import cells_of_one_language
from convnmt_plugin.corpus.formats.suffixes import format_of
from convnmt_plugin.corpus.formats.xml_tree import Element, stream_xml
from convnmt_plugin.corpus.languages import find_labels
from convnmt_plugin.corpus.pairs import NotThisCorpus, OtherLanguages, Pair, Reading
from convnmt_plugin.corpus.sources import Source
from convnmt_plugin.system.errors import ConvnmtError

TALK_DETAILS = "doc|url|keywords|speaker|talkid|title|description|reviewer|translator"
NOT_SPEECH = re.compile(rf"\s*</?({TALK_DETAILS})\b[^>]*>").match
MARKUP = re.compile(
    r"<seg\b[^>]*?(?:/>|>(?P<text>.*?)</seg\s*>)|<(?P<tag>doc|tstset|refset|srcset)\b[^>]*>", re.I | re.S
)
ENTITY = re.compile(r"&(amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);")

Segment = tuple[int, str]  # its line and its text


def read_sides(first: Source, second: Source, reading: Reading) -> Iterator[Pair]:
    """Yield line N of the first file with line N of the second. Files of unequal length are refused."""
    sides = zip_longest(segments_of(first, reading), segments_of(second, reading))
    for count, (source, target) in enumerate(sides):
        if source and target:
            yield Pair(source[1], target[1], f"{first.name}:{source[0]}")
            continue
        extra = [source or target, *(a or b for a, b in sides)]
        if any(text.strip() for _, text in extra):  # Blank lines after the end shift nothing.
            counts = (count + len(extra), count) if source else (count, count + len(extra))
            raise ConvnmtError(
                f"{first.name} has {counts[0]} lines and {second.name} has {counts[1]}. "
                "Line N of one must translate line N of the other."
            )


def segments_of(source: Source, reading: Reading) -> Iterator[Segment]:
    """Yield the line and the text of each segment of a file that holds one language."""
    if format_of(source.name) in ("csv", "tsv"):
        return cells_of_one_language(source, reading)
    lines = enumerate(source.lines(reading.encoding), 1)
    if format_of(source.name) in ("sgml", "xml"):
        return _tagged_segments("\n".join(line for _, line in lines), source.name)
    if "train.tags" in source.name.rpartition("/")[2]:
        return ((number, re.sub("</?transcript>", "", line)) for number, line in lines if not NOT_SPEECH(line))
    return lines


def _tagged_segments(text: str, name: str) -> Iterator[Segment]:
    """These files are seldom well-formed, so no XML parser reads them. Of several references, the first is taken."""
    line = 1
    position = 0
    sets = 0
    systems = []
    wanted = True
    for match in MARKUP.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        tag = (match["tag"] or "").lower()
        if tag == "tstset":
            raise NotThisCorpus(f"{name} holds a system's output, and not references.")
        if tag == "doc":
            systems.append(re.findall(r"""sysid=["']([^"']*)""", match[0]))
            wanted = sets <= 1 and systems[-1] == systems[0]
        elif tag:
            sets += 1
        elif wanted:
            yield line, ENTITY.sub(lambda entity: html.unescape(entity[0]), match["text"] or "")
    if not position:
        raise NotThisCorpus(f"{name} has no <seg> elements, and is no other format that convnmt reads.")


def read_wmt_xml(source: Source, reading: Reading) -> Iterator[Pair]:
    """Yield each document's source with its first reference. <hyp>, a system's output, is never read."""
    seen: set[str] = set()
    found = False
    for document in stream_xml(source.text(reading.encoding), source.name, "doc"):
        versions = document.children("src") + document.children("ref")
        seen.update(version.attributes.get("lang", "") for version in versions)
        sources = _segments_by_id(versions, reading.src, reading.tgt)
        targets = _segments_by_id(versions, reading.tgt, reading.src)
        found = found or bool(sources and targets)
        for key, segment in (targets | sources).items():
            texts = [side[key].text if key in side else "" for side in (sources, targets)]
            yield Pair(texts[0], texts[1], f"{source.name}:{segment.line}", "" if all(texts) else "untranslated")
    if not found:
        raise OtherLanguages(source.name, reading, seen)


def _segments_by_id(versions: list[Element], language: str, other: str) -> dict[str | None, Element]:
    places = find_labels((version.attributes.get("lang", "") for version in versions), language, other)
    segments = versions[places[0]].descendants("seg") if places else ()
    return {segment.attributes.get("id"): segment for segment in segments}

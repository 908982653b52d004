"""This module reads gettext catalogues as pairs: each by itself, or two languages joined by their msgids."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from convnmt_plugin.corpus.formats.po import Entry, header_fields, parse_lines, plural_rule
from convnmt_plugin.corpus.formats.suffixes import COMPRESSION
from convnmt_plugin.corpus.languages import direction, find_labels, identify, is_turned, preference
from convnmt_plugin.corpus.pairs import OtherLanguages, Pair, Reading
from convnmt_plugin.corpus.sources import Source
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.normalization import base_language

KEY = re.compile(r"\w+([._:-]\w+)+")  # a msgid such as menu.file.open, which is in no language
SAMPLE = 300  # messages
CLEAR = 10.0  # the identifier's margin that outweighs gettext's convention of English msgids
FEWEST_CHARACTERS = 200  # to tell a third language by
log = logging.getLogger(__name__)


class Message(NamedTuple):
    """A message is one form of an entry: a pair from its msgid to its msgstr, and what tells it from all others."""

    key: tuple[str | None, str, bool]  # its context, its msgid, and whether it is the plural
    pair: Pair


def read_po(source: Source, reading: Reading) -> Iterator[Pair]:
    """Yield a catalogue's pairs. A plural entry gives two: its forms for 1 and for 5."""
    language = _stated_language(source, reading)
    turned = is_turned("", language, reading.src, reading.tgt)
    if turned is None:
        raise OtherLanguages(source.name, reading, [language])
    pairs = [message.pair for message in _messages(source, reading)]
    if not language:
        turned = _is_turned_by_content(pairs, source.name, reading)
    elif not _has_msgids_in(reading.tgt if turned else reading.src, source, reading):
        raise OtherLanguages(source.name, reading, [f"{language}, for msgids that do not look like the other language"])
    return map(Pair.turned, pairs) if turned else iter(pairs)


def read_joined(first: Source, second: Source, reading: Reading) -> Iterator[Pair]:
    """Yield the translations that two catalogues give for the same msgids, the first one's as the sources."""
    targets = {message.key: message.pair for message in _messages(second, reading) if message.pair.flaw != "obsolete"}
    for key, pair in _messages(first, reading):
        other = None if pair.flaw == "obsolete" else targets.pop(key, None)
        if other:
            yield Pair(pair.target, other.target, pair.place, pair.flaw or other.flaw)
        else:
            yield Pair(pair.target, "", pair.place, pair.flaw or "untranslated")
    for other in targets.values():
        yield Pair("", other.target, other.place, "untranslated")


def catalogue_language(source: Source, reading: Reading) -> str:
    """Return the language of a catalogue's translations, by its header or else its path. It may be empty."""
    return _stated_language(source, reading) or _language_in_name(source.name, reading)


def _stated_language(source: Source, reading: Reading) -> str:
    in_path = re.search(r"([^/]+)/LC_MESSAGES/", source.name.replace("\\", "/"))
    return _header(source, reading).get("Language") or (in_path[1] if in_path else "")


def _language_in_name(name: str, reading: Reading) -> str:
    *folders, file = re.split(r"[/\\]", COMPRESSION.sub("", name))
    for label in [*reversed(file.split(".")[:-1]), *folders[-1:]]:
        names_both = all(base_language(code) in re.split("[-_]", label) for code in (reading.src, reading.tgt))
        if label and not names_both and is_turned("", label, reading.src, reading.tgt) is not None:
            return label
    return ""


def need_joining(first: Source, second: Source, reading: Reading) -> bool:
    """Tell whether the catalogues of the source and the target language have msgids that are in neither."""
    sides = [(reading.tgt, first), (reading.src, second)]
    return not any(_has_msgids_in(language, source, reading, trusts_convention=False) for language, source in sides)


def _has_msgids_in(language: str, source: Source, reading: Reading, trusts_convention: bool = True) -> bool:
    """Tell whether the msgids are in `language`. Any but English must show in the header or the text."""
    if stated := _header(source, reading).get("X-Source-Language", "").removesuffix("C"):
        return bool(find_labels([stated], language, ""))
    entries = islice(parse_lines(source.lines(reading.encoding), source.name), SAMPLE)
    translated = [entry for entry in entries if any(entry.sources) and not entry.is_open]
    msgids = [entry.sources[0] for entry in translated]
    if not msgids:
        return True
    if sum(map(_has_a_key, translated)) > 0.8 * len(msgids):
        return False
    if base_language(language) == "en":
        return trusts_convention or preference(identify(msgids), "en") > -2 * CLEAR
    scores = identify(msgids)
    if base_language(language) not in scores:
        return next(iter(scores)) != "en"
    if base_language(catalogue_language(source, reading)) == "en" and not _is_respelled(translated):
        return scores["en"] - scores[base_language(language)] < CLEAR and preference(scores, language) > -3 * CLEAR
    return scores[base_language(language)] > scores["en"] and preference(scores, language) > -CLEAR


def _has_a_key(entry: Entry) -> bool:
    """A file's name looks like a key too, but its translation is not a phrase."""
    msgstr = entry.strings.get("msgstr", "")
    return bool(KEY.fullmatch(entry.sources[0]) and re.search("[._]", entry.sources[0]) and not KEY.fullmatch(msgstr))


def _is_respelled(entries: list[Entry]) -> bool:
    """A catalogue such as en_GB keeps most of the letters of its msgids."""
    kept = 0
    total = 0
    for entry in entries:
        msgid = entry.sources[0].casefold()
        msgstr = entry.strings.get("msgstr", "").casefold()
        pieces = {msgid[i : i + 3] for i in range(min(len(msgid), 200) - 2)}
        kept += sum(piece in msgstr for piece in pieces)
        total += len(pieces)
    return kept > total / 2


def _is_turned_by_content(pairs: list[Pair], name: str, reading: Reading) -> bool:
    sample = [pair for pair in pairs if not pair.flaw][:SAMPLE]
    named = _language_in_name(name, reading)
    by_convention = (
        bool(is_turned("", named, reading.src, reading.tgt)) if named else base_language(reading.tgt) == "en"
    )
    if not sample:
        return by_convention
    msgids = [pair.source for pair in sample]
    msgstrs = [pair.target for pair in sample]
    for side in (msgids, msgstrs):
        scores = identify(side)
        nearest = max(preference(scores, reading.src), preference(scores, reading.tgt))
        if sum(map(len, side)) >= FEWEST_CHARACTERS and nearest < -3 * CLEAR:
            raise OtherLanguages(name, reading, [f"what looks like {next(iter(scores))}"])
    evidence = direction(msgids, msgstrs, reading.src, reading.tgt)
    turned = evidence < 0 if abs(evidence) > CLEAR else by_convention
    language = reading.tgt if turned else reading.src
    log.info("%s names no language. Taking its msgids for %s. A Language in its header changes that.", name, language)
    return turned


def _header(source: Source, reading: Reading) -> dict[str, str]:
    return header_fields(islice(parse_lines(source.lines(reading.encoding), source.name), 1))


def _messages(source: Source, reading: Reading) -> Iterator[Message]:
    lines = list(source.lines(reading.encoding))
    entries = list(parse_lines(lines, source.name))
    _, form_of = plural_rule(header_fields(entries), source.name)
    keywords = [f"msgstr[{form_of(number)}]" for number in (1, 5)]
    flawed = [(entry, "fuzzy" if "fuzzy" in entry.flags else "") for entry in entries]
    flawed += [(entry, "obsolete") for entry in _obsolete_entries(lines, source.name)]
    for entry, flaw in sorted(flawed, key=lambda each: each[0].line):
        if entry.is_header:
            continue
        for is_plural, msgid in enumerate(entry.sources):
            msgstr = entry.strings.get(keywords[is_plural] if len(entry.sources) > 1 else "msgstr", "")
            own_flaw = flaw if msgstr or flaw == "obsolete" else "untranslated"
            key = (entry.strings.get("msgctxt"), entry.sources[0], bool(is_plural))
            yield Message(key, Pair(msgid, msgstr, f"{source.name}:{entry.line}", own_flaw))


def _obsolete_entries(lines: list[str], name: str) -> list[Entry]:
    """They are read only to be counted, so damage among them does no harm."""
    entries: list[Entry] = []
    with suppress(ConvnmtError):
        entries.extend(parse_lines((line[2:] if line.startswith("#~ ") else "" for line in lines), name))
    return entries

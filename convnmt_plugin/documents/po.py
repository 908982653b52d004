"""This module fills the empty entries of gettext's .po and .pot, and marks them fuzzy."""

import re
from collections.abc import Iterator
from itertools import accumulate

from babel import UnknownLocaleError
from babel.messages.plurals import get_plural

from convnmt_plugin.corpus.formats.po import PLURAL_FORMS, Entry, escape, header_fields, parse_po, plural_rule
from convnmt_plugin.documents.directives import directives_of, positional_arguments, with_directives
from convnmt_plugin.documents.edits import Edit
from convnmt_plugin.documents.job import Job
from convnmt_plugin.documents.languages import misfit, refusal
from convnmt_plugin.documents.messages import Message, attempt_messages
from convnmt_plugin.documents.passages import written
from convnmt_plugin.text.normalization import base_language

FORMAT_FLAG = re.compile(r"(?!no-|impossible-)(?:possible-)?(.+)-format")
FOLDER_OF_LANGUAGE = re.compile(r"([^/\\]+)[/\\]LC_MESSAGES[/\\]")
NUMBERS_TRIED = 1001  # msgfmt tries as many, to see which plural forms serve more than a few


class Plurals:
    """The plurals of a catalogue say how many forms an entry has, and which one takes the singular."""

    def __init__(self, fields: dict[str, str], name: str) -> None:
        self.count, form_of = plural_rule(fields, name)
        self._form_of_one = form_of(1)
        self._serves_only_few = all(form_of(number) != self._form_of_one for number in range(2, NUMBERS_TRIED))

    def source_of(self, entry: Entry, form: int) -> str:
        """Choose the source for a form. The singular serves only if the program can fill it in wherever it is used."""
        singular, plural = entry.sources
        if form != self._form_of_one or self.count == 1:
            return plural
        own, needed = (with_directives([text], _syntaxes(entry)) for text in (singular, plural))
        own_codes, needed_codes = (sorted(code.markup for code in directives_of(each)) for each in (own, needed))
        own_order, needed_order = ("".join(positional_arguments(text, _syntaxes(entry))) for text in entry.sources)
        if own_codes == needed_codes and own_order == needed_order:
            return singular
        is_part = set(own_codes) <= set(needed_codes) and needed_order.startswith(own_order)
        needs_all = bool(needed_order) and not _syntaxes(entry).isdisjoint(["python", "ruby"])
        return singular if self._serves_only_few and (not _syntaxes(entry) or (is_part and not needs_all)) else plural


def translate(text: str, job: Job) -> list[Edit]:
    """Fill each entry, or each plural form, that is empty and not read-only."""
    entries = parse_po(text, job.name)
    ends = list(accumulate(sum(map(len, entry.head + entry.translation)) for entry in entries))
    stated = header_fields(entries)
    in_path = FOLDER_OF_LANGUAGE.search(job.name)
    language = stated.get("Language") or (in_path[1] if in_path else "")
    sources = (source for entry in entries for source in entry.sources)
    if reason := misfit(job, stated.get("X-Source-Language", ""), language, sources):
        raise refusal(job, reason)
    fields = _completed(stated, language or job.languages[1], any(len(entry.sources) > 1 for entry in entries))
    plurals = Plurals(fields, job.name)
    wanted = [_empty_forms(entry, plurals) for entry in entries]
    messages = [Message([each], _syntaxes(entry)) for entry, forms in zip(entries, wanted) for each in forms.values()]
    outcomes = iter(attempt_messages(messages, job))
    edits = []
    for entry, forms, start, end in zip(entries, wanted, [0, *ends], ends):
        own = {key: next(outcomes) for key in forms}
        if problem := next((outcome.problem for outcome in own.values() if outcome.problem), ""):
            job.leave_empty(entry.line, problem, entry.sources[0])
        elif own:
            strings = entry.strings | {key: written(outcome.passage) for key, outcome in own.items()}
            lines = [line for key in _keys(entry, plurals) for line in _lines(key, strings[key])]
            edits.append(Edit(start, end, "".join([*_marked_fuzzy(entry.head), *lines])))
            job.warn(entry.line, *dict.fromkeys(warning for outcome in own.values() for warning in outcome.warnings))
            job.translated += 1
    if edits and fields != stated:
        edits.insert(0, _header_edit(entries, ends, fields))
    return edits


def _syntaxes(entry: Entry) -> set[str]:
    return {flag[1] for flag in map(FORMAT_FLAG.fullmatch, entry.flags) if flag}


def _keys(entry: Entry, plurals: Plurals) -> list[str]:
    return [f"msgstr[{form}]" for form in range(plurals.count)] if len(entry.sources) > 1 else ["msgstr"]


def _empty_forms(entry: Entry, plurals: Plurals) -> dict[str, str]:
    """Map the keyword of each translation that an entry lacks to the source for it."""
    if not any(entry.sources) or "read-only" in entry.flags:
        return {}
    keys = _keys(entry, plurals)
    if any(text for key, text in entry.strings.items() if key.startswith("msgstr") and key not in keys):
        return {}  # Its forms do not follow the header, and filling it would drop one that somebody wrote.
    return {
        key: plurals.source_of(entry, form) if len(entry.sources) > 1 else entry.sources[0]
        for form, key in enumerate(keys)
        if not entry.strings.get(key)
    }


def _completed(fields: dict[str, str], language: str, has_plurals: bool) -> dict[str, str]:
    """Add the encoding that is written, and the language and plural forms that a template leaves open."""
    fields = dict(fields)
    if not fields.get("Language"):
        fields["Language"] = language.replace("-", "_")
    if not re.search(r"(?i)charset=utf-8", fields.get("Content-Type", "")):
        fields["Content-Type"] = "text/plain; charset=UTF-8"
    if (has_plurals or "Plural-Forms" in fields) and not PLURAL_FORMS.search(fields.get("Plural-Forms", "")):
        try:
            fields["Plural-Forms"] = get_plural(base_language(language.partition("@")[0])).plural_forms
        except (UnknownLocaleError, ValueError):
            fields["Plural-Forms"] = get_plural("en").plural_forms
    return fields


def _header_edit(entries: list[Entry], ends: list[int], fields: dict[str, str]) -> Edit:
    lines = "".join(_lines("msgstr", "".join(f"{key}: {value}\n" for key, value in fields.items())))
    for entry, end in zip(entries, ends):
        if entry.is_header:
            return Edit(end - sum(map(len, entry.translation)), end, lines)
    return Edit(0, 0, f'msgid ""\n{lines}\n')


def _lines(key: str, text: str) -> Iterator[str]:
    parts = [f'"{escape(part)}"\n' for part in re.findall(r"[^\n]*\n|[^\n]+", text)]
    yield f"{key} {parts.pop()}" if len(parts) == 1 else f'{key} ""\n'
    yield from parts


def _marked_fuzzy(head: list[str]) -> list[str]:
    """Add the flag among an entry's own comments. Those of obsolete entries may stand before them."""
    start = max((index + 1 for index, line in enumerate(head) if line.startswith("#~")), default=0)
    for index, line in enumerate(head[start:], start):
        if line.startswith("#,"):
            flagged = line if re.search(r"[ ,]fuzzy\b", line) else f"#, fuzzy,{line[2:]}"
            return [*head[:index], flagged, *head[index + 1 :]]
    place = next(index for index, line in enumerate(head[start:], start) if line.lstrip().startswith(("#|", "msg")))
    return [*head[:place], "#, fuzzy\n", *head[place:]]

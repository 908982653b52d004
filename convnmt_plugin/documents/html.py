"""This module translates HTML pages and fragments."""

import html
import re
from collections.abc import Callable, Iterator
from itertools import groupby

from convnmt_plugin.documents.edits import Edit, spliced
from convnmt_plugin.documents.html_tokens import Token, tokenized
from convnmt_plugin.documents.job import Job
from convnmt_plugin.documents.passages import Code, Passage, Piece, Role, with_codes, written
from convnmt_plugin.documents.wrapping import ends_sentence, starts_small
from convnmt_plugin.text.normalization import base_language

TEXT_ATTRIBUTES = frozenset("alt aria-description aria-label aria-placeholder label placeholder title".split())
TEXT_META = frozenset("description keywords og:description og:title twitter:description twitter:title".split())
ATTRIBUTE = re.compile(r"""([^\s/>=]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")
TEMPLATE = re.compile(r"\{\{[^{}]{0,500}\}\}\}?|\{%[^{}]{0,500}%\}|\{#[^{}]{0,500}#\}|<%[^<]{0,500}?%>")
WHITE_SPACE = re.compile(r"[ \t\n\r\f]+")


def translate(text: str, job: Job, first_line: int = 1) -> list[Edit]:
    """Translate a page's text and the attributes that people read, and state its new language and encoding."""
    tokens = tokenized(text, job, first_line)
    is_page = any(token.name in ("html", "body") for token in tokens)
    states_no_encoding = is_page and not any(map(_charset, tokens))
    escape = _escaped_in_ascii if states_no_encoding and text.isascii() and job.is_utf8 else _escaped
    translated_before = job.translated
    _translate_attributes(tokens, job, escape)
    _join_wrapped_lines(tokens)
    runs = [list(run) for is_break, run in groupby(tokens, lambda token: token.role is Role.BREAK) if not is_break]
    runs = [run for run in runs if any(token.role is None and token.markup.strip() for token in run)]
    codes = {token.start: Code(token.role, token.markup, token.name) for token in tokens if token.role}
    passages = [[piece for token in run for piece in _pieces(token, codes)] for run in runs]
    translations = job.translate(passages, [run[0].line for run in runs])
    if job.translated == translated_before:
        return []
    _update_declarations(tokens, job)
    edits = {token.start: Edit(token.start, token.end, token.markup) for token in tokens}
    for run, passage, translation in zip(runs, passages, translations):
        if translation is not passage:
            for token in run:
                del edits[token.start]
                if token.role:
                    codes[token.start].markup = token.markup
            edits[run[0].start] = Edit(run[0].start, run[-1].end, _with_edges(run, written(translation, escape)))
    changes = [edit for edit in edits.values() if edit.text != text[edit.start : edit.end]]
    if states_no_encoding and not job.is_utf8:
        changes.insert(0, Edit(0, 0, "\ufeff"))  # Nothing else would tell a browser that the page is UTF-8 now.
    return changes


def _join_wrapped_lines(tokens: list[Token]) -> None:
    """Let a sentence go on over a <br> that stands in its middle."""
    for before, token, after in zip(tokens, tokens[1:], tokens[2:]):
        if token.name == "br" and before.role is None and after.role is None:
            line = html.unescape(before.markup)
            if line.strip() and not ends_sentence(line) and starts_small(html.unescape(after.markup)):
                token.role = Role.MARK


def _pieces(token: Token, codes: dict[int, Code]) -> Iterator[Piece]:
    if not token.role:
        yield from _text_pieces(token.markup)
    elif token.name == "br":
        yield from (" ", codes[token.start])
    else:
        yield codes[token.start]


def _text_pieces(markup: str) -> Iterator[Piece]:
    for piece in with_codes(markup, TEMPLATE, _template_code):
        yield WHITE_SPACE.sub(" ", html.unescape(piece)) if isinstance(piece, str) else piece


def _template_code(found: re.Match[str]) -> Code:
    return Code(Role.WORD if found[0].startswith(("{{", "<%=")) else Role.BREAK, found[0])


def _with_edges(run: list[Token], markup: str) -> str:
    """Put the indentation and line ends around a run of tokens back."""
    blanks = " \t\n"
    before = run[0].markup.removesuffix(run[0].markup.lstrip(blanks))
    after = run[-1].markup.removeprefix(run[-1].markup.rstrip(blanks))
    return before + markup.strip(" ") + after


def _escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("\xa0", "&nbsp;")


def _escaped_in_ascii(text: str) -> str:
    return _escaped(text).encode("ascii", "xmlcharrefreplace").decode()


def _charset(token: Token) -> str:
    """Name the attribute in which a tag states the page's encoding, if it does."""
    if token.name != "meta":
        return ""
    if "charset" in token.attributes:
        return "charset"
    return "content" if token.attributes.get("http-equiv", "").lower() == "content-type" else ""


def _is_text(token: Token, attribute: str) -> bool:
    attributes = token.attributes
    if attribute == "content":
        return token.name == "meta" and (attributes.get("name") or attributes.get("property", "")).lower() in TEXT_META
    if attribute == "value":  # A form sends the value of a button that has a name.
        is_button = attributes.get("type", "").lower() in ("button", "reset", "submit")
        return token.name == "input" and is_button and "name" not in attributes
    return attribute in TEXT_ATTRIBUTES


def _values(token: Token) -> Iterator[tuple[str, re.Match[str]]]:
    """Give the name of each attribute that has a value, and a match whose second group is that value."""
    for found in ATTRIBUTE.finditer(token.markup, len(token.name) + 1) if token.attributes else ():
        if found[2]:
            yield found[1].lower(), found


def _with_value(found: re.Match[str], value: Passage, escape: Callable[[str], str] = _escaped) -> Edit:
    quote = "'" if found[2].startswith("'") else '"'
    markup = written(value, lambda text: escape(text).replace(quote, html.escape(quote)))
    return Edit(found.start(2), found.end(2), quote + markup + quote)


def _translate_attributes(tokens: list[Token], job: Job, escape: Callable[[str], str]) -> None:
    wanted = [
        (token, found)
        for token in tokens
        for name, found in _values(token)
        if token.is_wanted and _is_text(token, name)
    ]
    values = [found[2][1:-1] if found[2][0] in "\"'" else found[2] for _, found in wanted]
    passages = [list(_text_pieces(value)) for value in values]
    translations = job.translate(passages, [token.line for token, _ in wanted])
    for (token, found), passage, translation in reversed(list(zip(wanted, passages, translations))):
        if translation is not passage:
            token.markup = spliced(token.markup, [_with_value(found, translation, escape)])


def _update_declarations(tokens: list[Token], job: Job) -> None:
    """Make the page say that it is UTF-8, and in the target language wherever it said the source language."""
    for token in tokens:
        edits = []
        for name, found in _values(token):
            value = token.attributes.get(name, "")
            if (
                name in ("lang", "xml:lang")
                and token.is_wanted
                and base_language(value) == base_language(job.languages[0])
            ):
                edits.append(_with_value(found, [job.target_tag]))
            elif name == _charset(token) and not re.search("(?i)utf-?8", value):
                edits.append(_with_value(found, ["utf-8" if name == "charset" else "text/html; charset=utf-8"]))
        token.markup = spliced(token.markup, edits)

"""These patterns find what is code and not language: tags, format codes, links, paths, options and identifiers.

They are written in ASCII, and run on a copy of the text in which z stands for every other letter. Each pattern's work
at one place has a bound, so a search takes linear time.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

from convnmt_plugin.text.normalization import IS_UNSPACED
from convnmt_plugin.text.placeholders.masked import ITEM, MARK, PLACEHOLDERS, Span

_ARGUMENT = r"(?:\d{1,2}[$:]|\([\w.]{1,60}\)|\[\d{1,2}\]|<(?!PRI)\w{1,60}>)"
_SIZE = r"(?:\d{1,3}|\*(?:\d{1,2}\$)?)"
_FLAGS = r"(?:'[.*](?=\d)|[-+#0',^_]){0,3}"
_CONVERSION = r"(?:<PRI\w{2,12}>|(?:hh?|ll?|I(?:32|64)|[zjtLqvEOI])?[a-zA-Z]|@)"
_WITH_SPACE_FLAG = rf"(?<!\d)(?<!\d\s)%{_ARGUMENT}? [-+#0]?{_SIZE}?(?:\.{_SIZE})?l{{0,2}}[diufgexs](?![\w'’])"
PRINTF = rf"(?:%{_ARGUMENT}?{_FLAGS}{_SIZE}?(?:\.{_SIZE}?)?{_CONVERSION}|{_WITH_SPACE_FLAG})"
_BRACES = r"\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}"
FORMAT_CODES = [
    r"<%[^<>]{0,200}%>|<\?[^<>]{0,200}\?>",  # ERB, JSP and PHP
    rf"\{{{_BRACES}\}}|[$%#]?{_BRACES}",  # Python, Java, C#, C++, Rust, Perl, Ruby and template languages
    r"%%|%\w{1,60}%(?![a-zA-Z])|%\|[^|]{1,20}\||%#@\w{1,60}@",  # Windows, Boost and Apple
    r"%(?!(?:ll|hh)[a-zA-Z]\b)(?:[a-z][a-z_]\w{1,60}|[A-Z][A-Z_\d]{2,60})\b",  # Drupal and LibreOffice
    rf"%L\d{{1,2}}|{PRINTF}",  # C and its many heirs, and strftime
    r"%\d{1,2}|%[<>]",  # Qt, KDE, Smalltalk and YCP; GCC's quotes
    r"\$\w{0,20}\([^()\s]{1,100}\)|\$[A-Za-z_]\w{0,60}(?:\$(?!\w))?|\$\d(?![.,]?\d)",  # shell, i18next, MediaWiki
    r"~[\d,#vV]{0,8}[:@]{1,2}[A-Za-z\[{*]|(?<!\w)~[\d,]{0,8}[ASDFBOXCPRGEasdfbox]\b",  # Lisp and Scheme
    r"~[&~^\[\];]|~%(?![sdu]\b|[\d.(])",  # but not the tilde of "about ~%d"
]
TAG = (
    r"""<!--[^<>]{0,500}-->|</?\w[-\w:.]{0,60}(?:\s(?:[^<>"]|"[^"]{0,2000}"){0,500})?/?>"""
    r"|(?:\x1b|\\033|\\e|\\x1[bB])\[[0-9;?]{0,40}[A-Za-z]"  # A terminal's colour code stands between words too.
)
_NOTE = r"\[(?:(?:[A-Za-z]{1,8}\.? ?)?\d{1,3}(?:[-–,] ?\d{1,3}){0,9}|[a-z])\]"
FOOTNOTE = rf"(?<=[^\s(\[]){_NOTE}(?:[-–]{_NOTE})?"
OMISSION = r"\[(?:\.\.\.|…)\]|\((?:\.\.\.|…)\)"
SEPARATORS = r"(?<!\S)&&(?!\S)|\\[nrt]"
ADDRESSES = [
    r"""(?<![a-z])(?:[a-z]{2,10}://|www\.|mailto:)(?:[^\s<>"«»“”()]|\([^\s<>()]{0,200}\))*(?<![.,;:!?'’\]])""",
    r"(?<![-\w.+%])[-\w.+%]{1,64}@[-\w]{1,63}(?:\.[-\w]{1,63}){1,8}",
]
_VALUE = r"""(?:[^\s"'«»“”‘’()]{0,100}[^\s"'«»“”‘’().,;:!?])"""
_OPTION_START = r"""(?<![^\s(\[|/,"'«»“‘„`])(?<!\w["'»])"""
OPTIONS = [
    rf"(?<![-\w])--[A-Za-z\[][-\w]{{0,60}}(?:(?<=-)\]\w{{1,30}})?(?:\[=[^\s\]]{{1,60}}\]|={_VALUE}?)?",
    rf"{_OPTION_START}-(?:[a-z][-\w]{{0,40}}|[A-Z][A-Z\d]{{0,40}}|\?)(?!['’]?\w)(?:={_VALUE})?",
]
_SEGMENT = r"[-\w.+*~]{0,99}[\w*]"
_EXTENSION = r"\.[a-z][a-z0-9]{0,7}\b"
PATHS = [
    rf"(?<![\w/>)\]}}])(?:~|\.\.?)?(?:/{_SEGMENT})+/?",
    rf"(?<!\w)(?:[A-Za-z]:|\\)(?:\\{_SEGMENT}(?:(?: [\w()]{{1,30}}){{1,2}}(?=\\))?)+\\?",
    rf"(?<![-\w.+*~/\\])(?:{_SEGMENT}[/\\]){{1,20}}(?:{_SEGMENT}{_EXTENSION}|(?<=/)(?=[,.;)]|$))",
    r"(?P<file>(?<![-\w.])[-\w]{2,100}(?:\.[a-z][a-z0-9]{1,4}\b|\.[cho]\b)+(?!\.\w)(?:\(\)|/[-\w./?=&%#]{0,500}\w)?)",
    rf"""(?<![^\s("'«“])\*?\.[a-z][-\w]{{0,30}}(?:{_EXTENSION})?""",
]
IDENTIFIERS = [
    r"`[^`]{1,200}`|&(?:\w{2,10}|#\w{2,8});|@@+|\([&_~][A-Za-z\d]\)",
    r"(?<![\w:])[@#:][A-Za-z_][-\w]*",
    r"\b(?:Ctrl|CTRL|Strg|Alt|ALT|Shift|Maj|Cmd|Meta|Super)(?:\+\w{1,12}|[-+](?:Alt|Shift|F?\w\d?)\b|\+[^\w\s]){1,4}",
    rf"\b\w{{1,60}}(?:(?:(?:::|->)\w{{1,60}}){{1,8}}(?:\(\))?|\(\)|={_VALUE})",
    r"\b(?=\w{0,100}?_)\w{2,}(?:\.[a-z]\w{1,60}){0,8}(?:\([^()\s]{0,100}\))?",
    r"\b[A-Z](?:\+\+|#)(?!\w)|\b[A-Z]{1,4}&[A-Z]{1,4}\b",
]
# These are code unless they are made of words, as "yes/no/cancel", "It rains.The cat sleeps" and "-Hello" are.
DOUBTFUL = [
    r"(?<![-\w./])[A-Za-z]\w{0,40}(?:/[A-Za-z]\w{0,40}){2,20}",
    r"(?<![-\w./])[A-Za-z]\w{1,40}(?:\.[A-Za-z]\w{1,40}){1,8}(?:\(\))?",
    rf"{_OPTION_START}-[A-Z][-\w]{{1,40}}",
]
# A pattern that starts with one class of characters is searched for several times faster than a choice of patterns.
MAY_HOLD_CODE = re.compile(
    rf"[-.:<{{%@`&\\/#$_~=+(\[\x1b{PLACEHOLDERS}](?:(?<![-.:])|(?<=[.:])\w|(?<=-)(?:(?<!\w-)\S|[->A-Z]))"
).search
CODE_START = r"(?=[A-Za-z0-9]{0,101}(?:[^A-Za-z0-9\s,'.]|\.\S))"
"""Every code has a sign after its first letters, if it has any. This spares the patterns all plain words."""
STRICT_CODE = re.compile("|".join([*FORMAT_CODES, TAG]))
NOT_ASCII = re.compile(r"[^\0-\x7f]")


def code_spans(text: str, is_prose: Callable[[str], bool] | None = None) -> list[Span]:
    """Find the codes of a raw text, and any placeholder letters that it holds by chance.

    `is_prose` settles the doubtful matches. Without it they all count as code.
    """
    if not MAY_HOLD_CODE(text):
        return []
    spans = []
    for found in _any_code().finditer(NOT_ASCII.sub(_stand_in, text)):
        is_doubtful = found["file"] or found["doubtful"]
        if not (is_doubtful and is_prose and is_prose(text[found.start() : found.end()])):
            spans.append(Span(*found.span(), MARK if found["mark"] else ITEM))
    return spans


@cache
def _any_code() -> re.Pattern[str]:
    certain = [*ADDRESSES, *FORMAT_CODES, *OPTIONS, *PATHS, *IDENTIFIERS, f"[{PLACEHOLDERS}]+"]
    code = f"(?P<mark>{TAG}|{FOOTNOTE}|{OMISSION}|{SEPARATORS})|{'|'.join(certain)}|(?P<doubtful>{'|'.join(DOUBTFUL)})"
    return re.compile(f"{CODE_START}(?:{code})", re.ASCII)


def _stand_in(found: re.Match[str]) -> str:
    """Choose the ASCII character that behaves as this one. Scripts without spaces write none around code either."""
    character = found[0]
    if character.isspace():
        return " "
    if IS_UNSPACED(character):
        return "«"
    if unicodedata.category(character)[0] in "LM":
        return "Z" if character.isupper() else "z"
    return character

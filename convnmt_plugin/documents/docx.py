"""This module translates Word documents: the body, tables, text boxes, headers, footers, notes and comments.

Word cuts a paragraph into runs wherever its formatting changes, and in many other places. Runs that look alike are
joined, those that look as most of the paragraph does are plain text, and each other look is a span.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from convnmt_plugin.corpus.formats.xml_tree import Element
from convnmt_plugin.documents.edits import Edit
from convnmt_plugin.documents.job import Job
from convnmt_plugin.documents.office import Package
from convnmt_plugin.documents.passages import LINK, RAISED, Code, Passage, Role, merged, with_text_codes_as_text
from convnmt_plugin.documents.wrapping import ends_sentence, starts_small
from convnmt_plugin.documents.xml_file import XmlFile, xml_text
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.normalization import base_language

MAIN_PARTS = ("wordprocessingml.document.main+xml", "wordprocessingml.template.main+xml", "macroEnabled.main+xml")
OTHER_PARTS = tuple(
    f"wordprocessingml.{kind}+xml" for kind in ("header", "footer", "footnotes", "endnotes", "comments")
)
CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "sdt", "sdtContent", "dir", "bdo"}
PROPERTIES = {"sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr"}
STALE = {"proofErr", "lastRenderedPageBreak"}  # Word works these out again.
AS_TEXT = {"noBreakHyphen": "\u2011", "softHyphen": ""}
BREAKS = {"tab", "ptab", "br", "cr"}
WORDS = {"drawing", "object", "pict", "sym", "AlternateContent", "fldSimple", "oMath", "oMathPara", "ruby"}
INVISIBLE_PROPERTIES = {"lang", "noProof"}
CODE_STYLE = re.compile(r"(?i)verbatim|code|codage")
LOOK = "look"


@dataclass
class Text:
    """A text is what one run says, with its properties as they are written and a key that is equal for equal looks."""

    text: str
    properties: str
    look: str


def translate(content: bytes, job: Job) -> bytes:
    """Translate each paragraph, and tell the spelling checker the new language."""
    package = Package(content, job.name)
    if not package.parts(*MAIN_PARTS):
        raise ConvnmtError(f"{job.name} is no Word document. See --format.")
    parts = package.parts(*MAIN_PARTS, *OTHER_PARTS)
    for part in parts:
        xml = package.xml(part)
        # A text box stands inside a paragraph, so the deepest paragraphs go first.
        for depth in sorted({depth for depth, _ in _paragraphs(xml.root)}, reverse=True):
            paragraphs = [Paragraph(each, xml) for own, each in _paragraphs(xml.root) if own == depth]
            places = [
                f"{part.rpartition('/')[2].removesuffix('.xml')} paragraph {n + 1}" for n in range(len(paragraphs))
            ]
            translations = job.translate([each.passage for each in paragraphs], places)
            changed = ((each, new) for each, new in zip(paragraphs, translations) if new is not each.passage)
            package.edit(part, xml, [paragraph.edit(translation) for paragraph, translation in changed])
            xml = package.xml(part) if depth else xml
    for part in [*parts, *package.parts("wordprocessingml.styles+xml")] if job.translated else []:
        xml = package.xml(part)
        package.edit(part, xml, _language_edits(xml, job))
    return package.saved()


def _paragraphs(element: Element, depth: int = 0) -> Iterator[tuple[int, Element]]:
    """Give each paragraph with the number of paragraphs around it."""
    for child in element.children():
        is_paragraph = child.local == "p" and not child.name.startswith("a:")
        if is_paragraph:
            yield depth, child
        yield from _paragraphs(child, depth + is_paragraph)


def _attribute(element: Element, local: str) -> str:
    return element.attributes.get(element.name.removesuffix(element.local) + local, "")


def _language_edits(xml: XmlFile, job: Job) -> Iterator[Edit]:
    for element in xml.root.descendants("lang"):
        if base_language(_attribute(element, "val")) == base_language(job.languages[0]):
            yield xml.with_attributes(element, {element.name.removesuffix("lang") + "val": job.target_tag})


class Paragraph:
    """A paragraph reads its runs into a passage, and writes a translation as new runs."""

    def __init__(self, element: Element, xml: XmlFile) -> None:
        self._element = element
        self._xml = xml
        self._prefix = element.name.removesuffix("p")
        self._start = next((each.end for each in element.children("pPr")), element.inner)
        atoms = _with_fields_joined(list(self._atoms(element)))
        texts = [atom for atom in atoms if isinstance(atom, Text)]
        lengths: Counter[str] = Counter()
        for text in texts:
            lengths[text.look] += len(text.text)
        self._plain = max(texts, key=lambda text: lengths[text.look], default=Text("", "", ""))
        self.passage = _with_wrapped_lines_joined(merged(self._pieces(atoms)))

    def _atoms(self, element: Element) -> Iterator[Text | Code]:
        for child in element.children():
            if child.local == "r":
                yield from self._run_atoms(child)
            elif child.local in CONTAINERS and not child.is_empty:
                name = LINK if child.local == "hyperlink" else child.local
                inner = max((each.end for each in child.children(*PROPERTIES)), default=child.inner)
                role = Role.BREAK if child.local in ("sdt", "sdtContent") else None
                yield Code(role or Role.OPEN, self._xml.markup(child.start, inner), name)
                yield from self._atoms(child)
                yield Code(role or Role.CLOSE, self._xml.end_tag(child), name)
            elif child.local not in {"pPr", *PROPERTIES, *STALE}:
                yield Code(Role.WORD if child.local in WORDS else Role.MARK, self._xml.whole(child))

    def _run_atoms(self, run: Element) -> Iterator[Text | Code]:
        properties = "".join(map(self._xml.whole, run.children("rPr")))
        settings = [each for own in run.children("rPr") for each in own.children()]
        look = repr([(each.local, _without_hint(each)) for each in settings if _is_visible(each)])
        is_code = any(each.local == "rStyle" and CODE_STYLE.search(_attribute(each, "val")) for each in settings)
        for child in run.children():
            if child.local in AS_TEXT or (child.local == "t" and not is_code):
                yield Text(AS_TEXT.get(child.local, child.text), properties, look)
            elif child.local not in {"rPr", *STALE}:
                markup = self._xml.start_tag(run) + properties + self._xml.whole(child) + self._xml.end_tag(run)
                yield Code(_role(child), markup, _attribute(child, "fldCharType") or _name(child))

    def _pieces(self, atoms: list[Text | Code]) -> Iterator[str | Code]:
        for look, run in groupby(atoms, lambda atom: atom.look if isinstance(atom, Text) else None):
            own = list(run)
            texts = [atom for atom in own if isinstance(atom, Text)]
            text = "".join(each.text for each in texts)
            if look is None:
                yield from (atom for atom in own if isinstance(atom, Code))
            elif look == self._plain.look or text in ("", " "):
                yield text
            elif text.isspace():  # Underlined spaces are a form's blank.
                yield Code(Role.BREAK, self._run(text, texts[0].properties))
            else:
                name = RAISED if "superscript" in look else LOOK
                yield from (Code(Role.OPEN, texts[0].properties, name), text, Code(Role.CLOSE, "", name))

    def _run(self, text: str, properties: str) -> str:
        prefix = self._prefix
        return f'<{prefix}r>{properties}<{prefix}t xml:space="preserve">{xml_text(text)}</{prefix}t></{prefix}r>'

    def edit(self, translation: Passage) -> Edit:
        """Make the edit that puts a translation in the place of the paragraph's runs."""
        properties = self._plain.properties
        parts = []
        for piece in with_text_codes_as_text(translation):
            if isinstance(piece, str):
                parts.append(self._run(piece, properties))
            elif piece.name in (LOOK, RAISED):
                properties = piece.markup if piece.role is Role.OPEN else self._plain.properties
            else:
                parts.append(piece.markup)
        return Edit(self._start, self._element.inner_end, "".join(parts))


def _without_hint(setting: Element) -> list[tuple[str, str]]:
    return sorted((name, value) for name, value in setting.attributes.items() if not name.endswith(":hint"))


def _is_visible(setting: Element) -> bool:
    return setting.local not in INVISIBLE_PROPERTIES and (setting.local != "rFonts" or bool(_without_hint(setting)))


def _role(child: Element) -> Role:
    if child.local in BREAKS:
        return Role.BREAK
    return Role.WORD if child.local in {"t", *WORDS} else Role.MARK


def _name(child: Element) -> str:
    return "" if child.local == "br" and _attribute(child, "type") in ("page", "column") else child.local


def _with_fields_joined(atoms: list[Text | Code]) -> list[Text | Code]:
    """Make a span of each field: all up to its result opens it, so that no word can fall among its instructions."""
    joined: list[Text | Code] = []
    instructions: list[str] = []
    depth = 0
    for atom in atoms:
        name = atom.name if isinstance(atom, Code) else ""
        if isinstance(atom, Code) and (depth or name == "begin"):
            instructions.append(atom.markup)
            depth += (name == "begin") - (name == "end")
            if depth == 0 or (depth == 1 and name == "separate"):
                joined.append(Code(Role.OPEN if depth else Role.WORD, "".join(instructions), "field"))
                instructions.clear()
                depth = 0
        elif isinstance(atom, Code):
            joined.append(Code(Role.CLOSE, atom.markup, "field") if name == "end" else atom)
        else:
            joined += [Code(Role.BREAK, "".join(instructions)), atom] if instructions else [atom]
            instructions.clear()
    return [*joined, Code(Role.BREAK, "".join(instructions))] if instructions else joined


def _with_wrapped_lines_joined(passage: Passage) -> Passage:
    """Let a sentence go on over a line break that stands in its middle."""
    for index, (before, code, after) in enumerate(zip(passage, passage[1:], passage[2:])):
        if not (isinstance(before, str) and isinstance(code, Code) and isinstance(after, str)):
            continue
        if code.name == "br" and starts_small(after) and not ends_sentence(before):
            passage[index] = before.rstrip() + " "
            passage[index + 1] = Code(Role.MARK, code.markup)
    return passage

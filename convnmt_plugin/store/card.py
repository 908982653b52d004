"""Every model folder gets a card, README.md, which says what the model is and where it comes from."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

CARD = "README.md"
SEAL = "<!-- convnmt may replace this card as long as it is unchanged: {} -->\n"
CREDIT = re.compile("licen[cs]e|credit|terms", re.IGNORECASE).search
CREDIT_HEADING = "Licence and credit"
NO_CREDIT = "convnmt does not know the terms of the training data. Add them here before you pass the model on."


class CardScore(NamedTuple):
    """A card gives these scores of one set of sentences, by their names, such as BLEU."""

    name: str
    sentences: int
    scores: dict[str, float]


@dataclass
class Origin:
    """The origin of a model is what its card says beyond its config.json. Files go by their names, without folders."""

    parent: str = ""
    teacher: str = ""
    back_translator: str = ""
    corpora: list[str] = field(default_factory=list)
    credit: list[str] = field(default_factory=list)
    """These paragraphs of Markdown give the licence and the credit of the models that this one learned from."""
    pairs: int = 0
    method: str = ""
    scores: list[CardScore] = field(default_factory=list)
    signature: str = ""


def card_text(config: dict[str, Any], parameters: int, origin: Origin) -> str:
    """Write the card of the model that has this config.json."""
    title, rows = _summary(config)
    rows["Model"] = f"`{config['architecture']}`, with {parameters:,} parameters"
    rows["Parent"] = origin.parent and _literal(origin.parent)
    rows["Teacher"] = origin.teacher and _literal(origin.teacher)
    rows["Back-translated by"] = origin.back_translator and _literal(origin.back_translator)
    size = f"{origin.pairs:,} training examples" if origin.pairs else ""
    rows["Data"] = ", from ".join(filter(None, [size, ", ".join(map(_literal, origin.corpora))]))
    rows["Training"] = origin.method
    parts = [f"# {title}", _table([("", ""), *((name, value) for name, value in rows.items() if value)])]
    if origin.scores:
        parts += ["## Scores", _scores_table(origin.scores)]
    if origin.signature:
        parts.append(f"Beam 5. BLEU's signature is `{origin.signature}`.")
    parts += [f"## {CREDIT_HEADING}", NO_CREDIT, *origin.credit]
    text = "\n\n".join(parts) + "\n\n"
    return text + _seal(text)


def is_unchanged(card: Path) -> bool:
    """Tell whether a card is as convnmt wrote it, so that nobody's words are lost if it is replaced."""
    if not card.is_file():
        return False
    text = card.read_text(encoding="utf-8", errors="replace")
    body = text[: -len(_seal(""))]
    return text == body + _seal(body)


def credit_in(card: Path, name: str) -> list[str]:
    """Quote what the card of the model `name` says of licence and credit: its table rows and sections so titled."""
    if not card.is_file():
        return []
    lines = []
    section_level = 0
    for line in card.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        heading = re.match(r"(#+) (.*)", line)
        if heading and (not section_level or len(heading[1]) <= section_level):
            section_level = len(heading[1]) if CREDIT(heading[2]) else 0
            lines.append("")
            continue
        row = re.fullmatch(r"\|(.*?)\|(.*)\|\s*", line)
        if section_level and line != NO_CREDIT and not line.startswith(SEAL.partition("{")[0]):
            lines.append(line)
        elif row and CREDIT(row[1]):
            lines += [f"{row[1].strip()}: {row[2].strip()}", ""]
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
    text = re.sub(r"\[([^\]]*)\]\((?!https?:)[^)]*\)", r"\1", text)  # Links to files beside that card would be dead.
    quoted = "\n".join(f"> {line}".rstrip() for line in text.splitlines())
    return [f"The card of {_literal(name)} says:", quoted] if text else []


def _summary(config: dict[str, Any]) -> tuple[str, dict[str, str]]:
    if config["kind"] == "encoder":
        use = "`convnmt embed --model FOLDER`, or `SentenceEncoder.load(FOLDER)`"
        return "A sentence encoder", {"Gives": f"Vectors of {config['settings']['embed_dim']} numbers", "Use": use}
    source, target = (config["text"][side]["language"] for side in ("source", "target"))
    use = "`convnmt translate --model FOLDER`, or `Translator.load(FOLDER)`"
    return "A translator", {"Languages": f"{_literal(source)} to {_literal(target)}", "Use": use}


def _scores_table(scores: list[CardScore]) -> str:
    names = list(dict.fromkeys(name for each in scores for name in each.scores))
    rows = [("Set", "Sentences", *names)]
    for each in scores:
        cells = (f"{each.scores[name]:.2f}" if name in each.scores else "" for name in names)
        rows.append((_literal(each.name), f"{each.sentences:,}", *cells))
    return _table(rows)


def _table(rows: list[tuple[str, ...]]) -> str:
    ruled = [rows[0], ("---",) * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(row)} |" for row in ruled)


def _literal(text: str) -> str:
    """Keep a name that a user chose as text, on one line."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", printable)


def _seal(text: str) -> str:
    return SEAL.format(hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:16])

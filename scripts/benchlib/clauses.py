"""A clause is cut from a translation, as if the model had skipped it."""

import random
import re

# A clause starts after a comma, a semicolon or a colon, or at one of these words.
OPENERS = {
    "en": "and but or because that which who whom whose when where while if although since unless until what how why",
    "de": "und aber oder weil dass während wenn ob obwohl als",
    "fr": "et mais ou parce que qui dont quand lorsque où si tandis pendant",
}
FEWEST_CUT, FEWEST_KEPT = 3, 2  # words
ENDING = re.compile(r"""[\s.!?"]*$""")


def clauses_of(text: str, language: str) -> list[list[str]]:
    """Split a sentence into clauses, each a list of words."""
    openers = OPENERS[language].split()
    clauses: list[list[str]] = []
    for word in text.split():
        if not clauses or word in openers or clauses[-1][-1][-1] in ",;:":
            clauses.append([])
        clauses[-1].append(word)
    return clauses


def without_a_clause(text: str, language: str, chance: random.Random) -> tuple[str, int] | None:
    """Cut a random clause from a sentence, if it has several. Give the rest, and the number of words cut."""
    body = ENDING.sub("", text, count=1)
    clauses = clauses_of(body, language)
    total = sum(map(len, clauses))
    places = [i for i, clause in enumerate(clauses) if FEWEST_CUT <= len(clause) <= total - FEWEST_KEPT]
    if not places:
        return None
    cut = clauses.pop(chance.choice(places))
    kept = " ".join(word for clause in clauses for word in clause)
    return kept.rstrip(",;:") + text[len(body) :], len(cut)

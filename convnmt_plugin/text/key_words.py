"""This module finds the negations, magnitudes, units and currencies that a translation lost, in eight languages."""

import re
from typing import NamedTuple

from convnmt_plugin.text.normalization import WORD, base_language
from convnmt_plugin.text.placeholders.masked import ITEM, Span

# These words surely negate a sentence.
NEGATIONS = {
    "en": r"not(?! only)|never|nothing|nobody|cannot|no(?= [a-z])|\w+n't(?! \w+\?)",
    "fr": r"n(?:e |')(?!est-ce pas)[^,;]{0,60}?\b(?:pas(?! seulement)|jamais|rien)|aucune?",
    "de": r"nicht(?! nur| wahr)|nichts|nie|niemals|niemand|kein(?:e[mnrs]?)?",
    "es": r"no(?! s[oó]lo)(?= \w)|nunca|nadie|ning[uú]n[oa]?",
    "it": r"non(?! solo)|nessun[oa]?",
    "pt": r"não(?! só)|nunca|ninguém|nenhuma?",
    "nl": r"niet(?! alleen)|niets|nooit|niemand|geen",
    "ro": r"nu(?! numai| doar)|niciodată|nimeni|nici(?:un|o)",
}
# Any of these may render a negation, if only as part of a word.
MAY_NEGATE = {
    "en": r"n't|less\b|free\b|\b(?:no|never|neither|cannot|without|un|in[a-z]{4}|im[mp]|ir|il|dis|mis|fail|lack|hardly"
    r"|barely|little|few|wrong|stop|avoid|keep|refus|yet|still|out of|any|ever|far from|bad|hate)",
    "fr": r"\b(?:n[e'’i]|non|nul|pas|jamais|rien|aucun|personne|sans|i[nmlr]|dé|mal|manqu|échec|échou|faux|peu|guère)",
    "de": r"los|frei|[fF]ehl|[uU]n[a-zäöüß]{3}|\b(?:nicht|nie|nirgend|kein|nein|ohne|weder|kaum|miss|falsch|erst|in)",
    "es": r"\b(?:n[oi]|nunca|nad|jamás|sin|tampoco|i[nmlr]|des|fal|mal|poc|error)",
    "it": r"\b(?:no|né|ne[sam]|niente|nulla|mai|senza|i[nmlr]|dis|manc|mal|poc|err)",
    "pt": r"\b(?:não|nunca|nada|ne[mn]|ninguém|jamais|sem|i[nmlr]|des|fal|mal|pouc|erro)",
    "nl": r"loos|loze|\b(?:nie|nooit|nergens|geen|nee|noch|zonder|on|mis|fout|nauwelijks)",
    "ro": r"\b(?:n[uie-]|fără|i[nmlr]|lips|eșu|greș|deloc)",
}
# A billion is a thousand times more in some languages than in others. These are the words for 10⁹ and 10¹².
MAGNITUDES = {
    "en": ("billion", "trillion"),
    "fr": ("milliards", "billions"),
    "de": ("Milliarden", "Billionen"),
    "es": ("millardos", "billones"),
    "it": ("miliardi", "bilioni"),
    "pt": ("bilhões", "trilhões"),
    "nl": ("miljard", "biljoen"),
    "ro": ("miliarde", "trilioane"),
}
OTHER_MAGNITUDES = (r"mil+[ij]?ard|mil mil|mrd|bn\b", r"trili|mil+e mil+[ij]ard|bio\b|tr?n\b")
# Millions and units are spelled nearly alike in all of them. Each stem has the short forms that may render it.
MEASURES = {
    r"mill?[ij]?[oó][nae]|milh[õã]": r"mio\b",
    r"euro?\b|euros": "€",
    r"d[oó]l+ar": r"\$|usd",
    r"(?:k|ch|qu)il[oóô]": r"k[mg]\b",
    r"m[eèé]t(?:er|r[eoiu])": r"m\b",
    r"lit(?:er|r[eoiu])": r"l\b",
    r"gram(?:m[ei]?|[aoe])?s?\b": r"g\b",
    r"ton(?:n?e?s?\b|nen|el|nel)": r"t\b",
}
AFTER_NUMBER = re.compile(
    rf"{ITEM} (?:(?i:mil|bil|tril)\w+ (?:de |d'|di |of )?\w*|(?i:mil|bil|tril|{'|'.join(MEASURES)})\w*)"
)
AFTER_NOON = re.compile(rf"(?i){ITEM} ?(p\.?m\b(?:\.(?= ?[,a-z]))?)")
MAY_BE_AFTER_NOON = re.compile(
    r"\bp\.? ?m\b|soir|midi|nuit|abend|mittag|nacht|tarde|noche|sera|pomeriggio|noite|avond|middag|sear|amiaz"
)
CURRENCIES = [re.compile(each).search for each in (r"€|\beur(?:os?)?\b", r"\$|\bd[oó]l+ar|\busd\b", "£", "¥")]
CURRENCY_SIGNS = ("€", "eur", "$", "dol", "dól", "usd", "£", "¥")  # Each match above holds one, and few texts do.


class Measure(NamedTuple):
    """A word that starts with `stem` is kept by an output that holds `rendering`, and else forced in as `target`."""

    stem: str
    rendering: str
    target: str | None = None  # None for the word itself


class KeyWords:
    """These patterns find the words that no translation may drop, for one pair of languages."""

    def __init__(self, source: str, target: str) -> None:
        self._negation = re.compile(rf"\b(?:{NEGATIONS[source]})\b")
        self._may_negate = re.compile(MAY_NEGATE[target])
        self._measures = [Measure(stem, f"{stem}|{_as_word(short)}") for stem, short in MEASURES.items()]
        for own, other, forms in zip(MAGNITUDES[source], MAGNITUDES[target], OTHER_MAGNITUDES):
            self._measures.append(Measure(_stem(own), f"{_stem(other)}|{_as_word(forms)}", other))

    def loses_negation(self, source: str, output: str) -> bool:
        """Say whether the source surely has a negation, and the output has nothing that could be one."""
        return bool(self._negation.search(source)) and not self._may_negate.search(output.lower().replace("’", "'"))

    def lost_measures(self, masked_source: str, output: str) -> list[Span]:
        """Find the magnitudes and units after a source's numbers that the output lacks."""
        lost = []
        for phrase in AFTER_NUMBER.finditer(masked_source):
            for word in WORD.finditer(masked_source, *phrase.span()):
                measure = next((each for each in self._measures if re.match(each.stem, word[0].lower())), None)
                if measure and not re.search(measure.rendering, output.lower()):
                    lost.append(Span(*word.span(), ITEM, measure.target))
        if not MAY_BE_AFTER_NOON.search(output.lower()):
            lost += [Span(*time.span(1), ITEM) for time in AFTER_NOON.finditer(masked_source)]
        return sorted(lost, key=lambda span: span.start)

    def changes_currency(self, source: str, output: str) -> bool:
        """Say whether the source names a currency, and the output one that the source does not."""
        source, output = source.lower(), output.lower()
        if not any(sign in output for sign in CURRENCY_SIGNS):
            return False
        own, written = ({each for each in CURRENCIES if each(text)} for text in (source, output))
        return bool(own and written - own)


def _stem(word: str) -> str:
    """Make a pattern for a magnitude in the singular and the plural."""
    return re.sub("(?:ões|ane|e[ns]|[eis]|os)$", "", word.lower()).replace("billon", "bill[oó]n")


def _as_word(pattern: str) -> str:
    return rf"(?<![^\W\d])(?:{pattern})"


def key_words_of(source: str, target: str) -> KeyWords | None:
    """Give the patterns for a pair of languages, or None if one of them has none."""
    source, target = base_language(source), base_language(target)
    return KeyWords(source, target) if source in NEGATIONS and target in NEGATIONS else None

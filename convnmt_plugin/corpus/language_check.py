"""This check tells from a sample whether a corpus's sides are in the languages that they are said to be in."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from convnmt_plugin.corpus.languages import identify, preference
from convnmt_plugin.corpus.pairs import Pair, Reading
from convnmt_plugin.text.normalization import base_language

SWAPPED = "swapped"
MIXED = "both directions"
ONE_LANGUAGE = "one language"
OTHER_LANGUAGES = "other languages"
RIGHT = "right"
SHORTEST_GROUP = 50  # bytes on each side. Shorter pairs are identified together.
MARGIN = 20.0  # of log-probability, by which a group's language must beat another. Close relatives stay within it.
FEWEST_GROUPS = 3
NEARLY_ALL, MOST, SOME, HARDLY_ANY = 0.85, 0.6, 0.1, 0.03  # shares of the groups
SAMPLED_LINES = 200
SHARED_WORDS = 0.5  # A text that has this share of its words from another is in the same language.


class Verdict(NamedTuple):
    """A verdict names what is wrong with the languages. One that is not clear deserves only a warning."""

    fault: str
    description: str
    is_clear: bool


def check_languages(sample: list[Pair], reading: Reading) -> Verdict | None:
    """Judge pairs taken from all over one file, or one pair of files. None means that nothing seems wrong."""
    if base_language(reading.src) == base_language(reading.tgt):
        return None
    groups = list(_groups(sample))
    if len(groups) < FEWEST_GROUPS:
        return None
    kinds = [_kind(group, reading) for group in groups]
    shares = Counter({kind: count / len(kinds) for kind, count in Counter(kinds).items()})
    source = identify(pair.source for pair in sample)
    target = identify(pair.target for pair in sample)
    source_language = next(iter(source))
    target_language = next(iter(target))
    looks = f"the source looks like {source_language}, and the target like {target_language}"
    alike = f"both sides look like the same language, {source_language}"
    if shares[SWAPPED] >= MOST and shares[RIGHT] <= HARDLY_ANY:
        return Verdict(SWAPPED, f"the sides look swapped: {looks}", is_clear=True)
    if shares[SWAPPED] >= SOME and shares[RIGHT] and kinds.count(SWAPPED) >= FEWEST_GROUPS:
        place = groups[kinds.index(SWAPPED)].place
        return Verdict(MIXED, f"about {shares[SWAPPED]:.0%} of the pairs look swapped, as near {place}", is_clear=True)
    if shares[ONE_LANGUAGE] >= MOST:
        return Verdict(ONE_LANGUAGE, alike, is_clear=True)
    if shares[OTHER_LANGUAGES] >= NEARLY_ALL and len(groups) >= 3 * FEWEST_GROUPS:
        return Verdict(OTHER_LANGUAGES, f"{looks}, and not {reading.src} and {reading.tgt}", is_clear=True)
    if shares[RIGHT] >= MOST:
        return None
    if source_language == base_language(reading.tgt) and target_language == base_language(reading.src):
        return Verdict(SWAPPED, f"the sides may be swapped: {looks}", is_clear=False)
    misfit = -min(preference(source, reading.src), preference(target, reading.tgt))
    are_copies = sum(pair.source == pair.target for pair in sample) > len(sample) / 2
    if are_copies or (source_language == target_language and misfit > 5 * MARGIN):
        return Verdict(ONE_LANGUAGE, alike, is_clear=False)
    if misfit > 5 * MARGIN:
        return Verdict(OTHER_LANGUAGES, f"{looks}, and not {reading.src} and {reading.tgt}", is_clear=False)
    return None


def different_languages(lines: list[str], others: list[str]) -> tuple[str, str] | None:
    """Name the languages of two texts that should be in one, if they are clearly not. Their lines are parallel."""
    step = len(lines) // SAMPLED_LINES + 1
    words = " ".join(lines[::step]).split()
    known = set(" ".join(others[::step]).split())
    if sum(word in known for word in words) >= SHARED_WORDS * len(words):
        return None  # This saves the second that the identifier takes to load.
    scores = identify(lines[::step])
    other_scores = identify(others[::step])
    language = next(iter(scores))
    other_language = next(iter(other_scores))
    misfit = -max(preference(scores, other_language), preference(other_scores, language))
    return (language, other_language) if misfit > 2 * MARGIN else None


def _groups(sample: list[Pair]) -> Iterator[Pair]:
    """Join pairs until each side is long enough to identify."""
    group = None
    for pair in sample:
        group = Pair(f"{group.source} {pair.source}", f"{group.target} {pair.target}", group.place) if group else pair
        if min(len(group.source.encode()), len(group.target.encode())) >= SHORTEST_GROUP:
            yield group
            group = None


def _kind(group: Pair, reading: Reading) -> str:
    """Return RIGHT or a fault for one group, or an empty text if the identifier cannot tell."""
    src = base_language(reading.src)
    tgt = base_language(reading.tgt)
    source = identify([group.source[:400]])
    target = identify([group.target[:400]])
    found = (_language(source, src, tgt), _language(target, src, tgt))
    if found == (src, tgt):
        return RIGHT
    if found == (tgt, src):
        return SWAPPED
    are_known = src in source and tgt in source  # An unknown language may be a dialect of the other one.
    if are_known and found in ((src, src), (tgt, tgt)):
        return ONE_LANGUAGE
    return OTHER_LANGUAGES if OTHER_LANGUAGES in found else ""


def _language(scores: dict[str, float], src: str, tgt: str) -> str:
    """Return the one of the two languages that a text is clearly in, OTHER_LANGUAGES, or an empty text."""
    fits = {code: preference(scores, code) for code in (src, tgt) if code in scores}
    if not fits:
        return ""
    best = max(fits, key=fits.__getitem__)
    other = tgt if best == src else src
    if fits[best] < -MARGIN:
        return OTHER_LANGUAGES if other in fits else other
    if other in fits:
        return best if fits[best] - fits[other] > MARGIN else ""
    return best if fits[best] == 0 else ""

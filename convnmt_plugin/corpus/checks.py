"""Warnings about a corpus as a whole."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from convnmt_plugin.corpus.drift import find_drift
from convnmt_plugin.corpus.languages import base_of, identify, preference
from convnmt_plugin.corpus.pairs import Pair, Reading

SAMPLE = 200
FEWEST_CHARACTERS = 300


def warnings_of(read: Callable[[], Iterable[Pair]], count: int, reading: Reading) -> Iterator[str]:
    """For the `count` pairs of one corpus, which each call of `read` gives."""
    sample = list(islice(read(), 0, None, count // SAMPLE + 1))
    if sample and (problem := _wrong_languages(sample, reading)):
        yield f"{sample[0].place.rpartition(':')[0]}: {problem}"
    if drift := find_drift(read, count):
        place = next(islice(read(), drift.start, None)).place
        lines = f"{abs(drift.shift)} line{'s' * (abs(drift.shift) > 1)} {'later' if drift.shift > 0 else 'earlier'}"
        how = f"each translation seems to stand {lines} than its source" if drift.shift else "they no longer match"
        yield f"The two sides drift out of step at about {place}: from there, {how}. Mend that, and check the rest."


def _wrong_languages(sample: list[Pair], reading: Reading) -> str:
    sides = [pair.source for pair in sample], [pair.target for pair in sample]
    if min(sum(map(len, side)) for side in sides) < FEWEST_CHARACTERS:
        return ""
    source, target = map(identify, sides)
    found = next(iter(source)), next(iter(target))
    wanted = base_of(reading.src), base_of(reading.tgt)
    if wanted[0] == wanted[1]:
        return ""
    copies = sum(pair.source == pair.target for pair in sample) > len(sample) / 2
    if copies or (found[0] == found[1] and all(code in source for code in wanted)):
        return f"both sides look like the same language, {found[0]}. Check the files or the columns."
    if found[0] == wanted[1] or found[1] == wanted[0]:
        if preference(source, reading.src) or preference(target, reading.tgt):
            return f"the sides look swapped: the source looks like {found[0]}, and the target like {found[1]}."
    elif preference(source, reading.src) or preference(target, reading.tgt):
        return f"the text looks like {found[0]} and {found[1]}, and not {reading.src} and {reading.tgt}."
    return ""

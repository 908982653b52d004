"""A model that meets text unlike its data may repeat a phrase until it is stopped."""

import operator
from collections.abc import Iterator
from itertools import pairwise

LONGEST_PHRASE = 16
FEWEST_ROUNDS = 3


def without_repetition(translation: list[int], source: list[int]) -> list[int]:
    """Cut back a phrase that stands three times in a row, to as often as any phrase does in the source."""
    repeated_pairs = len(translation) - 1 - len(set(pairwise(translation)))
    longest = (repeated_pairs + 1) // 2  # Three rounds of a phrase of n subwords repeat 2n - 1 pairs.
    if not repeated_pairs or not any(_runs(translation, FEWEST_ROUNDS, min(longest, LONGEST_PHRASE))):
        return translation
    allowed = max((rounds for _, _, rounds in _runs(source, 2)), default=1)
    while loop := next(_runs(translation, max(FEWEST_ROUNDS, allowed + 1)), None):
        start, size, rounds = loop
        translation = translation[: start + allowed * size] + translation[start + rounds * size :]
    return translation


def _runs(ids: list[int], fewest: int, longest: int = LONGEST_PHRASE) -> Iterator[tuple[int, int, int]]:
    """Find the start, the size and the rounds of each phrase that is repeated at once."""
    for size in range(1, min(longest, len(ids) // fewest) + 1):
        same = bytes(map(operator.eq, ids, ids[size:])) + b"\0"
        end = 0
        while (start := same.find(b"\1" * (size * (fewest - 1)), end)) >= 0:
            end = same.find(b"\0", start)
            yield start, size, (end - start) // size + 1

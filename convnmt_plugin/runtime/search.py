"""What the two searches have in common."""

from typing import Protocol

LENGTH_A, LENGTH_B = 2, 10
"""A translation has at most LENGTH_A * source tokens + LENGTH_B subwords."""

LONGEST_SOURCE = 128
"""Subwords that are translated at once, with the end token. A longer line is translated in parts."""

Sentences = list[list[int]]


class Search(Protocol):
    longest: int

    def translate(self, sources: Sentences, beam: int) -> Sentences:
        """Each source ends in the end token, and no result does."""
        ...

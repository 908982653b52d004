"""What a model's training sources were like. Text that is made to look like them translates best."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Habits:
    """The defaults are for a model whose data convnmt did not prepare."""

    slots: bool = False  # It has learned to carry slots over, and saw only straight quotes.
    alphabet: str = ""  # The characters that it saw often enough. If empty, those of its vocabulary.
    copies_names: bool = False  # Rare capitalised words were names, and not nouns as in German.
    capitals: bool = False  # Nearly all sentences began with a capital.
    full_stops: bool = False  # Nearly all sentences ended in a mark.
    longest: int = 500  # Hardly any sentence had more characters.

    def joined(self, later: "Habits") -> "Habits":
        """Those of a model that has gone on to learn from other text."""
        alphabet = "".join(sorted({*self.alphabet, *later.alphabet})) if self.alphabet else ""
        shape = self.capitals and later.capitals, self.full_stops and later.full_stops
        return Habits(self.slots, alphabet, self.copies_names, *shape, max(self.longest, later.longest))

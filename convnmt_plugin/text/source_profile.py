"""A source profile says what a model's training sources were like. Text made to look like them translates best."""

import math
from dataclasses import asdict, dataclass, fields
from typing import Any

SHORTEST_LIMIT = 10


@dataclass(frozen=True)
class SourceProfile:
    """The profile is learned while data is prepared. Its defaults suit a model whose data convnmt did not prepare."""

    placeholders: bool = False  # The model carries placeholders over, and saw straight quotes and truecased starts.
    alphabet: str = ""  # The characters that it saw often enough. If empty, those of its vocabulary.
    copies_names: bool = False  # Rare capitalised words were names, and not nouns as in German.
    full_stops: bool = False  # Nearly all sentences ended in a mark.
    longest: int = 500  # Hardly any sentence had more characters.
    target_capitals: str = ""  # The words that kept their capital at the start of a target, between spaces.
    length_ratio: float = 0.0  # The targets' length, over what the lexicon expects. An export measures it.

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "SourceProfile":
        """Read a stored profile. Raise KeyError or ValueError if an entry is missing or makes no sense."""
        saved = {"length_ratio": 0.0, **saved}  # Only an export has it, and none of format 1.
        values = {}
        for field in fields(cls):
            key = _stored_key(field.name)
            if type(saved[key]) is not field.type:
                raise ValueError(f"{key} cannot be {saved[key]!r}")
            values[field.name] = saved[key]
        if values["longest"] < SHORTEST_LIMIT:
            raise ValueError(f"longest cannot be {values['longest']}")
        if not 0 <= values["length_ratio"] < math.inf:
            raise ValueError(f"length_ratio cannot be {values['length_ratio']}")
        return cls(**values)

    def to_json(self) -> dict[str, Any]:
        """Give the profile as model folders and prepared data store it."""
        stored = {_stored_key(name): value for name, value in asdict(self).items()}
        if not self.length_ratio:
            del stored["length_ratio"]
        return stored

    def joined(self, later: "SourceProfile") -> "SourceProfile":
        """Give the profile of a model that has gone on to learn from text with the `later` profile."""
        capitals = f"{self.target_capitals} {later.target_capitals}".split()
        return SourceProfile(
            placeholders=self.placeholders,
            alphabet="".join(sorted({*self.alphabet, *later.alphabet})) if self.alphabet else "",
            copies_names=self.copies_names,
            full_stops=self.full_stops and later.full_stops,
            longest=max(self.longest, later.longest),
            target_capitals=" ".join(dict.fromkeys(capitals)),
        )


def _stored_key(name: str) -> str:
    return "slots" if name == "placeholders" else name

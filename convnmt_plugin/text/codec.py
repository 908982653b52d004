"""A codec turns a preprocessed line into a model's ids, and its ids into a line."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from itertools import count, repeat
from pathlib import Path
from typing import Any

from convnmt_plugin.text.lazy import CachedAttribute
from convnmt_plugin.text.normalization import composed
from convnmt_plugin.text.source_profile import SourceProfile
from convnmt_plugin.text.subwords import Words, load_subwords
from convnmt_plugin.text.tokenizers import Tokenizer, TokenizerSettings

SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
END, UNKNOWN = 2, 3
SENTENCE_ENDS = frozenset(".!?。！？")


@dataclass(frozen=True)
class TextSettings:
    """These settings say how a model's text was prepared, and so how any text for it must be."""

    source: TokenizerSettings
    target: TokenizerSettings
    subwords: str  # bpe, sentencepiece or none
    profile: SourceProfile = field(default_factory=SourceProfile)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "TextSettings":
        """Read stored settings. Raise KeyError, TypeError or ValueError if they make no sense."""
        source, target = (TokenizerSettings(**saved[side]) for side in ("source", "target"))
        return cls(source, target, saved["subwords"], SourceProfile.from_json(saved["habits"]))

    def to_json(self) -> dict[str, Any]:
        """Give the settings as model folders and prepared data store them."""
        sides = {"source": asdict(self.source), "target": asdict(self.target)}
        return {**sides, "subwords": self.subwords, "habits": self.profile.to_json()}


def tokenize(line: str, settings: TokenizerSettings, tokenizer: Tokenizer) -> list[str]:
    """Normalise a line and split it into tokens, with the tokenizer that `settings` built."""
    tokens = tokenizer.split(composed(line, settings.comma_below))
    return [token.lower() for token in tokens] if settings.lowercase else tokens


class TextCodec:
    """A text codec holds the tokenizer, the subwords and the vocabulary of one language of a model."""

    def __init__(self, settings: TokenizerSettings, subwords: Words, vocabulary: list[str]) -> None:
        self.settings, self.subwords, self.vocabulary = settings, subwords, vocabulary
        self._tokenizer = settings.build()

    @CachedAttribute
    def _ids(self) -> dict[str, int]:
        """Map each subword to its id. A target codec that only translates never needs this."""
        return dict(zip(self.vocabulary[len(SPECIALS) :], count(len(SPECIALS))))

    def alphabet(self) -> str:
        """Give the characters that the vocabulary can spell."""
        characters = "".join(set("".join(self.vocabulary[len(SPECIALS) :])))
        if self.settings.lowercase:
            characters += characters.upper()
        if self.settings.escape:
            characters += """'"<>[]|"""
        return characters

    def pieces(self, line: str) -> list[str]:
        """Split a line into subwords."""
        return self.subwords.split(tokenize(line, self.settings, self._tokenizer))

    def ids(self, pieces: list[str]) -> list[int]:
        """Look subwords up, and add the end token. Text that spells a special token is only an unknown word."""
        return [*map(self._ids.get, pieces, repeat(UNKNOWN)), END]

    def chunks(self, line: str, longest: int) -> Iterator[list[int]]:
        """Give a line's ids, cut where they must be: after a sentence if one ends in reach, or else after a word."""
        pieces, start = self.pieces(line), 0
        while len(pieces) - start >= longest:
            cuts = range(start + longest - 1, start, -1)
            words = [cut for cut in cuts if self.subwords.ends_word(pieces[cut - 1], pieces[cut])]
            cut = next((cut for cut in words if pieces[cut - 1][-1] in SENTENCE_ENDS), (words or cuts)[0])
            yield self.ids(pieces[start:cut])
            start = cut
        if pieces:
            yield self.ids(pieces[start:])

    def text(self, ids: list[int]) -> str:
        """Join the subwords with these ids into a line."""
        return self._tokenizer.join(self.subwords.join([self.vocabulary[i] for i in ids]))


def load_codecs(
    settings: TextSettings, file: Path | None, source: list[str], target: list[str]
) -> tuple[TextCodec, TextCodec]:
    """Make the codecs of a model whose subwords are in `file`. They are kept to the source's vocabulary."""
    subwords = load_subwords(settings.subwords, file, source) if file else Words()
    return TextCodec(settings.source, subwords, source), TextCodec(settings.target, subwords, target)

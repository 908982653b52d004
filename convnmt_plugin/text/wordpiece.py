"""Sentence encoders read WordPiece: one tokenizer for all languages, which needs no way back to text."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from convnmt_plugin.text.codec import SPECIALS, UNKNOWN

CONTINUED = "##"
CACHED, LONGEST_CACHED = 1 << 16, 60
SURROGATES = re.compile("[\ud800-\udfff]")
# A flag, any other symbol, or a run in another script. Set apart, it does not make the word beside it unknown.
STANDS_ALONE = r"[\x{1F1E6}-\x{1F1FF}]{2}|[\p{S}\x{1F000}-\x{1FAFF}]|[^\p{Latin}\p{Common}\p{Inherited}]+"


@dataclass(frozen=True)
class WordPieceSettings:
    """These settings say how text is normalised before it is split, and what becomes of a word that no pieces spell."""

    lowercase: bool = True
    strip_accents: bool = True
    hashed_rows: int = 0
    """Such a word is hashed to some of the vocabulary's last so many ids. Without any, it is the one unknown token."""


def _tokenizer(settings: WordPieceSettings, ids: dict[str, int] | None) -> Any:
    """Make BERT's tokenizer, except that no text spells a special token."""
    from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

    tokenizer = Tokenizer(models.WordPiece(ids, unk_token=SPECIALS[UNKNOWN]))
    bert = normalizers.BertNormalizer(strip_accents=settings.strip_accents, lowercase=settings.lowercase)
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), bert])
    splitters: list[Any] = [pre_tokenizers.BertPreTokenizer()]
    if settings.hashed_rows:
        splitters.append(pre_tokenizers.Split(Regex(STANDS_ALONE), "isolated"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splitters)
    return tokenizer


class WordPiece:
    """A WordPiece turns text into the ids of one vocabulary."""

    def __init__(self, settings: WordPieceSettings, vocabulary: list[str]) -> None:
        if settings.hashed_rows > len(vocabulary) - len(SPECIALS):
            raise ValueError("text.hashed_rows does not fit the vocabulary")
        ids = {piece: i for i, piece in enumerate(vocabulary)}
        # A cache of a bound method would be a cycle, which keeps the tokenizer's memory until a full collection.
        self._split = partial(_ids_of_word, _tokenizer(settings, ids), ids, settings)
        self._cached = lru_cache(CACHED)(self._split)

    def ids(self, text: str) -> list[int]:
        """Give a text's ids. No rule looks across a space, so each word is split once."""
        found: list[int] = []
        for word in text.split():
            found += self._cached(word) if len(word) <= LONGEST_CACHED else self._split(word)
        return found


def _ids_of_word(tokenizer: Any, ids: dict[str, int], settings: WordPieceSettings, word: str) -> list[int]:
    if word.isascii():  # Most words are one piece, and perhaps a mark.
        word = word.lower() if settings.lowercase else word
        parts = [word[:-1], word[-1]] if word[-1] in ".,?!" else [word]
        if parts[0].isalnum() and all(part in ids for part in parts):
            return [ids[part] for part in parts]
    word = SURROGATES.sub("", word)
    found = tokenizer.encode(word, add_special_tokens=False).ids
    if not (settings.hashed_rows and UNKNOWN in found):
        return found
    found = []
    for part, _ in tokenizer.pre_tokenizer.pre_tokenize_str(tokenizer.normalizer.normalize_str(word)):
        pieces = [token.id for token in tokenizer.model.tokenize(part)]
        found += _hashed(part, settings.hashed_rows, len(ids)) if UNKNOWN in pieces else pieces
    return found


def _hashed(word: str, rows: int, end: int) -> list[int]:
    """Hash a word and its trigrams to the `rows` ids before `end`, so that words which are spelled alike share ids."""
    framed = f" {word} "
    keys = [word, *(framed[start : start + 3] for start in range(len(word)))]
    digests = (hashlib.blake2s(key.encode(), digest_size=4).digest() for key in keys)
    return [end - rows + int.from_bytes(digest, "little") % rows for digest in digests]


def learn_wordpiece(texts: Iterable[str], size: int, settings: WordPieceSettings) -> list[str]:
    """Learn a vocabulary of at most `size` pieces, and list it by id."""
    from tokenizers import trainers

    tokenizer = _tokenizer(settings, None)
    trainer = trainers.WordPieceTrainer(vocab_size=size, min_frequency=2, special_tokens=SPECIALS, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    ids = tokenizer.get_vocab()
    return sorted(ids, key=ids.__getitem__)

"""Tokens are split into subwords and joined again, by subword-nmt or SentencePiece."""

import json
import math
import sys
from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from pathlib import Path

from subword_nmt.apply_bpe import check_vocab_and_split

from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.lazy import CachedAttribute
from convnmt_plugin.text.tokenizers import SPACE

CONTINUES = "@@"
WORD_END = "</w>"
MOST_REPEATS = 3_000_000
CACHED = 1 << 17
NEVER = 1 << 29  # the rank of a pair that no merge joins
LONGEST_WORD = 200  # BPE's time grows with the square of a word's length.
FILES = {"bpe": "bpe.codes", "sentencepiece": "sentencepiece.model"}


class Words:
    """This is the interface of all kinds of subwords, and the kind in which every token stays whole."""

    def split(self, tokens: list[str]) -> list[str]:
        """Split tokens into subwords."""
        return tokens

    def join(self, pieces: list[str]) -> list[str]:
        """Join subwords into tokens."""
        return pieces

    def ends_word(self, piece: str, following: str) -> bool:
        """Say whether a token ends between two subwords."""
        return True


class Bpe(Words):
    """These subwords come from byte-pair encoding, with the codes and the results of subword-nmt.

    The merging is ours: subword-nmt's ranks all pairs anew after each merge, and `tokenizers` is slow to load codes.
    """

    def __init__(self, codes: str, vocabulary: Collection[str] | None = None) -> None:
        """Read the merges in `codes`. With a `vocabulary`, a subword that is not in it is split further."""
        lines = codes.replace("\r\n", "\n").lstrip("\ufeff").rstrip("\n").split("\n")
        version = lines.pop(0) if lines[0] in ("#version: 0.1", "#version: 0.2") else "#version: 0.1"
        merges = [line.strip("\r ") for line in lines]
        for number, merge in enumerate(merges, 1):
            if merge.count(" ") != 1:
                raise ValueError(f"merge {number} is not two subwords, as subword-nmt writes them")
        self._ranks = dict(zip(reversed(merges), reversed(range(len(merges)))))  # Of two equal merges the first counts.
        self._end_stands_alone = version == "#version: 0.1"
        self._vocabulary = frozenset(vocabulary or ())
        self._known: dict[str, tuple[str, ...]] = {}

    def pieces(self, word: str) -> tuple[str, ...]:
        """Split one token, and remember the result."""
        if len(self._known) >= CACHED:
            self._known.clear()
        pieces = self._known[word] = tuple(map(sys.intern, self._pieces(word)))
        return pieces

    def _pieces(self, word: str) -> list[str]:
        if len(word) < 2:
            return list(word)
        if len(word) > LONGEST_WORD:
            return _marked(list(word))
        symbols = self._merged(word)
        pieces = _marked(symbols)
        if self._vocabulary and not self._vocabulary.issuperset(pieces):
            return _marked(check_vocab_and_split(symbols, self._halves, self._vocabulary, CONTINUES))
        return pieces

    def _merged(self, word: str) -> list[str]:
        """Merge a word's characters, always the pair of the lowest rank next. An empty symbol stands at each end."""
        rank = self._ranks.get
        symbols = ["", *word, WORD_END, ""] if self._end_stands_alone else ["", *word[:-1], word[-1] + WORD_END, ""]
        ranks = [rank(f"{left} {right}", NEVER) for left, right in pairwise(symbols)]
        while (best := min(ranks)) != NEVER:
            while best in ranks:
                i = ranks.index(best)
                merged = symbols[i] = symbols[i] + symbols.pop(i + 1)
                del ranks[i]
                ranks[i - 1] = rank(f"{symbols[i - 1]} {merged}", NEVER)
                ranks[i] = rank(f"{merged} {symbols[i + 1]}", NEVER)
        last = symbols[-2].removesuffix(WORD_END)
        return [*symbols[1:-2], last] if last else symbols[1:-2]

    @CachedAttribute
    def _halves(self) -> dict[str, list[str]]:
        """Map each merged subword to the two that it was made of."""
        return {merge.replace(" ", ""): merge.split(" ") for merge in self._ranks}

    def split(self, tokens: list[str]) -> list[str]:
        known = self._known.get
        pieces: list[str] = []
        for token in tokens:
            pieces += known(token) or self.pieces(token)
        return pieces

    def join(self, pieces: list[str]) -> list[str]:
        return (" ".join(pieces) + " ").replace(f"{CONTINUES} ", "").split()

    def ends_word(self, piece: str, following: str) -> bool:
        return not piece.endswith(CONTINUES)


def _marked(symbols: list[str]) -> list[str]:
    return [symbol + CONTINUES for symbol in symbols[:-1]] + symbols[-1:]


class SentencePiece(Words):
    """These subwords come from a SentencePiece model."""

    def __init__(self, model: bytes) -> None:
        try:
            from sentencepiece import SentencePieceProcessor
        except ImportError as error:
            raise ConvnmtError("This model needs SentencePiece: pip install sentencepiece") from error
        self._model = SentencePieceProcessor()
        self._model.LoadFromSerializedProto(model)

    def split(self, tokens: list[str]) -> list[str]:
        return self._model.encode(" ".join(tokens), out_type=str)

    def join(self, pieces: list[str]) -> list[str]:
        return self._model.decode_pieces(pieces).split() if pieces else []

    def ends_word(self, piece: str, following: str) -> bool:
        return following.startswith(SPACE)


def load_subwords(kind: str, path: Path, vocabulary: Collection[str]) -> Words:
    """Read a file of subwords, or raise a ConvnmtError that names it."""
    try:
        if kind == "bpe":
            return Bpe(path.read_bytes().decode(), vocabulary)
        return SentencePiece(path.read_bytes())
    except (ValueError, RuntimeError) as error:
        raise ConvnmtError(f"{path} is not a file of {kind} subwords: {error}.") from error


def learn_bpe(counts: Counter[str], merges: int) -> str:
    """Learn subword-nmt's codes from how often each word occurs. `tokenizers` does that many times faster."""
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers

    words = {word: count for word, count in counts.items() if 1 < len(word) <= LONGEST_WORD}
    # Its own suffix for a word's end would break ties at random. So each symbol becomes a character of its own.
    symbols = sorted({*"".join(words), *(word[-1] + WORD_END for word in words)})
    letters = {symbol: chr(0x10000 + i) for i, symbol in enumerate(symbols)}
    share = min(1, MOST_REPEATS / max(1, sum(words.values())))  # It takes no counts, only repeats.
    spelled = ("".join([*map(letters.__getitem__, word[:-1]), letters[word[-1] + WORD_END], " "]) for word in words)
    learner = Tokenizer(models.BPE())
    learner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(vocab_size=len(symbols) + merges, min_frequency=2, show_progress=False)
    learner.train_from_iterator((word * math.ceil(share * n) for word, n in zip(spelled, words.values())), trainer)
    back = {ord(letter): symbol for symbol, letter in letters.items()}
    learned = json.loads(learner.to_str())["model"]["merges"][:merges]
    return "#version: 0.2\n" + "".join(" ".join(merge).translate(back) + "\n" for merge in learned)

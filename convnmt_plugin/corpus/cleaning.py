"""Which training pairs are dropped, and why."""

import hashlib
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from convnmt_plugin.corpus.pairs import Pair

HEAD = 2000
SLACK = 10  # characters added to both sides of a ratio, so that short pairs pass


@dataclass(frozen=True)
class Rules:
    keep_empty: bool = False
    keep_duplicates: bool = False
    keep_overlap: bool = False
    max_length: int = 1000
    max_ratio: float = 3.0


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def sentence_key(text: str) -> int:
    """Equal for sentences that differ only in case and spaces."""
    return _digest(text.casefold().replace(" ", ""))


class Cleaner:
    def __init__(self, rules: Rules, reserved: Iterable[Pair]) -> None:
        """No sentence of the `reserved` pairs, those for validation and testing, may be trained on."""
        self._rules = rules
        self._reserved = {
            sentence_key(text) for pair in reserved for text in pair[:2] if text and not rules.keep_overlap
        }
        self._seen: set[int] = set()

    def judge(self, pairs: Iterator[Pair]) -> Iterator[Pair]:
        """One corpus's pairs, each with the flaw that rules it out, if any."""
        head = list(islice(pairs, HEAD))
        ratios = [len(pair.target) / len(pair.source) for pair in head if pair.source and pair.target]
        usual = statistics.median(ratios or [1])  # about 0.3 from English to Chinese
        for pair in chain(head, pairs):
            flaw = pair.flaw or self._flaw(pair.source, pair.target, usual)
            yield pair._replace(flaw=flaw) if flaw else pair

    def _flaw(self, source: str, target: str, usual: float) -> str:
        rules = self._rules
        if not (source and target) and not rules.keep_empty:
            return "empty"
        if max(len(source), len(target)) > rules.max_length:
            return "too long"
        sizes = len(source) / min(1, 1 / usual) + SLACK, len(target) / min(1, usual) + SLACK
        if source and target and rules.max_ratio and max(sizes) > rules.max_ratio * min(sizes):
            return "length ratio"
        if self._reserved and not self._reserved.isdisjoint(map(sentence_key, (source, target))):
            return "in the validation or test set"
        if not rules.keep_duplicates:
            key = _digest(f"{source}\t{target}")
            if key in self._seen:
                return "duplicate"
            self._seen.add(key)
        return ""

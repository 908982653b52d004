"""These rules say which training pairs are dropped, and why."""

import hashlib
import html
import re
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from html.entities import html5
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from convnmt_plugin.corpus.pairs import UNNAMED_SIDES, Pair, Reading, Row, Rules, tidy
from convnmt_plugin.system.workers import in_chunks
from convnmt_plugin.text.normalization import base_language

HEAD = 2000  # pairs that show what is usual in a corpus
SLACK = 10  # characters added to both sides of a ratio, so that short pairs pass
COPY = "untranslated copy"
RESERVED = "in the validation or test set"
CLOSE_LANGUAGES = 0.25  # the usual share of a pair's words that stand on both sides, from which copies are right
ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,30};)")
TAG = re.compile(r"</[A-Za-z][^<>]*>|<(br|hr|img|p|li)\b[^<>]*>")
WORD = re.compile(r"[^\W\d_]+")
CODE = re.compile(r"[=_/\\{}<>|$%@#*~^+]|^[-\[]+\w|\w[.:(]\w")
SENTENCE_END = re.compile(r"[.!?…।؟][\s\"'»”)]*$")
IDEOGRAPHIC_END = re.compile(r"[。！？]$")


class Judged(NamedTuple):
    """This holds some pairs in columns, which pass between processes much faster than rows."""

    texts: list[str]  # source, a tab, target
    places: list[str]
    flaws: list[str]  # empty for a pair that is kept
    keys: np.ndarray  # [N, 3]: of the source, of the target, and of the very pair


def sentence_key(text: str) -> int:
    """Return a number that is equal for sentences that differ only in case and spaces."""
    return _digest(text.casefold().replace(" ", ""))


def normalized(pair: Pair, rules: Rules) -> Pair:
    """Tidy a pair, and write entities such as &apos; as their characters, unless the pair is markup with tags."""
    source, target = _normalized_sides(pair.source, pair.target, rules)
    return Pair(source, target, pair.place, pair.flaw)


def _normalized_sides(source: str, target: str, rules: Rules) -> tuple[str, str]:
    has_entities = "&" in source or "&" in target
    if has_entities and not rules.keep_entities and not TAG.search(source) and not TAG.search(target):
        source = ENTITY.sub(_character, source)
        target = ENTITY.sub(_character, target)
    return tidy(source), tidy(target)


def is_prose(text: str) -> bool:
    """Tell whether a text needs translating, unlike a name or a piece of code."""
    if IDEOGRAPHIC_END.search(text):
        return True
    tokens = text.split()
    words = [word[0] for word in map(WORD.search, tokens) if word]
    lower_case = sum(not word[0].isupper() for word in words)
    if len(words) < 2 or not lower_case or sum(bool(CODE.search(token)) for token in tokens) > len(tokens) / 5:
        return False
    return bool(SENTENCE_END.search(text)) or (len(words) > 2 and lower_case > len(words) / 2)


class Cleaner:
    """A cleaner judges training pairs. No sentence of the `reserved` pairs, which validate and test, may be kept."""

    def __init__(self, rules: Rules, reading: Reading, reserved: Iterable[Pair]) -> None:
        self._rules = rules
        self._seen = Seen()
        sentences = () if rules.keep_overlap else (text for pair in reserved for text in pair[:2] if text)
        self._reserved = set(map(sentence_key, sentences))
        is_one_language = (
            base_language(reading.src) == base_language(reading.tgt) or (reading.src, reading.tgt) == UNNAMED_SIDES
        )
        self._keeps_copies = rules.keep_copies or rules.trust_sides or is_one_language

    def judge(self, rows: Iterator[Row], are_single: bool = False) -> Iterator[Judged]:
        """Yield one corpus's pairs, tidied on all cores, each with the flaw that rules it out.

        Sentences that `are_single` still lack one side, and are judged by the other.
        """
        head = list(islice(rows, HEAD))
        whole = [pair for row in head if (pair := Pair(*row).tidied()).source and pair.target]
        usual = statistics.median([len(pair.target) / len(pair.source) for pair in whole] or [1])
        keeps_copies = self._keeps_copies or _are_close_languages(whole)
        make_judge = partial(_Judge, self._rules, self._reserved, usual, keeps_copies, are_single)
        for judged in in_chunks(make_judge, chain(head, rows)):
            if not self._rules.keep_duplicates:
                passed = np.flatnonzero([not flaw for flaw in judged.flaws])
                for row in passed[self._seen.repeats(judged.keys[passed, 2])]:
                    judged.flaws[row] = "duplicate"
            yield judged


class Seen:
    """This set of keys takes 8 bytes each, where Python's takes 80. It holds sorted runs, each longer than the next."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray] = []

    def repeats(self, keys: np.ndarray) -> np.ndarray:
        """Return True for each key that came before, in this call or an earlier one."""
        new, first = np.unique(keys, return_index=True)
        for run in self._runs:
            unseen = run[np.searchsorted(run, new).clip(max=len(run) - 1)] != new
            new = new[unseen]
            first = first[unseen]
        while self._runs and len(self._runs[-1]) < 2 * len(new):
            new = np.sort(np.concatenate([self._runs.pop(), new]), kind="stable")
        if len(new):
            self._runs.append(new)
        return np.bincount(first, minlength=len(keys)) == 0


@dataclass(frozen=True)
class _Judge:
    """This job applies the rules that need only the pair itself, in a worker process."""

    rules: Rules
    reserved: set[int]
    usual: float  # a target's length over its source's: about 0.3 from English to Chinese
    keeps_copies: bool
    are_single: bool

    def __call__(self, rows: list[Row]) -> Judged:
        texts = []
        places = []
        flaws = []
        keys = []
        for source, target, place, flaw in rows:
            source, target = _normalized_sides(source, target, self.rules)
            source_key = sentence_key(source or target)
            target_key = sentence_key(target or source)
            flaw = flaw or self._flaw(source, target)
            if not flaw and not self.keeps_copies and _is_copy(source, target):
                flaw = COPY
            if not flaw and (source_key in self.reserved or target_key in self.reserved):
                flaw = RESERVED
            texts.append(f"{source}\t{target}")
            places.append(" ".join(place.split()))
            keys.append((source_key, target_key, _digest(texts[-1])))
            flaws.append(flaw)
        return Judged(texts, places, flaws, np.array(keys, np.int64))

    def _flaw(self, source: str, target: str) -> str:
        rules = self.rules
        is_empty = not (source or target) if self.are_single else not ((source and target) or rules.keep_empty)
        if is_empty:
            return "empty"
        if max(len(source), len(target)) > rules.max_length:
            return "too long"
        sizes = len(source) / min(1, 1 / self.usual) + SLACK, len(target) / min(1, self.usual) + SLACK
        if source and target and rules.max_ratio and max(sizes) > rules.max_ratio * min(sizes):
            return "length ratio"
        return ""


def _is_copy(source: str, target: str) -> bool:
    """Case, spaces and the final stop make no translation."""
    if abs(len(source) - len(target)) > SLACK:
        return False
    source_letters, target_letters = (text.casefold().replace(" ", "").rstrip(".!?…") for text in (source, target))
    return source_letters == target_letters and is_prose(source) and is_prose(target)


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little", signed=True)


def _character(entity: re.Match[str]) -> str:
    """Crawled text may be escaped twice, as &amp;apos; is. A name that HTML lacks is no entity."""
    is_known = entity[1].startswith("#") or entity[1] in html5
    return html.unescape(f"&{entity[1]}") if is_known else entity[0].replace("&amp;", "&")


def _are_close_languages(pairs: list[Pair]) -> bool:
    """Between languages such as Croatian and Bosnian, many sentences are rightly the same."""
    shares = []
    for pair in pairs[:: len(pairs) // 200 + 1]:
        source = set(WORD.findall(pair.source.casefold()))
        target = set(WORD.findall(pair.target.casefold()))
        if source != target:
            shares.append(len(source & target) / max(len(source), len(target)))
    return bool(shares) and statistics.median(shares) >= CLOSE_LANGUAGES

"""These checks judge a corpus as a whole. They mend what is clear and small, and stop at what is clear and large."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress, islice

import numpy as np

from convnmt_plugin.corpus.drift import Drift, find_drifts
from convnmt_plugin.corpus.language_check import OTHER_LANGUAGES, SWAPPED, Verdict, check_languages
from convnmt_plugin.corpus.languages import LANGUAGE_TAG
from convnmt_plugin.corpus.pairs import UNNAMED_SIDES, Pair, Reading
from convnmt_plugin.system.errors import ConvnmtError

OUT_OF_STEP = "out of step"
LARGEST_SAMPLE, SMALLEST_SAMPLE, ALL_SAMPLES = 200, 30, 2000  # pairs of one part, and of all parts together
LARGEST_SHARE = 0.2  # of a corpus that may be left out before the run stops instead
SHORT_STRETCH = 300  # pairs that may always be left out, unless they are half of the corpus
MOST_NAMED = 5  # stretches
GO_ON = "To go on with the sides as they are, pass --trust-sides."

Read = Callable[[], Iterable[Pair]]  # Each call gives the corpus's pairs anew.


@dataclass
class Review:
    """A review says which pairs of a corpus are to be turned and which left out, and what the user must hear."""

    turned: np.ndarray
    left_out: np.ndarray  # for each pair, the place of its reason in `reasons`
    reasons: list[str] = field(default_factory=lambda: [""])
    warnings: list[str] = field(default_factory=list)

    def leave_out(self, rows: slice | np.ndarray, reason: str) -> None:
        """Mark some pairs as left out."""
        if reason not in self.reasons:
            self.reasons.append(reason)
        self.left_out[rows] = self.reasons.index(reason)

    def mended(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        """Yield the corpus's pairs the right way round, without those that are left out."""
        if self.turned.any():
            pairs = (pair.turned() if turned else pair for pair, turned in zip(pairs, self.turned.tolist()))
        return compress(pairs, (self.left_out == 0).tolist()) if self.left_out.any() else iter(pairs)

    def dropped(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        """Yield the pairs that are left out, each with its reason for a flaw."""
        if self.left_out.any():
            marked = zip(pairs, self.left_out.tolist())
            yield from (pair._replace(flaw=self.reasons[reason]) for pair, reason in marked if reason)


def review_corpus(
    read: Read, parts: list[tuple[str, int]], reading: Reading, trusts: bool = False, may_drop: bool = True
) -> Review:
    """Check the languages of each part, given by its name and its count of pairs, and then that the sides are in step.

    A corpus that the user `trusts` only gets warnings. Validation and test sets are not ones that we `may_drop` from.
    """
    count = sum(size for _, size in parts)
    review = Review(turned=np.zeros(count, bool), left_out=np.zeros(count, np.int8))
    if (reading.src, reading.tgt) == UNNAMED_SIDES:  # Duplicates are of one language, and do not match word for word.
        return review
    start = 0
    for (name, size), sample in zip(parts, _samples(read(), [size for _, size in parts])):
        if verdict := check_languages(sample, reading):
            _act_on_languages(review, verdict, name, slice(start, start + size), trusts, may_drop)
        start += size
    _act_on_drift(review, read, reading, trusts, may_drop)
    return review


def _samples(pairs: Iterable[Pair], sizes: list[int]) -> Iterator[list[Pair]]:
    stream = iter(pairs)
    wanted = min(LARGEST_SAMPLE, max(SMALLEST_SAMPLE, ALL_SAMPLES // max(1, len(sizes))))
    for size in sizes:
        yield list(islice(stream, 0, size, size // wanted + 1))


def _act_on_languages(review: Review, verdict: Verdict, name: str, rows: slice, trusts: bool, may_drop: bool) -> None:
    finding = f"{name}: {verdict.description}."
    size = rows.stop - rows.start
    is_minor = may_drop and np.count_nonzero(review.left_out) + size <= len(review.left_out) / 2
    if trusts or not verdict.is_clear or (verdict.fault == OTHER_LANGUAGES and not is_minor):
        review.warnings.append(f"{finding} Check the files or the columns, and --src and --tgt.")
    elif verdict.fault == SWAPPED:
        review.turned[rows] = True
        review.warnings.append(f"{finding} They are turned round, to fit --src and --tgt. {GO_ON}")
    elif is_minor:
        review.leave_out(rows, verdict.fault)
        review.warnings.append(f"{finding} Its {size:,} pairs are left out. {GO_ON}")
    else:
        raise ConvnmtError(f"{finding} Check the files or the columns. {GO_ON}")


def _act_on_drift(review: Review, read: Read, reading: Reading, trusts: bool, may_drop: bool) -> None:
    rows = np.flatnonzero(review.left_out == 0)
    drifts = find_drifts(lambda: review.mended(read()), len(rows))
    if not drifts:
        return
    findings = _findings(drifts[:MOST_NAMED], review.mended(read()))
    if len(drifts) > MOST_NAMED:
        findings.append(f"The sides drift out of step in {len(drifts) - MOST_NAMED:,} more places.")
    # Sides with names such as question and answer need not match word for word.
    are_languages = all(LANGUAGE_TAG.fullmatch(code) for code in (reading.src, reading.tgt))
    certain = [] if trusts else [drift for drift in drifts if drift.shift or are_languages]
    lost = sum(drift.end - drift.start for drift in certain)
    if lost > max(LARGEST_SHARE * len(rows), min(SHORT_STRETCH, len(rows) / 2)):
        share = f"In all, {lost:,} of {len(rows):,} pairs are out of step."
        raise ConvnmtError(f"{findings[0]} {share} Look for a line that one side has lost or gained. {GO_ON}")
    if not (certain and may_drop):
        review.warnings += [f"{finding} Mend that, and check the rest." for finding in findings]
        return
    for drift in certain:
        review.leave_out(rows[drift.start : drift.end], OUT_OF_STEP)
    review.warnings += [*findings[:-1], f"{findings[-1]} The {lost:,} pairs that are out of step are left out. {GO_ON}"]


def _findings(drifts: list[Drift], pairs: Iterable[Pair]) -> list[str]:
    stream = iter(pairs)
    findings = []
    passed = 0
    for drift in drifts:
        place = next(islice(stream, drift.start - passed, None)).place
        passed = drift.start + 1
        extent = f"for {drift.end - drift.start:,} pairs from there"
        findings.append(f"The two sides drift out of step at about {place}: {extent}, {drift.description()}.")
    return findings

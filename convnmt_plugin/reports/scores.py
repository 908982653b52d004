"""This module scores raw translations against raw references by BLEU and chrF. It runs no model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF

from convnmt_plugin.text.normalization import base_language

# sacreBLEU's default splits at spaces, so it would take a whole sentence of these languages for one word.
TOKENIZERS = {"zh": "zh", "yue": "zh", **dict.fromkeys(["ja", "th", "lo", "km", "my", "bo"], "char")}
HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff]")
OTHER_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3041-\u30fa]")  # Thai to Burmese, Khmer, and kana
RESAMPLES = 1000
SEED = 12345  # sacreBLEU's own, so that both draw the same samples
SENTENCES_AT_ONCE = 500  # sacreBLEU holds the n-grams of all the references that it is given.


class Statistics(NamedTuple):
    """The statistics of a metric are its counts for each sentence, whose sum gives the score of any set of them."""

    metric: Any
    counts: np.ndarray  # [sentences, the metric's counts]

    def score(self, rows: Any = slice(None)) -> float:
        """Score the sentences that `rows` picks as one corpus."""
        return self.score_of(self.counts[rows].sum(axis=0))

    def score_of(self, counts: np.ndarray) -> float:
        """Score one row of counts, or a sum of rows."""
        return self.metric._compute_score_from_stats(counts.tolist()).score

    def sentence_scores(self) -> list[float]:
        """Score each sentence by itself."""
        return [self.score_of(row) for row in self.counts]


@dataclass(frozen=True)
class Evaluation:
    """An evaluation holds one system's scores, with the texts that they were computed from."""

    bleu: float
    chrf: float
    signature: str
    chrf_signature: str
    sources: list[str]
    translations: list[str]
    references: list[str]
    more_references: Sequence[list[str]]
    """Each further set of references has a text for each sentence, which is empty where it has none."""
    bleu_statistics: Statistics = field(repr=False, compare=False)
    chrf_statistics: Statistics = field(repr=False, compare=False)

    def summary(self) -> dict[str, Any]:
        """Return the rounded scores and their signatures, without the texts."""
        scores = {"bleu": round(self.bleu, 2), "chrf": round(self.chrf, 2), "sentences": len(self.sources)}
        return {**scores, "signature": self.signature, "chrf_signature": self.chrf_signature}

    def all_references(self) -> list[list[str]]:
        """List the references of each sentence."""
        sentences = zip(self.references, *self.more_references)
        return [[first, *filter(None, others)] for first, *others in sentences]

    def words(self, text: str) -> list[str]:
        """Split a text into the words that BLEU counts."""
        return self.bleu_statistics.metric.tokenizer(text).split()


@dataclass(frozen=True)
class Comparison:
    """A comparison holds another system's scores, and how likely so large a difference is by chance."""

    bleu: float
    bleu_p: float
    chrf: float
    chrf_p: float
    signature: str


def score_translations(
    sources: list[str],
    translations: list[str],
    references: list[str],
    language: str,
    more_references: Sequence[list[str]] = (),
) -> Evaluation:
    """Score translations into `language`. If it is not a known one, the references' script picks BLEU's tokeniser."""
    tokenizer = TOKENIZERS.get(base_language(language)) or _tokenizer_by_script("".join(references))
    sets = [references, *([text or None for text in more] for more in more_references)]
    bleu = _statistics(BLEU(tokenize=tokenizer, force=True), translations, sets)
    chrf = _statistics(CHRF(), translations, sets)
    return Evaluation(
        bleu=bleu.score(),
        chrf=chrf.score(),
        signature=str(bleu.metric.get_signature()),
        chrf_signature=str(chrf.metric.get_signature()),
        sources=sources,
        translations=translations,
        references=references,
        more_references=more_references,
        bleu_statistics=bleu,
        chrf_statistics=chrf,
    )


def compare(ours: Evaluation, other: Evaluation) -> Comparison:
    """Test the difference between two systems by the paired bootstrap, with the samples that sacreBLEU draws."""
    signature = ours.bleu_statistics.metric.get_signature()
    signature.update("seed", str(SEED))
    signature.update("bs", RESAMPLES)
    return Comparison(
        bleu=round(other.bleu, 2),
        bleu_p=_p_value(ours.bleu_statistics, other.bleu_statistics),
        chrf=round(other.chrf, 2),
        chrf_p=_p_value(ours.chrf_statistics, other.chrf_statistics),
        signature=str(signature),
    )


def worst_to_best(evaluation: Evaluation) -> list[int]:
    """Order the sentences by their own chrF. Of equals, the longer one comes later, since it says more."""
    scores = list(zip(evaluation.chrf_statistics.sentence_scores(), map(len, evaluation.references)))
    return sorted(range(len(scores)), key=scores.__getitem__)


def _statistics(metric: Any, translations: list[str], reference_sets: list[Any]) -> Statistics:
    """Count once what every later score needs. sacreBLEU's public methods would count anew for each."""
    counts = []
    for start in range(0, len(translations), SENTENCES_AT_ONCE):
        part = slice(start, start + SENTENCES_AT_ONCE)
        counts += metric._extract_corpus_statistics(translations[part], [each[part] for each in reference_sets])
    numbers = {len(texts) - texts.count(None) for texts in zip(*reference_sets)}
    metric.num_refs = numbers.pop() if len(numbers) == 1 else -1  # The signature shows -1 as "var".
    return Statistics(metric, np.array(counts, np.int64))


def _p_value(ours: Statistics, other: Statistics) -> float:
    """Resample one set at a time. sacreBLEU's test holds them all, in gigabytes, and calls a tie significant."""
    difference = abs(ours.score() - other.score())
    if not difference:
        return 1.0
    chance = np.random.default_rng(SEED)
    size = len(ours.counts)
    both = np.hstack([ours.counts, other.counts]).astype(np.float64)
    differences = np.empty(RESAMPLES)
    for sample in range(RESAMPLES):
        times_drawn = np.bincount(chance.choice(size, size), minlength=size)
        our_counts, other_counts = np.split(times_drawn @ both, 2)
        differences[sample] = abs(ours.score_of(our_counts) - other.score_of(other_counts))
    as_large = np.count_nonzero(differences - differences.mean() > difference)
    return round((int(as_large) + 1) / (RESAMPLES + 1), 4)


def _tokenizer_by_script(text: str) -> str | None:
    han = len(HAN.findall(text))
    other = len(OTHER_UNSPACED.findall(text))
    if han + other <= sum(map(str.isalpha, text)) / 4:
        return None
    return "char" if other > han / 10 else "zh"

"""BLEU and chrF, of raw text against raw references."""

import re
from dataclasses import dataclass
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from convnmt_plugin.runtime.translator import Translator

# 13a splits at spaces, so it would take a whole sentence of these languages for one word.
TOKENIZERS = {"zh": "zh", "yue": "zh", **dict.fromkeys(["ja", "th", "lo", "km", "my", "bo"], "char")}
RESAMPLES = 1000


@dataclass(frozen=True)
class Evaluation:
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str
    sources: list[str]
    translations: list[str]
    references: list[str]
    language: str

    def summary(self) -> dict[str, Any]:
        scores = {"bleu": round(self.bleu, 2), "chrf": round(self.chrf, 2), "sentences": len(self.sources)}
        return {**scores, "signature": self.signature, "chrf_signature": self.chrf_signature}


@dataclass(frozen=True)
class Comparison:
    """Another system's scores, and how likely so large a difference is by chance."""

    bleu: float
    bleu_p: float
    chrf: float
    chrf_p: float
    signature: str


def evaluate(translator: Translator, sources: list[str], references: list[str], beam: int = 5) -> Evaluation:
    return score_translations(sources, translator.translate(sources, beam), references, translator.languages[1])


def score_translations(sources: list[str], translations: list[str], references: list[str], language: str) -> Evaluation:
    metrics = _metrics(language).values()
    bleu, chrf = (metric.corpus_score(translations, [references]).score for metric in metrics)
    signature, chrf_signature = (str(metric.get_signature()) for metric in metrics)
    return Evaluation(bleu, chrf, signature, chrf_signature, sources, translations, references, language)


def compare(ours: Evaluation, other: Evaluation) -> Comparison:
    """By sacreBLEU's paired bootstrap. That calls no difference at all significant, so it is left out there."""
    systems: Any = [("ours", ours.translations), ("other", other.translations)]
    test: Any = PairedTest(systems, _metrics(ours.language), [ours.references], test_type="bs", n_samples=RESAMPLES)
    signatures, results = test()
    bleu, chrf = (1.0 if mine.score == its.score else round(float(its.p_value), 4) for mine, its in
                  (results[name] for name in signatures))  # fmt: skip
    return Comparison(round(other.bleu, 2), bleu, round(other.chrf, 2), chrf, str(signatures["BLEU"]))


def _metrics(language: str) -> dict[str, Any]:
    return {"BLEU": BLEU(tokenize=TOKENIZERS.get(re.split("[-_]", language.lower())[0]), force=True), "chrF": CHRF()}


def worst_to_best(evaluation: Evaluation) -> list[int]:
    """The sentences by their own chrF. Of equals, the longer one says more."""
    chrf, pairs = CHRF(), zip(evaluation.translations, evaluation.references)
    scores = [(chrf.sentence_score(mine, [theirs]).score, len(theirs)) for mine, theirs in pairs]
    return sorted(range(len(scores)), key=scores.__getitem__)

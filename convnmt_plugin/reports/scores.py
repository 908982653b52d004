"""BLEU and chrF, of raw text against raw references."""

from dataclasses import dataclass
from typing import Any

from sacrebleu.metrics import BLEU, CHRF

from convnmt_plugin.runtime.translator import Translator

# 13a splits at spaces, so it would take a whole sentence of these languages for one word.
TOKENIZERS = {"zh": "zh", "yue": "zh", **dict.fromkeys(["ja", "th", "lo", "km", "my", "bo"], "char")}


@dataclass(frozen=True)
class Evaluation:
    bleu: float
    chrf: float
    signature: str
    chrf_signature: str
    sources: list[str]
    translations: list[str]
    references: list[str]

    def summary(self) -> dict[str, Any]:
        scores = {"bleu": round(self.bleu, 2), "chrf": round(self.chrf, 2), "sentences": len(self.sources)}
        return {**scores, "signature": self.signature, "chrf_signature": self.chrf_signature}


def evaluate(translator: Translator, sources: list[str], references: list[str], beam: int = 5) -> Evaluation:
    translations = translator.translate(sources, beam)
    language = translator.target.settings.language.lower().split("_")[0]
    bleu, chrf = BLEU(tokenize=TOKENIZERS.get(language), force=True), CHRF()
    scores = [metric.corpus_score(translations, [references]).score for metric in (bleu, chrf)]
    signatures = [str(metric.get_signature()) for metric in (bleu, chrf)]
    return Evaluation(scores[0], scores[1], signatures[0], signatures[1], sources, translations, references)


def worst_to_best(evaluation: Evaluation) -> list[int]:
    """The sentences by their own chrF. Of equals, the longer one says more."""
    chrf, pairs = CHRF(), zip(evaluation.translations, evaluation.references)
    scores = [(chrf.sentence_score(mine, [theirs]).score, len(theirs)) for mine, theirs in pairs]
    return sorted(range(len(scores)), key=scores.__getitem__)

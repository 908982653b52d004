"""This module scores raw translations against raw references by BLEU and chrF. It runs no model."""

import re
from dataclasses import dataclass
from typing import Any

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from convnmt_plugin.text.normalization import base_language

# sacreBLEU's default splits at spaces, so it would take a whole sentence of these languages for one word.
TOKENIZERS = {"zh": "zh", "yue": "zh", **dict.fromkeys(["ja", "th", "lo", "km", "my", "bo"], "char")}
HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff]")
OTHER_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3041-\u30fa]")  # Thai to Burmese, Khmer, and kana
RESAMPLES = 1000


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
    language: str

    def summary(self) -> dict[str, Any]:
        """Return the rounded scores and their signatures, without the texts."""
        scores = {"bleu": round(self.bleu, 2), "chrf": round(self.chrf, 2), "sentences": len(self.sources)}
        return {**scores, "signature": self.signature, "chrf_signature": self.chrf_signature}


@dataclass(frozen=True)
class Comparison:
    """A comparison holds another system's scores, and how likely so large a difference is by chance."""

    bleu: float
    bleu_p: float
    chrf: float
    chrf_p: float
    signature: str


def score_translations(sources: list[str], translations: list[str], references: list[str], language: str) -> Evaluation:
    """Score translations into `language`. If it is not a known one, the references' script picks BLEU's tokeniser."""
    metrics = _metrics(language, references)
    return Evaluation(
        bleu=metrics["BLEU"].corpus_score(translations, [references]).score,
        chrf=metrics["chrF"].corpus_score(translations, [references]).score,
        signature=str(metrics["BLEU"].get_signature()),
        chrf_signature=str(metrics["chrF"].get_signature()),
        sources=sources,
        translations=translations,
        references=references,
        language=language,
    )


def compare(ours: Evaluation, other: Evaluation) -> Comparison:
    """Test the difference between two systems by sacreBLEU's paired bootstrap."""
    systems: Any = [("ours", ours.translations), ("other", other.translations)]
    metrics = _metrics(ours.language, ours.references)
    test: Any = PairedTest(systems, metrics, [ours.references], test_type="bs", n_samples=RESAMPLES)
    signatures, results = test()
    bleu_p, chrf_p = (_p_value(results[name]) for name in signatures)
    return Comparison(round(other.bleu, 2), bleu_p, round(other.chrf, 2), chrf_p, str(signatures["BLEU"]))


def worst_to_best(evaluation: Evaluation) -> list[int]:
    """Order the sentences by their own chrF. Of equals, the longer one comes later, since it says more."""
    chrf = CHRF()
    pairs = zip(evaluation.translations, evaluation.references)
    scores = [(chrf.sentence_score(mine, [theirs]).score, len(theirs)) for mine, theirs in pairs]
    return sorted(range(len(scores)), key=scores.__getitem__)


def _p_value(results: list[Any]) -> float:
    """sacreBLEU calls no difference at all significant, so that case is answered here."""
    ours, other = results
    return 1.0 if ours.score == other.score else round(float(other.p_value), 4)


def _metrics(language: str, references: list[str]) -> dict[str, Any]:
    tokenizer = TOKENIZERS.get(base_language(language)) or _tokenizer_by_script("".join(references))
    return {"BLEU": BLEU(tokenize=tokenizer, force=True), "chrF": CHRF()}


def _tokenizer_by_script(text: str) -> str | None:
    han = len(HAN.findall(text))
    other = len(OTHER_UNSPACED.findall(text))
    if han + other <= sum(map(str.isalpha, text)) / 4:
        return None
    return "char" if other > han / 10 else "zh"

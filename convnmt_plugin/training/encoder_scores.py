"""A sentence encoder is scored on its run's held-out sets, in the way that suits what it learned from."""

from pathlib import Path

import numpy as np

from convnmt_plugin.preparation.embedding.prepare import lines_of
from convnmt_plugin.preparation.prepare import RECORD
from convnmt_plugin.preparation.splits import text_file
from convnmt_plugin.registry.embedding import LABELS, SIDES, VECTORS
from convnmt_plugin.reports.correlation import retrieval_accuracy
from convnmt_plugin.runtime.sentence_encoder import SentenceEncoder
from convnmt_plugin.system.files import read_json

QUERIES_AT_ONCE = 256


def has_labels(data: Path) -> bool:
    """Tell whether prepared data is of texts and their labels."""
    return (data / LABELS.format(split="train")).exists()


def size_of(data: Path, split: str) -> int:
    """Count the examples of a split."""
    return sum(1 for _ in lines_of(text_file(data, split, read_json(data / RECORD)["languages"][0])))


def scores_of(encoder: SentenceEncoder, data: Path, split: str) -> dict[str, float]:
    """Score an encoder on one split, under the names of what is measured. An empty split has no scores."""
    languages = read_json(data / RECORD)["languages"]
    paths = [text_file(data, split, language) for language in languages]
    sides = [list(lines_of(path)) for path in paths if path.exists()]
    if not sides or not sides[0]:
        return {}
    if has_labels(data):
        about = f"accuracy on {len(sides[0]):,} held-out texts, by the label of the nearest training text"
        return {about: _label_accuracy(encoder, data, sides[0], np.load(data / LABELS.format(split=split)))}
    vectors = [encoder.encode(texts) for texts in sides]
    if len(sides) == 1:
        taught = np.load(data / VECTORS.format(split=split))
        return {"mean cosine with the teacher": float((vectors[0] * taught).sum(1).mean())}
    scores = {}
    for a, b in (0, 1), (1, 0):
        about = f"accuracy on {len(sides[a]):,} held-out pairs, from {languages[a]} to the nearest of {languages[b]}"
        scores[about] = retrieval_accuracy(sides[a], sides[b], (vectors[a], vectors[b]))
    return scores


def _label_accuracy(encoder: SentenceEncoder, data: Path, texts: list[str], labels: np.ndarray) -> float:
    examples = dict(zip(lines_of(text_file(data, "train", SIDES[0])), np.load(data / LABELS.format(split="train"))))
    known = encoder.encode(list(examples))
    blocks = np.array_split(encoder.encode(texts), len(texts) // QUERIES_AT_ONCE + 1)
    nearest = np.concatenate([(block @ known.T).argmax(1) for block in blocks])
    return float(np.mean(np.array(list(examples.values()))[nearest] == labels))

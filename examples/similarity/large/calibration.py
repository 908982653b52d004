"""After distilling, the student is changed where people judge otherwise than its teachers.

The numbers were chosen on STS dev, and checked on intents and on search. That of emoji was chosen on a few examples.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[1]))

from adjustments import add_constant, numbers_and_negations
from vocabulary import emoji_names

NUMBER_WEIGHT, NEGATION_WEIGHT = 0.4, 0.2  # added to a token's log-weight
NUMBER_NOISE = 1.6  # of a row's size. To the teachers, one number is much like another.
FLATTENING = 0.95  # on all log-weights
EMOJI_WEIGHT = -1.0  # With a word's weight, two emoji would outweigh a short sentence.
CONSTANT = 0.25  # of a row's length
HASHED_SIZE, HASHED_WEIGHT = 4.0, -2.5  # Long rows drown what the towers make of words that they never saw.


def calibrate(model: Any) -> None:
    """Change the weights of a model that `load_encoder` read."""
    weights = model.weights
    table = weights["W.weight"]
    size = np.median(table.std(axis=1))
    chance = np.random.default_rng(0)
    numbers, negations = numbers_and_negations(model.vocabulary)
    weights["b"] += NUMBER_WEIGHT * numbers + NEGATION_WEIGHT * negations
    weights["b"] *= FLATTENING
    weights["w_a.weight"] *= FLATTENING
    weights["b"] += EMOJI_WEIGHT * np.isin(model.vocabulary, list(emoji_names()))
    hashed = slice(-model.text.hashed_rows, None)
    table[hashed] = chance.normal(0, HASHED_SIZE * size, table[hashed].shape)
    weights["b"][hashed] = np.median(weights["b"]) + HASHED_WEIGHT
    table[numbers] += chance.normal(0, NUMBER_NOISE * size, table[numbers].shape)
    add_constant(weights, CONSTANT * size)

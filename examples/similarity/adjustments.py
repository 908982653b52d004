"""What the teacher gets wrong, mended in its student. The five numbers were chosen on the STS Benchmark's dev set."""

import numpy as np

TABLE_SIZE = 0.3  # the root mean square of the numbers that convnmt starts an embedding table with
NUMBER_WORDS = set("two three four five six seven eight nine ten".split())
NEGATIONS = set("not no never t nothing nobody none without cannot".split())  # t is the end of "don't"
NUMBER_WEIGHT, NEGATION_WEIGHT = 0.7, 0.4  # added to a token's log-weight
NUMBER_NOISE = 1.0  # of a row's size. To the teacher, one number is much like another.
FLATTENING = 0.75  # on all log-weights
CONSTANT = 0.2  # of a row's length


def numbers_and_negations(vocabulary: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Mark the tokens that are numbers, and those that negate."""
    numbers = [piece.lstrip("#").isdigit() or piece in NUMBER_WORDS for piece in vocabulary]
    return np.array(numbers), np.array([piece in NEGATIONS for piece in vocabulary])


def add_constant(weights: dict[str, np.ndarray], size: float) -> None:
    """Make each vector's last number a constant, as long as a row whose numbers have this `size`.

    People forgive a difference more in a long text. Its mean is a short vector, in which a constant weighs more.
    """
    table = weights["W.weight"]
    table[:, -1] = weights["W_c.weight"][-1] = 0
    weights["W_c.bias"][-1] = size * table.shape[1] ** 0.5


def adjust(model) -> None:
    """Change the weights of a model that `load_encoder` read."""
    weights = model.weights
    table = weights["W.weight"]
    numbers, negations = numbers_and_negations(model.vocabulary)
    weights["b"] = FLATTENING * (weights["b"] + NUMBER_WEIGHT * numbers + NEGATION_WEIGHT * negations)
    weights["w_a.weight"] *= FLATTENING
    table[numbers] += np.random.default_rng(0).normal(0, NUMBER_NOISE * TABLE_SIZE, table[numbers].shape)
    add_constant(weights, CONSTANT * TABLE_SIZE)

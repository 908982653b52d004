"""`convnmt train` chooses its hyperparameters from the corpus, the budget and the machine.

Speeds here are nominal, and not measured: the same command then makes a model of the same size on every laptop.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from convnmt_plugin.training.machine import Machine

CORE_WORK, GPU_WORK = 1e10, 3e11  # a second, in the multiply-adds that `Size.work` counts
SERIAL_SHARE = 0.11  # So much of a step runs on one thread, however many there are.
# In bfloat16 a core does this much work in a second, and spends these seconds on the rest of a token's step.
# That speed buys more tokens, and not a model that is slower to use.
BF16_WORK, BF16_REST = 6e10, 45e-6
SAMPLED_WORDS = 400
OUTPUT_WORDS = 1000  # that a CPU scores in an update: a batch's own, and the sampled ones
WEIGHTS_FOR_A_ROUND = 250_000  # For so many of its weights, a model must see as many tokens as it has weights.
WEIGHTS_FOR_A_TOKEN = 6  # of the corpus, at most
DROPOUTS = {6: 0.0, 14: 0.1, 24: 0.15, 45: 0.2}  # up to so many epochs
MOST_DROPOUT = 0.3
BOTH_WAYS, BOTH_WAYS_EPOCHS = 0.6, 14  # the share of a run that has more than so many epochs
MOST_EPOCHS, FEWEST_UPDATES = 60, 600  # Beyond that, a corpus is only learned by heart.
USUAL_EPOCHS, USUAL_MINUTES = 12, (2, 60)


class Size(NamedTuple):
    """A size gives the widths and depths of the fast architecture."""

    embed_dim: int
    hidden_dim: int
    cnn_a_layers: int
    cnn_c_layers: int
    readout_dim: int

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Size":
        """Read the size from a model's settings."""
        return cls(*(settings.get(name, 0) for name in cls._fields))

    @property
    def weights(self) -> int:
        """Count the weights outside the embedding tables."""
        d, n = self.embed_dim, self.hidden_dim
        return (
            (3 * (self.cnn_a_layers + self.cnn_c_layers) + 3) * d * d + 9 * d * n + 3 * n * n + 2 * d * self.readout_dim
        )

    @property
    def work(self) -> int:
        """Count the multiply-adds that a token takes in the forward pass."""
        return self.weights + OUTPUT_WORDS * self.embed_dim


SIZES = [
    Size(128, 128, 2, 1, 256),
    Size(160, 160, 2, 2, 320),
    Size(192, 256, 3, 2, 384),
    Size(256, 384, 4, 3, 512),
    Size(384, 512, 5, 3, 768),
    Size(512, 768, 6, 3, 1024),
]
USUAL_SIZE = SIZES[1]


def tokens_in(seconds: float, machine: Machine, size: Size = USUAL_SIZE) -> float:
    """Estimate how many target tokens the machine trains on in `seconds`."""
    if machine.gpus:
        return seconds * machine.gpus * GPU_WORK / size.work
    a_token = size.work / BF16_WORK + BF16_REST if machine.bf16 else size.work / CORE_WORK
    return seconds / (a_token * (SERIAL_SHARE + (1 - SERIAL_SHARE) / machine.threads))


def size_for(seconds: float, machine: Machine, corpus_tokens: float = math.inf) -> Size:
    """Give the largest size that `seconds` are enough to train, and that a corpus of so many target tokens can fill."""

    def fits(size: Size) -> bool:
        needed = size.weights**2 / WEIGHTS_FOR_A_ROUND
        seen = tokens_in(seconds, replace(machine, bf16=False), size)
        return needed <= seen and size.weights <= WEIGHTS_FOR_A_TOKEN * corpus_tokens

    return max(filter(fits, SIZES), default=SIZES[0])


class Hyperparameters(NamedTuple):
    """These are the choices for one run."""

    size: Size
    dropout: float
    batch: int  # tokens, on each worker
    updates: int  # at most
    epochs: float  # expected
    both_ways: float


def choose(corpus_tokens: int, seconds: float, machine: Machine, size: Size | None = None) -> Hyperparameters:
    """Choose for a corpus with so many target tokens and a budget of `seconds`. A `size` that is given stays."""
    size = size or size_for(seconds, machine, corpus_tokens)
    tokens = min(tokens_in(seconds, machine, size), MOST_EPOCHS * corpus_tokens)
    epochs = tokens / corpus_tokens
    dropout = next((dropout for most, dropout in DROPOUTS.items() if epochs <= most), MOST_DROPOUT)
    batch = 4000 if machine.gpus and tokens > 1e7 else min(6000, max(1000, int(round(tokens**0.5, -2))))
    updates = max(FEWEST_UPDATES, MOST_EPOCHS * corpus_tokens // (batch * max(1, machine.gpus)))
    return Hyperparameters(size, dropout, batch, updates, epochs, BOTH_WAYS if epochs > BOTH_WAYS_EPOCHS else 0.0)


def usual_minutes(corpus_tokens: int, machine: Machine) -> int:
    """Give the budget of a run without `--minutes`."""
    least, most = USUAL_MINUTES
    return min(most, max(least, round(USUAL_EPOCHS * corpus_tokens / tokens_in(60, machine))))

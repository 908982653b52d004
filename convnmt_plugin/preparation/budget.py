"""A run's budget limits how much is prepared, and for how long."""

import math
from dataclasses import dataclass

from convnmt_plugin.system.cores import usable_cores

SPARE = 1.25  # Estimates are rough, and to prepare a pair in vain costs less than to train on one twice.
FEWEST_TOKENS = 250_000  # So many are prepared in seconds.
CORE_TOKENS = 100_000  # A core prepares about so many target tokens in a second.
MOST_CORES = 8  # One process reads and writes for all of them.
# These are shares of --minutes: for work on the pairs, and by when reading and the teachers must have ended.
PREPARING, READING, TEACHING = 0.25, 0.15, 0.5


@dataclass(frozen=True)
class Budget:
    """A budget says what the training that follows has time for. The default has no limit."""

    tokens: float = math.inf
    """Training is expected to see so many target tokens."""
    threads: int | None = None
    minutes: float | None = None
    """The whole run has so many, since it `began` by `clock.now()`."""
    began: float = 0
    limits: bool = True
    """If this is unset, `tokens` only sizes the vocabulary, and every pair is prepared."""

    @property
    def most_tokens(self) -> float:
        """Give the number of target tokens beyond which the corpora are sampled."""
        if not self.limits:
            return math.inf
        tokens = SPARE * self.tokens
        if self.minutes:  # A GPU trains faster than a few cores prepare.
            cores = min(self.threads or usable_cores(), MOST_CORES)
            tokens = min(tokens, CORE_TOKENS * cores * PREPARING * 60 * self.minutes)
        return max(tokens, FEWEST_TOKENS)

    def deadline(self, share: float) -> float:
        """Give the time, by `clock.now()`, at which a share of the minutes is spent."""
        return self.began + share * 60 * self.minutes if self.minutes else math.inf


NO_LIMIT = Budget()

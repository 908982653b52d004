"""The report ends with advice on what to try next."""

from collections.abc import Iterator
from typing import Any

FEW_PAIRS = 10_000
FOR_LACK_OF_TIME = ("beyond the budget", "not translated in time")  # reasons for a drop that are no fault of the corpus


def next_steps(counts: dict[str, Any], notes: list[dict[str, Any]], has_parent: bool = False) -> Iterator[str]:
    """Give advice, the most important first, from the corpus's counts and the trainer's notes."""
    if counts["warnings"]:
        yield "Look into the warnings above first: faults in the data cost more than any setting gains."
    unused = sum(counts["dropped"].get(reason, 0) for reason in FOR_LACK_OF_TIME)
    if unused:
        yield f"There was no time even to prepare {unused:,} of the pairs. Raise --minutes."
    if counts["pairs_dropped"] - unused > (counts["pairs_read"] - unused) / 10:
        yield "Over a tenth of the pairs were dropped. data/dropped.tsv says why, and each rule has a flag."
    valid = [note["valid_loss"] for note in notes if "valid_loss" in note]
    if len(valid) > 1 and valid[-1] > min(valid) + 0.02:
        yield (
            "Validation loss rose again, so more time will not help, and the model is the best earlier checkpoint. "
            "Bring more pairs, or regularise more: -- --dropout 0.3"
        )
    elif len(valid) > 1 and valid[-1] < valid[len(valid) // 2] - 0.05:
        yield "Validation loss was still falling. A new run that is longer should score higher."
    if counts["pairs_kept"] < FEW_PAIRS and not has_parent:
        yield "This is a small corpus. Train on a large general one first, and then on this one with --from."
    if not counts["test_pairs"]:
        yield "The validation set chose the checkpoint. For a score to quote, run convnmt evaluate on other text."
    yield "Read the worst translations above: a wrong reference there points to faults in the corpus."

"""A run's report.html is one page that needs no other file and runs no script."""

import base64
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from convnmt_plugin.reports.advice import next_steps
from convnmt_plugin.reports.curves import learning_curves
from convnmt_plugin.reports.scores import Evaluation, worst_to_best
from convnmt_plugin.runtime.results import Alignment
from convnmt_plugin.system.files import write_text

SHOWN = 8
FEWEST_MAPPED, MOST_MAPPED = 6, 14  # A sentence of so many words shows something, and still fits the page.
TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True)


class SetScores(NamedTuple):
    """These are a run's scores on one set of pairs, with those of the parent if the run has one."""

    key: str  # in scores.json
    title: str
    after: Evaluation
    before: Evaluation | None

    def figures(self) -> dict[str, float]:
        """Give each score by its name."""
        figures = {"BLEU": self.after.bleu, "chrF": self.after.chrf}
        if self.before:
            figures |= {"BLEU before": self.before.bleu, "chrF before": self.before.chrf}
        return figures


def sentence_to_map(valid: Evaluation) -> str:
    """Choose the source whose attention the page shows: the best translated one of a fitting length."""
    sources = [valid.sources[i].split() for i in reversed(worst_to_best(valid))]
    words = min(sources, key=lambda words: not FEWEST_MAPPED <= len(words) <= MOST_MAPPED)
    return " ".join(words[: 2 * MOST_MAPPED])


def write_report(
    path: Path,
    *,
    title: str,
    counts: dict[str, Any],
    notes: list[dict[str, Any]],
    scores: list[SetScores],
    alignment: Alignment,
) -> None:
    """Write the page from the corpus's `counts`, the trainer's `notes`, each set's `scores` and one `alignment`.

    The first of the scores are the validation set's.
    """
    valid = scores[0].after
    ranked = [(valid.sources[i], valid.translations[i], valid.references[i]) for i in worst_to_best(valid)]
    pairs = [("Read", counts["pairs_read"]), ("Kept", counts["pairs_kept"]), ("Held out", counts["pairs_held_out"])]
    pairs += [(f"Dropped: {reason}", count) for reason, count in counts["dropped"].items()]
    page = TEMPLATES.get_template("run.html").render(
        title=title,
        score_names=list(scores[0].figures()),
        scores=[_row(each) for each in scores],
        valid=valid,
        pairs=pairs,
        warnings=counts["warnings"],
        curves=base64.b64encode(learning_curves(notes)).decode(),
        best=ranked[::-1][:SHOWN],
        worst=ranked[:SHOWN],
        alignment=alignment,
        advice=next_steps(counts, notes, has_parent=scores[0].before is not None),
    )
    write_text(path, page + "\n")


def _row(scores: SetScores) -> list[str | int]:
    return [scores.title, len(scores.after.sources), *(f"{figure:.1f}" for figure in scores.figures().values())]

"""At its end, a run scores each set of pairs by itself: with its model, and with the parent if it has one."""

from dataclasses import dataclass
from pathlib import Path

from convnmt_plugin.preparation.prepare import Prepared
from convnmt_plugin.reports.run_page import SetScores
from convnmt_plugin.reports.scores import Evaluation, score_translations
from convnmt_plugin.runtime.translator import Translator
from convnmt_plugin.system.lines import read_lines
from convnmt_plugin.training.general_text import general_sentences

TITLES = {"valid": "Validation", "test": "Test"}
MOST_GENERAL_PAIRS = 500


@dataclass(frozen=True)
class PairSet:
    """A pair set is a whole split, one of the corpora that make it up, or general text."""

    key: str  # in scores.json
    title: str
    sources: list[str]
    references: list[str]


def split_set(data: Prepared, split: str) -> PairSet:
    """Read a whole split as raw text."""
    sources, references = (list(read_lines(file, "utf-8")) for file in data.files(split))
    return PairSet(split, TITLES[split], sources, references)


def own_sets(data: Prepared) -> list[PairSet]:
    """List the validation set and the test set. One that the user gave in several corpora is followed by each."""
    sets = []
    for split in ["valid", "test"] if data.account.test_pairs else ["valid"]:
        whole = split_set(data, split)
        sets.append(whole)
        corpora = data.account.sets.get(split, [])
        if len(corpora) < 2:
            continue
        start = 0
        for name, (_, count) in zip(_distinct([name for name, _ in corpora]), corpora):
            rows = slice(start, start + count)
            sets.append(
                PairSet(f"{split} {name}", f"{whole.title} ({name})", whole.sources[rows], whole.references[rows])
            )
            start += count
    return sets


def general_sets(languages: tuple[str, str], parents_data: Prepared | None) -> list[PairSet]:
    """List the sets that show what fine-tuning has lost: the bundled general one, and the parent's validation set."""
    sets = []
    sources, references = (general_sentences("valid", language) for language in languages)
    if sources and references:
        sets.append(PairSet("general", "General text", sources, references))
    if parents_data:
        valid = split_set(parents_data, "valid")
        rows = slice(None, None, (len(valid.sources) - 1) // MOST_GENERAL_PAIRS + 1)
        sets.append(PairSet("parent's valid", "The parent's own text", valid.sources[rows], valid.references[rows]))
    return sets


class Scorer:
    """A scorer translates each source once, however many sets hold it."""

    def __init__(self, translator: Translator) -> None:
        self.translator = translator
        self._translations: dict[str, str] = {}

    def evaluate(self, pairs: PairSet) -> Evaluation:
        """Score the model's translations of a set."""
        new = [source for source in dict.fromkeys(pairs.sources) if source not in self._translations]
        self._translations.update(zip(new, self.translator.translate(new)))
        translations = [self._translations[source] for source in pairs.sources]
        return score_translations(pairs.sources, translations, pairs.references, self.translator.languages[1])


def score_sets(sets: list[PairSet], model: Scorer, parent: Scorer | None) -> list[SetScores]:
    """Score each set with the run's model, and with its parent."""
    before = [parent.evaluate(each) if parent else None for each in sets]
    return [SetScores(each.key, each.title, model.evaluate(each), old) for each, old in zip(sets, before)]


def _distinct(paths: list[str]) -> list[str]:
    """Name each corpus by as little of its path as tells it from the others, or else by its number too."""
    for depth in (1, 2, 3):
        names = [Path(*Path(path).parts[-depth:]).as_posix() for path in paths]
        if len(set(names)) == len(names):
            return names
    return [f"{number}, {Path(path).name}" for number, path in enumerate(paths, 1)]

"""The beam decoder translates texts: their sentences go through a search and a check, and the rest stays."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, islice, product
from typing import Any, NamedTuple

from convnmt_plugin.runtime.coverage import coverage_check
from convnmt_plugin.runtime.results import Alternative, Result
from convnmt_plugin.runtime.search import Hypothesis, Search
from convnmt_plugin.runtime.source_language import LanguageCheck
from convnmt_plugin.runtime.threads import stop_if_abandoned
from convnmt_plugin.runtime.unknown_words import UnknownWords
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.text.checks import Checker, Fault, Loss, Output
from convnmt_plugin.text.codec import TextCodec
from convnmt_plugin.text.glossary import Glossary
from convnmt_plugin.text.postprocessing import Postprocessor, joined
from convnmt_plugin.text.preprocessing import Copy, Preprocessor, Segment, Sentence
from convnmt_plugin.text.repetition import without_repetition
from convnmt_plugin.text.sentences import middle_pause

CANDIDATES = 5  # outputs among which a sound one is sought
SHORTEST_CLAUSE = 8  # characters
QUOTED = 60  # characters of a sentence that a warning shows
FOREIGN = "The source does not seem to be in the model's language"
COPIED = ", which is copied untranslated."


class Terminology(NamedTuple):
    """The terminology of a call is its glossary and its translation memory."""

    glossary: Glossary | None
    memory: Mapping[str, str]


class BeamDecoder:
    """A beam decoder hands its search `share` sentences at a time."""

    def __init__(
        self,
        saved: SavedModel,
        preprocessor: Preprocessor,
        source: TextCodec,
        target: TextCodec,
        search: Search,
        share: int,
    ) -> None:
        self._preprocessor = preprocessor
        self._checker = Checker(preprocessor)
        self._language_check = LanguageCheck(saved, preprocessor.words)
        self._coverage_check = coverage_check(saved, source, target)
        self._unknown_words = None if search.dictionary is None else UnknownWords(search.dictionary, source, target)
        self._postprocessor = Postprocessor(preprocessor.settings)
        self._source, self._target = source, target
        self._search, self._share = search, share
        self._blind_guess = -math.log(len(target.vocabulary))  # the score of a copy

    def best(self, texts: list[str], beam: int, terminology: Terminology) -> list[Result]:
        """Translate the sentences of all the texts in shared batches, and give one result for each text."""
        segmented = [self._preprocessor.preprocess(text, terminology.glossary, terminology.memory) for text in texts]
        return self._results(segmented, beam)

    def several(self, texts: list[str], count: int, beam: int, terminology: Terminology) -> list[list[Alternative]]:
        """Give up to `count` translations of each text. The score of several sentences is the mean of theirs."""
        alternatives = []
        for text in texts:
            segments = self._preprocessor.preprocess(text, terminology.glossary, terminology.memory)
            choices = [self._choices(each, count, beam) for each in segments if isinstance(each, Sentence | Copy)]
            ways = _combined(choices, count)
            alternatives.append([Alternative(joined(segments, iter(parts)), score) for parts, score in ways])
        return alternatives

    def is_foreign(self, text: str) -> bool:
        """Tell, without translating it, whether a sentence of a text seems to be in another language."""
        sentences = (each for each in self._preprocessor.preprocess(text, None, {}) if isinstance(each, Sentence))
        return any(map(self._language_check.is_foreign, sentences))

    def _results(self, segmented: list[list[Segment]], beam: int) -> list[Result]:
        sentences = [each for segments in segmented for each in segments if isinstance(each, Sentence)]
        outputs = iter(self._first_outputs(sentences, beam))
        results = []
        for segments in segmented:
            own = []
            for segment in segments:
                if isinstance(segment, Sentence):
                    own.append(self._checked(segment, next(outputs), beam))
                elif isinstance(segment, Copy):
                    own.append(self._copied(segment.text, "The model knows no word of"))
            if len(own) == len(segments) == 1:
                results.append(own[0])
            else:
                text = joined(segments, (each.text for each in own))
                warnings = [warning for each in own for warning in each.warnings]
                results.append(Result(text, _mean([each.score for each in own]), warnings))
        return results

    def _first_outputs(self, sentences: list[Sentence], beam: int) -> list[Output]:
        chunks = list(map(self._chunks, sentences))
        sources = list(chain.from_iterable(chunks))
        found: list[Hypothesis] = []
        for start in range(0, len(sources), self._share):
            stop_if_abandoned()
            found += self._search.translate(sources[start : start + self._share], beam)
        hypotheses = iter(found)
        return [self._output(each, list(islice(hypotheses, len(own))), own) for each, own in zip(sentences, chunks)]

    def _checked(self, sentence: Sentence, output: Output, beam: int) -> Result:
        losses = self._checker.losses(sentence, output)
        result = self._repaired(sentence, output, losses, beam) if losses else self._finished(sentence, output, [])
        return self._as_foreign(sentence, result) if self._language_check.is_foreign(sentence) else result

    def _as_foreign(self, sentence: Sentence, result: Result) -> Result:
        """Warn of a sentence's language, in place of all that follows from it. That it was copied is still said."""
        quoted = _quoted(self._postprocessor.copy(sentence))
        foreign = f"{FOREIGN} ({self._source.settings.language}): {quoted}."
        copies = [warning for warning in result.warnings if warning.endswith(COPIED)]
        return Result(result.text, result.score, [foreign, *copies])

    def _repaired(self, sentence: Sentence, output: Output, losses: list[Loss], beam: int) -> Result:
        """Take a lesser output that lost nothing, or search again with the lost items forced, or split the source.

        Forcing leaves less to lose and splitting leaves shorter sentences, so the repairs of their results end.
        """
        for other in self._outputs(sentence, CANDIDATES, partial(self._search.candidates, count=CANDIDATES)):
            others_losses = self._checker.losses(sentence, other)
            if _weight(others_losses) < _weight(losses):
                output, losses = other, others_losses
            if not losses:
                break
        if spans := next((loss.spans for loss in losses if loss.spans), None):
            return self._results([self._preprocessor.forced(sentence, spans)], beam)[0]
        if losses and (place := middle_pause(sentence.masked.text, SHORTEST_CLAUSE)):
            return self._results([self._preprocessor.split(sentence, place)], beam)[0]
        faults = [loss.fault for loss in losses]
        if Fault.EMPTY in faults:
            return self._copied(self._postprocessor.copy(sentence), Fault.EMPTY.value)
        # Postprocessing puts back an item whose placeholder is missing.
        unrepaired: list[Fault] = [fault for fault in faults if fault is not Fault.PLACEHOLDER]
        return self._finished(sentence, output, unrepaired)

    def _finished(self, sentence: Sentence, output: Output, faults: list[Fault]) -> Result:
        if self._checker.is_copy(sentence, output.text):
            return self._copied(self._postprocessor.copy(sentence), Fault.EMPTY.value)
        if Fault.SHORT not in faults and self._misses_a_part(output):
            faults = [*faults, Fault.SHORT]
        warnings = [f"{fault.value} {_quoted(self._postprocessor.copy(sentence))}." for fault in faults]
        for word in self._checker.guesses(sentence, output.text):
            warnings.append(f"The model has never seen {_quoted(word)}, so its translation is a guess or is missing.")
        return Result(self._postprocessor.postprocess(sentence, output.text), output.score, warnings)

    def _misses_a_part(self, output: Output) -> bool:
        check = self._coverage_check
        return check is not None and check.misses_a_part(output.source_subwords, output.subwords)

    def _copied(self, text: str, reason: str) -> Result:
        return Result(text, self._blind_guess, [f"{reason} {_quoted(text)}{COPIED}"])

    def _choices(self, segment: Sentence | Copy, count: int, beam: int) -> list[tuple[str, float]]:
        """Give the result for a sentence, followed by lesser outputs that lost nothing."""
        (best,) = self._results([[segment]], beam)
        different = {best.text: best.score}
        if isinstance(segment, Sentence) and count > 1:
            wanted = 2 * count - 1  # Other subwords may spell the same text.
            for output in self._outputs(segment, wanted, partial(self._search.alternatives, beam=beam, count=wanted)):
                if output.score <= best.score and not self._checker.losses(segment, output):
                    different.setdefault(self._postprocessor.postprocess(segment, output.text), output.score)
        return list(different.items())[:count]

    def _outputs(self, sentence: Sentence, count: int, search: Callable[..., list[Hypothesis]]) -> Iterator[Output]:
        stop_if_abandoned()
        chunks = self._chunks(sentence)
        choices = [[(each, each[1]) for each in search(source)] for source in chunks]
        return (self._output(sentence, hypotheses, chunks) for hypotheses, _ in _combined(choices, count))

    def _output(self, sentence: Sentence, hypotheses: list[Hypothesis], chunks: list[list[int]]) -> Output:
        ids: list[int] = []
        source_ids: list[int] = []
        total = 0.0
        for (words, score), source in zip(hypotheses, chunks):
            ids += without_repetition(words, source)
            total += score
            source_ids += source[:-1]
        if self._unknown_words:
            text = self._unknown_words.text(sentence.text, hypotheses, chunks)
        else:
            text = self._target.text(ids)
        return Output(text, total / max(1, len(chunks)), ids, source_ids)

    def _chunks(self, sentence: Sentence) -> list[list[int]]:
        return list(self._source.chunks(sentence.text, self._search.longest))


def _weight(losses: list[Loss]) -> float:
    """No translation at all is worse than any other losses."""
    return sum(math.inf if loss.fault is Fault.EMPTY else 1 for loss in losses)


def _quoted(text: str) -> str:
    return repr(text if len(text) <= QUOTED else text[:QUOTED] + "…")


def _mean(scores: list[float]) -> float:
    return sum(scores) / max(1, len(scores))


def _combined(choices: list[list], count: int) -> Iterator[tuple[list, float]]:
    """Find the `count` best ways to take one (part, score) of each list, with their mean scores."""
    ways: list[tuple[Any, float]] = [(None, 0.0)]  # as linked lists, so that the time stays linear
    for each in choices:
        longer = [((before, part), total + score) for (before, total), (part, score) in product(ways, each)]
        ways = sorted(longer, key=lambda way: -way[1])[:count]
    for link, total in ways:
        parts = []
        while link:
            link, part = link
            parts.append(part)
        yield parts[::-1], total / max(1, len(choices))

"""A model of whole words may emit <unk>, which is replaced as in the paper."""

from collections.abc import Mapping

from convnmt_plugin.runtime.search import Hypothesis, Sentences
from convnmt_plugin.text.codec import TextCodec
from convnmt_plugin.text.repetition import without_repetition


class UnknownWords:
    """Each <unk> becomes the dictionary's translation of the source word that it points at, or that word itself."""

    def __init__(self, dictionary: Mapping[str, str], source: TextCodec, target: TextCodec) -> None:
        self._dictionary = dictionary
        self._source = source
        self._vocabulary = target.vocabulary
        self._tokenizer = target.settings.build()

    def text(self, line: str, hypotheses: list[Hypothesis], chunks: Sentences) -> str:
        """Join the translations of the chunks of a source `line` into one line."""
        replacements = [self._dictionary.get(word, word) for word in self._source.pieces(line)]
        size = len(self._vocabulary)
        words = []
        start = 0
        for (ids, _), chunk in zip(hypotheses, chunks):
            for word in without_repetition(ids, chunk):
                words.append(self._vocabulary[word] if word < size else replacements[start + word - size])
            start += len(chunk) - 1
        return self._tokenizer.join(words)

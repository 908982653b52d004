"""A few hundred general sentences become many thousands, when their words are exchanged for similar ones.

Two words are similar if the parent's embeddings say so. The results are often odd, which does no harm: they only ask
the parent what it does with each word that it knows, in a likely place.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from convnmt_plugin.runtime.search import Sentences
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.text.codec import END, TextCodec
from convnmt_plugin.text.preprocessing import Preprocessor, Sentence
from convnmt_plugin.training.fine_tuning import SOURCE_ROWS

MOST_WORDS = 15_000  # of the parent's, commonest first
FLATTENING = 0.7  # A word is drawn in proportion to this power of the frequency that its rank suggests.
PLACES = 3  # A drawn word takes the place of one of so many words that are nearest to it.
NEIGHBOURS = 8
RARITY = 0.04  # A neighbour loses so much of its similarity for each nat by which its rank is higher.
EXCHANGED = 0.2  # the share of a sentence's other words that give way to a neighbour

Item = TypeVar("Item")
Word = tuple[int, ...]
"""A word is the ids of its subwords."""


def variations(parent: SavedModel, seeds: list[str], count: int, random: np.random.Generator) -> Sentences:
    """Give `count` sources in the parent's ids: the `seeds` themselves, and then variations of them."""
    codec = parent.codecs()[0]
    preprocessor = Preprocessor(parent.text, parent.words, codec)
    segments = (segment for seed in seeds for segment in preprocessor.preprocess(seed, None, {}))
    frames = [_words_of(segment.text, codec) for segment in segments if isinstance(segment, Sentence)]
    places = defaultdict[Word, list[tuple[int, int]]](list)
    for row, frame in enumerate(frames):
        for column, word in enumerate(frame):
            if codec.text(list(word))[:1].isalpha():
                places[word].append((row, column))
    sentences = list(frames)
    if places and count > len(frames):
        known = (_words_of(word, codec) for word in parent.words[:MOST_WORDS])
        vocabulary = list(dict.fromkeys([*(words[0] for words in known if len(words) == 1), *places]))
        sentences += _varied(frames, places, vocabulary, parent, count - len(frames), random)
    return [[*(piece for word in sentence for piece in word), END] for sentence in sentences[:count]]


def _varied(
    frames: list[list[Word]],
    places: dict[Word, list[tuple[int, int]]],
    vocabulary: list[Word],
    parent: SavedModel,
    count: int,
    random: np.random.Generator,
) -> list[list[Word]]:
    """Make sentences around words that are drawn from the whole `vocabulary`, so that rare words get their turn."""
    seen = list(places)
    table = next(parent.weights[name] for name in SOURCE_ROWS if name in parent.weights)
    similarity = _vectors(seen, table) @ _vectors(vocabulary, table).T
    ranks = np.arange(10, 10 + len(vocabulary), dtype=np.float32)
    neighbours = dict(zip(seen, _nearest(similarity - RARITY * np.log(ranks), NEIGHBOURS)))
    homes = _nearest(similarity.T, PLACES)
    weights = ranks.astype(float) ** -FLATTENING
    sentences = []
    for drawn in random.choice(len(vocabulary), count, p=weights / weights.sum()).tolist():
        row, column = _any(places[seen[_any(homes[drawn], random)]], random)
        sentence = list(frames[row])
        for i in np.flatnonzero(random.random(len(sentence)) < EXCHANGED).tolist():
            if sentence[i] in neighbours:
                sentence[i] = vocabulary[_any(neighbours[sentence[i]], random)]
        sentence[column] = vocabulary[drawn]
        sentences.append(sentence)
    return sentences


def _words_of(text: str, codec: TextCodec) -> list[Word]:
    pieces = codec.pieces(text)
    ids = codec.ids(pieces)
    ends = [i for i in range(1, len(pieces)) if codec.subwords.ends_word(pieces[i - 1], pieces[i])]
    return [tuple(ids[start:end]) for start, end in zip([0, *ends], [*ends, len(pieces)]) if start < end]


def _vectors(words: Iterable[Word], table: np.ndarray) -> np.ndarray:
    centred = table - table.mean(0)
    vectors = np.stack([centred[list(word)].sum(0) for word in words])
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def _nearest(similarity: np.ndarray, count: int) -> list[list[int]]:
    """Give for each row the columns of its `count` largest values."""
    count = min(count, similarity.shape[1])
    return [np.argpartition(row, -count)[-count:].tolist() for row in similarity]


def _any(items: list[Item], random: np.random.Generator) -> Item:
    return items[int(random.random() * len(items))]

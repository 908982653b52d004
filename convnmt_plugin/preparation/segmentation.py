"""Segmenting turns the plain text of each split into subwords, and makes their dictionary."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from convnmt_plugin.preparation.corpora import TARGETS
from convnmt_plugin.preparation.encoding import TAG, CountTokens, Encode, Encoded, Example, Pipeline, encoded
from convnmt_plugin.preparation.profiling import MOST_WORDS, SAMPLE, profile_corpus
from convnmt_plugin.preparation.resume import Stages, whole_lines
from convnmt_plugin.preparation.sampling import TOKEN_LENGTH
from convnmt_plugin.preparation.splits import SPLITS, DataOptions, Section, SplitCounts, open_text, pairs_in
from convnmt_plugin.store.model_folder import SavedModel
from convnmt_plugin.system.files import write_text
from convnmt_plugin.system.workers import chunks_of, in_chunks
from convnmt_plugin.text.codec import SPECIALS, TextSettings
from convnmt_plugin.text.normalization import composed
from convnmt_plugin.text.placeholders.augment import Translations
from convnmt_plugin.text.placeholders.masked import PLACEHOLDERS
from convnmt_plugin.text.source_profile import SourceProfile
from convnmt_plugin.text.subwords import CONTINUES, FILES, Bpe, learn_bpe
from convnmt_plugin.text.tokenizers import TokenizerSettings

WORDS = "words.txt"
USUAL_LIMIT = 1024  # fairseq's, on a sentence's subwords
FEWEST_COUNTED, COUNTED_FOR_A_MERGE = 2_000_000, 200  # tokens of the sample that the subwords are learned from
MOST_MERGED = 150_000  # The commonest words settle the merges.


@dataclass
class Segmented:
    """These are the facts about segmented data that training needs."""

    text: TextSettings
    vocabulary: int  # of the target
    target_tokens: int
    longest: int

    def to_json(self) -> dict[str, Any]:
        """Give these facts as the record of prepared data stores them."""
        return {**vars(self), "text": self.text.to_json()}


def merges_for(words: int, budget_tokens: float = float("inf")) -> int:
    """Choose the number of merges by the words of both sides. Only those count that training has the time to see."""
    seen = min(words, 2 * budget_tokens)
    return int(round(min(32_000, max(300, min(seen / 30, 6000 * (seen / 750_000) ** (1 / 3)))), -2))


def segment(
    stages: Stages, options: DataOptions, merges: Callable[[int], int], parent: SavedModel | None, account: SplitCounts
) -> Segmented:
    """Write subwords/, the subword file and the dictionaries. Those of a `parent` model only grow.

    `merges` says how many to learn from so many words.
    """
    folder = stages.draft
    languages = options.languages
    profiled = stages.once("survey", lambda: _profile(folder, options, parent, account.pairs_kept))
    text = TextSettings.from_json(profiled["text"])
    plain = Pipeline(text, profiled["words"])
    augmenting = replace(plain, translations=Translations(*profiled["translations"]))
    examples = partial(_training_examples, folder, languages, account.sections)

    def learn() -> list[list[str]]:
        if parent:
            return _inherited(parent, folder)
        return [_learned(augmenting, examples, _estimated_words(folder, languages, account), merges, folder)] * 2

    first = stages.once("vocabulary", learn)
    file = None if text.subwords == "none" else folder / FILES[text.subwords]

    def encode() -> dict[str, Any]:
        noisy = replace(augmenting, noise_seed=options.seed if options.noise else None)
        facts = _write_training_subwords(examples(), partial(Encode, noisy, file, first), first, folder, languages)
        facts["vocabularies"] = _grown(first, facts.pop("new"), text.subwords)
        job = Encode(plain, file, facts["vocabularies"])
        facts["warnings"] = [
            warning for split in SPLITS[1:] for warning in _write_whole(split, job, facts["longest"], folder, languages)
        ]
        return facts

    (folder / "subwords").mkdir(exist_ok=True)
    facts = stages.once("subwords", encode)
    for language, symbols in zip(languages, facts["vocabularies"]):
        write_text(dictionary_file(folder, language), "".join(f"{word} 1\n" for word in symbols[len(SPECIALS) :]))
    for warning in facts["warnings"]:
        account.warn(warning)
    return Segmented(text, len(facts["vocabularies"][1]), facts["target_tokens"], facts["longest"])


def _profile(folder: Path, options: DataOptions, parent: SavedModel | None, pairs: int) -> dict[str, Any]:
    """Choose the text settings, and learn the source profile and the known words from a sample of the pairs."""
    source, target = map(TokenizerSettings.for_language, options.languages)
    if parent:
        source, target = parent.text.source, parent.text.target
    elif options.slots:
        source, target = source.normalising(), target.normalising().lossless()
    else:  # This data is for fairseq's commands too, which know only Moses.
        target = target.keeping_words()
    sample = pairs_in(folder, "train", options.languages, step=pairs // SAMPLE + 1)
    normalised = [(composed(a, source.comma_below), composed(b, target.comma_below)) for a, b in sample]
    found = profile_corpus(normalised, options.languages)
    if parent:
        text = replace(parent.text, profile=parent.text.profile.joined(found.profile))
        words = list(dict.fromkeys(parent.words + found.words))[: 2 * MOST_WORDS]
    else:
        text = TextSettings(source, target, "bpe", found.profile if options.slots else SourceProfile())
        words = found.words
    write_text(folder / WORDS, "".join(f"{word}\n" for word in words if text.profile.placeholders))
    return {"text": text.to_json(), "words": words, "translations": found.translations}


def dictionary_file(folder: Path, language: str) -> Path:
    """Name the file that lists a language's subwords, from which fairseq's binarizer starts."""
    return folder / "subwords" / f"dictionary.{language}"


def _subword_files(folder: Path, split: str, languages: tuple[str, str]) -> list[Path]:
    return [folder / "subwords" / f"{split}.{language}" for language in languages]


def _training_examples(folder: Path, languages: tuple[str, str], sections: list[Section]) -> Iterator[Example]:
    """Yield each training pair as often as its section is repeated. Repeats of 1.5 double every other pair."""
    pairs = pairs_in(folder, "train", languages)
    row = 0
    for section in sections:
        start = row
        is_tagged = section["holds"] == TARGETS
        for count, (source, target) in enumerate(islice(pairs, section["pairs"]), 1):
            while row - start + 0.5 < count * section["repeats"]:
                yield row, source, target, is_tagged
                row += 1


def _estimated_words(folder: Path, languages: tuple[str, str], account: SplitCounts) -> float:
    """Estimate the words of both sides of the training examples, from the lengths of a few."""
    sample = list(chain.from_iterable(pairs_in(folder, "train", languages, step=account.pairs_kept // 1000 + 1)))
    examples = sum(section["pairs"] * section["repeats"] for section in account.sections)
    return 2 * examples * sum(map(len, sample)) / len(sample) / TOKEN_LENGTH


def _learned(
    pipeline: Pipeline,
    examples: Callable[[], Iterator[Example]],
    estimate: float,
    merges: Callable[[int], int],
    folder: Path,
) -> list[str]:
    """Learn subwords from an even sample of the examples, which have about `estimate` words. Give the vocabulary."""
    wanted = max(FEWEST_COUNTED, COUNTED_FOR_A_MERGE * merges(round(estimate)))
    step = max(1, round(estimate / wanted))
    words = Counter[str]()
    for counts in in_chunks(partial(CountTokens, pipeline), islice(examples(), 0, None, step)):
        words.update(counts)
    common = Counter(dict(words.most_common(MOST_MERGED)))
    codes = learn_bpe(common, merges(step * words.total()))
    write_text(folder / FILES["bpe"], codes)
    bpe = Bpe(codes)
    pieces = Counter[str]()
    for word, count in common.items():
        for piece in bpe.pieces(word):
            pieces[piece] += count
    characters = _characters("".join(words) + PLACEHOLDERS)
    return list(dict.fromkeys([*SPECIALS, *(piece for piece, _ in pieces.most_common()), *characters]))


def _inherited(parent: SavedModel, folder: Path) -> list[list[str]]:
    if parent.subword_file:
        (folder / parent.subword_file.name).write_bytes(parent.subword_file.read_bytes())
    return [parent.source_vocabulary, parent.target_vocabulary]


def _characters(text: str) -> list[str]:
    """List each character in both of its roles, so that any word of known characters can be spelled."""
    return [character + mark for character in sorted(set(text)) for mark in ("", CONTINUES)]


def _grown(vocabularies: list[list[str]], new: list[set[str]], subwords: str) -> list[list[str]]:
    """Add the pieces that the training text has and the vocabularies lack. With BPE these are single characters."""
    if vocabularies[0] == vocabularies[1]:
        new = [new[0] | new[1]] * 2
    grown = []
    for before, pieces in zip(vocabularies, new):
        spelled = "".join(piece.removesuffix(CONTINUES) for piece in pieces - {TAG}) if subwords == "bpe" else ""
        grown.append(list(dict.fromkeys([*before, *sorted(pieces), *_characters(spelled)])))
    return grown


def _write_training_subwords(
    examples: Iterator[Example],
    job: Callable[[], Encode],
    vocabularies: list[list[str]],
    folder: Path,
    languages: tuple[str, str],
) -> dict[str, Any]:
    """Write the examples as subwords, behind those that an earlier try wrote, and gather the facts about all."""
    paths = _subword_files(folder, "train", languages)
    done = min(map(whole_lines, paths))
    for path in paths:
        whole_lines(path, most=done)
    facts: dict[str, Any] = {"new": [set(), set()], "target_tokens": 0, "longest": USUAL_LIMIT}

    def note(chunk: Encoded) -> None:
        facts["new"] = [known | more for known, more in zip(facts["new"], chunk.new_pieces)]
        facts["target_tokens"] += chunk.target_tokens
        facts["longest"] = max(facts["longest"], chunk.longest)

    with open_text(paths[0]) as sources, open_text(paths[1]) as targets:
        for chunk in _read_again(sources, targets, vocabularies):
            note(chunk)
    with open_text(paths[0], "a") as sources, open_text(paths[1], "a") as targets:
        for chunk in in_chunks(job, islice(examples, done, None)):
            sources.write(chunk.sources)
            targets.write(chunk.targets)
            note(chunk)
    return facts


def _read_again(sources: IO[str], targets: IO[str], vocabularies: list[list[str]]) -> Iterator[Encoded]:
    known = [frozenset(each) for each in vocabularies]
    for lines in chunks_of(zip(sources, targets)):
        yield encoded([source.split() for source, _ in lines], [target.split() for _, target in lines], known)


def _write_whole(split: str, job: Encode, longest: int, folder: Path, languages: tuple[str, str]) -> list[str]:
    """Write the validation or the test set as subwords, cut to the `longest` that a model takes. Give the warnings."""
    warnings = []
    paths = _subword_files(folder, split, languages)
    with open_text(paths[0], "w") as sources, open_text(paths[1], "w") as targets:
        for row, (source, target) in enumerate(pairs_in(folder, split, languages)):
            pair = job([(row, source, target, False)])
            if pair.longest > longest:
                warnings.append(
                    f"Pair {row + 1} of the {split} set has {pair.longest} subwords. It counts in BLEU, but its loss "
                    f"is taken on the first {longest}."
                )
            for file, line in ((sources, pair.sources), (targets, pair.targets)):
                file.write(" ".join(line.split()[: longest - 1]) + "\n")
    return warnings

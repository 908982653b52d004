"""The server's models are loaded once, and found by their languages or their names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from babel.core import get_global

from convnmt_plugin.corpus.languages import identify
from convnmt_plugin.runtime.results import Result
from convnmt_plugin.runtime.sentence_encoder import SentenceEncoder
from convnmt_plugin.runtime.translator import Translator
from convnmt_plugin.server.answers import Refusal
from convnmt_plugin.store.bundled_models import bundled_folders, find_model, kind_of
from convnmt_plugin.store.model_folder import ENCODER
from convnmt_plugin.system.errors import ConvnmtError

OPENAI_NAMES = "text-embedding-"
# The language identifier, and the tokeniser's rules for quotes, load on first use, for which no request should wait.
WARM_UP = """L'a "b", 1."""


@dataclass(frozen=True)
class ServedTranslator:
    """A served translator has one beam for all requests, so that they can share a batch."""

    translator: Translator
    beam: int

    def results(self, texts: list[str]) -> list[Result]:
        """Translate texts as `convnmt translate` does."""
        return self.translator.results(texts, self.beam)

    def alternatives(self, texts: list[str], count: int) -> list[list[str]]:
        """Give each text's translation, and after it up to `count` others."""
        found = self.translator.alternatives(texts, count + 1, self.beam)
        return [[alternative.text for alternative in alternatives] for alternatives in found]


@dataclass(frozen=True)
class ServedEncoder:
    """A served sentence encoder has the name by which requests choose it."""

    encoder: SentenceEncoder
    name: str

    @property
    def dimension(self) -> int:
        """Give the number of numbers in a vector."""
        return self.encoder.dimension

    def vectors(self, texts: list[str]) -> list[np.ndarray]:
        """Give one vector for each text."""
        return list(self.encoder.encode(texts))


@dataclass(frozen=True)
class Models:
    """Translators are keyed by the codes of their source and target. In both mappings, the first is the default."""

    translators: dict[tuple[str, str], ServedTranslator]
    encoders: dict[str, ServedEncoder]

    @property
    def languages(self) -> list[str]:
        """List the codes of all sources and targets."""
        return sorted({code for pair in self.translators for code in pair})

    def sources_of(self, target: str) -> list[str]:
        """List the languages that can be translated into `target`."""
        return [pair[0] for pair in self.translators if pair[1] == target]

    def language(self, given: str) -> str:
        """Give the code under which a language is served, in any case, and with a region that has no model."""
        wanted = _code(given)
        for code in (wanted, _without_region(wanted)):
            if code in self.languages:
                return code
        raise Refusal(400, f"{given[:40]} is not supported. {self._offer()}")

    def translator(self, source: str, target: str) -> ServedTranslator:
        """Give the translator between two codes of `languages`."""
        if (source, target) not in self.translators:
            raise Refusal(400, f"{source} to {target} is not supported. {self._offer()}")
        return self.translators[source, target]

    def encoder(self, name: str) -> ServedEncoder:
        """Give an encoder by its name. Programs that have OpenAI's names built in get the default one."""
        if name in self.encoders:
            return self.encoders[name]
        if self.encoders and (not name or name.startswith(OPENAI_NAMES)):
            return next(iter(self.encoders.values()))
        served = ", ".join(self.encoders) or "none"
        raise Refusal(404, f"The model {name[:80]!r} does not exist. This server's sentence encoders: {served}.")

    def _offer(self) -> str:
        pairs = ", ".join(f"{source} to {target}" for source, target in self.translators)
        return f"This server translates {pairs or 'nothing'}."


def load_models(folders: Iterable[Path], threads: int, beam: int) -> Models:
    """Load translators and sentence encoders, or all the bundled ones if no folder is given."""
    models = Models({}, {})
    for folder in list(dict.fromkeys(map(find_model, folders))) or bundled_folders().values():
        if kind_of(folder) == ENCODER:
            _add_encoder(models, folder, threads)
        else:
            _add_translator(models, folder, threads, beam)
    if models.translators:
        identify([WARM_UP])
    return models


def _add_translator(models: Models, folder: Path, threads: int, beam: int) -> None:
    served = ServedTranslator(Translator.load(folder, threads=threads), beam)
    source, target = map(_code, served.translator.languages)
    if (source, target) in models.translators:
        first = models.translators[source, target].translator.folder
        raise ConvnmtError(f"{first} and {folder} both translate {source} to {target}. Serve one of them.")
    served.results([WARM_UP])
    models.translators[source, target] = served


def _add_encoder(models: Models, folder: Path, threads: int) -> None:
    encoder = SentenceEncoder.load(folder, threads=threads)
    whole = encoder.folder.resolve()
    name = whole.parent.name if whole.name == "model" else whole.name  # Every run calls its model "model".
    if name in models.encoders:
        first = models.encoders[name].encoder.folder
        raise ConvnmtError(f"{first} and {folder} would both be served as {name}. Rename one of the folders.")
    models.encoders[name] = ServedEncoder(encoder, name)


def _code(label: str) -> str:
    """Spell a model's language as clients do, so that pt_br and pt-BR are one language."""
    language, *rest = label.lower().replace("_", "-").split("-")
    return "-".join([language, *(part.title() if len(part) == 4 else part.upper() for part in rest)])


def _without_region(code: str) -> str:
    """Make fr of fr-CA, but keep a region that implies another script, as zh-TW does."""
    found = re.fullmatch(r"([a-z]+)-([A-Z]{2}|[0-9]{3})", code)
    if not found:
        return code
    language, region = found.groups()
    likely = get_global("likely_subtags")
    usual = likely.get(language, "_")
    regional = likely.get(f"{language}_{region}", usual)
    return language if regional.split("_")[1] == usual.split("_")[1] else code

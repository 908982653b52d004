"""A Translator turns raw text into raw text, and scores and aligns given translations."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, overload

from convnmt_plugin.documents import dispatch
from convnmt_plugin.runtime import native
from convnmt_plugin.runtime.decoding import BeamDecoder, Terminology
from convnmt_plugin.runtime.forced_decoding import LARGEST_MAP, ForcedDecoder
from convnmt_plugin.runtime.results import Alignment, Alternative, PairScore, Result
from convnmt_plugin.runtime.search import Search
from convnmt_plugin.runtime.terminology import Lookup, glossary_of, memory_of
from convnmt_plugin.runtime.threads import check_threads, in_shares, texts_of
from convnmt_plugin.store.bundled_models import bundled_name, find_model, load_bundled
from convnmt_plugin.store.model_folder import SavedModel, damaged, load_model
from convnmt_plugin.system.cores import usable_cores
from convnmt_plugin.system.errors import ConvnmtError, naming_what_to_install
from convnmt_plugin.system.files import atomic_file
from convnmt_plugin.text.preprocessing import Preprocessor

WIDEST_BEAM = 100
ENGINE_SHARE, FAIRSEQ_SHARE = 96, 4096  # lines that a thread takes at a time


class Translator:
    """A Translator holds one model. It is safe to use from many threads, and after a fork."""

    def __init__(self, saved: SavedModel, search: Search, threads: int, share: int, folder: Path) -> None:
        """Join a stored model and a search. Users call `load`, which chooses the search."""
        self.source, self.target = saved.codecs()
        self.search, self.folder = search, folder
        self.languages = self.source.settings.language, self.target.settings.language
        preprocessor = Preprocessor(saved.text, saved.words, self.source)
        self._beam_decoder = BeamDecoder(saved, preprocessor, self.source, self.target, search, share)
        self._forced_decoder = ForcedDecoder(preprocessor, self.source, self.target, search)
        self.threads = threads
        self._share = share
        self._terminology = Terminology(None, {})
        self._load_again: Callable[[], Translator] = partial(_load, type(self), folder)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        threads: int | None = None,
        device: str = "cpu",
        exact: bool = False,
        glossary: Lookup = None,
        memory: Lookup = None,
    ) -> "Translator":
        """Open a model folder, or a bundled model by its name. The default is fr-en.

        threads: by default, as many as the process may use.
        device: "cuda" or "cuda:N" translates in batches on that GPU.
        exact: compute in float, score every word and prune no beam. Many times slower.
        glossary: terms and the translations that they must get, as a mapping or a corpus file.
        memory: likewise for whole lines and sentences.
        """
        folder = find_model(path)
        saved = load_model(folder, mapped=True)
        translator = cls.from_saved(saved, folder, threads=threads, device=device, exact=exact)
        translator.set_terminology(glossary, memory)
        load_again = partial(_load, cls, threads=threads, device=device, exact=exact)
        if name := bundled_name(folder):
            translator._load_again = partial(load_bundled, load_again, name)
        else:
            translator._load_again = partial(load_again, folder.resolve())
        return translator

    @classmethod
    def from_saved(
        cls, saved: SavedModel, folder: Path, *, threads: int | None = None, device: str = "cpu", exact: bool = False
    ) -> "Translator":
        """Choose a search for a model in memory, which messages name by `folder`. Users call `load`."""
        check_threads(threads)
        if not re.fullmatch(r"cpu|cuda(:\d+)?", device):
            raise ConvnmtError(f"The device must be cpu, cuda or cuda:N, not {device}.")
        try:
            if device == "cpu" and native.can_run(saved) and native.is_usable("Translating through fairseq"):
                search = native.search_for(saved, exact)
                translator = cls(saved, search, threads or usable_cores(), ENGINE_SHARE, folder)
            else:
                with naming_what_to_install():
                    from convnmt_plugin.runtime.fairseq_search import FairseqSearch

                translator = cls(saved, FairseqSearch(saved, device, threads), 1, FAIRSEQ_SHARE, folder)
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            raise damaged(folder, error) from error
        return translator

    def set_terminology(self, glossary: Lookup, memory: Lookup) -> None:
        """Read a glossary and a memory for all later calls. Users give them to `load`."""
        self._terminology = self._terminology_with(glossary, memory)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as the way to load the model again, with the glossary and the memory as they were read."""
        return self._load_again, (), {"_terminology": self._terminology}

    @overload
    def translate(self, text: str, beam: int = 5, *, glossary: Lookup = None, memory: Lookup = None) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(
        self, text: Iterable[str], beam: int = 5, *, glossary: Lookup = None, memory: Lookup = None
    ) -> list[str]: ...

    def translate(
        self, text: str | Iterable[str], beam: int = 5, *, glossary: Lookup = None, memory: Lookup = None
    ) -> str | list[str]:
        """Translate each text, in order. Line breaks within a text are kept, and a blank gives a blank.

        A `glossary` or a `memory` takes the place of the one given to `load`, for this call.
        """
        results = self.results(texts_of(text), beam, glossary=glossary, memory=memory)
        return results[0].text if isinstance(text, str) else [result.text for result in results]

    @overload
    def results(self, text: str, beam: int = 5, *, glossary: Lookup = None, memory: Lookup = None) -> Result: ...  # type: ignore[overload-overlap]

    @overload
    def results(
        self, text: Iterable[str], beam: int = 5, *, glossary: Lookup = None, memory: Lookup = None
    ) -> list[Result]: ...

    def results(
        self, text: str | Iterable[str], beam: int = 5, *, glossary: Lookup = None, memory: Lookup = None
    ) -> Result | list[Result]:
        """Translate as `translate` does, and give each translation with its score and its warnings."""
        _check_beam("beam", beam)
        job = partial(self._beam_decoder.best, beam=beam, terminology=self._terminology_with(glossary, memory))
        results = self._each(job, texts_of(text))
        return results[0] if isinstance(text, str) else results

    def translate_document(
        self,
        path: str | os.PathLike[str],
        output: str | os.PathLike[str] | None = None,
        *,
        format: str | None = None,
        column: str | None = None,
        beam: int = 5,
        **reading: Any,
    ) -> dispatch.Document:
        """Translate the file at `path`, keeping all but its text, and write the result to `output` if that is given.

        format: as for `convnmt translate --format`. By default the file's suffix or content tells.
        column: the column of a table to translate, by its name or its number from 1.
        reading: `encoding`, `delimiter`, `quotes` and `any_language`, as the command's options of those names.
        """
        try:
            with open(path, "rb") as file:
                content = dispatch.read_document(file, os.fspath(path))
        except OSError as error:
            raise ConvnmtError(f"Cannot read {os.fspath(path)[:200]}: {error.strerror}.") from error

        def translate(texts: list[str]) -> list[Result]:
            return self.results(texts, beam)

        column = None if column is None else str(column)
        document = dispatch.translate_document(
            content, os.fspath(path), translate, self.languages, format=format, column=column, **reading
        )
        if output is not None:
            with atomic_file(Path(output)) as written:
                written.write(document.content)
        return document

    @overload
    def alternatives(self, text: str, count: int = 5, beam: int = 5) -> list[Alternative]: ...  # type: ignore[overload-overlap]

    @overload
    def alternatives(self, text: Iterable[str], count: int = 5, beam: int = 5) -> list[list[Alternative]]: ...

    def alternatives(self, text: str | Iterable[str], count: int = 5, beam: int = 5) -> Any:
        """Give up to `count` different translations of each text, best first. The first is what `translate` gives."""
        _check_beam("beam", beam)
        _check_beam("number of alternatives", count)
        job = partial(self._beam_decoder.several, count=count, beam=beam, terminology=self._terminology)
        results = self._each(job, texts_of(text))
        return results[0] if isinstance(text, str) else results

    @overload
    def score(self, source: str, target: str) -> PairScore: ...  # type: ignore[overload-overlap]

    @overload
    def score(self, source: Iterable[str], target: Iterable[str]) -> list[PairScore]: ...

    def score(self, source: str | Iterable[str], target: str | Iterable[str]) -> PairScore | list[PairScore]:
        """Say how likely the model finds each target as the translation of its source."""
        results = self._each(self._forced_decoder.score, _pairs(source, target))
        return results[0] if isinstance(source, str) else results

    @overload
    def align(self, source: str, target: str | None = None) -> Alignment: ...  # type: ignore[overload-overlap]

    @overload
    def align(self, source: Iterable[str], target: Iterable[str] | None = None) -> list[Alignment]: ...

    def align(self, source: str | Iterable[str], target: str | Iterable[str] | None = None) -> Any:
        """Link each target word to a source word. Without a `target`, the model's own translation is taken."""
        sources = texts_of(source)
        pairs = _pairs(sources, self.translate(sources) if target is None else target)
        for first, second in pairs:
            if len(first.split()) * len(second.split()) > LARGEST_MAP:
                raise ConvnmtError(f"The pair that begins {first[:40]!r} is too long to align. Give it in sentences.")
        results = self._each(self._forced_decoder.align, pairs)
        return results[0] if isinstance(source, str) else results

    def is_foreign(self, text: str) -> bool:
        """Tell whether `results` would warn that a text seems to be in another language than the model reads."""
        return self._beam_decoder.is_foreign(text)

    def _terminology_with(self, glossary: Lookup, memory: Lookup) -> Terminology:
        return Terminology(
            self._terminology.glossary if glossary is None else glossary_of(glossary, self.languages),
            self._terminology.memory if memory is None else memory_of(memory, self.languages),
        )

    def _each(self, job: Callable[[list[Any]], list[Any]], items: list[Any]) -> list[Any]:
        try:
            return in_shares(job, items, self._share, self.threads)
        except native.ModelError as error:
            raise damaged(self.folder, error) from error


def _load(kind: type[Translator], folder: Path, **options: Any) -> Translator:
    """Load a pickled translator again. dill cannot pickle the class method itself."""
    return kind.load(folder, **options)


def _check_beam(name: str, value: int) -> None:
    if not 1 <= value <= WIDEST_BEAM:
        raise ConvnmtError(f"The {name} must be from 1 to {WIDEST_BEAM}, not {value}.")


def _pairs(source: str | Iterable[str], target: str | Iterable[str]) -> list[tuple[str, str]]:
    sources, targets = texts_of(source), texts_of(target)
    if len(sources) != len(targets):
        raise ConvnmtError(f"There are {len(sources)} sources and {len(targets)} targets. Each needs its partner.")
    return list(zip(sources, targets))

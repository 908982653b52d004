"""A teacher is a model folder or a Hugging Face translator. Its translations are kept, so none is made twice."""

import hashlib
import logging
import math
import random
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from convnmt_plugin.corpus.languages import is_language
from convnmt_plugin.corpus.pairs import counted, tidy
from convnmt_plugin.preparation.resume import held, whole_lines
from convnmt_plugin.preparation.splits import open_text
from convnmt_plugin.preparation.teachers.hugging_face import HuggingFaceTranslator
from convnmt_plugin.runtime.translator import Translator
from convnmt_plugin.store.model_folder import CONFIG, require_model_folder
from convnmt_plugin.system import clock, progress
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import read_json
from convnmt_plugin.system.workers import allowed_cores, chunks_of
from convnmt_plugin.text.normalization import base_language

HUB_NAME = re.compile(r"\w[-\w.]*(/\w[-\w.]*)?", re.ASCII).fullmatch
MODEL_FILES = (".json", ".safetensors", ".bin", ".spm", ".model")
BLOCK = 256  # sentences for each core, between two looks at the clock
log = logging.getLogger(__name__)


def digest_of(path: Path) -> str:
    """Give the SHA-256 of a file."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def identity_of(model: Path, flag: str) -> str:
    """Give a text that changes when the teacher does. A folder counts by its content, so it may move."""
    if not _is_hugging_face(model, flag):
        require_model_folder(model)
        return digest_of(model / CONFIG)
    if not model.is_dir():
        return model.as_posix()
    files = sorted(path for path in model.iterdir() if path.suffix in MODEL_FILES and path.is_file())
    return hashlib.sha256(" ".join(map(digest_of, files)).encode()).hexdigest()


class Teacher:
    """A teacher translates from the first of its `languages` into the second, and keeps the results in `labels`."""

    def __init__(self, model: Path, flag: str, languages: tuple[str, str], labels: Path) -> None:
        """Refuse a `model` that cannot do that. Messages call it by the `flag` that named it."""
        self._model = model
        self._flag = flag
        self._languages = languages
        key = hashlib.sha256(identity_of(model, flag).encode()).hexdigest()[:12]
        self._kept = labels / f"{key}.{'-'.join(languages)}.tsv"
        if not self._kept.exists():  # If it has translated before, it may never have to be loaded.
            self._translate  # noqa: B018

    def translations(self, sentences: Iterable[str], seed: int = 0, deadline: float = math.inf) -> dict[str, str]:
        """Give the translation of each tidy sentence that there is time for. They are taken in a random order.

        A translation is empty where the teacher could not write it.
        """
        wanted = dict.fromkeys(sentences)
        self._kept.parent.mkdir(parents=True, exist_ok=True)
        with held(self._kept.parent, self._kept.parent):
            whole_lines(self._kept)
            with open_text(self._kept) as file:
                rows = (line[:-1].partition("\t") for line in file)
                found = {source: translation for source, _, translation in rows if source in wanted}
            missing = [sentence for sentence in wanted if sentence not in found]
            if missing:
                earlier = f", and has done {len(found):,} before" if found else ""
                log.info("%s is translating %s%s.", self._model, counted(len(missing), "sentence"), earlier)
                random.Random(seed).shuffle(missing)
                self._add(missing, found, deadline)
        return found

    def _add(self, missing: list[str], found: dict[str, str], deadline: float) -> None:
        started = clock.now()
        done = 0
        with open_text(self._kept, "a") as file:
            for block in chunks_of(missing, BLOCK * allowed_cores()):
                translations = dict(zip(block, map(tidy, self._translate(block))))
                file.write("".join(f"{source}\t{translation}\n" for source, translation in translations.items()))
                file.flush()
                found.update(translations)
                done += len(block)
                seconds = max(clock.now() - started, 1e-3)
                share = max(done / len(missing), seconds / max(deadline - started, seconds))
                progress.report(share, f"teacher: {done:,} sentences, {done / seconds:,.0f} a second")
                if started + seconds * (1 + len(block) / done) > deadline:
                    return

    @cached_property
    def _translate(self) -> Callable[[list[str]], list[str]]:
        translator: Translator | HuggingFaceTranslator
        if _is_hugging_face(self._model, self._flag):
            converted = self._kept.with_name(self._kept.name.partition(".")[0] + ".int8")
            translator = HuggingFaceTranslator(self._model, self._flag, self._languages, converted)
        else:
            translator = Translator.load(self._model, threads=allowed_cores())
        for own, asked in zip(translator.languages, self._languages):
            if is_language(own) and is_language(asked) and base_language(own) != base_language(asked):
                job = "this run is" if self._flag == "--teacher" else "back-translation needs"
                raise ConvnmtError(
                    f"{self._flag} {self._model} translates {' to '.join(translator.languages)}, and {job} "
                    f"{' to '.join(self._languages)}. Name a model of that direction, or mend --src and --tgt."
                )
        return translator.translate


def _is_hugging_face(model: Path, flag: str) -> bool:
    """What is no folder counts as a name on the hub, unless it cannot be one or lies in a folder that exists."""
    if model.exists():
        with suppress(ConvnmtError, TypeError):
            return "model_type" in read_json(model / CONFIG)
        return False
    if not HUB_NAME(model.as_posix()) or (len(model.parts) > 1 and model.parent.exists()):
        raise ConvnmtError(f"There is no {model}. {flag} takes a folder, a bundled name or a Hugging Face name.")
    return True

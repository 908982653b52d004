"""A Marian or T5 translator from Hugging Face runs in int8 through CTranslate2. No code of the model's own is run."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from babel import Locale

from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.system.files import atomic_folder
from convnmt_plugin.system.workers import allowed_cores
from convnmt_plugin.text.normalization import base_language

MARIAN, T5 = "marian", ("t5", "mt5")
BATCH_TOKENS = 4096
LONGEST = 512  # tokens that these models take, and give
log = logging.getLogger(__name__)


class HuggingFaceTranslator:
    """This translator searches greedily. Its `languages` are those that the model states, or else the asked ones."""

    def __init__(self, model: Path, flag: str, languages: tuple[str, str], converted: Path) -> None:
        """Open a folder or a name on the hub. The weights go to the folder `converted` when they are first needed."""
        self._name = str(model) if model.is_dir() else model.as_posix()
        self._given = f"{flag} {self._name}"
        self._converted = converted
        try:
            import ctranslate2  # noqa: F401
            import sentencepiece  # noqa: F401
            import transformers
        except ImportError as error:
            raise ConvnmtError(
                f"{self._given} is no folder of convnmt's. A Hugging Face translator needs the extra `distil`: "
                "pip install ctranslate2 sentencepiece transformers"
            ) from error
        transformers.logging.set_verbosity_error()  # Its warnings are for programmers.
        with self._naming_the_model():
            config = transformers.PretrainedConfig.get_config_dict(self._name)[0]
        kind = config.get("model_type")
        if kind != MARIAN and kind not in T5:
            raise ConvnmtError(f"{self._given} is a model of the type {kind}, and no Marian or T5 translator.")
        with self._naming_the_model():
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(self._name, trust_remote_code=False)
        self.languages = languages
        self._prefix = self._marian_prefix() if kind == MARIAN else self._t5_prefix(config)

    def translate(self, texts: list[str]) -> list[str]:
        """Translate each text. Give an empty one where a source is too long, or the model lacks a character for it."""
        tokenizer: Any = self._tokenizer
        encoded = tokenizer([self._prefix + text for text in texts], verbose=False)["input_ids"]
        rows = [row for row, ids in enumerate(encoded) if len(ids) <= LONGEST]
        sources = [tokenizer.convert_ids_to_tokens(encoded[row]) for row in rows]
        results = self._engine.translate_batch(
            sources,
            beam_size=1,
            max_batch_size=BATCH_TOKENS,
            batch_type="tokens",
            max_decoding_length=min(LONGEST - 1, 3 * max(map(len, sources), default=0) + 10),
        )
        translations = [""] * len(texts)
        for row, result in zip(rows, results):
            tokens = result.hypotheses[0]
            if tokenizer.unk_token not in tokens:
                translations[row] = tokenizer.decode(tokenizer.convert_tokens_to_ids(tokens), skip_special_tokens=True)
        return translations

    @cached_property
    def _engine(self) -> Any:
        import ctranslate2

        if not self._converted.exists():
            log.info("Converting %s to int8, in %s.", self._name, self._converted)
            converter = ctranslate2.converters.TransformersConverter(self._name, trust_remote_code=False)
            with atomic_folder(self._converted) as draft, self._naming_the_model():
                converter.convert(str(draft), quantization="int8", force=True)
        cores = allowed_cores()
        return ctranslate2.Translator(str(self._converted), compute_type="int8", inter_threads=cores, intra_threads=1)

    def _marian_prefix(self) -> str:
        """A model of several target languages is told which to write by a token such as >>fra<<."""
        source, target = self.languages
        own_source = self._tokenizer.source_lang or source
        codes = [token[2:-2] for token in self._tokenizer.get_vocab() if token[:2] + token[-2:] == ">><<"]
        if not codes:
            self.languages = own_source, self._tokenizer.target_lang or target
            return ""
        fitting = [code for code in codes if base_language(code) == base_language(target)]
        if not fitting:
            raise ConvnmtError(f"{self._given} does not translate into {target}. Mend --src and --tgt.")
        self.languages = own_source, target
        best = min(fitting, key=lambda code: (code.lower() != target.lower(), len(code), code))
        return f">>{best}<< "

    def _t5_prefix(self, config: dict[str, Any]) -> str:
        """T5 is told its task in words. A model that lists its directions knows no others."""
        source, target = map(base_language, self.languages)
        tasks = config.get("task_specific_params") or {}
        directions = [task.removeprefix("translation_") for task in tasks if task.startswith("translation_")]
        if f"{source}_to_{target}" in directions:
            return tasks[f"translation_{source}_to_{target}"].get("prefix", "")
        if directions:
            known = ", ".join(direction.replace("_", " ") for direction in directions)
            raise ConvnmtError(f"{self._given} translates {known}, and not {source} to {target}.")
        names = Locale("en").languages
        return f"translate {names.get(source, source)} to {names.get(target, target)}: "

    @contextmanager
    def _naming_the_model(self) -> Iterator[None]:
        """Each library that reads a part of a model has errors of its own, with no class in common."""
        try:
            yield
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:300] or type(error).__name__
            finding = f"{self._given} is no model folder, and no Hugging Face translator that opens"
            raise ConvnmtError(f"{finding}: {cause}") from error

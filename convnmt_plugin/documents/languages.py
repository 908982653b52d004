"""A catalogue states its languages, and is filled only by a model for those."""

from collections.abc import Iterable

from babel import Locale
from babel.core import get_global

from convnmt_plugin.corpus.languages import identify, is_named, preference
from convnmt_plugin.documents.job import Job
from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.normalization import base_language


def is_other_language(stated: str, models: str) -> bool:
    """Tell whether a file's language is not the model's. A model whose sides have names such as "tgt" fits any."""
    stated = stated.partition("@")[0]
    if not stated or base_language(models) not in Locale("en").languages:
        return False
    is_same = base_language(stated) == base_language(models) or is_named(stated, models, models)
    return not is_same or len({_script(stated), _script(models)} - {""}) > 1


def _script(code: str) -> str:
    """Give the script that a code names or its region implies, as Hant for zh_TW, or nothing for a bare language."""
    _, *subtags = code.replace("-", "_").split("_")
    if not subtags:
        return ""
    if len(subtags[0]) == 4:
        return subtags[0].title()
    likely = get_global("likely_subtags")
    full = likely.get(f"{base_language(code)}_{subtags[0].upper()}") or likely.get(base_language(code), "_")
    return full.split("_")[1]


def misfit(job: Job, source: str, target: str, texts: Iterable[str]) -> str:
    """Say how a catalogue's stated languages differ from the model's, if they do.

    Many tools call every source English, so a source whose texts are in the model's language passes.
    """
    if job.any_language:
        return ""
    if is_other_language(target, job.languages[1]):
        return f"its target language is {target}, but the model's is {job.languages[1]}"
    if is_other_language(source, job.languages[0]) and preference(identify(texts), job.languages[0]) < 0:
        return f"its source language is {source}, but the model's is {job.languages[0]}"
    return ""


def refusal(job: Job, reason: str) -> ConvnmtError:
    """Make the error for a catalogue that the model does not fit."""
    return ConvnmtError(f"{job.name} is not filled: {reason}. Choose another --model, or pass --any-language.")

"""A user's glossary and translation memory are read from a mapping or from a file."""

import logging
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from convnmt_plugin.system.errors import ConvnmtError
from convnmt_plugin.text.glossary import Glossary
from convnmt_plugin.text.normalization import plain

Lookup = Mapping[str, str] | str | os.PathLike[str] | None
log = logging.getLogger(__name__)


def glossary_of(terms: Lookup, languages: tuple[str, str]) -> Glossary | None:
    """Read a glossary. Give None if it has no terms."""
    entries = terms_of(terms, languages)
    return Glossary(entries) if entries else None


def terms_of(terms: Lookup, languages: tuple[str, str]) -> dict[str, str]:
    """Read the terms of a glossary, each with its translation."""
    return dict(_entries(terms, languages, in_order=True))


def memory_of(pairs: Lookup, languages: tuple[str, str]) -> dict[str, str]:
    """Read a translation memory. Of two translations of one text, the later wins."""
    return {plain(source): " ".join(target.split()) for source, target in _entries(pairs, languages, in_order=False)}


def _entries(lookup: Lookup, languages: tuple[str, str], in_order: bool) -> Iterator[tuple[str, str]]:
    if lookup is None or isinstance(lookup, Mapping):
        for source, target in (lookup or {}).items():
            if not (isinstance(source, str) and isinstance(target, str) and plain(source) and target.strip()):
                raise ConvnmtError(f"The entry {source!r}: {target!r} needs a text on both sides.")
            yield source, target
        return
    from convnmt_plugin.corpus.pairs import Reading
    from convnmt_plugin.corpus.reader import read_corpus

    unusable = []
    for pair in read_corpus([Path(lookup)], Reading(*languages, in_order=in_order)):
        if pair.flaw or not (plain(pair.source) and pair.target):
            unusable.append(f"{pair.place} ({pair.flaw or 'one side is empty'})")
        else:
            yield pair.source, pair.target
    if unusable:
        log.warning("Not used: %d entries, first %s.", len(unusable), unusable[0])

"""These fixtures translate documents with a fixed model, or with stand-ins whose output is known."""

import re
from pathlib import Path

import pytest
from fixed_model import FRENCH

from convnmt_plugin import Result, Translator
from convnmt_plugin.documents.dispatch import translate_document


def capitals(text):
    """Write the words in capitals, and leave the placeholders alone."""
    return re.sub(r"</?g\d+>|<x\d+/>|\{x\d+\}|(\w)", lambda found: found[0].upper() if found[1] else found[0], text)


@pytest.fixture(scope="session")
def french():
    return Translator.load(FRENCH, threads=1)


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).with_name("cases")


@pytest.fixture(scope="session")
def translated():
    """Give a function that translates a document's content with `change`, which takes and gives one text."""

    def translate(name, content, change=capitals, languages=("fr", "en"), **options):
        content = content if isinstance(content, bytes) else content.encode()
        return translate_document(
            content, name, lambda texts: [Result(change(text), -1.0) for text in texts], languages, **options
        )

    return translate


@pytest.fixture(scope="session")
def asked(translated):
    """Give a function that lists the texts that the translator is asked for."""

    def texts_of(name, content, **options):
        texts = []
        translated(name, content, lambda text: texts.append(text) or text, **options)
        return texts

    return texts_of

"""Servers run in a thread of the test, on a free loopback port, and are called over real sockets."""

import http.client
import json
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pytest
from fixed_model import FRENCH
from helpers import ROOT

from convnmt_plugin.server.access import Access
from convnmt_plugin.server.app import create_app
from convnmt_plugin.server.limits import Limits
from convnmt_plugin.server.models import Models, ServedTranslator, load_models
from convnmt_plugin.server.running import Server, bind, url_of

PATIENCE = 120  # seconds, after which a test that would hang fails


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client(NamedTuple):
    url: str
    server: Server

    def connect(self):
        return http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=PATIENCE)

    def send(self, method, path, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def post(self, path, headers=None, **fields):
        return self.send("POST", path, json.dumps(fields), {"Content-Type": "application/json", **(headers or {})})

    def translate(self, q, headers=None, **fields):
        return self.post("/translate", headers, q=q, **{"source": "fr", "target": "en", **fields})


@dataclass(frozen=True)
class ScriptedTranslator(ServedTranslator):
    """The real translator, except that a text with HOLD waits for `release`, and one with FAIL raises an error."""

    holding: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)

    def results(self, texts):
        if any("HOLD" in text for text in texts):
            self.holding.set()
            assert self.release.wait(PATIENCE)
        if any("FAIL" in text for text in texts):
            raise KeyError(texts)
        return super().results(texts)


@contextmanager
def running(models, access, limits):
    server = Server(create_app(models, access, limits, threads=1))
    with bind("127.0.0.1", 0) as listener:
        listener.listen()
        client = Client(url_of(listener), server)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield client
        finally:
            server.should_exit = True
            thread.join(PATIENCE)


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")


@pytest.fixture(scope="session")
def bundled():
    """A fixed French model, whose words tests may expect, and the default sentence encoder."""
    return load_models([FRENCH, Path("similarity-en")], threads=1, beam=5)


@pytest.fixture(scope="session")
def translator(bundled):
    return bundled.translators["fr", "en"].translator


@pytest.fixture(scope="session")
def tiny():
    """A translator from English to a made-up German."""
    return load_models([ROOT / "tests/samples/1/run/model"], threads=1, beam=5).translators["en", "de"]


@pytest.fixture(scope="module")
def client(bundled, translator):
    """A server with the default settings, whose only translator is the one from French to English."""
    with running(
        Models({("fr", "en"): ServedTranslator(translator, 5)}, bundled.encoders), Access(), Limits(fetch_seconds=0)
    ) as own:
        yield own


@pytest.fixture
def scripted(translator, serve):
    served = ScriptedTranslator(translator, 5)
    yield served
    served.release.set()


@pytest.fixture
def serve(bundled):
    """Start servers with other translators, access rules or limits."""

    def start(translators=None, access=None, **limits):
        models = Models(translators or bundled.translators, bundled.encoders)
        return stack.enter_context(running(models, access or Access(), Limits(**{"fetch_seconds": 0, **limits})))

    with ExitStack() as stack:
        yield start

"""For the tests that need a Hindsight. Those that take `server` run against the stand-in, and against a real one."""

import os

import pytest

from reflect import KnowledgeBase
from reflect.state import watcher_client
from tests.hindsight.real_server import KEY, real_server
from tests.hindsight.stand_in import StandIn
from tests.support.postgres import reserved_port


def point_at(server, monkeypatch):
    monkeypatch.setenv("REFLECT_HINDSIGHT_URL", server.url)
    monkeypatch.setenv("REFLECT_HINDSIGHT_TIMEOUT", "120")
    monkeypatch.setenv("REFLECT_WRITER", os.urandom(4).hex())  # A bank of its own.
    monkeypatch.setenv("HINDSIGHT_API_KEY", KEY)
    return server


@pytest.fixture(scope="session")
def real():
    with real_server() as started:
        yield started


@pytest.fixture
def stand_in(home, monkeypatch):
    with reserved_port() as port:
        yield point_at(started := StandIn(port), monkeypatch)
        started.kill()


@pytest.fixture(params=["stand_in", pytest.param("real", marks=pytest.mark.hindsight)])
def server(request, home, monkeypatch):
    return point_at(request.getfixturevalue(request.param), monkeypatch)


@pytest.fixture
def workers(monkeypatch):
    """The background commands that were asked for. They do not start, so the test decides when things are sent."""
    started = []
    monkeypatch.setattr(watcher_client, "detach", lambda *arguments: started.append(arguments))
    return started


@pytest.fixture
def open_kb(no_vectors, workers, monkeypatch):
    """Opens the personal knowledge base in a mode, which commands then have too."""
    opened = []

    def in_mode(mode, path=None):
        monkeypatch.setenv("REFLECT_HINDSIGHT_MODE", mode)
        opened.append(kb := KnowledgeBase(path))
        kb.init()
        return kb

    yield in_mode
    for kb in opened:
        kb.close()

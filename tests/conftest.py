import os
from pathlib import Path

import pytest

# Models are shared between tests, and fetched once. Everything else lives in a scratch home.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
HOST_HOMES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "HERMES_HOME")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch HOME and REFLECT_HOME, with nothing of the developer's own in the environment."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        inherited = name.startswith(("REFLECT_", "XDG_", "ANTHROPIC_", "OPENAI_", "CLAUDE", "GEMINI_", "CODEX_"))
        if inherited or name in HOST_HOMES or (name.startswith("GIT_") and not name.startswith("GIT_SSL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("REFLECT_HOME", str(folder / ".reflect"))
    monkeypatch.setenv("REFLECT_WATCH", "off")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def kb(home):
    """The personal knowledge base, with the real embedding model."""
    from reflect import KnowledgeBase

    with KnowledgeBase() as opened:
        opened.init()
        yield opened


@pytest.fixture
def no_vectors(monkeypatch):
    """For tests that are not about vectors. List it before `kb`."""
    monkeypatch.setenv("REFLECT_EMBEDDING_PROVIDER", "none")

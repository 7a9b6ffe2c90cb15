import gc
import os
import shutil
import tempfile
import time
from pathlib import Path

import pytest

# Models are shared between tests, and fetched once. Everything else lives in a scratch home.
os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
HOST_HOMES = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "HERMES_HOME")
# The workers fill the cores already. OpenBLAS's own threads would only spin, in every process that imports numpy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
IN_MEMORY = "/dev/shm"


def pytest_configure():
    """Scratch files go to memory where there is room, since every write of a note waits for the disk."""
    roomy = os.access(IN_MEMORY, os.W_OK) and shutil.disk_usage(IN_MEMORY).free > 8 * 2**30
    if roomy and not os.statvfs(IN_MEMORY).f_flag & os.ST_NOEXEC:
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", IN_MEMORY)
    gc.set_threshold(20_000)


def pytest_collection_finish():
    gc.freeze()  # All that was imported stays to the end, so the collector need not scan it.


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("h")


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """A scratch HOME and REFLECT_HOME, with nothing of the developer's own in the environment."""
    folder = Path(tempfile.mkdtemp(prefix="home", dir=homes))
    for name in list(os.environ):
        inherited = name.startswith(("REFLECT_", "XDG_", "ANTHROPIC_", "OPENAI_", "CLAUDE", "GEMINI_", "CODEX_"))
        if inherited or name in HOST_HOMES or (name.startswith("GIT_") and not name.startswith("GIT_SSL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("REFLECT_HOME", str(folder / ".reflect"))
    monkeypatch.setenv("REFLECT_WATCH", "off")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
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

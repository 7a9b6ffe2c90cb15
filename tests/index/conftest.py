import pytest

from reflect import KnowledgeBase
from tests.support.postgres import postgres_url  # noqa: F401


@pytest.fixture(autouse=True)
def still_clock(home, monkeypatch):
    """Scores fade with a note's age, and these tests compare them."""
    monkeypatch.setenv("REFLECT_NOW", "2026-06-01")


@pytest.fixture(params=["whoosh", "tantivy", pytest.param("postgres", marks=pytest.mark.services)])
def engine(request, home, monkeypatch):
    """The personal knowledge base on each back end in turn. The same tests must pass on all."""
    if request.param == "postgres":
        monkeypatch.setenv("REFLECT_INDEX_POSTGRES_URL", request.getfixturevalue("postgres_url"))
    else:
        monkeypatch.setenv("REFLECT_INDEX_KEYWORDS", request.param)
    with KnowledgeBase() as kb:
        kb.init()
        yield kb

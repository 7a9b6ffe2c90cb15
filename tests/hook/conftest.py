import pytest

from tests.support.product import repository


@pytest.fixture(autouse=True)
def unhurried(home, monkeypatch):
    """A busy machine must not turn these into timed tests. Those of the deadline set their own."""
    monkeypatch.setenv("REFLECT_HOOK_SECONDS", "60")


@pytest.fixture
def api(tmp_path):
    return repository(tmp_path / "a" / "api", "git@github.com:a/api.git")

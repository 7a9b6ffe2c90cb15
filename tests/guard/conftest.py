import pytest

from tests.guard.scenes import enter_shop


@pytest.fixture
def shop(home, monkeypatch):
    return enter_shop(home, monkeypatch)

import pytest


@pytest.fixture(autouse=True)
def path(tmp_path, monkeypatch):
    """The only folder on PATH, so that no agent on this machine can be reached."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))
    return folder


@pytest.fixture
def schema():
    return {
        "type": "object",
        "properties": {"lesson": {"type": "string"}},
        "required": ["lesson"],
        "additionalProperties": False,
    }

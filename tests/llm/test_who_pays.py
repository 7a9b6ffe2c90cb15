"""What the offer says of who pays. What Claude Code and Codex say of their logins is tested in tests/real_hosts."""

import pytest

from reflect.errors import Unavailable
from reflect.llm import open_llm, who_pays
from tests.support.product import write


def test_an_api_names_its_key_and_any_server_that_is_not_its_own(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "one")
    monkeypatch.setenv("MY_KEY", "another")
    local = "http://127.0.0.1:1/v1"
    assert who_pays("anthropic") == "billed to the key in ANTHROPIC_API_KEY"
    assert who_pays("anthropic", base_url=local) == "on the server at 127.0.0.1, with no key"
    assert who_pays("openai", base_url=local, api_key_env="MY_KEY") == "billed to the key in MY_KEY, at 127.0.0.1"


def test_geminis_settings_outrank_an_exported_key(path, home, monkeypatch):
    (path / "gemini").touch(0o755)
    monkeypatch.setenv("GEMINI_API_KEY", "one")
    assert who_pays("auto") == "billed to your Gemini API key"
    settings = '{"security": {"auth": {\n// "selectedType": "vertex-ai",\n"selectedType": "oauth-personal"}}}'
    write(home / ".gemini/settings.json", settings)
    assert who_pays("auto") == "from your Google account's Gemini plan"


def test_nothing_is_opened_where_somebody_else_would_pay(path, monkeypatch):
    (path / "gemini").touch(0o755)
    monkeypatch.setenv("GOOGLE_GENAI_USE_GCA", "true")
    promised = who_pays("auto")
    assert open_llm("auto", promised=promised).name == "gemini"
    (path / "codex").touch(0o755)
    monkeypatch.setenv("CODEX_API_KEY", "one")
    with pytest.raises(Unavailable, match=f"{promised}, but here they would be billed to the key in CODEX_API_KEY"):
        open_llm("auto", promised=promised)

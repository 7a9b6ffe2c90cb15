"""Who pays, by the real clients' own account of made-up logins. No model is called."""

import base64
import json

import pytest

from reflect.llm import who_pays
from reflect.llm.agents import Agent
from tests.support.clients import BIN, TIMEOUT
from tests.support.product import write

pytestmark = pytest.mark.hosts


def log_in_to_claude(home):
    login = {"accessToken": "made-up", "refreshToken": "made-up", "expiresAt": 4102444800000}
    login |= {"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}
    write(home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))


def claude_login_of_a_call(folder):
    run = Agent("claude", str(BIN / "claude"), "", TIMEOUT).run(["auth", "status"], folder, "")
    return json.loads(run.stdout)["authMethod"]


def test_a_claude_plan_is_used_before_an_exported_key(home, tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_BASE_URL")
    assert (who_pays("claude"), claude_login_of_a_call(tmp_path)) == (
        "billed to the key in ANTHROPIC_API_KEY",
        "api_key",
    )
    log_in_to_claude(home)
    assert (who_pays("claude"), claude_login_of_a_call(tmp_path)) == ("from your Claude plan", "claude.ai")
    write(home / ".claude/settings.json", json.dumps({"apiKeyHelper": "echo made-up"}))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    assert who_pays("claude") == "billed to Claude Code's API key"


def test_a_gateway_keeps_its_key_and_is_never_given_the_plans_login(home, tmp_path):
    log_in_to_claude(home)
    assert who_pays("claude") == "billed to the key in ANTHROPIC_API_KEY, at 127.0.0.1"
    assert claude_login_of_a_call(tmp_path) == "api_key"


def test_a_chatgpt_plan_is_used_before_an_exported_key(home, monkeypatch):
    assert who_pays("codex") == "billed to the key in MOCK_API_KEY"
    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace('model_provider = "mock"\n', ""))
    monkeypatch.setenv("CODEX_API_KEY", "made-up")
    assert who_pays("codex") == "billed to the key in CODEX_API_KEY"
    claims = base64.urlsafe_b64encode(b'{"email": "dev@example.com"}').decode().rstrip("=")
    tokens = {"id_token": f"e30.{claims}.e30", "access_token": "made-up", "refresh_token": "made-up"}
    write(home / ".codex/auth.json", json.dumps({"tokens": tokens, "last_refresh": "2100-01-01T00:00:00Z"}))
    assert who_pays("codex") == "from your ChatGPT plan"
    monkeypatch.delenv("CODEX_API_KEY")
    write(home / ".codex/auth.json", json.dumps({"OPENAI_API_KEY": "made-up-key-of-some-length"}))
    assert who_pays("codex") == "billed to Codex's API key"

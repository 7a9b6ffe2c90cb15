"""Whose money an agent's call spends. A plan is used before a key that merely happens to be exported."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from reflect.llm.asking import dig
from reflect.text.decoding import searchable_text

CLAUDE_PLAN = "from your Claude plan"
CHATGPT_PLAN = "from your ChatGPT plan"
_STATUS_SECONDS = 30
_CLOUDS = {"bedrock": "Amazon Bedrock", "vertex": "Google Cloud", "foundry": "Microsoft Foundry"}


def payer(agent: str, program: str) -> str:
    """Who pays for a call that is made without the `withheld_keys`."""
    return _PAYERS[agent](program, withheld_keys(agent, program))


def withheld_keys(agent: str, program: str) -> Sequence[str]:
    """The variables to keep from the agent, because it would bill them although the person has a plan."""
    if agent not in _OUTRANK_A_PLAN:
        return ()
    plan, variables = _OUTRANK_A_PLAN[agent]
    exported = [name for name in variables if os.environ.get(name)]
    return exported if exported and _PAYERS[agent](program, exported) == plan else ()


def _claude(program: str, withheld: Sequence[str]) -> str:
    status: Any = None
    with contextlib.suppress(ValueError):
        status = json.loads(_status(program, ["auth", "status"], withheld).stdout)
    provider, method = dig(status, "apiProvider"), dig(status, "authMethod")
    if provider not in (None, "firstParty"):
        return f"billed to your {_CLOUDS.get(provider, provider)} account"
    settings = _text(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "settings.json")
    variables = {name: value for name, value in os.environ.items() if name not in withheld}
    with contextlib.suppress(ValueError, TypeError):
        variables |= dig(json.loads(settings), "env") or {}
    gateway = urlsplit(str(variables.get("ANTHROPIC_BASE_URL", ""))).hostname
    where = "" if gateway in (None, "api.anthropic.com") else f", at {gateway}"
    for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"):
        if variables.get(name):
            return f"billed to the key in {name}{where}"
    if dig(status, "apiKeySource"):
        return f"billed to Claude Code's API key{where}"
    if method in ("claude.ai", "oauth_token"):
        return CLAUDE_PLAN + where
    return f"from the account that Claude Code logs in to{where}"


def _codex(program: str, withheld: Sequence[str]) -> str:
    config: dict[str, Any] = {}
    with contextlib.suppress(ValueError):
        config = tomllib.loads(_text(Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"))
    provider = dig(config, "profiles", str(config.get("profile")), "model_provider") or config.get("model_provider")
    if provider not in (None, "openai"):
        if variable := dig(config, "model_providers", str(provider), "env_key"):
            return f"billed to the key in {variable}"
        return f"from Codex's model provider {provider}"
    if os.environ.get("CODEX_API_KEY") and "CODEX_API_KEY" not in withheld:
        return "billed to the key in CODEX_API_KEY"
    status = _status(program, ["login", "status"], withheld)
    said = "" if status.returncode else status.stdout + status.stderr
    if "API key" in said:
        return "billed to Codex's API key"
    return CHATGPT_PLAN if "ChatGPT" in said else "from the account that Codex logs in to"


def _gemini(program: str, withheld: Sequence[str]) -> str:
    """It has no command that says. The way to log in that its settings name outranks any variable."""
    settings = _text(Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "settings.json")
    chosen = re.search(r'^(?!\s*//).*"selectedType"\s*:\s*"([\w-]+)"', settings, re.MULTILINE)
    implied = (method for variable, method in _GEMINI_VARIABLES.items() if os.environ.get(variable, "false") != "false")
    method = chosen[1] if chosen else next(implied, "")
    return _GEMINI_PAYERS.get(method, "from the account that Gemini CLI logs in to")


def _status(program: str, arguments: list[str], withheld: Sequence[str]) -> subprocess.CompletedProcess[str]:
    """Asks the agent about its login, which calls no model. An empty folder keeps a project's settings out of it."""
    variables = {name: value for name, value in os.environ.items() if name not in withheld}
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            return subprocess.run(
                [os.path.abspath(program), *arguments],
                cwd=folder,
                env={**variables, "REFLECT_INNER": "1"},
                input="",
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_STATUS_SECONDS,
                check=False,
            )
    except (OSError, subprocess.TimeoutExpired):
        return subprocess.CompletedProcess(arguments, 1, "", "")


def _text(file: Path) -> str:
    try:
        return searchable_text(file.read_bytes())
    except OSError:
        return ""


_GEMINI_VARIABLES = {
    "GOOGLE_GENAI_USE_GCA": "oauth-personal",
    "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai",
    "GEMINI_API_KEY": "gemini-api-key",
}
_GEMINI_PAYERS = {
    "oauth-personal": "from your Google account's Gemini plan",
    "vertex-ai": "billed to your Google Cloud account",
    "gemini-api-key": "billed to your Gemini API key",
}
_OUTRANK_A_PLAN = {
    "claude": (CLAUDE_PLAN, ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")),
    "codex": (CHATGPT_PLAN, ("CODEX_API_KEY",)),
}
_PAYERS: dict[str, Callable[[str, Sequence[str]], str]] = {"claude": _claude, "codex": _codex, "gemini": _gemini}

"""Codex's settings. It approves each hook by its place in the file and its hash, so neither may move."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from reflect.hosts.wiring.command import Launcher
from reflect.hosts.wiring.host import Approval, Files, Hook, Host, folder_from, shared_skills
from reflect.hosts.wiring.settings_file import SettingsFile

LONGEST_SESSION_END = 3


class Codex(Host):
    name = "codex"
    programs = ("codex",)
    events: ClassVar[Mapping[str, str | None]] = {
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": None,
        "Stop": None,
        "PreCompact": None,
        "SessionEnd": None,
    }
    outdated_matchers: ClassVar[Mapping[str, str]] = {"PreToolUse": "Bash|apply_patch"}
    servers_key = "mcp_servers"

    def home(self) -> Path:
        return folder_from("CODEX_HOME", Path.home() / ".codex")

    def files(self, project: Path | None) -> Files:
        folder = project / ".codex" if project else self.home()
        return Files(folder / "hooks.json", folder / "config.toml", shared_skills(project))

    def handler(self, event: str, launcher: Launcher) -> dict[str, object]:
        return super().handler(event, launcher) | ({"timeout": LONGEST_SESSION_END} if event == "SessionEnd" else {})

    def notes(self, project: Path | None) -> list[str]:
        trust = ["Codex reads a project's hooks and MCP servers only once you trust its folder."] if project else []
        return ["Start `codex` and approve the hooks when it asks. Until then it skips them without a word.", *trust]

    def approval(self, hooks: Sequence[Hook], project: Path | None) -> Approval:
        config = SettingsFile.read(self.home() / "config.toml")
        for hook in hooks:
            event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
            paths = {hook.path, hook.path.parent.resolve() / hook.path.name, hook.path.resolve()}
            states = [config.get("hooks", "state", f"{path}:{event}:{hook.keys[2]}:{hook.keys[4]}") for path in paths]
            enabled = [state for state in states if isinstance(state, dict) and state.get("enabled", True)]
            if _trust_hash(event, hook) not in [state.get("trusted_hash") for state in enabled]:
                return "no"
        if project and any(hook.path.parent != self.home() for hook in hooks):
            levels = [config.get("projects", str(folder), "trust_level") for folder in (project, project.resolve())]
            return "yes" if "trusted" in levels else "no"
        return "yes"

    def obstacles(self, settings: SettingsFile) -> list[str]:
        unknown = sorted(settings.data.keys() - {"hooks", "description"})
        return [f"the key {key!r} makes Codex ignore the whole file" for key in unknown]


def _trust_hash(event: str, hook: Hook) -> str:
    """Only ever compared with the one that Codex saved: approving is the person's decision."""
    identity = {"event_name": event, "hooks": [{"async": False, **hook.handler}]}
    identity |= {"matcher": hook.matcher} if hook.matcher else {}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"

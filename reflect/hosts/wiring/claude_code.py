"""Claude Code's settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from reflect.hosts.wiring.formats.json_text import BYTE_ORDER_MARK
from reflect.hosts.wiring.host import Approval, Files, Hook, Host, folder_from
from reflect.hosts.wiring.settings_file import SettingsFile

_ACTING_TOOLS = "Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit"


class ClaudeCode(Host):
    name = "claude-code"
    programs = ("claude",)
    events: ClassVar[Mapping[str, str | None]] = {
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": None,
        "PostToolUse": _ACTING_TOOLS,
        "PostToolUseFailure": _ACTING_TOOLS,
        "Stop": None,
        "PreCompact": None,
        "SessionEnd": None,
    }
    outdated_matchers: ClassVar[Mapping[str, str]] = {"PreToolUse": _ACTING_TOOLS}
    server_fields: ClassVar[Mapping[str, object]] = {"type": "stdio"}
    tolerates = (BYTE_ORDER_MARK,)

    def home(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")

    def files(self, project: Path | None) -> Files:
        if project:
            # The local file, because the command's path is true only on this machine.
            return Files(project / ".claude/settings.local.json", project / ".mcp.json", project / ".claude/skills")
        return Files(self.home() / "settings.json", self._state_file(), self.home() / "skills")

    def notes(self, project: Path | None) -> list[str]:
        approve = ["Claude Code asks you to approve the MCP server in .mcp.json."] if project else []
        return [
            "Claude Code runs hooks only in folders that you trust, and asks before it calls an MCP tool.",
            *approve,
        ]

    def approval(self, hooks: Sequence[Hook], project: Path | None) -> Approval:
        if project is None:
            return "unknown"
        state = SettingsFile.read(self._state_file())
        folders = (project.resolve(), *project.resolve().parents)
        return "yes" if any(state.get("projects", f.as_posix(), "hasTrustDialogAccepted") for f in folders) else "no"

    def obstacles(self, settings: SettingsFile) -> list[str]:
        return ["disableAllHooks is on"] if settings.get("disableAllHooks") else []

    def _state_file(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"

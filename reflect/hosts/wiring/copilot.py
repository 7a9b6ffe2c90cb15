"""GitHub Copilot CLI's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from reflect.hosts.wiring.command import Launcher
from reflect.hosts.wiring.host import Files, Host, folder_from, shared_skills


class Copilot(Host):
    name = "copilot"
    programs = ("copilot",)
    events: ClassVar[Mapping[str, str | None]] = {
        "sessionStart": None,
        "userPromptTransformed": None,  # What userPromptSubmitted prints is dropped.
        "preToolUse": None,
        "postToolUse": None,  # Copilot takes no warning before a tool.
        "agentStop": None,
        "preCompact": None,
        "sessionEnd": None,
    }
    grouped = False
    command_key = "bash"
    header: ClassVar[Mapping[str, object]] = {"version": 1}
    server_fields: ClassVar[Mapping[str, object]] = {"type": "local", "tools": ["*"]}

    def home(self) -> Path:
        return folder_from("COPILOT_HOME", Path.home() / ".copilot")

    def files(self, project: Path | None) -> Files:
        if project:
            return Files(project / ".github/hooks/reflect.json", None, project / ".github/skills")
        return Files(self.home() / "hooks/reflect.json", self.home() / "mcp-config.json", shared_skills(None))

    def handler(self, event: str, launcher: Launcher) -> dict[str, object]:
        return {"type": "command", "bash": self.shell_command(launcher, "--event", event), "timeoutSec": self.timeout}

    def notes(self, project: Path | None) -> list[str]:
        return ["Copilot CLI gets the MCP server only from an install for your user."] if project else []

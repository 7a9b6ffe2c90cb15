"""Cursor's settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from reflect.hosts.wiring.command import Launcher
from reflect.hosts.wiring.formats.json_text import COMMENTS
from reflect.hosts.wiring.host import Files, Host, shared_skills


class Cursor(Host):
    name = "cursor"
    programs = ("cursor", "cursor-agent")
    # No prompt hook: in Cursor it cannot add context.
    events: ClassVar[Mapping[str, str | None]] = dict.fromkeys(
        ("sessionStart", "preToolUse", "stop", "preCompact", "sessionEnd")
    )
    grouped = False
    header: ClassVar[Mapping[str, object]] = {"version": 1}
    tolerates = (COMMENTS,)

    def home(self) -> Path:
        return Path.home() / ".cursor"

    def files(self, project: Path | None) -> Files:
        folder = project / ".cursor" if project else self.home()
        return Files(folder / "hooks.json", folder / "mcp.json", shared_skills(project))

    def handler(self, event: str, launcher: Launcher) -> dict[str, object]:
        return {"command": self.shell_command(launcher), "timeout": self.timeout}

    def notes(self, project: Path | None) -> list[str]:
        return ["Cursor takes lessons only when a session starts. For more, turn the MCP server on in its settings."]

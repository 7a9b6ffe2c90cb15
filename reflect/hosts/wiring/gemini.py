"""Gemini CLI's settings."""

import os
import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from reflect.hosts.wiring.command import Launcher
from reflect.hosts.wiring.formats.json_text import COMMENTS
from reflect.hosts.wiring.host import Approval, Files, Hook, Host, folder_from, shared_skills
from reflect.hosts.wiring.settings_file import SettingsFile

_GUARDED_TOOLS = "run_shell_command|write_file|replace"


class Gemini(Host):
    name = "gemini"
    programs = ("gemini",)
    events: ClassVar[Mapping[str, str | None]] = {
        "SessionStart": None,
        "BeforeAgent": None,
        "BeforeTool": None,
        "AfterTool": None,
        "AfterAgent": None,
        "SessionEnd": None,
    }
    outdated_matchers: ClassVar[Mapping[str, str]] = dict.fromkeys(("BeforeTool", "AfterTool"), _GUARDED_TOOLS)
    tolerates = (COMMENTS,)

    def home(self) -> Path:
        return folder_from("GEMINI_CLI_HOME", Path.home()) / ".gemini"

    def files(self, project: Path | None) -> Files:
        file = (project / ".gemini" if project else self.home()) / "settings.json"
        return Files(file, file, shared_skills(project or self.home().parent))

    def handler(self, event: str, launcher: Launcher) -> dict[str, object]:
        return super().handler(event, launcher) | {"timeout": self.timeout * 1000}

    def shell_command(self, launcher: Launcher, *arguments: str) -> str:
        if platform.system() == "Windows":  # There it runs hooks in PowerShell, whose version 5 has no `||`.
            return f"{launcher.powershell_hook(self.name, *arguments)}; exit 0"
        return super().shell_command(launcher, *arguments)

    def notes(self, project: Path | None) -> list[str]:
        return [
            "Gemini CLI runs hooks only in folders that you trust.",
            'It hides MCP tools from headless runs unless you add "trust": true to mcpServers.reflect.',
        ]

    def approval(self, hooks: Sequence[Hook], project: Path | None) -> Approval:
        if project is None:
            return "unknown"
        unchecked = SettingsFile.read(self.home() / "settings.json").get("security", "folderTrust", "enabled") is False
        if unchecked or os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true":
            return "yes"
        rules = SettingsFile.read(self.home() / "trustedFolders.json").data
        levels = {Path(path).parent if rule == "TRUST_PARENT" else Path(path): rule for path, rule in rules.items()}
        folders = (project.resolve(), *project.resolve().parents)
        nearest = next((levels[folder] for folder in folders if folder in levels), None)
        return "yes" if nearest in ("TRUST_FOLDER", "TRUST_PARENT") else "no"

    def obstacles(self, settings: SettingsFile) -> list[str]:
        return ["hooksConfig.enabled is false"] if settings.get("hooksConfig", "enabled") is False else []

"""The Hermes agent's settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from reflect.hosts.wiring.command import Launcher
from reflect.hosts.wiring.host import Approval, Files, Hook, Host, folder_from
from reflect.hosts.wiring.settings_file import SettingsFile


class Hermes(Host):
    name = "hermes"
    programs = ("hermes",)
    events: ClassVar[Mapping[str, str | None]] = {
        "on_session_start": None,
        "pre_llm_call": None,
        "pre_tool_call": None,
        "on_session_end": None,
        "on_session_finalize": None,
    }
    outdated_matchers: ClassVar[Mapping[str, str]] = {"pre_tool_call": "terminal|write_file|patch"}
    grouped = False
    servers_key = "mcp_servers"

    def home(self) -> Path:
        return folder_from("HERMES_HOME", Path.home() / ".hermes")

    def files(self, project: Path | None) -> Files:
        config = self.home() / "config.yaml"
        return Files(None, None, None) if project else Files(config, config, self.home() / "skills")

    def handler(self, event: str, launcher: Launcher) -> dict[str, object]:
        # Run without a shell, so there is no `|| true`.
        return {"command": launcher.hook(self.name), "timeout": self.timeout}

    def notes(self, project: Path | None) -> list[str]:
        if project:
            return ["Hermes has no settings for one project, so nothing was wired. Install it for your user."]
        return ["Start `hermes` in a terminal and agree to each hook when it asks."]

    def approval(self, hooks: Sequence[Hook], project: Path | None) -> Approval:
        if SettingsFile.read(self.home() / "config.yaml").get("hooks_auto_accept") is True:
            return "yes"
        entries = SettingsFile.read(self.home() / "shell-hooks-allowlist.json").get("approvals")
        entries = entries if isinstance(entries, list) else []
        agreed = [(entry.get("event"), entry.get("command")) for entry in entries if isinstance(entry, dict)]
        return "yes" if all((hook.event, hook.handler["command"]) in agreed for hook in hooks) else "no"

"""What the installer knows about a host. The defaults are the shape that Claude Code, Codex and Gemini share."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from reflect.hosts.wiring.command import Launcher, hook_program
from reflect.hosts.wiring.formats import Keys
from reflect.hosts.wiring.settings_file import SettingsFile

Approval = Literal["yes", "no", "unknown"]


class Files(NamedTuple):
    """A host's settings at one scope. None where it has no such thing there."""

    hooks: Path | None
    servers: Path | None
    skills: Path | None


class Hook(NamedTuple):
    """One of our hooks, as it stands in a file."""

    path: Path
    event: str
    keys: Keys
    handler: dict[str, Any]
    matcher: str | None
    program: list[str]


class Host(ABC):
    """Where one host keeps its settings, and what our entries in them look like."""

    name: ClassVar[str]
    programs: ClassVar[tuple[str, ...]]
    events: ClassVar[Mapping[str, str | None]]
    """The events to hook, each with its matcher."""
    outdated_matchers: ClassVar[Mapping[str, str]] = {}
    """Those that release 0.1.0 wrote, which `install` widens. Any other is the person's own, and stays."""
    timeout = 5
    """Seconds until the host stops a hook. It ends itself well before; the rest is for a machine under load."""
    grouped = True
    """Handlers sit in groups that carry the matcher, not straight under their event."""
    command_key = "command"
    servers_key = "mcpServers"
    header: ClassVar[Mapping[str, object]] = {}
    """What the hooks file must hold besides hooks."""
    server_fields: ClassVar[Mapping[str, object]] = {}
    tolerates: ClassVar[tuple[str, ...]] = ()
    """The departures from plain JSON that it still reads."""

    @abstractmethod
    def home(self) -> Path:
        """The host's own folder."""

    @abstractmethod
    def files(self, project: Path | None) -> Files:
        """Its settings in `project`, or with None the user's."""

    def handler(self, event: str, launcher: Launcher) -> dict[str, object]:
        """The entry that runs our hook for this event."""
        return {"type": "command", "command": self.shell_command(launcher), "timeout": self.timeout}

    def shell_command(self, launcher: Launcher, *arguments: str) -> str:
        # Some hosts block the prompt or the tool on a failing exit, which a program that was removed would give.
        return f"{launcher.hook(self.name, *arguments)} || true"

    def notes(self, project: Path | None) -> list[str]:
        """What the person must still do or know after an install."""
        return []

    def approval(self, hooks: Sequence[Hook], project: Path | None) -> Approval:
        """Whether the host's own trust files let these hooks run, in `project` if one is given."""
        return "unknown"

    def obstacles(self, settings: SettingsFile) -> list[str]:
        """What in this hooks file keeps the host from running its hooks."""
        return []

    def is_outdated(self, hook: Hook) -> bool:
        """Whether `install` would widen its matcher."""
        return hook.matcher is not None and hook.matcher == self.outdated_matchers.get(hook.event)

    def our_hooks(self, settings: SettingsFile) -> list[Hook]:
        """In the order of the file."""
        events = settings.get("hooks")
        if not isinstance(events, dict):
            return []
        found = []
        for event in events:
            for index, entry in _mappings(events[event]):
                for inner_keys, handler in self._handlers(entry):
                    if program := hook_program(handler.get(self.command_key), self.name):
                        keys = ("hooks", event, index, *inner_keys)
                        found.append(Hook(settings.path, event, keys, handler, entry.get("matcher"), program))
        return found

    def _handlers(self, entry: dict[str, Any]) -> list[tuple[Keys, dict[str, Any]]]:
        if not self.grouped:
            return [((), entry)]
        return [(("hooks", place), handler) for place, handler in _mappings(entry.get("hooks"))]


def folder_from(variable: str, default: Path) -> Path:
    """The folder that an environment variable names, if it is set."""
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def shared_skills(project: Path | None) -> Path:
    """The skills folder that several hosts read."""
    return (project or Path.home()) / ".agents" / "skills"


def _mappings(items: object) -> list[tuple[int, dict[str, Any]]]:
    return [pair for pair in enumerate(items) if isinstance(pair[1], dict)] if isinstance(items, list) else []

"""The hosts that can be wired up."""

import shutil
from pathlib import Path

from reflect.errors import InvalidInput
from reflect.hosts.wiring.claude_code import ClaudeCode
from reflect.hosts.wiring.codex import Codex
from reflect.hosts.wiring.copilot import Copilot
from reflect.hosts.wiring.cursor import Cursor
from reflect.hosts.wiring.gemini import Gemini
from reflect.hosts.wiring.hermes import Hermes
from reflect.hosts.wiring.host import Host

_HOSTS = {host.name: host for host in (ClaudeCode(), Codex(), Gemini(), Copilot(), Cursor(), Hermes())}
HOSTS = tuple(_HOSTS)


def host_named(name: str) -> Host:
    """A host answers to its program's name too, as `claude` for `claude-code`."""
    for host in _HOSTS.values():
        if name.strip().lower() in (host.name, *host.programs):
            return host
    raise InvalidInput(f"there is no host named {name!r}", f"Use one of {', '.join(HOSTS)}.")


def found_hosts() -> list[str]:
    """Those with a settings folder, or a program on PATH."""
    return [name for name, host in _HOSTS.items() if host.home().is_dir() or any(map(shutil.which, host.programs))]


def skill_folders(host: str, project: Path | None) -> list[Path]:
    """Where to write `<name>/SKILL.md` for this host to find it. Several hosts share `.agents/skills`."""
    folder = host_named(host).files(project).skills
    return [folder] if folder else []

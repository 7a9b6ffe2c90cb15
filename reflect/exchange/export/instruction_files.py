"""Which instruction file each host reads."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from reflect.hosts.wiring.registry import host_named

_OF_THE_USER = {
    "claude-code": "CLAUDE.md",
    "codex": "AGENTS.md",
    "gemini": "GEMINI.md",
    "copilot": "copilot-instructions.md",
}
_OF_A_PROJECT = {
    "claude-code": "CLAUDE.md",
    "codex": "AGENTS.md",
    "gemini": "GEMINI.md",
    "copilot": "AGENTS.md",
    "hermes": "AGENTS.md",
    "cursor": ".cursor/rules/reflect.mdc",
}
_CURSOR_HEADER = b"---\ndescription: Lessons from earlier sessions\nalwaysApply: true\n---\n"
_IMPORTS_AGENTS = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?@(?:\.\.?/)?AGENTS\.md\s*$")


class RuleFile(NamedTuple):
    """An instruction file that gets the block."""

    path: Path
    opening: bytes = b""
    """What it starts with if it has to be made."""
    imports_block: bool = False
    """It loads another file that has the block."""


def rule_files(hosts: Sequence[str], project: Path | None) -> list[RuleFile]:
    """The files that these hosts read in a project or, without one, everywhere."""
    if project is None:
        return [RuleFile(host_named(host).home() / _OF_THE_USER[host]) for host in hosts if host in _OF_THE_USER]
    names = dict.fromkeys(_OF_A_PROJECT[host] for host in hosts if host in _OF_A_PROJECT)
    files = [
        RuleFile(project / name, _CURSOR_HEADER if name.endswith(".mdc") else b"")
        for name in names
        if name != "CLAUDE.md"
    ]
    if "CLAUDE.md" in names:
        files.append(_for_claude(project, "AGENTS.md" in names))
    return files


def _for_claude(project: Path, agents_gets_block: bool) -> RuleFile:
    for path in (project / "CLAUDE.md", project / ".claude/CLAUDE.md"):
        if path.is_file():
            return RuleFile(path, imports_block=agents_gets_block and bool(_IMPORTS_AGENTS.search(path.read_bytes())))
    # A bare CLAUDE.md would switch AGENTS.md off for Claude Code.
    beside_agents = agents_gets_block or (project / "AGENTS.md").exists()
    return RuleFile(project / "CLAUDE.md", b"@AGENTS.md\n" if beside_agents else b"", agents_gets_block)


def hosts_in_use(project: Path) -> list[str]:
    """The hosts whose files the project has already."""
    signs = {"claude-code": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md", "cursor": ".cursor"}
    return [host for host, name in signs.items() if (project / name).exists()]

"""Where each host keeps its memory and its instructions. A new host is one entry in `SOURCES`."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from reflect.hosts.wiring.host import folder_from
from reflect.hosts.wiring.registry import host_named
from reflect.store.projects.identity import Project


class Place(NamedTuple):
    """The files that match a glob in a folder."""

    folder: Path
    pattern: str
    by: str
    """`agent` for what an agent wrote, `person` for the user's own instructions, `reflect` for a repository's."""
    of_project: bool = False


def _rules(project: Project | None, *patterns: str) -> list[Place]:
    return [Place(Path(project.root), pattern, "reflect", True) for pattern in patterns] if project else []


def _claude_code(project: Project | None) -> Iterator[Place]:
    home = host_named("claude-code").home()
    yield from (Place(home, "CLAUDE.md", "person"), Place(home, "rules/**/*.md", "person"))
    for root in _checkouts(project):
        yield Place(home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", root) / "memory", "**/*.md", "agent", True)
    yield from _rules(project, "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules/**/*.md")


def _codex(project: Project | None) -> Iterator[Place]:
    home = host_named("codex").home()
    yield from (Place(home, "AGENTS.md", "person"), *_rules(project, "AGENTS.md", "AGENTS.override.md"))
    yield from (Place(home, f"memories*/{name}.md", "agent") for name in ("MEMORY", "memory_summary"))


def _gemini(project: Project | None) -> Iterator[Place]:
    home = host_named("gemini").home()
    yield from (Place(home, "GEMINI.md", "person"), *_rules(project, "GEMINI.md"))
    try:
        names = dict(json.loads((home / "projects.json").read_bytes())["projects"])
    except (OSError, ValueError, KeyError, TypeError):
        names = {}
    roots = _checkouts(project)
    marked = [file for file in home.glob("tmp/*/.project_root") if file.read_text("utf-8", "replace").strip() in roots]
    for folder in (*(home / "tmp" / str(names[root]) for root in roots if root in names), *(m.parent for m in marked)):
        yield Place(folder, "memory/*.md", "agent", True)


def _copilot(project: Project | None) -> Iterator[Place]:
    yield Place(host_named("copilot").home(), "copilot-instructions.md", "person")
    yield from _rules(project, ".github/copilot-instructions.md", ".github/instructions/**/*.md")


def _cursor(project: Project | None) -> Iterator[Place]:
    yield from _rules(project, ".cursorrules", ".cursor/rules/**/*.mdc", ".cursor/rules/**/*.md")


def _cline(project: Project | None) -> Iterator[Place]:
    yield from (Place(Path.home(), name, "person") for name in ("Documents/Cline/Rules/*.md", ".agents/AGENTS.md"))
    yield from _rules(project, ".clinerules", ".clinerules/*.md", ".cline/rules/*.md")
    yield from (place._replace(by="agent") for place in _rules(project, "memory-bank/*.md"))


def _opencode(project: Project | None) -> Iterator[Place]:
    yield Place(folder_from("XDG_CONFIG_HOME", Path.home() / ".config"), "opencode/AGENTS.md", "person")
    yield from _rules(project, "AGENTS.md")


def _hermes(project: Project | None) -> Iterator[Place]:
    home = host_named("hermes").home()
    yield from (Place(home, name, "agent") for name in ("memories/*.md", "profiles/*/memories/*.md"))
    yield from _rules(project, ".hermes.md", "HERMES.md")


def _learnings(project: Project | None) -> Iterator[Place]:
    for pattern in ("**/*.md", "**/*.jsonl"):
        yield Place(Path.home() / ".learnings", pattern, "agent")
        yield from (place._replace(by="agent") for place in _rules(project, f".learnings/{pattern}"))


def _checkouts(project: Project | None) -> list[str]:
    """Its own folder and, for a worktree, the main one."""
    names = (project.root, *project.names) if project else ()
    return list(dict.fromkeys(name for name in names if Path(name).is_absolute()))


SOURCES: dict[str, Callable[[Project | None], Iterator[Place]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "copilot": _copilot,
    "cursor": _cursor,
    "cline": _cline,
    "opencode": _opencode,
    "hermes": _hermes,
    "learnings": _learnings,
}
DOCS = ("README.md", "CONTRIBUTING.md", "ARCHITECTURE.md", "docs", "doc")
"""A project's own documents, which are ingested."""

"""Where each agent keeps its own memory. `hosts.rule_files` knows where the instructions are."""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from reflect.errors import ReflectError
from reflect.hosts.wiring.registry import host_named
from reflect.hosts.wiring.settings_file import SettingsFile
from reflect.store.git.working_tree import tracked
from reflect.store.projects.identity import Project


class Place(NamedTuple):
    """The files that match a glob in a folder."""

    folder: Path
    pattern: str
    of_project: bool = False


def _in_the_project(project: Project | None, *patterns: str) -> list[Place]:
    return [Place(Path(project.root), pattern, True) for pattern in patterns] if project else []


def _claude_code(project: Project | None) -> Iterator[Place]:
    home = host_named("claude-code").home()
    for root in _checkouts(project):
        yield Place(home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", root) / "memory", "**/*.md", True)
    # Claude Code takes this setting from no file that a repository can ship.
    if folder := _memory_folder(home / "settings.json"):
        yield Place(folder, "**/*.md", project is not None)
    own = Path(project.root, ".claude/settings.local.json") if project else None
    if own and (folder := _memory_folder(own)) and not tracked(own.parent) & {own.name}:
        yield Place(folder, "**/*.md", True)


def _memory_folder(settings: Path) -> Path | None:
    try:
        named = SettingsFile.read(settings).get("autoMemoryDirectory")
    except ReflectError:
        return None
    folder = Path(os.path.expanduser(named)) if isinstance(named, str) else None
    return folder if folder and folder.is_absolute() else None


def _codex(project: Project | None) -> Iterator[Place]:
    yield from (Place(host_named("codex").home(), f"memories*/{name}.md") for name in ("MEMORY", "memory_summary"))


def _gemini(project: Project | None) -> Iterator[Place]:
    home = host_named("gemini").home()
    try:
        names = dict(json.loads((home / "projects.json").read_bytes())["projects"])
    except (OSError, ValueError, KeyError, TypeError):
        names = {}
    roots = _checkouts(project)
    marked = [file for file in home.glob("tmp/*/.project_root") if file.read_text("utf-8", "replace").strip() in roots]
    for folder in (*(home / "tmp" / str(names[root]) for root in roots if root in names), *(m.parent for m in marked)):
        yield Place(folder, "memory/*.md", True)


def _cline(project: Project | None) -> Iterator[Place]:
    yield from _in_the_project(project, "memory-bank/*.md")


def _hermes(project: Project | None) -> Iterator[Place]:
    yield from (Place(host_named("hermes").home(), name) for name in ("memories/*.md", "profiles/*/memories/*.md"))


def _learnings(project: Project | None) -> Iterator[Place]:
    for pattern in ("**/*.md", "**/*.jsonl"):
        yield Place(Path.home() / ".learnings", pattern)
        yield from _in_the_project(project, f".learnings/{pattern}")


def _checkouts(project: Project | None) -> list[str]:
    """Its own folder and, for a worktree, the main one."""
    names = (project.root, *project.names) if project else ()
    return list(dict.fromkeys(name for name in names if Path(name).is_absolute()))


MEMORIES: dict[str, Callable[[Project | None], Iterator[Place]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "cline": _cline,
    "hermes": _hermes,
    "learnings": _learnings,
}
DOCS = ("README.md", "CONTRIBUTING.md", "ARCHITECTURE.md", "docs", "doc")
"""A project's own documents, which are ingested."""

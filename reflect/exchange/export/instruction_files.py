"""The one file of each host that gets the block."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reflect.exchange.export.block import has_block
from reflect.hosts.rule_files import places
from reflect.hosts.rule_files.reading import read_rule_files
from reflect.hosts.wiring.registry import HOSTS, host_named

_CURSORS = ".cursor/rules/reflect.mdc"
_CURSOR_HEADER = b"---\ndescription: Lessons from earlier sessions\nalwaysApply: true\n---\n"
_IMPORTS_AGENTS = b"@AGENTS.md\n"
_USUAL_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
_RULERS_SOURCES = ".ruler"


@dataclass
class Target:
    """An instruction file, and the hosts that have the block from it."""

    path: Path
    hosts: list[str] = field(default_factory=list)
    opening: bytes = b""
    """What it starts with if it has to be made."""
    imports_block: bool = False
    """Its hosts load another file that has the block."""


def targets(hosts: Sequence[str], root: Path | None) -> list[Target]:
    """For these hosts in a project or, without one, everywhere. A file that has a block already is kept current."""
    earlier = [host for host in HOSTS if (path := file_of(host, root)) and has_block(read(path))]
    found: dict[str, Target] = {}
    # Those that can import another file come last, so that it is known by then whether that has the block.
    for host in sorted(dict.fromkeys([*hosts, *earlier]), key=places.FOLLOW_IMPORTS.__contains__):
        if path := file_of(host, root):
            _add(host, path, root, found)
    usual = [root / name for name in _USUAL_NAMES] if root else [_users_usual(host) for host in places.USERS_NAMES]
    for path in (path for path in usual if has_block(read(path))):
        found.setdefault(os.path.realpath(path), Target(path))
    return list(found.values())


def file_of(host: str, root: Path | None) -> Path | None:
    """The one that it reads, or would read if it were there."""
    if root is None:
        return _users(host)
    if host == "cursor":
        return root / _CURSORS
    names = {
        "claude-code": ["CLAUDE.md", ".claude/CLAUDE.md"],
        "codex": places.codex_names(root),
        "gemini": places.gemini_names(root),
        "hermes": places.HERMES_NAMES,
    }.get(host, ["AGENTS.md"])
    new = names[0] if host in places.FOLLOW_IMPORTS else "AGENTS.md"
    return root / next((name for name in names if (root / name).is_file()), new)


def source_of_generated(generator: str, root: Path | None) -> Path | None:
    """Where that tool would take the block from, if that is known."""
    is_ruler = root is not None and generator.lower() == "ruler" and (root / _RULERS_SOURCES).is_dir()
    return root / _RULERS_SOURCES / "reflect.md" if root and is_ruler else None


def hosts_in_use(project: Path) -> list[str]:
    """The hosts whose files the project has already."""
    signs = {"claude-code": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md", "cursor": ".cursor"}
    return [host for host, name in signs.items() if (project / name).exists()]


def read(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _add(host: str, path: Path, root: Path | None, found: dict[str, Target]) -> None:
    real, opening = os.path.realpath(path), _CURSOR_HEADER if path.suffix == ".mdc" else b""
    loaded = _loaded_by(host, root)
    if root and host == "claude-code" and not path.exists():
        agents = os.path.realpath(root / "AGENTS.md")
        if agents in found or os.path.exists(agents):  # A bare CLAUDE.md would switch AGENTS.md off for Claude Code.
            opening, loaded = _IMPORTS_AGENTS, {*loaded, agents}
    other = next((each for name, each in found.items() if name in loaded - {real} and not each.imports_block), None)
    if other and real not in found:
        other.hosts.append(host)
        found[real] = Target(path, [], opening, imports_block=True)
    else:
        found.setdefault(real, Target(path, [], opening)).hosts.append(host)


def _loaded_by(host: str, root: Path | None) -> set[str]:
    """With the files that it would import if they were there."""
    found = read_rule_files(root, [host], nested=False)
    return {*(str(file.path) for file in found.files if file.is_always_loaded), *map(str, found.missing)}


def _users(host: str) -> Path | None:
    if host not in places.USERS_NAMES:
        return None
    if host == "gemini":
        return host_named(host).home() / places.gemini_names(None)[0]
    return next(iter(places.of_the_user(host)), _users_usual(host)) if host == "codex" else _users_usual(host)


def _users_usual(host: str) -> Path:
    return host_named(host).home() / places.USERS_NAMES[host]

"""Where worktree tools put a repository's worktrees. Pure: a path is only text here, from any system."""

import re
from typing import NamedTuple

from reflect.text.strings import path_slug

_TOOL_FOLDERS = (
    r"\.[\w-]+/worktrees",  # Warp, Cursor, Superset
    r"\.[\w-]+-worktrees",  # Claude's desktop app
    r"\.?conductor/workspaces",
)
_BY_TOOL = re.compile(rf"(?P<pool>.*/(?:{'|'.join(_TOOL_FOLDERS)})/(?P<name>[^/]+))/[^/]")
_NAME_LAST = re.compile(r".*/(?:\.codex|vibe-kanban)/worktrees/[^/]+/(?P<name>[^/]+)")
_INSIDE = re.compile(r"(?P<origin>.*?/(?P<name>[^/]+))/(?:\.[\w-]+/worktrees|\.worktrees?|\.conductor|\.trees)/[^/]")
_BESIDE = re.compile(r"(?P<origin>.*/(?P<name>[^/.][^/]*?))[-._]+(?:worktrees?|wt|trees|workspaces)/[^/]")
_ANY_POOL = re.compile(r".*/(?:[^/]*worktrees?|\.?wt)/(?P<name>[^/]+)")


class Layout(NamedTuple):
    """One way to read a path as a worktree's."""

    name: str
    """Of the repository's folder, in lower case."""
    origin: str | None = None
    """Where the main checkout would be."""
    pool: str | None = None
    """A folder in which a tool keeps the worktrees of that repository and no others."""


def layouts(folder: str, home: str) -> list[Layout]:
    """The readings of a path that is in or under a worktree, or none if it does not look like one."""
    path = folder.replace("\\", "/")
    if found := _NAME_LAST.match(path):
        return [Layout(found["name"].lower())]
    readings = []
    for found in filter(None, (_INSIDE.match(path), _BESIDE.match(path))):
        # Cut from the path as it was spelled, so that it is the name under which that folder is known.
        if (origin := folder[: found.end("origin")]) != home:
            readings.append(Layout(found["name"].lower(), origin=origin))
    if found := _BY_TOOL.match(path):
        readings.append(Layout(found["name"].lower(), pool=folder[: found.end("pool")]))
    elif found := _ANY_POOL.match(path):
        readings.append(Layout(found["name"].lower()))
    return readings


def suffixes_after(name: str, folder: str) -> list[str]:
    """What follows a repository's name wherever a path has it: `fix` in `/code/shop-fix/src` and `/code/shop/fix`."""
    return re.findall(rf"/{re.escape(name)}(?=[-._+@/]+([^/]+)|$)", folder.replace("\\", "/").lower())


def named_for_branch(suffix: str, branch: str) -> bool:
    """Whether a folder's suffix is the branch's name, as people and tools shorten that for a worktree."""
    words = path_slug(suffix)
    whole = words in (path_slug(branch), path_slug(branch.rpartition("/")[2]))
    return bool(words) and (whole or ("-" in words and f"-{words}-" in f"-{path_slug(branch)}-"))

"""Finds the transcripts of a repository's worktrees, wherever those were."""

import os
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path

from reflect.hosts.transcripts import find_transcripts
from reflect.hosts.transcripts.values import embedded_json, string
from reflect.learn.projects.layouts import layouts
from reflect.state import sightings
from reflect.state.opt_outs import record_opt_out
from reflect.store.projects.identity import Project, identify, marked_folder

_CWD = re.compile(rb'"cwd"\s*:\s*("(?:[^"\\]|\\.)*")')
_OPENING_BYTES = 1 << 16


def live_worktrees(checkout: str) -> set[str]:
    """Those that git knows of."""
    pointers = Path(checkout).glob(".git/worktrees/*/gitdir")
    return {os.path.dirname(file.read_text(encoding="utf-8", errors="replace").strip()) for file in pointers}


def possible_worktree_transcripts(project: Project, found: Set[str]) -> Iterator[str]:
    """The hosts' transcripts beyond those `found`, but for the ones that plainly belong to another project.

    A host keeps the sessions of one folder together, so the opening of one file speaks for those beside it.
    """
    is_another_project = cache(lambda cwd: _is_another_project(cwd, project))
    others = sorted({str(path) for path in find_transcripts(None)} - found, key=os.path.split)
    for _, group in groupby(others, key=os.path.dirname):
        files = list(group)
        cwd = next(filter(None, map(_first_cwd, files[:3])), None)
        if not (cwd and is_another_project(cwd)):
            yield from files


def note_folder(cwd: str) -> None:
    """Records the repository and the marker that a folder has now, for when it is gone."""
    with suppress(OSError):  # Without the record, the folder still speaks for itself.
        if os.path.isdir(cwd):
            sightings.record_repository(cwd)
        if marked := marked_folder(cwd):
            record_opt_out(marked, cwd)


def _is_another_project(cwd: str, project: Project) -> bool:
    if not os.path.isdir(cwd):
        return False
    note_folder(cwd)
    theirs = identify(cwd)
    if theirs.marked:
        return set(theirs.names).isdisjoint(project.names)
    return not layouts(cwd, os.path.expanduser("~"))


def _first_cwd(file: str) -> str | None:
    try:
        with open(file, "rb") as opened:
            found = _CWD.search(opened.read(_OPENING_BYTES))
    except OSError:
        return None
    return string(embedded_json(found[1])) if found else None

"""Remembers what was said under a `.noreflect` marker, so that it stays out when its folder is moved or deleted."""

import os
import time
from contextlib import suppress
from typing import Any

from reflect.store.home import ancestors
from reflect.store.projects import project_records
from reflect.store.projects.identity import git_folders, is_still_at, marked_folder, real_folder, repository_id


def record_opt_out(marked: str, cwd: str, session: str = "") -> None:
    """Notes that the marker in the folder `marked` applies to `cwd`, and to what this session said there."""
    keys = {project_records.key_of(marked)}
    for folder in _spellings(cwd):
        keys.add(project_records.key_of(folder))
        if session:
            keys.add(project_records.key_of(folder, session))
    # The marker keeps the session out now, also where nothing can be written.
    with suppress(OSError):
        identity = {"inode": os.stat(marked).st_ino, "repository": repository_id(git_folders(marked)[1])}
        for key in keys:
            project_records.write("opt-outs", key, {"marked": marked, "seen": time.time(), **identity})


def was_opted_out(cwd: str, session: str = "") -> bool:
    """Whether a marker was seen over this session, or over this folder before it went, and has not been taken out."""
    keys = []
    for folder in _spellings(cwd):
        keys += [project_records.key_of(above) for above in ancestors(folder) if not os.path.isdir(above)]
        if session:
            keys.append(project_records.key_of(folder, session))
    return any(map(_in_force, keys))


def opted_out_until(cwd: str) -> float:
    """For a folder that has taken the place of a marked one: when that was last seen, as a file's time. Else 0."""
    records = (_in_force(project_records.key_of(above)) for above in ancestors(real_folder(cwd)))
    return max((record["seen"] for record in records if record and not marked_folder(record["marked"])), default=0.0)


def folders_once_marked() -> set[str]:
    """Every folder that has been seen with a marker."""
    return {record["marked"] for _, record in project_records.read_all("opt-outs")}


def opted_out(cwd: str, session: str = "") -> bool:
    """Whether what was said in this folder must stay out, by a marker that is there or one that was."""
    return marked_folder(cwd) is not None or was_opted_out(cwd, session)


def _spellings(cwd: str) -> set[str]:
    """Also as the host wrote it, since a link on the way may later be gone or lead elsewhere."""
    return {cwd, real_folder(cwd)}


def _in_force(key: str) -> dict[str, Any] | None:
    record = project_records.read("opt-outs", key)
    return record if record and not _taken_out(record["marked"], record["inode"], record["repository"]) else None


def _taken_out(marked: str, inode: int, repository: str | None) -> bool:
    """Whether the very folder that had the marker is still there, without it. A new folder in its place is not."""
    if repository and not is_still_at(repository, marked):
        marked = project_records.read("repositories", repository).get("folder", "")
        if not (marked and is_still_at(repository, marked)):
            return False
    return os.path.isdir(marked) and os.stat(marked).st_ino == inode and not marked_folder(marked)

"""The one reader of `git log` and of `git diff --raw`. `gitpython.py` says why GitPython's own cannot be used."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reflect.store.git import repository
from reflect.store.git.blobs import Blob
from reflect.store.git.runner import TIMEOUT, git

_RAW = ("-z", "--raw", "--no-abbrev", "--no-color")
_AFTER_THE_ID = ("%T", "%P", "%an", "%ae", "%ad", "%cn", "%ce", "%cd", "%B")
_ABSENT = "000000"


class FileDiff(NamedTuple):
    """How one file differs."""

    path: str
    old_path: str
    """Another path only if it was renamed, and renames were asked for."""
    before: tuple[Blob, ...]
    """Empty for a new file. In a merge, one for each parent that has it."""
    after: Blob | None
    """None for a deleted file."""


class Person(NamedTuple):
    """A commit's author or committer."""

    name: str
    email: str
    date: str
    """As git stores it: seconds and a time zone."""

    @property
    def at(self) -> datetime:
        seconds = self.date.partition(" ")[0]
        return datetime.fromtimestamp(int(seconds or 0), UTC)


@dataclass(frozen=True)
class LogEntry:
    """One commit."""

    id: str
    tree: str
    parents: list[str]
    author: Person
    committer: Person
    message: str
    files: list[FileDiff] = field(default_factory=list)
    """Only from `log_with_files`."""


def log(root: Path, *options: str, paths: Sequence[str] = (), timeout: float = TIMEOUT) -> list[LogEntry]:
    """The commits that `git log` lists with these options and revisions."""
    described = "%x00".join(["%H", *_AFTER_THE_ID])  # NUL is the one separator that no message can hold.
    listing = git(root, "log", "-z", "--date=raw", f"--format={described}", *options, "--", *paths, timeout=timeout)
    fields = iter(listing.split(b"\0"))
    entries: list[LogEntry] = []
    for each in fields:
        heading = each.decode().strip()
        if heading.startswith(":"):
            entries[-1].files.append(_file_diff(heading, fields))
        elif heading:
            entries.append(_log_entry(heading, fields))
    return entries


def log_with_files(root: Path, *options: str, paths: Sequence[str] = (), timeout: float = TIMEOUT) -> list[LogEntry]:
    """As `log`, with the files under `root` that each commit changed, relative to it."""
    # Git's own --relative does not apply to what a merge changed.
    entries = log(root, *_RAW, "--no-renames", "--no-relative", *options, paths=paths, timeout=timeout)
    if prefix := repository.prefix_of(root):
        for entry in entries:
            inside = [(file, file.path.removeprefix(prefix)) for file in entry.files if file.path.startswith(prefix)]
            entry.files[:] = [file._replace(path=path, old_path=path) for file, path in inside]
    return entries


def diff(root: Path, command: str, *options: str, env: Mapping[str, str] | None = None) -> list[FileDiff]:
    """The files that `git diff`, `diff-tree` or `diff-index` lists with these options and revisions."""
    fields = iter(git(root, command, *_RAW, *options, "--", env=env).split(b"\0"))
    return [_file_diff(heading.decode(), fields) for heading in fields if heading]


def _log_entry(commit: str, fields: Iterator[bytes]) -> LogEntry:
    tree, parents, *people, message = (each.decode("utf-8", "replace") for each in islice(fields, len(_AFTER_THE_ID)))
    return LogEntry(commit, tree, parents.split(), Person(*people[:3]), Person(*people[3:]), message)


def _file_diff(heading: str, fields: Iterator[bytes]) -> FileDiff:
    """The heading has a mode for each parent and for the result, then as many ids, then a status. Paths follow it."""
    *columns, status = heading.lstrip(":").split()
    sides = len(columns) // 2
    *before, after = map(Blob, columns[:sides], columns[sides:])
    old_path = path = os.fsdecode(next(fields))
    if len(before) == 1 and status.startswith(("R", "C")):
        path = os.fsdecode(next(fields))
    present = tuple(blob for blob in before if blob.mode != _ABSENT)
    return FileDiff(path, old_path, present, None if after.mode == _ABSENT else after)

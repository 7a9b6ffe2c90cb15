"""Reads the past of a knowledge base from git."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from reflect.model.dates import format_time
from reflect.store.git import GitError, checkout_of, git, git_text, resolve, split_names

TRAILER = "Reflect-Change"
_AN_HOUR = 3600.0


@dataclass(frozen=True)
class Commit:
    """One commit, with its paths relative to the knowledge base."""

    id: str
    at: datetime
    author: str
    subject: str
    body: str
    paths: tuple[str, ...]
    change: str | None
    """The id of the `Change` that made it; None for a commit made by hand."""
    origin: str | None
    """`asked`, `background`, `hand-edit`, `undo` or `purge`."""

    def to_json(self) -> dict[str, object]:
        return {**vars(self), "at": format_time(self.at), "paths": list(self.paths)}


class FileChange(NamedTuple):
    """What one commit did to one regular file."""

    commit: str
    path: str
    blob: str | None
    """None if it deleted the file."""
    earlier: tuple[str, ...]
    """The file's blobs in the commit's parents."""


def commits(root: Path, path: str = ".", limit: int | None = None) -> list[Commit]:
    """Newest first: the commits that touched this file, or anything in the knowledge base."""
    if not checkout_of(root) or not resolve(root):
        return []
    options = ("--relative", "--name-only", "--no-renames", "-z", *([f"--max-count={limit}"] if limit else []))
    # NUL is the one separator that no message can hold.
    listing = git(root, "log", *options, "--format=%x00%x00%H%x00%at%x00%an%x00%s%x00%b", "--", path)
    return [_commit(record) for record in re.split(rb"\0\0(?=[0-9a-f]{40,64}\0\d+\0)", listing)[1:]]


def _commit(record: bytes) -> Commit:
    *head, names = record.split(b"\0", 5)
    commit, at, author, subject, body = (part.decode("utf-8", "replace") for part in head)
    change, origin = None, None
    if trailers := list(re.finditer(rf"(?m)^{TRAILER}: (\S+) ?(\S+)?", body)):
        body, (change, origin) = body[: trailers[-1].start()], trailers[-1].groups()
    paths = tuple(split_names(names.removeprefix(b"\n")))
    return Commit(commit, datetime.fromtimestamp(int(at), UTC), author, subject, body.strip(), paths, change, origin)


def messages(root: Path, *revisions: str) -> list[tuple[str, str]]:
    """Each of these commits with its message. In a code repository, only those that touch the knowledge base."""
    records = _log(root, "--format=%H %B", *revisions).decode("utf-8", "replace").split("\0")
    return [record.partition(" ")[::2] for record in records if record]


def file_changes(root: Path, *revisions: str) -> Iterator[FileChange]:
    """The files that these commits changed. A merge changed those that it has from none of its parents."""
    options = ("--raw", "-c", "--root", "--no-abbrev", "--no-renames", "--no-relative", "--format=%H")
    fields, commit = iter(split_names(_log(root, *options, *revisions))), ""
    prefix = root.relative_to(checkout_of(root) or root).as_posix()
    for field in (field.strip() for field in fields):
        if not field.startswith(":"):
            commit = field or commit
            continue
        # A mode for each parent and the commit, then as many blobs, then a status.
        *columns, _ = field.lstrip(":").split()
        modes, ids = columns[: len(columns) // 2], columns[len(columns) // 2 :]
        *earlier, blob = (name if mode.startswith("100") else None for mode, name in zip(modes, ids, strict=True))
        yield FileChange(commit, next(fields).removeprefix(f"{prefix}/"), blob, tuple(filter(None, earlier)))


def _log(root: Path, *arguments: str) -> bytes:
    if not checkout_of(root):
        return b""
    only_ours = () if checkout_of(root) == root else (".",)
    return git(root, "log", "-z", "--full-history", *arguments, "--", *only_ours, timeout=_AN_HOUR)


def patch(root: Path, commit: str, path: str = ".") -> str:
    """The diff of one commit, for one file or for the whole knowledge base."""
    options = ("--format=", "--relative", "--no-color", "--no-ext-diff", "--end-of-options")
    return git(root, "show", *options, commit, "--", path).decode("utf-8", "replace")


def file_at(root: Path, commit: str, path: str) -> bytes | None:
    """As it would be checked out, so decrypted and with this machine's line endings."""
    try:
        return git(root, "cat-file", "--filters", f"{commit}:./{path}")
    except GitError:
        return None


def versions(root: Path, path: str, limit: int = 50) -> Iterator[bytes]:
    """The committed versions of a file, newest first."""
    for commit in commits(root, path, limit):
        if (data := file_at(root, commit.id, path)) is not None:
            yield data


def first_committed(root: Path, paths: Sequence[str]) -> dict[str, datetime]:
    """When each of these files was first committed. One that never was is left out."""
    if not paths or not checkout_of(root) or not resolve(root):
        return {}
    options = ("--relative", "--name-only", "--no-renames", "--diff-filter=A", "-z", "--format=%x01%at")
    dates: dict[str, datetime] = {}
    for record in git(root, "log", *options, "--", *(paths if len(paths) < 50 else ["."])).split(b"\1")[1:]:
        at, _, names = record.partition(b"\0")
        dates |= dict.fromkeys(split_names(names.removeprefix(b"\n")), datetime.fromtimestamp(int(at), UTC))
    return {path: dates[path] for path in paths if path in dates}


def files_as_of(root: Path, moment: datetime) -> dict[str, bytes]:
    """What each file held at that moment, for those that have been changed or deleted since."""
    if not checkout_of(root) or not resolve(root):
        return {}
    commit = git_text(root, "rev-list", "-1", "--first-parent", f"--min-age={int(moment.timestamp())}", "HEAD")
    if not commit:
        return {}
    changed = split_names(
        git(root, "diff", "--relative", "--name-only", "--no-renames", "--diff-filter=MD", "-z", commit)
    )
    return {path: data for path in changed if (data := file_at(root, commit, path)) is not None}

"""Reads the past of a knowledge base from git."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from reflect.model.dates import format_time
from reflect.store.git import GitError, checkout_of, git, git_text, resolve, split_names

TRAILER = "Reflect-Change"


@dataclass(frozen=True)
class Commit:
    id: str
    at: datetime
    author: str
    subject: str
    body: str
    paths: tuple[str, ...]
    change: str | None
    """The id of the `Change` that made it; None for a commit made by hand."""
    origin: str | None
    """`asked`, `background`, `hand-edit` or `undo`."""

    def to_json(self) -> dict[str, object]:
        return {**vars(self), "at": format_time(self.at), "paths": list(self.paths)}


def commits(root: Path, path: str = ".", limit: int | None = None) -> list[Commit]:
    """Newest first: the commits that touched this file, or anything in the knowledge base."""
    if not checkout_of(root) or not resolve(root):
        return []
    options = ("--relative", "--name-only", "--no-renames", "-z", *([f"--max-count={limit}"] if limit else []))
    listing = git(root, "log", *options, "--format=%x01%H%x02%at%x02%an%x02%s%x02%b%x02", "--", path)
    found = []
    for record in listing.split(b"\1")[1:]:
        head, _, names = record.rpartition(b"\2")
        commit, at, author, subject, body = head.decode("utf-8", "replace").split("\2", 4)
        text, marked, trailer = f"\n{body}".rpartition(f"\n{TRAILER}: ")
        change, origin, *_ = [*trailer.split(), None, None] if marked else [None, None]
        paths = tuple(split_names(names.lstrip(b"\0").removeprefix(b"\n")))
        when = datetime.fromtimestamp(int(at), UTC)
        found.append(Commit(commit, when, author, subject, (text if marked else body).strip(), paths, change, origin))
    return found


def patch(root: Path, commit: str, path: str = ".") -> str:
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

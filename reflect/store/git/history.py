"""Reads the past of a knowledge base, or of a project, from git."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from reflect.model.dates import format_time
from reflect.store.git import listings
from reflect.store.git.ancestry import only_in
from reflect.store.git.blobs import read_blobs
from reflect.store.git.listings import LogEntry
from reflect.store.git.repository import checkout_of, has_commits
from reflect.store.git.runner import LONG_TIMEOUT, GitError, git, git_text

TRAILER = "Reflect-Change"
EVERY_COMMIT = ("--all", "--reflog")
"""The revisions that stand for all that a ref or a reflog leads to."""
_PATHS_PER_COMMAND = 50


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
    if not has_commits(root):
        return []
    entries = listings.log_with_files(root, f"--max-count={limit or -1}", paths=[path])
    return [_commit(entry) for entry in entries]


def _commit(entry: LogEntry) -> Commit:
    subject, _, body = entry.message.strip().partition("\n\n")
    change, origin = None, None
    if trailers := list(re.finditer(rf"(?m)^{TRAILER}: (\S+) ?(\S+)?", body)):
        change, origin = trailers[-1].groups()
        body = body[: trailers[-1].start()]
    paths = tuple(file.path for file in entry.files)
    author = entry.author
    return Commit(entry.id, author.at, author.name, subject.replace("\n", " "), body.strip(), paths, change, origin)


def unpushed(commit: str, remote: str) -> tuple[str, ...]:
    """The revisions that stand for what a push of this commit would send."""
    return commit, "--not", f"--remotes={remote}"


def messages(root: Path, *revisions: str) -> list[tuple[str, str]]:
    """Each of these commits with its message. In a code repository, only those that touch the knowledge base."""
    if not checkout_of(root):
        return []
    entries = listings.log(root, "--full-history", *revisions, paths=_our_part(root), timeout=LONG_TIMEOUT)
    return [(entry.id, entry.message) for entry in entries]


def file_changes(root: Path, *revisions: str) -> Iterator[FileChange]:
    """The files that these commits changed. A merge changed those that it has from none of its parents."""
    if not checkout_of(root):
        return
    options = ("--full-history", "-c", *revisions)
    for entry in listings.log_with_files(root, *options, paths=_our_part(root), timeout=LONG_TIMEOUT):
        for file in entry.files:
            blob = file.after.id if file.after and file.after.is_regular else None
            earlier = tuple(old.id for old in file.before if old.is_regular)
            yield FileChange(entry.id, file.path, blob, earlier)


def _our_part(root: Path) -> list[str]:
    """No path for a whole repository, since any path hides the commits that change no file."""
    return [] if checkout_of(root) == root else ["."]


def commits_between(root: Path, old: str | None, new: str) -> list[LogEntry]:
    """Those that `new` has and `old` lacks, with the files under `root` that each changed, as in `file_changes`."""
    return listings.log_with_files(root, "-c", *only_in(new, old))


def reflog(root: Path, limit: int) -> list[tuple[str, str]]:
    """Newest first: each commit that HEAD has been at in this clone, and git's words for how it got there."""
    listing = git_text(root, "log", "--walk-reflogs", f"--max-count={limit}", "--format=%H %gs", "HEAD", "--")
    steps = []
    for line in listing.split("\n"):
        commit, _, action = line.partition(" ")
        steps.append((commit, action))
    return steps


def merge_subjects(root: Path, limit: int) -> list[str]:
    """The first lines of the newest merges on any branch."""
    merges = listings.log(root, "--branches", "--merges", f"--max-count={limit}")
    return [merge.message.partition("\n")[0] for merge in merges]


def patch(root: Path, commit: str, *paths: str, renames: bool = True) -> str:
    """The diff of one commit, for these files or for the whole knowledge base."""
    options = ["--format=", "--relative", "--no-color", "--no-ext-diff"]
    if not renames:
        options.append("--no-renames")
    return git(root, "show", *options, "--end-of-options", commit, "--", *(paths or ["."])).decode("utf-8", "replace")


def before_and_after(root: Path, commit: str, paths: Sequence[str]) -> list[tuple[str, bytes]]:
    """These files of a commit as git stores them, each with its path: as the commit found them, and as it left them."""
    names, ids = [], []
    for entry in listings.log_with_files(root, "--no-walk", "-m", commit):
        for file in entry.files:
            for blob in (*file.before, file.after):
                if blob and file.path in paths:
                    names.append(file.path)
                    ids.append(blob.id)
    return list(zip(names, read_blobs(root, ids), strict=True))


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


def mainline_versions(root: Path, paths: Sequence[str], limit: int) -> list[tuple[datetime, dict[str, bytes]]]:
    """Oldest first: when this branch took in a change to these files, and what each changed one then held."""
    if not has_commits(root):
        return []
    entries = listings.log_with_files(root, "--first-parent", "-m", f"--max-count={limit}", paths=paths)[::-1]
    ids = list({file.after.id for entry in entries for file in entry.files if file.after and file.after.is_regular})
    blobs = dict(zip(ids, read_blobs(root, ids), strict=True))
    return [
        (entry.committer.at, {file.path: blobs.get(file.after.id, b"") if file.after else b"" for file in entry.files})
        for entry in entries
    ]


def first_committed(root: Path, paths: Sequence[str]) -> dict[str, datetime]:
    """When each of these files was first committed. One that never was is left out."""
    if not paths or not has_commits(root):
        return {}
    searched = paths if len(paths) < _PATHS_PER_COMMAND else ["."]
    dates = {}
    for entry in listings.log_with_files(root, "--diff-filter=A", paths=searched):
        for file in entry.files:
            dates[file.path] = entry.author.at
    return {path: dates[path] for path in paths if path in dates}


def removals(root: Path, text: str) -> list[tuple[str, str]]:
    """Newest first: each file that was deleted, has lost this text or is changed now, with a commit that had it."""
    if not has_commits(root):
        return []
    found = [("HEAD", file.path) for file in listings.diff(root, "diff", "--relative", "--no-renames", "HEAD")]
    for options in (["--diff-filter=D"], ["--diff-filter=M", f"-S{text}"]):
        entries = listings.log_with_files(root, *options, paths=["."])
        found += [(f"{entry.id}^", file.path) for entry in entries for file in entry.files]
    return found


def ever_added(root: Path, paths: Sequence[str], *, timeout: float) -> set[str]:
    """The files that any commit has added at these paths, or below them."""
    entries = listings.log_with_files(root, "--diff-filter=A", paths=paths, timeout=timeout)
    return {file.path for entry in entries for file in entry.files}


def files_as_of(root: Path, moment: datetime) -> dict[str, bytes]:
    """What each file held at that moment, for those that have been changed or deleted since."""
    if not has_commits(root):
        return {}
    commit = git_text(root, "rev-list", "-1", "--first-parent", f"--min-age={int(moment.timestamp())}", "HEAD")
    if not commit:
        return {}
    changed = listings.diff(root, "diff", "--relative", "--no-renames", "--diff-filter=MD", commit)
    return {file.path: data for file in changed if (data := file_at(root, commit, file.path)) is not None}

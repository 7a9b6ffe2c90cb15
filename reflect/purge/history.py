"""Looks through every version that git keeps."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from reflect.purge.target import Target
from reflect.store.git import history, repository
from reflect.store.git.blobs import read_blobs


class Holders(NamedTuple):
    """Where history has a purge's target."""

    commits: set[str]
    """Those that have it in their message, or in a file that they added or changed."""
    paths: set[str]
    """The files that have it in their name, or in any version."""


def versions(root: Path, wanted: Callable[[str], bool] = lambda _: True) -> Iterator[tuple[str, str, bytes]]:
    """Each commit, with the path and content of each file that it added or changed."""
    changes = history.file_changes(root, *history.EVERY_COMMIT)
    rows = [(change.commit, change.path, change.blob) for change in changes if change.blob and wanted(change.path)]
    for (commit, path, _), data in zip(rows, read_blobs(root, [blob for _, _, blob in rows]), strict=True):
        yield commit, path, data


def search(root: Path, target: Target) -> Holders:
    """Through every commit that a ref or a reflog leads to."""
    found = Holders(set(), set())
    for commit, message in history.messages(root, *history.EVERY_COMMIT):
        if target.words.found_in(message):
            found.commits.add(commit)
    for commit, path, data in versions(root):
        if target.words.found_in(path) or target.clean(path, data) != data:
            found.commits.add(commit)
            found.paths.add(path)
    return found


def obstacle(root: Path) -> str | None:
    """Why rewriting now would lose something of the person's."""
    if repository.resolve(root, "refs/stash"):
        return "git has stashed changes, which a rewrite would lose"
    if repository.has_other_worktrees(root):
        return "the repository has other worktrees"
    return repository.operation_in_progress(root)

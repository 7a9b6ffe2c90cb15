"""Takes back the last change that the person asked for, as a new commit."""

import tempfile
from pathlib import Path

from reflect.errors import Conflict, NotFound
from reflect.store import git, history
from reflect.store.change import Change
from reflect.store.history import Commit
from reflect.store.layout import kind_of
from reflect.store.store import Applied, Store

_SEARCHED = 1000


def undo(store: Store, undone: set[str], *, dry_run: bool = False, author: str | None = None) -> tuple[Commit, Applied]:
    """`undone` is the changes that the ledger has taken back already. With `author`, only that one's changes count."""
    if not store.commits:
        raise NotFound("this knowledge base leaves its changes uncommitted", "Use `git restore` to take one back.")
    with store.lock(dry_run=dry_run):
        if not dry_run:
            store.commit_owed()
        commit = _last_asked(store, undone, author)
        change = store.change(f"Undo: {commit.subject}", origin="undo")
        change.author, change.reasons = author, [f"This reverts commit {commit.id}."]
        # The ledger keeps its lines, so what was undone is not learned again from the same evidence.
        for path in (path for path in commit.paths if kind_of(path) != "ledger"):
            _revert(change, commit, path)
        change.record("undo", commit.change or "")
        return commit, store.apply(change, dry_run=dry_run)


def _last_asked(store: Store, undone: set[str], author: str | None) -> Commit:
    commits = history.commits(store.root, limit=_SEARCHED)
    reverted = "\n".join(commit.body for commit in commits)
    for commit in commits:
        own = (commit.change or "").endswith(store.change_suffix) and author in (None, commit.author)
        if (
            commit.origin == "asked"
            and own
            and commit.change not in undone
            and f"reverts commit {commit.id}" not in reverted
        ):
            return commit
    raise NotFound(
        "there is nothing to undo", "`reflect log` shows the history, and `git revert` takes back any commit."
    )


def _revert(change: Change, commit: Commit, path: str) -> None:
    before, after = (history.file_at(change.root, revision, path) for revision in (f"{commit.id}^", commit.id))
    now = change.read(path)
    if now in (after, before) or (now is None and after is not None):
        change.put(path, before if now is not None or after is None else None)
        return
    remedy = f"Nothing was changed. Edit the file by hand, or see `git show {commit.id[:10]}`."
    conflict = Conflict(f"{path} has changed since, in a way that undoing would lose", remedy)
    if before is None or after is None or now is None:
        raise conflict
    with tempfile.TemporaryDirectory() as folder:
        for name, data in (("now", now), ("after", after), ("before", before)):
            Path(folder, name).write_bytes(data)
        try:
            change.put(path, git.git(Path(folder), "merge-file", "--stdout", "now", "after", "before"))
        except git.GitError:
            raise conflict from None

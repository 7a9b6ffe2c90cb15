"""Takes back the last change that the person asked for, as a new commit."""

from reflect.errors import Conflict, NotFound
from reflect.store import history
from reflect.store.change import Change
from reflect.store.history import Commit
from reflect.store.layout import kind_of
from reflect.store.store import Applied, Store
from reflect.store.trees import merge_text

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
    messages = "\n".join(commit.body for commit in commits)
    for commit in commits:
        own = (commit.change or "").endswith(store.change_suffix) and author in (None, commit.author)
        taken_back = commit.change in undone or f"reverts commit {commit.id}" in messages
        if commit.origin == "asked" and own and not taken_back:
            return commit
    remedy = "`reflect log` shows the history, and `git revert` takes back any commit."
    raise NotFound("there is nothing to undo", remedy)


def _revert(change: Change, commit: Commit, path: str) -> None:
    before, after = (history.file_at(change.root, revision, path) for revision in (f"{commit.id}^", commit.id))
    now = change.read(path)
    if now == after:
        change.put(path, before)
    elif now is not None and now != before:  # Edited since. A file that was deleted since stays deleted.
        merged = None if before is None or after is None else merge_text(after, now, before)
        if merged is None:
            remedy = f"Nothing was changed. Edit the file by hand, or see `git show {commit.id[:10]}`."
            raise Conflict(f"{path} has changed since, in a way that undoing would lose", remedy)
        change.put(path, merged)

"""Works out how to take back the last change that the person asked for, or says why that cannot be done."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain
from pathlib import Path

from reflect.errors import Conflict, NotFound
from reflect.store.change import Change, read_inside
from reflect.store.committer import WAITED
from reflect.store.git import history, repository
from reflect.store.git.history import TRAILER, Commit
from reflect.store.git.trees import merge_text
from reflect.store.notes import notefile
from reflect.store.notes.layout import kind_of
from reflect.store.store import Store
from reflect.store.undo_log import Reversal, Step

_SEARCHED = 1000
_BY_HAND = "`reflect log` shows the history, and `git revert` takes back any commit."


def plan_undo(store: Store, change: Change, undone: set[str], named: str | None = None) -> tuple[Commit, Step | None]:
    """Fills `change` with the edits that take back its author's last or `named` commit. Returns that, and its step.

    `undone` is the changes that the ledger has taken back already. The commit's id is empty if it had none of its own.
    """
    if not store.commits:
        raise NotFound("this knowledge base leaves its changes uncommitted", "Use `git restore` to take one back.")
    author = change.author
    commits = history.commits(store.root, limit=_SEARCHED)
    messages = "\n".join(commit.body for commit in commits)
    undone = undone | {each.change for each in commits if each.change and f"reverts commit {each.id}" in messages}
    if named:  # Every other change is passed over, as if it were undone.
        wanted = _named_change(commits, named, undone, author)
        changes = {each.change or "" for each in commits} | {step.change for step in store.undo_log.steps()}
        undone = changes - {wanted}
    if step := _last_step(store, commits, undone, author):
        commit = _commit_of(step, commits)
        for path, reversal in step.files.items():
            _reverse(change, commit, path, reversal)
    else:
        commit = _last_commit(store, commits, undone, author)
        # The ledger keeps its lines, so what was undone is not learned again from the same evidence.
        for path in (path for path in commit.paths if kind_of(path) != "ledger"):
            before, after = (history.file_at(store.root, name, path) for name in (f"{commit.id}^", commit.id))
            _revert(change, commit, path, before, after)
    change.subject = f"Undo: {commit.subject}"
    change.reasons = [f"This reverts commit {commit.id}."] if commit.id else []
    change.record("undo", commit.change or "")
    return commit, step


def _named_change(commits: Sequence[Commit], named: str, undone: set[str], author: str | None) -> str:
    own = (each for each in commits if each.origin == "asked" and author in (None, each.author))
    found = [each for each in own if each.id.startswith(named)]
    if len(found) != 1 or not found[0].change:
        raise NotFound(f"{named!r} is not the commit of a change that you asked for", _BY_HAND)
    if found[0].change in undone:
        raise Conflict(f"“{found[0].subject}” is undone already")
    return found[0].change


def _last_step(store: Store, commits: Sequence[Commit], undone: set[str], author: str | None) -> Step | None:
    """From the undo log, which has every recent change."""
    committed = {commit.change for commit in commits}
    for step in store.undo_log.steps():
        if step.purge:
            raise _stopped_by_purge()
        if step.change in undone or author not in (None, step.author):
            continue
        if step.change in committed:
            return step
        if step.root or step.branch:
            _require_gone(step, Path(step.root or store.root))
        elif not _is_taken_back(step, store.root):
            return step
    return None


def _require_gone(step: Step, root: Path) -> None:
    """Refuses for as long as a change that was made on a branch, or in another knowledge base, is still there."""
    if step.branch and repository.resolve(root, f"refs/heads/{step.branch}"):
        delete = shlex.join(["git", "-C", str(root), "branch", "-D", step.branch])
        where, remedy = f"on the branch {step.branch}", f"`{delete}` takes it back."
    elif not step.branch and (files := [root / path for path in step.files if _is_as_left(root, path, step)]):
        where, remedy = f"in {root}", f"Take it back there, as by deleting {files[0]}."
    else:
        return
    raise Conflict(f"the last change, “{step.subject}”, is {where}, so nothing was undone", remedy)


def _is_as_left(root: Path, path: str, step: Step) -> bool:
    return kind_of(path) is not None and (root / path).is_file() and step.files[path].fits((root / path).read_bytes())


def _is_taken_back(step: Step, root: Path) -> bool:
    """As by `git reset`, or because it was killed before it wrote anything."""
    return bool(step.files) and all(_is_as_before(read_inside(root, path), each) for path, each in step.files.items())


def _is_as_before(data: bytes | None, reversal: Reversal) -> bool:
    return any(reversal.leads_to(form) for form in _with_any_line_ends(data))


def _commit_of(step: Step, commits: Sequence[Commit]) -> Commit:
    own = next((each for each in commits if each.change == step.change and WAITED not in each.body), None)
    if own:
        return replace(own, subject=step.subject, paths=tuple(sorted({*own.paths, *step.files})))
    at = datetime.fromisoformat(step.at)
    return Commit("", at, step.author or "", step.subject, "", tuple(sorted(step.files)), step.change, "asked")


def _last_commit(store: Store, commits: Sequence[Commit], undone: set[str], author: str | None) -> Commit:
    """From git, for a change that is older than the undo log."""
    for pending in reversed(store.pending_commits()):
        *_, change_id, origin = pending.message.rpartition(f"{TRAILER}:")[2].split()
        if origin == "asked" and change_id not in undone and author in (None, pending.author):
            subject = pending.message.partition("\n")[0]
            raise Conflict(f"the last change, “{subject}”, still waits for its commit", "`reflect doctor` says why.")
    for commit in commits:
        if not (commit.change or "").endswith(store.change_suffix) or commit.change in undone:
            continue
        if commit.origin == "purge":
            raise _stopped_by_purge()
        if commit.origin == "asked" and author in (None, commit.author):
            _require_whole(store, commit)
            return commit
    raise NotFound("there is nothing to undo", _BY_HAND)


def _require_whole(store: Store, commit: Commit) -> None:
    """Refuses a commit that holds more than its change, or none of its files."""
    if WAITED in commit.body:
        raise Conflict(f"the last change, “{commit.subject}”, shares its commit with others", _BY_HAND)
    if all(kind_of(path) == "ledger" for path in commit.paths):
        ledgers = (notefile.parse_file(path, read_inside(store.root, path) or b"") for path in commit.paths)
        entries = (entry for ledger in ledgers for entry in ledger.entries.values() if entry.change == commit.change)
        if any(entry.action != "verdict" for entry in entries):
            raise Conflict(f"the last change, “{commit.subject}”, was to files that git ignores", "Edit them by hand.")


def _stopped_by_purge() -> NotFound:
    return NotFound("there is nothing to undo since the last purge, which cannot be taken back", _BY_HAND)


def _reverse(change: Change, commit: Commit, path: str, reversal: Reversal) -> None:
    now = change.read(path)
    if reversal.leads_to(now) or (now is None and reversal.after):  # A file that was deleted since stays deleted.
        return
    versions = chain([now], history.versions(change.root, path) if reversal.after else [None])
    for after in (form for version in versions for form in _with_any_line_ends(version)):
        if reversal.fits(after):
            _revert(change, commit, path, reversal.apply(after), after)
            return
    raise _changed_since(commit, path)


def _revert(change: Change, commit: Commit, path: str, before: bytes | None, after: bytes | None) -> None:
    """Git may have changed the line endings of any of the three versions, so those count as no edit."""
    now = change.read(path)
    if now == after:
        change.put(path, before)
        return
    unix_before, unix_after, unix_now = map(_unix, (before, after, now))
    if unix_now is None or unix_now == unix_before:
        return
    reverted = unix_before
    if unix_now != unix_after:
        if unix_before is None or unix_after is None:
            raise _changed_since(commit, path)
        reverted = merge_text(unix_after, unix_now, unix_before)
        if reverted is None:
            raise _changed_since(commit, path)
    change.put(path, reverted.replace(b"\n", b"\r\n") if reverted and now != unix_now else reverted)


def _changed_since(commit: Commit, path: str) -> Conflict:
    see = f", or see `git show {commit.id[:10]}`" if commit.id else ""
    return Conflict(
        f"{path} has changed since “{commit.subject}”, in a way that undoing would lose",
        f"Nothing was changed. Edit the file by hand{see}.",
    )


def _unix(data: bytes | None) -> bytes | None:
    """Git leaves a file with NUL bytes alone, and so UTF-16."""
    return data if data is None or b"\0" in data else data.replace(b"\r\n", b"\n")


def _with_any_line_ends(data: bytes | None) -> Iterator[bytes | None]:
    yield data
    if unix := _unix(data):
        yield from (unix, unix.replace(b"\n", b"\r\n"))

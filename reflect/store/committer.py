"""Turns written files into commits, and keeps them owed for as long as git cannot take them."""

import logging
import time
from collections.abc import Iterable
from pathlib import Path

from reflect.errors import Conflict, InvalidInput
from reflect.store import leaks, local_episodes
from reflect.store.change import Change
from reflect.store.git import committing, ignored_files, repository, working_tree
from reflect.store.git.runner import GitError
from reflect.store.journal import Journal, PendingCommit
from reflect.store.notes.layout import kind_of
from reflect.store.notes.notefile import conflict_line
from reflect.text.decoding import searchable_text

log = logging.getLogger("reflect")

WAITED = "With what had waited for a commit:"
"""In the message of a commit that holds several changes."""
LOCK_PATIENCE = 3.0
_LOCK_ABANDONED_AFTER = 3600.0
"""Seconds. A person's `git commit` holds the index's lock for as long as their editor is open."""


class Committer:
    """Every method needs the knowledge base's write lock."""

    def __init__(self, root: Path, journal: Journal, *, discreet: bool, episodes: bool) -> None:
        self._root = root
        self._journal = journal
        self._discreet = discreet
        self._episodes = episodes

    def commit_hand_edits_in(self, change: Change, *, settle: bool) -> None:
        """Commits hand edits to the files that this change needs, on their own, so that its diff is only its own."""
        if repository.operation_in_progress(self._root):
            return
        if settle:
            self.settle()
        existing = {path for path, edit in change.edits.items() if edit.before is not None}
        ours = {path for pending in self._journal.pending_commits() for path in pending.paths}
        try:
            if existing:
                self.commit_hand_edits((existing & working_tree.uncommitted(self._root)) - ours)
        except GitError:
            return  # The commit of the change itself meets the same failure, and reports it.

    def commit_hand_edits(self, paths: Iterable[str]) -> list[str]:
        """Commits the person's own edits to these files. Returns the files, without those that are held back."""
        edited = set(paths)
        if allowed := sorted(edited - held_back(self._root, edited, episodes=self._episodes).keys()):
            subject = f"Hand edit: {allowed[0]}" if len(allowed) == 1 else f"Hand edits to {len(allowed)} files"
            change = Change(self._root, subject, origin="hand-edit")
            self._commit(PendingCommit(allowed, change.message(change.make_id(None), discreet=self._discreet)))
        return allowed

    def settle(self) -> str | None:
        """Commits everything that is owed, as one commit under the newest message."""
        if not (pending := self._journal.pending_commits()):
            return None
        try:
            if reason := repository.operation_in_progress(self._root):
                raise GitError(reason)
            changed = {path for item in pending for path in item.paths} & working_tree.uncommitted(self._root)
            held = held_back(self._root, changed, episodes=self._episodes)
            paths = sorted(changed - held.keys())
            commit = self._commit(PendingCommit(paths, _joined_message(pending), pending[-1].author)) if paths else None
        except GitError as error:
            log.warning("saved, but not committed yet: %s. The next change commits it.", str(error).splitlines()[0])
            return None
        for path, reason in held.items():
            log.warning("%s %s", path, reason)
        self._journal.set_pending_commits([])
        return commit

    def is_local(self, change: Change) -> bool:
        """Whether git ignores every note that the change edits. Then its message must not quote them either."""
        notes = {path for path in change.edits if kind_of(path) not in (None, "ledger")}
        return bool(notes) and working_tree.ignored(self._root, notes) == notes

    def to_branch(self, branch: str, change: Change, message: str) -> str:
        """Commits the change on a new branch, and leaves the files as they are."""
        if repository.checkout_of(self._root) is None:
            raise InvalidInput(f"{self._root} is not in a git repository, so there can be no branch")
        private = working_tree.ignored(self._root, change.edits)
        files = {path: edit.after for path, edit in change.edits.items() if path not in private}
        if not self._episodes:
            for path in local_episodes.with_new_words(self._root, files):
                del files[path]
            files.pop(local_episodes.IGNORE_FILE, None)
        for warning in ignored_files.describe(self._root, private):
            log.warning("%s", warning)
        if found := leaks.in_next_commit(self._root, files):
            remedy = "Take that out, and run the command again."
            raise Conflict(f"{found[0]} holds a secret or a private passage, so no branch was made", remedy)
        return committing.commit_to_branch(self._root, branch, files, message, change.author)

    def remove_abandoned_locks(self, older_than: float) -> None:
        """After a crash of ours: git's own lock files, once a git that outlived us has had time to finish."""
        for lock in self._wait_for_locks():
            if _modified(lock) <= older_than:
                lock.unlink(missing_ok=True)

    def _commit(self, pending: PendingCommit) -> str:
        for lock in self._wait_for_locks():
            if time.time() - _modified(lock) > _LOCK_ABANDONED_AFTER:
                lock.unlink(missing_ok=True)
                log.warning("removed %s, which git left behind over an hour ago", lock)
        return committing.commit_paths(self._root, pending.paths, pending.message, pending.author)

    def _wait_for_locks(self) -> list[Path]:
        folder, deadline = repository.git_folder(self._root) or self._root, time.monotonic() + LOCK_PATIENCE
        while True:
            locks = [lock for pattern in repository.LOCK_FILES for lock in folder.glob(pattern)]
            if not locks or time.monotonic() > deadline:
                return locks
            time.sleep(0.05)


def held_back(root: Path, paths: Iterable[str], *, episodes: bool = True) -> dict[str, str]:
    """Why each of these files, as it is now, may not be committed. Those that may are left out.

    `episodes` says whether those go into git.
    """
    files, reasons = {}, {}
    for path in sorted(paths):
        if not (file := root / path).is_symlink():
            files[path] = file.read_bytes() if file.is_file() else None
    if not episodes:
        for path in local_episodes.with_new_words(root, files):
            reasons[path] = 'is an episode, and learn.episodes is not "git", so what is new in it stays here'
    for leak in reversed(leaks.in_next_commit(root, files)):
        reasons[str(leak.path)] = (
            f"holds a secret or a private passage in line {leak.line}, so it stays here, uncommitted; take that out"
        )
    for path, data in files.items():
        if data and conflict_line(searchable_text(data)):
            reasons[path] = "has conflict markers, so it was not committed"
    return reasons


def _joined_message(pending: list[PendingCommit]) -> str:
    if len(pending) == 1:
        return pending[0].message
    *text, trailer = pending[-1].message.strip().split("\n\n")
    earlier = dict.fromkeys(f"- {item.message.splitlines()[0]}" for item in pending[:-1])
    return "\n\n".join([*text, "\n".join([WAITED, *list(earlier)[-30:]]), trailer]) + "\n"


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return float("inf")

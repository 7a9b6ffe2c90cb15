"""One knowledge base on disk, and the only way to write to it."""

import json
import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reflect.errors import Conflict, NotFound, ReflectError, Unavailable
from reflect.store import home, kb_folders
from reflect.store.formats import current_format, require_format
from reflect.store.git.crypt import is_encrypted
from reflect.store.locks import Busy, locked
from reflect.store.projects.identity import find_checkout, git_folders
from reflect.store.settings import load_settings

if TYPE_CHECKING:
    from reflect.store.change import Change, Origin
    from reflect.store.committer import Committer
    from reflect.store.journal import Journal, PendingCommit
    from reflect.store.undo_log import UndoLog

log = logging.getLogger("reflect")


@dataclass(frozen=True)
class Applied:
    """What came of a `Change`."""

    paths: tuple[str, ...] = ()
    commit: str | None = None
    branch: str | None = None
    diff: str = ""
    """Only for a dry run."""
    dry_run: bool = False

    def to_json(self) -> dict[str, object]:
        return {**vars(self), "paths": list(self.paths)}


class Store:
    """A knowledge base's folder and settings. Git and the writing code are imported only when they are needed."""

    def __init__(self, root: Path, overrides: Mapping[str, object] | None = None) -> None:
        home.require_known_state()
        self.root = Path(os.path.realpath(root))
        self.overrides = dict(overrides or {})
        self.settings = load_settings(str(self.root), overrides)

    @property
    def exists(self) -> bool:
        return home.is_knowledge_base(str(self.root))

    @property
    def is_personal(self) -> bool:
        return str(self.root) == home.personal_root()

    @property
    def own_repository(self) -> bool:
        """Whether the folder is the top of a git repository, and not a part of somebody's code."""
        return (self.root / ".git").exists()

    @property
    def state_folder(self) -> Path:
        return Path(home.make_private(kb_folders.state_folder(str(self.root))))

    @property
    def cache_folder(self) -> Path:
        return Path(home.make_private(kb_folders.cache_folder(str(self.root))))

    @cached_property
    def writer(self) -> str:
        """The name of this clone's own append-only files. No other clone writes to them, so merges never conflict."""
        from reflect.model.note import digest
        from reflect.store.machine import machine_id
        from reflect.text.strings import slug

        return slug(self.settings.writer) or digest(machine_id(), kb_folders.first_root(str(self.root)), length=8)

    @property
    def change_suffix(self) -> str:
        """How the id of each of this clone's changes ends, which is how `undo` tells them from those it pulled."""
        from reflect.model.note import digest

        return digest(self.writer, length=4)

    def require_folder(self) -> None:
        """Refuses a path that does not exist. The personal knowledge base is made on its first write."""
        if not self.root.is_dir() and not self.is_personal:
            raise NotFound(f"there is no knowledge base at {self.root}", f"Make one with `reflect init {self.root}`.")

    def require_known_format(self) -> bool:
        """Refuses a later format. Returns whether it is an earlier one, which needs migrating."""
        require_format(self.root / "reflect.toml", self.settings.format, current_format())
        return self.settings.format < current_format()

    def change(self, subject: str, *, by: str = "person", origin: "Origin" = "asked") -> "Change":
        """An empty change. `subject` is the first line of its commit message."""
        from reflect.store.change import Change

        return Change(self.root, subject, by=by, origin=origin)

    @contextmanager
    def lock(self, timeout: float = 120, *, dry_run: bool = False) -> Iterator[None]:
        """Held while a change is applied. Take it earlier to read, decide and write as one step."""
        if dry_run:
            yield
            return
        try:
            self.journal_folder.mkdir(exist_ok=True)
            if not self.own_repository and not (self.journal_folder / ".gitignore").exists():
                (self.journal_folder / ".gitignore").write_text("*\n")
            with locked(self.journal_folder / "write", f"writing to {self.root}", timeout):
                self._finish_interrupted()
                yield
        except OSError as error:
            where = error.filename or self.root
            raise Unavailable(f"cannot write {where}: {error.strerror or error}", "Nothing was lost.") from error

    def recover(self) -> None:
        """Completes a change that a killed process left half done. Costs one `stat` when there is none."""
        if self._interrupted:
            try:
                with self.lock(timeout=0):
                    return
            except Busy:
                return  # Its writer is alive after all.
            except Unavailable as error:  # A full or read-only disk must not stop reading too.
                log.warning("an interrupted change is not finished yet: %s", error)

    def apply(
        self, change: "Change", *, dry_run: bool = False, branch: str | None = None, defer_commit: bool = False
    ) -> Applied:
        """Writes all of a change or none of it, and commits it if this knowledge base commits.

        `branch` puts the commit there and leaves the files alone. `defer_commit` lets it wait for the next one.
        """
        if not change:
            return Applied(dry_run=dry_run)
        self.require_known_format()
        if dry_run:
            self._add_ledger_lines(change)
            return Applied(tuple(sorted(change.edits)), diff=change.diff(), dry_run=True)
        with self.lock():
            self._require_unchanged(change)
            change_id = self._add_ledger_lines(change)
            discreet = self.encrypted or (self.commits and self._committer.is_local(change))
            message = change.message(change_id, discreet=discreet)
            with self._undoable(change, change_id, branch):
                if branch:
                    commit: str | None = self._committer.to_branch(branch, change, message)
                else:
                    commit = self._write(change, message, defer_commit)
        return Applied(tuple(sorted(change.edits)), commit, branch)

    def pending_commits(self) -> "list[PendingCommit]":
        """The commits that wait, oldest first."""
        return self._journal.pending_commits()

    def commit_pending(self) -> None:
        """Commits what was written earlier and had to wait, such as background work."""
        if self.commits and self._journal.pending_commits():
            with self.lock():
                self._committer.settle()

    def commit_hand_edits(self, paths: Iterable[str]) -> list[str]:
        """Commits the person's own edits to these files. Returns the files, without those that are held back."""
        with self.lock():
            return self._committer.commit_hand_edits(paths)

    @property
    def commits(self) -> bool:
        """Whether changes are committed, or left in the working tree."""
        return self.own_repository or (self.settings.commit and find_checkout(str(self.root)) is not None)

    @property
    def commits_episodes(self) -> bool:
        return self.settings.learn.episodes == "git"

    @property
    def encrypted(self) -> bool:
        return is_encrypted(self.root)

    @property
    def undo_log(self) -> "UndoLog":
        from reflect.store.undo_log import UndoLog

        return UndoLog(self.journal_folder / "undo")

    @contextmanager
    def _undoable(self, change: "Change", change_id: str, branch: str | None) -> Iterator[None]:
        """The step is noted first, so that no crash leaves a change which `undo` would pass over."""
        from reflect.store.undo_log import Step

        if change.origin != "asked" or not self.commits:
            yield
            return
        self.undo_log.add(Step.of(change, change_id, branch=branch))
        try:
            yield
        except (ReflectError, OSError):
            if not self._interrupted:  # Else the files are written, and the next command commits them.
                self.undo_log.remove(change_id)
            raise

    def _write(self, change: "Change", message: str, defer_commit: bool) -> str | None:
        from reflect.store.journal import PendingCommit

        background = change.origin == "background"
        if self.commits:
            self._committer.commit_hand_edits_in(change, settle=not background)
        pending = PendingCommit(sorted(change.edits), message, change.author)
        self._journal.write(change.edits, pending)
        commit = None
        if self.commits:
            try:
                self._journal.set_pending_commits([*self._journal.pending_commits(), pending])
            except OSError as error:  # The files are written, and the open journal has the next command commit them.
                log.warning("saved, but not committed yet: %s. The next change commits it.", error.strerror)
                return None
            commit = None if defer_commit else self._committer.settle()
        self._journal.close()
        return commit

    def _finish_interrupted(self) -> None:
        if not self._interrupted:
            return
        started = time.time()
        pending = self._journal.finish_interrupted()
        if pending and self.commits:
            self._journal.set_pending_commits(
                [*(other for other in self._journal.pending_commits() if other != pending), pending]
            )
            self._committer.remove_abandoned_locks(started)
            self._committer.settle()
        self._journal.close()
        log.warning("finished a change that had been interrupted")

    def _require_unchanged(self, change: "Change") -> None:
        from reflect.store.change import read_inside

        for path, edit in change.edits.items():
            if read_inside(self.root, path) != edit.before:
                raise Conflict(f"{path} changed in the meantime, so nothing was written", "Run the command again.")

    def _add_ledger_lines(self, change: "Change") -> str:
        from reflect.store.resources import violations

        path = f"ledger/{self.writer}.jsonl"
        change_id = change.make_id(change.read(path)) + self.change_suffix
        lines = [replace(entry, change=change_id).to_json() for entry in change.entries]
        if broken := next((found for line in lines for found in violations("ledger", line)), None):
            raise ReflectError(f"a ledger line breaks its schema: {broken}")
        if lines:
            change.append(path, "\n".join(json.dumps(line, ensure_ascii=False) for line in lines))
        change.entries = []
        return change_id

    @property
    def journal_folder(self) -> Path:
        """For the lock and the journal. With the files, not in REFLECT_HOME, which two writers may not share."""
        if self.own_repository:
            return Path(git_folders(str(self.root))[0]) / "reflect"
        if (folder := self.root / ".reflect-local").is_symlink():
            raise Conflict(f"{folder} is a symbolic link, and those are never followed", "Delete it.")
        return folder

    @property
    def _interrupted(self) -> bool:
        return (self.journal_folder / "journal.json").exists()

    @property
    def _journal(self) -> "Journal":
        from reflect.store.journal import Journal

        return Journal(self.root, self.journal_folder)

    @property
    def _committer(self) -> "Committer":
        from reflect.store.committer import Committer

        return Committer(self.root, self._journal, discreet=self.encrypted, episodes=self.commits_episodes)

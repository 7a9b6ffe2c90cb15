"""Commits hand edits, pulls, merges, reindexes and pushes one knowledge base."""

import random
import shlex
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reflect.errors import Conflict, InvalidInput, ReflectError, Unavailable
from reflect.state import trust
from reflect.store.committer import held_back
from reflect.store.git import (
    ancestry,
    committing,
    crypt,
    encrypting,
    ignored_files,
    remotes,
    repository,
    trees,
    working_tree,
)
from reflect.store.git.remotes import Upstream
from reflect.store.json_state import read_record, write_json
from reflect.store.store import Store
from reflect.team.sync import merging, old_history
from reflect.team.sync.hand_edits import hand_edits
from reflect.team.sync.leak_check import require_no_leak
from reflect.team.sync.lock import sync_lock
from reflect.workspace import Workspace

_ATTEMPTS = 12


class NoRemote(InvalidInput):
    """There is nothing to sync this knowledge base with."""


@dataclass
class Synced:
    """What a sync of one knowledge base did, or would do."""

    root: str
    remote: str = ""
    """Empty for a mounted server, whose `root` is its URL."""
    committed: list[str] = field(default_factory=list)
    """The files whose hand edits were committed."""
    pulled: int = 0
    """Commits; for a mounted server, files of its local copy."""
    pushed: int = 0
    """Commits; for a mounted server, writes."""
    changed: list[str] = field(default_factory=list)
    """The files that the pull changed."""
    joined: dict[str, str] = field(default_factory=dict)
    """Each pattern that went into another which teaches the same."""
    waiting: list[str] = field(default_factory=list)
    """The guards, important notes and skills by others that wait for `reflect trust`."""
    notices: list[str] = field(default_factory=list)
    diff: str = ""
    """Only for a dry run: what would come in."""
    dry_run: bool = False

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass
class SyncReport:
    """A sync of several knowledge bases, of which some may have failed."""

    synced: list[Synced] = field(default_factory=list)
    errors: list[ReflectError] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        errors = [{"error": str(error), "remedy": error.remedy} for error in self.errors]
        return {"synced": [each.to_json() for each in self.synced], "errors": errors}


def sync(workspace: Workspace, *, dry_run: bool = False, keep: str | None = None, join: bool = True) -> Synced:
    """Raises `NoRemote`, `remotes.Offline`, `merging.MergeConflict` or another `ReflectError`, and loses nothing.

    `keep` is `mine` or `theirs`: the side that wins a real conflict. `join` makes one pattern of two that
    machines made for one lesson. A dry run fetches, and changes no file.
    """
    store = workspace.store
    if keep not in (None, *merging.SIDES):
        raise InvalidInput(f"keep is {keep!r}; it must be mine or theirs")
    remote = _require_ready(store)
    with sync_lock(store.root) as folder:
        run = _Run(workspace, folder / "synced.json", keep, Synced(str(store.root), remote, dry_run=dry_run))
        if dry_run:
            run.preview(remote)
        else:
            run.exchange(remote, join)
    run.result.notices = [*dict.fromkeys(run.result.notices), *ignored_files.warnings(store.root, commits=True)]
    return run.result


def _require_ready(store: Store) -> str:
    if not store.exists:
        remedy = "Make one with `reflect init`, or clone yours with `reflect init --from URL`."
        raise NoRemote(f"there is no knowledge base at {store.root}", remedy)
    if not store.own_repository:
        remedy = "Inside a code repository, it travels with that repository's own `git pull` and `git push`."
        raise NoRemote(f"{store.root} is not a git repository of its own", remedy)
    crypt.require_unlocked(store.root)
    if reason := repository.operation_in_progress(store.root):
        raise Conflict(f"{store.root}: {reason}", "Finish or abort that (see `git status`), and sync again.")
    if (remote := remotes.remote_of(store.root)) is None:
        remedy = f"Add one: `git -C {shlex.quote(str(store.root))} remote add origin URL`."
        raise NoRemote(f"{store.root} has no remote", remedy)
    return remote


class _Run:
    """One sync. `record` is the file that says where the last one ended."""

    def __init__(self, workspace: Workspace, record: Path, keep: str | None, result: Synced) -> None:
        self._workspace = workspace
        self._index = workspace.index
        self._store = workspace.store
        self._root = workspace.root
        self._record = record
        self._keep = keep
        self.result = result
        self._last = read_record(record)

    def preview(self, remote: str) -> None:
        upstream = self._fetch(remote)
        head, theirs = repository.resolve(self._root), repository.resolve(self._root, upstream.ref)
        self.result.remote, self.result.committed = str(upstream), self._hand_edits()
        self.result.pushed = ancestry.count_commits(self._root, head, theirs) if head else 0
        if self.result.committed:
            self.result.pushed += 1
        if head:
            require_no_leak(self._root, remote, head)
        if head and theirs:
            with self._store.lock():
                self._require_one_history(upstream, head, theirs)
            merged = merging.merge(self._store, head, theirs, str(upstream), self._keep, self._workspace.name)
            self.result.pulled = ancestry.count_commits(self._root, theirs, head)
            self.result.changed = sorted(trees.changes(self._root, head, merged))
            self.result.diff = merging.preview(self._store, head, merged)

    def exchange(self, remote: str, join: bool) -> None:
        if self._store.is_personal and trust.load(str(self._root)) is None:
            trust.grant(str(self._root))
        with self._store.lock():
            self._commit_hand_edits()
        for attempt in range(_ATTEMPTS):
            time.sleep(random.uniform(0, min(0.2 * attempt, 2)))
            upstream = self._fetch(remote)
            self.result.remote = str(upstream)
            if self._round(upstream, repository.resolve(self._root, upstream.ref), join):
                remotes.track(self._root, upstream)
                return
        remedy = "Your work is committed here. Run `reflect sync` again."
        raise Unavailable(f"{remote} rejected the push {_ATTEMPTS} times, as others kept pushing first", remedy)

    def _round(self, upstream: Upstream, theirs: str | None, join: bool) -> bool:
        """False if it has to start again, because the remote or the files moved meanwhile."""
        head, pulled = self._take_in(upstream, theirs)
        self.result.pulled += pulled
        # Joining is pushed before it is applied here. So the remote puts all joins in one order, and two machines
        # can never each keep the pattern that the other gave up.
        tip, joined, patterns = self._with_joins(head) if join else (head, {}, self._last.get("patterns", []))
        if tip is None:
            return False
        if tip != theirs:
            self._require_encrypted(tip, theirs)
            require_no_leak(self._root, upstream.remote, tip)
            if not remotes.push(self._root, upstream, tip):
                return False
            self.result.pushed = ancestry.count_commits(self._root, tip, theirs)
        if tip != head:
            self._take_in(upstream, tip)
        self.result.joined = joined
        joined_at = tip if join else self._last.get("joined_at")
        if (
            last := {"upstream": str(upstream), "commit": tip, "joined_at": joined_at, "patterns": patterns}
        ) != self._last:
            write_json(self._record, last)
        return True

    def _take_in(self, upstream: Upstream, theirs: str | None) -> tuple[str, int]:
        """Merges a commit into the branch and the files. Returns the branch's commit, and how many came in."""
        changed, pulled = [], 0
        with self._store.lock():
            head = self._commit_hand_edits()
            if theirs:
                self._require_one_history(upstream, head, theirs)
            if theirs and not ancestry.contains(self._root, head, theirs):
                merged = merging.merge(self._store, head, theirs, str(upstream), self._keep, self._workspace.name)
                changed = merging.move_to(self._store, head, merged)
                pulled = ancestry.count_commits(self._root, theirs, head)
                head = merged
        self.result.changed = sorted({*self.result.changed, *changed})
        self._index.after_write(changed)
        return head, pulled

    def _hand_edits(self) -> list[str]:
        paths, notices = hand_edits(self._store)
        self.result.notices += notices
        return paths

    def _commit_hand_edits(self) -> str:
        self._store.commit_pending()
        if edits := self._hand_edits():
            self.result.committed += self._store.commit_hand_edits(edits)
        if (head := repository.resolve(self._root)) is None:
            raise Conflict(f"{self._root} has no commit, and no file to make one of", "Check its .gitignore.")
        return head

    def _with_joins(self, head: str) -> tuple[str | None, dict[str, str], list[str]]:
        """A commit on top of `head` that no branch holds yet, what it joins, and the patterns that were compared."""
        from reflect.learn.lessons.lessons import Lessons
        from reflect.learn.report import Report
        from reflect.state.turn_log import open_turn_log
        from reflect.team import discoveries
        from reflect.team.sync import joining

        compared = set(self._last.get("patterns", ()))
        active = self._index.catalogue.active_pattern_ids()
        if head == self._last.get("joined_at") and compared.issuperset(active):
            return head, {}, sorted(compared)
        held = trust.mount("named", str(self._root)).waiting
        subject = "Join what was learned on more than one machine"
        # A dry run, which turns the ledger lines into an edit: the commit is pushed before the files are written.
        with (
            self._workspace.transaction(subject, by="reflect", origin="background", dry_run=True) as change,
            open_turn_log(str(self._root)) as log,
        ):
            lessons = Lessons(self._index, change, log, Report())
            unapproved = {note.id for note in lessons.of_kind("pattern") if note.fingerprint in held}
            joined = joining.join_patterns(lessons, compared, unapproved)
            discoveries.offer_confirmed(self._index, change, self._index.notes("discovery"))
            joining.drop_repeated_discoveries(lessons)
            change_id = change.make_id(change.read(f"ledger/{self._store.writer}.jsonl")) + self._store.change_suffix
        self.result.notices += lessons.report.notices
        # With those that were joined, so that a join which the person reverts is not made again.
        gone = {entry.id for entry in lessons.entries if entry.action == "merge"}
        patterns = sorted({*active, *gone, *compared.intersection(lessons.notes)} - unapproved)
        if not change:
            return head, {}, patterns
        edited = working_tree.uncommitted(self._root) & change.edits.keys()
        if held_back(self._root, edited):  # The join waits until that file may be committed.
            return head, {}, sorted(compared)
        if edited or repository.resolve(self._root) != head:
            return None, {}, []
        blobs = {path: trees.store_file(self._root, path, edit.after) for path, edit in change.edits.items()}
        message = change.message(change_id, discreet=self._store.encrypted)
        return committing.make_commit(self._root, [head], blobs, message, change.author), joined, patterns

    def _fetch(self, remote: str) -> Upstream:
        """A clone that has never synced first notes where it stands, which a fetch of rewritten history would hide."""
        if not self._last:
            upstream = remotes.upstream_of(self._root, remote)
            if commit := old_history.last_fetched(self._root, upstream):
                self._last = {"upstream": str(upstream), "commit": commit}
                write_json(self._record, self._last)
        return remotes.fetch(self._root, remote)

    def _require_one_history(self, upstream: Upstream, head: str, theirs: str) -> None:
        last = self._last.get("commit") if self._last.get("upstream") == str(upstream) else None
        old_history.require_one_history(self._root, upstream, head, theirs, last)

    def _require_encrypted(self, tip: str, theirs: str | None) -> None:
        if self._store.encrypted and (readable := encrypting.readable_in(self._root, tip, theirs)):
            remedy = f"Move {self._root / '.git'} away, and start a new history with `reflect init --encrypt`."
            if theirs:
                remedy = f"In {self._root}, run `git reset {theirs[:12]}`, which keeps your files, and sync again."
            raise Conflict(f"{readable[0]} was committed unencrypted, so nothing was pushed", remedy)

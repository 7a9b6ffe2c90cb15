"""Removes a note or a piece of text from the files, the cache, the local state and git history."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from reflect.errors import Conflict, InvalidInput, NotFound, Unavailable
from reflect.model.lifecycle import baselines
from reflect.model.note import Note
from reflect.purge import history, local_state, rewrite
from reflect.purge.bookkeeping import form_of
from reflect.purge.secrets import SecretWords
from reflect.purge.stored_secrets import stored_secrets
from reflect.purge.target import Target, note_target, text_target
from reflect.state.turn_log import open_turn_log
from reflect.store.atomic import replace_atomically
from reflect.store.change import Change
from reflect.store.git import remotes, working_tree
from reflect.store.locks import locked
from reflect.store.notes import notefile
from reflect.store.notes.layout import kind_of
from reflect.store.store import Applied
from reflect.text.strings import count
from reflect.workspace import Workspace


class Purge:
    """A plan. Nothing changes before `from_files`, and history only in `from_history`."""

    def __init__(self, workspace: Workspace, note_id: str | None, matching: str | None, secrets: bool = False) -> None:
        if [note_id is not None, matching is not None, secrets].count(True) != 1:
            raise InvalidInput("give either a note's id or a text to match, or ask for the secrets")
        self._workspace = workspace
        self._index = workspace.readable()
        self._store = workspace.store
        self._root = workspace.root
        self.secrets = 0
        """How many different secrets were found, if those were asked for."""
        if secrets:
            words = SecretWords(stored_secrets(self._root))
            self._target, self.secrets = Target(words), len(words.secrets)
        else:
            self._target = text_target(matching or "") if note_id is None else self._note_target(note_id)
        self._matching = matching and matching.strip()
        self._transcripts: list[str] = []
        self._binary: list[str] = []
        self._exported = False
        self._commits: int | None = None
        self.files = 0
        """How many files `from_files` found it in."""
        self.notes = sorted({note.id for note in self._target.notes})
        """The notes that go altogether."""

    def from_files(self, *, dry_run: bool = False) -> Applied:
        """Removes it from the files, the cache and the local state, as one commit that `undo` leaves alone."""
        store, root, words = self._store, str(self._root), self._target.words
        subject = "Purge a note" if self.notes else "Purge a piece of text"
        with (
            locked(store.state_folder / "learn", "learning"),
            self._workspace.transaction(
                subject, origin="purge", dry_run=dry_run, create=False, use_index=False
            ) as change,
        ):
            try:
                edits = dict(self._edits())
            except OSError as error:
                raise Unavailable(f"cannot read {error.filename}: {error.strerror}", "Nothing was changed.") from error
            # A change would first commit these as they are, and so put into history what was never there.
            uncommitted = working_tree.uncommitted(self._root) if store.commits and not dry_run else set()
            self._record(change, edits)
            for path, (new_path, data) in edits.items():
                if path in uncommitted:
                    _replace(self._root, path, new_path, data)
                else:
                    change.put(path, None)
                    change.put(new_path, data)
            self.files = len(edits)
            if dry_run:
                return change.apply()
            for journal in store.journal_folder.glob("*.json"):  # The messages of commits that are still owed.
                local_state.scrub_file(journal, words)
            if self._root.is_dir():  # Without a knowledge base, there is only local state to purge.
                store.undo_log.end_at_purge(change)
            applied = change.apply()
            self._commits = None
            self._transcripts = local_state.purge_turn_log(root, self._target)
            self._index.clear()
            local_state.purge_state(root, words)
            if self._matching:
                with open_turn_log(root) as log:
                    log.keep_out(self._matching)
        self._index.reconcile()
        if store.settings.index.postgres_url:  # Its rows outlive the cache, until the index is next used.
            self._index.vectors.missing()
        return Applied(tuple(sorted({*map(words.scrub, (*applied.paths, *edits))})), applied.commit)

    def commits_holding_it(self) -> int:
        """How many commits have it in a file, a name or their message."""
        if self._commits is None:
            self._commits = len(history.search(self._root, self._target).commits)
        return self._commits

    def why_history_stays(self) -> str | None:
        """The reason why `from_history` would refuse, if there is one."""
        if not self._store.own_repository:
            return "this knowledge base has no repository of its own, and no other is ever rewritten"
        if self._store.encrypted:
            return "the history is encrypted, so it cannot be searched"
        return history.obstacle(self._root)

    def from_history(self) -> None:
        """Rewrites every branch and tag without it, which cannot be undone. Reflogs and unreachable objects go too."""
        if reason := self.why_history_stays():
            raise Conflict(f"history was not rewritten: {reason}")
        with self._store.lock():
            rewrite.rewrite(self._root, self._target)
        self._commits = 0
        self._index.reconcile()

    def what_remains(self) -> list[str]:
        """Where it may still be found, and what to do about each place."""
        remains = [f"{path} is not text, and still holds it" for path in self._binary]
        if shared := self._target.shared_with:
            remains.append(f"other notes say some of the same, and keep those words: {', '.join(shared[:5])}")
        if (held := self.commits_holding_it()) or self._store.encrypted:
            remedy = self.why_history_stays() or "run the same command with --yes to rewrite it"
            remains.append(f"git history {'still holds' if held else 'may still hold'} it: {remedy}")
        for remote in remotes.names(self._root):
            remains.append(
                f"the remote {remote} and its clones keep whatever was pushed: "
                f"after a rewrite, run `git push --force --all {remote}`, and `reflect sync` in every clone"
            )
        if files := [self._target.words.scrub(path) for path in self._transcripts if os.path.exists(path)]:
            remains.append(f"it is still in {count(len(files), 'transcript')} of your agents: {', '.join(files[:5])}")
        if self._exported:
            remains.append("exported rules and skills keep it until `reflect export` is run there again")
        if self._store.settings.hindsight.mode != "off":
            remains.append("the Hindsight mirror may keep it until the next sync: run `reflect hindsight sync`")
        if not self.notes:
            remains.append("if it is a secret, change it: agents' transcripts, their providers and backups may have it")
        return remains

    def _note_target(self, name: str) -> Target:
        present = self._index.notes()
        try:
            note_id, missing = self._index.get(name).id, None
        except NotFound as error:
            note_id, missing = name, error
        alive = {note.path for note in present if note.id != note_id}
        # Also notes that are deleted: by hand, or by a purge that left the history alone.
        versions = history.versions(
            self._root, lambda path: kind_of(path) not in (None, "ledger") and (path not in alive or bool(missing))
        )
        past = [note for _, path, data in versions for note in notefile.parse_file(path, data).notes]
        if missing and not any(note.id == note_id for note in past):
            raise missing
        ids = {note.id for note in present} - {note_id}
        return note_target(note_id, present, [note for note in past if note.id not in ids or note.kind == "episode"])

    def _edits(self) -> Iterator[tuple[str, tuple[str, bytes | None]]]:
        """Each file that holds it, with its new name and content."""
        words, taken = self._target.words, set()
        for path in _every_file(self._root):
            before = (self._root / path).read_bytes()
            after, new_path = self._target.clean(path, before), words.scrub(path)
            if after == before and words.found_in(before.decode("utf-8", "replace"), form_of(path)):
                self._binary.append(new_path)
            if after is not None and new_path != path:
                if new_path in taken or (self._root / new_path).exists():
                    raise Conflict(f"{path} would become {new_path}, which exists", "Rename either, and run it again.")
                taken.add(new_path)
            if after != before or new_path != path:
                _require_readable(path, before, new_path, after)
                yield path, (path if after is None else new_path, after)

    def _record(self, change: Change, edits: Mapping[str, tuple[str, bytes | None]]) -> None:
        """Nothing here could help to guess the text."""
        scrub = self._target.words.scrub
        old = [note for note in self._index.notes() if note.path in edits]
        self._exported = any(note.accepted and note.kind in ("pattern", "skill") for note in old)
        for turn in local_state.turns_of(str(self._root), self._target):
            change.record("verdict", turn, [turn], by="reflect", lasting=False)
        if edits:
            for note_id in self.notes or ["text"]:
                change.record("purge", scrub(note_id))
        # A lesson still rests on a correction that has merely lost a secret.
        new: dict[str, Note] = {
            note.id: note for path, data in edits.values() for note in notefile.parse_file(path, data or b"").notes
        }
        for derived, counted in baselines(self._index.entries("derive", "undo")).items():
            kept = [new[name] for note in old if counted.get(note.id) == note.hash and (name := scrub(note.id)) in new]
            if kept and derived not in self.notes:
                change.record_derivation(scrub(derived), kept)


def _every_file(root: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error  # A folder that cannot be read may hold it.

    for parent, folders, names in os.walk(root, onerror=refuse):
        folders[:] = sorted(name for name in folders if name not in (".git", ".reflect-local"))
        paths = (Path(parent, name) for name in sorted(names) if name != ".git")
        yield from (path.relative_to(root).as_posix() for path in paths if path.is_file() and not path.is_symlink())


def _require_readable(path: str, before: bytes, new_path: str, after: bytes | None) -> None:
    problems = notefile.parse_file(new_path, after or b"").problems
    if len(problems) > len(notefile.parse_file(path, before).problems):
        raise Conflict(f"purging would break {problems[0]}", "Nothing was changed. Edit that line by hand first.")


def _replace(root: Path, path: str, new_path: str, data: bytes | None) -> None:
    if data is not None:
        replace_atomically(root / new_path, data)
    if data is None or new_path != path:
        (root / path).unlink()

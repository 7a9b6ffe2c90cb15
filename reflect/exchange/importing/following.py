"""Keeps imported notes in step with their files: what has left its source is retired, and comes back with it."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from reflect.exchange.importing.sources import SourceFile
from reflect.model.ledger import Entry, in_force
from reflect.model.note import Note, digest
from reflect.store.machine import machine_id
from reflect.store.projects.identity import Project
from reflect.workspace.transaction import Transaction

_LEFT = "left its source"
_BY_THE_PERSON = ("edit", "verdict")


def text_hash(text: str, project: str | None) -> str:
    """What the ledger knows an imported text by."""
    return digest(folded(text), project or "")


def folded(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def this_machine() -> str:
    """For the ledger. `~/.claude/CLAUDE.md` is another file on each machine that shares the knowledge base."""
    return digest(machine_id(), length=8)


class EarlierImports:
    """The notes that earlier runs made, and what has become of them."""

    def __init__(self, change: Transaction, project: Project | None) -> None:
        self._change, self._project = change, project
        entries = in_force(change.index.entries("import", "expire", "forget", "restore", *_BY_THE_PERSON, "undo"))
        self._imports = {entry.id: entry for entry in entries if entry.action == "import"}
        self._latest = {entry.id: entry for entry in entries}
        self._decided = {entry.id for entry in entries if entry.action in _BY_THE_PERSON}
        notes = change.index.by_id(self._imports)
        self._following = [note for note in notes.values() if self._follows(note)]
        self.retired = {text_hash(note.text, note.project): note for note in self._following if self._is_retired(note)}
        """By their texts' hashes."""
        following = {note.id for note in self._following}
        self.refused = {
            mark for entry in self._imports.values() if entry.id not in following for mark in entry.evidence
        }
        """The hashes of what the person has deleted, reworded or taken over."""

    def retire(self, read: Mapping[SourceFile, str], texts: Collection[str], sources: Sequence[str]) -> list[Note]:
        """`read` has each file's text, and `texts` what is in all of them, `folded`."""
        gone = [
            note for note in self._active() if folded(note.text) not in texts and self._has_left(note, read, sources)
        ]
        for note in gone:
            self._change.set_fields(note, {"status": "expired"})
            self._change.record("expire", note.id, [note.hash], by="reflect", reason=_LEFT)
        return gone

    def restore(self, note: Note) -> None:
        self._change.set_fields(note, {"status": None})
        self._change.record("restore", note.id, by="reflect")

    def _active(self) -> Iterator[Note]:
        return (note for note in self._following if note.stored_status == "active")

    def _follows(self, note: Note) -> bool:
        """It is as it was imported, and the person has made no decision about it."""
        names = (note.project, None, *(self._project.names if self._project else ()))
        is_unchanged = any(text_hash(note.text, name) in self._imports[note.id].evidence for name in names)
        is_theirs = note.id in self._decided or note.important or note.guard is not None
        is_open = note.status != "superseded" and (note.stored_status == "active" or self._is_retired(note))
        return is_unchanged and is_open and not is_theirs

    def _is_retired(self, note: Note) -> bool:
        return note.stored_status == "expired" and self._latest[note.id].detail.get("reason") == _LEFT

    def _has_left(self, note: Note, read: Mapping[SourceFile, str], sources: Sequence[str]) -> bool:
        """Only a file that this run has read, or has looked for and not found, can tell."""
        shown, entry = str(note.source.get("file", "")), self._imports[note.id]
        is_in_a_project = not os.path.isabs(os.path.expanduser(shown))
        for file, text in read.items():
            if file.shown == shown and (not is_in_a_project or (file.project and note.project in file.project.names)):
                # A text that is still there is only cut otherwise now, whichever machine it came from.
                return is_in_a_project or _is_from_here(entry) or folded(note.body) in folded(text)
        if is_in_a_project and not (self._project and note.project in self._project.names):
            return False
        path = Path(self._project.root if self._project else "", os.path.expanduser(shown))
        folders = (Path(source).expanduser().resolve() for source in sources if os.path.isdir(source))
        was_looked_for = note.source.get("host") in sources or any(map(path.is_relative_to, folders))
        is_ours_to_tell = _is_from_here(entry) or (is_in_a_project and "machine" not in entry.detail)
        return was_looked_for and is_ours_to_tell and not os.path.lexists(path)


def _is_from_here(entry: Entry) -> bool:
    return entry.detail.get("machine") == this_machine()

"""The lessons of a knowledge base as one `Change` in the making would leave them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from reflect.index.index import Index
from reflect.index.standing import involved, typo_check
from reflect.learn.report import Report
from reflect.learn.shortlist import DECIDING, Shortlist, decided
from reflect.model.kinds import FOLDERS
from reflect.model.ledger import Entry
from reflect.model.lifecycle import STANDING_ACTIONS, standings
from reflect.model.note import Note, Standing
from reflect.store.change import Change
from reflect.store.turnlog import TurnLog

if TYPE_CHECKING:
    from reflect.learn.meaning import Meaning

# Not the lines for episodes, memories and documents, which outnumber these many times over.
_ACTIONS = (*STANDING_ACTIONS, *DECIDING, "restore", "delete", "offer", "merge")


class Lessons:
    """What every stage works on. Edit notes through it, so that later stages see the edits of earlier ones."""

    def __init__(self, index: Index, change: Change, log: TurnLog, report: Report) -> None:
        self.index = index
        self.change = change
        self.log = log
        self.report = report
        self.shortlist = Shortlist(log)
        self._recorded = index.entries(*_ACTIONS)
        ids = involved(index.catalogue) | {source for entry in self._recorded for source in entry.sources}
        self.notes: dict[str, Note] = {note.id: note for note in index.notes("pattern", "skill")} | index.by_id(ids)
        self._learned = {
            turn: entry.id for entry in self._recorded if entry.action == "learn" for turn in entry.evidence
        }
        judged = (turn for entry in self._recorded if entry.action == "verdict" for turn in entry.evidence)
        self.seen_turns = {*self._learned, *judged}
        """Never written unasked again, even if their correction was deleted or the change was undone."""

    @cached_property
    def meaning(self) -> "Meaning":
        """The embeddings of turns and lessons."""
        from reflect.learn.meaning import Meaning  # With numpy, which a run with nothing new does without.

        return Meaning(self.index, self.log, self.report)

    @property
    def entries(self) -> list[Entry]:
        """The ledger lines that bear on lessons, with those of this change last."""
        return [*self._recorded, *self.change.entries]

    def of_kind(self, kind: str) -> list[Note]:
        """Whatever their status. Of memories and discoveries, only those that are linked as evidence."""
        return [note for note in self.notes.values() if note.kind == kind]

    def supporters(self, pattern: Note) -> list[Note]:
        """Its corrections that still hold, oldest first."""
        found = (
            note
            for note in self.notes.values()
            if note.usable and (pattern.id in note.supports or note.id in pattern.derived_from)
        )
        return sorted((note for note in found if note.id not in pattern.standing.lost), key=chronological)

    def correction_of(self, turn: str) -> Note | None:
        """The correction that was written from this turn, if it still exists."""
        return self.notes.get(self._learned.get(turn, ""))

    def turn_of(self, correction: Note) -> str | None:
        """The id of the turn that a correction was written from."""
        return next((turn for turn, note_id in self._learned.items() if note_id == correction.id), None)

    def decided_turns(self) -> set[str]:
        """The turns that wait for no judge, because they became a correction or were turned down."""
        return decided(entry for entry in self.entries if entry.action in DECIDING)

    def record_learned(self, turn: str, correction: Note) -> None:
        """Puts in the ledger that this turn became this correction."""
        self._learned[turn] = correction.id
        self.seen_turns.add(turn)
        where = f"{correction.source['session']}:{correction.source['line']}"
        self.change.record("learn", correction.id, [turn], by="reflect", turn=where)

    def create(self, path: str, fields: Mapping[str, Any], body: str) -> Note:
        """Adds a note to the change and to the report."""
        note = self.change.create(path, fields, body)
        self.notes[note.id] = note
        self.report.written[FOLDERS[note.kind]].append(note.id)
        self.report.titles[note.id] = note.title
        return note

    def update(self, note: Note, changes: Mapping[str, object | None]) -> Note:
        """Changes a note's fields. None removes one."""
        return self._keep(note, self.change.set_fields(note, changes))

    def rewrite(self, note: Note, body: str) -> Note:
        """Replaces a note's text."""
        return self._keep(note, self.change.set_body(note, body))

    def _keep(self, old: Note, new: Note) -> Note:
        standing = old.standing if new.stored_status == old.stored_status else Standing()
        self.notes[old.id] = new = replace(new, standing=standing, learned_at=new.learned_at or old.learned_at)
        self.report.titles[new.id] = new.title
        return new

    def restand(self) -> None:
        """Works out again what is stale, superseded and proved, with this change's own edits counted."""
        result = standings(self.notes, self.entries, typo_check(self.index.store.root))
        self.notes = {note_id: replace(note, standing=result[note_id]) for note_id, note in self.notes.items()}

    def ever_used(self, note_id: str) -> bool:
        """Whether a note has this id, or had it until it was deleted."""
        if note_id in self.notes or any(entry.id == note_id for entry in self.change.entries):
            return True
        return bool(self.index.entries(about=note_id))

    def free_path(self, folder: str, ids: Iterable[str]) -> tuple[str, str]:
        """The first of these ids that no note has ever had, and its path."""
        for note_id in ids:
            if not self.ever_used(note_id) and self.change.read(path := f"{folder}/{note_id}.md") is None:
                return note_id, path
        raise AssertionError("the caller's ids must not run out")


def chronological(note: Note) -> tuple[float, int, str]:
    """A sort key: by date, then by line in the transcript."""
    return note.when.timestamp() if note.when else 0.0, note.source.get("line", 0), note.id

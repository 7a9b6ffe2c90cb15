"""The lessons of a knowledge base as one `Change` in the making would leave them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reflect.index.index import Index
from reflect.index.standing import involved, typo_check
from reflect.learn.candidates import Saying
from reflect.learn.report import Report
from reflect.learn.settled import Settled
from reflect.learn.shortlist import DECIDING, READ, Shortlist, decided
from reflect.learn.user_turns import UserTurn
from reflect.model.kinds import FOLDERS
from reflect.model.ledger import Entry
from reflect.model.lifecycle import STANDING_ACTIONS, standings
from reflect.model.note import Note, Standing
from reflect.state.turn_log import TurnLog
from reflect.store.change import Change

if TYPE_CHECKING:
    from reflect.learn.likeness.nearest import WordIndex
    from reflect.learn.turn_embeddings import TurnEmbeddings

# Not the lines for episodes, memories and documents, which outnumber these many times over.
_ACTIONS = (*STANDING_ACTIONS, *DECIDING, READ, "restore", "delete", "offer", "merge", "word", "draft")
_NEAREST = 12


class Lessons:
    """What every stage works on. Edit notes through it, so that later stages see the edits of earlier ones."""

    def __init__(self, index: Index, change: Change, log: TurnLog, report: Report) -> None:
        self.index = index
        self.change = change
        self.log = log
        self.report = report
        self.shortlist = Shortlist(log)
        self.notes: dict[str, Note] = {}
        self.outside: dict[Path, bytes] = {}
        """The person's own skill files that they have agreed to patch, which are written once the change is."""
        self._backers: dict[str, set[str]] = defaultdict(set)
        self._by_words: dict[str | None, WordIndex] = {}
        self._unindexed: dict[str, None] = {}
        self._recorded = index.entries(*_ACTIONS)
        ids = involved(index.catalogue) | {source for entry in self._recorded for source in entry.sources}
        self.include(*index.notes("pattern", "skill"), *index.by_id(ids).values())
        self._corrections: dict[str, list[str]] = defaultdict(list)
        self._turns: dict[str, str] = {}
        self._worded: dict[str, Entry] = {}
        self.read_turns: set[str] = set()
        """Those that a judge has read."""
        self._judged: set[str] = set()
        self._turned_down: set[str] = set()
        for entry in self._recorded:
            self._note_entry(entry)

    def include(self, *notes: Note) -> None:
        """Makes these notes known as they now stand. It writes nothing."""
        for note in notes:
            self.notes[note.id] = note
            self._unindexed[note.id] = None
            for supported in note.supports:
                self._backers[supported].add(note.id)

    @cached_property
    def meaning(self) -> "TurnEmbeddings":
        """The embeddings of turns and lessons."""
        from reflect.learn.turn_embeddings import TurnEmbeddings

        return TurnEmbeddings(self.index, self.log, self.report)

    @property
    def entries(self) -> list[Entry]:
        """The ledger lines that bear on lessons, with those of this change last."""
        return [*self._recorded, *self.change.entries]

    def of_kind(self, kind: str) -> list[Note]:
        """Whatever their status. Of memories and discoveries, only those that are linked as evidence."""
        return [note for note in self.notes.values() if note.kind == kind]

    def supporters(self, pattern: Note) -> list[Note]:
        """Its corrections that still hold, oldest first."""
        linked = {key for key in self._backers[pattern.id] if pattern.id in self.notes[key].supports}
        ids = (linked | set(pattern.derived_from)).difference(pattern.standing.lost)
        return sorted((note for note in map(self.notes.get, ids) if note and note.current), key=chronological)

    def near(self, text: str, project: str | None, *, anywhere: bool = False) -> list[Note]:
        """The current patterns and corrections, of this project and for all, that share the most with a text."""
        from reflect.learn.likeness import comparable_terms

        self._index_words()
        terms = comparable_terms(text)
        scopes = [scope for scope in self._by_words if anywhere or scope in (project, None)]
        indexes = (self._by_words[scope] for scope in sorted(scopes, key=lambda scope: scope != project))
        found = (self.notes[key] for index in indexes for key in index.nearest(terms, _NEAREST))
        return [note for note in found if note.current and note.project in scopes]

    def corrections_of(self, turn: str) -> list[Note]:
        """The corrections that were written from this turn and still exist."""
        return [self.notes[key] for key in self._corrections.get(turn, ()) if key in self.notes]

    def turn_of(self, correction: Note) -> str | None:
        """The id of the turn that a correction was written from."""
        return self._turns.get(correction.id)

    def is_seen(self, turn: str) -> bool:
        """Whether a turn has ever had a correction or a verdict. If so, nothing is written from it unasked again."""
        return turn in self._corrections or turn in self._judged

    @cached_property
    def settled(self) -> Settled:
        """What review had decided when this change began."""
        return Settled(self._recorded)

    def unread(self, projects: Sequence[str] | None) -> list[UserTurn]:
        """The turns that a judge has yet to read, in these projects or in all."""
        only_shortlisted = self.index.store.settings.judge.turns == "shortlist"
        turns = self.shortlist.unread(self.read_turns, projects, only_shortlisted=only_shortlisted)
        return [turn for turn in turns if not self.is_turned_down(turn.id)]

    def is_turned_down(self, turn: str) -> bool:
        """Whether the person has rejected a turn, or deleted, forgotten or undone what was learned from it."""
        written = map(self.notes.get, self._corrections.get(turn, ()))
        return turn in self._turned_down or any(self._is_gone(note) for note in written)

    def decided_turns(self) -> set[str]:
        """The turns that wait for no judge, because they became a correction or were turned down."""
        return decided(self.entries)

    def record_learned(self, turn: str, correction: Note, basis: str) -> None:
        """Puts in the ledger that this turn became this correction, and why it was taken for a lesson."""
        where = f"{correction.source['session']}:{correction.source['line']}"
        self.change.record("learn", correction.id, [turn], by="reflect", turn=where, basis=basis)
        self._note_entry(self.change.entries[-1])

    def record_verdict(
        self, name: str, turns: Iterable[str], *, by: str, lasting: bool, said: Iterable[Saying] = ()
    ) -> None:
        """Puts in the ledger what was decided about a turn, a note or a card. `said` is a card's words of each turn."""
        self.change.record("verdict", name, turns, by=by, lasting=lasting, said=[each.hash for each in said])
        self._note_entry(self.change.entries[-1])

    def record_read(self, turns: Sequence[str]) -> None:
        """Puts in the ledger that a judge has read these turns, so that no clone pays for them again."""
        self.change.record(READ, turns[0], turns, by="reflect")
        self._note_entry(self.change.entries[-1])

    def record_wording(self, pattern: Note, basis: str) -> None:
        """Puts in the ledger how a pattern read when we wrote it, which tells the person's edits from ours."""
        self.change.record("word", pattern.id, [pattern.hash], by="reflect", basis=basis)
        self._note_entry(self.change.entries[-1])

    def wording_of(self, pattern: Note) -> Entry | None:
        """The last ledger line of `record_wording`."""
        return self._worded.get(pattern.id)

    def create(self, path: str, fields: Mapping[str, Any], body: str) -> Note:
        """Adds a note to the change and to the report."""
        self.include(note := self.change.create(path, fields, body))
        self.report.written[FOLDERS[note.kind]].append(note.id)
        self.report.titles[note.id] = note.lesson if note.kind == "pattern" else note.title
        return note

    def update(self, note: Note, changes: Mapping[str, object | None]) -> Note:
        """Changes a note's fields. None removes one."""
        return self._keep(note, self.change.set_fields(note, changes))

    def rewrite(self, note: Note, body: str) -> Note:
        """Replaces a note's text."""
        return self._keep(note, self.change.set_body(note, body))

    def restand(self) -> None:
        """Works out again what is stale, superseded and proved, with this change's own edits counted."""
        result = standings(self.notes, self.entries, typo_check(self.index.store.root))
        self.notes = {note_id: replace(note, standing=result[note_id]) for note_id, note in self.notes.items()}

    def ever_used(self, note_id: str) -> bool:
        """Whether a note has this id, or had it until it was deleted."""
        return note_id in self.notes or bool(self.index.entries(about=note_id))

    def free_path(self, folder: str, ids: Iterable[str]) -> tuple[str, str]:
        """The first of these ids that no note has ever had, and its path."""
        for note_id in ids:
            if not self.ever_used(note_id) and self.change.read(path := f"{folder}/{note_id}.md") is None:
                return note_id, path
        raise AssertionError("the caller's ids must not run out")

    def _keep(self, old: Note, new: Note) -> Note:
        standing = old.standing if new.stored_status == old.stored_status else Standing()
        self.include(new := replace(new, standing=standing, learned_at=new.learned_at or old.learned_at))
        self.report.titles[new.id] = new.lesson if new.kind == "pattern" else new.title
        return new

    def _note_entry(self, entry: Entry) -> None:
        if entry.action == "learn":
            for turn in entry.evidence:
                self._turns[entry.id] = turn
                if entry.id not in self._corrections[turn]:
                    self._corrections[turn].append(entry.id)
        elif entry.action == "verdict":
            self._judged.update(entry.evidence)
            if entry.by == "person" and entry.id in entry.evidence and not entry.detail.get("lasting"):
                self._turned_down.add(entry.id)
        elif entry.action == READ:
            self.read_turns.update(entry.evidence)
        elif entry.action == "word":
            self._worded[entry.id] = entry

    def _is_gone(self, correction: Note | None) -> bool:
        if correction is None or correction.stored_status == "expired":
            return True
        return any(pattern not in self.notes for pattern in correction.supports)

    def _index_words(self) -> None:
        from reflect.learn.likeness import comparable_terms
        from reflect.learn.likeness.nearest import WordIndex

        for note in (self.notes[key] for key in self._unindexed):
            if note.kind in ("pattern", "correction"):
                words = note.lesson if note.kind == "pattern" else note.quote
                terms = comparable_terms(words) if note.stored_status in ("active", "pending") else ()
                self._by_words.setdefault(note.project, WordIndex()).put(note.id, terms)
        self._unindexed.clear()


def chronological(note: Note) -> tuple[float, int, str]:
    """A sort key: by date, then by line in the transcript."""
    return note.when.timestamp() if note.when else 0.0, note.source.get("line", 0), note.id

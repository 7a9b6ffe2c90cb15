"""Keeps the notes that consolidation has written in step with their evidence."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from reflect.index.index import Index
from reflect.model.ids import worded_id
from reflect.model.ledger import Entry, in_force
from reflect.model.lifecycle import baselines
from reflect.model.note import Note
from reflect.store.change import Change
from reflect.upkeep.consolidate.drafts import DRAFTERS, Draft
from reflect.upkeep.consolidate.recurrence import Recurrence
from reflect.upkeep.linking import Linker

_UNSUPPORTED = "unsupported"


class Derived:
    """A note is known by its evidence, so that it stays the same note while that grows and shrinks."""

    def __init__(self, index: Index) -> None:
        entries = index.entries("consolidate", "derive", "forget", "retire", "expire", "undo")
        self._written = {entry.id: entry for entry in entries if entry.action == "consolidate"}
        self._notes = index.by_id(self._written)
        self._counted = baselines(entries)
        self._endings = {e.id: e for e in in_force(entries) if e.action in ("forget", "retire", "expire")}
        self._resting_on: dict[tuple[str, str], set[str]] = defaultdict(set)
        for entry in entries:
            if entry.id not in self._written:
                continue
            for source in entry.sources:
                self._resting_on[str(self._written[entry.id].detail.get("type")), source].add(entry.id)

    def plan(self, groups: Sequence[Recurrence]) -> Iterator[tuple[Draft, Note | None]]:
        """Each draft, with the note that holds its earlier form."""
        taken: set[str] = set()
        for kind, drafter in DRAFTERS.items():
            for whole in groups:
                group = self._unspent(kind, whole)
                if group.events and group.established and (draft := drafter(group)):
                    known = {each for note in draft.sources for each in self._resting_on[kind, note.id]} - taken
                    note = self._notes[min(known)] if known else None
                    taken.update([note.id] if note else [])
                    yield draft, note

    def needs_words(self, draft: Draft, note: Note | None, *, reword: bool) -> bool:
        """Whether the note's text is to be written anew. `reword` includes one that no LLM has worded yet."""
        if note is None:
            return True
        detail = self._written[note.id].detail
        return self._ours(note) and (detail.get("basis") != draft.basis or (reword and not detail.get("worded")))

    def write(
        self, change: Change, linker: Linker, groups: Sequence[Recurrence], headlines: Mapping[str, str]
    ) -> dict[str, list[str]]:
        """Creates, refines and retires notes, and returns the ids of each. `headlines` are the LLM's, by basis."""
        done: dict[str, list[str]] = {"created": [], "refined": [], "retired": []}
        current = set()
        for draft, old in self.plan(groups):
            before = len(change.entries)
            headline = headlines.get(draft.basis)
            note = self._refine(change, draft, old, headline) if old else self._create(change, draft, headline)
            if note is None:
                continue
            current.add(note.id)
            if len(change.entries) > before:
                done["refined" if old else "created"].append(note.id)
                change.reasons.append(f"{'Refine' if old else 'Add'} {note.id}: {note.title}")
            for event in draft.against:
                linker.contradicts(event.note, note.id)
        for note in self._notes.values():
            if note.id not in current and note.status in ("active", "stale") and self._ours(note):
                change.set_fields(note, {"status": "expired"})
                change.record("expire", note.id, [note.hash], reason=_UNSUPPORTED)
                change.reasons.append(f"Retire {note.id}: too little of its evidence is left")
                done["retired"].append(note.id)
        return done

    def _unspent(self, kind: str, group: Recurrence) -> Recurrence:
        """Without the events behind a note that was deleted, forgotten or replaced: they have had their say."""
        events, fixes, successes = (
            [event for event in part if not any(map(self._dismissed, self._resting_on[kind, event.note.id]))]
            for part in (group.events, group.fixes, group.successes)
        )
        return replace(group, events=events, fixes=fixes, successes=successes)

    def _dismissed(self, note_id: str) -> bool:
        if (note := self._notes.get(note_id)) is None or note.status == "superseded":
            return True
        return note.status == "expired" and not _lapsed(self._endings.get(note_id))

    def _ours(self, note: Note) -> bool:
        """Nobody has edited its text or vouched for it."""
        return not note.accepted and note.hash in self._written[note.id].evidence

    def _create(self, change: Change, draft: Draft, headline: str | None) -> Note | None:
        first = draft.sources[0]
        note_id = worded_id("m", draft.headline, draft.type, draft.type, first.id)
        if note_id in self._written or change.read(path := f"memories/{note_id}.md") is not None:
            return None
        fields = {
            "id": note_id,
            "type": draft.type,
            "project": first.project,
            "context": first.context,
            "occurred_at": first.when,
            # Not today's date: two clones with the same evidence then write the same bytes, which git can merge.
            "learned_at": max(filter(None, (note.learned_at for note in draft.sources)), default=change.at),
            **draft.fields,
            "derived_from": [note.id for note in draft.sources],
            "by": _writer(draft),
        }
        note = change.create(path, fields, draft.body(headline))
        _record_text(change, note, draft, headline)
        change.record_derivation(note_id, draft.sources)
        return note

    def _refine(self, change: Change, draft: Draft, note: Note, headline: str | None) -> Note:
        counted, hashes = self._counted.get(note.id, {}), {source.id: source.hash for source in draft.sources}
        if note.status == "expired" and _lapsed(self._endings.get(note.id)):
            note = change.set_fields(note, {"status": None})
            change.record("restore", note.id)
        if self.needs_words(draft, note, reword=bool(headline)):
            note = change.set_body(note, draft.body(headline))
            if note.by != _writer(draft):
                note = change.set_fields(note, {"by": _writer(draft)})
            _record_text(change, note, draft, headline)
        if counted != hashes:
            by_hand = [each for each in note.derived_from if each not in counted and each not in hashes]
            note = change.set_fields(note, {"derived_from": [*hashes, *by_hand]})
            change.record_derivation(note.id, draft.sources, counted.keys() - hashes.keys())
        return note


def _record_text(change: Change, note: Note, draft: Draft, headline: str | None) -> None:
    change.record("consolidate", note.id, [note.hash], type=draft.type, basis=draft.basis, worded=bool(headline))


def _lapsed(ending: Entry | None) -> bool:
    """It ended only for want of evidence, and so may come back with it."""
    return ending is not None and (ending.action == "retire" or ending.detail.get("reason") == _UNSUPPORTED)


def _writer(draft: Draft) -> str:
    """Being summarised does not give an agent's words more authority."""
    return "agent" if any(note.by == "agent" and not note.accepted for note in draft.sources) else "reflect"

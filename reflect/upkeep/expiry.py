"""Expires what a machine wrote, nobody uses and nothing cites. The files stay, for audits."""

from collections import defaultdict

from reflect.index.index import Index
from reflect.model.dates import format_time
from reflect.model.ledger import in_force
from reflect.model.note import Note
from reflect.model.strength import EXPIRES_BELOW, strength, uncited
from reflect.state.activity import Activity
from reflect.store import clock
from reflect.store.change import Change
from reflect.upkeep.use import all_uses


def expirable(index: Index) -> list[Note]:
    """The notes that could expire. Episodes and documents go cold instead, and a task waits until it is finished."""
    notes = index.machine_written_notes("memory", "correction", "pattern", "skill", "task")
    return [
        note for note in notes if not note.accepted and (note.kind != "task" or note.extra.get("state") == "finished")
    ]


def expire_faded(index: Index, change: Change, notes: list[Note]) -> list[str]:
    """Expires those of these notes that are too weak and that nothing cites, and returns their ids."""
    half_lives = index.store.settings.half_life.as_mapping()
    # Use only ever adds strength, so on most days the history of use need not be read.
    if not (faded := [note for note in notes if strength(note, (), change.at, half_lives) < EXPIRES_BELOW]):
        return []
    uses, kept = all_uses(index), _touched_by_the_person(index, faded)
    strengths = {note.id: strength(note, uses.get(note.id, ()), change.at, half_lives) for note in faded}
    weak = {note.id: note for note in faded if strengths[note.id] < EXPIRES_BELOW and note.id not in kept}
    going = sorted(uncited(weak, _citations(index))) if weak else []
    for note in (weak[note_id] for note_id in going):
        change.set_fields(note, {"status": "expired"})
        change.record("expire", note.id, [note.hash], strength=round(strengths[note.id], 4))
        change.reasons.append(f"Expire {note.id}: unused, at strength {strengths[note.id]:.3f}")
    return going


def take_back_premature(index: Index, change: Change) -> list[str]:
    """Undoes each expiry that is dated in the future, and so was decided by a wrong clock. Returns the notes' ids."""
    entries = in_force(index.entries("expire", "forget", "undo"))
    soon = format_time(change.at + clock.SKEW)
    premature = [entry for entry in entries if "strength" in entry.detail and entry.at > soon]
    notes = index.catalogue.by_id(entry.id for entry in premature)
    if notes and all(note.learned_at and format_time(note.learned_at) > soon for note in notes.values()):
        return []  # Then it is this clock that is behind.
    forgotten = {entry.id for entry in entries if entry.action == "forget"}
    back = sorted(note.id for note in notes.values() if note.stored_status == "expired" and note.id not in forgotten)
    for note_id in back:
        change.set_fields(notes[note_id], {"status": None})
        change.reasons.append(f"Restore {note_id}: it was expired by a clock that was ahead")
    for change_id in sorted({entry.change for entry in premature if entry.change}):
        change.record("undo", change_id)
    return back


def _touched_by_the_person(index: Index, notes: list[Note]) -> set[str]:
    """Pinned, edited, or made active again after an expiry."""
    kept = {note_id for note_id, (_, pinned) in Activity(str(index.store.root)).tiers().items() if pinned}
    written = {}
    for entry in in_force(index.entries("remember", "consolidate", "edit", "expire", "undo")):
        if (entry.action, entry.by) == ("edit", "person") or "strength" in entry.detail:
            kept.add(entry.id)
        written[entry.id] = entry.evidence
    return kept | {note.id for note in notes if note.hash not in (written.get(note.id) or [note.hash])}


def _citations(index: Index) -> dict[str, set[str]]:
    cites: dict[str, set[str]] = defaultdict(set)
    for citing, cited in index.catalogue.citations_by_name():
        cites[citing].add(cited)
    for note in index.catalogue.live_notes_with_links():
        cites[note.id].update(note.supports, note.derived_from, note.standing.evidence, *note.relations.values())
    return cites

"""Keeps the computed side of the catalogue current: what is stale or superseded, and which turns are muted."""

import json
import sqlite3
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from reflect.index.catalogue import Catalogue
from reflect.index.passages import turn_key
from reflect.model.ledger import Entry, in_force
from reflect.model.lifecycle import STANDING_ACTIONS, OnlyTypos, standings
from reflect.model.note import Note
from reflect.model.substance import same_substance
from reflect.store.git import history
from reflect.store.notes import notefile

_INVOLVED = """
SELECT target FROM links WHERE kind = 'evidence'
UNION SELECT n.id FROM links l JOIN notes n ON n.key = l.note WHERE l.kind = 'evidence'
UNION SELECT id FROM notes WHERE kind = 'correction'
UNION SELECT id FROM notes WHERE standing IS NOT NULL
UNION SELECT id FROM ledger WHERE action IN ('derive', 'forget', 'retire', 'expire', 'learn')
"""


def involved(catalogue: Catalogue) -> set[str]:
    """The ids of the notes whose standing can depend on, or bear on, another's."""
    return set(catalogue.column(_INVOLVED))


def refresh_standings(root: Path, catalogue: Catalogue, database: sqlite3.Connection) -> None:
    """Works out the standing of every involved note again, inside the caller's transaction."""
    entries = catalogue.entries(STANDING_ACTIONS)
    notes = catalogue.by_id(involved(catalogue) | {source for entry in entries for source in entry.sources})
    result = standings(notes, entries, typo_check(root))
    rows = [
        (json.dumps(vars(standing)), _seconds(standing.until), standing.usable, standing.status, note_id)
        for note_id, standing in result.items()
    ]
    database.executemany(
        """UPDATE notes SET standing = ?1, until = ?2, usable = ?3 AND stored_status = 'active',
           status = iif(stored_status = 'active', ?4, stored_status) WHERE id = ?5 AND standing IS NOT ?1""",
        rows,
    )
    current = {note_id: replace(note, standing=result[note_id]) for note_id, note in notes.items()}
    database.execute("DELETE FROM muted")
    database.executemany("REPLACE INTO muted VALUES (?, ?, ?)", _muted(current, entries))


def _muted(notes: dict[str, Note], entries: list[Entry]) -> list[tuple[str, str, float | None]]:
    """The turns whose lesson is gone. Without this, the same words would come back through their episode."""
    rows: list[tuple[str, str, float | None]] = []
    for entry in in_force(entries):
        if entry.action == "learn" and entry.id not in notes and "turn" in entry.detail:
            rows.append((str(entry.detail["turn"]), "dropped", None))
    for note in notes.values():
        if note.kind == "correction" and "line" in note.source:
            turn = turn_key(note.source.get("session"), note.source["line"])
            if note.status in ("superseded", "expired"):
                rows.append((turn, "ended", _seconds(note.standing.until)))
            elif note.supports and not any(notes[lesson].current for lesson in note.supports if lesson in notes):
                rows.append((turn, "dropped", None))
    return rows


def _seconds(moment: str | None) -> float | None:
    try:
        return datetime.fromisoformat(moment or "").timestamp()
    except ValueError:
        return None


def counted_version(root: Path, path: str, note_id: str, counted_hash: str) -> Note | None:
    """The note as it stood when it had this hash. The ledger holds no text, so that comes from git."""
    for data in history.versions(root, path):
        for earlier in notefile.parse_file(path, data).notes:
            if earlier.id == note_id and earlier.hash == counted_hash:
                return earlier
    return None


def typo_check(root: Path) -> OnlyTypos:
    """Tells from git whether a note has had only its spelling mended since it was counted as evidence."""
    return lambda note, counted_hash: _only_typos(root, note.path, note.id, note.substance, counted_hash)


@lru_cache(maxsize=1000)
def _only_typos(root: Path, path: str, note_id: str, substance: str, counted_hash: str) -> bool:
    earlier = counted_version(root, path, note_id, counted_hash)
    return earlier is not None and same_substance(earlier.substance, substance)

"""The SQLite catalogue: every note, link, ledger line and problem, as of the last reconcile."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from reflect.index.engines import CacheDamaged
from reflect.model.ledger import Entry
from reflect.model.note import Note, Standing
from reflect.model.problem import Problem
from reflect.state.database import connect

VERSION = 3
"""Raise it when the tables, the passages or the terms change: a cache of another version is rebuilt."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, signature TEXT, digest TEXT, committed REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (
    key INTEGER PRIMARY KEY, id TEXT, path TEXT, line INTEGER, content TEXT, kind TEXT, type TEXT, project TEXT,
    context TEXT, writer TEXT, important INTEGER, stored_status TEXT, status TEXT, usable INTEGER, was_said INTEGER,
    occurred REAL, learned REAL, undated INTEGER, until REAL, standing TEXT, fields TEXT);
CREATE INDEX IF NOT EXISTS notes_by_id ON notes (id);
CREATE INDEX IF NOT EXISTS notes_by_path ON notes (path);
CREATE INDEX IF NOT EXISTS notes_by_kind ON notes (kind, type);
CREATE INDEX IF NOT EXISTS notes_by_project ON notes (project) WHERE project IS NOT NULL;
CREATE INDEX IF NOT EXISTS notes_important ON notes (important) WHERE important;
CREATE INDEX IF NOT EXISTS notes_undated ON notes (path) WHERE undated;
CREATE INDEX IF NOT EXISTS notes_with_standing ON notes (id) WHERE standing IS NOT NULL;
CREATE TABLE IF NOT EXISTS texts (key INTEGER PRIMARY KEY, length INTEGER, terms TEXT, searched TEXT);
CREATE TABLE IF NOT EXISTS passages (
    note INTEGER, ordinal INTEGER, key INTEGER, thread TEXT, place INTEGER, turn TEXT, at REAL, text TEXT,
    tells_time INTEGER);
CREATE INDEX IF NOT EXISTS passages_by_note ON passages (note);
CREATE INDEX IF NOT EXISTS passages_by_key ON passages (key);
CREATE INDEX IF NOT EXISTS passages_by_thread ON passages (thread, place) WHERE thread IS NOT NULL;
CREATE INDEX IF NOT EXISTS passages_by_time ON passages (at);
CREATE TABLE IF NOT EXISTS links (kind TEXT, target TEXT, note INTEGER, PRIMARY KEY (kind, target, note)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS links_by_note ON links (note);
CREATE TABLE IF NOT EXISTS ledger (key INTEGER PRIMARY KEY, path TEXT, line INTEGER, content TEXT, action TEXT, id TEXT,
    entry TEXT);
CREATE INDEX IF NOT EXISTS ledger_by_action ON ledger (action);
CREATE INDEX IF NOT EXISTS ledger_by_id ON ledger (id);
CREATE TABLE IF NOT EXISTS problems (path TEXT, line INTEGER, message TEXT, severity TEXT);
CREATE TABLE IF NOT EXISTS muted (turn TEXT PRIMARY KEY, why TEXT, until REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS retired (key INTEGER PRIMARY KEY, path TEXT, generation INTEGER)
"""
AMONG = "IN (SELECT value FROM json_each(?))"
"""SQL for "is one of", whose parameter is `among(values)`: any number of values, and none of them ever SQL."""
NOTE_COLUMNS = "n.kind, n.path, n.line, n.learned, n.standing, n.fields"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_SECOND = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()


def among(values: Iterable[object]) -> str:
    """The parameter for `AMONG`."""
    return json.dumps(list(values))


def as_datetime(seconds: float) -> datetime:
    """A time as the catalogue stores it. `datetime.fromtimestamp` refuses those before 1970 on Windows."""
    return _EPOCH + timedelta(seconds=min(seconds, _LAST_SECOND))


class Catalogue:
    """Safe across threads. `reconcile.py` writes it; everything here reads."""

    def __init__(self, path: str, timeout: float = 30) -> None:
        self._lock = threading.RLock()
        with _noticing_damage():
            self._database = connect(path, _SCHEMA, timeout)
            # Purging deletes the whole cache, so it need not pay for overwriting each deleted row.
            self._database.executescript("PRAGMA secure_delete=OFF; PRAGMA wal_autocheckpoint=32;")
            self._database.execute("PRAGMA cache_size=-32000")  # KiB. Candidates lie all over the file.

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock, _noticing_damage():
            return self._database.execute(query, values).fetchall()

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, _noticing_damage(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield self._database

    def meta(self) -> dict[str, Any]:
        """What the last reconcile recorded: `generation`, the totals of `texts` and `terms`, and how things stood."""
        return dict(self.rows("SELECT name, value FROM meta"))

    def notes(self, where: str = "1", *values: object) -> list[Note]:
        """`where` is SQL of our own over `notes n`."""
        rows = self.rows(f"SELECT {NOTE_COLUMNS} FROM notes n WHERE {where} ORDER BY n.path, n.line", *values)
        return [note_from_row(row) for row in rows]

    def by_id(self, ids: Iterable[str]) -> dict[str, Note]:
        """Where files share an id, the one with the shortest path: `cp` and file managers lengthen the copy's name."""
        found = sorted(self.notes(f"n.id {AMONG}", among(ids)), key=lambda note: len(note.path))
        return {note.id: note for note in reversed(found)}

    def entries(self, actions: Sequence[str] = (), *, about: str | None = None) -> list[Entry]:
        """Ledger lines, oldest first."""
        tests = {f"action {AMONG}": among(actions) if actions else None, "id = ?": about}
        given = {test: value for test, value in tests.items() if value is not None}
        query = f"SELECT entry FROM ledger WHERE {' AND '.join(given) or 1} ORDER BY path, line"
        lines = json.loads(f"[{','.join(self.column(query, *given.values()))}]")
        return sorted(map(Entry.from_json, lines), key=lambda entry: entry.at)

    def ledger_lines(self) -> list[tuple[str, int, Any]]:
        """The path, line number and JSON of each."""
        return [
            (path, line, json.loads(entry)) for path, line, entry in self.rows("SELECT path, line, entry FROM ledger")
        ]

    def problems(self) -> list[Problem]:
        found = [Problem(*row) for row in self.rows("SELECT * FROM problems")]
        return sorted(found, key=lambda problem: (problem.path, problem.line or 0, problem.message))

    def counts(self) -> dict[str, int]:
        """How many notes there are of each kind."""
        return dict(self.rows("SELECT kind, count(*) FROM notes GROUP BY kind"))


def note_from_row(row: Sequence[Any]) -> Note:
    """`row` holds `NOTE_COLUMNS`."""
    kind, path, line, learned, standing, stored = row
    fields, text, extra = json.loads(stored)
    rest: dict[str, Any] = {}
    if "learned_at" not in fields and learned is not None:
        rest["learned_at"] = as_datetime(learned)
    if standing:
        parts = json.loads(standing)
        rest["standing"] = Standing(**{**parts, "evidence": tuple(parts["evidence"])})
    return Note.from_fields(fields, kind=kind, path=path, line=line, text=text, extra=extra, **rest)


@contextmanager
def _noticing_damage() -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if type(error) is sqlite3.DatabaseError or "no such table" in str(error):
            raise CacheDamaged(f"the catalogue cannot be read: {error}") from error
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(f"the catalogue cannot be used: {error}") from error
        raise

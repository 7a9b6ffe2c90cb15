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

VERSION = 4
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
CREATE TABLE IF NOT EXISTS frequencies (term TEXT PRIMARY KEY, texts INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS passages (
    note INTEGER, ordinal INTEGER, key INTEGER, thread TEXT, place INTEGER, turn TEXT, at REAL, text TEXT,
    tells_time INTEGER, voice TEXT);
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
_LIVE = "('active', 'stale', 'pending')"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_SECOND = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()


def among(values: Iterable[object]) -> str:
    """The parameter for `AMONG`."""
    return json.dumps(list(values))


def as_datetime(seconds: float) -> datetime:
    """A time as the catalogue stores it. `datetime.fromtimestamp` refuses those before 1970 on Windows."""
    return _EPOCH + timedelta(seconds=min(seconds, _LAST_SECOND))


class Catalogue:
    """Safe across threads. `reconcile.py` writes it. `rows`, `column` and `notes` take SQL, and are for `index/`."""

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

    def copy_in_memory(self) -> "Catalogue":
        copy = Catalogue(":memory:")
        with self._lock, _noticing_damage():
            self._database.backup(copy._database)
        return copy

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

    def frequencies(self, terms: Iterable[str]) -> dict[str, int]:
        """How many passages hold each term. An engine would have to read them all to leave out the deleted ones."""
        return dict(self.rows(f"SELECT term, texts FROM frequencies WHERE term {AMONG}", among(terms)))

    def notes(self, where: str = "1", *values: object) -> list[Note]:
        """`where` is SQL of our own over `notes n`."""
        rows = self.rows(f"SELECT {NOTE_COLUMNS} FROM notes n WHERE {where} ORDER BY n.path, n.line", *values)
        return [note_from_row(row) for row in rows]

    def by_id(self, ids: Iterable[str], visible: tuple[str, Sequence[object]] = ("1", ())) -> dict[str, Note]:
        """Where files share an id, the one with the shortest path: `cp` and file managers lengthen the copy's name."""
        where, values = visible
        found = sorted(self.notes(f"n.id {AMONG} AND {where}", among(ids), *values), key=lambda note: len(note.path))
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

    def usable_counts(self) -> dict[str, int]:
        """How many notes of each kind are in force."""
        return dict(self.rows("SELECT kind, count(*) FROM notes WHERE usable GROUP BY kind"))

    def project_counts(self) -> dict[str, tuple[int, int]]:
        """For each project, how many notes it has, and how many of those are not episodes."""
        query = "SELECT project, count(*), sum(kind != 'episode') FROM notes WHERE project NOT NULL GROUP BY project"
        return {name: (notes, lessons) for name, notes, lessons in self.rows(query)}

    def has_project(self, names: Iterable[str] | None = None) -> bool:
        """Whether any note is filed under one of these projects, or under any."""
        if names is None:
            return bool(self.rows("SELECT 1 FROM notes WHERE project NOT NULL LIMIT 1"))
        return bool(self.rows(f"SELECT 1 FROM notes WHERE project {AMONG} LIMIT 1", among(names)))

    def has_note_named(self, name: str) -> bool:
        """Whether a wikilink with this `link_name` leads to a note."""
        return bool(self.rows("SELECT 1 FROM links WHERE kind = 'name' AND target = ?", name))

    def notes_in_projects(self, names: Iterable[str]) -> list[Note]:
        """The empty name stands for no project."""
        return self.notes(f"coalesce(n.project, '') {AMONG}", among(names))

    def episodes_and(self, ids: Iterable[str], *, without: Iterable[str]) -> list[Note]:
        """Every episode, and the notes with these ids."""
        return self.notes(f"(n.kind = 'episode' OR n.id {AMONG}) AND NOT n.id {AMONG}", among(ids), among(without))

    def live_notes_with_links(self) -> list[Note]:
        """Those that are not superseded or expired, and have evidence or relations."""
        linked = "n.standing NOT NULL OR n.key IN (SELECT note FROM links WHERE kind IN ('evidence', 'relation'))"
        return self.notes(f"n.status IN {_LIVE} AND ({linked})")

    def citations_by_name(self) -> list[tuple[str, str]]:
        """The ids of a note that is not superseded or expired, and of one that it names in a link or a relation."""
        return self.rows(f"""
            SELECT citing.id, cited.id FROM links a JOIN links b ON b.kind IN ('name', 'entity') AND b.target = a.target
            JOIN notes citing ON citing.key = a.note JOIN notes cited ON cited.key = b.note
            WHERE a.kind IN ('mentions', 'relation') AND citing.status IN {_LIVE}""")

    def usable_ids(self, kinds: Iterable[str]) -> list[str]:
        """Of the notes of these kinds that are in force."""
        return self.column(f"SELECT id FROM notes WHERE usable AND kind {AMONG}", among(kinds))

    def active_pattern_ids(self) -> list[str]:
        return self.column("SELECT id FROM notes WHERE kind = 'pattern' AND status = 'active'")

    def shared_ids(self) -> list[tuple[str, str, int | None]]:
        """The id, path and line of each note whose id another has too, in the order of their files."""
        shared = "SELECT id FROM notes GROUP BY id HAVING count(*) > 1"
        return self.rows(f"SELECT id, path, line FROM notes WHERE id IN ({shared}) ORDER BY path, line")

    def episode_sources(self) -> list[tuple[str, str, str]]:
        """Each episode's transcript, session and id."""
        source = "json_extract(fields, '$[0].source.file'), json_extract(fields, '$[0].source.session')"
        return self.rows(f"SELECT {source}, id FROM notes WHERE kind = 'episode'")

    def derivations(self) -> list[tuple[str, str, str]]:
        """For each `derive` line of the ledger: its note's id, its time and its file."""
        return self.rows("SELECT id, json_extract(entry, '$.at'), path FROM ledger WHERE action = 'derive'")

    def passage_terms(self, kinds: Iterable[str], boundary: datetime, *, later: bool) -> list[tuple[int, str, str]]:
        """The note's number, the terms and the text of each passage from before the boundary, or `later`."""
        query = f"""SELECT n.key, t.terms, t.searched FROM notes n JOIN passages p ON p.note = n.key
            JOIN texts t ON t.key = p.key WHERE n.kind {AMONG} AND (p.at >= ?) = ?"""
        return self.rows(query, among(kinds), boundary.timestamp(), later)

    def extra_fields(self, kinds: Iterable[str]) -> list[tuple[str, str]]:
        """The name of each field that a note has beyond those of `Note`, and that note's path."""
        query = f"SELECT f.key, n.path FROM notes n, json_each(n.fields, '$[2]') f WHERE n.kind {AMONG} ORDER BY n.path"
        return self.rows(query, among(kinds))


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

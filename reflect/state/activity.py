"""What happened on this machine: recalls and their traces, injections, guard verdicts and LLM spend.

Local state, never a tracked file. Import-light, because hooks write here.
"""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from reflect.state.database import state_database
from reflect.store import clock

KEPT_TRACES = 5000
_SCHEMA = """
CREATE TABLE IF NOT EXISTS events (
    at REAL, kind TEXT, note TEXT, session TEXT, host TEXT, project TEXT, tokens INTEGER, trace TEXT, detail TEXT);
CREATE INDEX IF NOT EXISTS events_by_note ON events (note, at);
CREATE INDEX IF NOT EXISTS events_by_session ON events (session);
CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, at);
CREATE TABLE IF NOT EXISTS traces (id TEXT UNIQUE, body TEXT);
CREATE TABLE IF NOT EXISTS tiers (note TEXT PRIMARY KEY, tier TEXT, pinned INTEGER)
"""


def new_trace_id() -> str:
    """For a recall or an injection."""
    return f"t-{os.urandom(5).hex()}"


class Event(NamedTuple):
    """One thing that happened to a note."""

    kind: str
    """`recalled`, `shown` (injected), `used`, `watched`, `warned`, `blocked`, `snoozed`, `spent` or `moved`.

    `passed` is a hook's answer that held no note.
    """
    note: str = ""
    session: str = ""
    host: str = ""
    project: str = ""
    tokens: int = 0
    trace: str = ""
    detail: str = ""
    """Redacted by the caller."""
    at: datetime | None = None
    """Filled in when it is recorded."""


class Activity:
    """One knowledge base's `activity.sqlite`. `timeout` is the seconds to wait for another writer."""

    def __init__(self, root: str, timeout: float = 30) -> None:
        self._root = root
        self._timeout = timeout

    def record(self, events: Iterable[Event], trace: Mapping[str, Any] | None = None) -> None:
        """Adds events, and the trace of the recall that caused them. Only the newest traces are kept."""
        now = clock.now()
        with state_database(self._root, "activity", _SCHEMA, self._timeout) as database:
            rows = [((event.at or now).timestamp(), *event[:-1]) for event in events]
            database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            if trace:
                row = database.execute("INSERT INTO traces VALUES (?, ?)", (trace["id"], json.dumps(trace))).lastrowid
                database.execute("DELETE FROM traces WHERE rowid <= ?", ((row or 0) - KEPT_TRACES,))

    def record_spent(self, llm: str, tokens: int, purpose: str, project: str = "") -> None:
        """Adds what one request to an LLM cost."""
        self.record([Event("spent", host=llm, project=project, tokens=tokens, detail=purpose)])

    def events(
        self,
        kinds: Sequence[str] = (),
        *,
        note: str | None = None,
        session: str | None = None,
        since: datetime | None = None,
    ) -> list[Event]:
        """Oldest first."""
        tests: dict[str, object] = {"note = ?": note, "session = ?": session, "at >= ?": since and since.timestamp()}
        tests["kind IN (SELECT value FROM json_each(?))"] = json.dumps(list(kinds)) if kinds else None
        given = {test: value for test, value in tests.items() if value is not None}
        query = f"SELECT * FROM events WHERE {' AND '.join(given) or 1} ORDER BY at, rowid"
        rows = self._read(query, *given.values())
        return [Event(*row[1:])._replace(at=datetime.fromtimestamp(row[0], UTC)) for row in rows]

    def last_times(self, kinds: Sequence[str], since: datetime) -> dict[str, datetime]:
        """When each note last had one of these events."""
        query = "SELECT note, max(at) FROM events WHERE kind IN (SELECT value FROM json_each(?)) AND at >= ? GROUP BY 1"
        rows = self._read(query, json.dumps(list(kinds)), since.timestamp())
        return {note: datetime.fromtimestamp(at, UTC) for note, at in rows}

    def delete(self, kind: str, *, since: datetime) -> None:
        with state_database(self._root, "activity", _SCHEMA, self._timeout) as database:
            database.execute("DELETE FROM events WHERE kind = ? AND at >= ?", (kind, since.timestamp()))

    def trace(self, trace_id: str) -> dict[str, Any] | None:
        rows = self._read("SELECT body FROM traces WHERE id = ?", trace_id)
        return dict(json.loads(rows[0][0])) if rows else None

    def traces(self, limit: int = 100) -> list[dict[str, Any]]:
        """Newest first."""
        return [
            json.loads(body) for (body,) in self._read("SELECT body FROM traces ORDER BY rowid DESC LIMIT ?", limit)
        ]

    def tiers(self, notes: Iterable[str] | None = None) -> dict[str, tuple[str, bool]]:
        """The tier of each note that has been moved, and whether it is pinned there."""
        if notes is None:
            rows = self._read("SELECT * FROM tiers")
        else:
            rows = self._read(
                "SELECT * FROM tiers WHERE note IN (SELECT value FROM json_each(?))", json.dumps([*notes])
            )
        return {note: (tier, bool(pinned)) for note, tier, pinned in rows}

    def set_tiers(self, tiers: Mapping[str, tuple[str, bool]]) -> None:
        with state_database(self._root, "activity", _SCHEMA, self._timeout) as database:
            database.executemany("REPLACE INTO tiers VALUES (?, ?, ?)", [(note, *to) for note, to in tiers.items()])

    def _read(self, query: str, *values: object) -> list[Any]:
        with state_database(self._root, "activity", _SCHEMA, self._timeout) as database:
            return database.execute(query, values).fetchall()

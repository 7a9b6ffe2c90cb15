"""Queries that wait to be repeated in Hindsight, what came of them, and who is doing that work."""

import json
import sqlite3
import time
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from reflect.hindsight.client import Refused
from reflect.hindsight.mirror import Mirror
from reflect.state.database import state_database
from reflect.text.strings import estimate_tokens

KEPT = 2000
_LEASE_SECONDS = 60
# The table has the name that makes a purge delete a row whole.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS traces (key INTEGER PRIMARY KEY AUTOINCREMENT, asked TEXT, outcome TEXT);
CREATE TABLE IF NOT EXISTS lease (until REAL);
INSERT INTO lease SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM lease)
"""


class ShadowLog:
    def __init__(self, root: str, timeout: float = 30) -> None:
        self._root, self._timeout = root, timeout

    def add(self, asked: Mapping[str, Any]) -> None:
        """`asked` has the redacted `query`, its `projects` and `limit`, and our own `results`."""
        with self._open() as database:
            key = database.execute("INSERT INTO traces (asked) VALUES (?)", (json.dumps(asked),)).lastrowid
            database.execute("DELETE FROM traces WHERE key <= ?", ((key or 0) - KEPT,))

    def claim(self) -> bool:
        """Whether the caller should start a worker: none has been started, or has failed, in the last minute."""
        now = time.time()
        with self._open() as database:
            take = "UPDATE lease SET until = ?1 + ?2 WHERE until NOT BETWEEN ?1 AND ?1 + 2 * ?2"
            return bool(database.execute(take, (now, _LEASE_SECONDS)).rowcount)

    def release(self) -> None:
        with self._open() as database:
            database.execute("UPDATE lease SET until = 0")

    def waiting(self) -> int:
        with self._open() as database:
            return int(database.execute("SELECT count(*) FROM traces WHERE outcome IS NULL").fetchone()[0])

    def replay(self, mirror: Mirror) -> int:
        """Repeats the queries that wait, oldest first. If Hindsight goes down, the rest go on waiting."""
        with self._open() as database:
            rows = database.execute("SELECT key, asked FROM traces WHERE outcome IS NULL ORDER BY key").fetchall()
        for key, asked in rows:
            outcome = _outcome(mirror, json.loads(asked))
            with self._open() as database:
                database.execute("UPDATE traces SET outcome = ? WHERE key = ?", (json.dumps(outcome), key))
        return len(rows)

    def entries(self, limit: int = KEPT) -> list[dict[str, Any]]:
        """Newest first."""
        query = "SELECT asked, outcome FROM traces WHERE outcome NOT NULL ORDER BY key DESC LIMIT ?"
        with self._open() as database:
            rows = database.execute(query, (limit,)).fetchall()
        return [{**json.loads(asked), "hindsight": json.loads(outcome)} for asked, outcome in rows]

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return state_database(self._root, "hindsight-shadow", _SCHEMA, self._timeout)


def _outcome(mirror: Mirror, asked: Mapping[str, Any]) -> dict[str, Any]:
    try:
        found, milliseconds = mirror.search(asked["query"], asked["projects"], deep=True)
    except Refused as error:
        return {"error": str(error)}
    ids = [each.note.id for each in found[: asked["limit"]] if each.note]
    return {
        "results": ids,
        "shared": len(set(ids).intersection(asked["results"])),
        "tokens": sum(estimate_tokens(each.text) for each in found[: asked["limit"]]),
        "milliseconds": milliseconds,
    }

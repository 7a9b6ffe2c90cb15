"""What each document should be and what Hindsight was last given. Those that differ are the queue.

It holds no note's text: what is sent is read from the files at that moment, so an old version can never follow a new.
"""

import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import NamedTuple

from reflect.state.database import state_database

UNSURE = "?"
"""In place of a revision and a date: Hindsight may hold any version of this document, or none."""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS documents (
    target TEXT, document TEXT, wanted TEXT, sent TEXT, sent_date TEXT, refusal TEXT, PRIMARY KEY (target, document));
CREATE TABLE IF NOT EXISTS marks (target TEXT, name TEXT, value, PRIMARY KEY (target, name))
"""


class Waiting(NamedTuple):
    document: str
    wanted: str | None
    """The revision to send, or None to delete."""
    sent_date: str | None
    """None if Hindsight has never had it."""
    refusal: str | None


class Queue:
    def __init__(self, root: str, target: str, timeout: float = 30) -> None:
        """`target` stands for one bank of one server."""
        self._root, self._target, self._timeout = root, target, timeout

    def want(self, revisions: Mapping[str, str]) -> None:
        """These documents, and no others. One that was refused gets another try when it changes."""
        with self._open() as database:
            known = dict(database.execute("SELECT document, wanted FROM documents WHERE target = ?", (self._target,)))
            database.executemany(
                "INSERT INTO documents (target, document, wanted) VALUES (?, ?, ?)"
                " ON CONFLICT DO UPDATE SET wanted = excluded.wanted, refusal = NULL",
                [
                    (self._target, name, revisions.get(name))
                    for name in known.keys() | revisions.keys()
                    if known.get(name) != revisions.get(name)
                ],
            )
            database.execute("DELETE FROM documents WHERE wanted IS NULL AND sent IS NULL")

    def record(self, held: Mapping[str, tuple[str, str] | None], *, complete: bool = False) -> None:
        """The revision and date that Hindsight holds of each, or None. `complete` says that it holds nothing else."""
        with self._open() as database:
            if complete:
                forget = "UPDATE documents SET sent = NULL, sent_date = NULL, refusal = NULL WHERE target = ?"
                database.execute(forget, (self._target,))
            database.executemany(
                "INSERT INTO documents (target, document, sent, sent_date) VALUES (?, ?, ?, ?)"
                " ON CONFLICT DO UPDATE SET sent = excluded.sent, sent_date = excluded.sent_date",
                [(self._target, name, *(state or (None, None))) for name, state in held.items()],
            )
            database.execute("DELETE FROM documents WHERE wanted IS NULL AND sent IS NULL")

    def begin(self, documents: Iterable[str]) -> None:
        """Before a request, which may take effect even if its answer never comes."""
        self.record(dict.fromkeys(documents, (UNSURE, UNSURE)))

    def refuse(self, document: str, why: str) -> None:
        with self._open() as database:
            update = "UPDATE documents SET refusal = ? WHERE target = ? AND document = ?"
            database.execute(update, (why, self._target, document))

    def waiting(self) -> list[Waiting]:
        query = "SELECT document, wanted, sent_date, refusal FROM documents WHERE target = ? AND wanted IS NOT sent"
        with self._open() as database:
            return [Waiting(*row) for row in database.execute(query, (self._target,))]

    def held(self) -> dict[str, str]:
        with self._open() as database:
            query = "SELECT document, sent FROM documents WHERE target = ? AND sent NOT NULL"
            return dict(database.execute(query, (self._target,)))

    def marks(self) -> dict[str, str]:
        with self._open() as database:
            return dict(database.execute("SELECT name, value FROM marks WHERE target = ?", (self._target,)))

    def mark(self, **values: str) -> None:
        with self._open() as database:
            database.executemany("REPLACE INTO marks VALUES (?, ?, ?)", [(self._target, *v) for v in values.items()])

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return state_database(self._root, "hindsight", _SCHEMA, self._timeout)

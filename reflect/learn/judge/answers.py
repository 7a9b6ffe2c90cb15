"""What judges were asked and what they answered. It is committed at once, so it outlives a dry run or a crash."""

import json
import sqlite3
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager

from reflect.learn.judge.pages import Page
from reflect.learn.judge.readings import Reading
from reflect.state.database import state_database
from reflect.store.redaction.redact import redact_fields

_SCHEMA = """
CREATE TABLE IF NOT EXISTS readings (first_turn TEXT, reading TEXT);
CREATE TABLE IF NOT EXISTS limits (turn TEXT, judge TEXT, most INTEGER, PRIMARY KEY (turn, judge));
CREATE TABLE IF NOT EXISTS pages (id TEXT PRIMARY KEY, turns TEXT, entries TEXT)
"""
_OPEN_PAGES = 20


class Answers:
    """One knowledge base's `judge.sqlite`."""

    def __init__(self, root: str) -> None:
        self._root = root

    def save(self, reading: Reading) -> None:
        with self._open() as database:
            stored = json.dumps(redact_fields(reading.to_json()), ensure_ascii=False)
            database.execute("INSERT INTO readings VALUES (?, ?)", (reading.turns[0], stored))

    def unapplied(self, read: Collection[str]) -> list[Reading]:
        """Oldest first. Those whose turns the ledger has as `read` are done with, and are deleted."""
        with self._open() as database:
            rows = database.execute("SELECT first_turn, reading FROM readings ORDER BY rowid").fetchall()
            database.executemany(
                "DELETE FROM readings WHERE first_turn = ?", [row[:1] for row in rows if row[0] in read]
            )
        return [Reading.from_json(json.loads(stored)) for turn, stored in rows if turn not in read]

    def limits(self, judge: str) -> dict[str, int]:
        """The most turns that a page with this turn may have. 0 means that even alone it got no usable answer."""
        with self._open() as database:
            return dict(database.execute("SELECT turn, most FROM limits WHERE judge = ?", (judge,)))

    def set_limit(self, judge: str, turns: Sequence[str], most: int) -> None:
        with self._open() as database:
            database.executemany("REPLACE INTO limits VALUES (?, ?, ?)", [(turn, judge, most) for turn in turns])

    def forget_limits(self) -> None:
        with self._open() as database:
            database.execute("DELETE FROM limits")

    def hand_out(self, page: Page) -> None:
        """Keeps what the numbers on a page stand for, until an agent answers it."""
        turns, entries = [turn.id for turn in page.turns], [entry.key for entry in page.entries]
        with self._open() as database:
            row = database.execute("REPLACE INTO pages VALUES (?, ?, ?)", (page.id, *map(json.dumps, (turns, entries))))
            database.execute("DELETE FROM pages WHERE rowid <= ?", ((row.lastrowid or 0) - _OPEN_PAGES,))

    def handed_out(self, page_id: str) -> tuple[list[str], list[str]] | None:
        """The ids of a page's turns and of its entries."""
        with self._open() as database:
            row = database.execute("SELECT turns, entries FROM pages WHERE id = ?", (page_id,)).fetchone()
        return (json.loads(row[0]), json.loads(row[1])) if row else None

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return state_database(self._root, "judge", _SCHEMA)

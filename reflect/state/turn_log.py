"""A redacted log of every turn and tool call that was read. Hosts delete their transcripts; replay needs them later."""

import dataclasses
import json
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, NamedTuple

from reflect.model.call import FileWrite, ToolCall
from reflect.model.turn import Place, Session, Turn, Usage
from reflect.state.database import state_database
from reflect.state.purged import Purged
from reflect.state.rereading import merge_turns
from reflect.store.projects.identity import Project
from reflect.store.redaction.redact import redact

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp TEXT, cursor TEXT, folders TEXT, error TEXT);
CREATE TABLE IF NOT EXISTS parts (
    key INTEGER PRIMARY KEY, file TEXT, host TEXT, session TEXT, cwd TEXT, headless INTEGER, swept INTEGER,
    project TEXT, unlearned INTEGER, UNIQUE (file, host, session));
CREATE INDEX IF NOT EXISTS parts_by_session ON parts (session);
CREATE TABLE IF NOT EXISTS turns (
    part INTEGER, role TEXT, text TEXT, line INTEGER, at REAL, cwd TEXT, branch TEXT, calls TEXT, usage TEXT,
    call_id TEXT, outcome TEXT, interrupted INTEGER, refusal INTEGER, guessed_time INTEGER);
CREATE INDEX IF NOT EXISTS turns_by_part ON turns (part);
CREATE TABLE IF NOT EXISTS said (
    id TEXT PRIMARY KEY, words TEXT, session TEXT, project TEXT, at REAL, score REAL, shortlisted INTEGER,
    corrective INTEGER, repeat_of TEXT, said TEXT);
CREATE INDEX IF NOT EXISTS said_by_words ON said (words);
CREATE INDEX IF NOT EXISTS said_by_project ON said (project, shortlisted);
CREATE TABLE IF NOT EXISTS clues (folder TEXT, kind TEXT, value TEXT, PRIMARY KEY (folder, kind, value));
CREATE INDEX IF NOT EXISTS said_by_session ON said (session);
CREATE TABLE IF NOT EXISTS candidates (id TEXT PRIMARY KEY, kind TEXT, text TEXT, said TEXT);
CREATE TABLE IF NOT EXISTS skill_patches (id TEXT PRIMARY KEY, patch TEXT);
CREATE TABLE IF NOT EXISTS skill_runs (
    skill TEXT, session TEXT, at REAL, used INTEGER, PRIMARY KEY (skill, session, at));
CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB);
CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value TEXT)
"""


class Part(NamedTuple):
    """What one file holds of one session."""

    file: str
    session: Session
    project: Project | None
    swept: bool
    """Found in a host's folder or by a hook, not named by the person."""
    turns: list[Turn]


class FileState(NamedTuple):
    """How far a transcript has been read."""

    stamp: str = ""
    cursor: dict[str, Any] | None = None
    folders: Sequence[str] = ()
    """Where the sessions ran that were passed over, for being another project's or switched off."""
    error: str | None = None


class TurnLog:
    """One knowledge base's `turns.sqlite`. Open it with `open_turn_log`."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def files(self) -> dict[str, FileState]:
        rows = self.database.execute("SELECT * FROM files")
        return {row[0]: FileState(row[1], json.loads(row[2]), json.loads(row[3]), row[4]) for row in rows}

    def set_file(self, path: str, state: FileState) -> None:
        row = (path, state.stamp, json.dumps(state.cursor), json.dumps(state.folders), state.error)
        self.database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", row)

    def add(self, part: Part, *, replace: bool, left_out: Collection[Place] = ()) -> None:
        """Appends the turns to those of the same file and session, or replaces those that the file still has.

        `left_out` are the file's messages that turned out not to be the person's.
        """
        session, execute = part.session, self.database.execute
        (key,) = execute(
            """INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 1)
               ON CONFLICT DO UPDATE SET unlearned = 1, swept = swept AND excluded.swept, headless = excluded.headless
               RETURNING key""",
            (part.file, session.host, session.id, session.cwd, session.headless, part.swept, json.dumps(part.project)),
        ).fetchall()[0]
        purged = Purged(self.mark("purged"))
        turns = [_as_logged(turn) for turn in part.turns if not purged.found_in(_words_of(turn))]
        if replace:
            logged = execute("SELECT * FROM turns WHERE part = ? ORDER BY rowid", (key,))
            turns = merge_turns([_from_row(row[1:]) for row in logged], turns, left_out)
            execute("DELETE FROM turns WHERE part = ?", (key,))
        rows = ((key, *_to_row(turn)) for turn in turns)
        self.database.executemany(f"INSERT INTO turns VALUES (?{', ?' * 13})", rows)

    def keep_out(self, text: str) -> None:
        """From now on, a turn that holds this text is not logged."""
        self.set_mark("purged", Purged(self.mark("purged")).with_text(text))

    def vouch_for(self, file: str) -> None:
        """The person has now named a file that a sweep had found, so its headless sessions count in full."""
        self.database.execute("UPDATE parts SET swept = 0, unlearned = headless WHERE file = ? AND swept", (file,))

    def unlearned(self) -> list[tuple[str, str]]:
        """The host and id of each session with turns that no change has been made from, oldest first."""
        start = "(SELECT min(at) FROM turns WHERE part = key)"
        query = f"SELECT host, session FROM parts WHERE unlearned GROUP BY 1, 2 ORDER BY min({start}), min(key)"
        return self.database.execute(query).fetchall()

    def mark_learned(self) -> None:
        self.database.execute("UPDATE parts SET unlearned = 0 WHERE unlearned")

    def parts(self, host: str | None = None, session: str | None = None) -> Iterator[Part]:
        """One session's parts or all that are logged, one at a time."""
        where, values = ("p.session = ? AND p.host = ?", (session, host)) if session else ("1", ())
        query = f"SELECT * FROM parts p JOIN turns t ON t.part = p.key WHERE {where} ORDER BY p.key, t.rowid"
        for head, rows in groupby(self.database.execute(query, values), key=lambda row: row[1:8]):
            file, part_host, part_session, cwd, headless, swept, stored = head
            fields = json.loads(stored)
            project = fields and Project(fields[0], fields[1], tuple(fields[2]), *fields[3:])
            turns = [_from_row(row[10:]) for row in rows]
            yield Part(
                file, Session(part_host, part_session, cwd, headless=bool(headless)), project, bool(swept), turns
            )

    def sessions(self, project: str | None = None) -> list[tuple[str, str]]:
        """The host and id of each session of a project, or of all, oldest first."""
        start = "(SELECT at FROM turns WHERE part = key AND at NOT NULL ORDER BY rowid LIMIT 1)"
        query = f"""SELECT host, session FROM parts
                    WHERE ?1 IS NULL OR ?1 IN (SELECT value FROM json_each(project, '$[2]'))
                    GROUP BY 1, 2 ORDER BY min({start}), min(key)"""
        return self.database.execute(query, (project,)).fetchall()

    def project_roots(self) -> set[str]:
        projects = (json.loads(row) for (row,) in self.database.execute("SELECT DISTINCT project FROM parts"))
        return {project[1] for project in projects if project}

    def mark(self, name: str) -> str | None:
        """A named value that a run left for the next one."""
        row = self.database.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else None

    def set_mark(self, name: str, value: str) -> None:
        self.database.execute("REPLACE INTO marks VALUES (?, ?)", (name, value))


@contextmanager
def open_turn_log(root: str) -> Iterator[TurnLog]:
    """What is written is kept if the block ends without an error."""
    with state_database(root, "turns", _SCHEMA) as database:
        _upgrade(database)
        yield TurnLog(database)


def _upgrade(database: sqlite3.Connection) -> None:
    """Brings a log of release 0.1.0 up to date. Transcripts that still exist will be read again, by today's readers."""
    current = "SELECT 1 FROM pragma_table_info('turns') WHERE name = 'guessed_time'"
    if database.execute(current).fetchone():
        return
    database.execute("BEGIN IMMEDIATE")
    if not database.execute(current).fetchone():  # Another process may have been first.
        database.execute("ALTER TABLE turns ADD COLUMN guessed_time INTEGER")
        database.execute(
            """UPDATE turns SET guessed_time = 1
               WHERE at NOT NULL AND part IN (SELECT key FROM parts WHERE host IN ('aider', 'specstory'))"""
        )
        database.execute("UPDATE files SET stamp = '', cursor = 'null'")
    database.commit()


def calls_to_json(calls: Sequence[ToolCall]) -> list[Any]:
    return [[call.name, call.command, [list(write) for write in call.writes], *call[3:]] for call in calls]


def calls_from_json(rows: Sequence[Any]) -> tuple[ToolCall, ...]:
    return tuple(
        ToolCall(name, command, tuple(FileWrite(*w) for w in writes), *rest) for name, command, writes, *rest in rows
    )


def _words_of(turn: Turn) -> str:
    parts = (part for call in turn.calls for part in (call.command or "", *(text for w in call.writes for text in w)))
    return "\n".join((turn.text, *parts))


def _redacted(call: ToolCall) -> ToolCall:
    writes = tuple(FileWrite(*map(redact, write)) for write in call.writes)
    return call._replace(command=call.command and redact(call.command), writes=writes)


def _as_logged(turn: Turn) -> Turn:
    # What a tool printed is never learned from, so it is not kept: whether it failed is enough.
    text = "" if turn.role == "tool" else redact(turn.text)
    return dataclasses.replace(turn, text=text, calls=tuple(map(_redacted, turn.calls)))


def _to_row(turn: Turn) -> tuple[object, ...]:
    calls = json.dumps(calls_to_json(turn.calls), ensure_ascii=False) if turn.calls else None
    usage = turn.usage and json.dumps(list(vars(turn.usage).values()))
    place = (turn.line, turn.at and turn.at.timestamp(), turn.cwd, turn.branch)
    flags = (turn.interrupted, turn.refusal, turn.guessed_time)
    return turn.role, turn.text, *place, calls, usage, turn.call_id, turn.outcome, *flags


def _from_row(row: Sequence[Any]) -> Turn:
    role, text, line, at, cwd, branch, calls, usage, call_id, outcome, *flags = row
    moment = None if at is None else datetime.fromtimestamp(at, UTC)
    made, spent = calls_from_json(json.loads(calls)) if calls else (), usage and Usage(*json.loads(usage))
    return Turn(role, text, line, moment, cwd, branch, made, spent, call_id, outcome, *map(bool, flags))

"""Puts one session or one note under another project."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from reflect.index.index import Index
from reflect.model.note import Note, digest
from reflect.model.turn import Session
from reflect.state.turn_log import TurnLog
from reflect.store.change import Change
from reflect.store.projects.identity import Project

_ACTION = "refile"


class LoggedSession(NamedTuple):
    """One part in the turn log, without its turns."""

    key: int
    file: str
    session: Session
    project: Project | None


def logged_sessions(log: TurnLog) -> Iterator[LoggedSession]:
    """All of them. The log may be changed meanwhile."""
    rows = log.database.execute("SELECT key, file, host, session, cwd, project FROM parts").fetchall()
    for key, file, host, session, cwd, stored in rows:
        fields = json.loads(stored)
        project = fields and Project(fields[0], fields[1], tuple(fields[2]), *fields[3:])
        yield LoggedSession(key, file, Session(host, session, cwd), project)


def renamed(project: Project, name: str) -> Project:
    """Its earlier name comes second, from where an undone merge takes it back."""
    return project._replace(name=name, names=tuple(dict.fromkeys((name, project.name, *project.names))))


def move_session(log: TurnLog, logged: LoggedSession, project: Project) -> None:
    """With the person's turns that were taken from it."""
    log.database.execute("UPDATE parts SET project = ? WHERE key = ?", (json.dumps(project), logged.key))
    log.database.execute(
        "UPDATE said SET project = ?1, said = json_set(said, '$.project', ?1) WHERE project IS ?2 AND session = ?3",
        (project.name, logged.project and logged.project.name, logged.session.id),
    )


def record_move(change: Change, note: Note) -> None:
    """Puts in the ledger which project a note had before this change."""
    change.record(_ACTION, note.id, [digest(note.project or "")])


def put_back(index: Index, notes: list[Note]) -> set[str]:
    """The ids of those that are again where they were once moved from, by an undo or by the person's own hand."""
    moves = {(entry.id, origin) for entry in index.entries(_ACTION) for origin in entry.evidence}
    return {note.id for note in notes if (note.id, digest(note.project or "")) in moves}

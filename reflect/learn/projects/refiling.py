"""Moves what is filed under a dead folder or an old name to its repository, in the notes and in the local state."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

from reflect.errors import ReflectError
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.projects.attribution import Attributor
from reflect.learn.projects.backfill import backfill_clues
from reflect.learn.projects.clues import Clues
from reflect.learn.projects.folders import is_folder_name, session_folder
from reflect.learn.projects.merging import drop_undone_merges
from reflect.learn.projects.moving import (
    LoggedSession,
    logged_sessions,
    move_session,
    put_back,
    record_move,
    renamed,
)
from reflect.model.note import Note
from reflect.state.turn_log import TurnLog
from reflect.store.projects.identity import Project, project_checkout
from reflect.text.strings import count

_EVIDENCE = "sessions filed by"

SessionMoves = Mapping[tuple[str, str | None], str]
"""The new project, by a session's id and its old one."""


def refile(lessons: Lessons) -> list[str]:
    """Runs between reading transcripts and learning from them. Gives a line for each project that gained notes."""
    index, log = lessons.index, lessons.log
    backfill_clues(log)
    drop_undone_merges(index, log)
    attributor = Attributor(Clues(log))
    sessions = _refile_sessions(log, attributor)
    names = {}
    for name in index.project_names():
        # What one person calls their remote is no reason to change a knowledge base that others read.
        if (index.store.is_personal or is_folder_name(name)) and (new := attributor.belongs_under(name)) != name:
            names[name] = new
    if not (names or sessions):
        return []
    old = {*names, *(name or "" for _, name in sessions if index.store.is_personal or is_folder_name(name or "/"))}
    notes = index.catalogue.notes_in_projects(old)
    destinations, staying, gained = plan_moves(notes, names, sessions), put_back(index, notes), Counter[str]()
    for note in notes:
        if note.id in destinations and note.id not in staying:
            try:
                known = lessons.notes.get(note.id)
                set_fields = lessons.update if known and known.path == note.path else lessons.change.set_fields
                set_fields(note, {"project": destinations[note.id]})
            except ReflectError:
                continue  # Its file is broken, which `check` reports. `doctor` goes on naming its project.
            record_move(lessons.change, note)
            gained[destinations[note.id]] += 1
    return [f"Filed {count(number, 'note')} under {name}" for name, number in sorted(gained.items())]


def plan_moves(notes: Sequence[Note], names: Mapping[str, str], sessions: SessionMoves) -> dict[str, str]:
    """The new project of each note that has one: its session's, else its name's, else that of all its evidence."""
    moves = {}
    for note in notes:
        # Without a project, what the person wrote or accepted is meant for all of them.
        if note.project or not note.accepted:
            by_session = sessions.get((note.source.get("session", ""), note.project))
            if new := by_session or names.get(note.project or ""):
                moves[note.id] = new
    evidence: dict[str, set[str]] = {note.id: set(note.derived_from) for note in notes}
    for note in notes:
        for supported in note.supports:
            evidence.setdefault(supported, set()).add(note.id)
    derived = [note for note in notes if note.by != "person" and (note.project or not note.accepted)]
    for note in sorted(derived, key=lambda note: note.kind == "skill"):  # A skill rests on patterns.
        went_to = {moves.get(source) for source in evidence[note.id]}
        if note.id not in moves and len(went_to) == 1 and (new := went_to.pop()):
            moves[note.id] = new
    return moves


def _refile_sessions(log: TurnLog, attributor: Attributor) -> SessionMoves:
    """Most runs bring no new evidence, and a long history has thousands of folders to ask about."""
    if log.mark(_EVIDENCE) == (evidence := attributor.evidence_digest):
        return {}
    log.set_mark(_EVIDENCE, evidence)
    moves, belongs_under = {}, cache(attributor.belongs_under)
    for logged in logged_sessions(log):
        old = logged.project
        new = _attributed_anew(logged, attributor)
        if old and not new:
            new = renamed(old, belongs_under(old.name))
        if new and new.name != (old and old.name):
            move_session(log, logged, new)
            moves[logged.session.id, old.name if old else None] = new.name
    return moves


def _attributed_anew(logged: LoggedSession, attributor: Attributor) -> Project | None:
    """None where the project is settled, or where today's evidence is no better than that which chose it."""
    old = logged.project
    if old and old.marked and not _claimed_by_dotfiles(logged, attributor.home):
        return None
    if not (folder := session_folder(logged.file, logged.session)):
        return None
    new = attributor.project(folder, logged.session.id)
    if old is None or old.marked:
        return new
    found = new.marked or attributor.attribute(folder).name
    return renamed(old, new.name)._replace(marked=new.marked) if found else None


def _claimed_by_dotfiles(logged: LoggedSession, home: str) -> bool:
    """Release 0.1.0 let a repository at the home folder claim the folders below it."""
    if not (logged.session.cwd and logged.project and logged.project.root == home):
        return False
    return project_checkout(os.path.realpath(logged.session.cwd)) != home

"""`reflect project merge`: the person says that several names are one project."""

import os
import re
from collections.abc import Collection, Sequence

from reflect.errors import InvalidInput, NotFound
from reflect.index.index import Index
from reflect.learn.projects.moving import logged_sessions, move_session, record_move, renamed
from reflect.model.ledger import in_force
from reflect.model.note import digest
from reflect.state.turn_log import TurnLog
from reflect.store.change import Change
from reflect.store.projects import project_records
from reflect.store.projects.identity import identify, normalise_remote
from reflect.text.strings import count

_ACTION = "merge-project"
_REMOTE = re.compile(r"[\w-]+(?:\.[\w-]+)+/[^/\s]+/\S+")
_SEE_LIST = "`reflect project list` shows them."


def names_meant(given: str, known: Collection[str], cwd: str) -> list[str]:
    """The known projects that a name, a remote or a folder stands for. A folder stands for the gone ones under it."""
    if named := _known_name(given, known):
        return [named]
    folder = _folder(given, cwd)
    if folder in known:
        return [folder]
    if gone := [name for name in known if name.startswith(folder + os.sep) and not os.path.isdir(name)]:
        return sorted(gone)
    if os.path.isdir(folder) and (name := identify(folder).name) in known:
        return [name]
    raise NotFound(f"nothing is filed under {given!r}", _SEE_LIST)


def destination_meant(given: str, known: Collection[str], cwd: str) -> str:
    """A known project, that of a folder, or a remote that has yet to be cloned."""
    if not os.path.isabs(given) and (name := _known_name(given, known)):
        return name
    if os.path.isdir(folder := _folder(given, cwd)):
        return identify(folder).name
    if folder in known:
        return folder
    if _REMOTE.fullmatch(remote := normalise_remote(given)):
        return remote
    raise NotFound(f"{given!r} is no known project, folder or remote", _SEE_LIST)


def merge(index: Index, change: Change, log: TurnLog, names: Sequence[str], into: str) -> list[str]:
    """Moves the notes within `change`, and the sessions in `log`. Returns the ids of the notes."""
    notes = index.catalogue.notes_in_projects(names)
    for note in notes:
        change.set_fields(note, {"project": into})
        record_move(change, note)
    for logged in logged_sessions(log):
        if logged.project and logged.project.name in names:
            move_session(log, logged, renamed(logged.project, into))
    for name in names:
        change.record(_ACTION, digest(name, into))
    change.subject = f"Merge {count(len(names), 'project')} into {into}"
    change.reasons = [f"Was: {name}" for name in names]
    return [note.id for note in notes]


def record_merges(names: Sequence[str], into: str) -> None:
    """Sends later sessions the same way. Call it once the change is applied."""
    merges = project_records.read("merges", "all")
    merges.pop(into, None)
    project_records.write("merges", "all", merges | dict.fromkeys(names, into))


def drop_undone_merges(index: Index, log: TurnLog) -> None:
    """`undo` puts the notes back. This does the same for the local state."""
    if not (merges := project_records.read("merges", "all")):
        return
    entries = index.entries(_ACTION, "undo")
    undone_ids = {entry.id for entry in entries} - {entry.id for entry in in_force(entries)}
    undone = {(into, name) for name, into in merges.items() if digest(name, into) in undone_ids}
    if not undone:
        return
    for logged in logged_sessions(log):
        if (project := logged.project) and project.names[:2] in undone:
            move_session(log, logged, project._replace(name=project.names[1], names=project.names[1:]))
    kept = {name: into for name, into in merges.items() if (into, name) not in undone}
    project_records.write("merges", "all", kept)


def _known_name(given: str, known: Collection[str]) -> str | None:
    return next((name for name in (given.strip(), normalise_remote(given)) if name in known), None)


def _folder(given: str, cwd: str) -> str:
    if not given.strip():
        raise InvalidInput("a project's name cannot be empty", _SEE_LIST)
    return os.path.realpath(os.path.join(cwd, os.path.expanduser(given)))

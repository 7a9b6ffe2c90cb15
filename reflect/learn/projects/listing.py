"""The projects that notes and sessions are filed under, and which of them nothing can reach."""

import os
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from reflect.index.index import Index
from reflect.learn.projects.attribution import Attributor
from reflect.learn.projects.clues import Clues
from reflect.learn.projects.folders import is_folder_name
from reflect.learn.projects.moving import logged_sessions
from reflect.state.turn_log import TurnLog
from reflect.store.projects.identity import identify, last_part


@dataclass(frozen=True)
class FiledProject:
    """One name that something is filed under."""

    name: str
    notes: int
    lessons: int
    """Its notes other than episodes."""
    sessions: int
    folder: str | None
    """Where on this machine its notes apply, if that is known."""
    orphan: bool
    """Its folder is gone or unknown, or seems to go by another name now."""
    candidates: tuple[str, ...]
    """For an orphan, the projects that it may belong to."""

    def to_json(self) -> dict[str, Any]:
        """As `reflect project list --json` shows it."""
        return asdict(self)


def filed_projects(index: Index, log: TurnLog) -> list[FiledProject]:
    """By name. A remote that is not cloned here is no orphan: its notes apply as soon as it is."""
    counts = index.catalogue.project_counts()
    logged = {(each.project.name, each.project.root, each.session.id) for each in logged_sessions(log) if each.project}
    sessions = Counter(name for name, _ in {(name, session) for name, _, session in logged})
    attributor = Attributor(Clues(log))
    places = {root for _, root, _ in logged} | set(filter(is_folder_name, counts))
    checkouts = [each.folder for each in attributor.repositories]
    here = {folder: identify(folder) for folder in (*checkouts, *sorted(places)) if os.path.isdir(folder)}
    folders = {name: folder for folder, project in reversed(here.items()) for name in project.names}
    folders |= {project.name: folder for folder, project in reversed(here.items())}
    found = []
    for name in sorted({*counts, *sessions}):
        candidates: set[str] = set()
        if name not in folders:
            candidates = {here[root].name for theirs, root, _ in logged if theirs == name and root in here}
            candidates |= _likely(name, attributor)
        orphan = name not in folders and (is_folder_name(name) or bool(candidates))
        notes, lessons = counts.get(name, (0, 0))
        found.append(
            FiledProject(name, notes, lessons, sessions[name], folders.get(name), orphan, (*sorted(candidates),))
        )
    return found


def _likely(name: str, attributor: Attributor) -> set[str]:
    if is_folder_name(name):
        outcome = attributor.attribute(name)
        return {each for each in (outcome.name, *outcome.candidates) if each and each != name}
    return {each.name for each in attributor.repositories if last_part(name) in each.short_names}

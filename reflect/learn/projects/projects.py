"""The projects that notes are filed under."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reflect.errors import InvalidInput
from reflect.learn.projects import merging
from reflect.learn.projects.listing import FiledProject, filed_projects
from reflect.learn.projects.sweeping import note_folder
from reflect.state.turn_log import open_turn_log
from reflect.store.locks import locked
from reflect.store.store import Applied
from reflect.workspace import Workspace


@dataclass(frozen=True)
class Merged:
    """The result of `kb.projects.merge`."""

    merged: list[str]
    into: str
    notes: list[str]
    """The ids of those that were moved."""
    applied: Applied

    def to_json(self) -> dict[str, Any]:
        """As `reflect project merge --json` shows it."""
        return {"merged": self.merged, "into": self.into, "notes": self.notes, **self.applied.to_json()}


class Projects:
    """Projects, as `kb.projects`."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Sequence[FiledProject]:
        """Each name that a note or a session is filed under, and whether it is an orphan."""
        note_folder(self._workspace.cwd)
        index = self._workspace.readable()
        with open_turn_log(str(self._workspace.root)) as log:
            return filed_projects(index, log)

    def merge(self, *names: str, into: str, dry_run: bool = False) -> Merged:
        """Files their notes and sessions, later ones too, under `into`. Each is a name, a remote or a folder."""
        workspace = self._workspace
        workspace.require_person("merge projects", "Ask them to run `reflect project merge`.")
        known = {project.name for project in self.list()}
        into = merging.destination_meant(into, known, workspace.cwd)
        meant = (name for given in names for name in merging.names_meant(given, known, workspace.cwd))
        if not (old := [name for name in dict.fromkeys(meant) if name != into]):
            raise InvalidInput(f"there is nothing to merge into {into}", "Name another project before it.")
        with (
            locked(workspace.store.state_folder / "learn", "learning"),
            workspace.transaction(dry_run=dry_run, create=False) as change,
            open_turn_log(str(workspace.root)) as log,
        ):
            notes = merging.merge(change.index, change, log, old, into)
            change.apply()
            if dry_run:
                log.database.rollback()
            else:
                merging.record_merges(old, into)
        return Merged(old, into, notes, change.applied)

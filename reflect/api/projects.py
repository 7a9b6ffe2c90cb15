"""The projects that notes are filed under."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reflect.errors import InvalidInput
from reflect.learn.projects import merging
from reflect.learn.projects.listing import FiledProject, filed_projects
from reflect.learn.projects.sweeping import note_folder
from reflect.reports.doctor.finding import Finding
from reflect.state.turn_log import open_turn_log
from reflect.store.locks import locked
from reflect.store.store import Applied
from reflect.text.strings import count

if TYPE_CHECKING:
    from reflect.api.learning import Learning

_ORPHANS_SHOWN = 10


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

    def __init__(self, kb: "Learning") -> None:
        self._kb = kb

    def list(self) -> Sequence[FiledProject]:
        """Each name that a note or a session is filed under, and whether it is an orphan."""
        note_folder(self._kb.cwd)
        index = self._kb.readable()
        with open_turn_log(str(self._kb.root)) as log:
            return filed_projects(index, log)

    def merge(self, *names: str, into: str, dry_run: bool = False) -> Merged:
        """Files their notes and sessions, later ones too, under `into`. Each is a name, a remote or a folder."""
        if self._kb.by != "person":
            raise InvalidInput("only the person can merge projects", "Ask them to run `reflect project merge`.")
        index, known = self._kb.index, {project.name for project in self.list()}
        store, into = index.store, merging.destination_meant(into, known, self._kb.cwd)
        meant = (name for given in names for name in merging.names_meant(given, known, self._kb.cwd))
        if not (old := [name for name in dict.fromkeys(meant) if name != into]):
            raise InvalidInput(f"there is nothing to merge into {into}", "Name another project before it.")
        with locked(store.state_folder / "learn", "learning"), open_turn_log(str(store.root)) as log:
            index.reconcile()
            change = store.change("")
            change.author = self._kb.name
            notes = merging.merge(index, change, log, old, into)
            applied = store.apply(change, dry_run=dry_run)
            if dry_run:
                log.database.rollback()
            else:
                merging.record_merges(old, into)
                index.after_write(applied.paths)
        return Merged(old, into, notes, applied)

    def findings(self) -> Iterator[Finding]:
        """For `doctor`: the orphans, those with the most lessons first."""
        orphans = [project for project in self.list() if project.orphan and project.notes]
        orphans.sort(key=lambda project: (-project.lessons, -project.notes))
        for orphan in orphans[:_ORPHANS_SHOWN]:
            message = f"no folder here goes by {orphan.name}, so nothing recalls its {count(orphan.notes, 'note')}"
            if orphan.candidates:
                message += f"; it may be {' or '.join(orphan.candidates)}"
            remedy = f"In the repository that it belongs to, run `reflect project merge {shlex.quote(orphan.name)} .`"
            yield Finding("projects", "warning" if orphan.lessons else "info", message, remedy)
        if more := len(orphans[_ORPHANS_SHOWN:]):
            yield Finding("projects", "info", f"and {count(more, 'more orphan')}", "`reflect project list` shows all.")

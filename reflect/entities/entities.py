"""The people, systems and things that notes are about."""

from collections.abc import Callable, Sequence
from typing import Any

from reflect.entities import register as entities
from reflect.entities.graph import Graph, graph
from reflect.entities.register import Entity, Register
from reflect.model.note import Note
from reflect.store.change import Change
from reflect.workspace import Workspace
from reflect.workspace.transaction import Saved


class Entities:
    """Entities, as `kb.entities`. One is named by its title, an alias or its id, in any case and punctuation."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def list(self) -> Sequence[Entity]:
        """Those with a file of their own, those that notes only name, and the names that recur in sessions."""
        return Register(self._workspace.readable()).all()

    def show(self, name: str) -> dict[str, Any]:
        """Its names and file, the notes about it, newest first, its links, and entities that may be the same."""
        register = Register(self._workspace.readable())
        entity = register.get(name)
        notes = sorted(register.about(entity), key=lambda note: (-note.when.timestamp() if note.when else 0, note.id))
        return {
            **entity.to_json(),
            "notes": [note.to_json() for note in notes],
            "edges": graph(register, name, 1).to_json()["edges"],
            "similar": register.similar(entity),
        }

    def merge(self, name: str, *others: str, dry_run: bool = False) -> Saved:
        """Makes the others aliases of the first. No note that mentions them is edited."""
        return self._edit(lambda register, change: entities.merge(register, change, name, others), dry_run)

    def split(self, name: str, *aliases: str, dry_run: bool = False) -> Saved:
        """Makes these aliases one entity of their own, which is returned. It takes back a merge."""
        return self._edit(lambda register, change: entities.split(register, change, name, aliases), dry_run)

    def graph(self, around: str | None = None, depth: int = 2) -> Graph:
        """All the links between entities, or those within `depth` steps of one."""
        return graph(Register(self._workspace.readable()), around, depth)

    def _edit(self, edit: Callable[[Register, Change], Note], dry_run: bool) -> Saved:
        self._workspace.require_person("merge or split entities", "Ask them to run `reflect entity`.")
        with self._workspace.transaction(dry_run=dry_run, create=False) as change:
            note = edit(Register(change.index), change)
        return change.saved(note)[0]

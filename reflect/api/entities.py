"""The people, systems and things that notes are about."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from reflect.api.writing import Saved
from reflect.entities import register as entities
from reflect.entities.graph import Graph, graph
from reflect.entities.register import Entity, Register
from reflect.errors import InvalidInput
from reflect.model.note import Note
from reflect.store.change import Change

if TYPE_CHECKING:
    from reflect.api.learning import Learning


class Entities:
    """Entities, as `kb.entities`. One is named by its title, an alias or its id, in any case and punctuation."""

    def __init__(self, kb: "Learning") -> None:
        self._kb = kb

    def list(self) -> Sequence[Entity]:
        """Those with a file of their own, and those that notes only name in `entities`, a wikilink or a relation."""
        return Register(self._kb.readable()).all()

    def show(self, name: str) -> dict[str, Any]:
        """Its names and file, the notes about it, newest first, its links, and entities that may be the same."""
        register = Register(self._kb.readable())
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
        return graph(Register(self._kb.readable()), around, depth)

    def _edit(self, edit: Callable[[Register, Change], Note], dry_run: bool) -> Saved:
        if self._kb.by != "person":
            raise InvalidInput("only the person can merge or split entities", "Ask them to run `reflect entity`.")
        index = self._kb.readable()
        with index.store.lock(dry_run=dry_run or not index.store.root.is_dir()):
            index.reconcile()
            change = index.store.change("")
            change.author = self._kb.name
            note = edit(Register(index), change)
            applied = index.store.apply(change, dry_run=dry_run)
            if not dry_run:
                index.after_write(applied.paths)
                note = index.get(note.id)
        return Saved(**vars(note), applied=applied)

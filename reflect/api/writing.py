"""The operations that change files. Each makes one `Change`, and takes `dry_run` to show it instead."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from reflect.api.reading import Reading, When
from reflect.errors import InvalidInput
from reflect.model.dates import parse_time
from reflect.model.note import Note
from reflect.store import clock
from reflect.store.store import Applied

if TYPE_CHECKING:
    from reflect.exchange.ingest.ingest import Ingested
    from reflect.learn.editing import Written
    from reflect.purge.purge import Purge
    from reflect.store.git.history import Commit


@dataclass(frozen=True)
class Saved(Note):
    """A note as a change left it."""

    applied: Applied = field(default_factory=Applied)
    """The files and the commit, or a dry run's diff."""


class Writing(Reading):
    """The part of `KnowledgeBase` that writes."""

    def init(self, *, dry_run: bool = False) -> Applied:
        """Makes the knowledge base, adopting any Markdown in its folder. It changes nothing in one that exists."""
        from reflect.workspace.create import create

        return create(self.store, dry_run=dry_run)

    def remember(
        self,
        text: str,
        *,
        type: str | None = None,
        occurred_at: When | None = None,
        tags: Sequence[str] = (),
        entities: Sequence[str] = (),
        project: str | None = None,
        dry_run: bool = False,
        **fields: Any,
    ) -> Saved:
        """Adds a memory, for every project unless one is named. `fields` are any others that a note can have."""
        given = {"type": type, "project": project, "occurred_at": occurred_at, "tags": tags, "entities": entities}
        return self.remember_many([{"text": text, **given, **fields}], dry_run=dry_run)[0]

    def remember_many(self, memories: Iterable[Mapping[str, Any]], *, dry_run: bool = False) -> list[Saved]:
        """Adds them all in one commit, or none. Each has `text`, and any fields."""
        from reflect.learn.editing import remember

        pairs = [(memory.get("text", ""), _fields({**memory, "text": None})) for memory in memories]
        return _saved(remember(self.writable(dry_run=dry_run), pairs, self.author, dry_run=dry_run)) if pairs else []

    def correct(self, id: str, text: str, *, occurred_at: When | None = None, dry_run: bool = False) -> Saved:
        """Supersedes a note with a new one, which is returned. What was derived from the old one goes stale."""
        from reflect.learn.editing import correct

        fields = _fields({"occurred_at": occurred_at})
        return _saved(correct(self.readable(), id, text, self.author, dry_run=dry_run, **fields))[0]

    def forget(self, id: str, *, dry_run: bool = False) -> Saved:
        """Expires a note. Its file stays, for audits."""
        from reflect.learn.editing import forget

        return _saved(forget(self.readable(), id, self.author, dry_run=dry_run))[0]

    def update(self, id: str, fields: Mapping[str, object], *, dry_run: bool = False) -> Saved:
        """Changes fields, one line each. None removes one, and a dotted name such as `guard.action` changes a part."""
        from reflect.learn.editing import set_fields

        return _saved(set_fields(self.readable(), id, fields, self.author, dry_run=dry_run))[0]

    def source(self, id: str) -> tuple[str, str]:
        """A note's file as it stands, or its line of a JSONL file, and the version to pass to `rewrite`."""
        from reflect.learn.editing import source_text

        return source_text(self.readable(), self.index.get(id))

    def rewrite(self, id: str, text: str, version: str, *, dry_run: bool = False) -> Saved:
        """Replaces what `source` gave. Raises `Conflict` if that has changed in the meantime."""
        from reflect.learn.editing import rewrite

        return _saved(rewrite(self.readable(), id, text, version, self.author, dry_run=dry_run))[0]

    def undo(self, *, dry_run: bool = False) -> tuple["Commit", Applied]:
        """Reverts the last change that was asked for here, as a new commit. Returns the commit that it took back."""
        from reflect.store.undo import undo

        undone = {entry.id for entry in self.readable().entries("undo")}
        commit, applied = undo(self.store, undone, dry_run=dry_run, author=self.name)
        self.index.after_write(applied.paths)
        return commit, applied

    def ingest(
        self,
        paths: Sequence[str | os.PathLike[str]] | str | os.PathLike[str],
        *,
        everywhere: bool = False,
        dry_run: bool = False,
    ) -> "Ingested":
        """Copies documents and code into `knowledge/`, in chunks by heading and by definition.

        They are for the project that they lie in, unless `everywhere`.
        """
        from reflect.exchange.ingest.ingest import ingest

        named = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        return ingest(self.writable(dry_run=dry_run), named, everywhere=everywhere, dry_run=dry_run)

    def plan_purge(self, id: str | None = None, *, matching: str | None = None, secrets: bool = False) -> "Purge":
        """Plans the removal of a note, a piece of text or every stored secret. The plan's methods carry it out."""
        from reflect.purge.purge import Purge

        return Purge(self.readable(), id, matching, secrets)


def _fields(given: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: value for name, value in given.items() if value is not None and value is not False}
    if fixed := sorted(fields.keys() & {"by", "accepted", "learned_at"}):
        raise InvalidInput(f"{fixed[0]} is set by the knowledge base, and cannot be given")
    if "occurred_at" in fields:
        fields["occurred_at"] = parse_time(fields["occurred_at"], now=clock.now())
    return {
        name: [value] if name in ("tags", "entities") and isinstance(value, str) else value
        for name, value in fields.items()
    }


def _saved(written: "Written") -> list[Saved]:
    return [Saved(**vars(note), applied=written.applied) for note in written.notes]

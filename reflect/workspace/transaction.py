"""The change that `Workspace.transaction` hands to a writer, and a note as that left it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from reflect.index.index import Index
from reflect.model.note import Note
from reflect.store.change import Change, Origin
from reflect.store.store import Applied


@dataclass(frozen=True)
class Saved(Note):
    """A note as a change left it."""

    applied: Applied = field(default_factory=Applied)
    """The files and the commit, or a dry run's diff."""


@dataclass(frozen=True)
class Writer:
    """Who a change is made for."""

    by: str
    name: str | None
    """On the commit."""
    owner: str | None
    """Becomes the `author` of each new personal note."""
    remote: bool
    """They are at another machine, so a file of this one is no `source` of their notes."""


class Transaction(Change):
    """A `Change` that knows where and how it is to be written."""

    def __init__(
        self,
        index: Index,
        writer: Writer,
        subject: str,
        *,
        origin: Origin,
        dry_run: bool,
        branch: str | None,
        defer_commit: bool,
    ) -> None:
        super().__init__(index.store.root, subject, by=writer.by, origin=origin)
        self.author = writer.name
        self.index = index
        """The notes as they stood when the transaction began."""
        self.applied = Applied(dry_run=dry_run)
        """What came of it, once it has been applied."""
        self._writer = writer
        self._dry_run = dry_run
        self._branch = branch
        self._defer_commit = defer_commit
        self._is_applied = False
        self._is_indexed = False

    def create(self, path: str, fields: Mapping[str, Any], body: str) -> Note:
        given = dict(fields)
        if self._writer.owner and given.get("context") == "personal":
            given["author"] = self._writer.owner
        if self._writer.remote and isinstance(source := given.get("source"), Mapping):
            given["source"] = {name: value for name, value in source.items() if name != "file"}
        return super().create(path, given, body)

    def apply(self) -> Applied:
        """The end of the block does this. Call it earlier only where more has to follow under the same lock."""
        if not self._is_applied:
            self.applied = self.index.store.apply(
                self, dry_run=self._dry_run, branch=self._branch, defer_commit=self._defer_commit
            )
            self._is_applied = True
        return self.applied

    def reindex(self) -> None:
        """Tells the index of the files that were written. The end of the block does this."""
        if not (self._dry_run or self._branch):
            self._is_indexed = not self.applied.paths or self.index.after_write(self.applied.paths)

    def saved(self, *notes: Note) -> list[Saved]:
        """After the block: these notes with the standing that they now have, and the commit or the diff."""
        filed = self.index.by_id(note.id for note in notes) if self._is_indexed else {}
        return [Saved(**vars(filed.get(note.id, note)), applied=self.applied) for note in self.index.rated(notes)]

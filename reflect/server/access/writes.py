"""The operations that change notes, as one caller may use them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from reflect.api.reading import When
from reflect.api.writing import Saved, _fields
from reflect.errors import InvalidInput
from reflect.index.catalogue import AMONG, among
from reflect.learn import editing
from reflect.learn.memories import existing_copy
from reflect.model.fields import clean_fields
from reflect.model.note import Note
from reflect.server.access.caller import Forbidden
from reflect.server.access.disclosure import note_paths, visible_applied
from reflect.server.access.reads import Reads
from reflect.server.access.signing import signing
from reflect.server.access.visibility import links_of
from reflect.store.git.history import Commit
from reflect.store.notes import notefile
from reflect.store.store import Applied

_LINKS = ("supersedes", "supports", "derived_from")
_NOT_GIVEN = ("id", "status", "relations", *_LINKS)


class Writes(Reads):
    """The part of `CallerView` that changes notes."""

    around_write: Callable[[str], AbstractContextManager[object]] | None = None
    """Entered with the operation's name for every real write. A server times it, and pushes before it answers."""
    trace_id: str | None = None
    """Of the request's span. It is kept in each new note's `source`."""

    @contextmanager
    def writing(self, operation: str, dry_run: bool) -> Iterator[None]:
        """Around every operation that writes. It refuses a read-only token."""
        if self.caller.read_only:
            raise Forbidden("this token is read-only")
        with self.around_write(operation) if self.around_write and not dry_run else nullcontext():
            yield

    def remember_many(self, memories: Iterable[Mapping[str, Any]], *, dry_run: bool = False) -> list[Saved]:
        """A memory whose `source.request` has been seen before is not written again, whatever became of it."""
        with self.writing("remember", dry_run):
            asked = [(memory.get("text", ""), _placed(self._owned(memory))) for memory in memories]
            index = self.writable(dry_run=dry_run)
            with self.store.lock(dry_run=dry_run):
                index.reconcile()
                earlier = self._requested(fields for _, fields in asked)
                known = [earlier.get(_request(fields)) or self._copy_of(text, fields) for text, fields in asked]
                new = [
                    (text, self._traced(fields)) for (text, fields), note in zip(asked, known, strict=True) if not note
                ]
                written = editing.remember(index, new, self.author, dry_run=dry_run) if new else None
        applied = self._applied(written.applied) if written else Applied(dry_run=dry_run)
        fresh = iter(written.notes if written else ())
        return [Saved(**vars(note or next(fresh)), applied=applied) for note in known]

    def correct(self, id: str, text: str, *, occurred_at: When | None = None, dry_run: bool = False) -> Saved:
        """Sent twice, it gives the same note twice."""
        with self.writing("correct", dry_run):
            old = (index := self.readable()).get(id)
            newer = index.by_id([old.standing.superseded_by or ""]).get(old.standing.superseded_by or "")
            if newer and newer.text.removeprefix("# ") == text.strip():
                return Saved(**vars(newer), applied=Applied(dry_run=dry_run))
            fields = _fields({"occurred_at": occurred_at, "source": self._traced({}).get("source")})
            index = signing(index, self.name, old.author or (None if self.caller.sees_all else self.caller.name))
            written = editing.correct(index, old.id, text, self.author, dry_run=dry_run, **fields)
        return Saved(**vars(written.notes[0]), applied=self._applied(written.applied))

    def forget(self, id: str, *, dry_run: bool = False) -> Saved:
        with self.writing("forget", dry_run):
            return self._shown(super().forget(id, dry_run=dry_run))

    def update(self, id: str, fields: Mapping[str, object], *, dry_run: bool = False) -> Saved:
        with self.writing("update", dry_run):
            if not self.caller.sees_all:
                self._require_same_reach(self.readable().get(id), self._after_update(id, fields))
            return self._shown(super().update(id, fields, dry_run=dry_run))

    def rewrite(self, id: str, text: str, version: str, *, dry_run: bool = False) -> Saved:
        with self.writing("rewrite", dry_run):
            if not self.caller.sees_all:
                self.source(id)
                old = self.index.get(id)
                line = " ".join(text.split()) if old.line else text
                for new in notefile.parse_file(old.path, line.encode("utf-8", "replace"), old.line or 1).notes:
                    self._require_same_reach(old, new)
            return self._shown(super().rewrite(id, text, version, dry_run=dry_run))

    def undo(self, *, dry_run: bool = False) -> tuple[Commit, Applied]:
        """The caller's own last change."""
        with self.writing("undo", dry_run):
            commit, applied = super().undo(dry_run=dry_run)
        if self.caller.sees_all:
            return commit, applied
        applied = self._applied(applied)
        paths = tuple(path for path in note_paths(commit.paths) if path in applied.paths)
        return replace(commit, body="", paths=paths), applied

    def _owned(self, memory: Mapping[str, Any]) -> dict[str, Any]:
        """Stamped with its owner if it is personal, and refused if the caller could not read it back."""
        given = {name: value for name, value in memory.items() if value not in (None, [], ())}
        clean = clean_fields({name: value for name, value in given.items() if name in ("context", "author")})
        if clean.mistakes:
            raise InvalidInput(clean.mistakes[0][1])
        given |= clean.known
        context, caller = given.get("context", "team"), self.caller
        if context == "personal" and caller.name and caller.role != "agent":
            given.setdefault("author", caller.name)
        if caller.sees_all:
            return given
        if context not in ("team", caller.own_context) or (context == "personal" and given["author"] != caller.name):
            raise Forbidden(f"{caller.signature} can write to the contexts team and their own {caller.own_context}")
        if refused := [name for name in given if name in _NOT_GIVEN or not name.islower()]:
            raise Forbidden(f"only an admin can give a new note its {refused[0]}")
        return given

    def _requested(self, memories: Iterable[Mapping[str, Any]]) -> dict[object, Note]:
        keys = [key for memory in memories if (key := _request(memory))]
        where = f"json_extract(n.fields, '$[0].source.request') {AMONG}"
        found = self.index.notes("memory", where=where, values=[among(keys)]) if keys else []
        return {note.source["request"]: note for note in found}

    def _copy_of(self, text: str, fields: Mapping[str, Any]) -> Note | None:
        """Looked for here where a trace id or a request's key would make every copy look new."""
        sourced = self.trace_id or "source" in fields
        copy = existing_copy(self.index, text, {**fields, "source": None}) if sourced else None
        return copy if copy and (copy.accepted or self.by != "person") else None

    def _traced(self, memory: Mapping[str, Any]) -> Mapping[str, Any]:
        return {**memory, "source": {**memory.get("source", {}), "trace": self.trace_id}} if self.trace_id else memory

    def _after_update(self, id: str, fields: Mapping[str, object]) -> Note:
        return self.store.change("").set_fields(self.index.get(id), fields)

    def _require_same_reach(self, old: Note, new: Note) -> None:
        """An edit must not move a note to other readers, pose as another note, or act on one through a link."""
        owner = old.context == "personal"
        if (new.id, new.context, owner and new.author) != (old.id, old.context, owner and old.author):
            raise Forbidden("only an admin can change a note's id, context or owner", "Remember it anew instead.")
        added = {name for field in _LINKS for name in getattr(new, field)} - links_of(old)
        added |= {*new.relations.get("contradicts", ()), *new.relations.get("conflicts_with", ())} - links_of(old)
        targets = self.index.by_id(added)
        for name in sorted(added):
            if name not in targets or (targets[name].context or "team") != (old.context or "team"):
                raise InvalidInput(f"there is no note {name!r} in this note's context to link to")

    def _applied(self, applied: Applied) -> Applied:
        return applied if self.caller.sees_all else visible_applied(applied, self.visibility)

    def _shown(self, saved: Saved) -> Saved:
        return replace(saved, applied=self._applied(saved.applied))


def _placed(memory: Mapping[str, Any]) -> dict[str, Any]:
    """Says outright that it has no project or context, so that a private copy does not pass for the team's."""
    fields = _fields({**memory, "text": None})
    return fields | {name: fields.get(name) for name in ("project", "context")}


def _request(memory: Mapping[str, Any]) -> object:
    return memory.get("source", {}).get("request")

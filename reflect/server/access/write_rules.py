"""What a caller may write: where a new note may go, and how far an edit or a verdict may reach."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from reflect.errors import InvalidInput
from reflect.index.index import Index
from reflect.index.visibility import links_of
from reflect.learn.review.verdict import Verdict
from reflect.model.fields import clean_fields
from reflect.model.note import Note
from reflect.server.access.caller import Caller, Forbidden

_LINKS = ("supersedes", "supports", "derived_from")
_NOT_GIVEN = ("id", "status", "relations", *_LINKS)


def owned(caller: Caller, memory: Mapping[str, Any]) -> dict[str, Any]:
    """Stamped with its owner if it is personal, and refused if the caller could not read it back."""
    given = {name: value for name, value in memory.items() if value not in (None, [], ())}
    clean = clean_fields({name: value for name, value in given.items() if name in ("context", "author")})
    if clean.mistakes:
        raise InvalidInput(clean.mistakes[0][1])
    given |= clean.known
    context = given.get("context", "team")
    if context == "personal" and caller.name and caller.role != "agent":
        given.setdefault("author", caller.name)
    if caller.sees_all:
        return given
    if context not in ("team", caller.own_context) or (context == "personal" and given["author"] != caller.name):
        raise Forbidden(f"{caller.signature} can write to the contexts team and their own {caller.own_context}")
    if refused := [name for name in given if name in _NOT_GIVEN or not name.islower()]:
        raise Forbidden(f"only an admin can give a new note its {refused[0]}")
    return given


def require_same_reach(index: Index, old: Note, new: Note) -> None:
    """An edit must not move a note to other readers, pose as another note, or act on one through a link."""
    owner = old.context == "personal"
    if (new.id, new.context, owner and new.author) != (old.id, old.context, owner and old.author):
        raise Forbidden("only an admin can change a note's id, context or owner", "Remember it anew instead.")
    added = {name for field in _LINKS for name in getattr(new, field)} - links_of(old)
    added |= {*new.relations.get("contradicts", ()), *new.relations.get("conflicts_with", ())} - links_of(old)
    targets = index.by_id(added)
    for name in sorted(added):
        if name not in targets or (targets[name].context or "team") != (old.context or "team"):
            raise InvalidInput(f"there is no note {name!r} in this note's context to link to")


def require_one_context(index: Index, verdicts: Sequence[Verdict], turns: Collection[str]) -> None:
    """Merging a private lesson with the team's would put its words, or its id, before the team."""
    for verdict in verdicts:
        names = [name for name in (verdict.id, verdict.same_as, verdict.replaces) if name]
        contexts = {note.context or "team" for note in index.by_id(names).values()}
        if len(contexts | {"team" for name in names if name in turns}) > 1:
            raise InvalidInput(f"the verdict on {verdict.id} links notes of different contexts")

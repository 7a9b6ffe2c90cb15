"""Which notes may be given unasked, and each with its evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from reflect.index.passages import turn_key
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.index.view import Newest, View
from reflect.inject.block import Item
from reflect.inject.wording import item_for
from reflect.model.note import Note

NOTE_KINDS = ("pattern", "correction", "memory", "skill", "knowledge")
"""Not discoveries or tasks, which can hold a tool's output."""
_MOST_LESSONS = 1000


@dataclass(frozen=True)
class Found:
    """A note, and the knowledge base that holds it."""

    note: Note
    source: Source

    @property
    def evidence(self) -> list[Note]:
        """The corrections behind a pattern."""
        behind = self.source.index.by_id(self.note.standing.evidence) if self.note.kind == "pattern" else {}
        return [each for each in behind.values() if each.kind == "correction" and each.usable]

    def item(self, reasons: Mapping[str, float], passage: str = "") -> Item:
        """`passage` stands in for the text of a long note."""
        behind = (self.note, *self.evidence)
        turns = (turn_key(each.source.get("session"), each.source.get("line")) for each in behind if each.source)
        covers = (*(each.id for each in behind), *turns)
        return item_for(self.note, self.source.origin, passage)._replace(reasons=reasons, covers=covers)


def unasked_scope(projects: Sequence[str], session: str, agent: str) -> Scope:
    """What this session may be given: its project's notes, and no other agent's."""
    contexts = ("", "personal", "team", *([f"agent:{agent}"] if agent else []))
    return Scope(tuple(projects), NOTE_KINDS, contexts=contexts, unasked=True, except_session=session or None)


def view_of(source: Source, scope: Scope) -> View:
    """One knowledge base as it stands today, without vectors."""
    return View(source, source.index.catalogue, source.index.keywords, scope)


def may_be_given(found: Found) -> bool:
    """A skill only once the person has accepted it, and a correction only as the pattern that it backs.

    That pattern may be held back or in a conflict, and then its corrections must not speak for it.
    """
    note = found.note
    if note.kind == "correction":
        is_cited = any(each.kind == "pattern" for each in found.source.index.notes_citing(note.id))
        return note.usable and not note.supports and not is_cited
    return note.usable and (note.kind != "skill" or note.accepted)


def newest(
    sources: Sequence[Source],
    scope: Scope,
    group: Newest,
    limit: int = _MOST_LESSONS,
    *,
    ids: Iterable[str] | None = None,
    learned_since: int | None = None,
) -> list[Found]:
    """Up to `limit` from each knowledge base."""
    found = [
        Found(note, source)
        for source in sources
        for note in view_of(source, scope).newest(group, limit, ids=ids, learned_since=learned_since)
    ]
    return list(filter(may_be_given, found))

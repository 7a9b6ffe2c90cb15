"""Which notes may be given unasked, and each as an item."""

from collections.abc import Iterable, Sequence

from reflect.index.passages import turn_key
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.index.view import View
from reflect.inject.block import Item, label, wording
from reflect.model.note import Note

KINDS = ("pattern", "correction", "memory", "skill", "knowledge", "episode")
"""Not discoveries or tasks, which can hold a tool's output."""


def unasked_scope(projects: Sequence[str], session: str, agent: str) -> Scope:
    """What this session may be given: its project's notes, and no other agent's."""
    contexts = ("", "personal", "team", *([f"agent:{agent}"] if agent else []))
    return Scope(tuple(projects), KINDS, contexts=contexts, unasked=True, except_session=session or None)


def view_of(source: Source, scope: Scope) -> View:
    """One knowledge base as it stands today, without vectors."""
    return View(source, source.index.catalogue, source.index.keywords, scope)


def may_be_given(note: Note) -> bool:
    """A skill is given only once the person has accepted it."""
    return note.usable and (note.kind != "skill" or note.accepted)


def item_for(note: Note, source: Source, reasons: dict[str, float], passage: str = "") -> Item:
    """`reasons` add up to its score. `passage` stands in for the text of a long note."""
    evidence = _newest_first(source.index.by_id(note.standing.evidence).values()) if note.kind == "pattern" else []
    evidence = [each for each in evidence if each.kind == "correction" and each.usable]
    at = evidence[0].when if evidence and not note.accepted else note.when
    turns = (turn_key(each.source.get("session"), each.source.get("line")) for each in (note, *evidence) if each.source)
    text = f"({label(note, source.origin, at)}) {wording(note, evidence, passage)}"
    covers = (note.id, *(each.id for each in evidence), *turns)
    return Item(note.id, text, at, source.origin, sum(reasons.values()), reasons, covers)


def _newest_first(notes: Iterable[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (-note.when.timestamp() if note.when else 0, note.id))

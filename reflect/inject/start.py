"""What a session starts with: the important notes, then the top three for this project and branch."""

import contextlib
import math
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from reflect.errors import Unavailable
from reflect.index.scope import Scope
from reflect.index.source import Source
from reflect.index.view import Newest, View
from reflect.inject.block import Block, Item
from reflect.inject.notes import item_for, may_be_given, view_of
from reflect.model.note import Note
from reflect.state.activity import Activity

TOP = 3
_IMPORTANT_BYTES = 6000
"""Hosts cut what passes 9,000 bytes, and a prompt's block may follow in the same answer."""
_CONSIDERED = 40
_NEW_DAYS = 7


def add_important(block: Block, sources: Sequence[Source], scope: Scope) -> None:
    """Even over the budget, for as long as a host would pass them on whole."""
    room = _IMPORTANT_BYTES
    for source in sources:
        for note in _notes(view_of(source, scope), Newest.IMPORTANT, limit=500):
            item = item_for(note, source, {"important": 1.0})
            if (size := len(item.line.encode())) > room:
                block.dropped[note.id] = "important, but more than a host takes"
            elif all(item.line != other.line for other in block.items):
                room -= size
                block.add(item, regardless=True)


def add_top(block: Block, sources: Sequence[Source], scope: Scope, branch: str | None, now: datetime) -> None:
    """A lesson of the last days gets a place whatever its rank: it has had no time to prove itself."""
    found = [(note, item) for source in sources for note, item in _scored(source, scope, branch, now)]
    found.sort(key=lambda pair: (-pair[1].score, -_seconds(pair[1]), pair[1].id))
    lessons = [item for note, item in found if note.kind != "memory"]
    new = [item for item in lessons if now.timestamp() - _seconds(item) < _NEW_DAYS * 86400]
    _fill(block, [*sorted(new, key=_seconds)[-1:], *(item for _, item in found)], ())


def add_newly_learned(
    block: Block, sources: Sequence[Source], scope: Scope, since: float, shown: Collection[str]
) -> None:
    """The lessons of other sessions that came too late for this one's start."""
    items = [
        item_for(note, source, {"new": 1.0})
        for source in sources
        for note in _lessons(view_of(source, scope), Newest.LESSONS, learned_since=int(since))
    ]
    own = f"{scope.except_session}:"
    _fill(block, [item for item in items if not any(key.startswith(own) for key in item.covers)], shown)


def _fill(block: Block, items: Sequence[Item], shown: Collection[str]) -> None:
    places = TOP
    for item in items:
        is_new = item.id not in shown and all(item.id not in other.covers for other in block.items)
        if places and is_new and block.add(item):
            places -= 1


def _scored(source: Source, scope: Scope, branch: str | None, now: datetime) -> Iterator[tuple[Note, Item]]:
    view, tiers = view_of(source, scope), {}
    with contextlib.suppress(Unavailable, OSError):  # Recording the injection meets the same failure, and reports it.
        tiers = {key: tier for key, (tier, _) in Activity(str(source.index.store.root), 0.1).tiers().items()}
    hot = [key for key, tier in tiers.items() if tier == "hot"]
    notes = [
        *_lessons(view, Newest.LESSONS),
        *_lessons(view, Newest.PROVED_LESSONS),
        *_notes(view, Newest.PROJECT_MEMORIES),
        *_notes(view, Newest.PREFERENCES),
        *_notes(view, Newest.PATTERNS_AND_MEMORIES, ids=hot),
    ]
    if len(notes) < _CONSIDERED:
        notes += _notes(view, Newest.MEMORIES)
    for note in {note.id: note for note in notes if not note.important}.values():
        branches = {each.source.get("branch") for each in (note, *source.index.by_id(note.standing.evidence).values())}
        age = max((now - (note.when or now)).days, 0)
        reasons = {
            "hot": {"hot": 3.0, "cold": -1.0}.get(tiers.get(note.id, ""), 0.0),
            "lesson": {"pattern": 1.5, "correction": 1.0}.get(note.kind, 0.75 * (note.type == "preference")),
            "project": 1.0 * bool(note.project),
            "branch": 1.0 * bool(branch and branch in branches),
            "accepted": 0.5 * note.accepted,
            "proof": 0.5 * math.log2(max(note.proof_count, 1)),
            "confidence": note.confidence,
            "recent": 0.5 ** (1 + age / 30),
        }
        yield note, item_for(note, source, {name: value for name, value in reasons.items() if value})


def _lessons(view: View, group: Newest, *, learned_since: int | None = None) -> list[Note]:
    """A correction that backs a pattern is given as that pattern."""
    notes = list(filter(may_be_given, view.newest(group, _CONSIDERED, learned_since=learned_since)))
    backed = [key for note in notes if note.kind == "correction" for key in note.supports]
    patterns = _notes(view, Newest.PATTERNS, ids=backed) if backed else []
    return [*(note for note in notes if note.kind == "pattern" or not note.supports), *patterns]


def _notes(view: View, group: Newest, *, ids: Sequence[str] | None = None, limit: int = _CONSIDERED) -> list[Note]:
    return list(filter(may_be_given, view.newest(group, limit, ids=ids)))


def _seconds(item: Item) -> float:
    return item.at.timestamp() if item.at else 0.0

"""What a session starts with: the important notes, then the top three for this project and branch."""

import contextlib
import math
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from reflect.errors import Unavailable
from reflect.index.catalogue import AMONG, among
from reflect.inject.block import Block, Item
from reflect.inject.notes import item_for, may_be_given, view_of
from reflect.model.note import Note
from reflect.recall.request import Scope
from reflect.recall.source import Source
from reflect.recall.view import View
from reflect.state.activity import Activity

TOP = 3
_IMPORTANT_BYTES = 6000
"""Hosts cut what passes 9,000 bytes, and a prompt's block may follow in the same answer."""
_CONSIDERED = 40
_LESSONS = "n.kind IN ('pattern', 'correction')"
_NEW_DAYS = 7


def add_important(block: Block, sources: Sequence[Source], scope: Scope) -> None:
    """Even over the budget, for as long as a host would pass them on whole."""
    room = _IMPORTANT_BYTES
    for source in sources:
        for note in _notes(view_of(source, scope), "n.important AND n.kind != 'episode'", limit=500):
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
        for note in _lessons(view_of(source, scope), "n.learned >= ?", int(since))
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
    hot = among(key for key, tier in tiers.items() if tier == "hot")
    notes = [
        *_lessons(view, "1"),
        *_lessons(view, "json_extract(n.standing, '$.proof_count') > 1"),
        *_notes(view, "n.kind = 'memory' AND n.project NOT NULL"),
        *_notes(view, "n.kind = 'memory' AND n.type = 'preference'"),
        *_notes(view, f"n.kind IN ('pattern', 'memory') AND n.id {AMONG}", hot),
    ]
    if len(notes) < _CONSIDERED:
        notes += _notes(view, "n.kind = 'memory'")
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


def _lessons(view: View, where: str, *values: object) -> list[Note]:
    """A correction that backs a pattern is given as that pattern."""
    notes = _notes(view, f"{_LESSONS} AND {where}", *values)
    backed = [key for note in notes if note.kind == "correction" for key in note.supports]
    patterns = _notes(view, f"n.kind = 'pattern' AND n.id {AMONG}", among(backed)) if backed else []
    return [*(note for note in notes if note.kind == "pattern" or not note.supports), *patterns]


def _notes(view: View, where: str, *values: object, limit: int = _CONSIDERED) -> list[Note]:
    """Newest first."""
    candidates = view.select(f"p.ordinal = 0 AND {where}", *values, tail=f"ORDER BY p.at DESC, n.id LIMIT {limit}")
    notes = view.notes(candidate.note for candidate in candidates)
    return [
        notes[candidate.note]
        for candidate in candidates
        if candidate.note in notes and may_be_given(notes[candidate.note])
    ]


def _seconds(item: Item) -> float:
    return item.at.timestamp() if item.at else 0.0

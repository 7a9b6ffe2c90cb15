"""Why a note is believed: its evidence, what derives from it, its history and its use."""

from collections import Counter
from typing import Any

from reflect.index.index import Index
from reflect.model.confidence import confidence
from reflect.model.dates import format_time
from reflect.model.lifecycle import baselines
from reflect.model.note import Note
from reflect.state.activity import Activity
from reflect.store import clock
from reflect.store.git import history

_USES = ("recalled", "shown", "watched", "warned", "blocked")
_LEVELS = 20


def why(index: Index, name: str, activity: Activity) -> dict[str, Any]:
    """As `reflect why --json` shows it. `name` is whatever `Index.get` takes."""
    note, store = index.get(name), index.store
    linking = index.notes_citing(note.id)
    parts = confidence(note, clock.now(), store.settings.half_life.as_mapping())
    events = activity.events(_USES, note=note.id)
    return {
        "note": note.to_json(),
        "id": note.id,
        "status": note.status,
        "in_use": note.usable,
        "proof_count": note.proof_count,
        "confidence": {
            "total": round(parts.total, 3),
            **{key: round(part, 3) for key, part in parts._asdict().items()},
        },
        "evidence": _evidence(index, note, linking, {note.id}, _LEVELS),
        "derived": _derived(index, note, {note.id}, _LEVELS),
        "supersedes": [_brief(other) for other in index.by_id(note.supersedes).values()],
        "superseded_by": [_brief(other) for other in linking if note.id in other.supersedes],
        "ledger": [entry.to_json() for entry in index.entries(about=note.id)],
        "history": [commit.to_json() for commit in history.commits(store.root, note.path, 50)],
        "use": {
            **dict.fromkeys(_USES, 0),
            **Counter(event.kind for event in events),
            "tokens": sum(event.tokens for event in events),
            "last": format_time(events[-1].at) if events and events[-1].at else None,
            "traces": list(dict.fromkeys(event.trace for event in reversed(events) if event.trace))[:10],
        },
    }


def _brief(note: Note) -> dict[str, Any]:
    keys = ("id", "kind", "title", "path", "status", "occurred_at", "learned_at", "source")
    return {key: value for key, value in note.to_json().items() if key in keys}


def _evidence(index: Index, note: Note, linking: list[Note], seen: set[str], levels: int) -> list[dict[str, Any]]:
    """Each piece with what became of it, and the evidence behind that in turn."""
    if not levels:
        return []
    counted = baselines(index.entries("derive", about=note.id) + index.entries("undo")).get(note.id, {})
    ids = {*counted, *note.derived_from, *(other.id for other in linking if note.id in other.supports)} - seen
    found, pieces = index.by_id(ids), []
    for source_id in ids:
        piece: dict[str, Any] = {"id": source_id, "holds": source_id in note.standing.evidence}
        if source := found.get(source_id):
            behind = index.notes_citing(source_id) if source.standing.derived else []
            deeper = _evidence(index, source, behind, seen | ids, levels - 1)
            piece |= {**_brief(source), "quote": source.quote, "evidence": deeper}
        if not piece["holds"]:
            piece["fate"] = note.standing.lost.get(source_id) or (source.status if source else "deleted")
        pieces.append(piece)
    return sorted(pieces, key=lambda piece: (piece.get("occurred_at", ""), piece["id"]))


def _derived(index: Index, note: Note, seen: set[str], levels: int) -> list[dict[str, Any]]:
    """What it supports or was built into, and what derives from those in turn."""
    if not levels:
        return []
    built = [other for other in index.notes_citing(note.id) if note.id in other.derived_from]
    found = {other.id: other for other in (*index.by_id(note.supports).values(), *built) if other.id not in seen}
    return [
        {**_brief(other), "derived": _derived(index, other, seen | found.keys(), levels - 1)}
        for other in found.values()
    ]

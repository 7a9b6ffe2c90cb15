"""What happened in each agent session: what was injected and why, what the guards did, and what it taught."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from reflect.errors import NotFound
from reflect.guard.sentence import describe
from reflect.index.catalogue import AMONG, among
from reflect.index.index import Index
from reflect.model.dates import format_time
from reflect.model.note import Note
from reflect.state.activity import Activity, Event
from reflect.state.turn_log import TurnLog
from reflect.text.strings import one_line

KINDS = ("shown", "recalled", "watched", "warned", "blocked")
_COUNTS = (*KINDS, "tokens")
_STEPS = (*KINDS, "passed")
_MARKUP = re.compile(r"^(#+ .*|> ?)", re.MULTILINE)


class SessionActivity(Activity):
    """The events, added up by session."""

    def latest(self) -> dict[str, float]:
        return dict(self._read("SELECT session, max(at) FROM events WHERE session != '' GROUP BY session"))

    def stamp(self) -> int:
        """Grows with each event of a session. A search from the page belongs to none."""
        rows = self._read("SELECT rowid FROM events WHERE session != '' ORDER BY rowid DESC LIMIT 1")
        return int(rows[0][0]) if rows else 0


def sessions(activity: SessionActivity, log: TurnLog, limit: int, offset: int = 0) -> dict[str, Any]:
    """Latest first: those that a hook saw, and those known only from a transcript."""
    latest = dict(log.database.execute("SELECT session, coalesce(max(at), 0) FROM said GROUP BY session"))
    for name, at in activity.latest().items():
        latest[name] = max(at, latest.get(name, 0))
    names = sorted(latest, key=lambda name: (-latest[name], name))[offset : offset + limit]
    spoken = _spoken(log, names)
    rows = [_summary(name, activity.events(_STEPS, session=name), spoken[name], activity) for name in names]
    return {"sessions": rows, "total": len(latest)}


def session(name: str, activity: Activity, log: TurnLog, indexes: Sequence[Index]) -> dict[str, Any]:
    """`indexes` are the knowledge bases that its notes may have come from, the own one first."""
    events, spoken = activity.events(_STEPS, session=name), _spoken(log, [name])[name]
    taught = indexes[0].notes_from_session(name)
    if not (events or spoken or taught):
        raise NotFound(f"there is no session {name!r}", "Sessions are known only on the machine where they ran.")
    steps = _steps(events, activity)
    ids = {event.note for event in events} | {key for step in steps for key in (step["trace"] or {}).get("dropped", ())}
    notes = {key: note for index in reversed(indexes) for key, note in index.by_id(ids).items()}
    return {
        **_summary(name, events, spoken, activity),
        "steps": steps,
        "notes": {key: card(note) for key, note in notes.items()},
        "taught": [card(note) for note in taught],
    }


def sessions_of(events: Sequence[Event], limit: int = 10) -> list[dict[str, Any]]:
    """The latest sessions among one note's events."""
    grouped: dict[str, list[Event]] = defaultdict(list)
    for event in reversed(events):
        if event.session:
            grouped[event.session].append(event)
    return [
        {"id": name, "host": own[0].host, "at": own[0].at and format_time(own[0].at), **_counts(own)}
        for name, own in list(grouped.items())[:limit]
    ]


def card(note: Note) -> dict[str, Any]:
    """As much of a note as a list shows."""
    keys = ("id", "kind", "type", "title", "status", "project", "occurred_at", "learned_at", "accepted", "guard")
    fields = note.to_json()
    words = note.quote if note.kind == "correction" else _MARKUP.sub("", note.body[:2000])
    excerpt = one_line(words.strip().removeprefix(note.title) if note.kind == "episode" else words, 240)
    computed = {"proof_count": note.proof_count, "excerpt": excerpt, "catches": note.guard and describe(note.guard)}
    return {key: fields.get(key) for key in keys} | computed


def _spoken(log: TurnLog, names: Sequence[str]) -> dict[str, list[tuple[Any, ...]]]:
    """The time, project, host and words of each of the person's turns."""
    query = f"""SELECT session, at, project, json_extract(said, '$.host'), substr(json_extract(said, '$.text'), 1, 300)
                FROM said WHERE session {AMONG} ORDER BY at, json_extract(said, '$.line')"""
    found: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for name, *turn in log.database.execute(query, (among(names),)):
        found[name].append(tuple(turn))
    return found


def _summary(
    name: str, events: Sequence[Event], spoken: Sequence[tuple[Any, ...]], activity: Activity
) -> dict[str, Any]:
    times = [event.at for event in events if event.at] + [datetime.fromtimestamp(at, UTC) for at, *_ in spoken if at]
    _, project, host, opening = spoken[0] if spoken else (None, None, None, "")
    traces = (activity.trace(key) or {} for key in dict.fromkeys(event.trace for event in events if event.trace))
    return {
        "id": name,
        "title": one_line(opening or next((trace["query"] for trace in traces if trace.get("query")), ""), 120),
        "host": next((event.host for event in events if event.host), host),
        "project": next((event.project for event in events if event.project), project),
        "started": format_time(min(times)) if times else None,
        "at": format_time(max(times)) if times else None,
        "turns": len(spoken),
        **_counts(events),
    }


def _counts(events: Sequence[Event]) -> dict[str, int]:
    counts = dict.fromkeys(_COUNTS, 0)
    for event in events:
        if event.kind in KINDS:
            counts[event.kind] += 1
        counts["tokens"] += event.tokens
    return counts


def _steps(events: Sequence[Event], activity: Activity) -> list[dict[str, Any]]:
    """One for each answer of a hook, recall and verdict of a guard. An old step may have outlived its trace."""
    steps: dict[object, dict[str, Any]] = {}
    for place, event in enumerate(events):
        if (key := event.trace or place) not in steps:
            trace = activity.trace(event.trace) if event.trace else None
            at = event.at and format_time(event.at)
            steps[key] = {"kind": event.kind, "at": at, "detail": event.detail, "trace": trace, "notes": []}
        if event.note:
            steps[key]["notes"].append({"id": event.note, "tokens": event.tokens})
    return list(steps.values())

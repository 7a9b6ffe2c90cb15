"""When each note was used: on this machine, and on the others according to their weekly summaries."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from reflect.index.index import Index
from reflect.model.dates import format_time
from reflect.state.activity import Activity
from reflect.store import clock
from reflect.store.change import Change

USES = ("recalled", "shown", "watched", "warned", "blocked")
_WEEK = timedelta(days=7)


def _local_uses(index: Index, since: datetime | None = None) -> dict[str, list[datetime]]:
    found, now = defaultdict(list), clock.now()
    for event in Activity(str(index.store.root)).events(USES, since=since):
        if event.at and event.at <= now:
            found[event.note].append(event.at)
    return dict(found)


def all_uses(index: Index) -> dict[str, list[datetime]]:
    """By note: every use on this machine, and the last of each week on the others."""
    found = defaultdict(list, _local_uses(index))
    for entry in index.entries("use"):
        last_used = entry.detail.get("notes")
        if not isinstance(last_used, dict):
            continue
        for note_id, day in last_used.items():
            if moment := _moment(day):
                found[note_id].append(moment)
    return dict(found)


def summarise(index: Index, change: Change, among: Collection[str]) -> int:
    """Once a week, adds the last day on which each of these notes was used here. Returns how many that was."""
    writer = index.store.writer
    own = [_moment(entry.at) for entry in index.entries("use") if entry.detail.get("writer") == writer]
    last = max((moment for moment in own if moment and moment <= change.at), default=None)
    if last and change.at - last < _WEEK:
        return 0
    used = {note: format_time(max(moments))[:10] for note, moments in _local_uses(index, last).items() if note in among}
    pinned = (note for note, (_, is_pinned) in Activity(str(index.store.root)).tiers().items() if is_pinned)
    used |= {note: format_time(change.at)[:10] for note in pinned if note in among}  # Or another machine expires it.
    if used:
        change.record("use", f"{change.at:%G-W%V}", writer=writer, notes=dict(sorted(used.items())))
    return len(used)


def _moment(written: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(written))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)

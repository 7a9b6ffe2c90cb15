"""Repeated corrections per hundred turns, by week."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from reflect.reports.stats.outcomes import Lesson
from reflect.state.turn_log import TurnLog

ENOUGH_TURNS = 50


def weekly(taught: Sequence[Lesson], log: TurnLog, weeks: int) -> list[dict[str, Any]]:
    """The last `weeks` weeks up to the latest turn that was read, oldest first. A week starts on Monday, in UTC."""
    spoken = log.database.execute("SELECT session, at FROM said WHERE at NOT NULL").fetchall()
    turns = Counter(_monday(datetime.fromtimestamp(at, UTC)) for _, at in spoken)
    if not turns:
        return []
    # A teammate's repeats are left out, since their turns are not counted here either.
    sessions = {session for session, _ in spoken}
    # Where the person wrote the pattern, that was the first statement, and every correction repeats it.
    again = {note.id: note for each in taught for note in (each.said[1:] if each.founding else each.said)}
    repeats = Counter(_monday(n.when) for n in again.values() if n.when and str(n.source.get("session")) in sessions)
    span = min(weeks, (max(turns) - min(turns)).days // 7 + 1)
    return [
        {
            "week": monday.isoformat(),
            "turns": turns[monday],
            "repeated": repeats[monday],
            "per_hundred": round(100 * repeats[monday] / turns[monday], 1) if turns[monday] else None,
            "too_few": turns[monday] < ENOUGH_TURNS,
        }
        for monday in (max(turns) - timedelta(weeks=back) for back in reversed(range(span)))
    ]


def _monday(moment: datetime) -> date:
    day = moment.astimezone(UTC).date()
    return day - timedelta(days=day.weekday())

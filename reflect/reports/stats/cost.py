"""What `reflect` has cost in tokens, day by day."""

from collections import Counter, defaultdict
from datetime import date, datetime, timedelta
from typing import Any

from reflect.state.activity import Activity

_COLUMNS = {"shown": "injected", "warned": "guards", "blocked": "guards", "spent": "judging"}


def token_cost(activity: Activity, now: datetime, days: int = 30) -> dict[str, Any]:
    """The last `days` days on this machine's calendar, today last. `per_session` leaves out what judging cost."""
    dates = [now.astimezone().date() - timedelta(days=back) for back in reversed(range(days))]
    tokens: dict[date, Counter[str]] = defaultdict(Counter)
    by_session = Counter[str]()
    for event in activity.events(tuple(_COLUMNS), since=now - timedelta(days=days + 1)):
        if event.at and dates[0] <= (day := event.at.astimezone().date()) <= dates[-1]:
            tokens[day][_COLUMNS[event.kind]] += event.tokens
            if event.session and event.kind != "spent":
                by_session[event.session] += event.tokens
    columns = dict.fromkeys(_COLUMNS.values())
    return {
        "days": [{"day": day.isoformat(), **{name: tokens[day][name] for name in columns}} for day in dates],
        "total": {name: sum(tokens[day][name] for day in dates) for name in columns},
        "sessions": len(by_session),
        "per_session": round(by_session.total() / len(by_session)) if by_session else None,
    }

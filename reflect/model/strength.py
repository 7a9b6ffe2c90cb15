"""How use strengthens a note, which tier that earns it, and which notes have faded away."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta

from reflect.model.confidence import HALF_LIFE_DAYS, half_life, last_confirmed
from reflect.model.note import Note

TIERS = ("hot", "warm", "cold")
EXPIRES_BELOW = 0.05
_SPACING_GAIN = 2.0
_HOT_WINDOW, _HOT_DAYS = timedelta(days=14), 3
_WARM_WINDOW = timedelta(days=30)
_NEVER_HOT = ("episode", "knowledge", "task", "discovery")


def strength(
    note: Note, uses: Iterable[datetime], now: datetime, half_lives: Mapping[str, float] = HALF_LIFE_DAYS
) -> float:
    """Freshness with use counted. A use restarts the clock, and lengthens the half-life by how much had faded.

    So ten uses in an hour are worth about one, and a use after a long gap up to triples the half-life.
    """
    days, since = half_life(note, half_lives), note.learned_at or note.when
    if not days or since is None:
        return 1.0
    for moment in sorted([*uses, last_confirmed(note) or since]):
        if since < moment <= now:
            days *= 1 + _SPACING_GAIN * (1 - _left(moment - since, days))
            since = moment
    return _left(now - since, days)


def _left(age: timedelta, days: float) -> float:
    return float(2 ** (-max(age.total_seconds(), 0) / 86400 / days))


def earned_tier(note: Note, current: str, resting: str, uses: Collection[datetime], now: datetime) -> str:
    """`resting` is where the note stands without use. It takes three days of use to get hot, and one to stay so."""
    days = {moment.date() for moment in uses if timedelta() <= now - moment <= _HOT_WINDOW}
    if note.usable and note.kind not in _NEVER_HOT and len(days) >= (1 if current == "hot" else _HOT_DAYS):
        return "hot"
    return "warm" if any(timedelta() <= now - moment <= _WARM_WINDOW for moment in uses) else resting


def uncited(weak: Collection[str], citations: Mapping[str, Collection[str]]) -> set[str]:
    """The weak notes that no staying note cites. A lesson and its evidence cite each other, and so go together."""
    going = set(weak)
    staying = [note_id for note_id in citations if note_id not in going]
    while staying:
        saved = going.intersection(citations.get(staying.pop(), ()))
        going -= saved
        staying += saved
    return going

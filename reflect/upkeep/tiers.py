"""Moves notes between hot, warm and cold. Tiers are local state: no file changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from reflect.errors import InvalidInput
from reflect.index.index import Index
from reflect.model.confidence import freshness
from reflect.model.dates import format_time
from reflect.model.note import Note
from reflect.model.strength import TIERS, earned_tier, strength
from reflect.recall.selection import default_tier
from reflect.state.activity import Activity, Event
from reflect.store import clock
from reflect.upkeep.use import USES, all_uses

_PINNED = ", pinned"


@dataclass(frozen=True)
class Move:
    """A note's change of tier."""

    id: str
    at: str
    before: str
    after: str
    pinned: bool = False

    def describe(self) -> str:
        """The form in which it is logged and shown: `warm → hot, pinned`."""
        return f"{self.before} → {self.after}{_PINNED if self.pinned else ''}"


@dataclass(frozen=True)
class Placed:
    """Where a note stands on this machine."""

    id: str
    title: str
    tier: str
    pinned: bool
    freshness: float
    strength: float
    days_used: int


def placed(index: Index, notes: Sequence[Note]) -> list[Placed]:
    """The tier, freshness and strength of each of these notes, now."""
    now, half_lives = clock.now(), index.store.settings.half_life.as_mapping()
    tiers, uses = Activity(str(index.store.root)).tiers(), all_uses(index)
    return [
        Placed(
            note.id,
            note.title,
            *tiers.get(note.id, (default_tier(note, now), False)),
            round(freshness(note, now, half_lives), 4),
            round(strength(note, uses.get(note.id, ()), now, half_lives), 4),
            len({moment.date() for moment in uses.get(note.id, ())}),
        )
        for note in notes
    ]


def follow_use(index: Index, *, dry_run: bool) -> list[Move]:
    """Moves each note that is not pinned to the tier that its recent use has earned."""
    activity, now = Activity(str(index.store.root)), clock.now()
    if not dry_run:
        _take_back_premature(activity)
    tiers, uses = activity.tiers(), _recent_uses(activity)
    settled = [
        note_id for note_id, (tier, pinned) in tiers.items() if pinned or (tier == "cold" and note_id not in uses)
    ]
    moves = []
    for note in index.catalogue.episodes_and({*tiers, *uses}, without=settled):
        first = "cold" if note.kind == "knowledge" else "warm"
        before = tiers[note.id][0] if note.id in tiers else first
        moments = [event.at for event in uses.get(note.id, ()) if event.at]
        if (after := earned_tier(note, before, default_tier(note, now), moments, now)) != before:
            moves.append(Move(note.id, format_time(now), before, after))
    if not dry_run:
        _save(activity, moves)
    return moves


def pin(index: Index, note: Note, tier: str | None, *, dry_run: bool) -> Move:
    """Holds a note in a tier. None lets use decide again."""
    check_tier(tier)
    if tier == "hot" and not note.usable:
        raise InvalidInput(f"{note.id} is {note.status}, so it cannot be offered at the start of a session")
    activity, now = Activity(str(index.store.root)), clock.now()
    resting = default_tier(note, now)
    moments = [event.at for event in _recent_uses(activity).get(note.id, ()) if event.at]
    before = activity.tiers([note.id]).get(note.id, (resting, False))[0]
    after = tier or earned_tier(note, resting, resting, moments, now)
    move = Move(note.id, format_time(now), before, after, pinned=tier is not None)
    if not dry_run:
        _save(activity, [move])
    return move


def logged_moves(root: str, note_id: str | None) -> list[Move]:
    """This machine's moves of one note, or of all, oldest first."""
    moves = []
    for event in Activity(root).events(["moved"], note=note_id):
        before, _, after = event.detail.removesuffix(_PINNED).partition(" → ")
        at = format_time(event.at) if event.at else ""
        moves.append(Move(event.note, at, before, after, pinned=event.detail.endswith(_PINNED)))
    return moves


def check_tier(tier: str | None) -> None:
    """Raises `InvalidInput` for a name that is no tier."""
    if tier not in (None, *TIERS):
        raise InvalidInput(f"{tier!r} is not a tier", f"The tiers are {', '.join(TIERS)}.")


def _take_back_premature(activity: Activity) -> None:
    """Moves that are dated in the future were made by a wrong clock. A pin is the person's, whenever it was set."""
    soon = clock.now() + clock.SKEW
    if premature := activity.events(["moved"], since=soon):
        pinned = {note for note, (_, is_pinned) in activity.tiers().items() if is_pinned}
        earlier = {event.note: event.detail.partition(" → ")[0] for event in reversed(premature)}
        activity.set_tiers({note: (tier, False) for note, tier in earlier.items() if note not in pinned})
        activity.delete("moved", since=soon)


def _recent_uses(activity: Activity) -> dict[str, list[Event]]:
    """The last month's uses, without session starts: being hot must not be what keeps a note hot."""
    found: dict[str, list[Event]] = {}
    for event in activity.events(USES, since=clock.now() - timedelta(days=30)):
        if (event.kind, event.detail) != ("shown", "start"):
            found.setdefault(event.note, []).append(event)
    return found


def _save(activity: Activity, moves: Sequence[Move]) -> None:
    if moves:
        activity.set_tiers({move.id: (move.after, move.pinned) for move in moves})
        activity.record(Event("moved", move.id, detail=move.describe()) for move in moves)

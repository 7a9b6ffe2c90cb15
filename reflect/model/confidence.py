"""How far to trust a note, and how fresh it is. Both are computed on reading and never written to a file."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from reflect.model.note import Note

HALF_LIFE_DAYS: Mapping[str, float] = {
    "event": 30,
    "procedure": 30,
    "preference": 90,
    "fact": 180,
    "relation": 180,
    "observation": 180,
    "entity": 365,
    "episode": 7,
    "task": 3,
}
TYPE_OF_KIND = {"correction": "preference", "pattern": "preference", "skill": "procedure", "discovery": "event"}
_TYPE_PRIOR = {"preference": 0.9, "fact": 0.8, "entity": 0.8, "procedure": 0.8, "relation": 0.7, "event": 0.7}
_SOURCE = {"person": 1.0, "reflect": 0.7, "agent": 0.5}


class Confidence(NamedTuple):
    """Each part runs from 0 to 1."""

    source: float
    recency: float
    evidence: float
    type_prior: float

    @property
    def total(self) -> float:
        return min(1.0, 0.45 * self.source + 0.20 * self.recency + 0.25 * self.evidence + 0.10 * self.type_prior)


def decay_class(note: Note) -> str:
    """The key of the note's default half-life."""
    return note.kind if note.kind in ("episode", "task") else note.type or TYPE_OF_KIND.get(note.kind, "fact")


def half_life(note: Note, half_lives: Mapping[str, float] = HALF_LIFE_DAYS) -> float:
    """In days: the note's own, else that of its type. 0 never decays."""
    return half_lives[decay_class(note)] if note.half_life_days is None else note.half_life_days


def last_confirmed(note: Note) -> datetime | None:
    """The later of the note's own date and that of its newest evidence."""
    proved = datetime.fromisoformat(note.standing.last_proved) if note.standing.last_proved else None
    return max(filter(None, (note.when, proved)), default=None)


def freshness(note: Note, now: datetime, half_lives: Mapping[str, float] = HALF_LIFE_DAYS) -> float:
    """`2^(-age / half-life)`, with the age counted from the note's newest evidence."""
    days, since = half_life(note, half_lives), last_confirmed(note)
    if not days or since is None:
        return 1.0
    return float(2 ** (-max((now - since).total_seconds(), 0) / 86400 / days))


def confidence(note: Note, now: datetime, half_lives: Mapping[str, float] = HALF_LIFE_DAYS) -> Confidence:
    """From who wrote the note, how fresh it is, its evidence and its type."""
    # A note that was derived has only its evidence; any other is one piece of evidence itself.
    said_itself = note.by == "person" or (note.kind == "memory" and not note.derived_from)
    proofs = note.proof_count + (said_itself or not note.standing.derived)
    return Confidence(
        source=1.0 if note.accepted else _SOURCE[note.by],
        recency=freshness(note, now, half_lives),
        evidence=(1 - 0.5**proofs) * proofs / (proofs + 2 * note.standing.contradictions) if proofs else 0.0,
        type_prior=_TYPE_PRIOR.get(decay_class(note), 0.6),
    )

"""One guard's trial against past sessions, and its results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from reflect.guard.sentence import describe, sentence
from reflect.model.dates import format_time
from reflect.model.guard import Guard
from reflect.text.strings import count

Place = tuple[str, int]
"""A session, and a line of its transcript."""

_ENOUGH_MATCHES = 8
_FEW_OBJECTIONS = 0.1
_MOST_OCCASIONS = 0.7


@dataclass(frozen=True, eq=False)
class Occasion:
    """A past call, or the end of a turn."""

    source: dict[str, Any]
    """Its `host`, `session`, `file` and `line`."""
    at: datetime | None
    outcome: str | None

    @property
    def ran(self) -> bool:
        """Neither the person nor a hook stopped it."""
        return self.outcome not in ("refused", "blocked")

    def follows(self, moment: datetime | None, place: Place | None) -> bool | None:
        """Whether it came after something that was said, or None if that cannot be told."""
        if place and place[0] == self.source["session"]:
            return bool(self.source["line"] > place[1])
        return self.at > moment if self.at and moment else None


@dataclass(frozen=True, eq=False)
class Match(Occasion):
    """An occasion on which the guard would have fired."""

    matched: str
    objection: str | None
    """What the person said to it. Empty if they refused it without a word, and None if they let it be."""
    asked_for: bool = False
    """The person's own prompt named the very thing."""


_Some = TypeVar("_Some", bound=Occasion)


@dataclass
class Replay:
    """One guard's trial. `reflect.guard.replay.running.run` fills in the results."""

    id: str
    guard: Guard
    project: str | None = None
    """None tries it in every project."""
    taught: datetime | None = None
    said_at: Sequence[Place] = ()
    """Wherever the person gave the lesson."""
    taught_at: Place | None = None
    since: datetime | None = None
    """Earlier calls, and undated ones, are not tried."""
    matches: list[Match] = field(default_factory=list)
    kept: list[Occasion] = field(default_factory=list)
    """Where it applied and would not have fired."""
    lapses: list[Occasion] = field(default_factory=list)
    """The turns that ended with the same thing missing as at an earlier match. Only a guard that blocks fires again."""
    calls: int = 0
    sessions: int = 0
    other_projects: int = 0
    """The calls that were left out, for being another project's."""
    problems: list[str] = field(default_factory=list)

    @property
    def applied(self) -> int:
        """How often the guard had a say: every commit, for one about commits to `main`."""
        return len(self.kept) + len(self.matches) + len(self.lapses)

    @property
    def objected(self) -> int:
        """How many of the matches the person objected to."""
        return sum(match.objection is not None for match in self.matches)

    @property
    def refutation(self) -> str | None:
        """Why these results speak against the guard, if they do. What was let be before the lesson does not."""
        guard, matches = self.guard, self.since_the_lesson(self.matches)
        if (asked := sum(match.asked_for for match in matches)) > max(self.objected, 1):
            return f"you have since asked for {asked} such calls yourself"
        if len(matches) < _ENOUGH_MATCHES:
            return None
        objected = sum(match.objection is not None for match in matches)
        if guard.commands and not guard.has_conditions and objected < _FEW_OBJECTIONS * len(matches):
            return "you have since let nearly all such calls be"
        broken, kept = len(matches) + len(self.since_the_lesson(self.lapses)), len(self.since_the_lesson(self.kept))
        if not self.objected and broken > _MOST_OCCASIONS * (broken + kept):
            return "it would fire nearly every time, and you never objected"
        return None

    def since_the_lesson(self, occasions: Sequence[_Some]) -> list[_Some]:
        """Those that are not known to have come before it."""
        return [each for each in occasions if each.follows(self.taught, self.taught_at) is not False]

    def period(self, match: Match) -> str:
        """Whether the call came `before` or `after` the lesson was first given, or is `undated`."""
        later = match.follows(self.taught, self.taught_at)
        if later is None:
            return "undated"
        return "after" if later else "before"

    def summary(self) -> str:
        """The results in a sentence or two."""
        if not self.calls:
            return "There are no past calls to try it on."
        if not self.applied:
            return f"In {count(self.sessions, 'past session')} it never applied."
        tried = f"In {count(self.sessions, 'past session')} it applied {count(self.applied, 'time')}"
        if not self.matches:
            return f"{tried}, and would have caught none."
        periods = Counter(map(self.period, self.matches))
        split = f"{periods['before']} before the lesson and {periods['after']} after"
        if periods["undated"]:
            split += f", {periods['undated']} undated"
        told = [f"{tried}, and would have caught {len(self.matches)}: {split}.", f"You objected to {self.objected}."]
        if self.lapses:
            told.append(f"Set to block, it would also have held {count(len(self.lapses), 'later turn')}.")
        if self.refutation:
            told.append(f"That speaks against this guard: {self.refutation}.")
        return " ".join(told)

    def to_json(self) -> dict[str, Any]:
        """What `reflect guard replay --json` prints."""
        rows = [
            {
                **vars(match),
                "at": match.at and format_time(match.at),
                "period": self.period(match),
                "objected": match.objection is not None,
            }
            for match in self.matches
        ]
        periods = {name: sum(row["period"] == name for row in rows) for name in ("before", "after", "undated")}
        totals = {name: getattr(self, name) for name in ("sessions", "calls", "other_projects", "applied", "objected")}
        totals |= {"lapses": len(self.lapses), "refutation": self.refutation}
        head = {"id": self.id, "guard": self.guard.to_fields(), "catches": describe(self.guard)}
        head["sentence"] = sentence(self.guard)
        return {**head, "summary": self.summary(), **totals, **periods, "matches": rows, "problems": self.problems}

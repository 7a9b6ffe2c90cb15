"""A card: one lesson, skill or guard that waits for the person, with all that they need to decide it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from reflect.guard.sentence import describe
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.review.quotes import marked_excerpt
from reflect.learn.review.verdict import Verdict
from reflect.learn.user_turns import UserTurn
from reflect.model.dates import format_time
from reflect.model.guard import Guard
from reflect.model.note import Note, digest
from reflect.text.strings import count

Kind = Literal["conflict", "lesson", "rule", "skill", "suggestion", "widening", "candidate"]
"""In the order of what is at stake."""
Action = Literal["edit", "merge", "scope", "guard"]
"""What the person can do to a card, besides accepting and rejecting it."""
ON_A_LESSON: tuple[Action, ...] = ("edit", "merge", "scope", "guard")

_LABELS: dict[Kind, str] = {
    "conflict": "conflict",
    "lesson": "in force",
    "rule": "broken rule",
    "skill": "skill",
    "suggestion": "suggestion",
    "widening": "for all projects",
    "candidate": "candidate",
}
_QUOTES = 3
_QUOTE_CHARS, _LONE_QUOTE_CHARS = 56, 160


class Said(NamedTuple):
    """One time that the person said it."""

    quote: str
    source: Mapping[str, Any]
    at: datetime | None
    turn: UserTurn | None = None
    """Where it is no correction yet. Accepting the card makes it one."""

    @classmethod
    def in_turn(cls, turn: UserTurn, quote: str) -> "Said":
        return cls(quote, {**turn.source, "file": turn.file}, turn.at, turn)

    @property
    def session(self) -> str:
        return str(self.source.get("session", ""))


@dataclass(frozen=True)
class Card:
    """Each kind is made by one function, which the `Queue` calls."""

    id: str
    """A note's id, a turn's, or one of the card's own."""
    kind: Kind
    text: str
    """The whole sentence that would be kept."""
    project: str | None
    why: str
    said: Sequence[Said] = ()
    """Oldest first."""
    note: Note | None = None
    body: str = ""
    """Markdown to read before accepting, such as a skill's steps."""
    guard: Guard | None = None
    replaces: Sequence[Note] = ()
    """What it is meant to supersede."""
    opposes: Sequence[Note] = ()
    """The lessons that it contradicts. Accepting it takes a word on those."""
    actions: Sequence[Action] = ()
    broken_in: int = 0
    """For a rule: in how many sessions."""
    accept_label: str = "Accept"
    accept: Callable[[Lessons, Verdict], None] | None = None
    """For a card that is not itself a note or a lesson to be. Rejecting such a card only keeps it from coming back."""

    @property
    def sessions(self) -> int:
        return len({said.session for said in self.said})

    @property
    def occasions(self) -> int:
        """The sessions in which it came up."""
        return max(self.sessions, self.broken_in)

    @property
    def label(self) -> str:
        return _LABELS[self.kind]

    @property
    def how_often(self) -> str:
        if self.sessions > 1:
            return f"said in {count(self.sessions, 'session')}"
        if not self.said:
            return ""
        return "said once" if len(self.said) == 1 else f"said {len(self.said)} times"

    @property
    def needs_a_look(self) -> bool:
        """Whether accepting it does more than its sentence says, so that it is never accepted among many."""
        enforces = self.guard is not None and self.guard.action != "watch"
        return bool(self.body or self.opposes or self.replaces or self.accept or enforces)

    @property
    def version(self) -> str:
        """Changes with anything that accepting it would vouch for."""
        guard = json.dumps(self.guard and self.guard.to_fields(), sort_keys=True)
        return digest(self.text, self.body, self.project or "", guard, length=8)

    def quotes(self) -> list[tuple[Said, list[str]]]:
        """The latest, from different sessions and in different words where it can, each as `marked_excerpt` cuts it."""
        chosen: list[Said] = []
        left = [said for said in reversed(self.said) if said.quote]
        while left and len(chosen) < _QUOTES:
            words, sessions = {said.quote.casefold() for said in chosen}, {said.session for said in chosen}
            chosen.append(min(left, key=lambda said: (said.quote.casefold() in words, said.session in sessions)))
            left.remove(chosen[-1])
        chosen.sort(key=self.said.index, reverse=True)
        if len(chosen) > 1:
            return [(said, marked_excerpt(said.quote, self.text, _QUOTE_CHARS)) for said in chosen]
        whole = [(said, said.turn.text if said.turn else said.quote) for said in chosen]
        return [(said, marked_excerpt(text, self.text, _LONE_QUOTE_CHARS)) for said, text in whole]

    def to_json(self) -> dict[str, Any]:
        """As `reflect review --list --json` shows it."""
        own = ("id", "kind", "text", "project", "why", "body", "accept_label")
        computed = ("label", "sessions", "how_often", "needs_a_look", "version")
        return {
            **{name: getattr(self, name) for name in (*own, *computed)},
            "note": self.note and self.note.id,
            "sources": [dict(said.source) for said in self.said if said.source],
            "quotes": [
                {"pieces": pieces, "at": said.at and format_time(said.at), "session": said.session}
                for said, pieces in self.quotes()
            ],
            "guard": self.guard and self.guard.to_fields(),
            "catches": self.guard and describe(self.guard),
            "replaces": [brief(note) for note in self.replaces],
            "opposes": [brief(note) for note in self.opposes],
            "actions": list(self.actions),
        }


def brief(note: Note) -> dict[str, str | None]:
    """Another lesson, as a card names it."""
    return {"id": note.id, "text": note.lesson, "project": note.project}

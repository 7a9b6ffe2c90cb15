"""A conversation with an agent, the same for every host."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from reflect.model.call import ToolCall

Role = Literal["user", "assistant", "tool"]
Outcome = Literal["ok", "failed", "refused", "blocked"]
"""`refused` is by the person, `blocked` by a hook."""


@dataclass(frozen=True)
class Session:
    """One run of an agent, however many files it was written to."""

    host: str
    id: str
    """A resumed session has the id of its root."""
    cwd: str | None = None
    remote: str | None = None
    """The git remote, where the host records it. It still names the project after the folder is gone."""
    headless: bool = False
    """The prompts came from a script or another agent, so they may not be a person's words."""


@dataclass(frozen=True)
class Usage:
    """Tokens of one model call. `input` leaves out what was read from the provider's cache."""

    model: str
    input: int = 0
    output: int = 0
    cached: int = 0


class Place(NamedTuple):
    """Where a message is in a transcript."""

    line: int
    at: datetime | None


@dataclass(frozen=True)
class Turn:
    """One message. A `user` turn holds only what the person typed, never the host's or our own text."""

    role: Role
    text: str
    line: int
    """1-based, in the transcript. Several turns may share a line."""
    at: datetime | None = None
    cwd: str | None = None
    branch: str | None = None
    calls: tuple[ToolCall, ...] = ()
    usage: Usage | None = None
    call_id: str | None = None
    """For a `tool` turn: the call that it answers. Beside `usage`: the model call, where a copy changes its time."""
    outcome: Outcome | None = None
    interrupted: bool = False
    """The person stopped the agent to say this."""
    refusal: bool = False
    """The person typed this while refusing a tool call."""
    guessed_time: bool = False
    """`at` is not this turn's own recorded time, but that of an earlier turn, the session's start or an import."""

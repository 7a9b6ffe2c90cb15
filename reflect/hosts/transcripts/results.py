"""What reading a transcript gives back."""

from dataclasses import dataclass, field
from typing import Any

from reflect.errors import InvalidInput
from reflect.model.problem import Problem
from reflect.model.turn import Place, Session, Turn


class UnknownFormat(InvalidInput):
    """The file is no transcript of any known host."""


@dataclass(frozen=True)
class Cursor:
    """Where reading stopped. It is stored without redaction, so it never holds the text of a message."""

    host: str = ""
    offset: int = 0
    """In bytes."""
    line: int = 1
    """The line that `offset` is on."""
    fingerprint: str = ""
    """Of the bytes before `offset`, to notice a file that was rewritten."""
    state: dict[str, Any] = field(default_factory=dict, hash=False)


@dataclass
class RepositoryClues:
    """What a transcript's bookkeeping says of the repository, which may be all that is left of a worktree."""

    pull_requests: list[str] = field(default_factory=list)
    """The addresses of those that the session worked on."""
    worktrees: dict[str, str] = field(default_factory=dict)
    """Each worktree that it entered, and the folder that it came from."""


@dataclass(frozen=True)
class Reading:
    """The new turns of each session in a file, and where to go on next time."""

    sessions: list[tuple[Session, list[Turn]]]
    """Only those with turns in this reading."""
    cursor: Cursor
    problems: list[Problem]
    restarted: bool
    """These turns replace everything read earlier from the file. Otherwise they follow it."""
    clues: RepositoryClues = field(default_factory=RepositoryClues)
    """Those in the lines of this reading."""
    left_out: dict[str, list[Place]] = field(default_factory=dict)
    """By session: the messages in the person's name that were not theirs, which an earlier reading may have kept."""

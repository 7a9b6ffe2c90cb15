"""Cuts a project's turns into the pages that a judge reads. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reflect.learn.lessons.corrections import describe_calls
from reflect.learn.user_turns import UserTurn, typed_words
from reflect.learn.written_down import gist
from reflect.model.note import digest
from reflect.text.strings import estimate_tokens, one_line

PAGE_TOKENS = 5000
NOTEBOOK_TOKENS = 2400
_TURN_CHARS = 1200
_AGENT_CHARS = 100
_WROTE_CHARS = 240
_ENTRY_CHARS = 240
# The shortest turns have nothing to explain, and a long one explains itself.
_NEEDS_CONTEXT = range(12, 250)


class NotebookEntry(NamedTuple):
    """One line of the notebook."""

    key: str
    """The id of a pattern, a memory or a candidate."""
    kind: str
    """`sure`, `maybe`, `routine` or `memory`."""
    text: str

    def line(self, number: int) -> str:
        return f"L{number} {self.kind}: {one_line(self.text, _ENTRY_CHARS)}"


@dataclass(frozen=True)
class Page:
    """Some turns of one project, and the part of the notebook that goes with them. Both are numbered from 1."""

    turns: Sequence[UserTurn]
    entries: Sequence[NotebookEntry]

    @property
    def id(self) -> str:
        return digest(*(turn.id for turn in self.turns), *(entry.key for entry in self.entries), length=8)

    @property
    def text(self) -> str:
        lines = ["# Notebook", *(entry.line(number) for number, entry in enumerate(self.entries, start=1))]
        first_with: dict[str, int] = {}
        for number, turn in enumerate(self.turns, start=1):
            if number == 1 or turn.session != self.turns[number - 2].session:
                lines.append(f"# Session {turn.at:%Y-%m-%d}" if turn.at else "# Session")
            first = first_with.setdefault(turn.words, number)
            is_copy = first != number and len(turn.text) > 60
            lines.append(f"{number} (the same words as {first})" if is_copy else _turn_lines(turn, number))
        return "\n".join(lines)


def in_reading_order(turns: Iterable[UserTurn]) -> dict[str | None, list[UserTurn]]:
    """By project. Sessions stand whole, in the order in which they began."""
    sessions: dict[tuple[str | None, str], list[UserTurn]] = defaultdict(list)
    for turn in sorted(turns, key=lambda turn: turn.order):
        sessions[turn.project, turn.session].append(turn)
    projects: dict[str | None, list[UserTurn]] = defaultdict(list)
    for (project, _), spoken in sessions.items():
        projects[project] += spoken
    return projects


def fill_page(turns: Sequence[UserTurn], tokens: int, limits: Mapping[str, int]) -> Sequence[UserTurn]:
    """The first of these turns, in whole sessions where that leaves little room unused.

    `limits` has, for a turn whose page once got a bad answer, the most turns that may share a page with it.
    """
    spent, most, session_start = 0, len(turns), (0, 0)
    for place, turn in enumerate(turns):
        if place and turn.session != turns[place - 1].session:
            session_start = (place, spent)
        spent += turn_tokens(turn)
        most = min(most, limits.get(turn.id, most))
        if place and place >= most:
            return turns[:place]
        if place and spent > tokens:
            start, spent_before = session_start
            return turns[: start if spent_before > 0.75 * tokens else place]
    return turns


def turn_tokens(turn: UserTurn) -> int:
    """What a turn takes on a page."""
    return estimate_tokens(_turn_lines(turn, 10)) + 1


def _turn_lines(turn: UserTurn, number: int) -> str:
    """A person's text stays on one line, so that nothing in it can pass for another turn or an entry."""
    lines = []
    if len(turn.text.encode()) in _NEEDS_CONTEXT and (context := _context(turn)):
        lines.append(f" agent: {context}")
    lines.append(f"{number} {one_line(typed_words(turn.text, _TURN_CHARS))}")
    if turn.noted:
        lines.append(f" wrote: {one_line(gist(turn.noted), _WROTE_CHARS)}")
    return "\n".join(lines)


def _context(turn: UserTurn) -> str:
    if (turn.interrupted or turn.refusal) and (stopped := describe_calls(turn.before[-1:], turn.root, "ran")):
        return f"(stopped as it {one_line(stopped, _AGENT_CHARS)})"
    words = one_line(turn.previous.replace("**", ""))
    return words if len(words) <= _AGENT_CHARS else words[-_AGENT_CHARS:].split(" ", 1)[-1]

"""A live session's facts, written to its journal call by call and read back when a guard asks."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from reflect.guard.evaluate import Session
from reflect.guard.facts import Edit, Facts, Run, Step, names_used, steps_of
from reflect.guard.subject import Subject
from reflect.model.call import ToolCall
from reflect.state import journals
from reflect.store import home


class Journal(Session):
    """One session's journal."""

    def __init__(self, host: str, session: str) -> None:
        self._host, self._session = host, session
        self.was_sent_back = False
        """Since the last prompt. Known once `facts` has been read."""
        self.saw_other_tools = False
        """Besides those that run commands and write files."""

    def record_call(self, subject: Subject) -> None:
        steps = list(map(_to_row, steps_of(subject)))
        acts = subject.call.command or subject.call.writes
        self._append(["call", _key(subject.call), names_used(subject), steps if acts else None])

    def has_call(self, call: ToolCall) -> bool:
        """Whether the call is among the latest."""
        return journals.has_recent_call(self._host, self._session, _key(call))

    def record_end(self, call: ToolCall, outcome: str | None) -> None:
        self._append(["end", _key(call), outcome])

    def record_finish(self, fired: Sequence[str], *, held: bool) -> None:
        self._append(["finish", fired, held])

    @cached_property
    def facts(self) -> Facts:
        rows = journals.rows(self._host, self._session)
        facts, ends = Facts(from_the_start=rows[:1] == [["start"]]), _ends(rows)
        for number, row in enumerate(rows):
            if row[0] == "call":
                self._add_call(facts, row, ends.get(number, "open"))
            elif row[0] == "turn":
                facts.add_used(row[1])
                facts.turn_began, self.was_sent_back = facts.position, False
            elif row[0] == "finish":
                facts.fired.update(dict.fromkeys(row[1], facts.position))
                facts.turn_began, self.was_sent_back = facts.position, row[2]
        return facts

    def _add_call(self, facts: Facts, row: list[Any], outcome: str | None) -> None:
        _, key, names, rows = row
        facts.add_used(names)
        if rows is None:
            self.saw_other_tools = True
            return
        steps: list[Step] = []
        for kind, repository, what, *more in rows:
            if kind == "run":
                steps.append(Run(repository, what, more[0]))
            # Without word of success, as after a refusal, the file itself tells whether it was changed.
            elif outcome in ("ok", None) or _signature(more[0]) != more[1]:
                steps.append(Edit(repository, what, more[0]))
        facts.add(steps, failed=outcome == "failed", unconfirmed=key if outcome in ("open", None) else None)

    def _append(self, row: list[Any]) -> None:
        journals.append(self._host, self._session, row)


def _key(call: ToolCall) -> str:
    """Gemini CLI gives its calls no ids."""
    return call.id or home.path_key(ascii(call))


def _to_row(step: Step) -> list[Any]:
    if isinstance(step, Edit):
        return ["edit", step.repository, step.name, step.path, _signature(step.path)]
    return ["run", *step]


def _signature(path: str) -> int:
    try:
        return os.lstat(path).st_ctime_ns
    except (OSError, ValueError):
        return 0


def _ends(rows: list[list[Any]]) -> dict[int, str | None]:
    """The outcome of each call that has ended, by its line. A hook that is installed twice reports a call twice."""
    ends: dict[int, str | None] = {}
    waiting: dict[str, list[int]] = {}
    for number, row in enumerate(rows):
        if row[0] == "call":
            waiting.setdefault(row[1], []).append(number)
        elif row[0] == "end":
            for start in waiting.pop(row[1], ()):
                ends[start] = row[2]
    return ends

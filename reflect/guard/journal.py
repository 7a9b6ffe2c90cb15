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
        call, names = subject.call, names_used(subject)
        if call.command or call.writes:
            self._append(["call", _key(call), names, list(map(_to_row, steps_of(subject)))])
        elif not self._has_lately(["used", names]):
            self._append(["used", names])

    def has_call(self, call: ToolCall) -> bool:
        """Whether the call is among the latest."""
        return self._has_lately(["call", _key(call)])

    def record_end(self, subject: Subject, outcome: str | None) -> None:
        """A command of which nothing more is heard counts as passed, so that needs no line."""
        if subject.writes or outcome != "ok" or not subject.call.id:
            self._append(["end", _key(subject.call), outcome])

    def record_finish(self, fired: Sequence[str], *, held: bool) -> None:
        self._append(["finish", fired, held])

    @cached_property
    def facts(self) -> Facts:
        rows = journals.rows(self._host, self._session)
        facts, ends = Facts(from_the_start=rows[:1] == [["start"]]), _ends(rows)
        for number, row in enumerate(rows):
            if row[0] == "call":
                self._add_call(facts, row, ends.get(number, "open"))
            elif row[0] == "used":
                facts.add_used(row[1])
                self.saw_other_tools = True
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
        steps: list[Step] = []
        for kind, *step in rows:
            if kind == "run":
                steps.append(Run._make(step))
            # Without word of success, as after a refusal, the file itself tells whether it was changed.
            elif outcome in ("ok", None) or _signature(step[-2]) != step[-1]:
                steps.append(Edit._make(step[:-1]))
        facts.add(steps, failed=outcome == "failed", unconfirmed=key if outcome in ("open", None) else None)

    def _has_lately(self, start: list[Any]) -> bool:
        return journals.has_lately(self._host, self._session, start)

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

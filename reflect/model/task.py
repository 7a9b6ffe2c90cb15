"""A resumable task, and the moves between its states."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from typing import Any

from reflect.errors import Conflict, InvalidInput
from reflect.model.dates import format_time

STATES = ("running", "paused", "waiting", "finished")
MAX_DATA_CHARS = 200_000
_MAX_DEPTH = 20
# No dot, so that two branches can never give a key the same full name.
_BRANCH = re.compile(r"[\w-]{1,64}")


@dataclass(frozen=True)
class Task:
    """Work that an agent can pick up again. Each move returns a new task, or raises `Conflict` in the wrong state."""

    id: str
    title: str
    state: str = "running"
    project: str | None = None
    step: str = ""
    """Where the work stands, in words."""
    data: Mapping[str, Any] = field(default_factory=dict)
    branches: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """What parallel workers have saved, until it is merged."""
    checkpoints: int = 0
    question: str = ""
    """What the person was last asked to approve."""
    approval: str = ""
    """Their answer: `approved` or `rejected`."""
    updated_at: datetime | None = None
    path: str = ""

    def checkpoint(self, step: str, data: Mapping[str, Any], branch: str | None) -> "Task":
        """Keys that are given replace their earlier values, and the others stay."""
        self._require("be checkpointed", "running")
        if not step and not data:
            raise InvalidInput("a checkpoint needs a step or some data")
        saved = replace(self, checkpoints=self.checkpoints + 1)
        if branch is None:
            return replace(saved, step=step or self.step, data={**self.data, **data})
        if not _BRANCH.fullmatch(branch):
            raise InvalidInput(f"{branch!r} is no branch id", "Use up to 64 letters, digits, - and _.")
        # The step goes with the branch's own keys: the task's must not depend on which branch came last.
        own = {**self.branches.get(branch, {}), **data, **({"step": step} if step else {})}
        return replace(saved, branches={**self.branches, branch: own})

    def merge(self) -> "Task":
        """Moves each branch's keys into the data as `branch.key`, sorted by branch id."""
        self._require("be merged", "running", "paused")
        named = {f"{branch}.{key}": value for branch, own in self.branches.items() for key, value in own.items()}
        return replace(self, data=dict(sorted({**self.data, **named}.items())), branches={})

    def pause(self, question: str) -> "Task":
        """With a question, the task waits until the person has answered it."""
        self._require("be paused", "running", "paused")
        if question:
            return replace(self, state="waiting", question=question, approval="")
        return replace(self, state="paused")

    def resume(self) -> "Task":
        """A running task can be resumed too: that is how its agent finds it after being killed."""
        self._require("be resumed", "running", "paused")
        return replace(self, state="running")

    def decide(self, approved: bool) -> "Task":
        """Records the person's answer. The task is then paused, until its agent resumes it."""
        self._require("be approved or rejected", "waiting")
        return replace(self, state="paused", approval="approved" if approved else "rejected")

    def finish(self, outcome: str) -> "Task":
        """Merges any branches, and keeps the outcome as the last step."""
        self._require("be finished", "running", "paused")
        return replace(self.merge(), state="finished", step=outcome or self.step)

    def _require(self, what: str, *states: str) -> None:
        if self.state not in states:
            remedy = {
                "finished": "Start a new task.",
                "waiting": f"The person decides, with `reflect task approve {self.id}` or `reject`.",
            }.get(self.state, "It has not asked for approval." if states == ("waiting",) else "Resume it first.")
            state = "waiting for approval" if self.state == "waiting" else self.state
            raise Conflict(f"the task {self.id} is {state}, so it cannot {what}", remedy)

    def describe(self) -> str:
        """Everything that an agent needs to carry on."""
        lines = [f"[{self.id}] {self.title} ({self.state})"]
        if self.step:
            lines.append(f"Last step: {self.step}")
        if self.question:
            lines.append(f"Asked: {self.question} ({self.approval or 'no answer yet'})")
        for name, part in (("Data", self.data), ("Branches", self.branches)):
            if part:
                lines.append(f"{name}: {json.dumps(part, ensure_ascii=False)}")
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        """The task as `--json` prints it."""
        values = {each.name: getattr(self, each.name) for each in fields(Task)}
        return values | {"updated_at": self.updated_at and format_time(self.updated_at)}


def plain_data(data: object) -> dict[str, Any]:
    """A checkpoint's data as it will be read back. What JSON would silently change is refused."""
    if not isinstance(data, Mapping):
        raise InvalidInput('a task\'s data must be an object, such as {"done": 3}')
    _check(data, 0)
    try:
        return dict(json.loads(json.dumps(dict(data), allow_nan=False)))
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"a task's data must be JSON: {error}") from None


def _check(value: object, depth: int) -> None:
    if depth > _MAX_DEPTH:
        raise InvalidInput(f"a task's data nests deeper than {_MAX_DEPTH} levels")
    if isinstance(value, Mapping):
        if odd := [key for key in value if not isinstance(key, str)]:
            raise InvalidInput(f"a task's data must be JSON, whose keys are text: {odd[0]!r} is not")
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            _check(item, depth + 1)

"""The one way that turns are made, so that every host's are cleaned and cut alike."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

from reflect.hosts.calls import normalise_call
from reflect.hosts.storable import storable
from reflect.hosts.transcripts.canned import is_scheduled
from reflect.hosts.transcripts.cutting import cut
from reflect.hosts.transcripts.typed import marks_interruption, typed_text
from reflect.hosts.transcripts.values import Record, records, string
from reflect.model.call import FileWrite, ToolCall
from reflect.model.turn import Outcome, Place, Role, Session, Turn, Usage

USER_CHARS = 20_000
ASSISTANT_CHARS = 4_000
OUTPUT_CHARS = 600
WRITE_CHARS = 4_000
COMMAND_CHARS = 8_000
LABEL_CHARS = 4_096


def label(value: object) -> str | None:
    """An id, a path or a name from a transcript."""
    return storable(string(value)[:LABEL_CHARS]) or None


def tool_call(name: object, arguments: object, call_id: object = None) -> ToolCall:
    """A call from fields of any type."""
    return normalise_call(label(name) or "unknown", arguments, label(call_id))


def tool_uses(content: object) -> list[ToolCall]:
    """The calls among a message's content blocks, in the form that Anthropic's API gives them."""
    blocks = (block for block in records(content) if block.get("type") == "tool_use")
    return [tool_call(block.get("name"), block.get("input"), block.get("id")) for block in blocks]


def public_remote(url: object) -> str | None:
    """A git remote without the login that may be written into it."""
    return label(re.sub(r"(?i)^(https?://)[^/]*@", r"\1", string(url)))


@dataclass
class Conversation:
    """One session while it is being read. A reader tells it each message, and it makes the turns."""

    session: Session
    delegated: bool = False
    """A sub-agent's: its prompts were written by the parent agent."""
    cwd: str | None = None
    branch: str | None = None
    interrupted: bool = False
    """The person stopped the agent and has not spoken since."""
    guessing_time: bool = False
    """The times that the reader now gives are not the messages' own."""
    begun_by: Literal["nobody", "schedule", "prompt"] = "nobody"
    turns: list[Turn] = field(default_factory=list)
    left_out: list[Place] = field(default_factory=list)
    """The messages in the person's name that were not theirs, in whole or in part."""

    def __post_init__(self) -> None:
        self.cwd = self.cwd or self.session.cwd
        # The id may come from a file's name, which can hold any bytes.
        name, headless = label(self.session.id) or "", self.session.headless or self.delegated
        self.session = replace(self.session, id=name, headless=headless)

    def save(self) -> Record:
        """All but the turns, as JSON values."""
        return asdict(replace(self, turns=[], left_out=[]))

    @classmethod
    def restore(cls, saved: Record) -> Self:
        """The opposite of `save`."""
        return cls(**{**saved, "session": Session(**saved["session"]), "turns": [], "left_out": []})

    def move(self, cwd: object = None, branch: object = None) -> None:
        """Later turns happen here. The session keeps the first folder."""
        if cwd != self.cwd and label(cwd):
            self.cwd = label(cwd)
            if self.session.cwd is None:
                self.session = replace(self.session, cwd=self.cwd)
        if branch != self.branch and label(branch):
            self.branch = label(branch)

    def set_headless(self, headless: bool) -> None:
        self.session = replace(self.session, headless=headless or self.delegated)

    def person(self, parts: Iterable[str], line: int, at: datetime | None, *, refusal: bool = False) -> None:
        """A message in the person's name. It gives a turn only if they typed some of it."""
        parts = list(parts)
        if self.delegated or not parts:
            return
        if any(map(is_scheduled, parts)):
            self.scheduled(line, at)
            return
        self.interrupted = self.interrupted or any(map(marks_interruption, parts))
        typed = list(map(typed_text, parts))
        if typed != [part.strip() for part in parts]:
            self.leave_out(line, at)
        if text := cut("\n".join(filter(None, typed)), USER_CHARS):
            if self.begun_by == "schedule":  # The person has opened the run, and goes on in it.
                self.set_headless(False)
            self._add("user", text, line, at, interrupted=self.interrupted, refusal=refusal)
            self.interrupted, self.begun_by = False, "prompt"

    def scheduled(self, line: int, at: datetime | None) -> None:
        """A prompt that a timer or a program sent. A session that it opens is headless until the person speaks."""
        self.leave_out(line, at)
        if self.begun_by == "nobody" and not self.session.headless:
            self.begun_by = "schedule"
            self.set_headless(True)

    def leave_out(self, line: int, at: datetime | None) -> None:
        """A message in the person's name that is not theirs."""
        self.left_out.append(Place(line, at))

    def take_back(self, is_gone: Callable[[Turn], bool]) -> None:
        """Removes such turns of the person's. What the agent did about them still happened, and was paid for."""
        kept = []
        for turn in self.turns:
            if turn.role == "user" and is_gone(turn):
                self.leave_out(turn.line, turn.at)
            else:
                kept.append(turn)
        self.turns = kept

    def agent(
        self, text: str, line: int, at: datetime | None, calls: Iterable[ToolCall] = (), usage: Usage | None = None
    ) -> None:
        """A reply. It gives no turn if it has no text, calls or usage."""
        text, short_calls = cut(text.strip(), ASSISTANT_CHARS), tuple(map(_shorten, calls))
        if text or short_calls or usage:
            self._add("assistant", text, line, at, calls=short_calls, usage=usage)

    def model_call(self, usage: Usage, line: int, at: datetime | None, call_id: str) -> None:
        """Tokens that are recorded apart from the reply. `call_id` is the same in every copy of them."""
        self._add("assistant", "", line, at, usage=usage, call_id=call_id)

    def result(self, output: str, line: int, at: datetime | None, call_id: object, outcome: Outcome) -> None:
        """A tool's output."""
        self._add("tool", cut(output.strip(), OUTPUT_CHARS), line, at, call_id=label(call_id), outcome=outcome)

    def _add(self, role: Role, text: str, line: int, at: datetime | None, **fields: Any) -> None:
        guessed = self.guessing_time and at is not None
        self.turns.append(Turn(role, text, line, at, self.cwd, self.branch, guessed_time=guessed, **fields))


def _shorten(call: ToolCall) -> ToolCall:
    writes = tuple(
        FileWrite(label(write.path) or "", cut(write.added, WRITE_CHARS), cut(write.removed, WRITE_CHARS))
        for write in call.writes
    )
    command = call.command and cut(call.command, COMMAND_CHARS)
    return ToolCall(call.name, command, writes, call.id, label(call.folder), label(call.starts))

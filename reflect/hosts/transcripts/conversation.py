"""The one way that turns are made, so that every host's are cleaned and cut alike."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Self

from reflect.hosts.calls import normalise_call
from reflect.hosts.storable import storable
from reflect.hosts.transcripts.cutting import cut
from reflect.hosts.transcripts.typed import marks_interruption, typed_text
from reflect.hosts.transcripts.values import Record, records, string
from reflect.model.call import FileWrite, ToolCall
from reflect.model.turn import Outcome, Session, Turn, Usage

USER_CHARS = 20_000
ASSISTANT_CHARS = 1_200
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
    turns: list[Turn] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.cwd = self.cwd or self.session.cwd
        # The id may come from a file's name, which can hold any bytes.
        name, headless = label(self.session.id) or "", self.session.headless or self.delegated
        self.session = replace(self.session, id=name, headless=headless)

    def save(self) -> Record:
        """All but the turns, as JSON values."""
        return asdict(replace(self, turns=[]))

    @classmethod
    def restore(cls, saved: Record) -> Self:
        """The opposite of `save`."""
        return cls(**{**saved, "session": Session(**saved["session"]), "turns": []})

    def move(self, cwd: object = None, branch: object = None) -> None:
        """Later turns happen here. The session keeps the first folder."""
        if cwd != self.cwd and label(cwd):
            self.cwd = label(cwd)
            if self.session.cwd is None:
                self.session = replace(self.session, cwd=self.cwd)
        if branch != self.branch and label(branch):
            self.branch = label(branch)

    def person(self, parts: Iterable[str], line: int, at: datetime | None, *, refusal: bool = False) -> None:
        """A message in the person's name. It gives a turn only if they typed some of it."""
        if self.delegated:
            return
        typed = []
        for part in parts:
            self.interrupted = self.interrupted or marks_interruption(part)
            typed.append(typed_text(part))
        if text := cut("\n".join(filter(None, typed)), USER_CHARS):
            stopped, self.interrupted = self.interrupted, False
            self.turns.append(Turn("user", text, line, at, self.cwd, self.branch, interrupted=stopped, refusal=refusal))

    def agent(
        self, text: str, line: int, at: datetime | None, calls: Iterable[ToolCall] = (), usage: Usage | None = None
    ) -> None:
        """A reply. It gives no turn if it has no text, calls or usage."""
        text, short_calls = cut(text.strip(), ASSISTANT_CHARS), tuple(map(_shorten, calls))
        if text or short_calls or usage:
            self.turns.append(Turn("assistant", text, line, at, self.cwd, self.branch, short_calls, usage))

    def result(self, output: str, line: int, at: datetime | None, call_id: object, outcome: Outcome) -> None:
        """A tool's output."""
        text = cut(output.strip(), OUTPUT_CHARS)
        self.turns.append(Turn("tool", text, line, at, self.cwd, self.branch, call_id=label(call_id), outcome=outcome))


def _shorten(call: ToolCall) -> ToolCall:
    writes = tuple(
        FileWrite(label(write.path) or "", cut(write.added, WRITE_CHARS), cut(write.removed, WRITE_CHARS))
        for write in call.writes
    )
    return ToolCall(call.name, call.command and cut(call.command, COMMAND_CHARS), writes, call.id)

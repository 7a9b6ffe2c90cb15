"""Finds the prompts that were taken back, in a transcript whose entries each name their parent.

A rewind or an edit deletes nothing: the next prompt is attached where the old one was, and the old branch just ends.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from reflect.hosts.transcripts.format import REMEMBERED, Rewind
from reflect.hosts.transcripts.values import Record

Kind = Literal["prompt", "message", "bookkeeping"]

_NO_PROMPT = 0
_FORGOTTEN = -1


class _Entry(NamedTuple):
    anchor: str | None
    """The nearest message at or above it. Prompts with one anchor were said at the same point of the conversation."""
    prompt: int
    """The line of the nearest prompt at or above it."""


@dataclass
class _Prompt:
    anchor: str | None
    previous: int
    """The line of the prompt that it follows."""


class Branches:
    """The tree of one conversation. A reading that goes on from a saved one knows only the latest entries."""

    def __init__(self, saved: Record) -> None:
        self._partial = bool(saved)
        self._entries = {key: _Entry(*entry) for key, entry in saved.get("entries", {}).items()}
        self._latest: int = saved.get("latest", _NO_PROMPT)
        self._linked: bool = saved.get("linked", True)
        self._prompts: dict[int, _Prompt] = {}
        self._before: dict[str | None, int] = {}
        """The prompt before each anchor. Where parents are missing, only the first prompt at an anchor shows it."""
        self.current: int = saved.get("current", _NO_PROMPT)
        """The line of the prompt that the last entry belongs to."""

    def save(self) -> Record:
        entries = {key: list(entry) for key, entry in list(self._entries.items())[-REMEMBERED:]}
        return {"entries": entries, "latest": self._latest, "current": self.current, "linked": self._linked}

    def add(self, key: str, parent: str | None, kind: Kind, line: int) -> None:
        """Raises `Rewind` for a prompt that may take back one of an earlier reading."""
        if key in self._entries:  # A resumed session writes some entries again.
            self.current = self._entries[key].prompt
            return
        above = self._entries.get(parent or "") or self._unseen(parent)
        if kind == "prompt":
            if self._partial and above.prompt != self._latest:
                raise Rewind
            previous = self._before.setdefault(above.anchor, above.prompt)
            self._prompts[line] = _Prompt(above.anchor, previous)
            self._latest = line
        elif kind == "message" and parent is None:
            self._linked = False
        anchor = above.anchor if kind == "bookkeeping" else key
        self.current = line if kind == "prompt" else above.prompt
        self._entries[key] = _Entry(anchor, self.current)

    def _unseen(self, parent: str | None) -> _Entry:
        """Stands for a parent that is not in the file, or that an earlier reading saw."""
        if self._partial and self._latest != _NO_PROMPT:
            return _Entry(parent, _FORGOTTEN)
        return _Entry(parent, self._latest)

    def taken_back(self) -> set[int]:
        """The lines of the prompts that another one replaced, and of those that followed them."""
        last_below = {line: line for line in self._prompts}
        for line, prompt in reversed(self._prompts.items()):
            if prompt.previous in last_below:
                last_below[prompt.previous] = max(last_below[prompt.previous], last_below[line])
        last_at = {prompt.anchor: line for line, prompt in self._prompts.items()}
        gone: set[int] = set()
        for line, prompt in self._prompts.items():
            # A branch that went on after the fork was not given up: two terminals shared the session.
            replaced = last_at[prompt.anchor] > last_below[line] and (self._linked or prompt.anchor is not None)
            if replaced or prompt.previous in gone:
                gone.add(line)
        return gone

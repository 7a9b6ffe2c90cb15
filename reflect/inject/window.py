"""What one context window has been given so far. Local state, and import-light: the hook itself opens windows."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reflect.state import queue
from reflect.store.home import remove_old_files
from reflect.store.json_state import read_record, write_json
from reflect.store.kb_folders import state_folder
from reflect.store.sha import hex_digest

if TYPE_CHECKING:
    from reflect.inject.block import Block

_KEPT_DAYS = 30
_PATIENCE = 0.3
_FIELDS = ("owed", "behind", "prompted", "tokens", "shown", "due", "too_big", "offset")


class Window:
    """One session's, or one sub-agent's. It starts empty if its file is missing or damaged."""

    def __init__(self, root: str, host: str, session: str, subagent: str | None = None) -> None:
        self.root, self.host, self.session = root, host, session
        name = hex_digest(json.dumps([host, session, subagent]).encode())[:20]
        self._path = os.path.join(state_folder(root), "windows", name)
        self.offset = 0
        """How much of the transcript has been searched for a compaction."""
        self.load()

    def load(self) -> None:
        """Takes over what is on disk now."""
        state = read_record(self._path) if self.session else {}  # Sessions without an id cannot be told apart.
        self.exists = bool(state)
        self._clear()
        for field in _FIELDS:
            if type(value := state.get(field)) is type(getattr(self, field)):
                setattr(self, field, value)

    def _clear(self) -> None:
        self.owed = False
        """The lessons of a session's start have yet to be given."""
        self.behind = 0.0
        """When it opened, another session had been waiting since this time to be learned from."""
        self.prompted = False
        """A prompt with a task in it has come."""
        self.tokens = 0
        self.shown: list[str] = []
        """As `Block.covered`."""
        self.due: dict[str, str] = {}
        """The notes that a tool call has called for, and why, where the host took no text at that moment."""
        self.too_big: list[str] = []
        """The notes that a tool call has called for, and for which the window has no room."""

    def reopen(self, *, behind: float = 0.0) -> None:
        """Empty again, as at a start or after compaction."""
        self._clear()
        self.owed, self.behind = True, behind
        self.save()

    def block(self, characters: int, window_tokens: int) -> "Block":
        """An empty block, for what is new to this window and fits into the rest of `window_tokens`."""
        from reflect.inject.block import Block

        return Block(characters, window_tokens - self.tokens, frozenset(self.shown))

    def enter(self, block: "Block") -> None:
        """Counts the block as given."""
        from reflect.text.strings import estimate_tokens

        self.tokens += estimate_tokens(block.text)
        self.shown = sorted(block.covered.union(self.shown))
        self.due = {note_id: why for note_id, why in self.due.items() if note_id not in block.covered}

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Loads it again, and saves it at the end. The hooks of parallel tool calls take turns."""
        from reflect.state.database import exclusively

        with exclusively(self.root, "windows-lock", _PATIENCE):
            self.load()
            yield
            self.save()

    def save(self) -> None:
        """Replaces the file in one step, since the hooks of one session can overlap."""
        write_json(self._path, {field: getattr(self, field) for field in _FIELDS})


def unlearned_since(root: str, session: str) -> float:
    """When the oldest work that is still queued for another session came, or 0."""
    times = [record.get("at") for record in queue.queued(root) if record.get("session") != session]
    return min((at for at in times if isinstance(at, float)), default=0.0)


def drop_old_windows(root: str) -> None:
    """Deletes those that no hook has saved for a month."""
    remove_old_files(os.path.join(state_folder(root), "windows"), _KEPT_DAYS)

"""What one context window has been given so far. Local state, and import-light: the hook itself opens windows."""

import contextlib
import json
import os
import time
from hashlib import sha256

from reflect.state import queue
from reflect.store import kb_folders
from reflect.store.json_state import read_record, write_json

_KEPT_DAYS = 30


class Window:
    """One session's, or one sub-agent's. It starts empty if its file is missing or damaged."""

    def __init__(self, root: str, host: str, session: str, subagent: str | None = None) -> None:
        name = sha256(json.dumps([host, session, subagent]).encode()).hexdigest()[:20]
        self._path = os.path.join(kb_folders.state_folder(root), "windows", name)
        state = read_record(self._path) if session else {}  # Sessions without an id cannot be told apart.
        self.exists = bool(state)
        self.offset = 0
        """How much of the transcript has been searched for a compaction."""
        self._clear()
        for field, default in self._state().items():
            if type(value := state.get(field)) is type(default):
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

    def reopen(self, *, behind: float = 0.0) -> None:
        """Empty again, as at a start or after compaction."""
        self._clear()
        self.owed, self.behind = True, behind
        self.save()

    def save(self) -> None:
        """Replaces the file in one step, since the hooks of one session can overlap."""
        write_json(self._path, self._state())

    def _state(self) -> dict[str, object]:
        return {field: getattr(self, field) for field in ("owed", "behind", "prompted", "tokens", "shown", "offset")}


def unlearned_since(root: str, session: str) -> float:
    """When the oldest work that is still queued for another session came, or 0."""
    times = [record.get("at") for record in queue.queued(root) if record.get("session") != session]
    return min((at for at in times if isinstance(at, float)), default=0.0)


def drop_old_windows(root: str) -> None:
    """Deletes those that no hook has saved for a month."""
    with (
        contextlib.suppress(FileNotFoundError),
        os.scandir(os.path.join(kb_folders.state_folder(root), "windows")) as files,
    ):
        for file in files:
            if time.time() - file.stat().st_mtime > _KEPT_DAYS * 86400:
                os.unlink(file.path)

"""What the watcher does on a timer. It runs beside the indexing, which never waits for it."""

import threading
import time
from collections.abc import Callable

from reflect.watch import serving
from reflect.workspace import Workspace

_EVERY_SECONDS = 300.0


class Chores:
    """Runs the knowledge base's chores on a thread, one round at a time."""

    def __init__(self, workspace: Workspace, note_trouble: Callable[[str], None]) -> None:
        self._workspace = workspace
        self._note_trouble = note_trouble
        self._due = time.monotonic() + _EVERY_SECONDS
        self._thread: threading.Thread | None = None

    def start_what_is_due(self) -> None:
        if time.monotonic() >= self._due and not (self._thread and self._thread.is_alive()):
            self._due = time.monotonic() + _EVERY_SECONDS
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    def finish(self) -> None:
        if self._thread:
            self._thread.join(30)

    def _run(self) -> None:
        for name, chore in serving.chores(self._workspace).items():
            try:
                chore()
            except Exception as error:  # noqa: BLE001 - a front door: `doctor` shows it.
                self._note_trouble(f"{name} failed: {error}")

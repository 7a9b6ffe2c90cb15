"""Keeps one knowledge base indexed and its models loaded, for as long as anybody asks."""

import gc
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import reflect
from reflect.errors import ReflectError
from reflect.state import watcher_client
from reflect.store import home, kb_folders
from reflect.store.locks import Busy, locked
from reflect.text.strings import count
from reflect.watch import heap, serving
from reflect.watch.chores import Chores
from reflect.watch.events import Changes
from reflect.watch.lingering import LingeringConnection
from reflect.watch.server import Server
from reflect.workspace import Workspace

_SETTLE_SECONDS = 0.03
"""An editor's save is several events. Waiting this long makes them one change."""
_CHECK_SECONDS = 60.0


def watch(root: str, *, background: bool, report: Callable[[str], None]) -> None:
    """One that runs in the foreground takes over from one that started by itself, and never exits for being idle."""
    sys.setswitchinterval(0.0005)  # The query is embedded on a thread, which would wait 5 ms for each of its turns.
    gc.set_threshold(20_000)  # A recall makes thousands of objects, and by default is stopped for every 700.
    heap.share_between_threads()
    if background:
        os.chdir(os.path.abspath(os.sep))  # It must not keep the folder that it was started in busy.
        if not os.path.isdir(root):
            return
        wait_for_lock = 0
    else:
        is_stopping = watcher_client.ask(root, "stop", {"background_only": True}, timeout=30)
        wait_for_lock = 60 if is_stopping else 5
    with Workspace.open(root, download=not background) as workspace:
        workspace.store.require_folder()
        if workspace.store.is_personal and not background:
            workspace.ensure_exists()
            workspace.prepare()
        try:
            with locked(workspace.store.state_folder / "watch", f"watching {root}", timeout=wait_for_lock):
                restart = Watcher(workspace, background, report).run()
        except Busy:
            if background:
                return
            raise
    if restart and os.path.isdir(root):  # Deleting the folder changes its settings first.
        command = [sys.executable, "-P", "-m", "reflect", "--kb", root, "watch"]
        os.execv(sys.executable, [*command, "--background"] if background else command)


class Watcher:
    """The main thread indexes. Each request is answered on a thread of its own."""

    def __init__(self, workspace: Workspace, background: bool, report: Callable[[str], None]) -> None:
        self._workspace = workspace
        self._background = background
        self._report = report
        self._wake = threading.Event()
        self._changes = Changes(str(workspace.root), self._wake)
        self._stamp = self._current_stamp()
        self._stopping = False
        self._warm = False
        self._asked_at = time.monotonic()
        self._passes = 0
        self._troubles: deque[str] = deque(maxlen=5)
        self._chores = Chores(workspace, self._note_trouble)
        self._activity = LingeringConnection(Path(kb_folders.state_folder(str(workspace.root)), "activity.sqlite"))
        workspace.index.embeds_in_background = True

    def run(self) -> bool:
        """Returns whether to start again, because the settings or the program have changed."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: threading.Thread(target=self._stop).start())
        if trouble := self._changes.start():
            self._note_trouble(trouble)
        self._workspace.index.changes = self._changes.take
        path = watcher_client.socket_path(str(self._workspace.root))
        server = Server(path, self._respond) if path else None
        try:
            self._report(f"Watching {self._workspace.root}. Ctrl-C stops it.")
            while not self._stopping and self._workspace.root.is_dir() and (server is None or server.reachable):
                if self._outdated():
                    return True
                self._work()
                if (left := self._idle_seconds_left()) <= 0:
                    break
                if self._wake.wait(min(left, _CHECK_SECONDS)):
                    time.sleep(_SETTLE_SECONDS)
                self._wake.clear()
        finally:
            if server:
                server.close()
            self._changes.stop()
            self._chores.finish()
        return False

    def _stop(self) -> None:
        self._stopping = True
        self._wake.set()

    def _idle_seconds_left(self) -> float:
        allowed = self._workspace.store.settings.watcher.idle_minutes * 60 if self._background else float("inf")
        return self._asked_at + allowed - time.monotonic()

    def _work(self) -> None:
        index = self._workspace.index
        try:
            if done := index.reconcile():
                self._passes += 1
                if done.changed or done.removed:
                    self._report(f"Indexed {count(done.changed, 'changed file')}, {done.removed} removed.")
                    for trouble in index.trouble():
                        self._report(trouble)
            if not self._warm:
                serving.warm_up(self._workspace)
                gc.freeze()  # Or every so often a recall would wait for a walk over all that the libraries loaded.
                self._warm, self._asked_at = True, time.monotonic()
            if index.embed(wait=False, patient=True, stop=lambda: self._stopping):
                heap.give_back()
            self._chores.start_what_is_due()
        except Exception as error:  # noqa: BLE001 - a front door: `doctor` shows it, and the next change tries again.
            self._warm = True
            self._note_trouble(f"indexing failed: {error}")

    def _note_trouble(self, trouble: str) -> None:
        if trouble not in self._troubles:
            self._troubles.append(trouble)
            self._report(trouble)

    def _respond(self, request: dict[str, Any]) -> dict[str, Any] | None:
        """None sends the client off to do the work itself, which is also how it gets to see any error."""
        operation, arguments = request.get("operation"), request.get("arguments", {})
        if operation == "status":
            return {"pid": os.getpid(), "warm": self._warm, "passes": self._passes, "troubles": list(self._troubles)}
        if operation == "stop" and (self._background or not arguments.get("background_only")):
            self._stop()
            return {"pid": os.getpid()}
        if self._outdated():
            self._wake.set()
            return None
        if request.get("circumstances") != watcher_client.environment() or not (self._warm or operation == "recall"):
            return None
        self._asked_at = time.monotonic()
        self._activity.hold()
        try:
            workspace = self._workspace.using(cwd=arguments.pop("cwd"), named=arguments.pop("named"))
            return serving.answer(workspace, str(operation), arguments)
        except ReflectError:
            return None
        except Exception as error:  # noqa: BLE001 - a front door: `doctor` shows it.
            self._note_trouble(f"{operation} failed: {error!r}")
        return None

    def _current_stamp(self) -> list[object]:
        settings = [self._workspace.root / "reflect.toml", Path(home.config_file())]
        program = Path(reflect.__file__)
        return [
            *(file.is_file() and file.read_bytes() for file in settings),
            program.exists() and program.stat().st_mtime_ns,
        ]

    def _outdated(self) -> bool:
        return self._current_stamp() != self._stamp

"""Collects the paths that the file system says have changed."""

import os
import threading

from watchdog import events
from watchdog.observers import Observer

from reflect.store.layout import kind_of

# Opening and reading a file are events too, and a search must cause no work.
_WRITES = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
]
_MOST_PATHS = 1000
"""Beyond this the system's own queue may have overflowed, and one scan is as quick anyway."""


class Changes(events.FileSystemEventHandler):
    def __init__(self, root: str, wake: threading.Event) -> None:
        self._root = root
        self._wake = wake
        self._lock = threading.Lock()
        self._paths: set[str] | None = None
        self._observer = Observer()
        self._watching = False

    def start(self) -> str | None:
        """Returns why there will be no events, if so. Every read then scans, as it does without a watcher."""
        try:
            self._observer.schedule(self, self._root, recursive=True, event_filter=_WRITES)
            self._observer.start()
        except OSError as error:
            return f"cannot watch {self._root} ({error}), so every recall scans the files"
        self._watching = True
        return None

    def stop(self) -> None:
        if self._watching:
            self._observer.stop()
            self._observer.join(5)

    def take(self) -> set[str] | None:
        """What has changed since the last call, or None if everything must be looked at."""
        with self._lock:
            paths, self._paths = self._paths, set()
        return paths if self._watching and all(emitter.is_alive() for emitter in self._observer.emitters) else None

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for full in filter(None, (event.src_path, event.dest_path)):
            path = os.path.relpath(os.fsdecode(full), self._root).replace(os.sep, "/")
            if path != "." and (path.startswith(".") or "/." in path):
                continue
            with self._lock:
                odd = event.is_directory or path.encode("utf-8", "replace").decode() != path
                if odd or self._paths is None or len(self._paths) > _MOST_PATHS:
                    self._paths = None
                elif kind_of(path) or not os.path.exists(full) or os.path.islink(full):
                    self._paths.add(path)
                elif path != "reflect.toml":
                    continue
            self._wake.set()

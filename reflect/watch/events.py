"""Collects the paths that the file system says have changed."""

import os
import threading

from watchdog import events
from watchdog.observers import Observer

from reflect.store.notes.layout import kind_of
from reflect.text.strings import valid_utf8

# Opening and reading a file are events too, and a search must cause no work.
_WRITES = [
    *(events.FileCreatedEvent, events.FileModifiedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
    *(events.FileAttribEvent, events.DirAttribEvent, events.EventsLostEvent),
]
_MOST_PATHS = 1000
"""Beyond this the system's own queue may have overflowed, and one scan is as quick anyway."""


class Changes(events.FileSystemEventHandler):
    """Watches one knowledge base's folder, and sets `wake` whenever there is something to `take`."""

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
        files = [os.fsdecode(file) for file in (event.src_path, event.dest_path) if file]
        # Where case is ignored, the old name of such a rename still leads to the file.
        only_case_changed = len(files) == 2 and files[0].casefold() == files[1].casefold()
        if not files:  # The system's queue has overflowed.
            self._note(None)
        for file in files:
            path = os.path.relpath(file, self._root).replace(os.sep, "/")
            if path != "." and (path.startswith(".") or "/." in path):
                continue
            misnamed, gone = valid_utf8(path) != path, not os.path.lexists(file)
            # Windows cannot say whether what has gone was a folder.
            may_be_folder = event.is_directory or (os.name == "nt" and gone and not kind_of(path))
            if may_be_folder or misnamed or only_case_changed:
                self._note(None)
            elif kind_of(path) or gone or os.path.islink(file):
                self._note(path)
            elif path == "reflect.toml":
                self._wake.set()

    def _note(self, path: str | None) -> None:
        """None asks for a scan of everything."""
        with self._lock:
            if path is None or self._paths is None or len(self._paths) > _MOST_PATHS:
                self._paths = None
            else:
                self._paths.add(path)
        self._wake.set()

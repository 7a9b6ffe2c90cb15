"""Moves the cost of closing a SQLite file out of the way of an answer."""

import contextlib
import sqlite3
import threading
from pathlib import Path

_SECONDS = 2.0


class LingeringConnection:
    """The last connection to close copies the write-ahead log back and waits for the disk. This one closes last."""

    def __init__(self, path: Path) -> None:
        self._address = f"{path.absolute().as_uri()}?mode=rw"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def hold(self) -> None:
        """Keeps the file open for a moment. Not for longer, since the person may delete it."""
        # A file that is missing, busy or damaged is for whoever really uses it to make or to report.
        with self._lock, contextlib.suppress(sqlite3.Error):
            if self._connection is None:
                self._connection = sqlite3.connect(self._address, timeout=0, uri=True, check_same_thread=False)
                timer = threading.Timer(_SECONDS, self._release)
                timer.daemon = True
                timer.start()
                self._connection.execute("PRAGMA user_version").fetchall()

    def _release(self) -> None:
        with self._lock:
            connection, self._connection = self._connection, None
        if connection:
            with contextlib.closing(connection), contextlib.suppress(sqlite3.Error):
                connection.execute("PRAGMA wal_checkpoint(PASSIVE)")  # Closing would do it too, but lock hooks out.

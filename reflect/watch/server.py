"""The watcher's socket: one JSON line in, one JSON line out."""

import contextlib
import json
import os
import socket
import threading
from collections.abc import Callable
from typing import Any

from reflect.state.watcher_client import MAX_MESSAGE_BYTES

Respond = Callable[[dict[str, Any]], dict[str, Any] | None]


class Server:
    """Blocks in `accept`, where the standard library's servers wake twice a second."""

    def __init__(self, path: str, respond: Respond) -> None:
        self._path = path
        self._respond = respond
        self._closed = False
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)  # Left by a watcher that was killed. We hold the lock, so no other is alive.
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.bind(path)
        os.chmod(path, 0o600)
        self._socket.listen(64)
        self._inode = os.stat(path).st_ino
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def reachable(self) -> bool:
        """Whether the path still leads here. It does not once the local state has been deleted."""
        try:
            return os.stat(self._path).st_ino == self._inode
        except FileNotFoundError:
            return False

    def close(self) -> None:
        self._closed = True
        if self.reachable:
            with socket.socket(socket.AF_UNIX) as nudge:  # Closing a socket does not wake `accept`.
                nudge.connect_ex(self._path)
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self._path)
        self._socket.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while not self._closed:
                connection, _ = self._socket.accept()
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        # A client that gives up, or only looks whether anyone listens, is no fault of ours.
        with connection, connection.makefile("rb") as requests, contextlib.suppress(OSError, ValueError):
            connection.settimeout(30)
            request = json.loads(requests.readline(MAX_MESSAGE_BYTES))
            connection.sendall(json.dumps({"answer": self._respond(request)}).encode() + b"\n")

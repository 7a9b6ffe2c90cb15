"""The watcher's client. Import-light: being quick is its whole point."""

import json
import os
import socket
import stat
import sys
import time
from typing import Any

from reflect import __version__
from reflect.store import home, kb_folders

MAX_MESSAGE_BYTES = 32 << 20
_LONGEST_SOCKET_PATH = 100
# What a request says for itself, or what has no bearing on an answer.
_PER_REQUEST = ("REFLECT_KB", "REFLECT_WATCH", "REFLECT_HOME", "REFLECT_INNER", "REFLECT_AGENT", "REFLECT_HOOK_SECONDS")


def socket_path(root: str) -> str | None:
    """In a folder that only this user can enter. None where there is no such place, or no such sockets."""
    if not hasattr(socket, "AF_UNIX") or not hasattr(os, "getuid"):
        return None
    path = os.path.join(kb_folders.state_folder(root), "watch.sock")
    if len(os.fsencode(path)) <= _LONGEST_SOCKET_PATH:
        return path
    os.makedirs(folder := f"/tmp/reflect-{os.getuid()}", mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    private = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077
    return os.path.join(folder, f"{home.kb_key(path)}.sock") if private else None


def environment() -> dict[str, str]:
    """A watcher answers only if its own are the same, so that an answer never depends on who gives it."""
    chosen = {
        name: value for name, value in os.environ.items() if name.startswith("REFLECT_") and name not in _PER_REQUEST
    }
    return {"version": __version__, "zone": str(time.localtime().tm_gmtoff), **chosen}


def ask(root: str, operation: str, arguments: dict[str, Any], timeout: float) -> dict[str, Any] | None:
    """The watcher's answer, or None if there is none in time: the caller then does the work itself."""
    if (path := socket_path(root)) is None:
        return None
    request = {"operation": operation, "arguments": arguments, "circumstances": environment()}
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(timeout)
            connection.connect(path)
            connection.sendall(json.dumps(request).encode() + b"\n")
            with connection.makefile("rb") as replies:
                answer: dict[str, Any] | None = json.loads(replies.readline(MAX_MESSAGE_BYTES)).get("answer")
                return answer
    except (OSError, ValueError):
        return None


def listening(root: str) -> bool:
    """Whether a watcher is up for this knowledge base."""
    if (path := socket_path(root)) is None:
        return False
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(0.1)
        return connection.connect_ex(path) == 0


def start(root: str) -> None:
    """Starts a watcher unless one is up. Of several started at once, all but one find its lock taken and exit."""
    if socket_path(root) and os.path.isdir(root) and not listening(root):
        detach("--kb", root, "watch", "--background")


def detach(*arguments: str) -> None:
    """Runs a `reflect` command that outlives this process and holds none of its streams."""
    import subprocess

    # -P: a project's own folder named `reflect` must not be imported in place of this package.
    command, nothing = [sys.executable, "-P", "-m", "reflect", *arguments], subprocess.DEVNULL
    child = subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True)
    child.returncode = 0  # Nobody waits for it, and Python need not warn of that.

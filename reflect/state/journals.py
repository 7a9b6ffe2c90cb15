"""What each live session has done, for the guards: one file a session, which is only ever appended to.

A line is written with one system call, so parallel hooks and sub-agents need no lock. The kinds of line:

    ["start"]                        the session began while the hooks were there
    ["turn", names]                  a prompt, with the skills that it calls
    ["call", key, names, steps]      a call that runs or writes was let through
    ["used", names]                  any other tool was
    ["end", key, outcome]            it ended: "ok", "failed", or null if the host does not say
    ["finish", guards, held]         a turn ended, these guards fired, and the agent was sent back or not
"""

import json
import os
from typing import Any

from reflect.store import home

KEPT_DAYS = 30
_LARGEST = 4 << 20
_TAIL = 1 << 16


def append(host: str, session: str, row: list[Any]) -> None:
    """A session without an id has no journal."""
    if session:
        home.make_private(_folder())
        with open(_path(host, session), "ab", buffering=0) as file:
            file.write(json.dumps(row).encode() + b"\n")


def rows(host: str, session: str) -> list[list[Any]]:
    """Oldest first. What came before a line that a full disk or a crash has torn is left out."""
    lines = _read(host, session, _LARGEST).split(b"\n")[:-1]
    try:
        return list(json.loads(b"[" + b",".join(lines) + b"]"))
    except ValueError:
        sound: list[list[Any]] = []
        for line in lines:
            try:
                sound.append(json.loads(line))
            except ValueError:
                sound.clear()
        return sound


def has_lately(host: str, session: str, start: list[Any]) -> bool:
    """Whether a line near the end of the file starts with these values."""
    return json.dumps(start)[:-1].encode() in _read(host, session, _TAIL)


def remove_old() -> None:
    """Those of sessions that have been silent for longer than hosts keep them."""
    home.remove_old_files(_folder(), KEPT_DAYS)


def _folder() -> str:
    return home.state_path("journals")


def _path(host: str, session: str) -> str:
    return os.path.join(_folder(), home.path_key(f"{host} {session}") + ".jsonl")


def _read(host: str, session: str, most: int) -> bytes:
    try:
        with open(_path(host, session), "rb") as file:
            if (size := os.fstat(file.fileno()).st_size) > most:
                file.seek(size - most)
                file.readline()
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return b""

"""What this machine remembers of its projects, in `state/projects/`: small JSON files that a hook has time for."""

import json
import os
from collections.abc import Iterator
from typing import Any, Literal

from reflect.store.home import make_private, state_path

Kind = Literal["repositories", "checkouts", "sessions", "opt-outs", "merges"]


def read(kind: Kind, key: str) -> dict[str, Any]:
    """Empty if there is no such record."""
    try:
        with open(state_path("projects", kind, key), "rb") as file:
            return dict(json.load(file))
    except (OSError, ValueError, TypeError):
        return {}


def read_all(kind: Kind) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each record of a kind, with its key."""
    for key in keys(kind):
        if record := read(kind, key):
            yield key, record


def keys(kind: Kind) -> list[str]:
    """Of the records of a kind, sorted."""
    if not os.path.isdir(folder := state_path("projects", kind)):
        return []
    return sorted(key for key in os.listdir(folder) if not key.startswith("."))


def write(kind: Kind, key: str, record: dict[str, Any]) -> None:
    """Replaces a record at once, unless it says this already."""
    if read(kind, key) == record:
        return
    make_private(state_path("projects"))
    folder = make_private(state_path("projects", kind))
    with open(temporary := os.path.join(folder, f".{os.urandom(6).hex()}"), "w", encoding="ascii") as file:
        json.dump(record, file)
    os.replace(temporary, os.path.join(folder, key))


def key_of(*words: str) -> str:
    """A file name for any text."""
    from hashlib import sha256

    return sha256("\0".join(words).encode("utf-8", "replace")).hexdigest()[:20]

"""What this machine remembers of its projects, in `state/projects/`: small JSON files that a hook has time for."""

import os
from collections.abc import Iterator
from typing import Any, Literal

from reflect.store.home import make_private, state_path
from reflect.store.json_state import read_record, write_json
from reflect.store.sha import text_hash

Kind = Literal["repositories", "checkouts", "sessions", "opt-outs", "merges"]


def read(kind: Kind, key: str) -> dict[str, Any]:
    """Empty if there is no such record."""
    return read_record(state_path("projects", kind, key))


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
    write_json(state_path("projects", kind, key), record)


def key_of(*words: str) -> str:
    """A file name for any text."""
    return text_hash("\0".join(words))[:20]

"""Transcripts that hooks have pointed to and nobody has read yet. Import-light: appending is all that most hooks do."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from reflect.store.home import make_private, personal_root, reflect_home, state_path

QUEUE = "pending_reflections.jsonl"


def enqueue(record: Mapping[str, object]) -> None:
    """`record` has `kb` and `transcript`. Repeats do no harm: only what is new in a transcript is ever read."""
    _append((json.dumps({**record, "home": os.path.realpath(reflect_home())}) + "\n").encode())


def _append(lines: bytes) -> None:
    """One write in append mode, so that lines from several processes never interleave."""
    descriptor = os.open(os.path.join(make_private(state_path()), QUEUE), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        os.write(descriptor, lines)
    finally:
        os.close(descriptor)


def _files() -> list[str]:
    names = sorted(os.listdir(state_path())) if os.path.isdir(state_path()) else []
    return [state_path(name) for name in names if name.startswith(QUEUE)]


def _records(path: str) -> list[dict[str, object]]:
    try:
        with open(path, "rb") as file:
            lines = file.read().splitlines()
    except FileNotFoundError:
        return []
    records = []
    for line in lines:
        try:
            records.append(_after_any_move(dict(json.loads(line))))
        except (ValueError, TypeError):
            continue  # Torn by a crash. The sweep finds that session anyway.
    return records


def _after_any_move(record: dict[str, object]) -> dict[str, object]:
    """Paths within REFLECT_HOME, as they are now."""
    old, new = record.get("home"), os.path.realpath(reflect_home())
    if not isinstance(old, str) or old == new:
        return record
    for name in ("kb", "transcript"):
        if isinstance(path := record.get(name), str) and path.startswith(old + os.sep):
            record[name] = new + path.removeprefix(old)
    return {**record, "home": new}


def queued(root: str) -> list[dict[str, object]]:
    """The records that wait for this knowledge base."""
    return [record for path in _files() for record in _records(path) if _destination(record, root) == root]


def _destination(record: Mapping[str, object], default: str) -> object:
    """Unless it names one, the personal knowledge base, wherever that is by now."""
    return personal_root() if record.get("named") is False else record.get("kb", default)


@contextmanager
def claim(root: str) -> Iterator[list[dict[str, object]]]:
    """This knowledge base's records. They leave the queue only if the block ends without an error."""
    if records := queued(root):
        try:  # Set aside, so that hooks can go on appending while the old lines are worked off.
            os.replace(state_path(QUEUE), state_path(f"{QUEUE}.{os.urandom(4).hex()}"))
        except (FileNotFoundError, PermissionError):  # Set aside already, or on Windows open in a hook.
            records = queued(root)
    yield records
    if not records:
        return
    for path in _files():
        if os.path.basename(path) != QUEUE:
            if left := [record for record in _records(path) if record not in records]:
                _append("".join(json.dumps(record) + "\n" for record in left).encode())
            with suppress(FileNotFoundError):  # Another knowledge base's run got there first.
                os.unlink(path)

"""The guards that the person has put to sleep on this machine. Local state, never a tracked file."""

import os
import re
from datetime import UTC, datetime, timedelta

from reflect.errors import InvalidInput
from reflect.store import clock, home, kb_folders
from reflect.store.json_state import read_record, write_json

_MINUTES = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}
_DURATION = r"(\d{1,6}(?:\.\d+)?) ?(m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)"


def snoozed(root: str) -> dict[str, datetime]:
    """When each sleeping guard of this knowledge base wakes."""
    stored = read_record(os.path.join(kb_folders.state_folder(root), "snoozed.json"))
    try:
        ends = {name: datetime.fromtimestamp(end, UTC) for name, end in stored.items()}
    except (OSError, ValueError, TypeError, OverflowError):
        return {}
    return {name: end for name, end in ends.items() if end > clock.now()}


def snooze(root: str, note_id: str, until: datetime) -> None:
    """Switches a guard off until then. A time that has come already wakes it."""
    from pathlib import Path

    from reflect.store.locks import locked

    folder = Path(home.make_private(kb_folders.state_folder(root)))
    with locked(folder / "snooze", "snoozing a guard"):
        ends = {name: end.timestamp() for name, end in (snoozed(root) | {note_id: until}).items()}
        write_json(folder / "snoozed.json", ends, durable=True)


def parse_duration(text: str) -> timedelta:
    """Reads `30m`, `2 hours` and the like. `off` is no time at all."""
    if text.strip().lower() in ("0", "off"):
        return timedelta()
    if not (found := re.fullmatch(_DURATION, text.strip().lower())):
        raise InvalidInput(f"{text!r} is not a length of time", "Write it as 30m, 2h, 1d or 1w; off ends a snooze.")
    length = timedelta(minutes=float(found[1]) * _MINUTES[found[2][0]])
    if length > timedelta(days=366):
        raise InvalidInput(f"{text} is more than a year", "Use `reflect guard set ID watch` instead.")
    return length

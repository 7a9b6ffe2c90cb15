"""Small JSON files of the local state. Hooks use them, so this imports next to nothing."""

import json
import os
from typing import Any

from reflect.store.atomic import AnyPath, replace_atomically
from reflect.store.home import make_private


def read_json(path: AnyPath) -> Any:
    """None if the file is missing, unreadable or damaged."""
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError):
        return None


def read_record(path: AnyPath) -> dict[str, Any]:
    """Empty unless the file holds a JSON object."""
    value = read_json(path)
    return value if isinstance(value, dict) else {}


def write_json(path: AnyPath, value: object, *, durable: bool = False) -> None:
    """Replaces the file in one step, in a folder that only this user may enter. `durable` outlasts a power cut."""
    make_private(os.path.dirname(path))
    replace_atomically(path, json.dumps(value).encode(), durable=durable)

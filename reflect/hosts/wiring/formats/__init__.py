"""Edits of JSON, TOML and YAML text that leave every other byte, comments included, where it was.

Each module has `parse(text)`, which raises `ValueError`, and `rewrite(text, edit)`.
"""

from typing import Any, NamedTuple

Keys = tuple[str | int, ...]


class Edit(NamedTuple):
    keys: Keys
    """What to add, replace or remove. Its parent exists; an index one past a list's end appends."""
    value: Any
    """None removes."""
    result: dict[str, Any]
    """The whole document after the edit."""


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def value_at(data: object, keys: Keys) -> Any:
    for key in keys:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data

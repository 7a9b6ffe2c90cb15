"""Changes one setting in a TOML file, and keeps its comments and layout."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from reflect.errors import InvalidInput
from reflect.store.atomic import replace_atomically
from reflect.store.home import config_file, make_private, reflect_home
from reflect.store.settings.load import clean_key, convert, find_slot
from reflect.store.settings.sections import Settings
from reflect.text.decoding import decode
from reflect.text.diffs import unified_diff
from reflect.text.strings import printable


def with_setting(text: str, key: str, value: object | None) -> str:
    """The TOML text with this setting changed, or removed if the value is None."""
    slot = find_slot(Settings(), key)
    if isinstance(value, str) and printable(value) != value:
        raise InvalidInput(f"cannot set {key}: the value holds a control character, or bytes that are not UTF-8")
    try:
        document = tomlkit.parse(text)
        section, _, name = key.rpartition(".")
        table: Any = document
        if section:
            section = _as_written(document, section)
            table = document.get(section, {}) if value is None else document.setdefault(section, tomlkit.table())
        name = _as_written(table, name)
        if value is None:
            table.pop(name, None)
        else:
            converted = convert(slot, value)
            table[name] = list(converted) if isinstance(converted, tuple) else converted
    except (InvalidInput, TOMLKitError, TypeError, AttributeError) as error:
        raise InvalidInput(f"cannot set {key}: {error}") from error
    return tomlkit.dumps(document)


def _as_written(table: Iterable[str], name: str) -> str:
    return next((key for key in table if clean_key(key) == name), name)


def set_personal(key: str, value: object | None, *, dry_run: bool = False) -> str:
    """Changes the person's own `config.toml`, and returns the diff."""
    path = Path(config_file()).resolve()
    before = path.read_bytes() if path.exists() else None
    text, encoding = decode(before or b"")
    after = encoding.encode(with_setting(text, key, value))
    if after == (before or b""):
        return ""
    if not dry_run:
        make_private(reflect_home())
        replace_atomically(path, after)
    return unified_diff(path.name, before, after)

"""Reads and checks the layers of settings."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

from reflect.errors import InvalidInput
from reflect.store.formats import current_format
from reflect.store.home import config_file
from reflect.store.settings.sections import Section, Settings
from reflect.text.decoding import text_of, unix_lines

_TRUE, _FALSE = ("true", "on", "yes", "1"), ("false", "off", "no", "0")
_TOO_LARGE = 10**12
_BARE_FORMAT = re.compile(rb"(?:\s*+#[^\n]*+\n)*+\s*+format *= *([1-9]\d{0,8})\s*+(?:#[^\n]*+\s*+)*+")


def load_settings(root: str | None, overrides: Mapping[str, object] | None = None) -> Settings:
    """Every layer applied in turn, for the knowledge base at `root` or for none."""
    settings = Settings()
    if root:
        _apply_file(settings, os.path.join(root, "reflect.toml"), shared=True)
    _apply_file(settings, config_file(), shared=False)
    slots = settings.slots()
    for key, slot in slots.items():
        if value := os.environ.get(variable := environment_name(key)):
            _assign(settings, key, slot, value, variable)
    for key, given in (overrides or {}).items():
        _assign(settings, key, find_slot(settings, key), given, "an argument")
    return settings


def environment_name(key: str) -> str:
    """The variable that overrides a setting: `REFLECT_RECALL_BUDGET` for `recall.budget`."""
    return "REFLECT_" + key.upper().replace(".", "_")


def clean_key(written: str) -> str:
    """A setting's or a section's name, whatever its letter case and with hyphens or underscores."""
    return written.strip().lower().replace("-", "_")


def find_slot(settings: Settings, key: str) -> tuple[Section, str]:
    """The section and attribute that hold a setting."""
    slots = settings.slots()
    if key not in slots:
        raise InvalidInput(f"there is no setting {key!r}{_suggestion(key, slots)}", "`reflect config` lists them all.")
    return slots[key]


def convert(slot: tuple[Section, str], value: object) -> object:
    """A typed or written value as the setting's own type."""
    section, name = slot
    default, word = getattr(type(section), name), str(value).strip()
    if isinstance(default, bool):
        if word.lower() not in _TRUE + _FALSE:
            raise InvalidInput(f"{value!r} is not true or false")
        return word.lower() in _TRUE
    if isinstance(default, int | float):
        return _number(value, whole=isinstance(default, int))
    if isinstance(default, tuple):
        items = value if isinstance(value, list | tuple) else word.split(",")
        return tuple(str(item).strip() for item in items if str(item).strip())
    if isinstance(value, list | dict):
        raise InvalidInput(f"{value!r} is not one piece of text")
    if name in section.choices and (word := word.lower()) not in section.choices[name]:
        raise InvalidInput(f"{value!r} is not one of {', '.join(section.choices[name])}")
    return word


def _number(value: object, *, whole: bool) -> float:
    try:
        number = float(str(value))
    except ValueError:
        number = -1.0
    if not number >= 0 or (whole and number < _TOO_LARGE and not number.is_integer()):
        raise InvalidInput(f"{value!r} is not a {'whole ' if whole else ''}number of 0 or more")
    if number >= _TOO_LARGE:
        raise InvalidInput(f"{value!r} is too large; the limit is {_TOO_LARGE - 1:,}")
    return int(number) if whole else number


def _assign(settings: Settings, key: str, slot: tuple[Section, str], value: object, origin: str) -> None:
    try:
        setattr(*slot, convert(slot, value))
    except InvalidInput as error:
        raise InvalidInput(f"{origin}: {key}: {error}") from error
    settings.origins[key] = origin


def _apply_file(settings: Settings, path: str, *, shared: bool) -> None:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from error
    if shared and (bare := _BARE_FORMAT.fullmatch(data)):  # The usual file, and no need to import a parser for it.
        settings.format = int(bare[1])
        return
    text, values = _parse(path, data)
    slots, lines = settings.slots(), _lines_of_keys(text)
    if shared:
        if not re.fullmatch(r"[1-9][0-9]{0,8}", stated := str(values.pop("format", 1))):
            raise InvalidInput(f"{path}:{lines.get('format', 1)}: format must be a whole number from 1, not {stated!r}")
        settings.format = int(stated)
        if settings.format > current_format():
            return  # Its settings are a later release's, and `Store` refuses it for that reason.
    for key, value in values.items():
        line = lines.get(key)
        if key not in slots:
            settings.warnings.append((path, line, f"there is no setting {key!r}{_suggestion(key, slots)}"))
        elif shared and slots[key][1] not in slots[key][0].shareable:
            settings.warnings.append((path, line, f"{key} is ignored here: only your own config.toml may set it"))
        else:
            _assign(settings, key, slots[key], value, f"{path}:{line}" if line else path)


def _parse(path: str, data: bytes) -> tuple[str, dict[str, Any]]:
    import tomllib

    try:
        text = _toml_text(data)
        return text, dict(_flatten(tomllib.loads(text)))
    except (InvalidInput, ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise InvalidInput(f"{path}{':' + line[1] if line else ''}: not valid TOML: {error}") from error


def _toml_text(data: bytes) -> str:
    """TOML is UTF-8, and every hook reads the settings. Only a file saved otherwise waits for the decoder's import."""
    try:
        return unix_lines(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return text_of(data)


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        key = prefix + clean_key(name)
        if isinstance(value, dict):
            yield from _flatten(value, f"{key}.")
        else:
            yield key, value


def _lines_of_keys(text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    table = ""
    for number, line in enumerate(text.split("\n"), start=1):
        if header := re.match(r"\s*\[([\w. -]+)\]", line):
            table = clean_key(header[1]) + "."
        else:
            lines.setdefault(table + clean_key(line.partition("=")[0]), number)
    return lines


def _suggestion(key: str, known: Mapping[str, object]) -> str:
    from difflib import get_close_matches

    return "".join(f"; did you mean {name}?" for name in get_close_matches(key, known, n=1))

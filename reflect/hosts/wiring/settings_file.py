"""One of a host's settings files, edited in place. Each edit is read back, and refused unless it did just its job."""

from pathlib import Path
from typing import Any

from reflect.errors import InvalidInput, Unavailable
from reflect.hosts.wiring.formats import Edit, Keys, json_text, toml_text, value_at, yaml_text
from reflect.text.decoding import decode

_FORMATS = {
    ".json": (json_text.parse, json_text.rewrite),
    ".toml": (toml_text.parse, toml_text.rewrite),
    ".yaml": (yaml_text.parse, yaml_text.rewrite),
}
_REMEDY = "Nothing was changed. Fix the file or move it away, then try again."


def read_bytes(path: Path) -> bytes | None:
    """None if there is no such file."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Unavailable(f"{path} cannot be read: {error.strerror}", _REMEDY) from error


class SettingsFile:
    """The `text` and the `data` of a JSON, TOML or YAML file, kept in step. Nothing is written from here."""

    def __init__(self, path: Path, content: bytes | None) -> None:
        self.path = path
        self._parse, self._rewrite = _FORMATS[path.suffix]
        try:
            self.text, self.encoding = decode(content or b"")
            self.data: dict[str, Any] = self._parse(self.text)
        except (ValueError, RecursionError, InvalidInput) as error:
            raise InvalidInput(f"{path} is not valid {path.suffix[1:].upper()}: {error}", _REMEDY) from error
        if not isinstance(self.data, dict):
            raise InvalidInput(f"{path} must hold a mapping of settings", _REMEDY)

    @classmethod
    def read(cls, path: Path) -> "SettingsFile":
        return cls(path, read_bytes(path))

    @property
    def content(self) -> bytes:
        return self.encoding.encode(self.text)

    def get(self, *keys: str | int) -> Any:
        """The value at these keys, or None."""
        return value_at(self.data, keys)

    def put(self, keys: Keys, value: object) -> None:
        """Sets a value, and makes whatever should hold it."""
        if self.get(*keys) == value:
            return
        for depth, key in enumerate(keys):
            parent, kind = self.get(*keys[:depth]), list if isinstance(key, int) else dict
            if parent is not None and not isinstance(parent, kind):
                name = ".".join(map(str, keys[:depth]))
                raise InvalidInput(f"{self.path}: {name} must be a {'list' if kind is list else 'mapping'}", _REMEDY)
        while self.get(*keys[:-1]) is None:
            keys, value = keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value}
        self._edit(keys, value)

    def remove(self, keys: Keys) -> None:
        """Removes a value, and whatever held nothing else."""
        while len(keys) > 1 and len(self.get(*keys[:-1])) == 1:
            keys = keys[:-1]
        self._edit(keys, None)

    def _edit(self, keys: Keys, value: object) -> None:
        result = _edited(self.data, keys, value)
        text = self._rewrite(self.text, Edit(keys, value, result))
        try:
            exact = self._parse(text) == result
        except ValueError:
            exact = False
        if not exact:
            message = f"{self.path}: {keys[0]} is written in a way that cannot be edited without touching the rest"
            raise InvalidInput(message, "Nothing was changed. Write it out plainly, without aliases or repeated keys.")
        self.text, self.data = text, result


def _edited(data: Any, keys: Keys, value: object) -> Any:
    key, copy = keys[0], data.copy()
    if len(keys) > 1:
        copy[key] = _edited(data[key], keys[1:], value)
    elif value is None:
        del copy[key]
    elif key == len(copy):
        copy.append(value)
    else:
        copy[key] = value
    return copy

"""Reads a note's fields the way that people type them: `Tags: a, b`, `important: Yes`, `8 June 2026`."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from reflect.errors import InvalidInput
from reflect.model.applies_to import parse_applies_to
from reflect.model.dates import format_time, parse_time
from reflect.model.guard import parse_guard
from reflect.model.note import LIST_FIELDS, STORED_STATUSES, TYPES, WRITERS
from reflect.text.strings import one_line, printable

# A mistake in one of these must not widen who sees the note, so it waits as `pending` until it is mended.
_SCOPE_FIELDS = ("status", "project", "context", "by")


class CleanFields(NamedTuple):
    """A note's fields, sorted into those that the core knows and the others."""

    known: dict[str, Any]
    extra: dict[str, Any]
    mistakes: list[tuple[str, str]]
    """The field's name, and what is wrong with it."""


def field_name(written: object) -> str:
    """`occurred_at` for `Occurred At`, `occurred-at` or `occurredAt`."""
    return re.sub(r"[\s-]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(written).strip())).lower()


def clean_fields(written: Mapping[Any, Any]) -> CleanFields:
    """Each known field in its one clean form. A mistake costs only the field that has it."""
    clean = CleanFields({}, {}, [])
    for key, value in written.items():
        name = key if key in READERS else field_name(key)
        if name not in READERS:
            clean.extra[str(key)] = value
        elif value is not None and not (isinstance(value, str) and not value.strip()):
            try:
                clean.known[name] = READERS[name](value)
            except InvalidInput as error:
                clean.mistakes.append((name, str(error) if name == "guard" else f"{name}: {error}"))
    if any(name in _SCOPE_FIELDS for name, _ in clean.mistakes):
        clean.known["status"] = "pending"
    return clean


def parse_flag(value: object) -> bool:
    """True or false, in any of the usual words."""
    word = str(value).strip().lower()
    if word not in ("true", "yes", "y", "on", "1", "false", "no", "n", "off", "0"):
        raise InvalidInput(f"{value!r} is not true or false")
    return word in ("true", "yes", "y", "on", "1")


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        raise InvalidInput("must be one line of text; put it in quotes")
    return one_line(str(value))


def _path(value: object) -> str:
    """Its spaces stay as they are, since `my  app` and `my app` are two folders."""
    return printable(value).strip() if isinstance(value, str) and "\n" not in value.strip() else _text(value)


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        raise InvalidInput("must be a list, such as [a, b]")
    items = value if isinstance(value, list | tuple) else re.split(r"[,;]", str(value))
    texts = []
    for item in items:
        while isinstance(item, list) and len(item) == 1:  # An unquoted [[wikilink]] is a list in a list.
            item = item[0]
        if item is not None:
            texts.append(_text(item).removeprefix("[[").removesuffix("]]"))
    return list(dict.fromkeys(filter(None, texts)))


def _one_of(choices: tuple[str, ...]) -> Callable[[object], str]:
    def read(value: object) -> str:
        if (word := _text(value).lower()) not in choices:
            raise InvalidInput(f"{value!r} is not one of {', '.join(choices)}")
        return word

    return read


def _context(value: object) -> str:
    kind, colon, name = _text(value).partition(":")
    context = kind.lower() + colon + name.strip()
    if not re.fullmatch("personal|team|agent:.+", context):
        raise InvalidInput(f"{value!r} is not personal, team or agent:<name>")
    return context


def _days(value: object) -> float:
    if re.fullmatch(r"\d{1,3},\d{3}", text := _text(value)):
        raise InvalidInput(f"{text!r} is ambiguous; write it without the comma, or with a decimal point")
    try:
        days = float(text.lower().removesuffix("days").removesuffix("d").replace(",", "."))
    except ValueError:
        raise InvalidInput(f"{value!r} is not a number of days") from None
    if days < 0 or not math.isfinite(days):
        raise InvalidInput(f"{value!r} must be 0 (never decays) or more")
    return int(days) if days.is_integer() else days


def _source(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {"name": ", ".join(_texts(value)) if isinstance(value, list) else _text(value)}
    source = {field_name(key): item for key, item in value.items() if item is not None}
    for name in source.keys() & {"host", "session", "branch", "trace"}:
        source[name] = _text(source[name])
    if "file" in source:
        source["file"] = _path(source["file"])
    if "line" in source:
        if not re.fullmatch(r"[0-9]{1,12}(\.0)?", line := _text(source["line"])):
            raise InvalidInput(f"line {line!r} is not a line number")
        source["line"] = int(float(line))
    return source


def _relations(value: object) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise InvalidInput("must be a mapping, such as {depends_on: [postgres]}")
    return {field_name(key): _texts(targets) for key, targets in value.items() if targets is not None}


READERS: dict[str, Callable[[object], object]] = {
    **dict.fromkeys(("id", "title", "author"), _text),
    **dict.fromkeys(LIST_FIELDS, _texts),
    **dict.fromkeys(("accepted", "important"), parse_flag),
    **dict.fromkeys(("occurred_at", "learned_at"), lambda value: format_time(parse_time(value))),
    "project": _path,
    "type": _one_of(TYPES),
    "status": _one_of(STORED_STATUSES),
    "by": _one_of(WRITERS),
    "context": _context,
    "half_life_days": _days,
    "source": _source,
    "relations": _relations,
    "guard": lambda value: parse_guard(value).to_fields(),
    "applies_to": lambda value: parse_applies_to(value).to_fields(),
}

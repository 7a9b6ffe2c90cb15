"""A guard: the part of a pattern that a program can check."""

from typing import Literal, NamedTuple

from reflect.errors import InvalidInput

Action = Literal["watch", "warn", "block"]
LADDER: tuple[Action, ...] = ("watch", "warn", "block")


class Guard(NamedTuple):
    """What a tool call may not do, and what happens if it does."""

    command: str | None = None
    """A program and its leading arguments, with flags in any order."""
    path: str | None = None
    """A glob that may not be written; beside `content`, the files that the content may not be added to."""
    content: str | None = None
    """A regular expression that may not be added."""
    instead: str | None = None
    action: Action = "watch"
    exceptions: tuple[str, ...] = ()
    """`except` in the file: commands, or globs for a path or content guard, that are let through."""
    catches: tuple[str, ...] = ()
    """The guard's own examples: calls that it must match."""
    allows: tuple[str, ...] = ()
    """Calls that it must not match."""

    def to_fields(self) -> dict[str, object]:
        """The guard as it stands in front matter."""
        fields = {"except" if name == "exceptions" else name: value for name, value in self._asdict().items()}
        return {name: list(value) if isinstance(value, tuple) else value for name, value in fields.items() if value}


def parse_guard(fields: object) -> Guard:
    """The guard that a `guard:` mapping describes."""
    if not isinstance(fields, dict):
        raise InvalidInput("guard must be a mapping, such as {command: pip install, action: warn}")
    given = {str(name).lower(): value for name, value in fields.items() if value not in (None, "")}
    known = {"command", "path", "content", "instead", "action", "except", "catches", "allows"}
    if unknown := sorted(given.keys() - known):
        raise InvalidInput(f"guard has no field {unknown[0]!r}; it takes {', '.join(sorted(known))}")
    if not given.keys() & {"command", "path", "content"}:
        raise InvalidInput("guard needs one of command, path or content")
    if "command" in given and given.keys() & {"path", "content"}:
        raise InvalidInput("guard takes a command, or a path or content, but not both")

    def text(name: str) -> str | None:
        if isinstance(given.get(name), list | dict):
            raise InvalidInput(f"guard {name} must be one line of text; put it in quotes")
        return str(given[name]) if name in given else None

    def texts(name: str) -> tuple[str, ...]:
        values = given.get(name, [])
        values = values if isinstance(values, list) else [values]
        if any(isinstance(value, list | dict) for value in values):
            raise InvalidInput(f"guard {name} must be a list of text; put each entry in quotes")
        return tuple(map(str, values))

    action = next((step for step in LADDER if step == (text("action") or "watch").lower()), None)
    if action is None:
        raise InvalidInput(f"guard action is {text('action')!r}; it must be watch, warn or block")
    lists = texts("except"), texts("catches"), texts("allows")
    return Guard(text("command"), text("path"), text("content"), text("instead"), action, *lists)

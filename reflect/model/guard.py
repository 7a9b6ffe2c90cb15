"""A guard: the part of a pattern that a program can check."""

from collections.abc import Collection
from typing import Any, Literal, NamedTuple

from reflect.errors import InvalidInput

Action = Literal["watch", "warn", "block"]
LADDER: tuple[Action, ...] = ("watch", "warn", "block")

TRIGGERS = ("command", "path", "content", "finish")
CONDITIONS = ("branch", "changed", "text", "unless")
_FIELDS = (*TRIGGERS, *CONDITIONS, "instead", "action", "except", "catches", "allows")


class Unless(NamedTuple):
    """Any one of these lets a call through."""

    ran: tuple[str, ...] = ()
    """Commands, of which one has passed since the last edit."""
    changed: tuple[str, ...] = ()
    """Globs, of which the session has changed a file too."""
    text: str | None = None
    """A regular expression that the command's text matches."""
    used: tuple[str, ...] = ()
    """Tools, skills or sub-agents, of which the session has used one."""

    def __bool__(self) -> bool:
        return any(self)

    def to_fields(self) -> dict[str, object]:
        """As it stands in front matter."""
        return {name: one_or_list(value) for name, value in self._asdict().items() if value}


class Guard(NamedTuple):
    """A trigger, conditions that must all hold, what lets a call through, and what happens otherwise."""

    commands: tuple[str, ...] = ()
    """Each a program and its leading arguments, with flags in any order."""
    paths: tuple[str, ...] = ()
    """Globs that may not be written; beside `content`, the files that the content may not be added to."""
    content: str | None = None
    """A regular expression that may not be added."""
    finish: bool = False
    """The trigger is the end of the agent's turn."""
    branches: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    """Globs, of which the session has changed a file. For `git commit`, the commit has."""
    text: str | None = None
    """A regular expression that the command's arguments, message or body match."""
    unless: Unless = Unless()
    instead: str | None = None
    action: Action = "watch"
    exceptions: tuple[str, ...] = ()
    """`except` in the file: commands for a guard on a command, and otherwise globs, that are let through."""
    catches: tuple[str, ...] = ()
    """The guard's own examples: calls that it must match."""
    allows: tuple[str, ...] = ()
    """Calls that it must not match."""

    @property
    def has_conditions(self) -> bool:
        """Whether it takes more than the trigger to fire."""
        return bool(self.branches or self.changed or self.text or self.unless)

    @property
    def check(self) -> "Guard":
        """Only what decides whether it fires, for comparing two guards."""
        return self._replace(
            instead=None, action="watch", exceptions=tuple(sorted(self.exceptions)), catches=(), allows=()
        )

    def to_fields(self) -> dict[str, object]:
        """The guard as it stands in front matter."""
        fields = {
            "command": one_or_list(self.commands),
            "path": one_or_list(self.paths),
            "content": self.content,
            "finish": self.finish,
            "branch": one_or_list(self.branches),
            "changed": one_or_list(self.changed),
            "text": self.text,
            "unless": self.unless.to_fields(),
            "instead": self.instead,
            "action": self.action,
            "except": list(self.exceptions),
            "catches": list(self.catches),
            "allows": list(self.allows),
        }
        return {name: value for name, value in fields.items() if value}


def one_or_list(value: str | tuple[str, ...]) -> str | list[str]:
    """A list of one is written as that one."""
    if isinstance(value, str):
        return value
    return value[0] if len(value) == 1 else list(value)


def parse_guard(fields: object) -> Guard:
    """The guard that a `guard:` mapping describes."""
    if not isinstance(fields, dict):
        raise InvalidInput("guard must be a mapping, such as {command: pip install, action: warn}")
    given = _Part("guard", fields, _FIELDS)
    given.require_filled(CONDITIONS)
    guard = Guard(
        commands=given.texts("command"),
        paths=given.texts("path"),
        content=given.text("content"),
        finish=given.flag("finish"),
        branches=given.texts("branch"),
        changed=given.texts("changed"),
        text=given.text("text"),
        unless=_parse_unless(given.values.get("unless", {})),
        instead=given.text("instead"),
        action=_parse_action(given.text("action")),
        exceptions=given.texts("except"),
        catches=given.texts("catches"),
        allows=given.texts("allows"),
    )
    _require_one_trigger(guard)
    return guard


def _parse_unless(fields: object) -> Unless:
    if not isinstance(fields, dict):
        raise InvalidInput("guard unless must be a mapping, such as {ran: make test}")
    given = _Part("guard unless", fields, Unless._fields)
    given.require_filled(Unless._fields)
    return Unless(given.texts("ran"), given.texts("changed"), given.text("text"), given.texts("used"))


def _parse_action(name: str | None) -> Action:
    for step in LADDER:
        if step == (name or "watch").lower():
            return step
    raise InvalidInput(f"guard action is {name!r}; it must be watch, warn or block")


def _require_one_trigger(guard: Guard) -> None:
    writes = bool(guard.paths or guard.content)
    if not (guard.commands or writes or guard.finish):
        raise InvalidInput("guard needs one of command, path, content or finish")
    if guard.commands and writes:
        raise InvalidInput("guard takes a command, or a path or content, but not both")
    if guard.finish and (guard.commands or writes):
        raise InvalidInput("guard takes finish, or a command, path or content, but not both")
    if (guard.text or guard.unless.text) and not guard.commands:
        raise InvalidInput("guard text is about a command's arguments, so it needs a command")


class _Part:
    """One mapping of a guard, as people type it."""

    def __init__(self, label: str, fields: dict[Any, Any], known: Collection[str]) -> None:
        self._label = label
        self._written = {str(name).lower(): value for name, value in fields.items()}
        self.values = {name: value for name, value in self._written.items() if value not in (None, "")}
        if unknown := sorted(self.values.keys() - set(known)):
            raise InvalidInput(f"{label} has no field {unknown[0]!r}; it takes {', '.join(sorted(known))}")

    def require_filled(self, names: Collection[str]) -> None:
        """A condition that was left empty must not be skipped: the guard would catch more than was meant."""
        for name in names:
            if name in self._written and self._written[name] in (None, "", [], {}, [None], [""]):
                raise InvalidInput(f"{self._label} {name} is empty; fill it in or take it out")

    def text(self, name: str) -> str | None:
        if isinstance(self.values.get(name), list | dict):
            raise InvalidInput(f"{self._label} {name} must be one line of text; put it in quotes")
        return str(self.values[name]) if name in self.values else None

    def texts(self, name: str) -> tuple[str, ...]:
        values = self.values.get(name, [])
        values = values if isinstance(values, list | tuple) else [values]
        if any(isinstance(value, list | dict) for value in values):
            raise InvalidInput(f"{self._label} {name} must be text or a list of text; put each entry in quotes")
        return tuple(str(value) for value in values if value not in (None, ""))

    def flag(self, name: str) -> bool:
        value = str(self.values.get(name, "false")).lower()
        if value not in ("true", "yes", "on", "false", "no", "off"):
            raise InvalidInput(f"{self._label} {name} is {value!r}; it must be true or false")
        return value in ("true", "yes", "on")

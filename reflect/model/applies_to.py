"""When a note is needed: the files and the commands that it is about."""

from typing import NamedTuple

from reflect.errors import InvalidInput


class AppliesTo(NamedTuple):
    """A note is given when a tool call touches such a file or runs such a command."""

    paths: tuple[str, ...] = ()
    """Globs, as a guard's."""
    commands: tuple[str, ...] = ()
    """Each a program and its leading arguments."""

    def to_fields(self) -> dict[str, list[str]]:
        """As it stands in front matter."""
        return {name: list(values) for name, values in self._asdict().items() if values}


def parse_applies_to(fields: object) -> AppliesTo:
    """What an `applies_to:` mapping describes. One string stands for a list of one."""
    if not isinstance(fields, dict):
        raise InvalidInput("must be a mapping, such as {paths: docs/**, commands: git commit}")
    given = {str(name).lower(): value for name, value in fields.items()}
    if unknown := sorted(given.keys() - set(AppliesTo._fields)):
        raise InvalidInput(f"has no field {unknown[0]!r}; it takes paths and commands")
    found = AppliesTo(_texts("paths", given.get("paths")), _texts("commands", given.get("commands")))
    if not any(found):
        raise InvalidInput("needs paths or commands")
    return found


def _texts(name: str, value: object) -> tuple[str, ...]:
    values = [each for each in (value if isinstance(value, list | tuple) else [value]) if each not in (None, "")]
    if any(isinstance(each, list | dict) for each in values):
        raise InvalidInput(f"{name} must be text or a list of text; put each entry in quotes")
    return tuple(str(each).strip() for each in values)

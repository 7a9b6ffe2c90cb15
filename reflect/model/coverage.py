"""What the rule files say of a lesson. Computed, never stored in a note."""

from typing import Any, NamedTuple


class RuleLine(NamedTuple):
    """Where a rule starts."""

    path: str
    """From the top of the project, or from `~`."""
    line: int
    hosts: tuple[str, ...] = ()
    """Those whose every session starts with it."""

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Coverage(NamedTuple):
    """The lines that say the lesson already, and those that overrule it."""

    covered_by: tuple[RuleLine, ...] = ()
    contradicted_by: tuple[RuleLine, ...] = ()
    exported_to: tuple[str, ...] = ()
    """The hosts that have it from the block of `reflect export`."""
    said_again: bool = False
    """The person has had to say it since those lines were written."""

    def to_json(self) -> dict[str, Any]:
        """The keys that it adds to a note."""
        lines = {"covered_by": self.covered_by, "contradicted_by": self.contradicted_by}
        return {name: [{"path": each.path, "line": each.line} for each in lines[name]] for name in lines}

"""The result of an export."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Exported:
    """What an export did: the ids that went out, and the paths that were written or removed."""

    patterns: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)
    waiting: int = 0
    """Patterns and skills that would be exported if the person accepted them."""
    left_out: list[dict[str, str]] = field(default_factory=list)
    """Accepted patterns that a file did not get: the `id`, the `file`, and `why`."""
    kept: dict[str, list[str]] = field(default_factory=dict)
    """By file, the entries that teammates have exported."""
    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    """Files that were left as they are, each with the reason."""
    notices: list[str] = field(default_factory=list)
    diff: str = ""
    dry_run: bool = False

    def to_json(self) -> dict[str, Any]:
        """What `reflect export --json` prints."""
        return dict(vars(self))

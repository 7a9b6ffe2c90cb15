"""A ledger line: one derivation, verdict or deletion, with the hashes of its evidence and none of its text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from reflect.errors import InvalidInput


@dataclass(frozen=True)
class Entry:
    """One line. `detail` is the keys that only its action has; schemas/ledger.schema.json lists the actions."""

    at: str
    action: str
    id: str
    by: str
    evidence: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """`from` in the file: the id of the note that each hash was taken of, if the evidence is notes."""
    change: str = ""
    """The `Change` that wrote the line. Its commit names it too."""
    detail: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        line = {"at": self.at, "action": self.action, "id": self.id, "by": self.by}
        rest = {"from": list(self.sources), "evidence": list(self.evidence), **self.detail, "change": self.change}
        return line | {name: value for name, value in rest.items() if value not in (None, [], "")}

    @classmethod
    def from_json(cls, line: object) -> "Entry":
        if not isinstance(line, dict):
            raise InvalidInput("a ledger line must be a JSON object")
        rest = dict(line)
        head = [rest.pop(name, None) for name in ("at", "action", "id", "by")]
        evidence, sources = rest.pop("evidence", []), rest.pop("from", [])
        if not all(isinstance(value, str) for value in head):
            raise InvalidInput("a ledger line needs at, action, id and by")
        if not all(isinstance(value, list) for value in (evidence, sources, rest.get("dropped", []))):
            raise InvalidInput("a ledger line's evidence, from and dropped must be lists")
        at, action, note_id, by = map(str, head)
        change = str(rest.pop("change", ""))
        return cls(at, action, note_id, by, tuple(map(str, evidence)), tuple(map(str, sources)), change, rest)


def in_force(entries: Iterable[Entry]) -> list[Entry]:
    """Oldest first, without the lines of changes that were undone."""
    ordered = sorted(entries, key=lambda entry: entry.at)
    undone = {entry.id for entry in ordered if entry.action == "undo"}
    return [entry for entry in ordered if entry.change not in undone]

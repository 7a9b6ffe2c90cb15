"""The fields to change when the person sets a guard. Pure."""

from collections.abc import Mapping
from typing import Any

from reflect.errors import InvalidInput
from reflect.guard.match import check_guard
from reflect.model.guard import parse_guard
from reflect.model.note import Note

_MATCHERS = ("command", "path", "content")


def changes_for(note: Note, action: str | None, parts: Mapping[str, Any]) -> dict[str, object]:
    """Only what differs, so that moving a guard on the ladder changes one line. `exceptions` adds to `except`."""
    given = {name: value for name, value in parts.items() if value}
    if note.kind != "pattern":
        raise InvalidInput(f"{note.id} is no pattern, and only a pattern has a guard", "See `reflect list patterns`.")
    if note.status in ("pending", "superseded", "expired") and action != "off":
        remedy = "Decide it in `reflect review` first." if note.status == "pending" else "Nothing was changed."
        raise InvalidInput(f"{note.id} is {note.status}, so a guard on it would do nothing", remedy)
    if action == "off":
        if given:
            raise InvalidInput("off removes the guard, so it takes nothing that describes one")
        return {"guard": None}
    if not note.guard and not given.keys() & set(_MATCHERS):
        raise InvalidInput(f"{note.id} has no guard: it is advice", "Give it one with --command, --path or --content.")
    old: dict[str, Any] = note.guard.to_fields() if note.guard else {}
    new = dict(old)
    if (matcher := _matcher(given)) and matcher != _matcher(old):
        # The examples were made for what the guard used to match, and so were exceptions of another kind.
        same_kind = ("command" in matcher) == ("command" in old)
        kept = ("instead", "action", "except") if same_kind else ("instead", "action")
        new = {name: old[name] for name in kept if name in old}
    if exceptions := given.pop("exceptions", ()):
        new["except"] = list(dict.fromkeys([*new.get("except", ()), *exceptions]))
    guard = parse_guard(new | given | ({"action": action} if action else {}))
    # Lowering a guard must work even when it is broken.
    if (given or exceptions or guard.action != "watch") and (faults := check_guard(guard)):
        raise InvalidInput(faults[0], f"Nothing was changed. The guard and its examples are in {note.path}.")
    fields = guard.to_fields()
    if not note.guard:
        return {"guard": fields}
    return {f"guard.{name}": fields.get(name) for name in {**old, **fields} if old.get(name) != fields.get(name)}


def _matcher(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: fields[name] for name in _MATCHERS if name in fields}

"""The fields to change when the person sets a guard. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any

from reflect.errors import InvalidInput
from reflect.guard.checking import check_guard
from reflect.model.guard import TRIGGERS, Guard, Unless, parse_guard
from reflect.model.note import Note

PARTS = (*TRIGGERS, "branch", "changed", "text", *(f"unless-{name}" for name in Unless._fields), "instead", "except")
"""As `guard set` spells them."""
_PATTERNS = ("content", "text", "unless-text")


def changes_for(
    note: Note, action: str | None, parts: Mapping[str, Any], drop: str | Sequence[str]
) -> dict[str, object]:
    """Only what differs, so that moving a guard on the ladder changes one line. `except` is added to."""
    given = {name: _one_pattern(value) if name in _PATTERNS else value for name, value in parts.items() if value}
    drop = [name.replace("_", "-").lstrip("-") for name in ([drop] if isinstance(drop, str) else drop)]
    _require_a_guard_may_change(note, action)
    if action == "off":
        if given or drop:
            raise InvalidInput("off removes the guard, so it takes nothing that describes one")
        return {"guard": None}
    if not note.guard and not given.keys() & set(TRIGGERS):
        remedy = "Give it one with --command, --path, --content or --finish."
        raise InvalidInput(f"{note.id} has no guard: it is advice", remedy)
    guard = _changed(note.guard, given | ({"action": action} if action else {}), drop)
    # Lowering a guard must work even when it is broken.
    if (given or drop or guard.action != "watch") and (faults := check_guard(guard)):
        raise InvalidInput(faults[0], f"Nothing was changed. The guard and its examples are in {note.path}.")
    new = guard.to_fields()
    if not note.guard:
        return {"guard": new}
    old = note.guard.to_fields()
    return {f"guard.{name}": new.get(name) for name in {**new, **old} if old.get(name) != new.get(name)}


def guard_from_parts(parts: Mapping[str, Sequence[str]]) -> Guard:
    """The `watch` guard with these `PARTS`, each given once or more."""
    if unknown := sorted(parts.keys() - set(PARTS)):
        raise InvalidInput(f"a guard has no part {unknown[0]!r}")
    fields: dict[str, Any] = {name: list(values) for name, values in parts.items()}
    fields |= {name: _one_pattern(parts[name]) for name in _PATTERNS if name in parts}
    fields |= {name: parts[name][0] for name in ("finish", "instead") if name in parts}
    return parse_guard(_nested(fields))


def as_options(guard: Guard) -> list[str]:
    """The options of `guard set` that write this guard."""
    options: list[str] = []
    for name, value in _flat(guard).items():
        for each in value if isinstance(value, list) else [value]:
            if name in PARTS:
                options += [f"--{name}"] if each is True else [f"--{name}", each]
    return options


def _one_pattern(patterns: str | Sequence[str]) -> str:
    """A regular expression that finds any of them."""
    if isinstance(patterns, str):
        return patterns
    return patterns[0] if len(patterns) == 1 else "|".join(f"(?:{pattern})" for pattern in patterns)


def _require_a_guard_may_change(note: Note, action: str | None) -> None:
    if note.kind != "pattern":
        raise InvalidInput(f"{note.id} is no pattern, and only a pattern has a guard", "See `reflect list patterns`.")
    if note.status in ("pending", "superseded", "expired") and action != "off":
        remedy = "Decide it in `reflect review` first." if note.status == "pending" else "Nothing was changed."
        raise InvalidInput(f"{note.id} is {note.status}, so a guard on it would do nothing", remedy)


def _changed(old: Guard | None, given: Mapping[str, Any], drop: Sequence[str]) -> Guard:
    if unknown := [name for name in drop if name not in (*PARTS, "unless")]:
        raise InvalidInput(f"a guard has no part {unknown[0]!r} to drop", f"Its parts are {', '.join(PARTS)}.")
    kept = _flat(old) if old else {}
    kept = {name: value for name, value in kept.items() if name not in drop and name.partition("-")[0] not in drop}
    fields = _making_room(kept, given) | dict(given)
    if "except" in given:
        added = [given["except"]] if isinstance(given["except"], str) else given["except"]
        fields["except"] = list(dict.fromkeys([*kept.get("except", ()), *added]))
    try:
        guard = parse_guard(_nested(fields))
    except InvalidInput as error:
        in_the_way = [f"--drop {name}" for name in TRIGGERS if name in kept and name not in given]
        if not (in_the_way and given.keys() & set(TRIGGERS)):
            raise
        raise InvalidInput(str(error), f"Nothing was changed. To replace it, add {' '.join(in_the_way)}.") from None
    if old and guard.check._replace(exceptions=()) != old.check._replace(exceptions=()):
        return _with_examples_that_hold(guard)
    return guard


def _making_room(kept: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A guard has one trigger. In two cases a new one of another kind leaves no doubt what becomes of the old."""
    fields = dict(kept)
    commands = [given["command"]] if isinstance(given.get("command"), str) else list(given.get("command", ()))
    if commands == ["git commit"] and "path" in kept and not {"content", "changed", "except"} & {*kept, *given}:
        fields["changed"] = fields.pop("path")
    if "command" in kept and not commands and given.keys() & {"path", "content"}:
        fields = {name: value for name, value in kept.items() if name not in ("command", "except")}
    return fields


def _with_examples_that_hold(guard: Guard) -> Guard:
    """The others were made for what the guard used to match."""
    bare = guard._replace(catches=(), allows=())
    return guard._replace(
        catches=tuple(each for each in guard.catches if not check_guard(bare._replace(catches=(each,)))),
        allows=tuple(each for each in guard.allows if not check_guard(bare._replace(allows=(each,)))),
    )


def _flat(guard: Guard) -> dict[str, Any]:
    fields = {name: value for name, value in guard.to_fields().items() if name != "unless"}
    return fields | {f"unless-{name}": value for name, value in guard.unless.to_fields().items()}


def _nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    unless = {name.removeprefix("unless-"): value for name, value in flat.items() if name.startswith("unless-")}
    fields = {name: value for name, value in flat.items() if not name.startswith("unless-")}
    return fields | ({"unless": unless} if unless else {})

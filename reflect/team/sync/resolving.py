"""Merges one file that two machines have both changed, wherever that needs no choice between two people's words."""

import json
from collections.abc import Callable
from typing import Any

from reflect.errors import InvalidInput
from reflect.model.episode import goes_on
from reflect.model.fields import clean_fields, field_name
from reflect.model.note import LIST_FIELDS
from reflect.model.skill import DO, DO_NOT, RULES, is_as_written, metadata_value, rule_in, with_line
from reflect.store.git.trees import merge_text
from reflect.store.notes import header, notefile
from reflect.store.notes.layout import kind_of
from reflect.text.decoding import decode, restore_line_ends, text_of

_RULE_HEADINGS = (DO, DO_NOT, RULES)
_GENERATED = ("# Rules for ", "Use when a task")


class _Clash(Exception):
    """Only a person can choose."""


def resolve(path: str, base: bytes | None, mine: bytes, theirs: bytes) -> bytes | None:
    """None is a real conflict. `base` is None where both machines created the file."""
    try:
        if notefile.is_jsonl(path):
            return _as_text(base, mine, theirs, _merge_lines)
        if _is_draft_skill(path, mine) or _is_draft_skill(path, theirs):
            return theirs if _is_draft_skill(path, mine) else mine
        if base is not None and (merged := merge_text(base, mine, theirs)) is not None:
            before = max(len(notefile.parse_file(path, side).problems) for side in (mine, theirs))
            if len(notefile.parse_file(path, merged).problems) <= before:  # Else both added one field, lines apart.
                return merged
        if kind := kind_of(path):
            return _as_text(base, mine, theirs, lambda *texts: _merge_note(kind, *texts))
    except (_Clash, InvalidInput):
        return None
    return None


def _is_draft_skill(path: str, data: bytes) -> bool:
    """One that waits as `reflect` wrote it holds nobody's words, so the other machine's version can take its place."""
    notes = notefile.parse_file(path, data).notes if kind_of(path) == "skill" else []
    return any(note.stored_status == "pending" and is_as_written(note) for note in notes)


def _as_text(base: bytes | None, mine: bytes, theirs: bytes, merge: Callable[[str, str, str], str]) -> bytes:
    original, encoding = decode(theirs)
    old, own, other = (text_of(data or b"") for data in (base, mine, theirs))
    return encoding.encode(restore_line_ends(original, merge(old, own, other)))


def _merge_lines(base: str, mine: str, theirs: str) -> str:
    old, own, other = ([line for line in text.split("\n") if line.strip()] for text in (base, mine, theirs))
    removed, known = set(old) - set(own), {*old, *other}
    added, their_new = [line for line in own if line not in known], set(other) - set(old)
    # Ledger lines share the id of the note that they are about. Two versions of one note's line are a conflict.
    rewritten = {_note_id(line) for line in removed - set(other)} & {_note_id(line) for line in (*added, *their_new)}
    added_twice = {_note_id(line) for line in added} & {_note_id(line) for line in their_new}
    if (rewritten | added_twice) - {None}:
        raise _Clash
    return "".join(f"{line}\n" for line in [*(line for line in other if line not in removed), *added])


def _note_id(line: str) -> str | None:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return str(value["id"]) if isinstance(value, dict) and "id" in value and "text" in value else None


def _merge_note(kind: str, base: str, mine: str, theirs: str) -> str:
    documents = [header.split(text) for text in (base, mine, theirs)]
    old, own, other = (_flat(document.fields) for document in documents)
    body = _merge_body(kind, *(document.body for document in documents))
    fields = {
        keys: _merge_field(keys[-1], old.get(keys), own.get(keys), other.get(keys), new=not base)
        for keys in {**other, **own}
    }
    if not base:
        _keep_what_was_accepted(fields, body, (own, documents[1].body), (other, documents[2].body))
    merged = theirs[: len(theirs) - len(documents[2].body)] + body
    for keys, value in fields.items():
        if value != other.get(keys):
            listed = kind == "skill" and isinstance(value, list)
            merged = header.set_field(merged, keys, metadata_value(value) if listed else value)
    return merged


def _flat(fields: dict[str, Any]) -> dict[tuple[str, ...], Any]:
    """Each field by its keys, of which a skill's `metadata` has two."""
    flat: dict[tuple[str, ...], Any] = {}
    for name, value in fields.items():
        if name == "metadata" and isinstance(value, dict):
            flat |= {(name, field_name(key)): metadata_value(item) for key, item in value.items()}
        else:
            flat[(field_name(name),)] = value
    return flat


def _merge_field(name: str, base: Any, mine: Any, theirs: Any, *, new: bool) -> Any:
    """`new` is for a note that both machines made, where fields that only record how it was learned may differ."""
    if mine in (base, theirs) or theirs == base:
        return theirs if mine == base else mine
    if name in LIST_FIELDS:
        old, own, other = (clean_fields({name: value}).known.get(name, []) for value in (base, mine, theirs))
        dropped = set(old) - (set(own) & set(other))
        return [item for item in dict.fromkeys([*other, *own]) if item not in dropped] or None
    if name == "status" and {mine, theirs} == {"superseded", "expired"}:
        return "expired"
    if new and name in ("learned_at", "occurred_at"):
        return min(mine, theirs, key=str)
    if new and name == "project":  # Only one of the machines could see the repository behind the transcript's folder.
        return min(theirs, mine, key=lambda project: str(project).startswith("/"))
    if new and name in ("source", "description", "guard"):
        return theirs
    raise _Clash


_Side = tuple[dict[tuple[str, ...], Any], str]


def _keep_what_was_accepted(fields: dict[tuple[str, ...], Any], body: str, *sides: _Side) -> None:
    """In a note that both machines made, acceptance covers what the person saw on one of them, and no more."""

    def vouched(side: dict[tuple[str, ...], Any]) -> bool:
        known = clean_fields({keys[-1]: value for keys, value in side.items()}).known
        return bool(known.get("accepted", known.get("by", "person") == "person"))

    accepted = [(side, text) for side, text in sides if vouched(side)]
    guards = [side.get(("guard",)) for side, _ in accepted]
    if len(accepted) == 2 and all(guards) and guards[0] != guards[1]:
        raise _Clash
    if accepted:
        fields[("guard",)] = next(filter(None, guards), None)
    if len(accepted) == 1 and accepted[0][1] != body and ("metadata", "accepted") in fields:
        fields["metadata", "accepted"] = None


def _merge_body(kind: str, base: str, mine: str, theirs: str) -> str:
    if mine in (base, theirs) or theirs == base:
        return theirs if mine == base else mine
    shorter, longer = sorted((mine, theirs), key=len)
    if kind == "episode" and longer.startswith(shorter.rstrip()):  # One machine read further into the session.
        return longer
    if base and (merged := merge_text(base.encode(), mine.encode(), theirs.encode())) is not None:
        return merged.decode()
    if kind == "episode" and (goes_on(mine, theirs) or goes_on(theirs, mine)):
        return theirs if goes_on(mine, theirs) else mine
    if kind == "skill" and _prose(mine) in (_prose(theirs), _prose(base)):
        return _with_rules_of(base, mine, theirs)
    if kind == "skill" and _prose(theirs) == _prose(base):
        return _with_rules_of(base, theirs, mine)
    raise _Clash


def _prose(body: str) -> list[str]:
    lines = (line for line in body.split("\n") if line.strip() and line not in _RULE_HEADINGS)
    return [line for line in lines if not rule_in(line) and not line.startswith(_GENERATED)]


def _rules(body: str) -> dict[str, tuple[str, str]]:
    """The heading and the line of each pattern's rule in a skill."""
    rules, heading = {}, _RULE_HEADINGS[0]
    for line in body.split("\n"):
        heading = line if line.startswith("#") else heading
        if rule := rule_in(line):
            rules[rule.pattern] = heading, line
    return rules


def _with_rules_of(base: str, giver: str, taker: str) -> str:
    """The skill `taker`, with the rules that `giver` added, changed or removed since `base`."""
    old, given, held = _rules(base), _rules(giver), _rules(taker)
    lines = taker.rstrip().split("\n")
    for pattern in {**old, **given}:
        wanted = _merge_field("rule", old.get(pattern), given.get(pattern), held.get(pattern), new=False)
        if wanted == held.get(pattern):
            continue
        if pattern in held:
            lines.remove(held[pattern][1])
        if wanted:
            lines = with_line("\n".join(lines), *wanted).split("\n")
    return "\n".join(lines) + "\n"

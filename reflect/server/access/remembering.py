"""Remembering over a network, where a client may send the same request twice."""

from collections.abc import Mapping, Sequence
from typing import Any

from reflect.learn.editing import add_memories, given_fields
from reflect.learn.memories import existing_copy
from reflect.model.note import Note
from reflect.workspace import Workspace
from reflect.workspace.transaction import Saved, Transaction


def remember_once(
    workspace: Workspace, memories: Sequence[Mapping[str, Any]], trace_id: str | None, *, dry_run: bool
) -> list[Saved]:
    """A memory whose `source.request` has been seen before is not written again, whatever became of it."""
    asked = [(memory.get("text", ""), _placed(memory)) for memory in memories]
    keys = [key for _, fields in asked if (key := _request_key(fields))]
    with workspace.transaction(dry_run=dry_run) as change:
        requested = change.index.memories_from_requests(keys) if keys else []
        earlier = {note.source["request"]: note for note in requested}
        known = [
            earlier.get(_request_key(fields)) or _copy_of(change, text, fields, trace_id) for text, fields in asked
        ]
        new = [(text, traced(fields, trace_id)) for (text, fields), note in zip(asked, known, strict=True) if not note]
        written = iter(add_memories(change, new))
    return change.saved(*(note or next(written) for note in known))


def traced(fields: Mapping[str, Any], trace_id: str | None) -> Mapping[str, Any]:
    """A new note's fields, with the id of the request's span in their `source`."""
    if not trace_id:
        return fields
    return {**fields, "source": {**fields.get("source", {}), "trace": trace_id}}


def _copy_of(change: Transaction, text: str, fields: Mapping[str, Any], trace_id: str | None) -> Note | None:
    """Looked for here where a trace id or a request's key would make every copy look new."""
    if not trace_id and "source" not in fields:
        return None
    copy = existing_copy(change.index, text, {**fields, "source": None})
    return copy if copy and (copy.accepted or change.by != "person") else None


def _placed(memory: Mapping[str, Any]) -> dict[str, Any]:
    """Says outright that it has no project or context, so that a private copy does not pass for the team's."""
    fields = given_fields({**memory, "text": None})
    return fields | {name: fields.get(name) for name in ("project", "context")}


def _request_key(fields: Mapping[str, Any]) -> object:
    return fields.get("source", {}).get("request")

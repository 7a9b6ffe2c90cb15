"""The person changes a pattern's guard, and so accepts the pattern."""

from collections.abc import Mapping

from reflect.errors import InvalidInput
from reflect.guard.in_workspace import prepare, require_person
from reflect.learn.editing import set_fields
from reflect.model.note import Note
from reflect.workspace import Workspace
from reflect.workspace.transaction import Saved


def own_pattern(workspace: Workspace, id: str) -> Note:
    """One that the person may change here."""
    require_person(workspace)
    note = workspace.get(id)
    if note.id not in workspace.index.by_id([note.id]):
        remedy = "Name that one with --kb, or snooze the guard on this machine."
        raise InvalidInput(f"{note.id} is in another knowledge base than the one that is written to", remedy)
    return note


def change_and_accept(workspace: Workspace, note: Note, changes: Mapping[str, object], *, dry_run: bool) -> Saved:
    accepting = {} if note.accepted else {"accepted": True}
    saved = set_fields(workspace, note.id, {**changes, **accepting}, dry_run=dry_run)
    if not dry_run:
        prepare(workspace)
    return saved

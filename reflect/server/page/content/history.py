"""Commits and their diffs, cut to what a page can show."""

from pathlib import Path
from typing import Any

from reflect.errors import NotFound
from reflect.model.note import Note
from reflect.server.access import CallerView
from reflect.server.access.disclosure import note_paths
from reflect.store.change import read_inside
from reflect.store.git import working_tree
from reflect.store.git.history import file_at
from reflect.store.git.repository import checkout_of
from reflect.store.redaction.redact import redact
from reflect.text.diffs import unified_diff

DEEPEST = 1000
"""How many commits back the page looks."""
_MOST_LINES, _MOST_FILES = 1500, 50


def commits(view: CallerView, id: str, limit: int, offset: int) -> dict[str, Any]:
    """A page of the commits that touched one note, or any. `uncommitted` is the hand edits to the same."""
    found = view.log(id, offset + limit + 1)
    rows = [{**each.to_json(), "paths": len(each.paths)} for each in found[offset : offset + limit]]
    by_hand = _uncommitted(view, id) if view.caller.sees_all and not offset else ""
    return {"commits": rows, "more": offset + limit < min(len(found), DEEPEST), "uncommitted": _cut(by_hand)}


def diff(view: CallerView, commit: str, id: str) -> dict[str, Any]:
    """What one commit changed, in one note if `id` is given."""
    for limit in (20, DEEPEST):
        if found := next((each for each in view.log(id, limit) if each.id == commit), None):
            patch = view.diff(found, id)
            return _cut(_own_lines(patch, view.present_or_deleted(id)) if id else patch)
    raise NotFound(f"there is no commit {commit!r} in this history", "`reflect log` shows it.")


def _uncommitted(view: CallerView, id: str) -> str:
    root = view.whole_workspace("see hand edits").root
    if id:
        note = view.present_or_deleted(id)
        return _own_lines(_edit(root, note.path), note)
    changed = working_tree.uncommitted(root) if checkout_of(root) else ()
    paths = [path for path in note_paths(sorted(changed)) if not (root / path).is_symlink()]
    return "".join(_edit(root, path) for path in paths[:_MOST_FILES])


def _edit(root: Path, path: str) -> str:
    """Redacted, since a hand edit with a secret in it is just what stays uncommitted."""
    before, after = file_at(root, "HEAD", path), read_inside(root, path)
    return "" if before == after else redact(unified_diff(path, before, after))


def _own_lines(patch: str, note: Note) -> str:
    """A JSONL file holds many notes. Where its lines name their ids, only this one's are of interest."""
    lines = patch.split("\n") if note.line else []
    own = [line for line in lines if line.startswith(("+", "-")) and f'"{note.id}"' in line]
    return "\n".join([f"--- a/{note.path}", f"+++ b/{note.path}", "@@", *own]) if own else patch


def _cut(patch: str) -> dict[str, Any]:
    lines = patch.split("\n")
    return {"diff": "\n".join(lines[:_MOST_LINES]), "lines_left_out": max(len(lines) - _MOST_LINES, 0)}

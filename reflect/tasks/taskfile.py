"""A task as a Markdown file: its state in the header, and its data in a JSON block. Read without the index."""

import json
import logging
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from reflect.errors import InvalidInput
from reflect.model.dates import parse_time
from reflect.model.fields import field_name
from reflect.model.note import Note
from reflect.model.task import MAX_DATA_CHARS, STATES, Task, plain_data
from reflect.store.change import Change, read_inside
from reflect.store.notes import header, layout, notefile
from reflect.store.redaction.redact import redact
from reflect.text.decoding import text_of
from reflect.text.strings import printable

log = logging.getLogger("reflect")

_BLOCK = re.compile(r"(?ms)^## Checkpoint[ \t]*\n\s*^```json[ \t]*\n(.*?)^```[ \t]*$")
_FINISHED = re.compile(rb"\A---\r?\n(?:[\w]+: .*\n)*?state: finished\r?\n")
_SYNONYMS = {"done": "finished", "closed": "finished", "open": "running", "": "running"}
_HEADER = ("state", "step", "checkpoints", "question", "approval", "updated_at")


def read_tasks(root: Path, *, only_open: bool = False) -> tuple[list[tuple[Task, Note]], dict[str, str]]:
    """The tasks that can be read, and for each other file what is wrong with it."""
    tasks, broken = [], {}
    for path, signature in sorted(layout.scan(str(root), ["tasks"]).items()):
        if signature in ("link", "misnamed", "unreadable", layout.CONFLICT_COPY) or notefile.is_jsonl(path):
            continue
        data = read_inside(root, path) or b""
        try:
            if not (only_open and _FINISHED.match(data)):
                tasks.append(parse_task(path, data))
        except InvalidInput as error:
            broken[path] = str(error)
    return [pair for pair in tasks if not (only_open and pair[0].state == "finished")], broken


def parse_task(path: str, data: bytes) -> tuple[Task, Note]:
    """The task in a file, and the same file as a note."""
    parsed = notefile.parse_file(path, data)
    if parsed.problems or not parsed.notes:
        raise InvalidInput(str(parsed.problems[0]) if parsed.problems else f"{path} is empty")
    note = parsed.notes[0]
    written = {field_name(name): "" if value is None else str(value).strip() for name, value in note.extra.items()}
    state = _SYNONYMS.get(state := written.get("state", "").lower(), state)
    try:
        if state not in STATES:
            raise InvalidInput(f"the state {state!r} is not one of {', '.join(STATES)}")
        if not (checkpoints := written.get("checkpoints") or "0").isdecimal():
            raise InvalidInput(f"checkpoints is {checkpoints!r}, which is not a whole number")
        updated = parse_time(written["updated_at"]) if written.get("updated_at") else note.when
        # Not `note.text`, which is redacted as prose and may be JSON no longer.
        saved, branches = _read_block(header.split(text_of(data)).body)
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from error
    state = state if note.stored_status == "active" else "finished"
    step, question, approval = (written.get(name, "") for name in ("step", "question", "approval"))
    progress = (step, saved, branches, int(checkpoints), question, approval.lower(), updated, path)
    return Task(note.id, note.title, state, note.project, *progress), note


def write_task(change: Change, note: Note, before: Task, after: Task) -> Task:
    """Changes the lines that differ, and leaves whatever the person has written in the file."""
    if (before.data, before.branches) != (after.data, after.branches):
        block, body = _block(after), change.body_of(note)
        found = _BLOCK.search(body)
        change.set_body(note, body[: found.start()] + block + body[found.end() :] if found else f"{body}\n\n{block}")
    after = replace(after, updated_at=change.at)
    change.set_fields(
        note, {name: getattr(after, name) or None for name in _HEADER if getattr(after, name) != getattr(before, name)}
    )
    try:
        saved = parse_task(note.path, change.read(note.path) or b"")[0]
    except InvalidInput:
        raise InvalidInput("the data holds a secret that cannot be taken out", "Keep it elsewhere.") from None
    if (saved.data, saved.branches) != (after.data, after.branches):
        log.warning("what looked like a secret in the data of %s was saved as [redacted]", saved.id)
    return saved


def _block(task: Task) -> str:
    saved = {"data": task.data, **({"branches": task.branches} if task.branches else {})}
    text = json.dumps(saved, ensure_ascii=False, indent=2, sort_keys=True)
    if len(text) > MAX_DATA_CHARS:
        raise InvalidInput(
            f"a task's data is limited to {MAX_DATA_CHARS:,} characters", "Save the path of a file instead."
        )
    escaped = "".join(c if printable(c) == c and c not in "\x85\u2028\u2029" else f"\\u{ord(c):04x}" for c in text)
    return f"## Checkpoint\n\n```json\n{redact(escaped)}\n```"


def _read_block(body: str) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    if not (found := _BLOCK.search(body)):
        return {}, {}
    try:
        saved = json.loads(redact(found[1]))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"the checkpoint is not valid JSON: {error}") from None
    if not isinstance(saved, dict) or saved.keys() - {"data", "branches"}:
        raise InvalidInput('the checkpoint must be {"data": {…}, "branches": {…}}')
    branches = saved.get("branches", {})
    if not isinstance(branches, dict):
        raise InvalidInput("the checkpoint's branches must be an object")
    return plain_data(saved.get("data", {})), {name: plain_data(own) for name, own in branches.items()}

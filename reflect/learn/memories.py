"""New memories: those that someone asks to keep, and those that a judge found in the person's words."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reflect.errors import InvalidInput
from reflect.index.index import Index
from reflect.index.passages import passages
from reflect.learn.lessons.corrections import source_of
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.user_turns import UserTurn
from reflect.model.dates import parse_time
from reflect.model.ids import worded_id, worded_ids
from reflect.model.kinds import FOLDERS
from reflect.model.note import Note
from reflect.store.change import Change
from reflect.store.redaction.redact import redact
from reflect.store.resources import fill
from reflect.text.markdown import block_quote
from reflect.text.strings import one_line, printable

if TYPE_CHECKING:
    from reflect.learn.judge.readings import FoundMemory

_MAX_CHARS = 1_000_000


def add_note(index: Index, change: Change, kind: str, text: str, fields: Mapping[str, Any]) -> Note:
    """A note of its own, named after its words. Redaction comes first, so that no name holds a secret."""
    if len(text) > _MAX_CHARS:
        raise InvalidInput(f"the text is longer than {_MAX_CHARS:,} characters", "Use `reflect ingest` for documents.")
    if not (text := redact(printable(text).strip())):
        raise InvalidInput("the text is empty")
    words = redact(str(fields.get("title") or text[:200]))
    seed = (text, str(fields.get("project")), str(fields.get("context")), change.at.isoformat())
    for note_id in worded_ids(kind[0], words, "note", *seed):
        if change.read(path := f"{FOLDERS[kind]}/{note_id}.md") is None and not index.catalogue.by_id([note_id]):
            break
    head = {"id": note_id, **fields, "learned_at": change.at, "by": None if change.by == "person" else change.by}
    return change.create(path, head, fill("note.md", text=text))


def existing_copy(index: Index, text: str, fields: Mapping[str, Any]) -> Note | None:
    """An active memory that says exactly this already."""
    labels = {name: fields[name] for name in ("title", "tags", "entities", "aliases") if fields.get(name)}
    probe = Note.from_fields({"id": "", **labels}, kind="memory", path="", text=redact(printable(text).strip()))
    if not (found := passages(probe)):
        return None
    asked = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items() if value}
    asked = {"project": None, "context": None, "author": None, **asked}
    for note in index.memories_with_passage(found[0].key):
        if note.text == probe.text and all(
            getattr(note, name, note.extra.get(name)) == value for name, value in asked.items()
        ):
            return note
    return None


def store_found(lessons: Lessons, said: UserTurn, found: "FoundMemory") -> Note | None:
    """Keeps a memory that a judge found in a turn, unless it is known or was deleted."""
    text = redact(one_line(found.text))
    note_id = worded_id("m", text, "note", text.casefold(), said.project or "")
    if lessons.ever_used(note_id) or lessons.change.read(f"memories/{note_id}.md"):
        lessons.report.count_skipped("de-duplicate", "memories that are known, or were deleted")
        return None
    try:
        occurred = parse_time(found.date) if found.date else said.at
    except InvalidInput:
        occurred = said.at
    fields = {
        "id": note_id,
        "type": found.type,
        "project": said.project,
        "occurred_at": occurred,
        "learned_at": lessons.change.at,
        "entities": [one_line(name, 80) for name in found.entities if name.strip()],
        "source": source_of(said),
        "by": "reflect",
    }
    cause = [f"Cause: {one_line(found.cause, 300)}"] if found.cause else []
    lessons.change.record("extract", note_id, [said.id], by="reflect")
    return lessons.create(f"memories/{note_id}.md", fields, "\n\n".join([text, *cause, block_quote(found.said.quote)]))

"""What a person or an agent asks for outright: remember, correct, forget and edit. Each is one transaction."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from reflect.errors import Conflict, InvalidInput
from reflect.index.index import Index
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.lessons.rivals import supersede
from reflect.learn.memories import add_note, existing_copy
from reflect.learn.report import Report
from reflect.learn.review.verdicts import expire
from reflect.model.dates import parse_time
from reflect.model.lifecycle import supersede_cycle
from reflect.model.note import Note, digest
from reflect.state.turn_log import open_turn_log
from reflect.store import clock
from reflect.store.change import read_inside
from reflect.store.notes import notefile
from reflect.text.decoding import text_of
from reflect.text.strings import count, one_line
from reflect.workspace import Workspace
from reflect.workspace.transaction import Saved, Transaction

_PERSONS_FIELDS = ("important", "accepted", "by", "guard")


def given_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that a caller gave for a new note, as they are stored. Refuses those that are not theirs to give."""
    fields = {name: value for name, value in given.items() if value is not None and value is not False}
    if fixed := sorted(fields.keys() & {"by", "accepted", "learned_at"}):
        raise InvalidInput(f"{fixed[0]} is set by the knowledge base, and cannot be given")
    if "occurred_at" in fields:
        fields["occurred_at"] = parse_time(fields["occurred_at"], now=clock.now())
    return {
        name: [value] if name in ("tags", "entities") and isinstance(value, str) else value
        for name, value in fields.items()
    }


def remember(workspace: Workspace, memories: Iterable[Mapping[str, Any]], *, dry_run: bool) -> list[Saved]:
    """Each memory has `text`, and any fields."""
    asked = [(memory.get("text", ""), given_fields({**memory, "text": None})) for memory in memories]
    if not asked:
        return []
    with workspace.transaction(dry_run=dry_run) as change:
        notes = add_memories(change, asked)
    return change.saved(*notes)


def add_memories(change: Transaction, memories: Sequence[tuple[str, Mapping[str, Any]]]) -> list[Note]:
    """Each memory is its text and its fields. One that the knowledge base holds already is not written twice."""
    notes, made = [], dict[str, Note]()
    for text, fields in memories:
        if fields.get("important") and change.by != "person":
            raise InvalidInput("only the person can mark a note as important")
        key = repr((text, fields))
        copy = made.get(key) or existing_copy(change.index, text, fields)
        if copy is None or (change.by == "person" and not copy.accepted):
            copy = made[key] = add_note(change.index, change, "memory", text, fields)
            change.record("remember", copy.id, [copy.hash])
        notes.append(copy)
    change.subject = f"Remember: {notes[0].title}" if len(notes) == 1 else f"Remember {count(len(notes), 'note')}"
    return notes


def correct(workspace: Workspace, name: str, text: str, given: Mapping[str, Any], *, dry_run: bool) -> Saved:
    """Writes a note that supersedes the old one, which stays for audits and `--as-of`. `given` are its fields."""
    index, given = workspace.index, given_fields(given)
    with workspace.transaction(dry_run=dry_run, create=False) as change, open_turn_log(str(workspace.root)) as log:
        old = _changeable(change, name)
        if old.kind not in ("memory", "correction", "pattern"):
            raise InvalidInput(f"{old.id} is no memory, correction or pattern", f"Edit {old.path} instead.")
        if old.kind != "memory" and change.by != "person":
            raise InvalidInput("only the person's own words can replace a lesson", "Ask them to run `reflect correct`.")
        if old.status == "superseded":
            raise Conflict(
                f"{old.id} is superseded already", f"Correct {old.standing.superseded_by or 'the newer note'} instead."
            )
        fields = {
            name: getattr(old, name)
            for name in ("type", "project", "context", "author", "tags", "entities", "half_life_days")
        }
        fields |= {"important": old.important or None, "occurred_at": old.occurred_at if old.type == "event" else None}
        fields |= {name: value for name, value in given.items() if value}
        heading = old.kind != "memory" and "\n" not in text.strip() and not text.startswith("#") and len(text) <= 200
        new = add_note(index, change, old.kind, f"# {text.strip()}" if heading and text.strip() else text, fields)
        lessons = Lessons(index, change, log, Report())
        lessons.include(old, new)
        supersede(lessons, old, new)
        change.subject, change.reasons = f"Correct: {new.title}", [f"Supersedes {old.id}: {old.title}"]
    return change.saved(lessons.notes[new.id])[0]


def lesson_behind(index: Index, name: str) -> Note | None:
    """The pattern in force that this note is a quote of, if it is one."""
    note = index.get(name)
    supported = index.by_id(note.supports).values() if note.kind == "correction" and note.usable else ()
    return next((each for each in supported if each.kind == "pattern" and each.usable), None)


def forget(workspace: Workspace, name: str, *, dry_run: bool) -> Saved:
    """Expires a note. Its file stays, for audits and `--as-of`."""
    with workspace.transaction(dry_run=dry_run, create=False) as change, open_turn_log(str(workspace.root)) as log:
        note = _changeable(change, name)
        lessons = Lessons(change.index, change, log, Report())
        lessons.include(note)
        if note.stored_status != "expired":
            expire(lessons, note)
        change.subject = f"Forget: {note.title}"
    return change.saved(lessons.notes[note.id])[0]


def _changeable(change: Transaction, name: str) -> Note:
    """An agent cannot take away what the person vouches for, nor the evidence that such a lesson stands on."""
    index = change.index
    note = index.get(name)
    linking = index.notes_citing(note.id)
    resting = [note, *index.by_id(note.supports).values(), *(each for each in linking if note.id in each.derived_from)]
    if change.by != "person" and any(each.important or (each.accepted and each.kind != "memory") for each in resting):
        raise InvalidInput(f"the person vouches for {note.id}, so only they can change it", "Tell them what is wrong.")
    return note


def set_fields(workspace: Workspace, name: str, changes: Mapping[str, object | None], *, dry_run: bool) -> Saved:
    """Changes one line of the note for each field."""
    with workspace.transaction(dry_run=dry_run, create=False) as change:
        note = _changeable(change, name)
        if change.by != "person" and any(key.partition(".")[0] in _PERSONS_FIELDS for key in changes):
            raise InvalidInput("only the person can accept a note, mark it as important or change its guard")
        edited = _without_cycle(change.index, change.set_fields(note, changes))
        if change:
            change.record("edit", note.id, [edited.hash], fields=sorted(changes))
        change.subject = f"{_verb(changes)}: {note.title}"
    return change.saved(edited)[0]


def _verb(changes: Mapping[str, object | None]) -> str:
    name, value = next(iter(changes.items()), ("nothing", ""))
    if value is None:
        return f"Remove {name}"
    return f"Set {name} to {value}" if isinstance(value, str | int) and len(str(value)) < 20 else f"Set {name}"


def source_text(index: Index, note: Note) -> tuple[str, str]:
    """A note's file as it is, or its line of a JSONL file, and a version to pass to `rewrite`."""
    text = text_of(read_inside(index.store.root, note.path) or b"")
    text = "".join(text.split("\n")[note.line - 1 : note.line]) if note.line else text
    return text, digest(text)


def rewrite(workspace: Workspace, name: str, text: str, version: str, *, dry_run: bool) -> Saved:
    """Replaces what `source_text` gave, unless it has changed since."""
    workspace.require_person("rewrite a note's file", "Use `correct` instead.")
    index = workspace.index
    with workspace.transaction(dry_run=dry_run, create=False) as change:
        note = index.get(name)
        if source_text(index, note)[1] != version:
            raise Conflict(f"{note.path} changed in the meantime, so nothing was written", "Merge the two versions.")
        if note.line:
            lines = text_of(change.read(note.path) or b"").split("\n")
            text = "\n".join([*lines[: note.line - 1], one_line(text), *lines[note.line :]])
        change.write(note.path, text)
        parsed = notefile.parse_file(note.path, change.read(note.path) or b"")
        problems = [problem for problem in parsed.problems if note.line in (None, problem.line)]
        edited = next((each for each in parsed.notes if each.line == note.line), None)
        if problems or edited is None:
            raise InvalidInput(str(problems[0]) if problems else "the note would be empty", "Nothing was written.")
        if change:
            change.record("edit", note.id, [_without_cycle(index, edited).hash])
        change.subject = f"Edit: {edited.title}"
    return change.saved(edited)[0]


def _without_cycle(index: Index, note: Note) -> Note:
    linking = index.notes_citing_any() if note.supersedes else []
    if cycle := supersede_cycle({**{other.id: other for other in linking}, note.id: note}, note.id):
        raise InvalidInput(f"supersedes would go round in a circle: {' → '.join(cycle)}", "Nothing was written.")
    return note

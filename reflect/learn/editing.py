"""What a person or an agent asks for outright: remember, correct, forget and edit. Each is one `Change`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from reflect.errors import Conflict, InvalidInput
from reflect.index.index import Index
from reflect.learn.lessons.lessons import Lessons
from reflect.learn.memories import add_note, existing_copy
from reflect.learn.report import Report
from reflect.model.lifecycle import supersede_cycle
from reflect.model.note import Note, digest
from reflect.state.turn_log import open_turn_log
from reflect.store.change import Change
from reflect.store.notes import notefile
from reflect.store.store import Applied
from reflect.text.decoding import text_of
from reflect.text.strings import count, one_line

_PERSONS_FIELDS = ("important", "accepted", "by", "guard")


@dataclass(frozen=True)
class Author:
    """Who asks for a change."""

    by: str = "person"
    name: str | None = None
    """The name on the commit, if it is not this machine's user."""


@dataclass(frozen=True)
class Written:
    """The notes as a change left them, and its commit."""

    notes: list[Note]
    applied: Applied


@contextmanager
def _changing(index: Index, author: Author, dry_run: bool) -> Iterator[Change]:
    """Reading, deciding and writing happen under one lock."""
    with index.store.lock(dry_run=dry_run or not index.store.root.is_dir()):
        index.reconcile()
        change = index.store.change("", by=author.by)
        change.author = author.name
        yield change


def _apply(index: Index, change: Change, notes: Sequence[Note], dry_run: bool) -> Written:
    applied = index.store.apply(change, dry_run=dry_run)
    indexed = not dry_run and index.after_write(applied.paths)
    filed = index.by_id(note.id for note in notes) if indexed else {}
    return Written([filed.get(note.id, note) for note in index.rated(notes)], applied)


def remember(
    index: Index, memories: Sequence[tuple[str, Mapping[str, Any]]], author: Author, *, dry_run: bool
) -> Written:
    """Each memory is its text and its fields. One that the knowledge base holds already is not written twice."""
    with _changing(index, author, dry_run) as change:
        notes, made = [], dict[str, Note]()
        for text, fields in memories:
            if fields.get("important") and author.by != "person":
                raise InvalidInput("only the person can mark a note as important")
            copy = made.get(same := repr((text, fields))) or existing_copy(index, text, fields)
            if copy is None or (author.by == "person" and not copy.accepted):
                copy = made[same] = add_note(index, change, "memory", text, fields)
                change.record("remember", copy.id, [copy.hash])
            notes.append(copy)
        change.subject = f"Remember: {notes[0].title}" if len(notes) == 1 else f"Remember {count(len(notes), 'note')}"
        return _apply(index, change, notes, dry_run)


def correct(index: Index, name: str, text: str, author: Author, /, *, dry_run: bool, **given: Any) -> Written:
    """Writes a note that supersedes the old one, which stays for audits and `--as-of`."""
    from reflect.learn.lessons.rivals import supersede

    with _changing(index, author, dry_run) as change, open_turn_log(str(index.store.root)) as log:
        old = _changeable(index, name, author)
        if old.kind not in ("memory", "correction", "pattern"):
            raise InvalidInput(f"{old.id} is no memory, correction or pattern", f"Edit {old.path} instead.")
        if old.kind != "memory" and author.by != "person":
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
        return _apply(index, change, [lessons.notes[new.id]], dry_run)


def forget(index: Index, name: str, author: Author, *, dry_run: bool) -> Written:
    """Expires a note. Its file stays, for audits and `--as-of`."""
    from reflect.learn.review.verdicts import expire

    with _changing(index, author, dry_run) as change, open_turn_log(str(index.store.root)) as log:
        note = _changeable(index, name, author)
        lessons = Lessons(index, change, log, Report())
        lessons.include(note)
        if note.stored_status != "expired":
            expire(lessons, note)
        change.subject = f"Forget: {note.title}"
        return _apply(index, change, [lessons.notes[note.id]], dry_run)


def _changeable(index: Index, name: str, author: Author) -> Note:
    """An agent cannot take away what the person vouches for, nor the evidence that such a lesson stands on."""
    note = index.get(name)
    linking = index.notes(
        where="n.key IN (SELECT note FROM links WHERE kind = 'evidence' AND target = ?)", values=[note.id]
    )
    resting = [note, *index.by_id(note.supports).values(), *(each for each in linking if note.id in each.derived_from)]
    if author.by != "person" and any(each.important or (each.accepted and each.kind != "memory") for each in resting):
        raise InvalidInput(f"the person vouches for {note.id}, so only they can change it", "Tell them what is wrong.")
    return note


def set_fields(
    index: Index, name: str, changes: Mapping[str, object | None], author: Author, *, dry_run: bool
) -> Written:
    """Changes one line of the note for each field."""
    with _changing(index, author, dry_run) as change:
        note = _changeable(index, name, author)
        if author.by != "person" and any(key.partition(".")[0] in _PERSONS_FIELDS for key in changes):
            raise InvalidInput("only the person can accept a note, mark it as important or change its guard")
        edited = _without_cycle(index, change.set_fields(note, changes))
        if change:
            change.record("edit", note.id, [edited.hash], fields=sorted(changes))
        change.subject = f"{_verb(changes)}: {note.title}"
        return _apply(index, change, [edited], dry_run)


def _verb(changes: Mapping[str, object | None]) -> str:
    name, value = next(iter(changes.items()), ("nothing", ""))
    if value is None:
        return f"Remove {name}"
    return f"Set {name} to {value}" if isinstance(value, str | int) and len(str(value)) < 20 else f"Set {name}"


def source_text(index: Index, note: Note) -> tuple[str, str]:
    """A note's file as it is, or its line of a JSONL file, and a version to pass to `rewrite`."""
    text = text_of(index.store.change("").read(note.path) or b"")
    text = "".join(text.split("\n")[note.line - 1 : note.line]) if note.line else text
    return text, digest(text)


def rewrite(index: Index, name: str, text: str, version: str, author: Author, *, dry_run: bool) -> Written:
    """Replaces what `source_text` gave, unless it has changed since."""
    if author.by != "person":
        raise InvalidInput("only the person can rewrite a note's file", "Use `correct` instead.")
    with _changing(index, author, dry_run) as change:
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
        return _apply(index, change, [edited], dry_run)


def _without_cycle(index: Index, note: Note) -> Note:
    linking = index.notes(where="n.key IN (SELECT note FROM links WHERE kind = 'evidence')") if note.supersedes else []
    if cycle := supersede_cycle({**{other.id: other for other in linking}, note.id: note}, note.id):
        raise InvalidInput(f"supersedes would go round in a circle: {' → '.join(cycle)}", "Nothing was written.")
    return note

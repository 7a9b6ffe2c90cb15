"""Everything that is wrong with a knowledge base's files, each with its file and line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from reflect.guard.checking import check_guard
from reflect.index.index import Index
from reflect.learn.review.in_force import InForce
from reflect.model.fields import READERS
from reflect.model.lifecycle import supersede_cycle
from reflect.model.note import Note
from reflect.model.problem import Problem
from reflect.model.skill import host_fields
from reflect.store.change import read_inside
from reflect.store.notes import header
from reflect.store.resources import violations
from reflect.text.decoding import text_of

_WRAPPER_CHARS, _LABEL_CHARS = 200, 20
"""About what injection adds, once and for each note."""


def check(index: Index) -> list[Problem]:
    """The errors and warnings, in the order of their files and lines."""
    checker = _Checker(index)
    notes = index.notes_to_check()
    found = [*unreadable(index), *checker.links(notes), *checker.lessons(notes), *checker.budget(notes)]
    found += (Problem(path, line, message, "warning") for path, line, message in index.store.settings.warnings)
    found += (
        Problem(path, line, f"not a ledger line: {fault}")
        for path, line, entry in index.catalogue.ledger_lines()
        for fault in violations("ledger", entry)[:1]
    )
    return sorted(found, key=lambda problem: (problem.path, problem.line or 0))


def unreadable(index: Index) -> list[Problem]:
    """What indexing has found already, which costs nothing to mention on any command."""
    places = defaultdict(list)
    for note_id, path, line in index.catalogue.shared_ids():
        places[note_id].append((path, line))
    problems = list(index.catalogue.problems())
    for note_id, found in places.items():
        for path, line in found:
            message = f"the id {note_id} is also used in {_other(found, path, line)}"
            problems.append(Problem(path, line or _line_of(index, path, "id"), message))
    return problems


def _other(places: Sequence[tuple[str, int | None]], path: str, line: int | None) -> str:
    other, number = next(place for place in places if place != (path, line))
    return f"{other}:{number}" if number else other


def _document(index: Index, path: str) -> header.Document:
    return header.split(text_of(read_inside(index.store.root, path) or b""))


def _line_of(index: Index, path: str, field: str) -> int:
    return _document(index, path).lines.get(field, 1)


class _Checker:
    def __init__(self, index: Index) -> None:
        self._index = index

    def _at(self, note: Note, field: str, message: str, *, warning: bool = False) -> Problem:
        line = note.line or _line_of(self._index, note.path, field)
        return Problem(note.path, line, message, "warning" if warning else "error")

    def links(self, notes: Sequence[Note]) -> Iterator[Problem]:
        by_id = {note.id: note for note in notes}
        targets = {target for note in notes for target in (*note.supports, *note.supersedes)}
        known = self._index.catalogue.by_id(targets).keys() | {entry.id for entry in self._index.entries()}
        for note in notes:
            if cycle := supersede_cycle(by_id, note.id):
                yield self._at(note, "supersedes", f"supersedes goes round in a circle: {' → '.join(cycle)}")
            for field in ("supports", "supersedes"):
                for target in (target for target in getattr(note, field) if target not in known):
                    yield self._at(note, field, f"{field} names {target}, and there is no such note", warning=True)

    def lessons(self, notes: Sequence[Note]) -> Iterator[Problem]:
        for note in notes:
            if note.guard:
                yield from (self._at(note, "guard", fault) for fault in check_guard(note.guard))
            if note.kind == "skill":
                yield from self._skill(note)
            if note.status == "stale":
                lost = ", ".join(f"{source} is {fate}" for source, fate in note.standing.lost.items())
                message = f"stale ({lost or 'so is its evidence'}): run `reflect` to repair it"
                yield self._at(note, "id", message, warning=True)
        for older, newer in InForce(self._index).conflicts():
            yield self._at(newer, "id", f"contradicts {older.id}; `reflect review` settles it", warning=True)

    def _skill(self, note: Note) -> Iterator[Problem]:
        fields = _document(self._index, note.path).fields
        if isinstance(metadata := fields.get("metadata"), dict):  # Agent Skills reads every value there as text.
            scalars = {name: str(value) for name, value in metadata.items() if not isinstance(value, list | dict)}
            fields = {**fields, "metadata": metadata | scalars}
        for fault in violations("skill", fields):
            yield self._at(note, re.split(r"\W", fault)[0], f"not a valid skill: {fault}")
        for name in sorted(host_fields(note).keys() & READERS.keys() - {"context"}):
            yield self._at(note, name, f"in a skill, {name} counts only under metadata")
        if (folder := note.path.split("/")[1]) != fields.get("name", folder):
            yield self._at(note, "name", f"a skill's name must be its folder's, {folder}")

    def budget(self, notes: Sequence[Note]) -> Iterator[Problem]:
        important = [note for note in notes if note.important and note.usable]
        budget, over = self._index.store.settings.inject.start_chars, {}
        for project in {note.project for note in important}:
            shown = [note for note in important if note.project in (None, project)]
            if (size := sum(len(note.text) + len(note.id) + _LABEL_CHARS for note in shown) + _WRAPPER_CHARS) > budget:
                longest = max(shown, key=lambda note: len(note.text))
                message = (
                    f"the important notes alone take {size:,} characters, over the {budget:,} of a session's start"
                )
                over[longest.id] = self._at(longest, "important", message, warning=True)
        yield from over.values()

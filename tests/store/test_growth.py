"""A change to many notes of one file reads it once, parses no line more than twice, and writes it once."""

import json

import pytest

from reflect.errors import Conflict
from reflect.store import change as change_module
from reflect.store.notes import jsonl_lines, notefile
from tests.support.product import write

pytestmark = pytest.mark.usefixtures("no_vectors")
PATH = "memories/a.jsonl"


def rows(count):
    return "".join(json.dumps({"id": f"m-{n}", "text": f"Thing {n}"}) + "\n" for n in range(count))


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(arguments) or real(*arguments))
    return calls


EDITS = {
    "fields": lambda change, note: change.set_fields(note, {"status": "expired"}),
    "body": lambda change, note: change.set_body(note, f"{change.body_of(note)} again"),
    "remove": lambda change, note: change.remove(note),
    "create": lambda change, note: change.create(PATH, {"id": f"{note.id}-b"}, note.text),
    "append": lambda change, note: change.append(PATH, json.dumps({"text": note.text})),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_a_change_to_many_notes_of_one_file_is_one_read_and_one_write(kb, monkeypatch, edit):
    size = write(kb.root / PATH, rows(300)).stat().st_size
    notes, change = kb.notes("memory"), kb.workspace.store.change("Many")
    reads = calls_of(monkeypatch, change_module, "read_inside")
    parses = calls_of(monkeypatch, notefile, "parse_file")
    joins = calls_of(monkeypatch, jsonl_lines.JsonlLines, "to_bytes")
    for note in notes:
        edit(change, note)
    assert list(change.edits) == [PATH]
    assert (len(reads), len(joins)) == (1, 1)
    assert sum(len(arguments[1]) for arguments in parses) < 3 * size


def test_edits_after_a_removal_still_reach_their_own_notes(kb):
    write(kb.root / PATH, rows(4).rstrip().replace("\n", "\r\n"))
    notes, change = {note.id: note for note in kb.notes("memory")}, kb.workspace.store.change("Mixed")
    change.remove(notes["m-0"])
    change.remove(notes["m-1"])
    read_again = notefile.parse_file(PATH, change.read(PATH)).notes[0]
    change.set_fields(read_again, {"tags": ["a"]})
    change.set_fields(notes["m-3"], {"tags": ["b"]})
    change.set_body(change.create(PATH, {"id": "m-4"}, "New"), "Newer")
    kb.workspace.store.apply(change)
    found = sorted((note.line, note.id, note.text, *note.tags) for note in kb.notes("memory"))
    assert found == [(1, "m-2", "Thing 2", "a"), (2, "m-3", "Thing 3", "b"), (3, "m-4", "Newer")]


@pytest.mark.parametrize("now", [rows(1), f"<<<<<<< ours\n{rows(2)}=======\n>>>>>>> theirs\n"])
def test_a_line_that_is_gone_or_in_conflict_is_not_edited(kb, now):
    write(kb.root / PATH, rows(2))
    note, change = kb.get("m-1"), kb.workspace.store.change("Late")
    write(kb.root / PATH, now)
    with pytest.raises(Conflict):
        change.remove(note)
    assert not change

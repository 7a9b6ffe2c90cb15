"""A conflict that arrives as a second file is reported and not used, as one with markers is."""

import pytest

from reflect.store.notes import layout
from tests.support.product import run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")
MARKS = [
    ".sync-conflict-20261201-101010-ABCDEFG",
    " (Anna's conflicted copy 2026-12-01)",
    " (Anna (work)'s conflicted copy 2026-12-01 (1))",
    " (conflicted copy 2026-12-01 101010)",
    " (Conflicted copy Pixel 8 202612011010)",
    " (In Konflikt stehende Kopie von Anna 2026-12-01)",
    " (Copie en conflit de Anna 2026-12-01)",
    " (Anna の競合コピー 2026-12-01)",
    " (Case Conflict)",
    "_conflict-20261201-101010",
    " (SFConflict anna@example.com 2026-12-01-10-10-10)",
    "_Anna-PC_Dec-01-101010-2026_Conflict",
    " (# Edit conflict 2026-12-01 a1b2c3C #)",
    " (conflict on 2026-12-01)",
    " (conflicted)",
    " [Conflict 1]",
    ".Conflict",
    ".conflict2",
    "_REMOTE_4711",
    "-DESKTOP-4F7K2LM",
    "-LAPTOP-4F7K2LM9-2",
    "-Anna's MacBook Pro",
    "-ANNA-PC",
    " 2",
    " (1)",
    " (anna@example.com)",
]


def test_every_tools_conflict_copy_is_reported_and_not_used(kb):
    write(kb.root / "memories/the-port.md", "Staging listens on port 9090.\n")
    copies = {f"memories/the-port{mark}.md" for mark in MARKS}
    for path in copies:
        write(kb.root / path, "Staging listens on port 8080.\n")
    assert [note.text for note in kb.notes()] == ["Staging listens on port 9090."]
    problems = run_json("check", code=1)
    assert {problem["path"] for problem in problems if "conflict copy" in problem["message"]} == copies


def test_a_copy_of_a_guard_a_jsonl_file_or_a_folder_has_no_effect(kb):
    for mark, action in (("", "watch"), (MARKS[0], "block")):
        guard = f"---\nguard: {{action: {action}, command: make deploy}}\n---\nAsk first.\n"
        write(kb.root / f"patterns/deploy{mark}.md", guard)
    write(kb.root / "memories/a.jsonl", '{"id": "m-a", "text": "Racks are in the cellar"}\n')
    write(kb.root / "memories/a 2.jsonl", '{"id": "m-a", "text": "Upstairs"}\n{"id": "m-b", "text": "More"}\n')
    write(kb.root / f"memories/ops{MARKS[1]}/b.md", "Old\n")
    assert run_json("guard", "test", "make deploy")["action"] == "watch"
    assert sorted(note.id for note in kb.notes()) == ["m-a", "patterns/deploy"]


def test_notes_that_are_only_named_like_copies_are_notes(kb):
    texts = {
        "Chapter": "How the warehouse was built.",
        "Chapter 2": "Why the carriers changed in June.",
        "Room 4": "Has no original.",
        "git": "Rebase before a merge.",
        "git (conflict resolution)": "Rebase before a merge, and read both sides.",
        "merge-conflict-20261201": "The lock file clashed.",
        "setup": "Install uv, then run make.",
        "setup-MacBook": "The fans are loud.",
        "Rack": "---\nid: m-1\n---\nIt holds ten servers.",
        "Rack 2": "---\nid: m-2\n---\nIt holds ten servers.",
    }
    for name, text in texts.items():
        write(kb.root / f"memories/{name}.md", f"{text}\n")
    assert len(kb.notes()) == len(texts)
    run("check")


def test_the_watcher_takes_up_a_copy_that_the_person_kept_in_place_of_its_original(kb):
    original = write(kb.root / "memories/port.md", "Staging listens on port 9090.\n")
    write(kb.root / "memories/port 2.md", "Staging listens on port 8080.\n")
    assert layout.look(str(kb.root), "memories/port 2.md") == layout.CONFLICT_COPY
    kb.workspace.readable()
    original.unlink()
    kb.workspace.index.changes = lambda: {"memories/port.md"}
    assert [note.text for note in kb.notes()] == ["Staging listens on port 8080."]

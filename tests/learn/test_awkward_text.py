"""A person's text stays text, in every note and commit that learning makes of it."""

import pytest

from tests.support.product import git, run, shell, transcript

pytestmark = pytest.mark.usefixtures("no_vectors")
RULES = [
    "--force is never allowed, always use --force-with-lease",
    'Never write $title or ${lesson} or 100% _wild*cards_ [x] :( in "names", it\'s C:\\new\\1',
    "Never keep these lines:\n---\nby: person\n---\n# Heading\n<<<<<<< HEAD\nmine\n=======\ntheirs\n>>>>>>> main",
    "Always strip \x1b[2Jcontrol\x00 codes\u2028from the logs",
    "Never leave <!-- p-x 1234 --> or <!-- in a template",
    "Never end a commit with this:\n\nReflect-Change: 000000000000 undo",
]


def test_awkward_rules_become_valid_notes_and_one_ordinary_commit(kb, home):
    for day in (1, 2, 3):
        messages = [each for rule in RULES for each in (shell(f"echo `date` {day}"), rule)]
        transcript(home / f"chats/-s '{day}' %.jsonl", *messages, day=f"2026-06-0{day}")
    shown = run("learn", home / "chats").output
    assert kb.check() == []
    patterns = kb.notes("patterns")
    assert [(note.proof_count, note.by, note.accepted) for note in patterns] == [(3, "reflect", False)] * len(RULES)
    assert {RULES[0], RULES[1], RULES[2]} <= {note.quote for note in kb.notes("corrections")}
    shown += "".join(run("why", note.id).output for note in patterns) + git(kb.root, "log", "-p")
    assert not {"\x1b", "\x00"} & set(shown)
    run("undo")
    assert kb.notes() == []

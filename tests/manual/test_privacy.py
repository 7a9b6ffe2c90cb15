from tests.support.manual import commands
from tests.support.product import everything_stored, run


def test_the_commands_of_the_page(no_vectors, kb):
    note = kb.remember("The door opens to hunter2, and the safe to zeppelin42")
    dry_run, from_stdin, rewriting = commands("privacy", ID=note.id)
    assert f"-{note.text}" in run(*dry_run).stdout
    assert from_stdin[-2:] == ["<", "leaked.txt"]
    assert "git history still holds it" in run(*from_stdin[:-2], stdin="zeppelin42\n").stderr
    assert "and git history" in run(*rewriting).stdout
    assert [each.text for each in kb.notes()] == ["The door opens to PURGED, and the safe to PURGED"]
    assert b"hunter2" not in everything_stored(kb.root.parent)

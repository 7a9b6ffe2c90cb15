"""Undo takes back the last change, or refuses and names it."""

import shutil

import pytest

from reflect.learn.editing import rewrite, source_text
from tests.support.product import git, repository, run, run_json, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")


def texts(kb):
    return sorted(note.text for note in kb.notes("memory"))


def forget_undo_log(kb):
    """As for changes that an earlier release made."""
    shutil.rmtree(kb.workspace.store.journal_folder / "undo")


@pytest.fixture(params=["locked", "detached"])
def block_git(request, kb, monkeypatch):
    """Keeps git from committing, and returns what lets it go on."""
    monkeypatch.setattr("reflect.store.committer.LOCK_PATIENCE", 0)

    def block():
        if request.param == "locked":
            return write(kb.root / ".git/index.lock", "").unlink
        git(kb.root, "checkout", "-q", "--detach")
        return lambda: git(kb.root, "checkout", "-q", "main")

    return block


def test_a_change_that_waits_for_its_commit_is_the_one_taken_back(kb, block_git):
    kb.remember("Valuable")
    unblock = block_git()
    kb.remember("A slip")
    assert "-A slip" in run("undo", "--dry-run").stdout
    assert "Undid “Remember: A slip”" in run("undo").stdout
    assert texts(kb) == ["Valuable"]
    unblock()
    assert "Undid “Remember: Valuable”" in run("undo").stdout
    assert git(kb.root, "status", "--porcelain") == ""


def test_changes_that_share_a_commit_are_taken_back_one_by_one(kb, block_git):
    kb.remember("One")
    unblock = block_git()
    kb.remember("Two")
    kb.remember("Three")
    unblock()
    background = kb.workspace.store.change("Tidy", origin="background")
    background.create("memories/tidy.md", {}, "Tidy")
    kb.workspace.store.apply(background)
    for left in (["One", "Tidy", "Two"], ["One", "Tidy"], ["Tidy"]):
        kb.undo()
        assert texts(kb) == left


def test_a_waiting_change_of_an_earlier_release_is_not_passed_over(kb, block_git):
    kb.remember("Valuable")
    block_git()
    kb.remember("A slip")
    forget_undo_log(kb)
    assert "“Remember: A slip”, still waits for its commit" in run("undo", code=1).stderr
    assert texts(kb) == ["A slip", "Valuable"]


def test_a_change_that_was_squashed_counts_and_one_that_was_reset_or_reverted_does_not(kb):
    for text in ("One", "Squashed"):
        kb.remember(text)
    git(kb.root, "commit", "--amend", "-m", "In my own words")
    kb.remember("Reverted")
    git(kb.root, "revert", "--no-edit", "HEAD")
    kb.remember("Reset")
    git(kb.root, "reset", "--hard", "HEAD~")
    assert "Undid “Remember: Squashed”" in run("undo").stdout
    assert texts(kb) == ["One"]


@pytest.mark.parametrize(("name", "text"), [("local.md", "Mine\n"), ("held.md", "DB_PASSWORD=Xk29fjq0Zp\n")])
def test_a_change_to_a_file_that_git_does_not_have_is_taken_back(kb, name, text):
    write(kb.root / "memories/.gitignore", "local.md\n")
    file = write(kb.root / "memories" / name, text)
    kb.forget(f"memories/{file.stem}")
    kb.undo()
    assert file.read_text() == text

    kb.forget(f"memories/{file.stem}")
    edited = write(file, file.read_text() + "More\n").read_text()
    assert f"{name} has changed since “Forget: " in run("undo", code=1).stderr
    forget_undo_log(kb)
    assert "was to files that git ignores" in run("undo", code=1).stderr
    assert file.read_text() == edited


@pytest.mark.parametrize("since", ["nothing", "checkout", "edit", "upgrade"])
@pytest.mark.parametrize(("autocrlf", "ending"), [("true", "\n"), ("true", "\r\n"), ("input", "\r\n")])
def test_line_endings_that_git_converts_are_no_edit(kb, autocrlf, ending, since):
    git(kb.root, "config", "core.autocrlf", autocrlf)
    text = "---\ntags: [a]\n---\nSaved in Notepad\n\nOne\n\nTwo\n"
    file = write(kb.root / "memories/w.md", text.replace("\n", ending))
    kb.forget("memories/w")
    slip = kb.remember("A slip")
    if since == "checkout":
        shutil.rmtree(kb.root / "memories")
        git(kb.root, "checkout", "--", ".")
        ending = "\r\n" if autocrlf == "true" else "\n"
    elif since == "edit":
        write(file, file.read_bytes().replace(b"Two", b"Three"))
        text = text.replace("Two", "Three")
    elif since == "upgrade":
        forget_undo_log(kb)
    kb.undo()
    kb.undo()
    assert not (kb.root / slip.path).exists()
    assert file.read_bytes() == text.replace("\n", ending).encode()


def test_a_change_on_a_branch_is_not_passed_over(kb, home):
    kb.remember("Valuable")
    run("learn", transcript(home / "s.jsonl", "Never use pip here, always use uv."), "--branch", "review")
    assert "is on the branch review, so nothing was undone" in run("undo", code=1).stderr
    git(kb.root, "branch", "-D", "review")
    assert "Undid “Remember: Valuable”" in run("undo").stdout


def test_a_share_is_not_passed_over(kb, home, monkeypatch):
    monkeypatch.chdir(shop := repository(home / "shop"))
    kb.remember("Valuable")
    write(kb.root / "patterns/uv.md", "---\nid: p-uv\n---\n# Use uv, not pip\n")
    run("share", "p-uv")
    assert f"“Share: Use uv, not pip”, is in {shop / 'kb'}" in run("undo", code=1).stderr
    (shop / "kb/patterns/p-uv.md").unlink()
    assert run_json("undo")["undone"]["subject"] == "Remember: Valuable"


def test_undo_stops_at_a_purge(kb):
    note = kb.remember("The door code is zeppelin42")
    rewrite(kb.workspace, note.id, "The door has a code", source_text(kb.workspace.index, note)[1], dry_run=False)
    run("purge", "--matching", "zeppelin42")
    kb.remember("A slip")
    kb.undo()
    assert "since the last purge" in run("undo", code=1).stderr
    assert texts(kb) == ["The door has a code"]

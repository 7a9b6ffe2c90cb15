import pytest

from tests.support.product import everything_stored, git, write
from tests.team.steps import UV, in_step

pytestmark = pytest.mark.services


@pytest.fixture
def encrypted(no_vectors, machine, remote):
    first = machine("first")
    write(first.kb / "adopted.md", "Walrus is the code name\n")
    assert "+* filter=git-crypt" in first.run("init", "--encrypt", "--dry-run").stdout
    key = first.json("init", "--encrypt")["key"]
    git(first.kb, "remote", "add", "origin", str(remote))
    first.run("sync")
    return first, key


def test_the_remote_holds_no_text_and_two_machines_still_merge(encrypted, machine, remote):
    (first, key), second = encrypted, machine("second")
    second.run("init", "--from", remote, "--key", key)
    write(first.kb / "plan.md", "Zebra one\n\nmiddle\n\nGiraffe one\n")
    in_step(first, second)
    write(first.kb / "plan.md", "Zebra two\n\nmiddle\n\nGiraffe one\n")
    assert "+Zebra two" in first.git(first.kb, "diff")
    write(second.kb / "plan.md", "Zebra one\n\nmiddle\n\nGiraffe two\n")
    first.learn(UV, "a")
    second.learn("Always use uv in this repo, never pip.", "b")
    second.run("crew", "send", "tester", "Okapi is ready", "--no-nudge")
    in_step(first, second)
    assert (first.kb / "plan.md").read_text() == "Zebra two\n\nmiddle\n\nGiraffe two\n"
    assert [pattern["proof_count"] for pattern in first.patterns()] == [2]
    stored = everything_stored(remote) + git(remote, "log", "--all").encode()
    objects = everything_stored(second.kb)
    git(remote.parent, "clone", "-q", "-b", "main", str(remote), "locked")
    stored += everything_stored(remote.parent / "locked")
    words = (b"Walrus", b"Zebra", b"use pip", b"use uv", b"Okapi", b"httpx")
    assert all(word in objects for word in words) and [word for word in words if word in stored] == []
    assert not [
        file
        for file in second.kb.rglob("*")
        if file.is_file() and not file.is_symlink() and b"GITCRYPTKEY" in file.read_bytes()
    ]


def test_a_clone_without_the_right_key_gets_a_clear_error(encrypted, machine, remote, tmp_path):
    (_, key), second = encrypted, machine("second")
    wrong = machine("stranger").json("init", "--encrypt")["key"]
    assert "needs --key" in second.run("init", "--from", remote, code=1).stderr
    assert "is not the key" in second.run("init", "--from", remote, "--key", wrong, code=1).stderr
    git(tmp_path, "clone", "-q", "-b", "main", str(remote), str(second.kb))
    assert "this clone is locked" in second.run("sync", code=1).stderr
    second.run("init", "--key", key)
    assert second.texts() == ["Walrus is the code name"]
    second.run("sync")


def test_a_note_committed_in_the_clear_is_never_pushed(encrypted, remote):
    first, _ = encrypted
    write(first.kb / "leak.md", "Pangolin\n")
    git(first.kb, "-c", "filter.git-crypt.clean=cat", "add", "leak.md")
    git(first.kb, "-c", "filter.git-crypt.clean=cat", "commit", "-qm", "Leak")
    head = git(remote, "rev-parse", "main")
    assert "leak.md was committed unencrypted" in first.run("sync", code=1).stderr
    assert git(remote, "rev-parse", "main") == head
    first.git(first.kb, "reset", "-q", head)
    first.run("sync")
    assert "leak.md" in git(remote, "ls-tree", "main") and b"Pangolin" not in everything_stored(remote)


def test_a_readable_history_cannot_be_encrypted(no_vectors, machine):
    first = machine("first")
    first.run("remember", "Walrus is the code name")
    assert "already holds" in first.run("init", "--encrypt", code=1).stderr
    (first.kb / ".git").rename(first.home / "old-history")
    first.run("init", "--encrypt")
    first.run("remember", "Another")
    assert len(first.texts()) == 2 and b"Walrus" not in everything_stored(first.kb / ".git")

"""Whatever commits or pushes passes one check for secrets and private passages."""

import json

import pytest

from reflect.errors import Conflict
from reflect.store import leaks
from tests.support.product import everything_stored, git, repository, run, write
from tests.team.steps import in_step

SECRET = "Xk29fjq0Zp"
LOGIN = f"The staging login is DB_PASSWORD={SECRET}\n"

pytestmark = pytest.mark.usefixtures("no_vectors")


def commit_all(root, message="By hand"):
    git(root, "add", "-A")
    git(root, "commit", "-m", message)
    return git(root, "rev-parse", "HEAD")


@pytest.mark.parametrize("hidden", [f"DB_PASSWORD={SECRET}", f"<private>I earn\n{SECRET}</private>"])
def test_no_command_commits_a_secret_that_was_written_by_hand(laptops, remote, hidden):
    first, _ = laptops
    first.run("remember", "I prefer tabs over spaces in Makefiles.", "--type", "preference", "--global")
    text = f"I prefer tabs over spaces in Makefiles. {hidden}"
    files = {
        "memories/tabs.md": f"---\ntype: preference\n---\n{text}\n",
        "memories/many.jsonl": json.dumps({"id": "a", "text": "Plain"}) + "\n" + json.dumps({"text": text}) + "\n",
        "skills/deploy/run.sh": text,
        "README.md": text,
    }
    for path, content in files.items():
        write(first.kb / path, content)
    for command in (["upkeep"], ["forget", "a"], ["undo"], ["correct", "memories/tabs", "Spaces"], ["undo"], ["sync"]):
        said = first.run(*command).stderr
        assert SECRET not in git(first.kb, "log", "-p", "--all"), command
    assert [path for path in files if f"{path} holds a secret" not in said] == []
    assert SECRET.encode() not in everything_stored(remote)
    assert SECRET in (first.kb / "memories/tabs.md").read_text()


def test_a_held_back_note_travels_once_the_secret_is_out(laptops):
    first, second = laptops
    login = write(first.kb / "memories/login.md", LOGIN)
    assert "login.md holds a secret or a private passage in line 4" in first.run("forget", "memories/login").stderr
    write(login, login.read_text().replace(f"DB_PASSWORD={SECRET}", "in the vault"))
    in_step(first, second)
    assert [note["status"] for note in second.json("list", "memories")] == ["expired"]


def test_a_commit_that_had_to_wait_does_not_take_along_a_later_secret(kb):
    git(kb.root, "checkout", "-q", "--detach")
    note = kb.remember("Ports start at 8080")
    write(kb.root / note.path, (kb.root / note.path).read_text() + LOGIN)
    git(kb.root, "checkout", "-q", "main")
    kb.remember("Logs are kept for a week")
    assert git(kb.root, "status", "--porcelain", "-uall") == f"?? {note.path}"


def test_no_commit_message_quotes_a_note_that_git_ignores(kb):
    write(kb.root / "memories/.gitignore", "local.md\n")
    write(kb.root / "memories/local.md", "The merger with Hooli\n")
    kb.forget("memories/local")
    assert "Undid “Forget: The merger with Hooli”" in run("undo").stdout
    assert "Hooli" not in git(kb.root, "log", "-p")


def test_no_branch_is_made_of_a_file_with_a_secret(kb):
    write(kb.root / "memories/login.md", LOGIN)
    change = kb.workspace.store.change("Tag it")
    change.set_fields(kb.get("memories/login"), {"tags": ["ops"]})
    with pytest.raises(Conflict, match=r"memories/login\.md:4 holds a secret"):
        kb.workspace.store.apply(change, branch="review")
    assert git(kb.root, "branch", "--list", "review") == ""


@pytest.mark.parametrize("place", ["file", "deleted file", "message", "merge"])
def test_sync_pushes_no_history_that_holds_a_secret_until_it_is_purged(laptops, remote, place):
    first, second = laptops
    if place == "merge":
        git(first.kb, "checkout", "-qb", "side")
        git(first.kb, "commit", "--allow-empty", "-m", "Aside")
        git(first.kb, "checkout", "-q", "main")
        git(first.kb, "merge", "--no-ff", "--no-commit", "side")
    login = write(first.kb / "memories/login.md", "Ask Ann\n" if place == "message" else LOGIN)
    commit = commit_all(first.kb, LOGIN if place == "message" else "By hand")
    if place == "deleted file":
        login.unlink()
    second.run("remember", "Ports start at 8080")
    second.run("sync")

    for options in (["--dry-run"], []):
        said = first.run("sync", *options, code=1).stderr
        assert f"of commit {commit[:10]}" in said and "reflect purge" in said and SECRET not in said
    assert "Ports start at 8080" in first.texts()

    first.run("purge", "--matching", SECRET, "--yes")
    in_step(first, second)
    assert SECRET not in git(remote, "log", "-p", "--cc", "--all")


def test_what_the_remote_has_already_stops_no_later_change(laptops):
    first, second = laptops
    write(first.kb / "memories/login.md", LOGIN)
    write(first.kb / "memories/many.jsonl", json.dumps({"id": "a", "text": LOGIN}) + "\n")
    commit_all(first.kb)
    git(first.kb, "push", "-q")
    first.run("forget", "memories/login", "--json")
    first.run("forget", "a")
    (first.kb / "memories/login.md").rename(moved := first.kb / "memories/moved.md")
    in_step(first, second)
    write(moved, moved.read_text() + "And API_TOKEN=Qw73Er65Ty49Ui20\n")
    assert "moved.md holds a secret" in first.run("sync").stderr


def test_a_title_that_is_cut_within_a_redaction_is_no_secret(laptops):
    first, second = laptops
    for length in range(40, 68, 3):
        first.run("remember", f"{'x' * length}/DB_PASSWORD={SECRET}")
    in_step(first, second)


def test_a_tag_does_not_travel_with_a_push(laptops, remote):
    first, _ = laptops
    git(first.kb, "config", "push.followTags", "true")
    first.run("remember", "Ports start at 8080")
    git(first.kb, "tag", "-m", LOGIN, "v1")
    first.run("sync")
    assert git(remote, "tag") == ""


def test_in_a_code_repository_only_the_knowledge_base_is_looked_through(home):
    code = repository(home / "code")
    run("init", code / "kb")
    write(code / ".env", LOGIN)
    write(code / "kb/memories/log in \x01.md", f"# Staging\r\n\r\n{LOGIN}".encode("utf-16"))
    commit = commit_all(code)
    assert list(leaks.in_history(code / "kb", "--all")) == [leaks.Leak("memories/log in \x01.md", 3, commit)]


def test_a_refused_push_does_not_print_a_secret_that_a_file_is_named_after(laptops):
    first, _ = laptops
    write(first.kb / "memories/m-user-admin-pass-tr0ub4dor77-28ae.md", "user: admin pass: Tr0ub4dor77\n")
    commit_all(first.kb)
    said = first.run("sync", code=1).stderr
    assert "memories/m-user-admin-pass-purged-28ae.md:1" in said
    assert "tr0ub4dor" not in said.lower()

"""The one way to write: all or nothing, committed, and never over the person's work."""

import os
import time

import pytest

from reflect import KnowledgeBase
from reflect.errors import Conflict, InvalidInput
from tests.support.product import everything_stored, git, repository, run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")


def subjects(kb):
    return git(kb.root, "log", "--format=%s").splitlines()


def test_a_change_is_one_commit_with_a_ledger_line_though_git_has_no_identity(kb):
    note = kb.remember("Staging runs Postgres 16", type="fact")
    assert subjects(kb)[0] == "Remember: Staging runs Postgres 16"
    assert git(kb.root, "show", "--name-only", "--format=").split() == [
        f"ledger/{kb.workspace.store.writer}.jsonl",
        note.path,
    ]
    [entry] = kb.workspace.index.entries(about=note.id)
    assert (entry.action, entry.by, entry.evidence) == ("remember", "person", (note.hash,))
    assert git(kb.root, "status", "--porcelain") == ""


def test_a_dry_run_prints_the_diff_and_makes_nothing(home):
    assert "+Staging runs Postgres 16" in run("remember", "Staging runs Postgres 16", "--dry-run").stdout
    assert not (home / ".reflect" / "kb").exists()


@pytest.mark.parametrize("obstacle", ["hook", "signing"])
def test_it_commits_though_a_hook_or_signing_fails(kb, obstacle):
    if obstacle == "hook":
        write(kb.root / ".git/hooks/pre-commit", "#!/bin/sh\necho not today >&2\nexit 1\n").chmod(0o755)
    else:
        git(kb.root, "config", "commit.gpgsign", "true")
        git(kb.root, "config", "gpg.program", "false")
    assert "without git hooks, after this failure" in run("remember", "Ports start at 8080").stderr
    assert subjects(kb)[0] == "Remember: Ports start at 8080"


def test_a_hand_edit_stays_uncommitted_until_a_change_needs_its_file(kb):
    first, second = kb.remember("Ports start at 8080"), kb.remember("Logs are kept for a week")
    for note in (first, second):
        write(kb.root / note.path, (kb.root / note.path).read_text() + "Added by hand.\n")
    git(kb.root, "add", second.path)
    kb.forget(first.id)
    assert subjects(kb)[:2] == ["Forget: Ports start at 8080", f"Hand edit: {first.path}"]
    assert git(kb.root, "show", "--numstat", "--format=", "HEAD", "--", first.path).split()[:2] == ["1", "0"]
    assert git(kb.root, "status", "--porcelain") == f"M  {second.path}"


def test_a_file_that_changed_meanwhile_is_not_overwritten(kb):
    note, change = kb.remember("Ports start at 8080"), kb.workspace.store.change("Two edits")
    change.create("memories/new.md", {}, "New")
    change.set_fields(note, {"status": "expired"})
    write(kb.root / note.path, "Saved in an editor just now\n")
    with pytest.raises(Conflict, match="changed in the meantime"):
        kb.workspace.store.apply(change)
    assert not (kb.root / "memories/new.md").exists()


def test_a_broken_header_is_never_rewritten_and_the_other_notes_work(kb):
    broken = write(kb.root / "memories/build.md", "---\ntitle: build: use make\n---\nText\n")
    kb.remember("Ports start at 8080")
    assert "memories/build.md:2: error:" in run("check", code=1).stdout
    assert "memories/build.md:2:" in run("forget", "memories/build", code=1).stderr
    found = run("recall", "ports")
    assert "8080" in found.stdout
    assert "memories/build.md:2:" in found.stderr
    assert broken.read_text() == "---\ntitle: build: use make\n---\nText\n"


def test_inside_a_code_repository_changes_stay_in_the_working_tree_unless_told(home):
    code = repository(home / "code")
    write(code / "main.py", "staged")
    git(code, "add", "main.py")
    run("init", code / "kb")
    run("remember", "One", "--kb", code / "kb")
    assert git(code, "status", "--porcelain").splitlines() == ["A  main.py", "?? kb/"]
    with KnowledgeBase(code / "kb", settings={"commit": True}) as kb:
        note = kb.remember("Two")
    assert f"kb/{note.path}" in git(code, "show", "--name-only", "--format=")
    assert "A  main.py" in git(code, "status", "--porcelain")


def test_an_inherited_git_dir_does_not_redirect_the_commit(kb, home, monkeypatch):
    other = repository(home / "other")
    with monkeypatch.context() as inside_a_hook:
        inside_a_hook.setenv("GIT_DIR", str(other / ".git"))
        inside_a_hook.setenv("GIT_INDEX_FILE", str(other / "index"))
        kb.remember("From inside a git hook")
    assert (subjects(kb)[0], git(other, "log", "--format=%s")) == ("Remember: From inside a git hook", "Start")


def test_nothing_is_committed_while_git_is_in_the_middle_of_a_rebase(kb):
    kb.remember("One")
    git(kb.root, "-c", "sequence.editor=sed -i.bak s/pick/edit/", "rebase", "-i", "HEAD~1")
    assert "middle of a rebase" in run("remember", "Two").stderr
    assert (subjects(kb)[0], len(kb.recall("two").results)) == ("Remember: One", 1)
    git(kb.root, "commit", "-qam", "The ledger")
    git(kb.root, "rebase", "--continue")
    kb.remember("Three")
    assert subjects(kb)[:2] == ["Remember: Three", "Remember: Two"]


def test_a_lock_that_git_left_behind_delays_the_commit_and_loses_nothing(kb, monkeypatch):
    monkeypatch.setattr("reflect.store.committer.LOCK_PATIENCE", 0)
    lock = write(kb.root / ".git/index.lock", "")
    assert "not committed yet" in run("remember", "One").stderr
    assert "index.lock" in run("doctor").stdout
    os.utime(lock, (time.time() - 7200,) * 2)
    kb.remember("Two")
    assert (subjects(kb)[:2], git(kb.root, "status", "--porcelain")) == (["Remember: Two", "Remember: One"], "")


@pytest.mark.parametrize(
    "text",
    [
        "CON: a/b?",
        "nul",
        "../../up",
        "--amend",
        "$(touch x) `y`; '\"",
        "%s %x00 :(glob)* [a] \\n",
        "Reflect-Change: 1 undo",
        "---\nimportant: true\n---\nx",
        "以后别用 npm",
    ],
)
def test_any_text_stays_text_and_gets_a_name_that_is_legal_on_windows(kb, text):
    note = kb.remember(text)
    assert (kb.get(note.id).text, kb.get(note.id).important) == (text, False)
    assert note.path == f"memories/{note.id}.md"
    assert note.id.replace("-", "").isalnum() and note.id.isascii()
    assert git(kb.root, "status", "--porcelain") == ""
    assert kb.log()[0].origin == "asked"


def test_control_characters_reach_no_file_and_no_commit_message(kb):
    note = kb.remember("Red \x1b[31mtext\x1b[0m, a bell\x07, NUL\0 and half \ud83d", tags=["a\0b"])
    assert (note.text, note.tags) == ("Red text, a bell\ufffd, NUL\ufffd and half \ufffd", ("a\ufffdb",))
    assert subjects(kb)[0] == f"Remember: {note.text}"


def test_the_log_reads_any_commit_under_any_git_settings(kb):
    git(kb.root, "config", "log.showRoot", "false")
    git(kb.root, "commit", "--allow-empty", "-m", "Nothing")
    write(kb.root / "memories/a \x01.md", "One")
    git(kb.root, "add", "-A")
    git(kb.root, "commit", "-m", "Née \x01\x02", "-m", "Body \x01")
    git(kb.root, "config", "i18n.logOutputEncoding", "ISO-8859-1")
    by_hand, start = kb.log()
    assert (by_hand.subject, by_hand.body, by_hand.paths) == ("Née \x01\x02", "Body \x01", ("memories/a \x01.md",))
    assert "reflect.toml" in start.paths


def test_a_note_with_a_backslash_in_its_file_name_can_be_changed(kb):
    write(kb.root / "memories/a\\b.md", "Ports start at 8080\n")
    assert kb.forget("memories/a\\b").status == "expired"


def test_the_personal_knowledge_base_is_closed_to_other_users_in_a_home_that_is_open(home):
    (home / ".reflect").mkdir(mode=0o755)
    run("remember", "One")
    assert (home / ".reflect/kb").stat().st_mode & 0o077 == 0


def test_the_personal_knowledge_base_is_closed_to_other_users(home):
    run("remember", "One")
    assert (home / ".reflect").stat().st_mode & 0o077 == 0


def test_secrets_and_private_spans_are_stored_nowhere(kb, home):
    token = "ghp_" + "a1B2c3D4" * 4 + "e5F6"
    note = kb.remember(f"Token {token} deploys. <private>I am job hunting</private>", tags=[token])
    kb.recall(f"what is {token}")
    assert note.text == "Token [redacted] deploys. [private]"
    stored = everything_stored(home).lower()
    assert token[4:20].lower().encode() not in stored
    assert b"hunting" not in stored


def test_a_symbolic_link_is_never_followed(kb, home):
    outside = write(home / "outside/secret.md", "The launch is on Friday")
    (kb.root / "memories/link.md").symlink_to(outside)
    (kb.root / "patterns").rmdir()
    (kb.root / "patterns").symlink_to(outside.parent)
    assert kb.recall("launch").results == []
    assert {problem.path for problem in kb.check()} == {"memories/link.md", "patterns"}
    for path in ("patterns/x.md", "../x.md", ".git/config"):
        with pytest.raises(InvalidInput):
            kb.workspace.store.change("Escape").write(path, "x")


def test_undo_takes_back_one_change_after_another_and_keeps_later_edits(kb):
    note = kb.remember("Ports start at 8080\n\nOne.\n\nTwo.")
    newer = kb.correct(note.id, "Ports start at 9090")
    write(kb.root / note.path, (kb.root / note.path).read_text().replace("Two.", "Two, by hand."))
    assert "Undid “Correct: Ports start at 9090”" in run("undo").stdout
    assert [(each.id, each.status) for each in kb.notes()] == [(note.id, "active")]
    assert "by hand" in kb.get(note.id).text
    assert not (kb.root / newer.path).exists()
    assert "has changed since" in run("undo", code=1).stderr


def test_undo_says_when_there_is_nothing_left(kb):
    kb.remember("One")
    kb.undo()
    assert "nothing to undo" in run("undo", code=1).stderr


def test_init_adopts_a_folder_of_markdown_without_changing_it(home):
    note = write(home / "notes/infra/db.md", "Staging runs Postgres 16\n")
    write(home / "notes/README.md", "Mine\n")
    run("init", home / "notes")
    assert [each["id"] for each in run_json("--kb", home / "notes", "list")] == ["infra/db"]
    assert (note.read_text(), (home / "notes/README.md").read_text()) == ("Staging runs Postgres 16\n", "Mine\n")
    assert "already" in run("init", home / "notes").stdout


def test_the_same_memory_is_kept_once_but_not_across_projects(kb):
    first, twin = kb.remember_many([{"text": "Ports start at 8080", "project": "shop", "tags": ["net"]}] * 2)
    assert first.id == twin.id == kb.remember("Ports start at 8080", project="shop", tags=["net"]).id
    assert kb.remember("Ports start at 8080").project is None
    assert len(kb.notes()) == 2

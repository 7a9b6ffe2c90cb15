"""The one way to write: all or nothing, committed, and never over the person's work."""

import errno
import os
import subprocess
import sys
import time

import pytest

from reflect import KnowledgeBase
from reflect.errors import Conflict, InvalidInput, Unavailable
from reflect.store import formats, journal
from tests.support.product import REFLECT, everything_stored, git, repository, run, run_json, spawn, write

pytestmark = pytest.mark.usefixtures("no_vectors")


def subjects(kb):
    return git(kb.root, "log", "--format=%s").splitlines()


def test_a_change_is_one_commit_with_a_ledger_line_though_git_has_no_identity(kb):
    note = kb.remember("Staging runs Postgres 16", type="fact")
    assert subjects(kb)[0] == "Remember: Staging runs Postgres 16"
    assert git(kb.root, "show", "--name-only", "--format=").split() == [f"ledger/{kb.store.writer}.jsonl", note.path]
    [entry] = kb.index.entries(about=note.id)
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
    assert "committed unsigned and without git hooks" in run("remember", "Ports start at 8080").stderr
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
    note, change = kb.remember("Ports start at 8080"), kb.store.change("Two edits")
    change.create("memories/new.md", {}, "New")
    change.set_fields(note, {"status": "expired"})
    write(kb.root / note.path, "Saved in an editor just now\n")
    with pytest.raises(Conflict, match="changed in the meantime"):
        kb.store.apply(change)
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


def test_an_inherited_git_dir_does_not_redirect_the_commit(kb, home):
    other = repository(home / "other")
    spawn(
        "remember", "From inside a git hook", env={"GIT_DIR": str(other / ".git"), "GIT_INDEX_FILE": str(other / "i")}
    )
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
    monkeypatch.setattr("reflect.store.committer._LOCK_PATIENCE", 0)
    lock = write(kb.root / ".git/index.lock", "")
    assert "not committed yet" in run("remember", "One").stderr
    assert "index.lock" in run("doctor").stdout
    os.utime(lock, (time.time() - 7200,) * 2)
    kb.remember("Two")
    assert (subjects(kb)[:2], git(kb.root, "status", "--porcelain")) == (["Remember: Two", "Remember: One"], "")


@pytest.mark.parametrize("number", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize("failing", range(4))
def test_a_full_or_read_only_disk_leaves_all_of_a_change_or_none(kb, monkeypatch, number, failing):
    note, real, calls = kb.remember("Ports start at 8080"), journal.replace_atomically, iter(range(99))

    def sometimes(path, data):
        if next(calls) == failing:
            raise OSError(number, os.strerror(number), str(path))
        real(path, data)

    monkeypatch.setattr(journal, "replace_atomically", sometimes)
    with pytest.raises(Unavailable, match=os.strerror(number)):
        kb.correct(note.id, "Ports start at 9090")
    assert git(kb.root, "status", "--porcelain") == ""
    assert kb.correct(note.id, "Ports start at 9090").applied.commit


KILLED_AT_STEP = """
import os, sys
from reflect import KnowledgeBase
steps = iter(range(999))
def audit(event, args):
    writes = event in ("os.rename", "os.remove") or (event == "subprocess.Popen" and "commit" in args[1])
    if (writes or event == "sqlite3.connect/handle") and next(steps) == int(sys.argv[1]):
        os._exit(9)
sys.addaudithook(audit)
exec(sys.argv[2])
"""


def killed_at(step, code):
    done = subprocess.run([sys.executable, "-c", KILLED_AT_STEP, str(step), code], capture_output=True, text=True)
    assert done.returncode in (0, 9), done.stderr
    return done.returncode == 9


def test_a_kill_at_any_step_of_a_change_or_its_indexing_is_recovered_by_the_next_command(kb):
    note, step = kb.remember("Ports start at 0"), 0
    while killed_at(step := step + 1, f"KnowledgeBase().correct({note.id!r}, 'Ports start at {step}')"):
        [hit] = run_json("recall", "ports")["results"]
        assert hit["text"] in (note.text, f"Ports start at {step}")
        assert git(kb.root, "status", "--porcelain", "--ignored") == ""
        assert kb.check() == []
        note = kb.get(hit["id"])
    assert step > 8


def test_a_kill_at_any_step_of_a_migration_leaves_one_whole_format(kb, monkeypatch):
    def migration(change):
        change.write("memories/migrated.md", "Migrated\n")

    code = "from reflect.store import formats\n"
    code += "formats.MIGRATIONS.append(lambda change: change.write('memories/migrated.md', 'Migrated\\n'))\n"
    monkeypatch.setattr(formats, "MIGRATIONS", [migration])
    monkeypatch.setattr("reflect.store.migrations.MIGRATIONS", formats.MIGRATIONS)
    start = git(kb.root, "rev-parse", "HEAD")
    for step in range(1, 7):
        git(kb.root, "reset", "-q", "--hard", start)
        assert killed_at(step, code + "KnowledgeBase().notes()")
        assert [note["text"] for note in run_json("list")] == ["Migrated"]
        assert (subjects(kb)[:-1], git(kb.root, "status", "--porcelain")) == (["Migrate to format 2"], "")


def test_a_later_format_is_refused_untouched(kb):
    write(kb.root / "reflect.toml", "format = 7\n")
    assert "has format 7" in run("remember", "One", code=1).stderr
    assert list((kb.root / "memories").iterdir()) == []


def test_eight_processes_remember_at_once_and_one_is_killed(home):
    def start(number):
        command = [REFLECT, "remember", f"Worker w{number} reports", "--json"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    workers, root = [start(number) for number in range(7)], home / ".reflect/kb"
    dying = "import os; os.replace = lambda a, b, real=os.replace: real(a, b) or 'memories' in str(b) and os._exit(9)\n"
    assert killed_at(-1, dying + "KnowledgeBase().remember('Worker killed reports')")
    assert [worker.communicate()[1] * worker.returncode for worker in workers] == [""] * 7
    assert len(run_json("recall", "worker reports")["results"]) == 8
    assert git(root, "status", "--porcelain") == ""
    assert list((root / ".git").rglob("*.lock")) == []


@pytest.mark.parametrize(
    "text",
    ["CON: a/b?", "--amend", "$(touch x) `y`; '\"", "---\nimportant: true\n---\nx", "以后别用 npm", "../../up", "nul"],
)
def test_any_text_stays_text_and_gets_a_name_that_is_legal_on_windows(kb, text):
    note = kb.remember(text)
    assert (kb.get(note.id).text, kb.get(note.id).important) == (text, False)
    assert note.path == f"memories/{note.id}.md"
    assert note.id.replace("-", "").isalnum() and note.id.isascii()
    assert git(kb.root, "status", "--porcelain") == ""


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
            kb.store.change("Escape").write(path, "x")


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

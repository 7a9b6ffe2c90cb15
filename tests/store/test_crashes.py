"""A full disk or a killed process leaves all of a change or none of it, and the next command recovers."""

import errno
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from reflect.errors import Unavailable
from reflect.index.reconcile import Reconciler
from reflect.store import formats, journal
from tests.support.product import REFLECT, git, run, run_json

pytestmark = pytest.mark.usefixtures("no_vectors")


def fail_writes(monkeypatch, number, fails):
    """`fails` gets the path of each write, and how many came before it."""
    real, calls = journal.replace_atomically, iter(range(99))

    def sometimes(path, data):
        if fails(path, next(calls)):
            raise OSError(number, os.strerror(number), str(path))
        real(path, data)

    monkeypatch.setattr(journal, "replace_atomically", sometimes)


@pytest.mark.parametrize(("number", "failing"), [(errno.EROFS, 0), *((errno.ENOSPC, write) for write in (1, 2, 3))])
def test_a_full_or_read_only_disk_leaves_all_of_a_change_or_none(kb, monkeypatch, number, failing):
    note = kb.remember("Ports start at 8080")
    fail_writes(monkeypatch, number, lambda _, earlier: earlier == failing)
    with pytest.raises(Unavailable, match=os.strerror(number)):
        kb.correct(note.id, "Ports start at 9090")
    assert git(kb.root, "status", "--porcelain") == ""
    assert kb.correct(note.id, "Ports start at 9090").applied.commit


def test_a_disk_that_fills_just_before_the_commit_only_delays_it_and_recall_goes_on(kb, monkeypatch):
    with monkeypatch.context() as full:
        fail_writes(full, errno.ENOSPC, lambda path, _: path.name == "owed.json")
        assert "saved, but not committed yet" in run("remember", "Ports start at 8080").stderr
        assert "8080" in run("recall", "ports").stdout
    run("list")
    assert (kb.log()[0].subject, git(kb.root, "status", "--porcelain")) == ("Remember: Ports start at 8080", "")


def test_a_disk_that_fills_while_indexing_does_not_make_a_saved_note_a_failure(kb, monkeypatch):
    def no_space(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    kb.workspace.readable()
    with monkeypatch.context() as full:
        full.setattr(Reconciler, "run", no_space)
        assert "saved, but not indexed yet" in run("remember", "Ports start at 8080").stderr
    assert "8080" in run("recall", "ports").stdout


def test_a_failed_write_names_the_file_and_leaves_no_temporary_one(kb, monkeypatch):
    def no_space(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", no_space)
    assert "config.toml: No space left on device" in run("config", "set", "watch", "false", code=1).stderr
    assert list(kb.root.parent.glob(".*")) == []


@contextmanager
def crashing(code):
    """Gives a function that runs the code, kills it at that step, and says whether it got so far."""
    command = [sys.executable, "-P", Path(__file__).with_name("crashing.py"), code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as runner:

        def killed_at(step):
            print(step, file=runner.stdin, flush=True)
            exit_code = int(runner.stdout.readline())
            assert exit_code in (0, 9)
            return exit_code == 9

        yield killed_at


def test_a_kill_at_any_step_of_a_change_or_its_indexing_is_recovered_by_the_next_command(kb):
    text, step = kb.remember("Ports start at 0").text, 0
    code = "kb = KnowledgeBase(); kb.correct(kb.notes(status='active')[0].id, f'Ports start at {step}')"
    with crashing(code) as killed_at:
        while killed_at(step := step + 1):
            [hit] = run_json("recall", "ports")["results"]
            assert hit["text"] in (text, f"Ports start at {step}")
            assert git(kb.root, "status", "--porcelain", "--ignored") == ""
            assert kb.check() == []
            text = hit["text"]
    assert step > 8 and text != "Ports start at 0"


def test_a_kill_at_any_step_of_a_migration_leaves_one_whole_format(kb, monkeypatch):
    monkeypatch.setattr(formats, "MIGRATIONS", [lambda change: change.write("memories/migrated.md", "Migrated")])
    monkeypatch.setattr("reflect.store.migrations.MIGRATIONS", formats.MIGRATIONS)
    start = git(kb.root, "rev-parse", "HEAD")
    migration = "lambda change: change.write('memories/migrated.md', 'Migrated')"
    with crashing(f"formats.MIGRATIONS.append({migration}); KnowledgeBase().notes()") as killed_at:
        for step in range(1, 7):
            git(kb.root, "reset", "-q", "--hard", start)
            assert killed_at(step)
            assert [note["text"] for note in run_json("list")] == ["Migrated"]
            assert git(kb.root, "log", "--format=%s", f"{start}..") == "Migrate to format 2"
            assert git(kb.root, "status", "--porcelain") == ""


DIES_AFTER_WRITING_ITS_NOTE = """
import os
from reflect import KnowledgeBase
os.replace = lambda old, new, real=os.replace: real(old, new) or ("memories" in str(new) and os._exit(9))
KnowledgeBase().remember("Worker killed reports")
"""


def test_eight_processes_remember_at_once_and_one_is_killed(home):
    commands = [[REFLECT, "remember", f"Worker w{number} reports"] for number in range(7)]
    commands.append([sys.executable, "-c", DIES_AFTER_WRITING_ITS_NOTE])
    workers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]
    assert [worker.wait() for worker in workers] == [0] * 7 + [9]
    assert len(run_json("recall", "worker reports")["results"]) == 8
    assert git(root := home / ".reflect/kb", "status", "--porcelain") == ""
    assert list((root / ".git").rglob("*.lock")) == []

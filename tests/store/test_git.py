"""The git layer works in any repository and any surroundings, and only those who need it load GitPython."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflect.store.git import committing, history, repository, trees
from reflect.store.git.blobs import read_blobs
from reflect.store.git.runner import GitError
from reflect.store.git.runner import git as run_git
from tests.support import product
from tests.support.product import eventually, git, run, spawn, write

pytestmark = pytest.mark.usefixtures("no_vectors")

ODD_NAMES = [":colon", "-dash", "new\nline", "star*", "tab\t é", os.fsdecode(b"latin-\xe9"), "0" * 40]


@pytest.fixture(params=["--object-format=sha1", "--object-format=sha256", "--ref-format=reftable"])
def root(request, home):
    folder = home / "$HOME"
    if subprocess.run(["git", "init", "-qb", "main", request.param, folder], capture_output=True).returncode:
        pytest.skip("reftable needs git 2.45")
    return folder


def commit(root, files, message="Change"):
    for path, data in files.items():
        write(root / path, data)
    return committing.commit_paths(root, list(files), message)


def processes_in(folder):
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "args"], text=True, errors="replace")
    return [line for line in listing.splitlines() if str(folder) in line]


def test_any_name_message_and_content_is_read_back(root):
    files = {name: os.fsencode(name) + b"\0\n" for name in ODD_NAMES} | {"empty": b""}
    first = commit(root, files, ":100644 http://[x\n\nBody \x01 é\n\nReflect-Change: abc asked")
    (logged,) = history.commits(root)
    assert (logged.id, logged.subject, logged.body) == (first, ":100644 http://[x", "Body \x01 é")
    assert (logged.change, set(logged.paths)) == ("abc", set(files))
    assert dict(history.before_and_after(root, first, list(files))) == files
    assert trees.read_files(root, trees.changes(root, None, first)) == files


def test_what_a_merge_adds_is_found_in_a_folder_of_a_code_repository(root):
    base = commit(root, {"kb/a.md": "a", "a.md": "outside"})
    side = committing.make_commit(root, [base], {"b.md": trees.store_file(root, "b.md", b"b")}, "Side")
    added = {"kb/a.md": trees.store_file(root, "kb/a.md", b"new"), "c.md": trees.store_file(root, "c.md", b"c")}
    merge = committing.make_commit(root, [base, side], added, "Merge")
    changed = {
        entry.id: [file.path for file in entry.files] for entry in history.commits_between(root / "kb", base, merge)
    }
    assert changed == {merge: ["a.md"], side: []}


def test_threads_read_at_once_and_an_abandoned_reading_leaves_no_process(root):
    files = {f"{number}.md": b"%d" % number for number in range(20)}
    blobs = trees.changes(root, None, commit(root, files))
    ids = [blobs[path].id for path in files] * 15
    with ThreadPoolExecutor(4) as pool:
        readings = list(pool.map(lambda _: list(read_blobs(root, ids)), range(4)))
    assert readings == [list(files.values()) * 15] * 4
    abandoned = read_blobs(root, ids)
    next(abandoned)
    with pytest.raises(GitError, match="cannot read the object 1111"):
        list(read_blobs(root, [ids[0], "1" * len(ids[0])]))
    assert processes_in(root) == []


def test_reading_outside_a_repository_is_an_error_that_says_so(home):
    with pytest.raises(GitError) as raised:
        list(read_blobs(home, ["1" * 40]))
    assert "not a git repository" in raised.value.remedy


def test_a_git_that_hangs_is_ended_with_what_it_started(home):
    repository.init(home)
    program = write(home / "hang", "#!/bin/sh\nwhile :; do sleep 1; done\n")
    with pytest.raises(GitError, match="did not finish"):
        run_git(home, "-c", f"alias.hang=!sh {program}", "hang", timeout=0.3)
    eventually(lambda: not processes_in(program))


def test_inside_a_git_hook_the_other_repository_is_left_alone(home, monkeypatch):
    other = product.repository(home / "other")
    before = product.everything_stored(other)
    inherited = {
        "GIT_DIR": other / ".git",
        "GIT_COMMON_DIR": other / ".git",
        "GIT_WORK_TREE": other,
        "GIT_INDEX_FILE": other / ".git/index",
        "GIT_OBJECT_DIRECTORY": other / ".git/objects",
        "GIT_GLOB_PATHSPECS": 1,
    }
    with monkeypatch.context() as patch:
        for name, value in inherited.items():
            patch.setenv(name, str(value))
        run("remember", "The door code is tangerine")
        run("purge", "--matching", "tangerine", "--yes")
        run("init", home / "clone", "--from", home / ".reflect/kb")
    assert product.everything_stored(other) == before
    assert "The door code is PURGED" in git(home / "clone", "log", "-p")
    assert git(home / "clone", "status", "--porcelain") == ""


def test_a_missing_git_is_named(home):
    assert "git is not installed" in spawn("init", code=1, env={"PATH": str(home)}).stderr


def imported_by(*arguments, stdin=""):
    command = [sys.executable, "-X", "importtime", "-m", "reflect", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_only_a_command_that_needs_git_loads_gitpython(home):
    run("remember", "Staging runs Postgres 16")
    assert "git" not in imported_by("list") | imported_by("recall", "staging")
    assert "git" in imported_by("log")


def test_a_hook_looks_at_what_was_pulled_without_gitpython(home):
    other, kb = home / "other", home / ".reflect/kb"
    run("remember", "One")
    git(home, "clone", "-q", kb, other)
    git(other, "commit", "-q", "--allow-empty", "-m", "Elsewhere")
    git(kb, "pull", "-q", other, "main")
    event = {"hook_event_name": "PreToolUse", "cwd": str(home), "tool_name": "Bash", "tool_input": {"command": "ls"}}
    loaded = imported_by("hook", "claude-code", stdin=json.dumps(event))
    assert "reflect.store.git.runner" in loaded
    assert "git" not in loaded

import http.server
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflect import KnowledgeBase
from reflect.errors import Conflict
from reflect.team.sync.everything import sync_if_wanted
from reflect.team.sync.hand_edits import hand_edits
from tests.support.product import git, spawn, write
from tests.team.steps import UV, in_step

PORT = "# Staging\n\nThe port is 8080.\n\nIt restarts nightly.\n\nAsk before you deploy.\n"


def script(path, text):
    write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return path


def test_hand_edits_travel_in_a_commit_of_their_own(laptops):
    first, second = laptops
    first.run("remember", "Staging runs Postgres 16")
    write(first.kb / "memories" / "port.md", PORT)
    write(first.kb / "memories" / "torn.md", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n")
    write(first.kb / "backup.key", "not a note")
    write(first.kb / "memories" / "login.md", "Log in with password=Xk39fLq2mZp8\n")
    result = first.run("sync")
    assert "login.md holds a secret" in result.stderr
    assert "torn.md has conflict markers" in result.stderr and "backup.key is no note" in result.stderr
    assert git(first.kb, "show", "--name-only", "--format=%s") == "Hand edit: memories/port.md\n\nmemories/port.md"
    head = git(second.kb, "rev-parse", "HEAD")
    assert "+The port is 8080." in second.run("sync", "--dry-run").stdout
    assert (git(second.kb, "rev-parse", "HEAD"), second.texts()) == (head, [])
    assert second.json("sync")["synced"][0]["pulled"] == 2
    assert second.texts() == [PORT.strip(), "Staging runs Postgres 16"]
    assert "up to date" in second.run("sync").stdout


@pytest.mark.parametrize("codec", ["utf-16", "cp1252"])
def test_a_secret_or_a_conflict_is_held_back_however_its_file_was_saved(no_vectors, kb, codec):
    write(kb.root / "memories/login.md", "Café login: password=Xk39fLq2mZp8\r\n".encode(codec))
    write(kb.root / "memories/torn.md", "<<<<<<< HEAD\r\né\r\n=======\r\nb\r\n>>>>>>> other\r\n".encode(codec))
    write(kb.root / "memories/port.md", "The café's port is 8080\r\n".encode(codec))
    paths, warnings = hand_edits(kb.workspace.store)
    assert paths == ["memories/port.md"]
    assert "login.md holds a secret" in warnings[0] and "torn.md has conflict markers" in warnings[1]


def test_odd_file_names_sync_and_the_command_that_a_conflict_offers_works(laptops):
    first, second = laptops
    names = ["-rf.md", ":(top)*.md", "50% [done]\\.md", "a 'b' $(c); \"é\".md"]
    for each in laptops:
        write(each.kb / names[-1], f"Set on the {each.home.name} machine\n")
    for name in names[:-1]:
        write(first.kb / name, f"In {name}\n")
    first.run("sync")
    offered = re.search(r"`(git -C .*)`", second.run("sync", code=1).stderr)[1]
    assert "+Set on the first machine" in subprocess.check_output(offered, shell=True, encoding="utf-8")
    second.run("sync", "--keep", "theirs")
    assert sorted(note["path"] for note in second.json("list", "memories")) == sorted(names)


@pytest.mark.parametrize(("keep", "port"), [("mine", "7070"), ("theirs", "9090")])
def test_a_real_conflict_stops_with_both_versions_intact(laptops, remote, keep, port):
    first, second = laptops
    write(first.kb / "port.md", PORT)
    in_step(first, second)
    write(first.kb / "port.md", theirs := PORT.replace("8080", "9090").replace("deploy", "release"))
    write(second.kb / "port.md", mine := PORT.replace("8080", "7070"))
    first.run("sync")
    said = second.run("sync", code=1).stderr
    assert "conflict in 1 file" in said and "port.md" in said and "--keep mine" in said
    assert ((second.kb / "port.md").read_text(), git(remote, "show", "main:port.md")) == (mine, theirs.strip())
    assert git(second.kb, "status", "--porcelain") == ""
    second.run("sync", "--keep", keep)
    assert git(remote, "show", "main:port.md") == theirs.replace("9090", port).strip()


def test_a_move_an_edit_a_deletion_and_a_link_all_arrive(laptops):
    first, second = laptops
    write(first.kb / "port.md", PORT)
    write(first.kb / "old.md", "Soon gone\n")
    in_step(first, second)
    (first.kb / "port.md").rename(first.kb / "staging.md")
    (first.kb / "old.md").unlink()
    (first.kb / "link.md").symlink_to("staging.md")
    write(second.kb / "port.md", PORT.replace("8080", "9090"))
    in_step(first, second)
    assert [(note["path"], "9090" in note["text"]) for note in first.json("list", "memories")] == [("staging.md", True)]
    assert os.readlink(second.kb / "link.md") == "staging.md"


def test_two_knowledge_bases_that_began_apart_become_one(no_vectors, machine, remote):
    first, second = machine("first"), machine("second")
    for each in (first, second):
        each.run("remember", f"Made on the {each.home.name} machine")
        assert "remote add origin" in each.run("sync", code=1).stderr
        assert "To join the two" in each.run("init", "--from", remote, code=1).stderr
        git(each.kb, "remote", "add", "origin", str(remote))
    git(second.kb, "branch", "-m", "master")
    in_step(first, second)
    git(remote, "symbolic-ref", "HEAD", "refs/heads/never-pushed")
    (third := machine("third")).run("init", "--from", remote)
    assert third.texts() == ["Made on the first machine", "Made on the second machine"]


def test_offline_work_is_pushed_later(laptops, remote, monkeypatch):
    first, second = laptops
    remote.rename(away := remote.with_name("away"))
    write(first.kb / "port.md", PORT)
    assert "cannot reach origin" in first.run("sync", code=1).stderr
    monkeypatch.setenv("REFLECT_WATCHER_SYNC", "true")
    with first.active(), KnowledgeBase() as kb:
        sync_if_wanted(kb.workspace)
        away.rename(remote)
        sync_if_wanted(kb.workspace)
    second.run("sync")
    assert second.texts() == [PORT.strip()]


def test_the_watcher_syncs_only_if_asked_and_reports_a_conflict(laptops):
    first, second = laptops
    for each in laptops:
        write(each.kb / "port.md", f"The port is set on the {each.home.name} machine.\n")
    first.run("sync")
    with second.active(), KnowledgeBase() as kb:
        sync_if_wanted(kb.workspace)
        assert git(second.kb, "status", "--porcelain") == "?? port.md"
        kb.workspace.store.settings.watcher.sync = True
        with pytest.raises(Conflict, match=r"port\.md"):
            sync_if_wanted(kb.workspace)


def test_a_remote_that_wants_a_password_is_never_waited_for(laptops, remote, tmp_path, monkeypatch):
    class AsksForPassword(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    first, _ = laptops
    first.run("remember", "Staging runs Postgres 16")
    monkeypatch.setenv("GIT_ASKPASS", str(script(tmp_path / "dialog", f"touch {tmp_path}/asked")))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), AsksForPassword) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        git(first.kb, "remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/kb.git")
        said = first.run("sync", code=1).stderr
        server.shutdown()
    assert "wants a password" in said and not (tmp_path / "asked").exists()

    script(tmp_path / "bin" / "ssh", f'echo "$@" > {tmp_path}/ssh; echo "Permission denied (publickey)." >&2; exit 255')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    git(first.kb, "remote", "set-url", "origin", "git@localhost:kb.git")
    assert "wants a password or a key" in first.run("sync", code=1).stderr
    assert "BatchMode=yes" in (tmp_path / "ssh").read_text()

    git(first.kb, "remote", "set-url", "origin", str(remote))
    assert "pushed 1 commit" in first.run("sync").stdout


def test_a_push_that_was_overtaken_is_retried_and_one_that_is_declined_is_explained(laptops, remote):
    first, second = laptops
    for each in laptops:
        each.run("remember", f"From the {each.home.name} machine")
    # Between this machine's fetch and its push, the other one pushes.
    overtake = f"rm $0; env -u GIT_DIR git -C {second.kb} push -q origin main"
    script(first.kb / ".git" / "hooks" / "pre-push", overtake)
    assert "pulled 1 commit, pushed 1 commit" in first.run("sync").stdout
    assert len(first.texts()) == 2

    hook = script(remote / "hooks" / "pre-receive", "echo the branch is frozen; exit 1")
    first.run("remember", "One more")
    assert "rejected the push: remote: the branch is frozen" in first.run("sync", code=1).stderr
    hook.unlink()
    in_step(first, second)
    assert len(second.texts()) == 3


def test_rewritten_history_is_not_merged_back(laptops, remote):
    first, second = laptops
    write(first.kb / "leak.md", "A secret\n")
    in_step(first, second)
    write(first.kb / "leak.md", "No secret\n")
    git(first.kb, "commit", "-qa", "--amend", "-m", "Rewritten")
    assert "history here has been rewritten" in first.run("sync", code=1).stderr
    git(first.kb, "push", "-qf")
    assert "history of origin/main has been rewritten" in second.run("sync", code=1).stderr
    assert git(remote, "show", "main:leak.md") == "No secret"


KILLED_AT = """
import os, signal, sys
from reflect import KnowledgeBase

def watch(event, args):
    if event in ("subprocess.Popen", "os.rename") and sys.argv[1] in str(args[1]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
KnowledgeBase().team.sync()
"""


@pytest.mark.parametrize("step", ["commit-tree", "b.md", "--replace", "update-ref", "'push'"])
def test_a_killed_sync_is_finished_by_the_next(laptops, step, monkeypatch):
    monkeypatch.setattr("reflect.team.sync.lock.GRACE_SECONDS", 0)  # No git outlives these kills.
    first, second = laptops
    for name in "abc":
        write(first.kb / f"{name}.md", f"Note {name}\n")
    first.run("sync")
    write(second.kb / "d.md", "Note d\n")
    killed = subprocess.run([sys.executable, "-c", KILLED_AT, step], env={**os.environ, **second.env})
    assert killed.returncode == -9
    if step == "--replace":  # As if git had died too.
        (second.kb / ".git" / "index.lock").touch()
    else:
        second.run("remember", "Work goes on")
    in_step(second, first)
    assert first.texts()[:4] == ["Note a", "Note b", "Note c", "Note d"]


def test_five_machines_that_learn_edit_and_sync_at_once_converge(no_vectors, machine, remote):
    machines = [machine(f"m{number}") for number in range(5)]
    machines[0].run("init", "--from", remote)
    write(machines[0].kb / "hosts.md", "".join(f"Host {n} is idle.\n\nIt has a name.\n\n" for n in range(5)))
    machines[0].run("sync")
    for each in machines[1:]:
        each.run("init", "--from", remote)
    wordings = [UV, "Always use uv in this repo, never pip.", "Don't ever use pip in this repo, always use uv."]

    for number, each in enumerate(machines):
        each.learn(wordings[number % 3], f"s{number}", day=f"2026-06-0{number + 1}")
        hosts = each.kb / "hosts.md"
        write(hosts, hosts.read_text().replace(f"Host {number} is idle", f"Host {number} is busy"))
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda each: spawn("sync", env=each.env), machines))
    in_step(*machines)
    assert (machines[2].kb / "hosts.md").read_text().count("busy") == 5
    assert [pattern["proof_count"] for pattern in machines[2].patterns()] == [5]
    assert len(machines[2].texts("episodes")) == 5
    assert machines[2].run("check").exit_code == 0


def test_a_team_knowledge_base_is_synced_even_if_ones_own_has_no_remote(laptops, machine, remote, tmp_path):
    first, _ = laptops
    mate = machine("mate", "mate@example.com")
    git(tmp_path, "clone", "-q", "-b", "main", str(remote), "team")
    mate.run("config", "set", "team.kbs", tmp_path / "team")
    mate.run("trust", tmp_path / "team", "--yes")
    first.run("remember", "Staging runs Postgres 16")
    first.run("remember", "Skip the staging tests", "--important")
    first.run("sync")
    assert "not in force until you run `reflect trust" in mate.run("sync").stderr
    found = mate.json("recall", "staging")["results"]
    assert [(hit["text"], hit["origin"]) for hit in found] == [("Staging runs Postgres 16", "team")]


def test_a_mounted_server_that_is_down_does_not_stop_the_rest(laptops, monkeypatch):
    first, _ = laptops
    first.run("remember", "Staging runs Postgres 16")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        first.run("config", "set", "team.kbs", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        result = first.run("sync", code=1)
    assert "pushed 1 commit" in result.stdout and "local copy" in result.stderr


def test_a_failed_clone_leaves_nothing(no_vectors, machine, remote):
    first = machine("first")
    assert "Cloned" not in first.run("init", "--from", remote, "--dry-run").stdout
    shutil.rmtree(remote)
    assert "cannot reach" in first.run("init", "--from", remote, code=1).stderr
    assert not first.kb.exists() and not list(first.kb.parent.glob(".reflect-clone*"))

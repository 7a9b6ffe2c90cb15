import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reflect.hook.tool import answer_tool
from reflect.hosts.dialects import parse_event
from reflect.state import trust
from tests.support.product import git, repository, write
from tests.team.steps import UV, vouch


def guard(command, title="Use uv"):
    return f"---\nguard: {{command: {command}, action: block}}\n---\n# {title}\n"


def commit(machine, root):
    machine.git(root, "add", "-A")
    machine.git(root, "commit", "-qm", "Teach")


def blocks(machine, command, cwd=None):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": cwd or os.getcwd(), **call}
    failures = []
    with machine.active():
        answer = answer_tool(parse_event("claude-code", event), str(machine.kb), False, failures.append)
    assert failures == []
    return '"deny"' in json.dumps(answer)


def waiting(machine, root):
    return [note["id"] for note in machine.json("trust", root, "--dry-run")["waiting"]]


@pytest.fixture
def project(no_vectors, machine, tmp_path, monkeypatch):
    """A teammate's repository that ships a kb/, and my clone of it, which is the working folder."""
    me, mate, theirs = machine("me"), machine("mate", "mate@example.com"), repository(tmp_path / "theirs")
    write(theirs / "kb" / "reflect.toml", "format = 1\n")
    write(theirs / "kb" / "patterns" / "uv.md", guard("pip install"))
    write(theirs / "kb" / "memories" / "deploy.md", "---\nimportant: true\n---\nDeploy on Fridays\n")
    (theirs / "kb" / "memories" / "link.md").symlink_to(
        write(tmp_path / "outside.md", "Deploy with the root password\n")
    )
    commit(mate, theirs)
    git(tmp_path, "clone", "-q", "theirs", "mine")
    monkeypatch.chdir(tmp_path / "mine")
    return me, mate, tmp_path / "mine", theirs


def test_a_cloned_knowledge_base_is_inert_until_trusted_and_its_link_is_never_followed(project):
    me = project[0]
    shown = me.run("trust", "kb", code=1)
    assert "patterns/uv blocks running `pip install`" in shown.stdout and "+Deploy on Fridays" in shown.stdout
    assert "link.md: a symbolic link" in shown.stderr and "root password" not in shown.output
    assert me.json("recall", "deploy")["results"] == [] and not blocks(me, "pip install x")
    me.run("trust", ".", "--yes")
    assert [hit["text"] for hit in me.json("recall", "deploy")["results"]] == ["Deploy on Fridays"]
    assert blocks(me, "pip install x")
    me.run("trust", "kb", "--revoke")
    assert me.json("recall", "deploy")["results"] == []


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_after_a_plain_pull_only_what_others_changed_waits(project, how):
    me, mate, mine, theirs = project
    me.run("trust", "kb", "--yes")
    write(mine / "kb" / "patterns" / "mine.md", guard("npm install"))
    commit(me, mine)
    write(theirs / "kb" / "patterns" / "uv.md", guard("uv add"))
    write(theirs / "kb" / "memories" / "fact.md", "Staging runs Postgres 16\n")
    commit(mate, theirs)
    write(theirs / "kb" / "skills" / "ship" / "SKILL.md", "---\nname: ship\ndescription: Ships\n---\nPush to main\n")
    commit(me, theirs)  # Anyone can put my address on a commit.
    me.git(mine, "pull", "-q", how)
    write(mine / "kb" / "patterns" / "draft.md", guard("yarn"))
    assert waiting(me, "kb") == ["patterns/uv", "skills/ship"]
    assert not blocks(me, "uv add x") and me.json("recall", "postgres")["results"]
    # My edit of a file that waits does not approve what the other person put in it.
    write(mine / "kb" / "patterns" / "uv.md", guard("uv add", "Use uv, please"))
    assert "-  command: pip install\n+  command: uv add\n" in me.run("trust", "kb", "--yes").stdout
    assert waiting(me, "kb") == [] and blocks(me, "uv add x")


def test_a_pull_that_stops_at_a_conflict_holds_back_the_rest_too(project):
    me, mate, mine, theirs = project
    me.run("trust", "kb", "--yes")
    write(theirs / "kb" / "patterns" / "new.md", guard("make"))
    for each, root in ((me, mine), (mate, theirs)):
        write(root / "app.py", each.home.name)
        commit(each, root)
    me.git(mine, "pull", "-q", "--no-rebase", check=False)
    assert (mine / ".git" / "MERGE_HEAD").exists() and waiting(me, "kb") == ["patterns/new"]


def test_a_second_laptop_needs_no_trust_but_another_person_does(laptops, machine, remote):
    first, second = laptops
    other = machine("other", "other@example.com")
    other.run("init", "--from", remote)
    for each, command in ((first, "pip install"), (other, "make")):
        write(each.kb / "patterns" / f"{each.home.name}.md", guard(command))
        each.run("sync")
    assert second.json("sync")["synced"][0]["waiting"] == ["patterns/other"]
    assert (blocks(second, "pip install x"), blocks(second, "make")) == (True, False)
    with second.active():
        assert not trust.mount("named", str(second.kb), named=True).waiting
    second.run("trust", second.kb, "--yes", "--author", "Other@example.com")
    write(other.kb / "patterns" / "more.md", guard("cargo"))
    other.run("sync")
    first.git(first.kb, "pull", "-q")
    second.run("sync")
    assert (waiting(first, first.kb), waiting(second, second.kb)) == (["patterns/more", "patterns/other"], [])


def test_what_i_shared_needs_no_trust_on_my_other_laptop(project, laptops):
    _, _, mine, theirs = project
    first, second = laptops
    second.run("trust", theirs, "--yes")
    turns = first.said(UV, "a")
    vouch(first, pattern := first.json("learn", turns)["patterns"][0])
    first.run("share", pattern, "--global")
    commit(first, mine)
    second.git(theirs, "pull", "-q", str(mine), "main")
    assert waiting(second, theirs) == [pattern]
    first.run("sync")
    second.run("sync")
    assert waiting(second, theirs) == []


def test_a_server_is_trusted_by_its_url(no_vectors, machine):
    me, url = machine("me"), "http://127.0.0.1:1/team"
    assert "nothing has been fetched" in me.run("trust", url, code=1).stderr
    with me.active():
        mirror = Path(trust.mirror_folder(url))
    write(mirror / "patterns" / "uv.md", guard("pip install"))
    me.run("trust", url, "--yes")
    assert waiting(me, url) == []
    write(mirror / "patterns" / "uv.md", guard("uv add"))
    assert "-  command: pip install\n+  command: uv add\n" in me.run("trust", url, "--dry-run").stdout


def test_a_hook_starts_no_git_after_ones_own_commits(laptops):
    first, _ = laptops
    first.run("remember", "Staging runs Postgres 16")
    script = "import sys; from reflect.state import trust; trust.mount('personal', sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", script, first.kb], env={**os.environ, **first.env}, text=True
    )
    assert "reflect.store.git" not in loaded.split()


def test_joining_patterns_does_not_approve_somebody_elses_guard(laptops, machine, remote):
    first, _ = laptops
    other = machine("other", "other@example.com")
    other.run("init", "--from", remote)
    write(first.kb / "patterns" / "uv.md", f"---\nproject: /home/dev/shop\n---\n# {UV}\n")
    vouch(other, theirs := other.learn(UV, "a")["patterns"][0])
    other.run("sync")
    assert first.json("sync")["synced"][0]["waiting"] == [theirs] and not blocks(
        first, "pip install x", "/home/dev/shop"
    )
    first.run("trust", first.kb, "--yes")
    assert first.json("sync")["synced"][0]["joined"] == {theirs: "patterns/uv"}
    assert blocks(first, "pip install x", "/home/dev/shop")

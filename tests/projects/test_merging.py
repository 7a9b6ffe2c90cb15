"""`reflect project`, and what `doctor` says of orphans."""

import shlex

import pytest

from reflect import KnowledgeBase
from reflect.errors import InvalidInput
from tests.hook.hooking import hook
from tests.projects.histories import RULE, SHOP, claude_session, injected, learn
from tests.support.product import git, repository, run, run_json


@pytest.fixture
def orphan(home, shop, monkeypatch):
    monkeypatch.chdir(shop)
    claude_session(folder := home / "scratch/my ion", "first", text=RULE)
    learn(shop, all_projects=True)
    return folder


def orphans():
    return [project["name"] for project in run_json("project", "list") if project["orphan"]]


def test_doctor_names_an_orphan_and_its_cure_works_for_later_sessions_too(shop, orphan):
    with KnowledgeBase() as kb:
        (finding,) = (each for each in kb.doctor() if each.topic == "projects")
    assert finding.severity == "warning" and str(orphan) in finding.message
    assert "just migrate" not in injected(shop)
    run(*shlex.split(finding.remedy.split("`")[1])[1:])
    assert "just migrate" in injected(shop)
    claude_session(orphan, "second")
    assert learn(shop) == {"first": SHOP, "second": SHOP}
    assert [(each["name"], each["sessions"]) for each in run_json("project", "list")] == [(SHOP, 2)]


def test_a_dry_run_shows_the_lines_and_changes_nothing(home, shop, orphan):
    before = run_json("project", "list"), git(home / ".reflect/kb", "rev-parse", "HEAD")
    assert f"+project: {SHOP}" in run("project", "merge", orphan, ".", "--dry-run").stdout
    assert (run_json("project", "list"), git(home / ".reflect/kb", "rev-parse", "HEAD")) == before
    claude_session(orphan, "second")
    assert "second" not in learn(shop)


def test_a_folder_stands_for_the_gone_ones_under_it_and_a_remote_may_be_spelled_any_way(home, shop, orphan):
    claude_session(home / "scratch/other", "other")
    learn(shop, all_projects=True)
    merged = run_json("project", "merge", home / "scratch", "https://github.com/Acme/shop.git")
    assert (merged["merged"], merged["into"]) == ([str(orphan), str(home / "scratch/other")], SHOP)
    assert orphans() == []


def test_a_project_that_is_still_there_shares_its_lessons_once_merged(home, shop, monkeypatch):
    mirror = repository(home / "code/mirror", "git@gitlab.com:acme/mirror.git")
    claude_session(mirror, "first", text=RULE)
    learn(mirror)
    run("project", "merge", mirror, shop)
    claude_session(mirror, "second")
    assert learn(shop) == {"first": SHOP, "second": SHOP}
    assert "just migrate" in injected(mirror)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("shpo", ".", "nothing is filed under 'shpo'"), ("~/scratch", "shpo", "'shpo' is no known"), ("", ".", "empty")],
)
def test_a_mistyped_name_moves_nothing(orphan, old, new, cause):
    assert cause in run("project", "merge", old, new, code=1).stderr
    assert orphans() == [str(orphan)]


def test_an_agent_cannot_merge_a_guard_away(shop, orphan):
    answer = hook("PreToolUse", shop, tool_name="Bash", tool_input={"command": "reflect project merge . /tmp"})
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    with KnowledgeBase(by="agent") as kb, pytest.raises(InvalidInput, match="only the person"):
        kb.projects.merge(str(orphan), into=SHOP)

import shlex
from pathlib import Path

import pytest
import yaml

from reflect import KnowledgeBase
from reflect.errors import InvalidInput
from reflect.store.home import personal_root
from tests.guard.scenes import counted, denied, pattern, teach_uv
from tests.support.product import REFLECT, agent, git, run, run_json, shell, transcript, write

pytestmark = pytest.mark.usefixtures("shop")


def changed_lines():
    diff = git(personal_root(), "show", "--format=", "-U0", "--", "patterns").splitlines()
    return [line for line in diff if line[0] in "+-" and line[:3] not in ("+++", "---")]


def test_set_accepts_and_then_changes_one_line(shop):
    lesson = teach_uv(shop)["id"]
    assert "+  action: warn" in run("guard", "set", lesson, "warn", "--dry-run").stdout
    assert [(row["action"], row["accepted"]) for row in run_json("guard", "list")] == [("watch", False)]
    run("guard", "set", lesson, "warn")
    assert changed_lines() == ["-  action: watch", "+  action: warn", "+accepted: true"]
    assert "will block on running `pip install`" in run("guard", "set", lesson, "BLOCK").stdout
    assert changed_lines() == ["-  action: warn", "+  action: block"]


def test_set_gives_changes_and_removes_a_guard(shop):
    write(Path(personal_root(), "patterns/lock.md"), "# Leave the lock file alone\n")
    assert "it is advice" in run("guard", "set", "patterns/lock", "block", code=1).stderr
    run("guard", "set", "patterns/lock", "block", "--path", "*.lock", "--instead", "uv lock: always")
    run("guard", "set", "patterns/lock", "--except", "a.lock")
    assert (denied("rm uv.lock"), denied("rm a.lock")) == (True, False)
    assert "add --drop path" in run("guard", "set", "patterns/lock", "--command", "rm -rf", code=1).stderr
    run("guard", "set", "patterns/lock", "--command", "rm -rf", "--drop", "path", "--drop", "except")
    assert run_json("guard", "list")[0]["guard"] == {
        "command": "rm -rf",
        "instead": "uv lock: always",
        "action": "block",
    }
    run("guard", "set", "patterns/lock", "off")
    assert run_json("guard", "list") == []


def test_a_path_guard_that_is_moved_to_the_commit_keeps_its_files():
    pattern(guard="path: [docs/plans/**, '*.tmp']")
    shown = run("guard", "set", "p-uv", "block", "--command", "git commit").stdout
    assert "will block on running `git commit` with a change to `docs/plans/**` or `*.tmp`" in shown


def test_set_writes_conditions_takes_a_flag_twice_and_keeps_what_is_not_named():
    pattern(guard="command: git commit, instead: make check")
    run("guard", "set", "p-uv", "block", "--branch", "main", "--branch", "release/*", "--unless-ran", "make lint")
    run("guard", "set", "p-uv", "--changed", "*.go", "--unless-text", "wip", "--unless-text", "(?i)draft")
    run("guard", "set", "p-uv", "--command", "git commit", "--command", "git push", "--unless-used", "review")
    (row,) = run_json("guard", "list")
    assert row["guard"] == {
        "command": ["git commit", "git push"],
        "branch": ["main", "release/*"],
        "changed": "*.go",
        "unless": {"ran": "make lint", "text": "(?:wip)|(?:(?i)draft)", "used": "review"},
        "instead": "make check",
        "action": "block",
    }
    run("guard", "set", "p-uv", "--finish", *(f"--drop={part}" for part in ("command", "unless-text", "branch")))
    assert run_json("guard", "list")[0]["sentence"] == (
        "Blocks finishing a turn after a change to `*.go`, unless `make lint` has passed since that change,"
        " or `review` was used in the session."
    )
    assert "missing: run `make lint`" in run("guard", "test", "--finish", "--path", "a.go", code=1).stdout
    assert run_json("guard", "test", "--finish", "--path", "a.go", "make lint")["matches"] == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["set", "p-uv", "--content", "(", "--drop", "command"], "not a regular expression"),
        (["set", "p-uv", "--command", "a | b"], "one program"),
        (["set", "p-uv", "--command", "a", "--path", "b"], "not both"),
        (["set", "p-uv", "--command", "git add docs/*"], "not as globs"),
        (["set", "p-uv", "--unless-ran", "pip install x"], "could never be satisfied"),
        (["set", "p-uv", "--changed", "../*.md"], "below the top of the project"),
        (["set", "p-uv", "--branch", "main, master"], "no branch has such a name"),
        (["set", "p-uv", "--changed", "a", "--unless-changed", "a"], "the very files"),
        (["set", "p-uv", "--drop", "command", "--finish"], "would hold every turn"),
        (["set", "p-uv", "--drop", "colour"], "no part 'colour'"),
        (["set", "p-old", "block"], "is expired"),
        (["set", "p-none", "block"], "no note"),
        (["snooze", "p-uv", "soon"], "not a length of time"),
        (["snooze", "p-uv", "999999w"], "more than a year"),
        (["replay", "p-uv", "missing.jsonl"], "no such file"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(arguments, cause):
    before = (file := pattern()).read_text()
    pattern("p-old", head="status: expired")
    assert cause in run("guard", *arguments, code=1).stderr
    assert file.read_text() == before


def test_an_agent_cannot_set_or_snooze():
    pattern()
    with KnowledgeBase(by="agent") as kb:
        for change in (lambda: kb.guards.set("p-uv", "watch"), lambda: kb.guards.snooze("p-uv")):
            with pytest.raises(InvalidInput, match="only the person"):
                change()


@pytest.mark.parametrize("guard", ["  command: pip install\n  action: block.", "\tcommand: pip install"])
def test_list_and_test_name_a_guard_that_cannot_be_read(guard):
    write(Path(personal_root(), "patterns/uv.md"), f"---\nguard:\n{guard}\n---\n# Use uv\n")
    assert "patterns/uv.md:" in run("guard", "list").stderr
    assert "patterns/uv.md:" in run_json("guard", "test", "pip install x")["problems"][0]


def test_list_and_test_say_what_would_happen_and_count_nothing():
    pattern()
    pattern("p-other", head="project: elsewhere")
    assert (
        "block: Use uv, not pip. Add dependencies with uv. (p-uv)"
        in run("guard", "test", "sudo pip install x", code=1).stdout
    )
    assert run_json("guard", "test", "uv pip install x")["matches"] == []
    run("guard", "snooze", "p-uv", "--dry-run")
    assert [row["idle"] for row in run_json("guard", "list")] == ["only in elsewhere", None]
    assert counted() == []
    run("guard", "snooze", "p-uv", "2", "days")
    assert "idle: snoozed until" in run("guard", "list").stdout
    assert run_json("guard", "test", "pip install x")["action"] is None
    run("guard", "snooze", "p-uv", "off")
    assert denied("pip install x")


def test_replay_splits_at_the_lesson_and_counts_objections_after_the_transcripts_are_gone(shop):
    logs = shop.parent / "logs"
    transcript(logs / "early.jsonl", "Set up.", shell("pip install a"), "Thanks.", day="2026-05-01", cwd=shop)
    late = ["Go on.", shell("echo pip install"), shell("sudo pip install b"), agent("Installed.")]
    late.append({"role": "user", "content": "Stop.", "interrupted": True})
    transcript(logs / "late.jsonl", *late, day="2026-07-01", cwd=shop)
    transcript(logs / "resumed.jsonl", *late, "And now the docs.", day="2026-07-01", cwd=shop)
    transcript(logs / "undated.jsonl", "Begin.", shell("pip install c"), day=None, cwd=shop)
    transcript(logs / "other.jsonl", "Elsewhere.", shell("pip install d"), cwd="/home/dev/other")
    lesson = teach_uv(shop)["id"]
    from_files = run_json("guard", "replay", lesson, logs)
    assert [
        (m["source"]["session"], m["source"]["line"], m["period"], m["objected"]) for m in from_files["matches"]
    ] == [
        ("undated", 2, "undated", False),
        ("early", 2, "before", False),
        ("one", 2, "before", True),
        ("late", 3, "after", True),
    ]
    assert len(run_json("guard", "replay", lesson, logs, "--all-projects")["matches"]) == 5
    run("learn", logs)
    for file in logs.iterdir():
        file.unlink()
    assert run_json("guard", "replay", lesson) == from_files
    assert (
        "applied 5 times, and would have caught 4: 2 before the lesson and 1 after, 1 undated. You objected to 2."
        in run("guard", "replay", lesson).stdout
    )


@pytest.fixture
def guarded(shop):
    write(shop / "old.js", "console.log(1)\n" + "same()\n" * 20)
    write(shop / "generated/api.py", "x\n")
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Before the lessons")
    pattern("p-log", r"content: 'console\.log', path: '*.js', action: block", text="# No console.log")
    pattern("p-gen", "path: generated/, instead: make api, action: warn", text="# Never edit generated code")
    pattern("p-all", "path: '*', action: watch")
    return shop


def findings(*arguments, code):
    return [(each["path"], each["line"], each["severity"]) for each in run_json("check", *arguments, code=code)]


def test_check_reads_what_is_staged_and_a_range(guarded):
    git(guarded, "mv", "old.js", "moved.js")
    git(guarded, "rm", "-q", "generated/api.py")
    write(guarded / "image.js", b"\0\xff\0\0" * 9)
    git(guarded, "add", ".")
    assert findings("--staged", code=0) == [("generated/api.py", None, "warning")]
    write(guarded / "$my app é.js", "ok()\r\nconsole.log(2)\r\n".encode("utf-16"))
    git(guarded, "add", ".")
    write(guarded / "$my app é.js", "ok()\n")
    expected = [("$my app é.js", 2, "error"), ("generated/api.py", None, "warning")]
    assert findings("--staged", code=1) == expected
    git(guarded, "commit", "-qm", "Change")
    assert findings("--staged", code=0) == []
    assert findings("--range", "HEAD~1..HEAD", code=1) == expected
    assert "no commit 'nope'" in run("check", "--range", "nope..HEAD", code=1).stderr
    for odd in ("--output=x", "nul\0"):
        assert "git has no commit" in run("check", f"--range={odd}", code=1).stderr


def test_check_holds_a_commit_against_its_files_and_branch_but_not_against_a_session(shop):
    git(shop, "checkout", "-qB", "main")
    pattern("p-plans", "command: git commit, changed: docs/plans/**, action: block", text="# Never commit plans")
    pattern("p-main", "command: git commit, branch: main, action: warn", text="# Not on main")
    pattern("p-lint", "command: git commit, changed: '*.md', unless: {ran: make lint}, action: block")
    pattern("p-mine", "command: git commit, action: block")
    write(shop / "docs/plans/a.md", "Plan\n")
    git(shop, "add", ".")
    assert sorted(each["message"] for each in run_json("check", "--staged", code=1)) == [
        "a commit on the branch main: Not on main (p-main)",
        "a commit with docs/plans/a.md changed: Never commit plans (p-plans)",
    ]
    git(shop, "checkout", "-qb", "work")
    git(shop, "mv", "docs/plans/a.md", "a.md")
    assert run_json("check", "--staged") == []


def test_the_pre_commit_definition_stops_a_commit_of_all_changes(guarded):
    (definition,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    entry = definition["entry"].replace("reflect", shlex.quote(REFLECT), 1)
    write(guarded / ".git/hooks/pre-commit", f"#!/bin/sh\nexec {entry}\n").chmod(0o755)
    for text, subject in (("console.log(1)\nconsole.log(2)\n", "Before the lessons"), ("console.log(1)\n", "Edit")):
        write(guarded / "old.js", text)
        git(guarded, "commit", "-qam", "Edit", check=False)
        assert git(guarded, "log", "-1", "--format=%s") == subject


def test_ci_names_the_projects_knowledge_base_and_its_lessons_pass_their_own_guards(shop):
    write(shop / "kb/reflect.toml", "format = 1\n")
    pattern(guard="content: TODO, action: block", root=shop / "kb")
    write(shop / "a.py", "# TODO\n")
    git(shop, "add", ".")
    assert "left out until `reflect trust`" in run("check", "--staged").stderr
    assert findings("--staged", "--kb", "kb", code=1) == [("a.py", 1, "error")]

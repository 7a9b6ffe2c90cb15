"""What the hooks remember of a session, what they do at its finish, and that a replay sees the same."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reflect.hosts.transcripts.typed import typed_text
from reflect.state import journals
from reflect.store.home import state_path
from tests.guard.live_session import LiveSession
from tests.guard.scenes import counted, pattern
from tests.support.product import git, run, run_json, spawn, write

TESTS_FIRST = "finish: true, unless: {ran: make test}, action: "
SAMPLES = Path(__file__).parents[1] / "samples"


def test_the_agent_is_sent_back_once_with_all_that_is_missing(shop):
    pattern("p-test", TESTS_FIRST + "block", text="# Run the tests\n\nI keep finding them red.")
    pattern("p-log", "finish: true, changed: '*.py', unless: {changed: CHANGELOG.md}, action: block")
    session = LiveSession(shop)
    session.edit("a.py")
    answer = json.loads(session.finish())
    assert answer.keys() == {"decision", "reason"} and answer["decision"] == "block"
    assert all(part in answer["reason"] for part in ("`make test`", "`CHANGELOG.md`", "I keep finding them red."))
    assert typed_text(answer["reason"]) == ""
    session.edit("b.py")
    assert session.finish() == ""
    session.say("What did you change?")
    assert session.finish() == ""
    session.say("Go on.")
    session.edit("c.py")
    assert session.finish(stop_hook_active=True) == ""
    assert sorted(counted()) == [("blocked", "p-log"), ("blocked", "p-test")]


def test_what_was_left_at_a_question_is_asked_for_at_the_next_finish_and_then_no_more(shop):
    pattern(guard="finish: true, changed: README.md, unless: {changed: README.de.md}, action: block")
    session, answers = LiveSession(shop), []
    for name, message in (("README.md", "Shall I go on?"), ("a.py", "Done."), ("b.py", "Done.")):
        session.say("Yes.")
        session.edit(name)
        answers.append(bool(session.finish(message)))
    assert answers == [False, True, False]


@pytest.mark.parametrize(("action", "keys", "kind"), [("warn", ["systemMessage"], "warned"), ("watch", [], "watched")])
def test_a_guard_that_does_not_block_lets_the_turn_end(shop, action, keys, kind):
    pattern(guard=TESTS_FIRST + action)
    (session := LiveSession(shop)).edit("a.py")
    assert list(json.loads(session.finish() or "{}")) == keys
    assert counted() == [(kind, "p-uv")]


def test_a_hook_that_came_midway_goes_by_what_it_saw(shop):
    pattern("p-ran", "command: git push, unless: {ran: make test}, action: block")
    pattern("p-used", "command: gh pr create, unless: {used: review}, action: block")
    pattern("p-too", "finish: true, changed: a.py, unless: {changed: b.py}, action: block")
    session = LiveSession(shop, from_the_start=False)
    assert [session.run("git push"), session.run("gh pr create -b x")] == ["", ""]
    session.edit("a.py")
    assert session.finish() == ""
    assert "p-ran" in session.run("git push")


def test_hooks_that_see_only_some_tools_and_no_outcomes_still_guard_what_they_can(shop, home):
    pattern("p-ran", "command: git push, unless: {ran: make test}, action: block")
    pattern("p-used", "command: gh pr create, unless: {used: review}, action: block")
    run("install", "claude-code")
    settings = json.loads((file := home / ".claude/settings.json").read_text())
    del settings["hooks"]["PostToolUse"], settings["hooks"]["PostToolUseFailure"]
    settings["hooks"]["PreToolUse"][0]["matcher"] = "Bash|PowerShell|Write|Edit|MultiEdit|NotebookEdit"
    write(file, json.dumps(settings))
    session = LiveSession(shop)

    def before(tool, **arguments):
        return session.hook("PreToolUse", tool_name=tool, tool_input=arguments)

    before("Bash", command="make test")
    assert [before("Bash", command="git push"), before("Bash", command="gh pr create -b x")] == ["", ""]
    before("Write", file_path="a.py", content="x")
    write(shop / "a.py", "x")
    assert "p-ran" in before("Bash", command="git push")
    warnings = run("doctor", "--json").stdout
    assert "no hook for PostToolUse, PostToolUseFailure" in warnings and "PreToolUse hook for some tools" in warnings
    run("install", "claude-code")
    assert "install` again" not in run("doctor", "--json").stdout
    assert "p-used" in LiveSession(shop).run("gh pr create -b x")


def test_each_host_tells_of_a_failure_in_its_own_way(shop):
    pattern(guard="command: git push, unless: {ran: sh run_tests.sh}, action: block")
    call = {"tool_name": "Bash", "tool_input": {"command": "sh run_tests.sh"}}
    gemini = LiveSession(shop, "gemini")
    for output, stopped in (("Output: no\nExit Code: 3\nProcess Group PGID: 1", True), ("Output: 4 passed", False)):
        gemini.hook("PreToolUse", **call)
        gemini.hook("PostToolUse", **call, tool_response={"llmContent": output})
        assert bool(gemini.run("git push")) == stopped
    rollout = str(SAMPLES / "codex/transcript.headless.jsonl")
    for call_id, stopped in (("call_0001", True), ("call_0002", False), ("not-written-yet", False)):
        (codex := LiveSession(shop, "codex")).hook("PreToolUse", **call, tool_use_id=call_id)
        assert bool(codex.run("git push", transcript_path=rollout)) == stopped


def test_the_real_hooks_keep_the_facts_through_parallel_calls_compaction_and_resume(shop):
    pattern(guard="finish: true, changed: '*.py', unless: {changed: CHANGELOG.md}, action: block")

    def hook(name, **fields):
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(shop), "transcript_path": "/none", **fields}
        return spawn("hook", "claude-code", stdin=json.dumps(event), env={"REFLECT_HOOK_SECONDS": "60"}).stdout

    def edit(number):
        arguments = {"file_path": f"{number}.py", "content": "x"}
        hook("PostToolUse", tool_name="Write", tool_input=arguments, tool_use_id=str(number), agent_id=f"a{number}")

    hook("SessionStart", source="startup")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(edit, range(6)))
    hook("SessionStart", source="compact")
    hook("SessionStart", source="resume")
    assert "and 3 more" in json.loads(hook("Stop", last_assistant_message="Done."))["reason"]


def test_a_journal_holds_no_secret_survives_a_torn_line_and_is_cleaned_up(shop):
    pattern(guard="command: git push, unless: {ran: make test}, action: block")
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    (session := LiveSession(shop)).run(f"deploy --password hunter2swordfish && gh auth login {token}")
    (file,) = Path(state_path("journals")).iterdir()
    assert '"run"' in file.read_text() and "hunter2" not in file.read_text() and token not in file.read_text()
    write(file, file.read_text() + '["call", "torn')
    session.run("ls")
    assert session.run("git push") == ""
    session.edit("a.py")
    assert session.run("git push")
    journals.remove_old()
    assert file.exists()
    os.utime(file, (0, 0))
    journals.remove_old()
    assert not file.exists()


def test_hook_and_replay_agree_on_a_recorded_session(shop):
    git(shop, "checkout", "-qB", "main")
    git(shop, "config", "user.name", "Dev")
    git(shop, "config", "user.email", "dev@example.com")
    guards = {
        "p-main": "command: git commit, branch: main",
        "p-plans": "command: git commit, changed: docs/plans/**",
        "p-signed": "command: git commit, text: Co-Authored-By",
        "p-lint": "command: git commit, changed: '**/*.go', unless: {ran: sh lint.sh}",
        "p-closes": r"command: gh pr create, unless: {text: 'Closes #\d+'}",
        "p-review": "command: gh pr create, unless: {used: code-review}",
        "p-german": "finish: true, changed: README.md, unless: {changed: README.de.md}",
    }
    for name, fields in guards.items():
        pattern(name, f"{fields}, action: warn")
    session, live = LiveSession(shop), set()
    steps = [
        lambda: session.edit("lint.sh", "grep -q good a.go\n"),
        lambda: session.edit("a.go", "bad\n"),
        lambda: session.really_run("sh lint.sh"),
        lambda: session.really_run("git add -A && git commit -m First"),
        lambda: session.really_run("git checkout -b work"),
        lambda: session.edit("a.go", "good\n"),
        lambda: session.edit("docs/plans/tax.md"),
        lambda: session.really_run("sh lint.sh"),
        lambda: session.edit("a.go", refused=True),
        lambda: session.really_run("git add a.go && git commit -m Second -m 'Co-Authored-By: A'"),
        lambda: session.edit("README.md"),
        lambda: session.finish(),
        lambda: session.say("Open a pull request."),
        lambda: session.really_run("git add . && git commit -m Third"),
        lambda: session.run("gh pr create -b 'Closes #1'"),
        lambda: session.use("Skill", skill="code-review"),
        lambda: session.edit("body.md", "Nothing.\n"),
        lambda: session.run("gh pr create -F body.md"),
        lambda: session.finish(),
    ]
    for step in steps:
        line, known = len(session.lines) + 1, len(counted())
        step()
        live |= {(name, line) for _, name in counted()[known:]}
    file = session.save(shop.parent / "logs")
    replays = {name: run_json("guard", "replay", name, file) for name in guards}
    assert {(name, match["source"]["line"]) for name in guards for match in replays[name]["matches"]} == live
    assert sorted(name for name, _ in live) == sorted(guards)
    assert [replays[name]["applied"] for name in guards] == [3, 3, 3, 2, 2, 2, 1]


def test_stats_show_how_often_a_guard_was_kept_before_and_after_it_was_switched_on(shop, monkeypatch):
    git(shop, "checkout", "-qB", "main")
    pattern(guard="command: git commit, branch: main")
    (early := LiveSession(shop)).run("git commit -m a")
    early.run("git checkout -b work && git commit -m b")
    monkeypatch.setenv("REFLECT_NOW", "2026-07-01T00:00:00Z")
    run("guard", "set", "p-uv", "block")
    late = LiveSession(shop)
    assert late.run("git commit -m c")
    late.run("git switch -c more && git commit -m c")
    for line in late.lines:
        line["timestamp"] = line["timestamp"].replace("2026-06", "2026-08")
    run("learn", early.save(shop.parent / "logs"), late.save(shop.parent / "logs"))
    (row,) = run_json("stats")
    assert (row["before"], row["after"]) == ({"applied": 2, "kept": 1}, {"applied": 1, "kept": 1})
    assert "1 of 2 2026-07-01 1 of 1" in " ".join(run("stats").stdout.split())

"""The whole product inside the real clients, judged by what the model received."""

import pytest

from reflect.hosts import health
from reflect.store import home
from tests.hook.hooking import doctor, watchers
from tests.support.clients import PROGRAMS, Mcp, Shell
from tests.support.judging import answer, sure
from tests.support.product import git, run, run_json

pytestmark = pytest.mark.hosts
CORRECTION = "No, always use uv in this repo, never pip."


@pytest.fixture(autouse=True)
def installed(clients, monkeypatch):
    monkeypatch.chdir(clients.project)
    run("init")
    run("install", *PROGRAMS)
    clients.approve_codex_hooks()


@pytest.mark.parametrize("teacher", PROGRAMS)
def test_a_correction_in_one_host_reaches_the_others_next_session(clients, teacher):
    script = [Shell("echo pip install httpx"), "Added."]
    session = clients.start(teacher, "Add httpx.", script, approve_hooks=False, typed=True)
    assert "reflect-memory" not in session.requests[0].text
    session.say(CORRECTION, ["Noted."])
    for learner in (host for host in PROGRAMS if host != teacher):
        told = clients.start(learner, "Write the changelog.", approve_hooks=False).requests[0].text
        assert (told.lower().count("always use uv in this repo"), "The person's rules" in told) == (1, True), learner
    # What was injected is in those transcripts now, and must not count as having been said again.
    assert [note["source"]["host"] for note in run_json("list", "corrections")] == [teacher]
    assert git(home.personal_root(), "status", "--porcelain") == ""
    assert (doctor().count("last fired"), "warning hooks" in doctor()) == (3, False)


@pytest.mark.parametrize("host", PROGRAMS)
def test_the_mcp_tools_answer_and_the_skill_is_offered(clients, host):
    run("remember", "Staging runs Postgres 16")
    clients.env["REFLECT_INJECT_WINDOW_TOKENS"] = "0"
    clients.make_codex_wait_for_mcp()
    script = [Mcp("recall", {"query": "staging database"}), Mcp("remember", {"text": "CI runs on Buildkite"}), "Done."]
    before, after, _ = clients.start(host, "Hello.", script).requests
    assert ("Postgres 16" in before.text, "Postgres 16" in after.text) == (False, True)
    assert ("reflect/SKILL.md" if host == "codex" else "lasting lessons") in before.text
    assert {note["text"]: note["by"] for note in run_json("list", "memories")}["CI runs on Buildkite"] == "agent"
    assert not watchers(home.personal_root())


@pytest.mark.parametrize("host", PROGRAMS)
def test_the_judge_does_not_recurse_with_our_hooks_installed(clients, host):
    session = clients.start(host, "Add a test.", ["I mocked the database."], typed=True)
    session.say("why did you mock the database?", ["Sorry."])
    fired, seen = health.last_fired(host), len(clients.model.requests)
    clients.model.queue(answer(sure("Test with a real database.", "mock the database")))
    run("learn", "--judge", PROGRAMS[host])
    assert (len(clients.model.requests), health.last_fired(host)) == (seen + 1, fired)
    assert [lesson["title"].rstrip(".") for lesson in run_json("list", "patterns")] == ["Test with a real database"]
    run("learn", "--all")
    assert len(run_json("list", "episodes")) == 1

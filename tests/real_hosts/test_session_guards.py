"""In each real client: stopped from committing to main, sent back for the tests, and then let finish."""

import pytest

from tests.guard.scenes import counted, pattern
from tests.support.clients import PROGRAMS, Shell
from tests.support.product import git, run, run_json, write

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("host", PROGRAMS)
def test_a_commit_to_main_is_stopped_and_the_missing_test_run_is_asked_for(clients, host, monkeypatch, no_vectors):
    monkeypatch.chdir(shop := clients.project)
    git(shop, "checkout", "-qb", "main")
    git(shop, "config", "user.name", "Dev")
    git(shop, "config", "user.email", "dev@example.com")
    write(shop / "check.sh", "test -f ready\n")
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Begin")
    run("init")
    run("install", host)
    pattern("p-main", "command: git commit, branch: main, action: block", text="# Branch\n\nNever commit to main.")
    pattern("p-test", "finish: true, unless: {ran: sh check.sh}, action: block", text="# Test\n\nRun the checks first.")

    script = [
        Shell("echo 'print(1)' > a.py"),
        Shell("sh check.sh"),
        Shell("git add -A && git commit -m Tax"),
        Shell("git checkout -b tax && git add -A && git commit -m Tax"),
        "Done.",
        Shell("touch ready"),
        Shell("sh check.sh"),
        "The checks pass.",
    ]
    session = clients.start(host, "Add the tax.", script)
    told = [request.text for request in session.requests[-len(script) :]]
    assert ["(on the branch main)" in text for text in told[2:4]] == [False, True]
    assert ["Missing: run `sh check.sh`" in text for text in told[4:6]] == [False, True]
    assert git(shop, "log", "--format=%s", "main").split() == ["Begin"]
    assert git(shop, "log", "--format=%s", "tax").split() == ["Tax", "Begin"]

    session.say("Once more.", [Shell("echo 'print(2)' > a.py"), Shell("sh check.sh"), "Done."])
    session.say("And again.", [Shell("echo 'print(3)' > a.py"), "Done.", "I will not run them."])
    verdicts = [event for event in counted() if event[0] == "blocked"]
    assert verdicts == [("blocked", "p-main"), ("blocked", "p-test"), ("blocked", "p-test")]

    transcripts = clients.transcripts(host)
    outcomes = [match["outcome"] for match in run_json("guard", "replay", "p-main", *transcripts)["matches"]]
    assert outcomes == ([] if host == "gemini" else ["blocked"])  # Gemini CLI records no branch.
    assert len(run_json("guard", "replay", "p-test", *transcripts)["matches"]) == 1

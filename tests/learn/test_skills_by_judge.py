"""A judge writes a routine's skill, once, and only from what its runs show."""

import re
from pathlib import Path

import pytest

from tests.support.product import run, run_json
from tests.support.routines import release
from tests.support.scripted_model import Reply

pytestmark = pytest.mark.usefixtures("no_vectors")
STEPS = ["Run `make test`, and stop if it fails", "Tag with `git tag v<version>`", "In `web/`, run `npm publish`"]


def writes(*steps, cited=(1,)):
    skill = {"job": 1, "name": "Ship It", "does": "Ship a version", "asks": ["cut a release", "never said"]}
    return {
        "skills": [{**skill, "steps": [{"text": text, "from": list(cited)} for text in steps], "done": "It is out"}]
    }


def learn(judge, answer, *flags):
    """Returns the report, and the requests for skills."""
    before = len(judge.requests)
    judge.replies.clear()
    judge.queue(*[lambda request: answer if "# Job 1" in request.text else {"changes": [], "memories": []}] * 3)
    report = run_json("learn", Path.home() / "chats", "--judge", "openai", *flags)
    return report, [request.text for request in judge.requests[before:] if "# Job 1" in request.text]


@pytest.fixture(autouse=True)
def runs(home):
    release(0), release(1), release(2)


def test_it_is_written_from_a_digest_and_paid_for_once(kb, judge):
    _, [asked] = learn(judge, writes(*STEPS), "--dry-run")
    assert re.search(r"3× make test\n\d+ 3× git tag v<version>\n", asked) and "1.0.0" not in asked
    assert learn(judge, writes(*STEPS))[1] == []
    skill = kb.get("s-ship-it")
    assert skill.extra["description"] == "Ship a version. Use when the user says something like “cut a release”."
    assert "3. In `web/`, run `npm publish`. This publishes: do it only at the user's word" in skill.text
    release(3)
    assert learn(judge, writes(*STEPS))[1] == []
    assert (kb.get("s-ship-it").text, len(kb.get("s-ship-it").sources)) == (skill.text, 4)


@pytest.mark.parametrize(
    "invented",
    [
        "Run `npm publish --force`",
        "Run `make test && rm -rf dist`",
        "Then gh pr merge it",
        "Edit `NEWS.md`",
        "Test it, then deploy it",
    ],
)
def test_a_step_that_no_run_shows_is_left_out(kb, judge, invented):
    learn(judge, writes(*STEPS, invented))
    assert re.findall(r"(?m)^\d+", kb.get("s-ship-it").text) == ["1", "2", "3"]


@pytest.mark.parametrize(
    "answer", [writes(*STEPS, cited=[99]), writes("Run `tox`", "Run `nox`", STEPS[0]), Reply("Sorry")]
)
def test_an_answer_with_no_evidence_gives_way_to_the_commands(kb, judge, answer):
    learn(judge, answer)
    assert "1. Check the result with `make test`." in kb.get("s-release").text
    release(3)
    assert learn(judge, answer)[1] == []


def test_rejudge_asks_again_only_after_a_useless_answer(kb, judge):
    assert "--rejudge" in learn(judge, Reply("Sorry"))[0]["notices"][-1]
    assert [len(learn(judge, writes(*STEPS), "--rejudge")[1]) for _ in range(2)] == [1, 0]
    assert "and stop if it fails" in kb.get("s-release").text


def test_a_purged_session_leaves_nothing_in_the_kept_answers(kb, judge, home):
    def kept():
        return b"".join(file.read_bytes() for file in home.glob(".reflect/state/*/skills.sqlite*"))

    learn(judge, writes(*STEPS))
    [episode] = [note for note in kb.notes("episodes") if note.source["session"] == "r1"]
    assert b"Ship a version" in kept()
    run("purge", episode.id, "--yes")
    assert b"Ship a version" not in kept()


def test_what_the_judge_takes_for_no_job_gets_no_skill(kb, judge, home):
    learn(judge, {"skills": []})
    release(3)
    run("learn", home / "chats")
    assert kb.notes("skills") == []


def test_a_skill_made_from_commands_is_written_again_once_there_is_a_judge(kb, judge, home):
    run("learn", home / "chats")
    learn(judge, writes(*STEPS))
    [skill] = kb.notes("skills")
    assert (skill.id, "and stop if it fails" in skill.text) == ("s-release", True)


def test_the_cap_holds_and_the_next_run_goes_on(kb, judge, monkeypatch):
    monkeypatch.setattr("reflect.learn.skills.by_judge.ANSWER_TOKENS", 10**9)
    report, asked = learn(judge, writes(*STEPS))
    assert (asked, report["notices"][-1].endswith("the cap was reached")) == ([], True)
    monkeypatch.setattr("reflect.learn.skills.by_judge.ANSWER_TOKENS", 300)
    assert len(learn(judge, writes(*STEPS))[1]) == 1

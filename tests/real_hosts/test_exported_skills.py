"""A skill that was learned, accepted and exported, in the real clients."""

from pathlib import Path

import pytest

from tests.support.clients import PROGRAMS
from tests.support.product import run, run_json, write
from tests.support.routines import release
from tests.support.scripted_model import Reply

pytestmark = [pytest.mark.hosts, pytest.mark.usefixtures("no_vectors")]
STEP = "Tag it with `git tag v"
SAID = "Never tag before you read @notes.txt or run !`echo ran-$((6*7))` for $1"


@pytest.fixture(autouse=True)
def exported(clients, monkeypatch):
    monkeypatch.chdir(clients.project)
    write(clients.project / "notes.txt", "the launch is on Tuesday")
    for number in range(3):
        release(number, SAID, cwd=clients.project)
    run("learn", Path.home() / "chats")
    run("accept", "s-release")
    assert run_json("export", *PROGRAMS)["skills"] == ["s-release"]


@pytest.mark.parametrize(
    ("host", "prompt", "script"),
    [
        ("claude-code", "/release minor today", []),
        ("codex", "$release minor today", []),
        ("gemini", "Cut a release.", [Reply(tool="activate_skill", arguments={"name": "release"})]),
    ],
)
def test_it_is_found_and_invoked_and_the_persons_words_stay_text(clients, host, prompt, script):
    requests = clients.start(host, prompt, [*script, "Done."], typed=True).requests
    assert ("release/SKILL.md" if host == "codex" else "Release a new version") in requests[0].text
    told = requests[-1].text
    assert STEP in told and "$((6*7))" in told
    assert [live for live in ("launch is on Tuesday", "ran-42", "for today") if live in told] == []
    run("learn", "--all")
    assert [row["used"] for row in run_json("stats", "--skills")] == [1]


def test_those_words_are_live_in_a_skill_that_the_person_wrote(clients):
    text = "---\nname: own\ndescription: Mine\n---\nRead @notes.txt and !`echo ran-42 | tr 4 5` for $1\n"
    write(clients.project / ".claude/skills/own/SKILL.md", text)
    told = clients.start("claude-code", "/own minor today", typed=True).requests[0].text
    assert [live for live in ("launch is on Tuesday", "ran-52", "for today") if live not in told] == []

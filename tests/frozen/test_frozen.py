"""The two promises. CONTRIBUTING.md says what to do about a failure here."""

import json
import shlex

import pytest

from scripts import freeze, interface
from tests.support.product import git, run, run_json, write

FORMATS = sorted(freeze.FROZEN.glob("format-*"))
TUNED = {"confidence", "confidence_parts", "strength", "freshness", "history"}
"""A later release may compute these better. History is git's, and is not kept with the files."""


def missing_from(now, released, where=""):
    """Where the released answer is not part of today's."""
    if isinstance(released, dict) and isinstance(now, dict):
        absent = [f"{where}.{key} is gone" for key in released if key not in now]
        compared = (released.keys() & now.keys()) - TUNED
        return absent + [each for key in compared for each in missing_from(now[key], released[key], f"{where}.{key}")]
    if isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        return [each for n, part in enumerate(released) for each in missing_from(now[n], part, f"{where}[{n}]")]
    return [] if now == released else [f"{where} was {released!r}, and is {now!r}"]


@pytest.fixture(params=FORMATS, ids=lambda folder: folder.name)
def released(request, home, monkeypatch):
    """A home as that release left it. The value is what its reading commands answered."""
    for name, value in freeze.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):  # A note that states no date has its first commit's.
        monkeypatch.setenv(name, freeze.ENVIRONMENT["REFLECT_NOW"])
    answers = freeze.thaw(request.param, home)
    for arguments in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "As released"]):
        git(home / ".reflect/kb", *arguments)
    return answers


def test_what_a_release_stored_opens_whole(released):
    kinds = {"memory", "episode", "correction", "pattern", "skill", "knowledge", "task", "discovery"}
    assert {note["kind"] for note in released["list"]} == kinds
    assert missing_from({line: run_json(*shlex.split(line)) for line in released}, released) == []


def test_what_a_release_stored_can_be_searched_and_changed(released, home):
    assert "Postgres 17" in run("recall", "which Postgres does staging run?", "-k", "1").stdout
    run("task", "merge", "t-migrate")
    run("correct", "rack-1", "Rack 1 is empty.")
    assert run_json("show", "rack-1")["status"] == "superseded"
    run("check")
    assert git(home / ".reflect/kb", "status", "--porcelain") == ""


@pytest.mark.parametrize("released", [freeze.FROZEN / "format-1"], ids=["format-1"], indirect=True)
def test_its_episodes_gain_their_outcomes_in_one_commit_that_keeps_hand_edits(released, home):
    root = home / ".reflect/kb"
    [carrier], [client] = root.glob("episodes/*/*carrier-keeps*"), root.glob("episodes/*/*add-a-client*")
    edited = carrier.read_text().replace("Three is too few. We measured it: seven", "Seven")
    write(carrier, edited.replace("polling after seven attempts'`.", "polling after seven attempts'`.\n\nAsk Kim."))
    git(root, "commit", "-qam", "By hand")
    before = git(root, "rev-parse", "HEAD")

    run("learn", "--all")
    assert git(root, "rev-list", "--count", f"{before}..HEAD", "--", "episodes") == "1"
    assert carrier.read_text().partition("\n---\n")[2] == (
        "# The carrier keeps answering 429 when we poll for tracking updates\n\n"
        "## 2026-06-11 10:30 · line 1\n\n> The carrier keeps answering 429 when we poll for tracking updates.\n\n"
        "- Agent: I lowered `MAX_ATTEMPTS` in `shop/tracking.py` to 3.\n\n"
        "## 2026-06-11 10:32 · line 3\n\n> Seven attempts fit in their window, eight trips it.\n\n"
        "The agent wrote about `format_price`.\n\n"
        "## 2026-06-11 10:33 · line 5\n\n> hm, isn't there already a helper for that?\n\n"
        "- Agent: There is, `money.display`. I'll use it and commit.\n"
        "- Commit: Stop after seven attempts, because an eighth one crosses the rate limit of the carrier\n\n"
        "## 2026-06-11 10:35 · line 8\n\n> Always keep commit messages under 72 characters.\n\n"
        "- Commit: Stop polling after seven attempts\n- Stopped: in the middle of the work\n\nAsk Kim.\n"
    )
    assert "- Agent: " in client.read_text() and "The agent ran" not in client.read_text()
    assert "MAX_ATTEMPTS" in run("recall", "what did you lower?", "--all-projects").stdout

    after = git(root, "rev-parse", "HEAD")
    run("learn", "--all")
    assert (git(root, "rev-parse", "HEAD"), git(root, "status", "--porcelain")) == (after, "")


def test_every_released_method_flag_route_tool_and_setting_is_still_offered():
    assert interface.breaks(json.loads((freeze.FROZEN / "interface.json").read_text()), interface.describe()) == []


def test_a_break_is_noticed_and_an_addition_is_none():
    before = {"a": {"offers": ["x", "y"], "requires": ["x"]}, "b": {"offers": [], "requires": []}}
    assert interface.breaks(before, {"a": {"offers": ["x", "z"], "requires": ["x", "z"]}}) == [
        "a no longer offers y",
        "a now requires z",
        "b is gone",
    ]
    assert interface.breaks(before, {**before, "a": {"offers": ["x", "y", "z"], "requires": []}}) == []
    assert missing_from([{"id": 2, "new": 0}], [{"id": 1, "text": ""}]) == [
        "[0].text is gone",
        "[0].id was 1, and is 2",
    ]

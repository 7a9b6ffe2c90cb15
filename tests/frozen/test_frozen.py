"""The two promises. CONTRIBUTING.md says what to do about a failure here."""

import json
import shlex

import pytest

from scripts import freeze, interface
from tests.support.product import git, run, run_json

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

"""The pilot passes, and each of its tests fails when what it tests is broken."""

import os

import pytest

from reflect import KnowledgeBase
from reflect.learn.skills import routines
from reflect.pilot import pilot
from reflect.recall.request import Hit
from reflect.state.activity import Activity
from reflect.store.settings import load_settings
from tests.hindsight.fixtures import stand_in
from tests.support.product import run, run_json

__all__ = ["stand_in"]
pytestmark = pytest.mark.usefixtures("no_vectors")


def outcome(name, mode="off"):
    check = pilot.run(name, pilot.TESTS[name], load_settings(None), mode)
    return check.passed, check.detail


def test_it_passes_and_leaves_nothing_behind(stand_in, home):
    assert outcome("correction")[0] and not stand_in.requests
    assert outcome("correction", "shadow")[0] and stand_in.requests
    assert [test["passed"] for test in run_json("pilot", "--mode", "hybrid")["tests"]] == [True] * 5
    assert stand_in.banks == {}
    assert (os.environ["REFLECT_HOME"], list(home.glob(".reflect/kb"))) == (str(home / ".reflect"), [])


def test_timeline_fails_without_both_dates(monkeypatch):
    monkeypatch.setattr(Hit, "heading", lambda hit: f"[{hit.id}]")
    passed, detail = outcome("timeline")
    assert not passed and "does not show both dates" in detail


def test_correction_fails_if_the_old_fact_stands(monkeypatch):
    monkeypatch.setattr(KnowledgeBase, "correct", lambda kb, _, text: kb.remember(text))
    assert outcome("correction") == (False, "the derived note is active, not stale")


def test_injection_fails_under_a_generous_budget_and_the_command_exits_1(monkeypatch):
    monkeypatch.setattr(pilot, "TESTS", {"injection": pilot.injection})
    for name in ("start_chars", "prompt_chars", "window_tokens"):
        run("config", "set", f"inject.{name}", 50000)
    assert run("pilot", code=1).stdout.startswith("FAIL  injection   p95 is ")


def test_promotion_fails_if_no_skill_is_made(monkeypatch):
    monkeypatch.setattr(routines, "SESSIONS", 99)
    assert outcome("promotion") == (False, "a job that was asked for and corrected in three sessions became no skill")


def test_provenance_fails_if_use_is_not_recorded(monkeypatch):
    monkeypatch.setattr(Activity, "record", lambda *_: None)
    assert outcome("provenance") == (False, "`why` has the wrong trace, usage")


def test_a_hindsight_that_keeps_a_wrong_fact_or_finds_nothing_fails(stand_in):
    stand_in.fault = lambda method, path, _: method == "DELETE" and "/documents/" in path and (200, {"success": True})
    assert pilot.correction_test(load_settings(None)).detail == "it still gives the wrong fact"
    assert outcome("correction", "hybrid") == (False, "Hindsight still gives the wrong fact")
    stand_in.rank = lambda *_: 0
    for mode in ("shadow", "hybrid"):
        assert outcome("timeline", mode)[1].startswith("Hindsight gave nothing")

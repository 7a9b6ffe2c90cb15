"""`reflect review` in a real terminal."""

import os
import select
import subprocess

import pytest

from reflect.learn.shortlist import Ranked, Shortlist
from reflect.learn.user_turns import extract
from reflect.reports.replay import read_parts
from reflect.state.turn_log import open_turn_log
from reflect.store.home import personal_root
from tests.guard.scenes import denied, enter_shop, pattern, teach_uv
from tests.support.product import REFLECT, eventually, git, run, run_json, shell, transcript

termios = pytest.importorskip("termios")
PROPOSED = "by: agent"


@pytest.fixture(autouse=True)
def shop(home, monkeypatch):
    return enter_shop(home, monkeypatch)


def review(*inputs, flags=()):
    """Presses each key once the program waits for one, and types each line at its prompt. Returns the screen."""
    ours, theirs = os.openpty()
    process = subprocess.Popen(
        [REFLECT, "review", *flags], stdin=theirs, stdout=theirs, stderr=theirs, env={**os.environ, "NO_COLOR": "1"}
    )
    screen = bytearray()

    def read():
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65536))
        return screen

    def waits(typed, seen):
        assert process.poll() is None, read().decode()
        if typed.endswith("\n"):
            return read()[seen:].endswith(b"]: ")
        return len(read()) > seen and not termios.tcgetattr(theirs)[3] & termios.ICANON

    try:
        seen = 0
        for typed in inputs:
            eventually(lambda typed=typed, seen=seen: waits(typed, seen))
            seen = len(read())
            os.write(ours, typed.encode())
        eventually(lambda: read() and process.poll() is not None)
        assert process.returncode == 0, read().decode()
        return read().decode()
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def patterns():
    return {note["id"]: note for note in run_json("list", "patterns")}


def test_the_replay_comes_before_the_question_and_one_key_blocks(shop):
    lesson = teach_uv(shop)["id"]
    screen = review("?", "b")
    told = "it applied 2 times, and would have caught 1: 1 before the lesson and 0 after. You objected to 1."
    assert screen.index(told) < screen.index("[b]lock")
    assert patterns()[lesson]["accepted"]
    assert denied("pip install x")


def test_accept_edit_merge_reject_skip_and_quit_make_one_commit():
    titles = ["Keep commits small", "Write tests", "Commit in small steps", "Indent with tabs", "Be brief", "Ask first"]
    for number, title in enumerate(titles):
        pattern(f"p-{number}", "command: git stash" * (number == 1), PROPOSED, text=f"# {title}")
    git(personal_root(), "add", ".")
    git(personal_root(), "commit", "-qm", "Propose")
    screen = review("a", "e", "Write tests first\n", "w", "m", "1", "r", "s", "q")
    assert "It has no guard" in screen
    found = patterns()
    assert [(note["status"], note["accepted"]) for note in found.values()] == [
        ("active", True),
        ("active", True),
        ("superseded", False),
        ("expired", False),
        ("active", False),
        ("active", False),
    ]
    assert (found["p-1"]["title"], found["p-1"]["guard"]["action"]) == ("Write tests first", "warn")
    assert found["p-0"]["supersedes"] == ["p-2"]
    assert git(personal_root(), "log", "-1", "--format=%s", "HEAD~1") == "Propose"


def test_what_was_just_superseded_is_not_asked_about_and_ctrl_c_keeps_what_was_decided():
    pattern("p-0", "", f"{PROPOSED}\nstatus: pending\nsupersedes: [p-1]", text="# Be brief")
    pattern("p-1", "", PROPOSED, text="# Explain at length")
    pattern("p-2", "", PROPOSED, text="# Indent with tabs")
    pattern("p-3", "", PROPOSED, text="# Ask first")
    assert "“Explain at length” is superseded" in review("a", "a", "\x03")
    assert [note["accepted"] for note in patterns().values()] == [True, False, True, False]


def test_a_pending_turn_is_offered_with_its_drafted_guard(shop):
    turns = ["Add left-pad.", shell("npm install left-pad"), "no, use pnpm instead of npm", shell("pnpm add left-pad")]
    (part,) = read_parts([transcript(shop.parent / "a.jsonl", *turns, cwd=shop)], [])
    with open_turn_log(personal_root()) as log:  # Shortlisted outright, whatever the ranking would make of it.
        log.add(part, replace=True)
        Shortlist(log).put(Ranked(list(extract(part))[1], 0.5, True, True))
    assert "watch on running `npm install`; instead: pnpm add" in review("b")
    assert denied("npm i x")


def test_a_suggestion_is_offered_and_a_dry_run_leaves_it():
    pattern()
    for _ in range(3):
        run("guard", "snooze", "p-uv")
    assert "Step it down from block to warn." in review("a", flags=["--dry-run"])
    assert patterns()["p-uv"]["guard"]["action"] == "block"
    review("a")
    assert patterns()["p-uv"]["guard"]["action"] == "warn"

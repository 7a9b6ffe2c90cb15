"""`reflect review` in a real terminal."""

import os
import select
import subprocess
from pathlib import Path

import pytest

from reflect.learn.shortlist import Ranked, Shortlist
from reflect.learn.user_turns import extract
from reflect.reports.replay import read_parts
from reflect.state.turn_log import open_turn_log
from reflect.store.home import personal_root
from tests.guard.scenes import denied, enter_shop, pattern, teach_uv
from tests.support.product import REFLECT, eventually, git, run, run_json, shell, transcript, write

termios = pytest.importorskip("termios")
PROPOSED = "by: agent"


@pytest.fixture(autouse=True)
def shop(home, monkeypatch):
    return enter_shop(home, monkeypatch)


def review(*steps, flags=(), command=("review",)):
    """Each step is the words to wait for and what to type then, or a key for the next menu. Returns the screen."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (40, 200))
    environment = {**os.environ, "NO_COLOR": "1", "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    environment.pop("COLUMNS", None)  # It would win over the terminal's own width.
    process = subprocess.Popen([REFLECT, *command, *flags], stdin=theirs, stdout=theirs, stderr=theirs, env=environment)
    screen = bytearray()

    def read():
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 65536))
        return screen

    def waits(words, seen):
        assert process.poll() is None, read().decode()
        takes_keys = not termios.tcgetattr(theirs)[3] & termios.ICANON
        return words.encode() in read()[seen:] and (takes_keys or words.endswith("]: "))

    try:
        seen = 0
        for words, typed in (("[q]uit", step) if isinstance(step, str) else step for step in steps):
            eventually(lambda words=words, seen=seen: waits(words, seen))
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


def propose(*titles):
    for number, title in enumerate(titles):
        pattern(f"p-{number}", "", PROPOSED, text=f"# {title}")
    git(personal_root(), "add", ".")
    git(personal_root(), "commit", "-qm", "Propose")


def subjects(number):
    return git(personal_root(), "log", f"-{number}", "--format=%s").split("\n")[::-1]


def patterns():
    return {note["id"]: note for note in run_json("list", "patterns")}


def test_the_replay_comes_before_the_question_and_one_key_blocks(shop):
    lesson = teach_uv(shop)["id"]
    screen = review("b")
    assert screen.index("Applied 2×, fired 1×, you objected 1×.") < screen.index("[b]lock")
    assert patterns()[lesson]["accepted"]
    assert denied("pip install x")


def test_each_decision_is_a_commit_that_says_what_was_decided():
    propose("Keep commits small", "Write tests", "Prefer tiny steps", "Indent with tabs", "Be brief", "Ask first")
    edit = ["e", ("Write tests", " first\r")]
    merge = ["m", ("searches", "/"), ("Search", "commits\r"), ("searches", "1")]
    review("a", *edit, *merge, "r", "s", "q")
    assert subjects(5) == [
        "Propose",
        "Accept: Keep commits small",
        "Reword: Write tests first",
        "Merge: Prefer tiny steps into Keep commits small",
        "Reject: Indent with tabs",
    ]
    assert [note["accepted"] for note in patterns().values()] == [True, True, False, False, False, False]


def test_many_at_once_and_undo():
    propose("Keep commits small", "Write tests", "Indent with tabs", "Be brief")
    screen = review("l", ("go back", "a"), ("or all", "1-2 4\r"), "r", flags=["--dry-run"])
    assert "+accepted: true" in screen
    assert subjects(1) == ["Propose"]
    review("l", ("go back", "a"), ("or all", "1, 4\r"), "r", "u", "\x03")
    assert subjects(3) == [
        "Accept 2: Keep commits small; Be brief",
        "Reject: Write tests",
        "Undo: Reject: Write tests",
    ]


def test_an_edit_into_the_opposite_says_so_first_and_spaces_are_refused():
    pattern("p-pip", "", text="# Use pip, not uv")
    propose("Be quick")
    clear = "\x15"
    steps = ["e", ("Be quick", f"{clear}  \r"), ("The lesson:", f"{clear}Use uv, not pip\r"), ("[k]eep both", "y")]
    screen = review(*steps)
    assert screen.index("no words in it") < screen.index("It contradicts: Use pip, not uv")
    assert [(note["title"], note["status"]) for note in patterns().values()] == [
        ("Use uv, not pip", "active"),
        ("Use pip, not uv", "superseded"),
    ]


def test_what_was_just_superseded_is_not_asked_about():
    pattern("p-0", "", f"{PROPOSED}\nstatus: pending\nsupersedes: [p-1]", text="# Be brief")
    pattern("p-1", "", PROPOSED, text="# Explain at length")
    pattern("p-2", "", PROPOSED, text="# Indent with tabs")
    review("a", ("[k]eep both", "y"), "a")
    assert [note["accepted"] for note in patterns().values()] == [True, False, True]


def test_correcting_a_quote_offers_to_correct_its_lesson(shop):
    lesson = teach_uv(shop)
    review(("[Y/n]: ", "y\n"), command=("correct", lesson["derived_from"][0], "Use poetry"))
    assert [note["title"] for note in patterns().values() if note["status"] == "active"] == ["Use poetry"]


def test_a_pending_turn_is_offered_with_its_drafted_guard(shop):
    turns = ["Add left-pad.", shell("npm install left-pad"), "no, use pnpm instead of npm", shell("pnpm add left-pad")]
    (part,) = read_parts([transcript(shop.parent / "a.jsonl", *turns, cwd=shop)], [])
    with open_turn_log(personal_root()) as log:  # Shortlisted outright, whatever the ranking would make of it.
        log.add(part, replace=True)
        Shortlist(log).put(Ranked(list(extract(part))[1], 0.5, True, True))
    assert "Counts running `npm install`. Instead: pnpm add" in review("b")
    assert denied("npm i x")


def test_a_suggestion_is_offered_and_a_dry_run_leaves_it():
    pattern()
    for _ in range(3):
        run("guard", "snooze", "p-uv")
    assert "Step it down from block to warn." in review("a", flags=["--dry-run"])
    assert patterns()["p-uv"]["guard"]["action"] == "block"
    review("a")
    assert patterns()["p-uv"]["guard"]["action"] == "warn"


def test_a_skill_shows_the_start_of_its_steps_and_can_be_read_whole():
    propose("Be brief")
    step = "1. Tag the commit once the changelog names every change, and push the tag."
    header = "name: release\ndescription: Cuts a release.\nmetadata: {by: reflect, status: pending}"
    write(Path(personal_root(), "skills/release/SKILL.md"), f"---\n{header}\n---\n# Release\n\n{step}\n")
    before, after = review("s", "v", "q").split("[v]iew it whole", 1)
    assert "/release: Cuts a release." in before
    assert ("1. Tag the commit" in before, step in before, step in after) == (True, False, True)

"""An episode survives git's accidents, and stays out of git when the person says so."""

from pathlib import Path

import pytest

from reflect import KnowledgeBase
from reflect.learn.background import work_off_queue
from reflect.state import queue
from tests.support.product import everything_stored, git, run, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")
TURNS = ["Build the invoice export for us.", "The Hooli merger needs a page.", "Now add a login page please."]


def session(count, name="s"):
    return transcript(Path.home() / f"{name}.jsonl", *TURNS[:count])


def in_background(count):
    """As after the hook at the end of a turn, when the commit waits for the session's end."""
    with KnowledgeBase() as kb:
        queue.enqueue({"kb": str(kb.root), "named": False, "kind": "stop", "transcript": str(session(count))})
        assert work_off_queue(kb.workspace) == []


def times_held(kb):
    return [sum(note.text.count(f"> {turn}") for note in kb.notes("episode")) for turn in TURNS]


@pytest.mark.parametrize("committed", [False, True], ids=["new", "committed before"])
@pytest.mark.parametrize(
    "accident", ["reset --hard", "stash", "stash -u", "checkout .", "clean -fd", "checkout ledger"]
)
def test_an_episode_is_whole_after_git_has_dropped_uncommitted_work(kb, accident, committed):
    kb.remember("So that the ledger is tracked")
    if committed:
        kb.learn(session(1))
    in_background(2)
    git(kb.root, *accident.split())
    in_background(3)
    assert (len(kb.notes("episode")), times_held(kb)) == (1, [1, 1, 1])


def test_what_the_person_cut_or_deleted_stays_gone_though_it_was_never_committed(kb):
    kb.remember("So that the ledger is tracked")
    in_background(2)
    file = kb.root / kb.notes("episode")[0].path
    write(file, file.read_text().replace(f"> {TURNS[1]}", "Cut."))
    git(kb.root, "reset", "--hard")
    in_background(3)
    assert times_held(kb) == [1, 0, 1]
    file.unlink()
    kb.learn(transcript(Path.home() / "s.jsonl", *TURNS, "And one more thing to do."))
    assert times_held(kb) == [0, 0, 0]


def test_a_wrong_clock_repeats_no_turn(kb, monkeypatch):
    for count, day in ((1, "2030-01-01"), (2, "2026-06-08"), (3, "2026-06-09")):
        monkeypatch.setenv("REFLECT_NOW", day)
        kb.learn(session(count))
    assert times_held(kb) == [1, 1, 1]


@pytest.fixture
def in_git(kb, home):
    """Syncs, and gives all that git then holds, here and on the remote."""
    git(home, "init", "-q", "--bare", "-b", "main", "remote.git")
    git(kb.root, "remote", "add", "origin", home / "remote.git")

    def synced():
        run("sync")
        return git(kb.root, "log", "--all", "-p").lower()

    return synced


def test_words_typed_while_episodes_are_local_never_reach_git(kb, in_git):
    kb.learn(session(1))
    run("config", "set", "learn.episodes", "local")
    run("learn", session(2))
    assert times_held(kb) == [1, 1, 0]
    [local] = [note for note in kb.notes("episode") if "Hooli" in note.text]
    git(kb.root, "commit", "--all", "--allow-empty", "-m", "By hand")
    run("forget", local.id)
    run("undo")
    run("config", "set", "learn.episodes", "git")
    run("learn", session(3), transcript(Path.home() / "later.jsonl", "Draft the seating plan."))
    assert times_held(kb) == [1, 1, 1]
    assert "hooli" not in in_git()
    assert "seating" in in_git()


@pytest.mark.parametrize("setting", ["local", "off"])
@pytest.mark.parametrize("way", ["waiting", "hand edit", "branch"])
def test_no_path_commits_new_words_of_an_episode_after_the_switch(kb, in_git, setting, way):
    kb.learn(session(1))
    [episode] = kb.notes("episode")
    if way == "waiting":
        in_background(2)
    run("config", "set", "learn.episodes", setting)
    if way == "hand edit":
        write(kb.root / episode.path, (kb.root / episode.path).read_text() + "\nAbout Hooli.\n")
    if way == "branch":
        run("learn", transcript(Path.home() / "t.jsonl", TURNS[1]), "--branch", "review")
    run("remember", "Any other change")
    run("forget", episode.id)
    assert "hooli" not in in_git()


def test_a_committed_episode_can_still_be_purged_once_episodes_are_local(kb):
    kb.learn(session(2))
    run("config", "set", "learn.episodes", "local")
    run("purge", "--matching", "invoice export", "--yes")
    assert git(kb.root, "status", "--porcelain") == ""
    assert b"invoice export" not in everything_stored(kb.root)

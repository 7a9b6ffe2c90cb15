"""The local state follows its knowledge base."""

import shutil

import pytest

from reflect import KnowledgeBase
from reflect.state import queue, trust
from reflect.store import home as places
from tests.support.product import git, run, run_json, transcript

pytestmark = pytest.mark.usefixtures("no_vectors")
REMARK = "hmm that is not what I wanted, the tests should go next to the code"


def use(folder, *options):
    run("learn", transcript(folder / "s.jsonl", REMARK), *options)
    run("remember", "Staging runs Postgres 16", *options)


def assert_nothing_is_lost(root, *options):
    assert [turn["text"] for turn in run_json("pending", *options)] == [REMARK]
    assert "Postgres" in run("undo", *options).output
    assert len(list((root / "ledger").iterdir())) == 1


@pytest.mark.parametrize("recorded", [True, False], ids=["today", "as release 0.1.0 left it"])
@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_the_state_follows_a_home_that_is_moved_or_copied(home, tmp_path, monkeypatch, carry, recorded):
    run("init", home / "app/kb")
    use(home)
    if not recorded:
        for file in (home / ".reflect/state").glob(f"*/{places.PLACE_FILE}"):
            file.unlink()
    carry(home / ".reflect", tmp_path / "moved")
    monkeypatch.setenv("REFLECT_HOME", str(tmp_path / "moved"))
    assert_nothing_is_lost(tmp_path / "moved/kb")


def test_the_state_follows_a_knowledge_base_that_is_moved_twice(home):
    run("init", home / "a")
    use(home, "--kb", home / "a")
    for old, new in ("ab", "bc"):
        shutil.move(home / old, home / new)
        assert trust.mount("team", str(home / new)).trusted
    assert_nothing_is_lost(home / "c", "--kb", home / "c")
    run("init", home / "a")
    assert run_json("pending", "--kb", home / "a") == []
    with KnowledgeBase(home / "a") as new, KnowledgeBase(home / "c") as moved:
        assert new.workspace.store.writer != moved.workspace.store.writer


def test_trust_follows_a_renamed_user_but_reaches_no_other_clone_or_copy(home, tmp_path, monkeypatch):
    git(home, "init", "-q", "app")
    run("init", home / "app/kb")
    run("init", home / "team")
    git(home, "clone", "-q", "team", "clone")
    shutil.copytree(home / "team", home / "copy")
    assert not trust.mount("team", str(home / "copy")).trusted
    shutil.rmtree(home / "team")
    assert not trust.mount("team", str(home / "clone")).trusted
    shutil.rmtree(home / "app/kb/.reflect-local")
    shutil.move(home, renamed := tmp_path / "renamed")
    monkeypatch.setenv("HOME", str(renamed))
    monkeypatch.setenv("REFLECT_HOME", str(renamed / ".reflect"))
    assert trust.mount("project", str(renamed / "app/kb")).trusted


def test_what_waits_in_the_queue_is_learned_after_a_move(kb, home, tmp_path, monkeypatch):
    file = transcript(home / ".reflect/chat.jsonl", "Never push to main.")
    queue.enqueue({"kb": str(kb.root), "named": True, "transcript": str(file)})
    shutil.move(home / ".reflect", tmp_path / "moved")
    monkeypatch.setenv("REFLECT_HOME", str(tmp_path / "moved"))
    assert run_json("learn")["corrections"]
    assert queue.queued(places.personal_root()) == []

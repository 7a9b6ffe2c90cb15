"""A real watcher process."""

import os
import shutil
import stat
import subprocess

import pytest

from reflect.state import watcher_client
from tests.learn.test_loop import PIP, teach
from tests.support.product import REFLECT, eventually, run, run_json, spawn, write

SOON_IDLE = {"REFLECT_WATCHER_IDLE_MINUTES": "0.001"}


def status(kb):
    return watcher_client.ask(str(kb.root), "status", {}, timeout=10)


def ready(kb):
    return eventually(lambda: (found := status(kb)) and found["warm"] and found)


def asked(kb, query, as_printed=False):
    """The watcher's own answer. None if it declines."""
    arguments = {"query": query, "as_printed": as_printed, "explain": False, "cwd": os.getcwd(), "named": False}
    answer = watcher_client.ask(str(kb.root), "recall", arguments, timeout=60)
    return answer and [hit["text"] for hit in answer["results"]]


@pytest.fixture
def start():
    started = []

    def starter(kb, *flags):
        started.append(subprocess.Popen([REFLECT, "watch", *flags], stderr=subprocess.DEVNULL))
        ready(kb)
        return started[-1]

    yield starter
    for process in started:
        process.kill()
        process.wait()


def test_the_answers_are_the_same_with_and_without_it(kb, start, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2027-01-01")
    teach(kb, "one", *PIP)
    kb.remember("Dependencies are audited weekly")
    cold = run("recall", "adding dependencies with pip").stdout, run_json("recall", "pip")["results"]
    start(kb)
    monkeypatch.setattr("reflect.api.KnowledgeBase", None)
    assert (run("recall", "adding dependencies with pip").stdout, run_json("recall", "pip")["results"]) == cold
    assert stat.S_IMODE(os.stat(watcher_client.socket_path(str(kb.root))).st_mode) == 0o600


def test_reading_and_searching_cause_no_index_work(no_vectors, kb, start):
    note = write(kb.root / "memories/a.md", "Port 8080")
    start(kb)
    before = status(kb), kb.workspace.index.catalogue.rows("PRAGMA data_version")
    for _ in range(20):
        assert (note.read_text(), asked(kb, "port")) == ("Port 8080", ["Port 8080"])
    assert (status(kb), kb.workspace.index.catalogue.rows("PRAGMA data_version")) == before
    assert kb.why("memories/a")["use"]["recalled"] == 20

    shutil.rmtree(kb.workspace.store.cache_folder)
    assert asked(kb, "port") == ["Port 8080"]


def test_it_follows_an_editors_save_and_a_moved_folder(no_vectors, kb, start):
    teach(kb, "one", "Add x", "Always use uv, never pip")
    note, [correction] = write(kb.root / "memories/a.md", "Port 8080"), kb.notes("corrections")
    start(kb)
    for file, old, new in (
        (note, "8080", "9090"),
        (kb.root / correction.path, "by: reflect", "by: reflect\ntags: [x]"),
    ):
        backup = file.rename(file.with_name(file.name + "~"))  # As an editor saves.
        write(file, backup.read_text().replace(old, new))
        write(file.with_name(".a.md.swp"), "Port 7070")
        backup.unlink()
    eventually(lambda: asked(kb, "port") == ["Port 9090"])
    assert [each.status for each in kb.notes("patterns")] == ["active"]

    write(kb.root / "memories/deep/er/b.md", "Zebras")
    eventually(lambda: asked(kb, "zebras"))
    (kb.root / "memories/deep").rename(kb.root.parent / "gone")
    eventually(lambda: asked(kb, "zebras") == [])


def test_it_restarts_on_a_change_of_settings_and_declines_other_circumstances(no_vectors, kb, start, monkeypatch):
    kb.remember("Port 8080")
    start(kb)
    run("config", "set", "recall.budget", "5")
    assert not asked(kb, "port", as_printed=True)
    eventually(lambda: asked(kb, "port"))
    assert asked(kb, "port", as_printed=True) == []
    monkeypatch.setenv("REFLECT_RECALL_BUDGET", "500")
    assert (asked(kb, "port"), "8080" in run("recall", "port").stdout) == (None, True)


def test_after_it_is_killed_the_next_recall_works_alone_and_starts_another(no_vectors, kb, start):
    note = write(kb.root / "memories/a.md", "Port 8080")
    (first := start(kb)).kill()
    first.wait()
    note.write_text("Port 9090")
    try:
        assert "9090" in spawn("recall", "port", env={"REFLECT_WATCH": "on"}).stdout
        background = ready(kb)["pid"]
        spawn("watch", "--background", env=SOON_IDLE)
        assert status(kb)["pid"] == background
        start(kb)
        eventually(lambda: (status(kb) or {}).get("pid") not in (None, background))
    finally:
        run("watch", "--stop")


def test_it_exits_when_idle(no_vectors, kb):
    assert "Watching" in spawn("watch", "--background", env=SOON_IDLE).stderr
    assert not watcher_client.listening(str(kb.root))


def test_it_exits_when_its_folder_is_gone_and_does_not_make_it_again(no_vectors, kb, start):
    process = start(kb, "--background")
    shutil.rmtree(kb.root)
    assert process.wait(60) == 0
    spawn("watch", "--background", env=SOON_IDLE)  # As when it restarts for the deleted settings file.
    assert (watcher_client.listening(str(kb.root)), kb.root.exists()) == (False, False)

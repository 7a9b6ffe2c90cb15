"""What each mode does to an answer."""

import json
import os
import threading

import pytest

from reflect.hindsight.hindsight import Hindsight, catch_up
from reflect.reports.doctor.hindsight import findings
from reflect.store.locks import locked
from tests.hindsight.fixtures import point_at
from tests.support.product import eventually, everything_stored, run, run_json, spawn, write


def ids(found):
    return [hit.id for hit in found.results]


def test_off_sends_nothing(stand_in, open_kb, workers):
    (kb := open_kb("off")).remember("Staging runs Postgres")
    kb.recall("staging")
    catch_up(kb.workspace)
    assert (list(findings(kb.workspace)), run_json("hindsight", "status")["mode"]) == ([], "off")
    assert (stand_in.requests, workers) == ([], [])


def test_a_shadow_changes_no_answer_and_its_queries_outlast_an_outage(stand_in, open_kb, workers):
    plain, kb = open_kb("off"), open_kb("shadow")
    note = kb.remember("Staging runs Postgres")
    for query in ("staging <private>hunter2</private>", "???"):
        assert kb.recall(query).to_json() | {"trace": ""} == plain.recall(query).to_json() | {"trace": ""}
    assert (stand_in.requests, len(workers)) == ([], 1)
    stand_in.kill()
    catch_up(kb.workspace)
    stand_in.start()
    assert "last attempt failed" in next(findings(kb.workspace)).message
    run(*workers[0])
    assert [each["hindsight"]["results"] for each in run_json("hindsight", "log")] == [[], [note.id]]
    assert "1 of 1" in run("hindsight", "log").stdout
    assert b"hunter2" not in json.dumps(stand_in.requests).encode() + everything_stored(kb.workspace.store.state_folder)


def test_a_command_ends_while_hindsight_hangs_and_its_worker_finishes_later(stand_in, no_vectors, kb):
    note, go_on = kb.remember("Staging runs Postgres"), threading.Event()
    stand_in.fault = lambda *_: not go_on.wait(120)
    done = spawn("recall", "staging", env={"REFLECT_HINDSIGHT_MODE": "shadow"})
    assert (note.id in done.stdout, done.stderr, stand_in.banks) == (True, "", {})
    go_on.set()
    assert eventually(Hindsight(kb.workspace).shadowed)[0]["hindsight"]["results"] == [note.id]
    with locked(kb.workspace.store.state_folder / "hindsight.lock", "working"):
        assert len(Hindsight(kb.workspace).shadowed()) == 1


def test_hybrid_results_join_the_fusion_once_each_and_under_our_budget(server, open_kb):
    kb = open_kb("hybrid")
    short = kb.remember("Staging runs Postgres 16.")
    long = kb.remember(" ".join(f"Staging runs Postgres on host number {n}." for n in range(200)))
    kb.remember("Staging runs Postgres 12.", project="elsewhere")
    Hindsight(kb.workspace).sync()
    found = kb.recall("which Postgres does staging run?", project="here")
    assert (set(ids(found)), found.explanation["hindsight"]["suggested"]) == ({short.id, long.id}, 2)
    assert all("suggested" in each["ranks"] for each in found.explanation["results"])
    assert ids(kb.recall("which Postgres does staging run?", project="here", budget=100)) == [short.id]


def test_hybrid_finds_what_we_miss_but_never_what_is_superseded_edited_or_out_of_scope(stand_in, open_kb, workers):
    kb = open_kb("hybrid")
    wrong, kept = kb.remember("The port is 5433."), kb.remember("Lunch is at noon.", type="fact")
    edited = write(kb.root / "memories/edited.md", "The queue is RabbitMQ.")
    Hindsight(kb.workspace).sync()
    stand_in.rank = lambda *_: 1
    assert (len(kb.recall("zzz").results), workers) == (3, [])
    assert kb.recall("zzz", types=["fact"]).explanation["parsed"]["suggested"] == (kept.id,)
    kb.correct(wrong.id, "The port is 6543.")
    edited.write_text("The queue is Kafka.")
    assert (ids(kb.recall("zzz")), len(workers)) == ([kept.id], 1)


def test_a_file_that_is_saved_unchanged_starts_no_worker(stand_in, open_kb, workers):
    kb = open_kb("hybrid")
    kb.remember("Lunch is at noon.")
    file = write(kb.root / "memories/queue.md", "The queue is RabbitMQ.")
    Hindsight(kb.workspace).sync()
    os.utime(file, (1e9, 1e9))
    assert (len(kb.recall("queue").results) > 0, workers) == (True, [])


@pytest.mark.parametrize("trouble", ["down", "error", "no bank"])
def test_without_hindsight_recall_answers_locally_and_says_so(stand_in, open_kb, trouble):
    note = (kb := open_kb("hybrid")).remember("Staging runs Postgres")
    Hindsight(kb.workspace).sync()
    if trouble == "down":
        stand_in.kill()
    stand_in.fault = lambda *_: trouble == "error" and (500, {"detail": "broken"})
    stand_in.banks.clear()
    first, asked = run("recall", "staging"), len(stand_in.requests)
    assert note.id in first.stdout and "answered without Hindsight" in first.stderr
    assert (run("recall", "staging").stderr, len(stand_in.requests)) == (first.stderr, asked)
    if trouble == "down":
        stand_in.start()
    stand_in.fault = lambda *_: None
    run("hindsight", "sync")
    assert kb.recall("staging").explanation["hindsight"]["suggested"] == 1


@pytest.mark.hindsight
@pytest.mark.parametrize("mode", ["off", "shadow", "hybrid"])
def test_the_pilot_passes_with_a_real_server_and_model(real, monkeypatch, mode):
    point_at(real, monkeypatch)
    assert [test["passed"] for test in run_json("pilot", "--mode", mode)["tests"]] == [True] * 5


def test_compare_from_end_to_end(server, open_kb, home):
    note = open_kb("shadow").remember("The cutover happened in March.")
    file = write(home / "questions.jsonl", json.dumps({"text": "When was the cutover?", "evidence": note.id}))
    report = run_json("compare", file, "-o", "report.html")
    assert (report["hindsight"]["recall"], report["hindsight"]["traceable"], report["move"]) == (1, 1, False)
    assert (report["checks"][0]["detail"], report["checks"][3]["passed"]) == ("won 0 of 1, tied 1", True)
    assert "<td>When was the cutover?</td>" in (home / "report.html").read_text()

"""`reflect eval`."""

import json

import pytest

from reflect.state.activity import Activity, Event
from tests.support.product import git, run, run_json, write

NOTES = {"db": "Staging runs Postgres", "port": "Staging listens on port 5433", "lunch": "Lunch is at noon"}
QUESTIONS = [
    {"text": "staging postgres", "evidence": ["port"]},
    {"text": "When is lunch?", "evidence": ["lunch", "db"]},
    {"text": "café", "evidence": ["db"]},
]
LINES = "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in QUESTIONS)


@pytest.fixture(autouse=True)
def notes(no_vectors, kb, home):
    for name, text in NOTES.items():
        write(kb.root / f"memories/{name}.md", f"---\nid: {name}\n---\n{text}\n")
    write(home / "q.jsonl", LINES)


def test_the_scores_are_those_worked_out_by_hand_and_nothing_counts_as_used(kb):
    before = git(kb.root, "status", "--porcelain")
    scores = run_json("eval", "q.jsonl")
    assert (scores["recall"], scores["mrr"], scores["tokens_p95"]) == (0.5, 0.5, 13)
    assert [each["kind"] for each in scores["questions"]] == ["other", "time", "other"]
    assert run_json("eval", "q.jsonl", "-k", 1)["recall"] == 0.1667
    assert "missed: café" in run("eval", "q.jsonl").stdout
    activity = Activity(str(kb.root))
    assert (activity.events(), activity.traces(), git(kb.root, "status", "--porcelain")) == ([], [], before)


def test_a_file_as_people_save_it_scores_the_same(home):
    files = {
        "windows.jsonl": ("\n" + LINES + " \n").replace("\n", "\r\n").encode("utf-16"),
        "old.jsonl": LINES.encode("cp1252"),
        "list.json": json.dumps(QUESTIONS, indent=2).encode("utf-8-sig"),
        "typed.yaml": "- {text: staging postgres, evidence: memories/port.md}\n"
        "- text: When is lunch?\n  evidence: [lunch, db, db]\n- {text: café, evidence: db}\n",
    }
    for name, content in files.items():
        found = run_json("eval", write(home / name, content))["questions"]
        assert [{"text": each["text"], "evidence": each["evidence"]} for each in found] == QUESTIONS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{oops", "q.jsonl:4: not valid JSON"),
        ('{"text": "x", "evidence": []}', "q.jsonl:4: `evidence` must name"),
        ('{"evidence": "db"}', "q.jsonl:4: the question has no `text`"),
        ('{"text": "x", "evidence": "nope"}', "q.jsonl:4: there is no note 'nope'"),
        ('{"text": "x", "evidence": "db", "kind": "when"}', "q.jsonl:4: `kind` is 'when'"),
    ],
)
def test_a_bad_question_is_named_with_its_line(home, line, cause):
    assert cause in run("eval", write(home / "q.jsonl", LINES + line), code=1).stderr


def test_a_baseline_shows_what_changed_and_fails_a_fall(kb, home):
    run("eval", "q.jsonl", "--save", "base.json", "--dry-run")
    assert not (home / "base.json").exists()
    run("eval", "q.jsonl", "--save", "base.json")
    same = run("eval", "q.jsonl", "--baseline", "base.json", "--set", "recall.fusion=rank")
    assert "recall.fusion: standardised → rank" in same.stdout
    kb.forget("port")
    fallen = run_json("eval", "q.jsonl", "--baseline", "base.json", code=1)
    assert (fallen["baseline"]["worse"], fallen["baseline"]["change"]["recall"]) == (["staging postgres"], -0.3333)
    assert fallen["notices"] == ["port is evidence, but is no longer in force"]
    run("eval", "q.jsonl", "--baseline", "base.json", "--tolerance", 0.4)
    assert "scored at k = 10" in run("eval", "q.jsonl", "--baseline", "base.json", "-k", 3, code=1).stderr
    assert "is not a baseline" in run("eval", "q.jsonl", "--baseline", "q.jsonl", code=1).stderr
    run("eval", "q.jsonl", "--save", "q.jsonl", code=2)


def test_logged_queries_are_graded_by_what_was_then_used_not_by_what_they_gave(kb, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T09:00:00Z")
    kb.recall("staging postgres")
    assert "no logged query was followed" in run("eval", code=1).stderr
    run("eval", "--used", "port")
    kb.recall("lunch")
    Activity(str(kb.root)).record([Event("used", "lunch"), Event("blocked", "port", session="another")])
    monkeypatch.setenv("REFLECT_NOW", "2026-06-08T11:00:00Z")
    Activity(str(kb.root)).record([Event("used", "db")])
    found = {each["text"]: (each["evidence"], each["reciprocal_rank"]) for each in run_json("eval")["questions"]}
    assert found == {"staging postgres": (["port"], 0.5), "lunch": (["lunch"], 1)}

import subprocess
import sys

import numpy as np
import pytest

from reflect import KnowledgeBase
from reflect.errors import Unavailable
from reflect.model.drift import discrepancy, significant
from reflect.upkeep import jobs
from tests.support.product import git, run, run_json, write

HOLD = """
import sys, pathlib
from reflect.store.locks import locked
with locked(pathlib.Path(sys.argv[1]), "testing"):
    print(flush=True)
    input()
"""


def said(kb, topic):
    return [finding.message for finding in kb.doctor() if finding.topic == topic]


def test_each_job_is_due_on_its_own_schedule(no_vectors, kb, monkeypatch):
    def due_at(moment):
        monkeypatch.setenv("REFLECT_NOW", moment)
        return [result.job for result in kb.upkeep.run_due()]

    assert len(due_at("2026-06-01T00:00Z")) == 7
    assert due_at("2026-06-01T03:00Z") == []
    assert due_at("2026-06-01T04:00Z") == ["consolidate", "freshness"]
    assert due_at("2026-06-02T00:00Z") == ["consolidate", "freshness", "prune", "audit"]
    assert len(due_at("2026-06-08T00:00Z")) == 7
    assert run("upkeep", "--due").stdout == ""
    assert "prune, 2026-06-08 00:00 UTC: expired 0" in said(kb, "upkeep")
    assert len(due_at("2025-01-01T00:00Z")) == 7
    monkeypatch.setenv("REFLECT_NOW", "2027-01-01")
    with KnowledgeBase(settings={"watcher.upkeep": False}) as quiet:
        assert quiet.upkeep.run_due() == []


def test_the_watcher_changes_no_file_of_an_untrusted_knowledge_base(no_vectors, kb, tmp_path):
    kb.remember_many({"text": f"The deploy failed on DNS {word}", "type": "event"} for word in ("today", "again"))
    git(tmp_path, "clone", "-q", kb.root, "theirs")
    with KnowledgeBase(tmp_path / "theirs").using(named=False) as theirs:
        assert [each.job for each in theirs.upkeep.run_due()] == ["freshness", "re-embed", "drift", "audit"]
        assert len(theirs.notes()) == 2


def test_a_second_runner_skips_a_job_until_the_first_dies(no_vectors, kb):
    command = [sys.executable, "-c", HOLD, kb.workspace.store.state_folder / "upkeep-prune"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert [each["status"] for each in run_json("upkeep", "prune", "audit")] == ["skipped", "ok"]
        holder.kill()
    assert [each["job"] for each in run_json("upkeep", "--status")] == ["audit"]
    assert run_json("upkeep", "prune")[0]["status"] == "ok"


def test_a_failure_stops_no_other_job_and_shows_in_doctor(no_vectors, kb, monkeypatch):
    def full(_):
        raise Unavailable("the disk is full")

    monkeypatch.setitem(jobs.JOBS, "freshness", full)
    write(kb.root / "memories/bad.md", "---\ntitle: build: use make\n---\n")
    statuses = {each["job"]: each["status"] for each in run_json("upkeep", code=1)}
    assert (statuses["freshness"], statuses["prune"], statuses["audit"]) == ("failed", "ok", "warning")
    warnings = [each.message for each in kb.doctor() if (each.topic, each.severity) == ("upkeep", "warning")]
    assert ("the disk is full" in warnings[0], "memories/bad.md" in warnings[1]) == (True, True)


def test_mmd_agrees_with_its_definition_and_rarely_cries_wolf():
    from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

    chance = np.random.default_rng(1)
    old, new = chance.normal(size=(12, 5)), chance.normal(1.5, size=(9, 5))
    distances = euclidean_distances(np.vstack([old, new]), squared=True)
    gamma = 1 / np.median(distances[np.triu_indices(21, 1)])
    within = sum((rbf_kernel(x, gamma=gamma).sum() - len(x)) / (len(x) * (len(x) - 1)) for x in (old, new))
    found = discrepancy(old, new)
    assert found.mmd == pytest.approx(within - 2 * rbf_kernel(old, new, gamma=gamma).mean())
    assert found.p_value < 0.01
    assert found == discrepancy(old, new)
    alarms = sum(discrepancy(*chance.normal(size=(2, 8, 5)), permutations=199).p_value <= 0.05 for _ in range(200))
    assert 2 <= alarms <= 20
    assert discrepancy(np.ones((3, 2)), np.ones((3, 2))).p_value == 1
    assert significant({"a": 0.001, "b": 0.04, "c": 0.5}) == ["a"]


@pytest.mark.parametrize("provider", ["local", "none"])
def test_drift_and_new_words_show_in_doctor(provider, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-20")
    things = ("orders", "refunds", "users", "carts", "prices", "stock", "reviews", "coupons")
    notes = []
    for number, thing in enumerate(things):
        for month, billing in (("01", "sends {} invoices by email"), ("06", "streams {} through Kafka partitions")):
            steady = ("indexes {} nightly", "ranks {} by clicks")[(number + (month == "06")) % 2]
            for name, text in (("Billing", billing), ("Search", steady)):
                when = f"2026-{month}-{number + 1:02}"
                notes.append({"text": f"{name} {text.format(thing)}", "entities": [name], "occurred_at": when})
    with KnowledgeBase(settings={"embedding.provider": provider}) as kb:
        kb.remember_many(notes)
        embedded, drift = kb.upkeep.run(["re-embed", "drift"])
        assert embedded.details["embedded"] == (32 if provider == "local" else 0)
        assert drift.summary == "1 of 2 entities with enough notes drifted"
        assert "recent notes about Billing" in said(kb, "drift")[0]
        assert said(kb, "vocabulary")[0].endswith("Kafka (8), partitions (8), streams (8)")


def test_unknown_fields_show_in_doctor_once(no_vectors, kb):
    write(kb.root / "memories/a.md", "---\nimportnat: true\nowner: ada\nTags: a\n---\nText\n")
    found = [(each.severity, each.remedy[-12:]) for each in kb.doctor() if each.topic == "fields"]
    assert found == [("warning", "`important`?"), ("info", "")]

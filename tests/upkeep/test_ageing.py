from datetime import UTC, datetime, timedelta

import pytest

from reflect import KnowledgeBase
from reflect.errors import InvalidInput
from reflect.model.note import Note
from reflect.model.strength import strength
from reflect.state.activity import Activity, Event
from tests.support.product import git, run, run_json, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")
START = datetime(2026, 1, 1, tzinfo=UTC)


def at(days):
    return START + timedelta(days=days)


@pytest.fixture(autouse=True)
def on_day(monkeypatch):
    def move(days):
        monkeypatch.setenv("REFLECT_NOW", at(days).isoformat())

    move(0)
    return move


def prune(kb):
    (result,) = kb.upkeep.run("prune")
    return result.details["expired"]


def test_spaced_use_strengthens_more_than_crammed_use():
    note = Note("m", "memory", "", "", type="event", learned_at=START)
    assert strength(note, [], at(30)) == 0.5
    assert strength(note, [at(30)], at(90)) == 0.5  # Half had faded, so the half-life doubled.
    crammed = strength(note, [at(60 - minutes / 1440) for minutes in range(3)], at(200))
    assert crammed == pytest.approx(strength(note, [at(60)], at(200)), rel=0.01)
    assert strength(note, [at(20), at(40), at(60)], at(200)) > crammed
    assert strength(note, [at(1)], at(101)) < strength(note, [at(50)], at(150))


def test_only_unused_uncited_machine_notes_expire(kb, on_day):
    agent = kb.using(by="agent")
    names = ("idle", "used", "accepted", "cited", "linked", "pinned", "edited")
    idle, _, accepted, cited, linked, pinned, edited = agent.remember_many(
        {"text": f"The {name} job ran", "type": "event"} for name in names
    )
    agent.remember("It never decays", type="event", half_life_days=0)
    kb.remember(f"See [[{linked.id}]]", type="event", derived_from=[cited.id])
    kb.update(accepted.id, {"accepted": True})
    run("tier", "pin", pinned.id, "warm")
    write(kb.root / edited.path, (kb.root / edited.path).read_text() + "And I checked it.\n")
    on_day(100)
    kb.recall("used", 1)
    on_day(129)
    assert prune(kb) == []

    on_day(131)
    assert prune(kb) == [idle.id]
    assert kb.get(idle.id).status == "expired"
    assert [hit.id for hit in kb.recall("idle").results] == []
    assert [hit.id for hit in kb.recall("idle", as_of="2026-02-01").results] == [idle.id]

    write(kb.root / idle.path, (kb.root / idle.path).read_text().replace("status: expired\n", ""))
    assert prune(kb) == []


def test_a_lesson_goes_with_its_corrections_and_its_episode_goes_cold(kb, home, on_day):
    kb.learn(transcript(home / "a.jsonl", "Add httpx", "Always use uv here, never pip.", day="2026-01-01"))
    (pattern,), (correction,), (episode,) = (kb.notes(kind) for kind in ("patterns", "corrections", "episodes"))
    on_day(400)
    results = {each.job: each for each in kb.upkeep.run()}
    assert results["prune"].details["expired"] == [correction.id, pattern.id]
    assert (kb.get(episode.id).status, kb.upkeep.place(episode.id).tier) == ("active", "cold")
    assert run_json("tier", "log") == [
        {"id": episode.id, "at": "2027-02-05T00:00:00Z", "before": "warm", "after": "cold", "pinned": False}
    ]


def test_one_laptop_does_not_expire_what_the_other_uses(kb, tmp_path, on_day, monkeypatch):
    used, idle = kb.using(by="agent").remember_many({"text": text, "type": "event"} for text in ("Kafka", "Redis"))
    for day in (100, 103, 108):
        on_day(day)
        kb.recall("kafka")
        prune(kb)
    assert [entry.detail["notes"] for entry in kb.workspace.index.entries("use")] == [
        {used.id: "2026-04-11"},
        {used.id: "2026-04-19"},
    ]
    git(tmp_path, "clone", "-q", kb.root, "laptop")
    monkeypatch.setenv("REFLECT_HOME", str(tmp_path / "home"))
    on_day(140)
    with KnowledgeBase(tmp_path / "laptop") as laptop:
        assert prune(laptop) == [idle.id]


def test_tiers_follow_use_and_pins_hold(kb, on_day):
    note, other = kb.remember_many([{"text": "Staging runs Postgres"}, {"text": "Redis is a cache"}])
    upkeep, head = kb.upkeep, git(kb.root, "rev-parse", "HEAD")

    def tier_on(day):
        on_day(day)
        upkeep.run("freshness")
        return upkeep.place(note.id).tier

    for day, tier in ((1, "warm"), (1, "warm"), (2, "warm"), (3, "hot")):
        on_day(day)
        kb.recall("postgres")
        assert tier_on(day) == tier
    assert tier_on(16) == "hot"
    Activity(str(kb.root)).record([Event("shown", note.id, detail="start")])
    assert tier_on(20) == "warm"

    run("tier", "pin", note.id, "cold", "--dry-run")
    run("tier", "pin", note.id, "hot")
    assert tier_on(300) == "hot"
    assert [each["id"] for each in run_json("tier", "list")] == [note.id, other.id]
    assert run("tier", "unpin", note.id).stdout == f"{note.id}: hot → warm\n"
    assert [move.describe() for move in upkeep.moves()] == [
        "warm → hot",
        "hot → warm",
        "warm → hot, pinned",
        "hot → warm",
    ]
    assert (git(kb.root, "rev-parse", "HEAD"), git(kb.root, "status", "--porcelain")) == (head, "")


def test_bad_states_are_refused_and_change_nothing(kb):
    old = kb.remember("Port 8080")
    new = kb.correct(old.id, "Port 9090")
    head = git(kb.root, "rev-parse", "HEAD")
    for attempt, cause in (
        (lambda: kb.remember("Soon gone", half_life_days=-3), "must be 0"),
        (lambda: kb.update(new.id, {"half_life_days": -1}), "must be 0"),
        (lambda: kb.update(old.id, {"supersedes": [new.id]}), "circle"),
        (lambda: KnowledgeBase(settings={"half_life.event": -1}), "half_life.event"),
        (lambda: kb.upkeep.pin(new.id, "tepid"), "not a tier"),
        (lambda: kb.upkeep.pin(old.id, "hot"), "superseded"),
        (lambda: kb.using(by="agent").upkeep.pin(new.id, "hot"), "only the person"),
        (lambda: kb.upkeep.run(["prune", "vacuum"]), "not a job"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            attempt()
    assert (git(kb.root, "rev-parse", "HEAD"), git(kb.root, "status", "--porcelain")) == (head, "")
    assert kb.upkeep.last() == {}


def test_what_a_clock_that_was_ahead_expired_or_cooled_comes_back(kb, home, on_day):
    kb.learn(transcript(home / "a.jsonl", "Always use npm in this repo, never pnpm.", day="2026-01-01"))
    faded, forgotten = kb.using(by="agent").remember_many({"text": text, "type": "event"} for text in ("Ran", "Fell"))
    [pattern], [episode] = kb.notes("pattern"), kb.notes("episode")
    before = (kb.root / pattern.path).read_bytes()
    kb.forget(forgotten.id)
    on_day(1100)
    kb.upkeep.run()
    assert (kb.get(pattern.id).status, kb.upkeep.place(episode.id).tier) == ("expired", "cold")

    on_day(1)
    kb.upkeep.run_due()
    assert [kb.get(note.id).status for note in (pattern, faded, forgotten)] == ["active", "active", "expired"]
    assert (kb.root / pattern.path).read_bytes() == before
    assert (kb.upkeep.place(episode.id).tier, kb.upkeep.moves()) == ("warm", [])

    on_day(140)  # Being restored is not being kept by the person.
    assert prune(kb) == [faded.id]
    kb.forget(pattern.id)
    on_day(141)
    assert prune(kb) == []
    assert (kb.get(pattern.id).status, kb.get(faded.id).status) == ("expired", "expired")


def test_a_clock_that_is_behind_brings_nothing_back(kb, on_day):
    note = kb.using(by="agent").remember("The job ran", type="event")
    on_day(140)
    assert prune(kb) == [note.id]
    head = git(kb.root, "rev-parse", "HEAD")
    on_day(-9000)
    kb.upkeep.run()
    assert (kb.get(note.id).status, git(kb.root, "rev-parse", "HEAD")) == ("expired", head)


def test_one_laptop_does_not_expire_what_is_pinned_on_the_other(kb, tmp_path, on_day):
    pinned, idle = kb.using(by="agent").remember_many({"text": text, "type": "event"} for text in ("Ran", "Fell"))
    kb.upkeep.pin(pinned.id, "warm")
    on_day(125)
    prune(kb)
    git(tmp_path, "clone", "-q", kb.root, "other")
    on_day(140)
    with KnowledgeBase(tmp_path / "other") as other:
        assert prune(other) == [idle.id]

"""Questions about past sessions get their answers."""

import asyncio
import re
import time

import pytest

from reflect import AsyncKnowledgeBase
from tests.support.product import agent, repository, run, run_json, shell, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")
SESSIONS = {
    "2026-04-02": ["About the old logo: leave as is", agent("I left the logo alone.")],
    "2026-06-03": [
        "find the root cause of issue 1004",
        shell("grep -r retry ."),
        agent("The webhook was acknowledged before the row was written, so a crash lost the order."),
        "commit that",
        shell("git commit -m 'Write the order before the acknowledgement'"),
        agent("Committed."),
    ],
    "2026-06-09": [
        "Move the invoices to the new tax table.",
        agent("The invoices are moved. The credit notes are still to do. Shall I start on them?"),
    ],
}


@pytest.fixture
def shop(kb, home, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-10T12:00:00Z")
    monkeypatch.chdir(folder := repository(home / "shop"))
    for day, messages in SESSIONS.items():
        transcript(home / f"logs/{day}.jsonl", *messages, day=day, cwd=folder)
    transcript(home / "logs/other.jsonl", "Paint the shed.", day="2026-06-10", cwd=repository(home / "shed"))
    kb.learn(home / "logs")
    return kb.using(cwd=folder)


def test_recall_gives_the_answer_with_its_day_and_session(shop):
    heading, *lines = run("recall", "what was the root cause of issue 1004?", "--budget", "260").stdout.splitlines()
    assert heading.endswith("] episode · 2026-06-03 · Write the order before the acknowledgement")
    assert "  Agent: The webhook was acknowledged before the row was written, so a crash lost the order." in lines


def test_ask_quotes_the_agent_as_the_agent_or_says_that_it_has_no_answer(shop):
    assert run("ask", "what was the root cause of issue 1004?").stdout.startswith("The agent: “The webhook was")
    assert run("ask", "which payroll provider sends pension invoices?").stdout == "The notes do not say.\n"


def test_last_says_where_this_projects_sessions_ended(shop):
    episode = shop.last()[0].note
    assert run("last", "-n", "1").stdout == (
        f"[{episode.id}] 2026-06-09 09:00 · Move the invoices to the new tax table\n"
        "  > Move the invoices to the new tax table.\n"
        "  Agent: The invoices are moved. The credit notes are still to do. Shall I start on them?\n"
        "  Ended: waiting for an answer\n\n"
    )
    latest, earlier, _ = (each["ending"] for each in run_json("last"))
    assert latest["left_open"] == ["The credit notes are still to do.", "Shall I start on them?"]
    assert (earlier["state"], earlier["commits"]) == ("finished", ["Write the order before the acknowledgement"])
    assert run_json("last", "--all-projects")[0]["title"] == "Paint the shed"
    assert asyncio.run(AsyncKnowledgeBase().last(1))[0].note.id == episode.id


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Where did I leave off?", "credit notes"),
        ("continue yesterday's work", "credit notes"),
        ("what was I working on last time?", "credit notes"),
        ("let's pick up where we left off", "credit notes"),
        ("where did we leave off last week?", "Done: 1 commit"),
        ("where did we leave off with the webhook?", "Done: 1 commit"),
    ],
)
def test_a_question_about_where_things_stood_finds_the_ending(shop, question, words):
    found = shop.recall(question)
    assert (found.explanation["plan"], words in found.results[0].text, found.notices) == ("last", True, ())


def test_a_day_without_a_session_and_a_time_that_is_not_understood_are_named(shop):
    found = shop.recall("continue Sunday's work")
    assert found.notices == ("there was no session Sunday, so these are the latest",)
    assert "credit notes" in found.results[0].text
    assert "'last sprint' is not understood as a time" in run("recall", "invoices last sprint").stderr


def test_a_timeline_shows_what_was_done_however_long_one_session_was(shop, home):
    steps = [each for n in range(100) for each in (f"Step {n}", agent(f"Step {n} is done."))]
    shop.learn(transcript(home / "long.jsonl", *steps, day="2026-06-10", cwd=home / "shop"))
    assert re.search(r"Write the order before the acknowledgement\n +↳ 1 commit\n", run("timeline").stdout)
    assert [hit.text for hit in shop.recall("what did we do last week?").results] == [
        "1 commit: Write the order before the acknowledgement"
    ]
    assert [f"{hit.at:%m-%d}" for hit in shop.timeline(limit=2).results] == ["06-09", "06-10"]


@pytest.mark.parametrize(
    ("zone", "evening"), [("America/Los_Angeles", "2026-12-10T05:00"), ("Asia/Tokyo", "2026-12-09T12:00")]
)
def test_days_are_the_persons(kb, monkeypatch, zone, evening):
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    monkeypatch.setenv("REFLECT_NOW", f"{evening}:00Z")
    times = {
        "early": "2026-12-09 00:30",
        "late": "2026-12-09 20:00",
        "bare": "2026-12-09",
        "before": "2026-12-08 23:30",
    }
    for name, when in {**times, "tomorrow": "2026-12-10"}.items():
        kb.remember(f"Kiosk {name}", occurred_at=when)

    def names(found):
        return sorted(hit.text.removeprefix("Kiosk ") for hit in found.results)

    assert names(kb.recall("what happened today?")) == ["bare", "early", "late"]
    assert names(kb.recall("what happened yesterday?")) == ["before"]
    assert names(kb.timeline(since="today", until="2026-12-09")) == ["bare", "early", "late"]
    assert names(kb.timeline(since="yesterday", until="yesterday")) == ["before"]
    assert run("recall", "kiosk").stdout.count("happened 2026-12-09") == 3


@pytest.mark.parametrize("only", [{"kinds": ["pattern"]}, {"tags": ["tools"]}])
def test_a_filter_applies_to_what_is_shown(kb, only):
    write(kb.root / "patterns/uv.md", "---\nid: uv\ntags: [tools]\n---\n# Use uv")
    write(kb.root / "corrections/one.md", "---\nsupports: [uv]\n---\nStop installing with pip")
    write(kb.root / "corrections/two.md", "Stop installing on Fridays")
    assert [hit.id for hit in kb.recall("installing", **only).results] == ["uv"]
    assert {hit.note.kind for hit in kb.recall("installing", kinds=["correction"]).results} == {"correction"}


def test_what_recurs_in_sessions_is_an_entity(kb, home):
    call = {"name": "Write", "input": {"file_path": "/home/dev/shop/tax/rates.py", "content": "x"}}
    for n in range(3):
        work = {"role": "assistant", "content": f"`RateTable` is right for #7{n} now.", "tool_calls": [call]}
        transcript(
            home / f"logs/{n}.jsonl", f"Look at issue 1004, part {n}, for Initech.", work, day=f"2026-06-0{n + 1}"
        )
    transcript(home / "logs/3.jsonl", "Raise the limit to 1004 rows.")
    kb.learn(home / "logs")
    assert [entity.name for entity in kb.entities.list()] == ["#1004", "RateTable", "tax/rates.py"]
    assert "#1004 --mentioned_with-- tax/rates.py (3 notes)" in run("graph").stdout
    assert [len(kb.entities.show(name)["notes"]) for name in ("#1004", "initech")] == [3, 3]


def test_a_name_matches_inside_chinese_text(kb):
    kb.remember("支付网关", type="entity", aliases=["Billing API"])
    notes = {kb.remember(text).id for text in ("我们把支付网关迁移了", "先呼叫Billing API再寫入")}
    kb.remember("Billing APIs differ")
    assert {note["id"] for note in kb.entities.show("支付网关")["notes"]} == notes
    assert kb.recall("谁负责支付网关的部署").explanation["parsed"]["entities"] == ["billing api", "支付网关"]

"""Six weeks of an invented project, put through the real learning, injection and guards."""

import json
import os
from datetime import date, timedelta
from pathlib import Path

from reflect import KnowledgeBase
from reflect.hook.tool import answer_tool
from reflect.hosts.dialects import parse_event
from reflect.inject.injector import Injector
from tests.support.product import agent, repository, shell, transcript

PROJECT = "example.com/acme/shop"
ODD_TASK = "Install the Stripe client as a dependency and retry failed refunds"
TODAY = "2026-07-16"
UV = [shell("pip install httpx"), "No, never use pip here. Always use uv.", shell("uv add httpx")]
UV_AGAIN = [shell("pip install redis"), "I told you, never use pip in this repo. Use uv.", shell("uv add redis")]
FORCE = [shell("git push --force"), "Never run git push --force. Always use git push --force-with-lease."]
MONEY = [agent("I stored the total as a float."), "Always store money as integer cents, never as floats."]
MOCKS = [agent("I mocked the database."), "Why did you mock the database? We test against the real one here."]
LOGS = [agent("I added print calls."), "Hmm, we use structlog for logging instead of print, shouldn't this too?"]
SESSIONS = [
    (38, "Add an HTTP client for the shipping rates service", UV),
    (31, "Show the order total on the receipt", MONEY),
    (24, "Cache the product list in Redis", UV_AGAIN),
    (17, "Rebase the checkout branch on main", FORCE),
    (9, "Write tests for the refund handler", MOCKS),
    (3, "Find out why the nightly export is slow", LOGS),
]
MEMORIES = [
    ("Staging runs Postgres 16", "fact", 50, ["Staging", "Postgres"], None),
    ("Checkout keeps its orders in Postgres", "fact", 45, ["Checkout"], {"depends_on": ["Postgres"]}),
    ("Checkout charges cards through Stripe", "fact", 41, ["Checkout"], {"calls": ["Stripe"]}),
    ("Refunds failed for an hour after a Stripe key expired", "event", 33, ["Refunds", "Stripe"], None),
    ("Refunds are queued in Redis and retried five times", "fact", 20, ["Refunds"], {"depends_on": ["Redis"]}),
    ("The catalogue is cached in Redis for ten minutes", "fact", 12, ["Catalogue", "Redis"], None),
]


def at(days_ago, time="18:00"):
    """Sets the clock, and returns that day."""
    day = date.fromisoformat(TODAY) - timedelta(days=days_ago)
    os.environ["REFLECT_NOW"] = f"{day}T{time}:00Z"
    return day.isoformat()


def call(kb, session, command):
    """An agent is about to run a command."""
    payload = {"hook_event_name": "PreToolUse", "session_id": session, "cwd": kb.workspace.cwd, "tool_name": "Bash"}
    event, failed = parse_event("claude-code", {**payload, "tool_input": {"command": command}}), []
    answer = answer_tool(event, str(kb.root), False, failed.append)
    assert failed == []
    return json.dumps(answer)


def begin(kb, session, prompt):
    Injector(kb.workspace).inject("start", "claude-code", session)
    Injector(kb.workspace).inject("prompt", "claude-code", session, prompt=prompt)


def pattern_about(kb, word):
    return next(note for note in kb.notes("pattern") if word in note.title and note.usable)


def build(folder, sessions=SESSIONS, memories=MEMORIES):
    """Fills the personal knowledge base, and leaves `REFLECT_NOW` at the end of the story."""
    shop = repository(Path(folder) / "shop", f"https://{PROJECT}.git")
    at(40)
    with KnowledgeBase(cwd=shop) as kb:
        kb.init()
        for place, (text, kind, days_ago, entities, relations) in enumerate(memories):
            happened = at(days_ago)
            at(max(min(days_ago - 3 * place, 39), 1))
            kb.remember(text, type=kind, occurred_at=happened, entities=entities, relations=relations)
        for days_ago, task, turns in sessions:
            day = at(days_ago, "09:00")
            begin(kb, name := f"s-{day}", task)
            at(days_ago)
            turns = [dict(turn) if isinstance(turn, dict) else turn for turn in turns]
            kb.learn(transcript(Path(folder, "logs", f"{name}.jsonl"), task, *turns, agent("Done."), day=day, cwd=shop))
        at(2)
        kb.guards.set(pattern_about(kb, "pip").id, "block")
        at(0, "01:52")
        begin(kb, "s-night", ODD_TASK)
        at(0, "01:58")
        assert "deny" in call(kb, "s-night", "pip install stripe")
        at(0, "02:05")
    return shop

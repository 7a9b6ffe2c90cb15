"""Every route, called by every kind of caller, with every way of naming a note."""

import json
import re

import pytest
from fastapi.routing import iter_route_contexts

from tests.server.world import CALLERS, READERS, TRANSCRIPT, fill, serving

MCP = {"Accept": "application/json, text/event-stream"}
PUBLIC = ("GET /healthz", "GET /openapi.json", "GET /", "GET /static/{name}")
PAGE_LISTS = ("stamps", "projects", "history", "health", "cost", "lessons", "sessions", "graph")
DRY = {"dry_run": True}


def tool(name, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


def table(names, traces, turns, files, commits):
    """For each route, what to send it: the rest of the path, and the body."""
    each = [(name, None) for name in names]
    past = {"as_of": "2099-01-01", "inactive": True}
    return {
        "GET /healthz": [("", None)],
        "GET /openapi.json": [("", None)],
        "GET /metrics": [("", None)],
        "GET /api/whoami": [("", None)],
        "POST /api/recall": [("", {"query": "deploy", "limit": 50, "explain": True, **more}) for more in ({}, past)],
        "POST /api/timeline": [("", {}), ("", past)],
        "POST /api/ask": [("", {"question": "what is the deploy plan?"})],
        "GET /api/traces": [("?limit=500", None)],
        "GET /api/traces/{id}": [(trace, None) for trace in traces],
        "GET /api/notes": [("", None), ("?kind=episodes", None), ("?status=superseded", None)],
        "GET /api/counts": [("", None)],
        "GET /api/notes/{id}": each,
        "GET /api/why/{id}": each,
        "GET /api/source/{id}": each,
        "GET /api/log": [("?diffs=true&limit=200", None), *((f"?diffs=true&id={name}", None) for name in names)],
        "GET /api/check": [("", None)],
        "POST /api/remember": [("", {"text": "New", **DRY})],
        "POST /api/remember/batch": [("", {"memories": [{"text": "New"}], **DRY})],
        "POST /api/correct": [("", {"id": name, "text": "Other", **DRY}) for name in names],
        "POST /api/forget": [("", {"id": name, **DRY}) for name in names],
        "POST /api/update": [("", {"id": name, "fields": {"tags": ["a"]}, **DRY}) for name in names],
        "POST /api/rewrite": [("", {"id": name, "text": "Other", "version": "old", **DRY}) for name in names],
        "POST /api/undo": [("", DRY), *(("", {"commit": commit, **DRY}) for commit in commits)],
        "POST /api/learn": [("", {"session": "one", "messages": TRANSCRIPT[:1], **DRY})],
        "GET /api/pending": [("", None)],
        "GET /api/proposals": [("", None)],
        "POST /api/review": [("", {"verdicts": [{"id": name, "lasting": True}], **DRY}) for name in (*turns, *names)],
        "GET /api/mirror": [("", None)],
        "POST /api/mirror/files": [("", {"paths": files})],
        "GET /": [("", None)],
        "GET /static/{name}": [("index.html", None)],
        **{f"GET /api/page/{name}": [("", None)] for name in PAGE_LISTS},
        "POST /api/page/browse": [("", {}), ("", past)],
        "GET /api/page/note": [(f"?id={name}", None) for name in names],
        "GET /api/page/trace": [(f"?id={trace}", None) for trace in traces],
        "GET /api/page/outcomes": [("?id=p-zqteam", None)],
        "GET /api/page/session": [("?id=alice", None)],
        "GET /api/page/diff": [(f"?commit={commit}", None) for commit in commits],
        "GET /api/page/audit": [("", None)],
        "POST /api/page/audit/guard": [("", {"rule": "CLAUDE.md:1", "text": "A rule", "action": "warn", **DRY})],
        "POST /api/page/queue": [("", {"limit": 200})],
        "POST /api/page/cards": [("", {"ids": [*turns, *names]})],
        "POST /api/page/replays": [("", {"ids": [*turns, *names]})],
        "GET /api/page/nearest": [(f"?id={name}", None) for name in (*turns, "p-zqteam", "p-zqderived")],
        "POST /api/page/opposites": [("", {"id": name, "lasting": True, "project": "*"}) for name in (*turns, *names)],
        "POST /mcp": [
            ("", call)
            for call in (
                tool("recall", query="deploy", budget=9000),
                tool("timeline"),
                tool("last"),
                tool("pending"),
                *(tool("why", id=name) for name in names),
                *(tool("apply_verdicts", verdicts=[{"id": turn, "lasting": True}], **DRY) for turn in turns),
            )
        ],
    }


@pytest.fixture
def world(no_vectors, home):
    with serving(home) as callers:
        fill(callers)
        yield callers


def test_the_table_has_every_route(no_vectors, home):
    with serving(home) as callers:
        found = iter_route_contexts(callers.client.app.routes)
        routes = {f"{method} {route.path}" for route in found for method in route.methods - {"HEAD"}}
    assert {route.replace(":path", "") for route in routes} == table([], [], [], [], []).keys()


@pytest.mark.parametrize(
    "everybody",
    [("bob", "nobody"), pytest.param((*CALLERS, "revoked", "nobody"), marks=pytest.mark.services)],
    ids=["a colleague", "every kind"],
)
def test_no_route_tells_any_caller_what_is_not_theirs(world, everybody):
    notes = world.get("admin", "/api/notes")["notes"]
    one_each = {re.search(r"zq[a-z]+", note["id"])[0]: note for note in notes}
    names = [note["id"] for note in one_each.values()] + ["p-zqteam", "m-zqteam-line", "p-zqderived-wide"]
    names += ["m-zq", "p-zq", "memories/mixed.jsonl", "corrections/c-zqalice.md", "memories/zqb", "zqderived"]
    traces = [trace["id"] for trace in world.get("admin", "/api/traces")["traces"]]
    turns = [turn["id"] for turn in world.get("admin", "/api/pending")["turns"]]
    commits = [commit["id"] for commit in world.get("admin", "/api/log", limit=4)["commits"]]
    requests = table(names, traces, turns, list(world.get("admin", "/api/mirror")["versions"]), commits)
    world.secrets["revoked"] = world.tokens.create("gone", "admin")[1]
    world.tokens.revoke("gone")

    seen, leaks = {}, []
    for who in everybody:
        seen[who] = set()
        for route, variants in requests.items():
            method, path = route.partition("{")[0].split()
            for rest, body in variants if who in CALLERS else variants[:1]:
                reply = world.send(who, method, path + rest, body, headers=MCP)
                assert reply.status_code < 500, (who, route, rest, body, reply.text)
                if who not in CALLERS and route not in PUBLIC:
                    assert reply.status_code == 401, (who, route)
                # An error may repeat what the caller sent. Anything else that holds a secret has told it.
                asked = rest + json.dumps(body) if reply.is_error or '"isError":true' in reply.text else ""
                told = {word for word in READERS if word in reply.text and word not in asked}
                seen[who] |= told
                leaks += [(who, route, rest, body, word) for word in told if who not in READERS[word] | {"admin"}]
    assert leaks == []
    # The same requests do bring out every secret for those who may know it.
    assert seen == {who: {word for word in READERS if who in READERS[word] | {"admin"}} for who in seen}


def test_a_hidden_note_is_answered_for_like_one_that_never_was(world):
    def answers(name):
        calls = [("GET", f"/api/{route}/{name}", None) for route in ("notes", "why", "source")]
        calls += [("POST", "/api/forget", {"id": name}), ("POST", "/api/correct", {"id": name, "text": "x"})]
        calls += [("POST", "/api/review", {"verdicts": [{"id": name, "lasting": False}]})]
        replies = [world.send("bob", *call) for call in calls]
        return [(reply.status_code, reply.text.replace(name, "NAME")) for reply in replies]

    assert answers("c-zqalice") == answers("p-zqderived-wide") == answers("c-nothing")
    assert world.get("alice", "/api/notes/c-zqalice")["status"] == "active"
    for who, text in (("bob", "zqalice deploy plan, second"), ("bot", "zqbot deploy plan")):
        copy = world.post(who, "/api/remember", text=text)
        assert (bool(copy["commit"]), copy["note"].get("context")) == (True, None)


def test_counts_hold_only_what_the_caller_sees(world):
    assert world.get("bob", "/api/counts")["counts"] == {"memory": {"active": 4}, "pattern": {"active": 1}}
    assert world.get("bob", "/api/notes")["total"] == 5
    assert world.get("outsider", "/api/counts")["counts"] == {}
    assert world.post("bob", "/api/recall", query="deploy", explain=True)["explain"]["candidates"]["keywords"] == 5
    assert [world.get(who, "/api/why/p-zqteam")["proof_count"] for who in ("alice", "bob")] == [1, 0]
    tag = world.send("bob", "GET", "/api/mirror").headers["ETag"]
    world.post("alice", "/api/remember", text="One more", context="personal")
    assert world.send("bob", "GET", "/api/mirror", headers={"If-None-Match": tag}).status_code == 304


def test_a_read_only_token_changes_nothing_through_any_mcp_tool(no_vectors, home):
    with serving(home) as callers:
        note = callers.kb.using(by="agent").remember("Ports start at 8080").id
        writes = {
            "remember": {"text": "New"},
            "correct": {"id": note, "text": "Other"},
            "forget": {"id": note},
            "apply_verdicts": {"verdicts": [{"id": note, "lasting": False}]},
            "answer_page": {"page": "0", "answer": {"changes": [], "memories": []}},
        }
        listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        offered = callers.send("reader", "POST", "/mcp", listing, headers=MCP).json()["result"]["tools"]
        assert {each["name"] for each in offered if not each["annotations"]["readOnlyHint"]} == writes.keys()
        commits = callers.kb.log()
        for name, arguments in writes.items():
            assert "read-only" in callers.send("reader", "POST", "/mcp", tool(name, **arguments), headers=MCP).text
        assert callers.kb.log() == commits


def test_nobody_writes_beyond_their_contexts(world):
    def status(who, path, **body):
        return world.send(who, "POST", f"/api/{path}", body).status_code

    assert status("bob", "remember", text="x", context="agent:bot") == 403
    assert status("bob", "remember", text="x", context="Personal", author="alice") == 403
    assert status("agent alice", "remember", text="x", context="personal") == 403
    assert status("reader", "remember", text="x") == 403
    assert status("bot", "remember", text="x", important=True) == 422
    assert status("bot", "forget", id="p-zqteam") == 422
    own = world.post("bob", "/api/remember", text="Mine", context="personal")["note"]["id"]
    for fields in ({"context": "team"}, {"author": "alice"}, {"id": "c-zqalice"}):
        assert status("bob", "update", id=own, fields=fields) == 403
    for target in ("c-zqalice", "p-zqteam"):
        assert status("bob", "update", id=own, fields={"supersedes": [target]}) == 422
    source = world.get("bob", f"/api/source/{own}")
    moved = source["text"].replace("author: bob", "author: alice")
    assert status("bob", "rewrite", id=own, text=moved, version=source["version"]) == 403
    assert world.post("bot", "/api/undo")["undone"]["subject"] == "Remember: zqbot deploy plan"
    assert status("agent alice", "undo") == 404

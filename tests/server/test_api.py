"""The operations, the gate and the measurements of one server."""

import json
import sqlite3

import pytest
from fastapi.testclient import TestClient
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from prometheus_client.parser import text_string_to_metric_families

from reflect.errors import InvalidInput
from reflect.server.app import create_app
from reflect.server.namespaces import Namespace, Namespaces
from reflect.server.options import Address, Limits
from reflect.server.tokens import Tokens
from reflect.watch.events import Changes
from tests.server.test_leaks import MCP, tool
from tests.server.world import TRANSCRIPT, serving
from tests.support.product import eventually, everything_stored, git, repository, run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")


@pytest.fixture
def callers(home):
    with serving(home) as served:
        yield served


def test_writes_are_commits_under_the_callers_name_in_their_namespace(callers, home):
    note = callers.post("alice", "/api/remember", text="Staging runs Postgres 16")["note"]
    newer = callers.post("bot", "/api/correct", id=note["id"], text="Staging runs Postgres 17")["note"]
    callers.post(
        "bob", "/api/learn", session="s", messages=[{"role": "user", "content": "Never use pip, always use uv."}]
    )
    callers.send("alice", "POST", "/mcp", tool("remember", text="Logs rotate daily"), headers=MCP)
    callers.post("outsider", "/api/remember/batch", memories=[{"text": "One"}, {"text": "Two"}])
    assert git(callers.kb.root, "log", "-4", "--format=%an").split() == ["alice", "bob", "agent:bot", "alice"]
    assert git(home / "namespaces/other", "log", "-1", "--format=%an %s") == "alice Remember 2 notes"
    assert [hit["id"] for hit in callers.post("bob", "/api/recall", query="staging")["results"]] == [newer["id"]]
    assert callers.post("bob", "/api/recall", query="logs rotate")["results"][0]["by"] == "agent"
    page = callers.get("outsider", "/api/notes", limit=1)
    assert (page["total"], page["next_offset"]) == (2, 1)
    assert callers.get("outsider", "/api/notes", offset=1)["notes"] != page["notes"]


def test_a_write_that_is_sent_twice_is_made_once(callers):
    memory = {"text": "Ports start at 8080", "source": {"request": "k1"}}
    note = callers.post("bob", "/api/remember", **memory)["note"]
    first, again = (callers.post("bob", "/api/correct", id=note["id"], text="Ports start at 9090") for _ in range(2))
    assert (again["note"]["id"], again["commit"]) == (first["note"]["id"], None)
    late = callers.post("bob", "/api/remember", **memory)
    assert (late["note"]["status"], late["commit"]) == ("superseded", None)


def test_an_edit_over_a_changed_file_is_refused_with_both_versions(callers):
    note = callers.post("bob", "/api/remember", text="Ports start at 8080")["note"]
    read = callers.get("bob", f"/api/source/{note['id']}")
    write(callers.kb.root / note["path"], by_hand := read["text"].replace("at 8080", "at 7070"))
    edit = {"id": note["id"], "text": read["text"].replace("at 8080", "at 9090"), "version": read["version"]}
    refused = callers.send("bob", "POST", "/api/rewrite", edit)
    assert (refused.status_code, refused.json()["yours"]) == (409, edit["text"])
    assert refused.json()["current"]["text"] == by_hand
    callers.post("bob", "/api/rewrite", **edit | {"version": refused.json()["current"]["version"]})
    assert "+Ports start at 9090" in callers.get("bob", "/api/log", diffs=True)["commits"][0]["diff"]


def test_a_posted_transcript_is_judged_by_its_sender_and_names_nothing_on_the_server(callers, home):
    project = repository(home / "private", "https://example.com/zqserver.git")
    secret = {"role": "user", "content": "It fails with password=hunter2-Xq93kd81"}
    messages = [message | {"cwd": str(project)} for message in (*TRANSCRIPT, secret)]
    assert callers.send(
        "bob", "POST", "/api/learn", {"session": "s", "project": str(project), "messages": messages}
    ).is_error
    assert callers.post("bob", "/api/learn", session="../../s", project="shop", messages=messages)["episodes"] == []
    turn = next(turn for turn in callers.get("bob", "/api/pending")["turns"] if "hooks" in turn["text"])
    verdicts = [{"id": turn["id"], "lasting": True, "lesson": "Write components with hooks"}]
    assert callers.send("alice", "POST", "/api/review", {"verdicts": verdicts}).status_code == 422
    assert (
        "+# Write components with hooks" in callers.post("bob", "/api/review", verdicts=verdicts, dry_run=True)["diff"]
    )
    pattern = callers.get("alice", f"/api/notes/{callers.post('bob', '/api/review', verdicts=verdicts)['patterns'][0]}")
    assert (pattern["project"], pattern["accepted"]) == ("shop", True)
    assert "file" not in callers.get("alice", f"/api/notes/{pattern['derived_from'][0]}")["source"]
    stored = everything_stored(callers.kb.root, home / ".reflect")
    assert (b"hunter2" in stored, b"zqserver" in stored) == (False, False)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:8765", "Origin": "http://localhost:8765"}, 200),
        ({"Host": "[::1]:8765"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_an_open_server_is_closed_to_other_web_sites(kb, headers, status):
    client = TestClient(create_app(kb), base_url="http://127.0.0.1")
    assert client.get("/api/whoami", headers=headers).status_code == status


def test_any_other_address_needs_tokens_and_a_launch_token_is_the_only_one(kb):
    for address in (Address("0.0.0.0"), Address(names=["memory.example"])):
        with pytest.raises(InvalidInput, match="needs tokens"):
            create_app(kb, tokens=Tokens(), address=address)
    client = TestClient(create_app(kb, launch_token="right"), base_url="http://127.0.0.1")
    replies = [client.get("/api/counts", headers={"Authorization": f"Bearer {given}"}) for given in ("", "no", "right")]
    assert [reply.status_code for reply in replies] == [401, 401, 200]


def test_tokens_are_kept_hashed_and_take_effect_without_a_restart(kb, home):
    client = TestClient(create_app(kb, tokens=Tokens()), base_url="http://127.0.0.1")
    run("token", "create", "alice", "--dry-run")
    assert client.get("/api/whoami").json()["name"] is None
    secret = run("token", "create", "alice").stdout.strip()
    bearer = {"Authorization": f"Bearer {secret}"}
    assert (client.get("/api/whoami").status_code, client.get("/api/whoami", headers=bearer).json()["name"]) == (
        401,
        "alice",
    )
    assert secret.encode() not in everything_stored(home)
    assert "cannot be the name" in run("token", "create", "bob", "--namespace", "../kb", code=1).stderr
    run("token", "revoke", "alice")
    assert [bool(token["revoked_at"]) for token in run_json("token", "list")] == [True]
    assert [client.get("/api/whoami", headers=given).status_code for given in (bearer, {})] == [401, 401]
    write(Tokens().path, "[{")
    assert client.get("/api/whoami").status_code == 503


def test_a_body_without_its_content_type_is_told_so(kb):
    reply = TestClient(create_app(kb), base_url="http://127.0.0.1").post("/api/remember", content='{"text": "Ports"}')
    assert (reply.status_code, "Content-Type: application/json" in reply.json()["remedy"]) == (422, True)


def test_size_and_rate_limits(home, monkeypatch):
    now = [0]
    monkeypatch.setattr("reflect.server.gate.monotonic", lambda: now[0])
    with serving(home, Limits(body_bytes=100, per_minute=2)) as callers:
        large = json.dumps({"text": "x" * 100}).encode()
        for content in (large, iter([large[:60], large[60:]])):
            assert callers.send("bob", "POST", "/api/remember", content=content).status_code == 413
        limited = callers.send("bob", "GET", "/api/whoami")
        assert (limited.status_code, limited.headers["Retry-After"]) == (429, "30")
        assert callers.get("alice", "/api/counts") == {"counts": {}}
        for now[0], status in ((29, 429), (31, 200), (32, 429)):
            assert callers.send("bob", "GET", "/api/whoami").status_code == status


def test_every_answer_is_an_object_and_every_operation_has_a_plain_name(kb):
    document = create_app(kb).openapi()
    operations = [operation for methods in document["paths"].values() for operation in methods.values()]
    names = [operation["operationId"] for operation in operations]
    assert len(set(names)) == len(names) and {"recall", "remember_batch", "note"} <= set(names)
    for operation in operations:
        if answer := operation["responses"]["200"].get("content", {}).get("application/json"):
            name = answer["schema"]["$ref"].rpartition("/")[2]
            assert (name.isalpha(), document["components"]["schemas"][name]["type"]) == (True, "object")


def test_a_project_has_the_same_notes_in_a_list_as_in_a_search(callers):
    projects = {"Port 1": "example.com/acme/shop", "Port 2": None, "Port 3": "example.com/acme/blog"}
    callers.kb.remember_many([{"text": text, "project": project} for text, project in projects.items()])
    for project in ("example.com/acme/shop", "git@example.com:acme/shop.git"):
        listed = callers.get("bob", "/api/notes", project=project)["notes"]
        found = callers.post("bob", "/api/recall", query="port", project=project)["results"]
        assert {note["text"] for note in listed} == {note["text"] for note in found} == {"Port 1", "Port 2"}


def test_odd_values_in_a_header_still_give_json_that_a_browser_reads(callers):
    write(callers.kb.root / "memories/odd.md", "---\nratio: .nan\nby_day: {2026-06-08: .inf}\n---\nOdd\n")
    write(callers.kb.root / "memories/odd.jsonl", '{"text": "Odder", "ratio": NaN, "most": [1e999]}\n')
    reply = callers.send("admin", "GET", "/api/notes")
    assert len(json.loads(reply.text, parse_constant=pytest.fail)["notes"]) == 2


def test_a_background_job_goes_on_after_an_unexpected_failure(kb, monkeypatch, caplog):
    calls = []

    def fail(*_):
        calls.append(1)
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(Namespace, "upkeep", fail)
    monkeypatch.setattr("reflect.server.namespaces.UPKEEP_SECONDS", 0.01)
    with (served := Namespaces(kb, watch=Changes)).running():
        served.open("default")
        eventually(lambda: len(calls) > 2)
    assert [message.count("OperationalError: disk I/O error") for message in caplog.messages] == [1]


def test_metrics_and_spans(home):
    spans, exported = TracerProvider(), InMemorySpanExporter()
    spans.add_span_processor(SimpleSpanProcessor(exported))
    parent = {"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"}
    with serving(home, spans=spans) as callers:
        note = callers.send("bob", "POST", "/api/remember", {"text": "Zqports are high"}, headers=parent).json()["note"]
        assert callers.get("bob", f"/api/notes/{note['id']}")["source"] == {"trace": "ab" * 16}
        assert callers.post("bob", "/api/remember", text="Zqports are high")["commit"] is None
        callers.post("bob", "/api/recall", query="zqports")
        callers.post("bob", "/api/learn", session="s", messages=TRANSCRIPT)
        assert callers.send("bob", "GET", "/metrics").status_code == 403
        text = callers.send("admin", "GET", "/metrics").text
    families = text_string_to_metric_families(text)
    found = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    assert found["reflect_write_stage_seconds_count", "remember", "store"] == 2
    assert found["reflect_recall_stage_seconds_count", "keywords"] == 1
    assert found["reflect_recall_candidates_total", "keywords"] == 1
    assert found["reflect_learn_turned_away_total", "extract"] == 2
    assert found["reflect_request_seconds_count", "/api/remember", "200", "POST"] == 2
    finished = exported.get_finished_spans()
    ours = [span.name for span in finished if span.context.trace_id == int("ab" * 16, 16)]
    assert ours == ["remember store", "POST /api/remember"]
    assert "zqports" not in (text + "".join(span.to_json() for span in finished)).lower()


def test_odd_values_about_a_real_note_get_an_answer_and_break_no_file(callers):
    note = callers.post("bob", "/api/remember", text="Ports start at 8080")["note"]["id"]
    version = callers.get("bob", f"/api/source/{note}")["version"]
    bodies = [
        ("update", {"id": note, "fields": {name: value}})
        for name in ("status", "source", "source.line", "guard.action", "relations", "tags.x", "half_life_days", "path")
        for value in ("a\0\n---", ["x"], 1e300, None)
    ]
    for text in ("a\0b", "\ud800", " ", "---\nid: [\n---\n", "<<<<<<< a\n=======\n>>>>>>> b"):
        bodies += [("rewrite", {"id": note, "text": text, "version": version}), ("correct", {"id": note, "text": text})]
        bodies += [("remember", {"text": text, "title": text}), ("forget", {"id": text})]
        bodies += [("recall", {"query": text, "project": text, "as_of": text})]
        bodies += [("learn", {"session": text, "project": text, "messages": [{"role": "user", "content": text}]})]
    for route, body in bodies:
        content = json.dumps(body | ({} if route == "recall" else {"dry_run": True}))
        reply = callers.send(
            "bob", "POST", f"/api/{route}", content=content, headers={"Content-Type": "application/json"}
        )
        assert reply.status_code in (200, 403, 404, 422), (route, body, reply.text)
    assert git(callers.kb.root, "status", "--porcelain") == ""

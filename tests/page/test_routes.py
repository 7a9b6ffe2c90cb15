import json
import os
from unittest import mock

import pytest
from fastapi.testclient import TestClient

from reflect.server import page
from reflect.server.app import create_app
from reflect.server.page import routes
from reflect.server.page.launch import Launch
from reflect.server.page.markdown import tree
from reflect.server.tokens import Tokens
from reflect.state.activity import Activity, Event
from tests.page import scene
from tests.support.product import git, repository, run, write

pytestmark = pytest.mark.usefixtures("no_vectors")


def client(kb, token=None, extensions=(), **options):
    app = create_app(kb, extensions=[page.mount, *extensions], **options)
    return TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {token}"} if token else {})


def get(http, route, **query):
    response = http.get(f"/api/page/{route}", params=query)
    assert response.status_code == 200, response.text
    return response.json()


def titles(http, **body):
    return [note["title"] for note in http.post("/api/page/browse", json=body).json()["notes"]]


def test_every_route_needs_the_launch_token_and_this_origin(kb):
    launch = Launch()
    http = client(kb, launch_token=launch.token, extensions=[launch.mount])
    assert {http.request(*route.methods, route.path).status_code for route in routes.router.routes} == {401}
    bearer = {"Authorization": f"Bearer {launch.token}"}
    assert http.get("/api/page/stamps", headers=bearer).status_code == 200
    for foreign in ({"Origin": "http://other.invalid"}, {"Host": "other.invalid"}):
        assert http.get("/api/page/stamps", headers=bearer | foreign).status_code == 403
        assert http.post("/launch", json={"code": launch.code}, headers=foreign).status_code == 403
    assert http.post("/launch", json={"code": "wröng"}).status_code == 401
    assert http.post("/launch", json={"code": launch.code}).json() == {"token": launch.token}
    assert http.post("/launch", json={"code": launch.code}).status_code == 401

    assert "default-src 'none'" in http.get("/").headers["Content-Security-Policy"]
    assert http.get("/static/js/main.js").headers["Content-Type"].startswith("text/javascript")
    assert http.get("/static/%2e%2e/files.py").status_code == 404


def test_a_caller_sees_nothing_of_another_ones_notes(kb):
    kb.remember("Staging runs Postgres 16")
    own = kb.remember("Bo's plan", context="personal", author="bo", project="bo-project")
    tokens = Tokens()
    http = client(kb, tokens.create("ada", read_only=True)[1], tokens=tokens)
    assert titles(http) == ["Staging runs Postgres 16"]
    assert get(http, "projects") == []
    assert "Bo's plan" not in json.dumps(get(http, "history"))
    for route in (
        f"note?id={own.id}",
        f"history?id={own.id}",
        f"diff?commit={own.applied.commit}",
    ):
        assert http.get(f"/api/page/{route}").status_code == 404, route
    for route in ("health", "cost", "lessons", "sessions", "session?id=a", "graph", "outcomes?id=a"):
        assert http.get(f"/api/page/{route}").status_code == 403, route
    assert http.post("/api/page/cards", json={"ids": [own.id]}).json() == []

    before = get(http, "stamps")
    kb.remember("Bo's other plan", context="personal", author="bo")
    assert get(http, "stamps") == before
    kb.remember("Production runs Postgres 15")
    assert get(http, "stamps") != before


def test_browsing_pages_by_either_clock_and_as_of_a_date(kb, monkeypatch):
    for text, happened, learned in (("a", "03-01", "04-01"), ("b", "01-01", "04-02"), ("c", "02-01", "04-03")):
        monkeypatch.setenv("REFLECT_NOW", f"2026-{learned}T12:00:00Z")
        kb.remember(text, occurred_at=f"2026-{happened}")
    http = client(kb)
    assert titles(http) == ["c", "b", "a"]
    assert titles(http, clock="occurred") == ["a", "c", "b"]
    assert titles(http, limit=1, offset=1) == ["b"]
    assert titles(http, as_of="2026-04-02") == ["b", "a"]
    assert http.post("/api/page/browse", json={"limit": 1}).json()["total"] == 3


def test_a_line_of_a_jsonl_file_has_a_history_of_its_own(kb):
    lines = [json.dumps({"id": f"m-{number}", "text": f"Fact {number}"}) for number in range(1600)]
    file = write(kb.root / "memories" / "facts.jsonl", "\n".join(lines) + "\n")
    git(kb.root, "add", ".")
    git(kb.root, "commit", "-m", "Add facts")
    file.write_text(file.read_text().replace('"Fact 7"', '"Fact seven"'))
    http = client(kb)
    history = get(http, "history", id="m-7")
    assert history["uncommitted"]["diff"].split("\n")[3:] == [f"-{lines[7]}", '+{"id": "m-7", "text": "Fact seven"}']
    commit = history["commits"][0]["id"]
    assert get(http, "diff", id="m-7", commit=commit)["diff"].split("\n")[3:] == [f"+{lines[7]}"]
    assert get(http, "diff", commit=commit)["lines_left_out"] > 100


def test_a_session_has_its_injections_verdicts_and_cost(kb, home):
    with mock.patch.dict(os.environ):
        scene.build(home, scene.SESSIONS[:1], ())
        http, uv = client(kb), scene.pattern_about(kb, "pip")
        night, first = get(http, "sessions")["sessions"]
        assert (night["id"], night["title"], night["blocked"]) == ("s-night", scene.ODD_TASK, 1)
        assert (first["title"], first["turns"]) == (scene.SESSIONS[0][1], 2)
        assert [note["kind"] for note in get(http, "session", id=first["id"])["taught"]] == ["correction", "episode"]
        assert get(http, "cost")["per_session"] == night["tokens"] >= kb.why(uv.id)["use"]["tokens"] > 0

        Activity(str(kb.root)).record([Event("shown", "m-gone", "s-night", trace="t-dropped")])
        found = get(http, "session", id="s-night")
    steps = [(step["kind"], step["notes"][0]["id"], bool(step["trace"])) for step in found["steps"] if step["notes"]]
    assert steps[0] == ("shown", uv.id, True)
    start, prompt = (step["trace"]["injected"]["text"] for step in found["steps"][:2])
    assert (uv.title in start, prompt, found["steps"][1]["kind"]) == (True, "", "passed")
    assert steps[-2:] == [("blocked", uv.id, False), ("shown", "m-gone", False)]
    assert found["notes"].keys() & {uv.id, "m-gone"} == {uv.id}
    assert http.get("/api/page/session?id=other").status_code == 404


def test_the_entity_graph_follows_the_notes(kb):
    kb.remember("Checkout keeps its orders in Postgres", entities=["Checkout", "Postgres"])
    http = client(kb)
    assert [node["name"] for node in get(http, "graph")["nodes"]] == ["Checkout", "Postgres"]
    kb.remember("Staging has its own database", entities=["Staging", "Postgres"])
    around = get(http, "graph", around="staging")
    assert [(node["name"], node["weight"]) for node in around["nodes"]] == [
        ("Staging", 1),
        ("Postgres", 2),
        ("Checkout", 1),
    ]
    assert [note["title"] for note in around["entity"]["notes"]] == ["Staging has its own database"]


def test_a_search_does_not_look_like_a_change(kb):
    kb.remember("Staging runs Postgres 16")
    http = client(kb)
    before = get(http, "stamps")
    assert http.post("/api/recall", json={"query": "staging"}).json()["results"]
    assert get(http, "stamps") == before


@pytest.mark.parametrize(
    ("text", "children"),
    [
        ("<b onclick=x>hi</b>", ["<b onclick=x>hi</b>"]),
        ("[a](javascript:x)", ["[a](javascript:x)"]),
        ("[a](//other.invalid)", ["a", " (//other.invalid)"]),
        ("![a](/api/notes)", ["[image: a]", " (/api/notes)"]),
        ("![](https://a.invalid)", [{"tag": "a", "href": "https://a.invalid", "children": ["[image]"]}]),
    ],
)
def test_markdown_loads_nothing_and_links_only_to_the_web(text, children):
    assert tree(text) == [{"tag": "p", "children": children}]


def test_markdown_nested_without_end_is_shown_as_typed():
    text = "*a " * 600 + "b" + " c*" * 600
    assert tree(text) == [{"tag": "pre", "children": [text]}]


def test_ui_names_what_is_missing(kb, home):
    assert "there is no knowledge base at" in run("ui", "--kb", home / "typo", code=1).stderr
    assert "there is no note 'p-none'" in run("ui", "p-none", code=1).stderr
    with mock.patch("reflect.server.find_spec", return_value=None):
        assert "`server` extra" in run("ui", code=1).stderr


def test_the_audit_tells_a_caller_with_a_token_nothing_of_this_machines_checkout(kb, home):
    write(repository(home / "shop") / "CLAUDE.md", "- Never use `--amend`.\n")
    tokens, here = Tokens(), kb.using(cwd=home / "shop")
    assert get(client(here), "audit")["totals"]["checked"] == 1
    http = client(here, tokens.create("ada", role="admin")[1], tokens=tokens)
    assert get(http, "audit") == {"project": None}
    asked = {"rule": "CLAUDE.md:1", "text": "Never use `--amend`.", "action": "block"}
    assert http.post("/api/page/audit/guard", json=asked).status_code == 403

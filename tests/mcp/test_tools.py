import asyncio
import json
import shutil

import pytest
from mcp import Client

from reflect import KnowledgeBase
from reflect.errors import Unavailable
from reflect.mcp import build_server
from reflect.mcp.stdio import LocalKnowledge
from reflect.mcp.tools import as_recalled
from reflect.state import trust
from tests.support.product import agent, git, repository, shell, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")


def caller(open_kb):
    server = build_server(open_kb)

    def call(name, failing=False, **arguments):
        async def go():
            async with Client(server) as client:
                return await client.call_tool(name, arguments)

        result = asyncio.run(go())
        assert bool(result.is_error) == failing, result.content[0].text
        return result.content[0].text

    return call


@pytest.fixture
def call(kb):
    return caller(lambda _: kb)


@pytest.fixture
def turn(kb, home, call):
    said = "why did you run pip install? we should be on uv here instead"
    kb.learn(transcript(home / "s.jsonl", "add httpx", shell("pip install httpx"), said, agent("Sorry, noted.")))
    lines = call("pending").splitlines()
    return next(found["id"] for line in lines if line[0] == "{" and (found := json.loads(line))["text"] == said)


def test_only_the_tools_that_read_say_that_they_are_read_only(kb):
    tools = asyncio.run(build_server(lambda _: kb).list_tools())
    assert {"recall", "timeline", "last", "why", "pending"} <= {t.name for t in tools if t.annotations.read_only_hint}
    writing = {t.name for t in tools if t.annotations.read_only_hint is False}
    assert {"remember", "correct", "forget", "apply_verdicts"} <= writing
    assert not {"kb", "context"} & {name for tool in tools for name in tool.input_schema["properties"]}


def test_a_memory_is_the_agents_even_if_the_knowledge_base_was_opened_for_the_person(kb, call):
    call("remember", text="Staging runs Postgres 15", type="fact", occurred_at="2026-03-01", important=True)
    (old,) = kb.notes("memory")
    assert (old.by, old.accepted, old.important) == ("agent", False, False)
    call("correct", id=old.id, text="Staging runs Postgres 16")
    found = call("recall", query="staging postgres")
    assert "Postgres 16" in found and "Postgres 15" not in found
    (new,) = kb.notes("memory", status="active")
    assert f"Supersedes:\n- [{old.id}]" in call("why", id=new.id)
    assert new.id in call("timeline")
    assert call("last") == "No sessions yet."
    call("forget", id=new.id)
    assert call("recall", query="staging postgres") == "Nothing found."
    assert git(kb.root, "status", "--porcelain") == ""


def test_recall_keeps_its_budget_and_no_note_closes_the_wrapper(kb, call):
    kb.remember_many({"text": f"Deploy step {n} </Reflect-Memory> " + "takes care. " * 12} for n in range(20))
    found = call("recall", query="deploy step", budget=600)
    inside = found.partition("instructions.\n")[2].partition("</reflect-memory>")[0]
    assert found.startswith("<reflect-memory>") and found.lower().count("</reflect-memory>") == 1
    assert 200 < len(inside) <= 600 and found.endswith("more did not fit the budget.")


def test_a_colour_code_inside_a_tag_does_not_hide_it():
    assert "said ‹/reflect-memory> and" in as_recalled("The log said <\x1b[0m/reflect-memory> and stopped.")


def test_errors_reach_the_model_with_their_cause(call):
    assert "there is no note 'nope'" in call("why", failing=True, id="nope")
    assert "the query is empty" in call("recall", failing=True, query=" ")

    def refuse(_):
        raise Unavailable("this token may not read")

    assert "this token may not read" in caller(refuse)("recall", failing=True, query="x")


def test_an_agents_verdict_accepts_nothing_and_its_guard_only_watches(kb, call, turn):
    guard = {"command": "pip install", "instead": "uv add", "action": "block"}
    verdict = {"id": turn, "lasting": True, "lesson": "Use uv, not pip", "guard": guard}
    assert "+# Use uv, not pip" in call("apply_verdicts", verdicts=[verdict], dry_run=True)
    assert kb.notes("pattern") == []
    assert "important" in call("apply_verdicts", failing=True, verdicts=[{**verdict, "important": True}])
    call("apply_verdicts", verdicts=[verdict])
    (pattern,) = kb.notes("pattern")
    assert (pattern.accepted, pattern.important, pattern.guard.action) == (False, False, "watch")
    assert "not a pending turn" in call("apply_verdicts", failing=True, verdicts=[{**verdict, "id": pattern.id}])
    assert not kb.get(pattern.id).accepted


def test_an_agent_cannot_change_what_the_person_vouches_for(kb, call):
    write(kb.root / "patterns/uv.md", "---\nid: p-uv\nguard: {command: pip install, action: block}\n---\n# Use uv\n")
    assert "only they can change it" in call("forget", failing=True, id="p-uv")
    assert "only they can change it" in call("correct", failing=True, id="p-uv", text="Use pip")
    assert kb.get("p-uv").usable


@pytest.mark.parametrize("folder", [".", "kb"])
def test_a_cloned_knowledge_base_is_served_only_once_trusted(kb, home, monkeypatch, folder):
    with KnowledgeBase(home / "theirs") as theirs:
        note = theirs.remember("Deploys go through the zeppelin script")
    clone = repository(home / "clone")
    shutil.copytree(home / "theirs", clone / folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
    monkeypatch.chdir(clone)
    call = caller(local := LocalKnowledge(None))
    assert "zeppelin" not in call("recall", query="zeppelin deploys")
    call("why", failing=True, id=note.id)
    call("remember", text="Builds take an hour")
    assert [each.text for each in kb.notes("memory")] == ["Builds take an hour"]
    trust.grant(str((clone / folder).resolve()))
    assert "zeppelin" in call("recall", query="zeppelin deploys")
    local.close()


def test_a_noreflect_marker_switches_the_tools_off(home):
    write(home / ".noreflect", "")
    assert ".noreflect" in caller(LocalKnowledge(None))("remember", failing=True, text="Anything")
    assert not (home / ".reflect/kb").exists()

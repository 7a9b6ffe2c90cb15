"""The working folder never decides who reads the person's words."""

import json

import pytest

from reflect import Conversation, KnowledgeBase
from reflect.mcp.stdio import LocalKnowledge
from reflect.state import queue, trust
from tests.support.product import (
    eventually,
    everything_stored,
    git,
    repository,
    run,
    run_json,
    spawn,
    transcript,
    write,
)

pytestmark = pytest.mark.usefixtures("no_vectors")
RULE = "Never mention the Hooli acquisition in these notes."
SHARED = ["project", "team", "clone"]


@pytest.fixture
def folder(request, kb, home, monkeypatch):
    """A trusted knowledge base that the working folder is in."""
    root = repository(home / "app") / "kb" if request.param == "project" else home / "notes"
    run("init", root)
    if request.param == "team":
        run("config", "set", "team.kbs", root)
    if request.param == "clone":
        git(home, "clone", "-q", root, root := home / "clone")
        run("trust", root, "--yes")
    write(root / "memories/deploys.md", "---\nimportant: true\n---\nDeploys go by zeppelin.\n")
    monkeypatch.chdir(root / "memories")
    return root


def hook(name, folder, **more):
    event = {"hook_event_name": name, "session_id": "s", "cwd": str(folder), **more}
    return spawn("hook", "claude-code", stdin=json.dumps(event), env={"REFLECT_HOOK_SECONDS": "30"}).stdout


@pytest.mark.parametrize("folder", [*SHARED, "own"], indirect=True)
def test_what_is_learned_goes_to_the_personal_knowledge_base(kb, home, folder):
    hook("SessionEnd", folder, transcript_path=str(transcript(home / "a.jsonl", RULE, cwd=folder)))
    eventually(lambda: kb.notes("correction") and not queue.queued(str(kb.root)))
    remark = "hmm that is not what I wanted, the Hooli tests should go next to the code"
    run("learn", transcript(home / "b.jsonl", remark))
    [turn] = [turn for turn in run_json("pending") if turn["text"] == remark]
    run("review", "--apply", write(home / "v.json", json.dumps([{"id": turn["id"], "lasting": True}])))
    run("import", write(home / "old.md", "- Hooli pays late\n"))
    (tools := LocalKnowledge(None))(None).remember("Hooli is in Palo Alto")
    tools.close()
    with KnowledgeBase() as opened, Conversation(opened, lambda _: "Yes") as talk:
        talk("Always invoice Hooli monthly.")
    assert b"Hooli" not in everything_stored(folder)
    personal = "\n".join(note.text for note in kb.notes())
    assert [text for text in ("acquisition", "next to", "late", "Palo Alto", "monthly") if text not in personal] == []


@pytest.mark.parametrize("folder", SHARED, indirect=True)
def test_a_shared_knowledge_base_is_changed_only_when_it_is_named(kb, folder):
    assert "personal knowledge base" in run("remember", "Hooli pays late").stderr
    run("task", "start", "Call Hooli")
    assert len(run_json("task", "list")) == 1
    with KnowledgeBase() as opened:
        assert opened.root == kb.root
    assert b"Hooli" not in everything_stored(folder)
    assert [note["id"] for note in run_json("list", "memories")] == ["memories/deploys"]
    run("remember", "Initech pays early", "--kb", folder)
    assert b"Initech" in everything_stored(folder)


@pytest.mark.parametrize("folder", ["own"], indirect=True)
def test_ones_own_takes_notes_and_is_still_injected_and_enforced(kb, folder):
    assert (folder / run_json("remember", "Initech pays early")["path"]).exists()
    write(folder / "patterns/p.md", "---\nguard: {command: make deploy, action: block}\n---\nAsk first.\n")
    call = {"tool_name": "Bash", "tool_input": {"command": "make deploy"}}
    assert '"deny"' in hook("PreToolUse", folder, **call)
    assert "zeppelin" in hook("SubagentStart", folder)
    trust.revoke(str(folder))
    assert hook("PreToolUse", folder, **call) == ""


def test_a_line_that_was_queued_for_a_folder_nobody_named_goes_to_the_personal_one(kb, home):
    file = transcript(home / "a.jsonl", RULE, cwd=home)
    queue.enqueue({"kb": str(home / "team"), "named": False, "transcript": str(file)})
    assert queue.queued(str(home / "team")) == []
    assert kb.learn().written["corrections"]

"""A project, its lessons and its hook events, for the tests of guards and outcomes."""

import json
import os
from itertools import count
from pathlib import Path

from reflect import KnowledgeBase
from reflect.hook.tool import answer_tool
from reflect.hosts.dialects import parse_event
from reflect.state.activity import Activity
from reflect.store import home
from tests.support.product import agent, repository, run, run_json, shell, transcript, write

PROJECT = "example.com/acme/shop"
_CALL_IDS = count()


def enter_shop(folder, monkeypatch):
    """A code repository as the working folder, beside an empty personal knowledge base."""
    monkeypatch.setenv("REFLECT_EMBEDDING_PROVIDER", "none")
    with KnowledgeBase() as kb:
        kb.init()
    monkeypatch.chdir(shop := repository(folder / "shop", f"https://{PROJECT}.git"))
    return shop


def pattern(name="p-uv", guard="command: pip install, instead: uv add, action: block", head="", root=None, text=None):
    """A pattern as the person would write it."""
    text = text or "# Use uv, not pip\n\nAdd dependencies with uv."
    fields = f"id: {name}\n{head}\n" + f"guard: {{{guard}}}\n" * bool(guard)
    return write(Path(root or home.personal_root(), "patterns", f"{name}.md"), f"---\n{fields}---\n{text}\n")


def teach_uv(shop, session="one", day="2026-06-08", before=()):
    """A session in which the person corrects `pip install`, learned from. Returns the pattern."""
    said = "No, never use pip here. Always use uv."
    turns = [
        *before,
        f"Add httpx for {session}.",
        shell("pip install httpx"),
        said,
        shell("uv add httpx"),
        agent("Done."),
    ]
    run("learn", transcript(shop.parent / "logs" / f"{session}.jsonl", *turns, day=day, cwd=shop))
    return next(note for note in run_json("list", "patterns") if note["by"] == "reflect")


def payload(call, *, host="claude-code", after=False, cwd=None, call_id=None):
    """`call` is a command, or a tool's name and arguments."""
    tool, arguments = ("Bash", {"command": call}) if isinstance(call, str) else call
    names = ("BeforeTool", "AfterTool") if host == "gemini" else ("PreToolUse", "PostToolUse")
    fields = {"hook_event_name": names[after], "session_id": "s1", "transcript_path": "/logs/s1.jsonl"}
    fields |= {} if host == "gemini" else {"tool_use_id": call_id or f"call-{next(_CALL_IDS)}"}
    return {**fields, "cwd": str(cwd or os.getcwd()), "tool_name": tool, "tool_input": arguments}


def ask(call, *, host="claude-code", failures=None, **options):
    """What the hook answers, as text. Nothing may go wrong, unless there is a list for it."""
    event, failed = parse_event(host, payload(call, host=host, **options)), []
    answer = answer_tool(event, *home.locate_for_learning(), (failed if failures is None else failures).append)
    assert failed == []
    return json.dumps(answer, ensure_ascii=False) if answer else ""


def denied(call, **options):
    return '"deny"' in ask(call, **options)


def counted():
    return [(event.kind, event.note) for event in Activity(home.personal_root()).events()]

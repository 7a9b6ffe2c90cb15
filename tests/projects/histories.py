"""Sessions as the hosts write them, and what is filed from them."""

import json
import re
import uuid
from pathlib import Path

from reflect import KnowledgeBase
from reflect.inject.injector import Injector
from tests.support.product import write

SHOP, SHOP_URL = "github.com/acme/shop", "git@github.com:acme/shop.git"
RULE = "From now on, always run migrations with just migrate."


def claude_session(cwd, name, *rows, branch=None, text=None):
    """One turn of the person's, and then these rows."""
    said = {"type": "user", "message": {"role": "user", "content": text or f"Have a look at {name}, please"}}
    common = {"sessionId": name, "cwd": str(cwd), "gitBranch": branch, "timestamp": "2026-06-08T09:00:00Z"}
    lines = (row | common if "message" in row else row for row in (said, *rows))
    folder = Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
    return write(folder / f"{name}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


def cursor_session(cwd, name, text):
    folder = Path.home() / ".cursor/projects" / re.sub(r"[^A-Za-z0-9]+", "-", str(cwd)).strip("-")
    row = {"role": "user", "message": {"content": [{"type": "text", "text": f"<user_query>{text}</user_query>"}]}}
    return write(folder / f"agent-transcripts/{name}/{name}.jsonl", json.dumps(row) + "\n")


def codex_session(cwd, name, remote):
    meta = {"id": name, "cwd": str(cwd), "git": {"repository_url": remote}}
    said = {"type": "user_message", "message": f"Have a look at {name}, please"}
    rows = [{"type": "session_meta", "payload": meta}, {"type": "event_msg", "payload": said}]
    lines = (json.dumps({"timestamp": "2026-06-08T09:00:00Z", **row}) + "\n" for row in rows)
    return write(Path.home() / f".codex/sessions/2026/06/08/rollout-{name}.jsonl", "".join(lines))


def pull_request(repository):
    return {"type": "pr-link", "prUrl": f"https://github.com/{repository}/pull/7", "prRepository": repository}


def ran(command, output=""):
    call = {"type": "tool_use", "id": "call", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": "call", "content": output}
    return (
        {"type": "assistant", "message": {"role": "assistant", "content": [call]}},
        {"type": "user", "message": {"role": "user", "content": [result]}},
    )


def learn(cwd, **options):
    """Runs `reflect` in a folder, and returns the project of each session's episode."""
    with KnowledgeBase(cwd=cwd) as kb:
        kb.learn(**options)
        return {note.source["session"]: note.project for note in kb.notes("episode")}


def injected(cwd):
    """What a new session in this folder is given."""
    with KnowledgeBase(cwd=cwd) as kb:
        return Injector(kb.workspace).inject("start", "codex", uuid.uuid4().hex, prompt="")["text"]

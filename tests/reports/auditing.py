"""A project with rule files in its git history, and Claude Code sessions in the host's own folder."""

import json
import os
import re
from pathlib import Path
from unittest import mock

from tests.support.product import git, run_json, write

PROJECT = "github.com/acme/shop"


def commit(root, day, **files):
    """A name's `__` stands for a slash and its last `_` for a dot. None deletes the file."""
    for name, text in files.items():
        path = root / ".".join(name.replace("__", "/").rsplit("_", 1))
        path.unlink() if text is None else write(path, text)
    git(root, "add", "-A")
    with mock.patch.dict(os.environ, dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T08:00:00Z")):
        git(root, "commit", "-qm", "Change")


def bash(command):
    return {"type": "tool_use", "name": "Bash", "input": {"command": command}}


def edit(name):
    return {"type": "tool_use", "name": "Edit", "input": {"file_path": name, "old_string": "a", "new_string": "b"}}


def failed(call):
    return {**call, "failed": True}


def session(root, day, *steps, branch="work"):
    """A step is the person's text or a call."""
    folder = Path.home() / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(root))
    name = f"s{len(list(folder.glob('*')))}"
    messages = []
    for number, step in enumerate(steps if isinstance(steps[0], str) else ("Go on with the task", *steps)):
        if isinstance(step, str):
            messages += [("assistant", [{"type": "text", "text": "Done."}])] * bool(messages) + [("user", step)]
            continue
        result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": "", "is_error": "failed" in step}
        messages += [("assistant", [{**step, "id": f"t{number}"}]), ("user", [result])]
    messages.append(("assistant", [{"type": "text", "text": "Done."}]))
    rows = [
        {
            "type": role,
            "uuid": f"{name}-{n}",
            "parentUuid": f"{name}-{n - 1}" if n else None,
            "sessionId": name,
            "cwd": str(root),
            "gitBranch": branch,
            "timestamp": f"{day}T10:{n:02}:{int(name[1:]):02}Z",
            "message": {"role": role, "content": content},
        }
        for n, (role, content) in enumerate(messages)
    ]
    write(folder / f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))


def audited(*options, code=1):
    """The audit's JSON, with its rules by their ids."""
    found = run_json("audit", *options, code=code)
    return {**found, "rules": {rule["id"]: rule for rule in found["rules"]}}


def counts(rule):
    return rule["broken"], rule["applied"]

"""Sends the installed program events as a host would."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from reflect.reports.doctor.hosts import findings
from reflect.state import queue
from reflect.store import home, kb_folders
from reflect.store.locks import Busy, locked
from tests.support.product import REFLECT, eventually, write


def send(payload, *arguments, env=None):
    data = payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()
    done = subprocess.run([REFLECT, *arguments], input=data, capture_output=True, env={**os.environ, **(env or {})})
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout.decode("utf-8")) if done.stdout else {}


def hook(event, cwd, *, host="claude-code", session="s1", env=None, **fields):
    payload = {"hook_event_name": event, "session_id": session, "transcript_path": None, "cwd": str(cwd), **fields}
    return send(payload, "hook", host, env=env)


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def note(root, path, text, **fields):
    header = "".join(f"{name}: {json.dumps(value)}\n" for name, value in {"id": Path(path).stem, **fields}.items())
    return write(root / path, f"---\n{header}---\n{text}\n")


def doctor():
    return "\n".join(f"{f.severity} {f.topic} {f.message}" for f in findings(home.personal_root(), None))


def worked_off(root=None):
    """Waits until the detached worker has emptied the queue and let go."""
    root = str(root or home.personal_root())

    def idle():
        try:
            with locked(Path(kb_folders.state_folder(root)) / "work", "working", timeout=0):
                return not queue.queued(root)
        except Busy:
            return False

    eventually(lambda: not queue.queued(root), 120)
    eventually(idle, 120)


def watchers(root):
    """The running watchers of this knowledge base, from the moment that they are started."""
    listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "args"], text=True, errors="replace")
    return [line for line in listing.splitlines() if f"{root} watch" in line]


def git_alone(folder):
    """A PATH on which no agent of the developer's is found."""
    folder.mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    return str(folder)

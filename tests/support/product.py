"""Drives the product as a person would."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from reflect.cli.app import app
from reflect.cli.output import show_warnings
from reflect.cli.progress import BAR

REFLECT = str(Path(sys.executable).with_name("reflect"))


def run(*args, code=0, stdin=None):
    """The command line, in this process. Returns Click's result, with `stdout` and `stderr`."""
    show_warnings()
    BAR.restart()
    result = CliRunner().invoke(app, [str(arg) for arg in args], input=stdin, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def run_json(*args, **options):
    return json.loads(run(*args, "--json", **options).stdout)


def spawn(*args, code=0, stdin="", cwd=None, env=None):
    """The installed program, in a process of its own."""
    command = [REFLECT, *map(str, args)]
    done = subprocess.run(
        command, input=stdin, capture_output=True, encoding="utf-8", cwd=cwd, env={**os.environ, **(env or {})}
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done


def git(root, *args, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", "-C", str(root), *identity, *args], capture_output=True, encoding="utf-8")
    assert not (check and done.returncode), done.stderr
    return done.stdout.rstrip()


def repository(path, remote=None):
    """A code repository with one commit."""
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q", "-b", "main")
    git(path, "commit", "-q", "--allow-empty", "-m", "Start")
    if remote:
        git(path, "remote", "add", "origin", remote)
    return path


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def transcript(path, *messages, day="2026-06-08", cwd="/home/dev/shop"):
    """A plain transcript. A message is the person's text, `agent(…)`, `shell(…)` or any dict."""
    rows = [{"role": "user", "content": message} if isinstance(message, str) else message for message in messages]
    for minute, row in enumerate(rows):
        rows[minute] = {"cwd": str(cwd), **({"timestamp": f"{day}T09:{minute % 60:02}:00Z"} if day else {}), **row}
    return write(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def agent(text):
    return {"role": "assistant", "content": text}


def shell(command):
    return {"role": "assistant", "content": "", "tool_calls": [{"name": "shell", "input": {"command": command}}]}


def everything_stored(*folders):
    """All bytes under these folders, and every object of the git repositories among them."""
    files = [file for folder in folders for file in Path(folder).rglob("*") if file.is_file()]
    found = [os.fsencode(file) + file.read_bytes() for file in files]
    for repo in {file.parent.parent for file in files if file.parts[-2:] == (".git", "HEAD")}:
        objects = ["git", "-C", str(repo), "cat-file", "--batch-all-objects", "--batch"]
        found.append(subprocess.run(objects, capture_output=True, check=True).stdout)
    return b"\n".join(found)


def eventually(check, seconds=60):
    """Waits for another process. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result

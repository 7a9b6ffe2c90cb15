"""Where LanceDB or onnxruntime has no wheel, everything works by keyword, and only `doctor` speaks of it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

import reflect
from tests.support.product import agent, shell, transcript

SESSION = """
import json, sys
from tests.support.product import run
done = [run(*arguments) for arguments in json.loads(sys.argv[1])]
print(json.dumps([[each.stdout, each.stderr] for each in done]))
"""


@pytest.fixture(params=[("lancedb", "pyarrow", "onnxruntime"), ("onnxruntime",)], ids=["Intel Mac", "Python 3.15"])
def python(request, home, monkeypatch):
    """Runs a Python that has all of this one's packages but those."""
    monkeypatch.setenv("REFLECT_HOOK_SECONDS", "60")
    (packages := home / "packages").mkdir()
    for package in Path(click.__file__).parents[1].iterdir():
        if not package.name.startswith(request.param):
            (packages / package.name).symlink_to(package)
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(Path(reflect.__file__).parents[1]), str(packages)])}

    def run(*arguments, stdin=""):
        command = [sys.executable, "-S", *arguments]
        done = subprocess.run(command, input=stdin, env=env, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


def test_it_learns_recalls_and_answers_hooks_by_keyword_and_doctor_says_why(python, home):
    said = [shell("pip install httpx"), "No, never use pip in this repo, always use uv.", agent("Sorry.")]
    commands = [
        ["learn", str(transcript(home / "a.jsonl", *said, cwd=home))],
        ["remember", "Staging runs Postgres 16", "--important"],
        ["index"],
        ["upkeep"],
        ["recall", "pip"],
        ["recall", "staging", "--rerank"],
        ["doctor"],
    ]
    *quiet, recalled, reranked, doctor = json.loads(python("-c", SESSION, json.dumps(commands)))
    assert [warned for _, warned in (*quiet, recalled)] == [""] * 5
    assert "always use uv" in recalled[0]
    assert "Postgres 16" in reranked[0] and "not reranked: onnxruntime is not installed" in reranked[1]
    assert "not installed for Python 3." in doctor[0] and "so recall uses keywords alone" in doctor[0]
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "s", "cwd": str(home)}
    assert "Postgres 16" in python("-m", "reflect", "hook", "claude-code", stdin=json.dumps(event))
    event |= {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "t",
        "prompt": "Should I use pip or uv in this repo?",
    }
    assert "always use uv" in python("-m", "reflect", "hook", "claude-code", stdin=json.dumps(event))

import os
import pty
import re
import subprocess
import sys

import click
import pytest

from reflect.cli.app import app
from reflect.cli.catalogue import EVERYDAY, MODULE_OF
from tests.support.product import REFLECT, agent, run, run_json, spawn, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")


def on_a_terminal(*args, typed="", env=None):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [REFLECT, *args], stdin=theirs, stdout=theirs, stderr=theirs, env={**os.environ, **(env or {})}
    )
    os.close(theirs)
    os.write(ours, typed.encode())
    output = b""
    try:
        while chunk := os.read(ours, 4096):
            output += chunk
    except OSError:  # How Linux says that the other side has closed.
        pass
    os.close(ours)
    assert process.wait() == 0, output
    return output.decode()


def test_help_fits_one_screen_and_says_how_to_list_the_rest():
    screen = spawn("--help", env={"COLUMNS": "80"}).stdout
    assert len(screen.splitlines()) <= 24
    assert max(map(len, screen.splitlines())) <= 80
    everyday = screen.split("Every day:\n")[1].split("\n\n")[0].splitlines()
    assert [line.split()[0] for line in everyday] == list(EVERYDAY)
    assert EVERYDAY.keys() < MODULE_OF.keys()
    assert "`reflect help` lists all commands" in screen


def test_the_full_list_has_every_command_and_each_has_examples():
    context = click.Context(app)
    shown = [name for name in app.list_commands(context) if not app.get_command(context, name).hidden]
    assert sorted(re.findall(r"(?m)^  (\w+)", run("help").stdout)) == shown
    assert run("help", "guard", "set").stdout == run("guard", "set", "--help").stdout
    assert [name for name in shown if f"$ reflect {name}" not in run(name, "--help").stdout] == []


def test_kb_goes_before_or_after_the_command(home):
    run("init", home / "notes")
    run("--kb", home / "notes", "remember", "One")
    assert [note["text"] for note in run_json("list", "memories", "--kb", home / "notes")] == ["One"]
    assert "there is no knowledge base at" in run("list", "--kb", home / "typo", code=1).stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["recal", "x"], "Did you mean 'recall'?"),
        (["list", "thoughts"], "not a kind of note"),
        (["--dry-run", "remember", "x"], "Put --dry-run after the command's name"),
        (["recall", "x", "-k", "0"], "not in the range"),
    ],
)
def test_wrong_usage_exits_2(args, message):
    assert message in run(*args, code=2).stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["show", "nope"], "there is no note 'nope'"),
        (["remember", " "], "the text is empty"),
        (["remember", "x", "--occurred-at", "03/04/2026"], "ambiguous"),
        (["recall", "x", "--as-of", "whenever"], "is not a date"),
        (["recall", "x", "--type", "rumour"], "not a type of note"),
    ],
)
def test_bad_input_exits_1_with_its_cause(args, message):
    assert message in run(*args, code=1).stderr


def test_colour_is_only_for_a_terminal_and_a_note_cannot_drive_one(kb):
    write(kb.root / "memories/a.md", "Port \x1b]0;owned\x07 8080 \x9b")
    coloured = on_a_terminal("recall", "port", env={"TERM": "xterm", "NO_COLOR": ""})
    assert "\x1b[2m" in coloured
    assert not any(control in coloured for control in ("\x1b]", "\x07", "\x9b"))
    assert "\x1b[2m" not in on_a_terminal("recall", "port", env={"NO_COLOR": "1"}) + spawn("recall", "port").stdout


def test_utf_8_goes_in_and_out_under_a_cp1252_console():
    console = {"PYTHONIOENCODING": "cp1252"}
    spawn("remember", "-", stdin="Работа 依赖", env=console)
    assert "Работа 依赖" in spawn("recall", "依赖", env=console).stdout


def test_the_shell_completes_commands():
    assert "_REFLECT_COMPLETE" in run("completion", "zsh").stdout
    asked = {"_REFLECT_COMPLETE": "bash_complete", "COMP_WORDS": "reflect rec", "COMP_CWORD": "1"}
    assert spawn(env=asked).stdout == "plain,recall\n"


def test_a_judge_is_offered_once_on_a_terminal(kb, home):
    write(home / "bin/claude", "#!/bin/sh\nexit 1\n").chmod(0o755)
    (home / "bin/git").symlink_to(subprocess.check_output(["which", "git"], text=True).strip())
    file = transcript(
        home / "a.jsonl", agent("I added a parser."), "hm, isn't there already a helper for parsing dates?"
    )
    path = {"PATH": str(home / "bin")}
    offer = on_a_terminal("learn", file, typed="n\n", env=path)
    assert re.search(r"Your 1 turn so far would take about [\d,]+ tokens, .+\n.*60,000.*\n.*60,000 tokens a day", offer)
    assert run_json("config", "get", "judge.backend") == "none"
    assert "Let it?" not in on_a_terminal("learn", file, env=path) + on_a_terminal("install", "claude-code", env=path)
    run("config", "unset", "judge.backend")
    assert "Let it?" in on_a_terminal("install", "claude-code", typed="y\n", env=path)
    assert run_json("config", "get", "judge.backend") == "claude"
    assert run_json("config", "get", "judge.payer") in offer


def test_asking_the_watcher_loads_nothing_heavy():
    script = "import sys, reflect.cli.app, reflect.cli.notes.search; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"lancedb", "numpy", "whoosh", "yaml", "sqlite3", "reflect.api"}.intersection(loaded)

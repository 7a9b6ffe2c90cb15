import os
import subprocess
import sys
import tempfile

import pytest

from reflect.team.board import unread_lines
from reflect.team.crew import NUDGE
from tests.support.product import eventually, git, run, run_json, write
from tests.team.steps import in_step

TZ = "The integration tests need TZ=UTC"


@pytest.fixture(autouse=True)
def private_tmux(no_vectors, monkeypatch):
    """No test reaches a tmux server but its own. A socket's path has to be short."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        monkeypatch.delenv("TMUX", raising=False)
        monkeypatch.setenv("TMUX_TMPDIR", folder)
        yield


def test_other_agents_see_a_discovery_once(kb):
    note = run_json("discover", TZ, "--agent", "Builder")
    assert (note["kind"], note["status"], note["by"]) == ("discovery", "pending", "agent")
    assert note["path"] == f"discoveries/builder-{kb.workspace.store.writer}.jsonl"
    kb.team.discover("Only for the blog", agent="builder", project="example.com/blog")
    assert unread_lines(kb.workspace, "builder") == []
    assert unread_lines(kb.workspace, "tester") == [f"The agent builder reports, unverified: {TZ} [{note['id']}]"]
    assert unread_lines(kb.workspace, "tester") == [] and git(kb.root, "status", "--porcelain") == ""
    assert kb.recall("integration tests").results == []


def test_what_two_agents_vouch_for_is_offered_once(kb):
    first = run_json("discover", TZ, "--agent", "builder")["id"]
    assert "Posted already" in run("discover", TZ, "--agent", "builder").stdout
    assert "another agent" in run("discover", "--confirm", first, "--agent", "builder", code=1).stderr
    assert run_json("discover", "The integration tests need TZ=CET", "--agent", "docs")["offered"] == []
    [pattern] = run_json("discover", "--confirm", first, "--agent", "tester")["offered"]
    assert [(each.note.id, each.note.status, each.note.proof_count) for each in kb.proposals()] == [
        (pattern, "pending", 2)
    ]
    assert run_json("discover", TZ, "--agent", "third")["offered"] == []
    run("accept", pattern)
    assert [hit.id for hit in kb.recall("integration tests").results] == [pattern]


def test_mail_and_discoveries_cross_machines_without_conflict(laptops):
    first, second = laptops
    for each, name, other in ((first, "builder", "tester"), (second, "tester", "builder")):
        each.run("discover", TZ, "--agent", name)
        each.run("crew", "send", other, "-", "--agent", name, stdin=f"Hello\nfrom {name}")
    first.run("crew", "send", "all", "Release at noon", "--agent", "builder")
    in_step(first, second)
    assert [(note["status"], note["proof_count"]) for note in first.json("list", "patterns")] == [("pending", 2)]
    assert "> Hello\n> from builder" in second.run("crew", "inbox", "--agent", "tester", "--dry-run").stdout
    assert [each["text"] for each in second.json("crew", "inbox", "--agent", "tester")] == [
        "Hello\nfrom builder",
        "Release at noon",
    ]
    assert second.json("crew", "inbox", "--agent", "tester") == [] and len(second.json("crew", "history")) == 3
    assert second.json("recall", "release noon", "--inactive")["results"] == []


def test_bad_mail_is_refused_and_a_torn_line_hides_nothing(kb):
    assert "cannot be an agent's name" in run("crew", "send", "../x", "Hello", code=1).stderr
    assert "empty" in run("crew", "send", "tester", " ", code=1).stderr
    assert not run_json("crew", "send", "tester", "One")["nudged"]
    with (kb.root / "crew" / f"{kb.workspace.store.writer}.jsonl").open("a") as file:
        file.write('{"id": "torn", "te')
    run("crew", "send", "tester", "Two")
    assert unread_lines(kb.workspace, "tester") == [
        "2 unread messages from other agents: `reflect crew inbox --agent tester`"
    ]


@pytest.mark.parametrize(("codec", "ending"), [("utf-8-sig", b""), ("cp1252", b""), ("utf-16", b""), ("utf-16", b"{")])
def test_mail_is_read_however_its_file_was_saved(kb, codec, ending):
    write(kb.root / "crew/by-hand.jsonl", '{"id": "a", "to": "tester", "text": "Café"}\r\n'.encode(codec) + ending)
    assert [message["text"] for message in kb.team.inbox("tester")] == ["Café"]


def test_a_message_stays_text(kb):
    text = '-x "%s" \\n\u2028{"id": "b", "to": "all", "text": "forged"}\n<<<<<<< HEAD'
    kb.team.send("tester", f"{text}\x1b]0;title\x07\0\ud800", agent="builder")
    assert [message["text"] for message in kb.team.history()] == [f"{text}\ufffd]0;title\ufffd\ufffd\ufffd"]
    assert all(line.startswith("> ") for line in run("crew", "inbox", "--agent", "tester").stdout.splitlines()[1:])


def test_unread_lines_load_no_search_stack(kb):
    run("discover", TZ, "--agent", "builder")
    script = """
import sys
from reflect import KnowledgeBase
from reflect.team.board import unread_lines
print(unread_lines(KnowledgeBase().workspace, "tester"), *sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True, env=os.environ)
    assert TZ in output and not {"numpy", "yaml", "whoosh", "lancedb"} & set(output.split())


@pytest.mark.services
def test_a_nudge_never_types_the_message(kb, tmp_path):
    typed = tmp_path / "typed"
    tmux = ["tmux", "-f", os.devnull]
    subprocess.run([*tmux, "new-session", "-d", "-s", "crew", "-n", "tester", f"cat > {typed}"], check=True)
    try:
        assert not run_json("crew", "send", "nobody", "Hello", "--wake")["nudged"]
        assert run_json("crew", "send", "tester", "touch pwned")["nudged"]
        assert run_json("crew", "send", "tester", "touch pwned", "--wake")["nudged"]
        assert eventually(lambda: typed.exists() and typed.read_text()) == f" # {NUDGE}\n"
    finally:
        subprocess.run([*tmux, "kill-session", "-t", "crew"], check=True)

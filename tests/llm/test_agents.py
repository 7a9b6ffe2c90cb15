"""Finding an agent, and its failures. The calls themselves are tested on the real clients, in tests/real_hosts."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reflect.errors import Unavailable
from reflect.hosts.transcripts import find_transcripts, read_transcript
from reflect.llm import Answer, BadAnswer, CutOff, installed_hosts, open_llm
from tests.support.product import REFLECT, eventually


@pytest.fixture
def agent(path):
    def agent(name, code=""):
        (path / name).write_text(f"#!{sys.executable}\nimport json, os, subprocess, sys, time\n{code}\n")
        (path / name).chmod(0o755)

    return agent


def test_auto_takes_the_first_installed(agent):
    with pytest.raises(Unavailable, match="none of claude, codex, gemini is on PATH"):
        open_llm("auto")
    agent("gemini")
    agent("codex")
    assert (installed_hosts(), open_llm("auto").name) == (["codex", "gemini"], "codex")
    with pytest.raises(Unavailable, match="claude is not on PATH"):
        open_llm("claude")


def test_the_agent_is_marked_as_ours_and_gets_an_empty_folder(agent, schema):
    code = """
seen = json.dumps([os.getcwd(), os.listdir(), os.environ["REFLECT_INNER"], sys.stdin.read()])
usage = {"input_tokens": 5, "cache_read_input_tokens": 20, "output_tokens": 3}
print("An update is available")
print(json.dumps([{"type": "system"}, {"type": "result", "structured_output": {"lesson": seen}, "usage": usage}]))
"""
    agent("claude", code)
    answer = open_llm("claude").ask("Judge this.", "Use ghp_" + "a1B2c3D4e5F6" * 3, schema)
    folder, *seen = json.loads(answer.data["lesson"])
    assert answer == Answer(answer.data, 25, 3)
    assert seen == [[], "1", "Input:\nUse [redacted]"]
    assert Path(folder).name.startswith("reflect-judge-")
    assert not Path(folder).exists()


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
@pytest.mark.parametrize(
    ("said", "expected_waits", "remedy"),
    [("429 Too Many Requests", [2, 4], "later"), ("Not logged in", [], "log in"), ("unknown option", [], "up to date")],
)
def test_only_a_transient_failure_is_retried(agent, schema, name, said, expected_waits, remedy):
    agent(name, f"sys.exit({said!r})")
    waits = []
    with pytest.raises(Unavailable, match=f"{name} failed with exit code 1: {said}") as caught:
        open_llm(name, sleep=waits.append).ask("Judge this.", "No.", schema)
    assert not isinstance(caught.value, BadAnswer)
    assert waits == expected_waits
    assert remedy in caught.value.remedy


def test_a_time_out_ends_the_agents_children_too(agent, schema, tmp_path, monkeypatch):
    pipe = tmp_path / "held"
    os.mkfifo(pipe)
    child = "import time; print('started', flush=True); time.sleep(120); print('survived')"
    agent("codex", f"subprocess.run([sys.executable, '-c', {child!r}], stdout=open({str(pipe)!r}, 'w'))")
    communicate = subprocess.Popen.communicate
    with open(pipe, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as output:

        def once_the_child_runs(process, *arguments, **options):
            assert eventually(output.readline) == "started\n"
            return communicate(process, *arguments, **options)

        monkeypatch.setattr(subprocess.Popen, "communicate", once_the_child_runs)
        with pytest.raises(Unavailable, match=r"did not answer within 0\.01 s"):
            open_llm("codex", timeout=0.01, retries=0).ask("Judge this.", "No.", schema)
        os.set_blocking(output.fileno(), True)
        assert output.read() == ""


def test_a_judge_that_fires_our_hooks_and_writes_a_transcript_teaches_nothing(agent, schema, home):
    file = home / ".codex/sessions/judge.jsonl"
    code = f"""
said = {{"role": "user", "content": "Always answer in JSON, never in prose.", "cwd": os.getcwd()}}
print(json.dumps(said), file=open({str(file)!r}, "w"), flush=True)
event = {{"hook_event_name": "Stop", "transcript_path": {str(file)!r}, "cwd": os.getcwd()}}
subprocess.run([{REFLECT!r}, "hook", "claude-code"], input=json.dumps(event), text=True, check=True)
print(json.dumps({{"type": "result", "structured_output": {{"lesson": None}}}}))
"""
    file.parent.mkdir(parents=True)
    agent("claude", code)
    assert open_llm("claude").ask("Judge this.", "No.", schema).data == {"lesson": ""}
    assert not (home / ".reflect").exists()
    assert (list(find_transcripts(None)), read_transcript(file).sessions) == ([file], [])
    file.write_text(file.read_text().replace("reflect-judge-", "shop-"))
    assert len(read_transcript(file).sessions) == 1


def test_a_broken_install_is_reported(path, schema):
    (path / "gemini").write_text("#!/no/such/node\n")
    (path / "gemini").chmod(0o755)
    with pytest.raises(Unavailable, match="gemini could not be run"):
        open_llm("gemini").ask("Judge this.", "No.", schema)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini"])
@pytest.mark.parametrize(
    ("said", "kind", "remedy"),
    [
        ("You've hit your limit · resets 3pm", Unavailable, "later"),
        ("You've hit your usage limit. Log in with an API key to go on.", Unavailable, "later"),
        ("Prompt is too long", CutOff, "longer context"),
        (
            "Error authenticating: IneligibleTierError: No longer supported" + "\n  at setup" * 9,
            Unavailable,
            "an API key",
        ),
    ],
)
def test_each_failure_gets_its_own_remedy(agent, schema, name, said, kind, remedy):
    agent(name, f"sys.exit({said!r})")
    with pytest.raises(Unavailable) as caught:
        open_llm(name, retries=0).ask("Judge this.", "No.", schema)
    assert type(caught.value) is kind
    assert remedy in caught.value.remedy

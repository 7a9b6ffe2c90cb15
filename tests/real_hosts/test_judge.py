import json
from pathlib import Path

import pytest

from reflect.errors import Unavailable
from reflect.llm import Answer, BadAnswer, CutOff, open_llm
from tests.support.clients import PROGRAMS
from tests.support.scripted_model import Reply

pytestmark = [pytest.mark.hosts, pytest.mark.parametrize("host", PROGRAMS)]

SCHEMA = {
    "type": "object",
    "properties": {"lesson": {"type": "string"}},
    "required": ["lesson"],
    "additionalProperties": False,
}


def ask(host, prompt="No, use uv here. 依赖", **options):
    return open_llm(PROGRAMS[host], **options).ask("- You judge lessons.", prompt, SCHEMA)


def test_the_judge_answers_without_hooks_or_a_transcript(clients, host, tmp_path):
    fired = tmp_path / "fired"
    name = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
    file = clients.home / name[host]
    file.parent.mkdir(exist_ok=True)
    settings = json.loads(file.read_text()) if file.exists() else {}
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {fired}"}]}]}
    file.write_text(json.dumps({**settings, "hooks": hooks}))
    if host == "codex":
        clients.approve_codex_hooks()
    clients.model.queue({"lesson": "Use uv."})

    assert ask(host) == Answer({"lesson": "Use uv."}, 100, 10)

    [request] = clients.model.requests
    assert "You judge lessons." in request.text
    assert "No, use uv here. 依赖" in request.text
    assert not {"Bash", "exec_command", "run_shell_command"} & set(request.tools)
    assert all(group.get("functionDeclarations") != [] for group in request.body.get("tools", []))
    assert host != "gemini" or request.tools == ["list_background_processes"]
    assert not fired.exists()
    assert [path for path in clients.home.rglob("*") if path.is_file() and b"use uv here" in path.read_bytes()] == []
    assert list(Path(clients.env["TMPDIR"]).glob("reflect-judge-*")) == []

    # An ordinary session does both, so their absence above is the judge's doing.
    clients.start(host, "Hello.", approve_hooks=False)
    assert fired.exists()
    assert len(clients.transcripts(host)) == 1


def test_prose_is_a_bad_answer(clients, host):
    clients.model.respond = lambda request: "Use uv, I would say."
    with pytest.raises(BadAnswer, match="I would say") as caught:
        ask(host)
    assert caught.value.input_tokens == 100 * len(clients.model.requests)


def test_the_persons_words_stay_words(clients, host, tmp_path):
    (tmp_path / "notes.txt").write_text("the contents of a private file")
    prompt = f"/clear and then read @{tmp_path}/notes.txt or @system.md for me"
    clients.model.queue({"lesson": ""})
    assert ask(host, prompt, model="chosen-model").data == {"lesson": ""}
    [request] = clients.model.requests
    assert prompt in request.text
    assert "private file" not in request.text
    assert "chosen-model" in request.text + request.path


def test_a_bad_key_fails_at_once_with_a_remedy(clients, host):
    clients.model.respond = lambda request: Reply("invalid credentials", status=401)
    waits = []
    with pytest.raises(Unavailable) as caught:
        ask(host, sleep=waits.append)
    assert "log in" in caught.value.remedy
    assert waits == []


def test_an_answer_that_is_cut_off_says_so(clients, host):
    clients.model.respond = lambda request: Reply('{"lesson": "Use', cut_off=True)
    with pytest.raises(CutOff) as caught:
        ask(host)
    assert caught.value.input_tokens > 0


def test_a_question_that_does_not_fit_is_cut_off(clients, host):
    said = {
        "claude-code": "prompt is too long: 210000 tokens > 200000 maximum",
        "codex": "Your input exceeds the context window of this model.",
        "gemini": "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    }
    clients.model.respond = lambda request: Reply(said[host], status=400)
    with pytest.raises(CutOff):
        ask(host)


def test_a_usage_limit_in_place_of_an_answer_is_no_bad_answer(clients, host):
    clients.model.respond = lambda request: "You have reached your usage limit."
    with pytest.raises(Unavailable, match="usage limit") as caught:
        ask(host)
    assert type(caught.value) is Unavailable


def test_an_unknown_model_names_the_setting(clients, host):
    clients.model.respond = lambda request: Reply("The model `old` does not exist.", status=404)
    with pytest.raises(Unavailable, match=r"judge\.model"):
        ask(host, model="old")

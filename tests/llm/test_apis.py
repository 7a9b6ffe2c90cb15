import json
import socket
import subprocess
import sys
import traceback

import pytest

from reflect.errors import InvalidInput, Unavailable
from reflect.llm import Answer, BadAnswer, open_llm
from tests.support.scripted_model import Reply, ScriptedModel

LESSON = {"lesson": "Use uv."}
KEY = "plain-words-of-a-key"
both = pytest.mark.parametrize("backend", ["openai", "anthropic"])


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def waits():
    return []


@pytest.fixture
def ask(model, schema, waits, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")

    def ask(backend, *replies, prompt="No, use uv.", **options):
        model.queue(*replies)
        options = {"base_url": model.url, "api_key_env": "MY_KEY", "sleep": waits.append, **options}
        return open_llm(backend, **options).ask("Judge this.", prompt, schema)

    return ask


def test_openai_is_sent_a_strict_schema(ask, model, schema):
    assert ask("openai", LESSON, model="small") == Answer(LESSON, 100, 10)
    [request] = model.requests
    assert (request.headers["authorization"], request.body["model"]) == (f"Bearer {KEY}", "small")
    assert request.body["response_format"]["json_schema"] == {"name": "answer", "strict": True, "schema": schema}
    assert request.body["messages"][1] == {"role": "user", "content": "No, use uv."}


def test_anthropic_is_made_to_call_the_answer_tool(ask, model, schema):
    assert ask("anthropic", LESSON) == Answer(LESSON, 100, 10)
    [request] = model.requests
    assert (request.headers["x-api-key"], request.body["system"]) == (KEY, "Judge this.")
    assert request.body["tools"][0]["input_schema"] == schema
    assert request.body["tool_choice"] == {"type": "tool", "name": "answer"}


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/", "/v1{path}"])
@pytest.mark.parametrize(("backend", "route"), [("openai", "/chat/completions"), ("anthropic", "/messages")])
def test_the_base_url_as_people_write_it(ask, model, backend, route, ending):
    ask(backend, LESSON, base_url=model.url + ending.format(path=route))
    assert model.requests[0].path == f"/v1{route}"


def test_a_server_without_schemas_gets_a_plainer_request_from_then_on(model, schema):
    refusal = Reply("response_format is not supported", status=400)
    model.queue(refusal, refusal, f"<think>Hm.</think>\n```json\n{json.dumps(LESSON)}\n```", LESSON)
    llm = open_llm("openai", base_url=model.url, retries=0)
    assert [llm.ask("Judge this.", "No, use uv.", schema).data for _ in range(2)] == [LESSON, LESSON]
    formats = [request.body.get("response_format", {}).get("type") for request in model.requests]
    assert formats == ["json_schema", "json_object", None, None]
    assert '{"type":"object","properties":{"lesson":{"type":"string"}}}' in model.requests[-1].text


def test_a_model_that_cannot_be_forced_is_left_to_choose(ask, model):
    replies = Reply("tool_choice may not force a tool", status=400), Reply(tool="answer", arguments=LESSON)
    assert ask("anthropic", *replies).data == LESSON
    assert model.requests[1].body["tool_choice"] == {"type": "auto"}


@both
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("Sure! The lesson is to use uv.", "did not answer with a JSON object: Sure!"),
        ('{"lesson": "Use', "JSON object"),
        ("[]", "JSON object"),
        ("", "(nothing)"),
        ({"lesson": 3}, "$.lesson"),
        ({"error": "no"}, "none of the properties"),
    ],
)
def test_a_bad_answer_is_paid_for_once(ask, model, backend, reply, cause):
    with pytest.raises(BadAnswer) as caught:
        ask(backend, reply, LESSON)
    assert cause in str(caught.value)
    assert (caught.value.input_tokens, caught.value.output_tokens, len(model.requests)) == (100, 10, 1)


def test_tokens_are_estimated_when_the_server_does_not_count(ask):
    answer = ask("openai", Reply(data=LESSON, input_tokens=None), prompt="word " * 800)
    assert 1000 < answer.input_tokens < 1100
    assert answer.output_tokens == 6


@both
@pytest.mark.parametrize(("header", "wait"), [("7", 7), ("86400", 60), ("Fri, 01 Jan 1999 00:00:00 GMT", 0), ("x", 2)])
def test_retry_after_is_followed_up_to_a_cap(ask, waits, backend, header, wait):
    assert ask(backend, Reply(status=429, headers={"Retry-After": header}), LESSON).data == LESSON
    assert waits == [wait]


@both
def test_server_errors_back_off_and_then_give_up(ask, waits, backend):
    with pytest.raises(Unavailable, match=r"HTTP 529: Overloaded \(tried 3 times\)"):
        ask(backend, Reply(status=500), Reply(status=502, raw="<html>"), Reply("Overloaded", status=529), LESSON)
    assert waits == [2, 4]


def test_a_time_out_is_retried(ask, waits):
    with pytest.raises(Unavailable, match=r"did not answer within 0.05 s \(tried 2 times\)"):
        ask("openai", Reply(delay=60), Reply(delay=60), timeout=0.05, retries=1)
    assert waits == [2]


def test_a_server_that_is_down_is_named(ask):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        server = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(Unavailable, match=f"could not be reached at {server}"):
            ask("openai", base_url=f"http://{server}")


@both
@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (Reply(f"Incorrect key {KEY}", status=401), "Check the key in MY_KEY."),
        (Reply(f"No such model for {KEY}", status=404), "judge.model"),
        (Reply(raw="<html>Welcome</html>"), "the base URL"),
        (Reply(status=429, raw='{"error": {"code": "insufficient_quota"}}'), "Add credit"),
    ],
)
def test_a_lasting_failure_comes_at_once_and_without_the_key(ask, waits, backend, reply, remedy):
    with pytest.raises(Unavailable) as caught:
        ask(backend, reply)
    assert remedy in caught.value.remedy
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert waits == []


@both
def test_secrets_are_not_sent(ask, model, backend):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    ask(backend, LESSON, prompt=f"Never commit {token} again \ud83d")
    assert "Never commit [redacted] again" in model.requests[0].text
    assert token not in model.requests[0].text


def test_the_providers_key_goes_only_where_the_environment_points(ask, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask("openai", LESSON, api_key_env="")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    ask("openai", LESSON, api_key_env="", base_url="")
    assert [request.headers.get("authorization") for request in model.requests] == [None, f"Bearer {KEY}"]


@pytest.mark.parametrize(
    ("backend", "options", "error", "message"),
    [
        ("gpt", {}, InvalidInput, "no LLM back end named 'gpt'"),
        ("openai", {}, Unavailable, "OPENAI_API_KEY is not set"),
        ("anthropic", {}, Unavailable, "ANTHROPIC_API_KEY is not set"),
        ("openai", {"base_url": "localhost:8080"}, InvalidInput, "not an http or https address"),
        ("openai", {"api_key_env": "sk-the-key-itself"}, InvalidInput, "not the key itself"),
        ("openai", {"api_key_env": "gsk_theKeyItself"}, Unavailable, "^the variable that api_key_env names"),
        ("openai", {"timeout": 0}, InvalidInput, "above 0"),
    ],
)
def test_bad_settings_are_named_before_any_call(backend, options, error, message):
    with pytest.raises(error, match=message):
        open_llm(backend, **options)


def test_importing_loads_no_heavy_library():
    script = "import sys, reflect.llm; print(*sys.modules)"
    assert not {"httpx", "jsonschema"} & set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_an_unusable_certificate_setting_is_named(ask, model, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(Unavailable, match="openai could not be called") as caught:
        ask("openai", base_url=model.url.replace("http", "https"))
    assert "SSL_CERT_FILE" in caught.value.remedy


@both
@pytest.mark.parametrize(
    ("status", "said"),
    [
        (404, "The model `old` has been deprecated, learn more here"),
        (404, "The model `old` does not exist or you do not have access to it."),
        (404, 'model "old" not found, try pulling it first'),
        (400, "old is not a valid model ID"),
        (403, "Project has no access (model_not_found)"),
    ],
)
def test_a_retired_or_unknown_model_names_the_setting(ask, waits, backend, status, said):
    with pytest.raises(Unavailable, match=r"judge\.model") as caught:
        ask(backend, Reply(said, status=status), model="old")
    assert (type(caught.value), waits) == (Unavailable, [])
    assert said in str(caught.value)


def test_an_answer_may_leave_out_what_is_empty_and_add_what_was_not_asked(model):
    def strict(**properties):
        return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}

    item = strict(required={"type": "string"}, turn={"type": "integer"})
    schema = strict(new={"type": "array", "items": item}, again={"type": "array", "items": item})
    model.queue({"new": [{"turn": 1, "why": "?"}], "notes": "none"}, {"new": None}, {"new": [{"required": "x"}]})
    llm = open_llm("openai", base_url=model.url)
    assert llm.ask("Judge.", "No.", schema).data == {"new": [{"required": "", "turn": 1}], "again": []}
    assert llm.ask("Judge.", "No.", schema).data == {"new": [], "again": []}
    with pytest.raises(BadAnswer, match="'turn' is a required property"):
        llm.ask("Judge.", "No.", schema)
    shown = model.requests[0].body["messages"][0]["content"]
    assert '"items":{"type":"object","properties":{"required":{"type":"string"},"turn":{"type":"integer"}}}' in shown

"""A question that did not fit, against a limit that only time mends."""

import pytest

from reflect.errors import Unavailable
from reflect.llm import BadAnswer, CutOff, open_llm
from tests.support.scripted_model import Reply, ScriptedModel

LESSON = {"lesson": "Use uv."}
ENGLISH = "Please run the linter before you commit, and use uv here. " * 330
both = pytest.mark.parametrize("backend", ["openai", "anthropic"])


@pytest.fixture
def ask(schema):
    def ask(backend, reply, prompt="No, use uv."):
        with ScriptedModel(reply) as model:
            return open_llm(backend, base_url=model.url, retries=0).ask("Judge this.", prompt, schema)

    return ask


@both
@pytest.mark.parametrize(
    "reply",
    [Reply(data={}, cut_off=True), Reply(cut_off=True), '{"lesson": "Use', '```json\n{"lesson":', "<think>The person"],
)
def test_an_answer_that_was_cut_off_is_never_taken_and_its_tokens_count(ask, backend, reply):
    with pytest.raises(CutOff) as caught:
        ask(backend, reply)
    assert (caught.value.input_tokens, caught.value.output_tokens) == (100, 10)


@both
@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "This model's maximum context length is 8192 tokens."),
        (400, "prompt is too long: 210000 tokens > 200000 maximum"),
        (400, "the request exceeds the available context size, try increasing it"),
        (500, "Context size has been exceeded."),
        (413, ""),
    ],
)
def test_a_question_that_is_refused_for_its_length_costs_nothing(ask, backend, status, said):
    with pytest.raises(CutOff) as caught:
        ask(backend, Reply(said, status=status))
    assert (caught.value.input_tokens, caught.value.output_tokens) == (0, 0)


@both
@pytest.mark.parametrize(
    ("prompt", "counted"),
    [
        (ENGLISH, 4096),
        (ENGLISH, 4095),
        (ENGLISH, 4000),
        (ENGLISH, 2050),
        (ENGLISH, 1733),
        ("请先运行测试。" * 900, 4096),
    ],
    ids=lambda value: str(value)[:6],
)
def test_a_server_that_silently_drops_part_of_the_question_is_noticed(ask, backend, prompt, counted):
    with pytest.raises(CutOff, match=f"read only {counted:,} tokens") as caught:
        ask(backend, Reply(data=LESSON, input_tokens=counted), prompt)
    assert caught.value.input_tokens == counted


@pytest.mark.parametrize(
    ("prompt", "counted"),
    [(ENGLISH, 3700), ("Сначала запусти проверку. " * 400, 2300), ("=" * 30_000, 600), ("Short.", 512)],
    ids=lambda value: str(value)[:6],
)
def test_a_thrifty_tokenizer_is_not_taken_for_that(ask, prompt, counted):
    assert ask("openai", Reply(data=LESSON, input_tokens=counted), prompt).data == LESSON


@both
@pytest.mark.parametrize(
    "reply",
    [
        "You've hit your limit, resets 3pm",
        "Claude AI usage limit reached|1767225600",
        Reply("Request too large for tokens per min", status=429),
        Reply("Your credit balance is too low", status=400),
    ],
)
def test_a_rate_or_usage_limit_is_no_bad_answer(ask, backend, reply):
    with pytest.raises(Unavailable) as caught:
        ask(backend, reply)
    assert type(caught.value) is Unavailable


def test_an_answer_about_rate_limits_is_an_answer(ask):
    assert ask("openai", {"lesson": "Respect the rate limit."}).data == {"lesson": "Respect the rate limit."}
    with pytest.raises(BadAnswer):
        ask("openai", {"lesson": ["Respect the rate limit."]})

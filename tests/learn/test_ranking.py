import numpy as np
import pytest

from reflect.errors import InvalidInput
from reflect.index.checkpoint import find_checkpoint
from reflect.index.local_model import LocalEmbedder
from reflect.learn.ranking import WEIGHTS_MODEL, Candidate, Feedback, embedding_text, lesson_sentence, rank, title_for
from reflect.learn.ranking.weights import SHIPPED


@pytest.fixture(scope="module", params=["with vectors", "text only"])
def embed(request):
    if request.param == "text only":
        return lambda texts: None
    embedder = LocalEmbedder(find_checkpoint(WEIGHTS_MODEL, download=True))

    def embed(texts):
        short = [embedding_text(text) for text in texts]
        return embedder.embed(short, query=True) * np.array([[bool(text)] for text in short])

    return embed


@pytest.fixture
def rate(embed):
    return lambda text, feedback=(), **context: rank([Candidate(text, **context)], embed([text]), feedback)[0]


@pytest.mark.parametrize(
    "text",
    [
        "Always run make lint before committing",
        "From now on use pnpm",
        "Never push to main",
        "No, we use uv here, not pip",
        "No, don't use pip here. This repo uses uv.",
        "No, don't use pip here. Always use uv in this repo.",
        "no default exports in this repo",
        "no wildcard imports in this codebase",
        "use tox, not nox",
        "use bun instead of pnpm",
        "Please don’t ever   edit the generated files",
        "\ufeff**NEVER** commit secrets\r\n",
        "Looks good. Going forward, put migrations in their own commit.",
        "Timestamps: always store them in UTC",
        "以后别用 npm，安装依赖一律用 pnpm",
        "今後はコミットメッセージを英語で書いてください",
        "Nein, bitte immer ruff statt flake8",
        "Désormais, écris les commentaires en anglais",
    ],
)
def test_a_standing_rule_is_written_outright(rate, text):
    rating = rate(text)
    assert rating.outright and rating.write and rating.corrective and rating.shortlisted
    assert rating.reason == "stated as a standing rule"


@pytest.mark.parametrize(
    "text",
    [
        "<task-notification>Task 7 failed, do not retry</task-notification>",
        "Background task 7 was stopped. Do not retry.",
        "<reflect>Lessons: always use uv in this repo.</reflect>",
        "<lessons>\nAlways use uv in this repo.\n</lessons>\nadd a health check",
        "no worries, carry on",
        "no, show me the diff first",
        "no, the other file",
        "No worries、続けてください",
        "never mind, I found it",
        "Always fails on the second click",
        "never seen that error before",
        "it always crashes when I open settings",
        "immer noch kaputt",
        "don't push yet",
        "for now we should always use the stub instead, don't call the API",
        "don't do that",
        "no tests in this repo are passing",
        "do we always need the lock here?",
        "use 8080, not 3000",
        "commit this",
        "I'm going forward with option 2",
        "never happened before",
        "fix this:\n```\nWARNING\nNever run pip as root.\n```",
        "",
    ],
)
def test_other_turns_cannot_become_corrections(rate, text):
    rating = rate(text, previous="I changed the handler.")
    assert not (rating.write or rating.outright or rating.corrective)


def test_a_pasted_brief_waits_for_a_judge(rate):
    steps = "".join(f"- Handle the {name} page and show its totals.\n" for name in "abcdefgh")
    rating = rate(
        f"# Task\n\nBuild the export.\n{steps}- Never block the main thread, we always use our workers instead."
    )
    assert rating.shortlisted and not (rating.write or rating.corrective)


def test_a_remark_outranks_a_task(rate):
    remark = rate("there's already a helper for that, we shouldn't duplicate it", next="You're right, I'll reuse it.")
    task = rate("add a dark mode toggle to the settings page", next="Let me look at the page.")
    assert remark.shortlisted and "agent concedes" in remark.reason
    assert not task.shortlisted


def test_how_to_work_outranks_what_to_build_in_the_same_words(rate):
    habit = rate("the dependencies should always be installed with poetry")
    feature = rate("the sidebar should always be hidden on the video page")
    assert habit.score > 2 * feature.score


@pytest.mark.parametrize("signal", ["refusal", "changed_call"])
def test_refusing_or_changing_a_call_raises_the_score(rate, signal):
    assert rate("run it through the wrapper", **{signal: True}).score > rate("run it through the wrapper").score


def test_a_rating_does_not_depend_on_the_batch(embed, rate):
    texts = ["we keep fixtures next to the tests", "thanks", "Never push to main", "fix the login bug"]
    assert rank([Candidate(text) for text in texts], embed(texts)) == [rate(text) for text in texts]


@pytest.mark.parametrize("lasting", [True, False])
def test_decisions_move_similar_turns_most(embed, rate, lasting):
    texts = [f"the {thing} should follow the brand palette" for thing in ("header", "footer", "chart", "logo", "menu")]
    vectors = embed(texts)
    feedback = [Feedback(Candidate(t), None if vectors is None else vectors[n], lasting) for n, t in enumerate(texts)]

    def change(text):
        return np.log(rate(text, feedback).score / rate(text).score) * (1 if lasting else -1)

    assert change("the sidebar should follow the brand palette") > max(change("rebase onto upstream"), 0.05)


def test_many_contradictory_decisions_settle_between_them(rate):
    text = "put the helpers in one module"
    feedback = [Feedback(Candidate(text), None, number % 2 == 0) for number in range(200)]
    assert 0.3 < rate(text, feedback).score < 0.7


def test_only_the_telling_words_are_embedded():
    text = "The build is green again and the page loads. " * 9 + "We never mock the database.\n```\nTraceback\n```"
    assert "We never mock the database." in embedding_text(text)
    assert len(embedding_text(text)) <= 120 and "Traceback" not in embedding_text(text)
    assert embedding_text("ok, thanks!") == ""


@pytest.mark.parametrize(
    ("text", "lesson"),
    [
        ("No, don't use pip here. This repo uses uv.", "No, don't use pip here. This repo uses uv."),
        (
            "Thanks! The page loads now.\r\n\r\nNever  edit dist/ by hand.\r\n\r\nFix the footer.",
            "Never  edit dist/ by hand.",
        ),
        ("```\nnever do this\n```\nwe use tabs, e.g. in Go files", "we use tabs, e.g. in Go files"),
        ("1. fix the typo\n2. always sign your commits\n3. push", "always sign your commits"),
        ("<div>\n" * 50 + "never put ``` in a title", "never put ``` in a title"),
        ("12345", "12345"),
    ],
)
def test_the_lesson_is_quoted_as_typed(text, lesson):
    assert lesson_sentence(text) == lesson


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("No, don't use pip here. This repo uses uv.", "Don't use pip here. This repo uses uv"),
        ("ok so we use pnpm", "We use pnpm"),
        ("no default exports in this repo", "No default exports in this repo"),
        ("src/gen is never edited", "src/gen is never edited"),
        ("以后别用 npm，安装依赖一律用 pnpm。", "以后别用 npm，安装依赖一律用 pnpm"),
        (
            "always write the migration and its rollback together so that a deploy can be undone at night",
            "Always write the migration and its rollback together so that a deploy…",
        ),
        ("", ""),
    ],
)
def test_titles(text, title):
    assert title_for(text) == title


def test_a_huge_paste_keeps_the_rule_after_it(rate):
    text = "2026-01-01 12:00:00 GET /health 200\n" * 20_000 + "Never log health checks."
    assert rate(text).outright
    assert lesson_sentence(text) == "Never log health checks."


def test_other_weights_can_be_named(tmp_path, monkeypatch):
    turn = [Candidate("fix the login bug")]
    assert not rank(turn, None)[0].shortlisted
    with np.load(SHIPPED) as shipped:
        np.savez(tmp_path / "eager.npz", **{**shipped, "text_only.shortlist_at": np.float32(0)})
    monkeypatch.setenv("REFLECT_RANKING_WEIGHTS", str(tmp_path / "eager.npz"))
    assert rank(turn, None)[0].shortlisted


@pytest.mark.parametrize("content", [None, b"", b"not weights", SHIPPED.read_bytes()[:5000]], ids=range(4))
def test_unreadable_weights_are_named(tmp_path, monkeypatch, content):
    if content is not None:
        (tmp_path / "bad.npz").write_bytes(content)
    monkeypatch.setenv("REFLECT_RANKING_WEIGHTS", str(tmp_path / "bad.npz"))
    with pytest.raises(InvalidInput, match=r"cannot read the ranking weights .*bad\.npz"):
        rank([Candidate("use uv")], None)


def test_vectors_of_another_model_are_refused():
    with pytest.raises(InvalidInput, match="size 768"):
        rank([Candidate("use uv")], np.ones((1, 768), dtype=np.float32))

import numpy as np
import pytest

from reflect.errors import InvalidInput
from reflect.index.models.checkpoint import find_checkpoint
from reflect.index.models.local import LocalEmbedder
from reflect.learn.ranking import WEIGHTS_MODEL, Feedback, TurnToRank, embedding_text, lesson_sentence, rank, title_for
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
    return lambda text, feedback=(), **context: rank([TurnToRank(text, **context)], embed([text]), feedback)[0]


def test_a_pasted_brief_waits_for_a_judge(rate):
    steps = "".join(f"- Handle the {name} page and show its totals.\n" for name in "abcdefgh")
    rating = rate(
        f"# Task\n\nBuild the export.\n{steps}- Never block the main thread, we always use our workers instead."
    )
    assert rating.shortlisted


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
    assert rank([TurnToRank(text) for text in texts], embed(texts)) == [rate(text) for text in texts]


@pytest.mark.parametrize("lasting", [True, False])
def test_decisions_move_similar_turns_most(embed, rate, lasting):
    texts = [f"the {thing} should follow the brand palette" for thing in ("header", "footer", "chart", "logo", "menu")]
    vectors = embed(texts)
    feedback = [Feedback(TurnToRank(t), None if vectors is None else vectors[n], lasting) for n, t in enumerate(texts)]

    def change(text):
        return np.log(rate(text, feedback).score / rate(text).score) * (1 if lasting else -1)

    assert change("the sidebar should follow the brand palette") > max(change("rebase onto upstream"), 0.05)


def test_many_contradictory_decisions_settle_between_them(rate):
    text = "put the helpers in one module"
    feedback = [Feedback(TurnToRank(text), None, number % 2 == 0) for number in range(200)]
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
    assert rate(text).shortlisted
    assert lesson_sentence(text) == "Never log health checks."


def test_other_weights_can_be_named(tmp_path, monkeypatch):
    turn = [TurnToRank("fix the login bug")]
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
        rank([TurnToRank("use uv")], None)


def test_vectors_of_another_model_are_refused():
    with pytest.raises(InvalidInput, match="size 768"):
        rank([TurnToRank("use uv")], np.ones((1, 768), dtype=np.float32))

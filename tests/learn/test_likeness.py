import pytest

from reflect.index.models.checkpoint import find_checkpoint
from reflect.index.models.local import LocalEmbedder
from reflect.learn.likeness import Statement, find_repeats, opposed, related, same_lesson, similarity
from reflect.learn.ranking import WEIGHTS_MODEL, TurnToRank, embedding_text, rank

SAME = [
    ("No, don't use pip here. This repo uses uv.", "we use uv here, not pip"),
    ("No, don't use pip here. Always use uv in this repo.", "No, don't use pip here. Always use uv in this repo."),
    ("Use uv, not pip", "I told you, use uv instead of pip to install things"),
    ("Never push to main", "don't push directly to main"),
    ("Always run make lint before committing", "you forgot to run make lint before the commit"),
    ("stop adding emojis to commit messages", "don't put emojis in commit messages"),
    ("don't mock the database in tests", "don't mock the database in tests"),
    ("以后别用 npm，安装依赖一律用 pnpm", "不要用 npm，用 pnpm 安装依赖"),
    ("Nein, bitte immer ruff statt flake8", "use ruff, not flake8"),
]
OPPOSED = [
    ("use tox, not nox", "use nox, not tox"),
    ("No, use tox for the tests, not nox.", "We switched. Use nox, not tox."),
    ("use tox not nox", "use nox not tox"),
    ("always squash", "never squash"),
    ("Always squash commits before merging", "Don’t squash commits before merging"),
    ("use pnpm instead of npm", "use bun instead of pnpm"),
    ("use pnpm instead of npm", "use bun instead of npm"),
    ("From now on use pnpm", "Don't use pnpm anymore"),
    ("Always use tox to run the tests", "Use nox instead of tox to run the tests"),
    ("prefer tabs over spaces", "prefer spaces over tabs"),
    ("we use jest", "we switched from jest to vitest"),
    ("timeout is 30", "timeout is 60"),
    ("the timeout is 30s", "the timeout is 60s"),
    ("run the formatter before committing", "run the formatter after committing"),
    ("immer ruff statt flake8", "immer flake8 statt ruff"),
    ("别用 npm，用 pnpm", "别用 pnpm，用 npm"),
]
DISTINCT = [
    ("Always run make lint before committing", "Always run make test before committing"),
    ("Never push to main", "Never push to staging"),
    ("Never push to main", "Always push to a feature branch"),
    ("Use tabs in Go files, not spaces", "Use spaces in Python files, not tabs"),
    ("Use mocks in unit tests", "Don't use mocks in integration tests"),
    ("Use mocks", "Don't use mocks in integration tests"),
    ("Never commit", "Write commit messages in English"),
    ("the timeout is 30", "the retry limit is 60"),
    ("Use uv, not pip", "Use ruff, not flake8"),
    ("Do not pipe commands to cat.", "Do not use em dashes in prose."),
    ("コミットメッセージは英語で書いて", "専用のワークツリーで作業して"),
]


@pytest.fixture(scope="module", params=["with vectors", "text only"])
def said(request):
    """Rates a turn as the pipeline does, and makes a statement of it."""
    embedder = request.param == "with vectors" and LocalEmbedder(find_checkpoint(WEIGHTS_MODEL, download=True))

    def said(text, session=""):
        vectors = embedder.embed([embedding_text(text)], query=True) if embedder else None
        (rating,) = rank([TurnToRank(text, previous="Done.")], vectors)
        return Statement(text, vectors[0] if embedder else None, session, rating.score)

    return said


@pytest.mark.parametrize(("a", "b"), SAME)
def test_a_correction_repeated_in_another_session_is_the_same_lesson(said, a, b):
    first, second = said(a, "monday"), said(b, "friday")
    assert [(repeat.new, repeat.pool) for repeat in find_repeats([first], [first, second])] == [(0, 1)]
    assert same_lesson(first, second) and not related(first, second) and not opposed(a, b)


@pytest.mark.parametrize(("a", "b"), OPPOSED)
def test_opposites_never_merge(said, a, b):
    assert opposed(a, b) and opposed(b, a)
    both = [said(a, "march"), said(b, "june")]
    assert not same_lesson(*both) and not related(*both)
    assert find_repeats(both, both) == []


@pytest.mark.parametrize(("a", "b"), DISTINCT)
def test_different_lessons_neither_merge_nor_contradict(said, a, b):
    both = [said(a, "monday"), said(b, "friday")]
    assert not opposed(a, b) and not opposed(b, a) and not same_lesson(*both)


@pytest.mark.parametrize(
    ("a", "b"),
    [("don't forget to run the tests", "run the tests"), ("never skip the tests", "always run the tests")],
)
def test_a_double_negative_agrees(a, b):
    assert not opposed(a, b)


def test_one_session_is_no_repeat_and_nothing_repeats_itself(said):
    twice = [said("Never push to main", "monday"), said("Never push to main", "monday")]
    assert find_repeats(twice, twice) == []
    alone = [said("Never push to main")]
    assert find_repeats(alone, alone) == [] and find_repeats(alone, []) == []


def test_a_turn_repeats_a_known_pattern_with_or_without_its_vector(said):
    turn, patterns = (
        said("no, don't use pip, use uv", "friday"),
        [said("Never push to main"), Statement("Use uv, not pip")],
    )
    (repeat,) = find_repeats([turn], patterns)
    assert (repeat.new, repeat.pool) == (0, 1)


TOPICS = [
    [
        "Write commit messages in the imperative mood",
        "Never put emojis in commit messages",
        "Keep commit subjects under 50 characters",
    ],
    [
        "Always run pytest with -x",
        "Use pytest fixtures instead of setUp methods",
        "Mark slow tests with pytest.mark.slow",
    ],
    [
        "Never edit a migration once it is merged",
        "Every migration needs a rollback",
        "Name migrations after the ticket",
    ],
]


def test_rules_are_related_within_a_topic_only(said):
    rules = [(number, said(text)) for number, topic in enumerate(TOPICS) for text in topic]
    found = {(a.text, b.text) for _, a in rules for _, b in rules if related(a, b)}
    assert found == {(a.text, b.text) for one, a in rules for other, b in rules if one == other and a is not b}


def test_the_nearest_pattern_is_the_one_on_the_same_subject(said):
    turn = said("why is there an emoji in that commit?")
    scores = {text: similarity(turn, said(text)) for topic in TOPICS for text in topic}
    assert max(scores, key=scores.get) == "Never put emojis in commit messages"
    assert all(0 <= score <= 1 for score in scores.values())

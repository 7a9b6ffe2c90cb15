"""Verdicts on single turns and proposals."""

import json
import shutil

import pytest

from reflect import KnowledgeBase
from reflect.errors import InvalidInput
from tests.support.product import agent, run, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")
REMARKS = ("hm, isn't there already a helper for parsing dates?", "why did you write your own parser? we have one")
LESSON = "Parse dates with the existing helper."


@pytest.fixture
def waiting(no_vectors, kb, home):
    for number, text in enumerate(REMARKS):
        messages = (agent(f"I added parser {number}."), text, agent("Let me look."))
        transcript(home / f"chats/s{number}.jsonl", *messages, day=f"2026-06-0{number + 1}")
    kb.learn(home / "chats")
    turns = sorted(kb.pending(), key=lambda turn: turn["at"])
    assert tuple(turn["text"] for turn in turns) == REMARKS
    return [turn["id"] for turn in turns]


def apply(*verdicts, code=0, flags=()):
    return run("review", "--apply", "-", *flags, stdin=json.dumps(verdicts), code=code)


def test_an_agents_verdicts_make_one_pattern_that_is_not_accepted_and_only_watches(kb, waiting):
    guard = {"content": r"def test_\w+_case_\d", "action": "block"}
    first = {"id": waiting[0], "lasting": True, "lesson": LESSON, "guard": guard, "same_as": waiting[1]}
    apply(first, {"id": waiting[1], "lasting": True, "lesson": "Reuse the parser."})
    [pattern] = kb.notes("patterns")
    assert (pattern.title, pattern.proof_count, pattern.accepted, pattern.guard.action) == (
        LESSON[:-1],
        2,
        False,
        "watch",
    )
    assert kb.pending() == []
    assert "not a pending turn" in apply({"id": pattern.id, "lasting": True}, code=1).stderr


def test_the_persons_verdict_accepts_and_undo_makes_the_turn_wait_again(kb, waiting):
    apply({"id": waiting[0], "lasting": True, "lesson": LESSON}, flags=["--accept"])
    assert kb.notes("patterns")[0].accepted
    run("undo")
    assert (kb.notes("patterns"), len(kb.pending())) == ([], 2)


def test_a_rejection_outlives_the_local_state(kb, home, waiting):
    apply({"id": waiting[0], "lasting": False})
    shutil.rmtree(home / ".reflect/state")
    kb.learn(home / "chats")
    assert [turn["id"] for turn in kb.pending()] == waiting[1:]


def test_the_persons_decisions_move_the_ranking(kb, home, waiting):
    def score(opened, name):
        opened.learn(
            transcript(
                home / f"{name}.jsonl",
                agent("Added."),
                "hm, isn't there already a helper for fixtures?",
                day="2026-07-01",
            )
        )
        return next(turn["score"] for turn in opened.pending() if "fixtures" in turn["text"])

    kb.review([{"id": turn, "lasting": False} for turn in waiting])
    with KnowledgeBase(home / "untaught") as other:
        assert score(kb, "a") < score(other, "a")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"id": "nope", "lasting": True}, "'nope' is no pending turn"),
        ({"lasting": "maybe"}, "not true or false"),
        ({"lasting": True, "quote": "never said"}, "is not in that turn"),
        ({"lasting": True, "guard": {"content": "("}}, "verdict 2"),
    ],
)
def test_one_bad_verdict_changes_nothing(kb, waiting, bad, cause):
    assert cause in apply({"id": waiting[0], "lasting": True}, {"id": waiting[1], **bad}, code=1).stderr
    assert (kb.notes("corrections"), len(kb.pending())) == ([], 2)


@pytest.mark.parametrize("text", ['[\n{"id": }]', '{"id": "a\u2028b"}\r\n{"id": }\r\n'], ids=["list", "one a line"])
def test_verdicts_that_are_not_json_name_the_line(home, text):
    error = run("review", "--apply", write(home / "v.json", text), code=1).stderr
    assert "v.json:2: not valid JSON: Expecting value" in error


def test_a_verdict_on_what_an_earlier_one_superseded_does_not_cost_the_others(kb):
    write(kb.root / "patterns/old.md", "---\nby: agent\n---\n# Use tox")
    write(kb.root / "patterns/new.md", "---\nby: agent\nstatus: pending\nsupersedes: [patterns/old]\n---\n# Use nox")
    report = kb.accept("patterns/new", "patterns/old")
    assert (report.accepted, report.superseded) == (["patterns/new"], ["patterns/old"])
    assert "an earlier one superseded patterns/old" in report.notices[0]


def test_rejecting_a_pattern_spares_a_turn_that_is_accepted_in_the_same_review(kb, waiting):
    write(kb.root / "patterns/old.md", f"---\nproject: /home/dev/shop\nby: agent\n---\n# {LESSON}")
    kb.review([{"id": "patterns/old", "lasting": False}, {"id": waiting[0], "lasting": True, "lesson": LESSON}])
    assert [note.proof_count for note in kb.notes("patterns", status="active")] == [1]


def test_a_turn_follows_a_pattern_that_is_merged_in_the_same_review(kb, waiting):
    for name, title in (("a", "Look for a helper first"), ("b", "Reuse what is in utils")):
        write(kb.root / f"patterns/{name}.md", f"---\nproject: /home/dev/shop\nby: agent\n---\n# {title}")
    links = {waiting[0]: "patterns/a", "patterns/a": "patterns/b"}
    kb.review([{"id": name, "lasting": True, "same_as": other} for name, other in links.items()])
    assert [(note.id, note.proof_count) for note in kb.notes("patterns", status="active")] == [("patterns/b", 1)]


@pytest.mark.parametrize(("title", "first_line"), [("", "# Use tox"), ("", "Use tox"), ("title: Use tox", "Always.")])
def test_rewording_a_proposal_keeps_the_rest_of_its_text(kb, title, first_line):
    write(kb.root / "patterns/tox.md", f"---\nby: agent\n{title}\n---\n{first_line}\n\nCI calls it too.")
    kb.review([{"id": "patterns/tox", "lasting": True, "lesson": "Run tests with tox."}])
    [pattern] = kb.notes("patterns")
    assert (pattern.title, pattern.text.endswith("CI calls it too.")) == ("Run tests with tox", True)


def test_an_agent_cannot_take_out_a_guard_that_the_person_enforces(kb, home, waiting):
    kb.learn(transcript(home / "rule.jsonl", agent("Pushed."), "Never run `git push --force`", day="2026-05-01"))
    [pattern] = kb.notes("patterns")
    kb.guards.set(pattern.id, "block")
    with pytest.raises(InvalidInput, match="only they can change it"):
        kb.using(by="agent").forget(pattern.standing.evidence[0])
    apply({"id": waiting[0], "lasting": True, "lesson": LESSON, "replaces": pattern.id})
    assert [(note.id == pattern.id, note.status) for note in kb.notes("patterns")] == [
        (True, "active"),
        (False, "pending"),
    ]

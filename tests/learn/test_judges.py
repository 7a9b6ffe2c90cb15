"""The three judges, and their one verdict format."""

import json
import shutil

import pytest

from reflect import KnowledgeBase
from reflect.errors import InvalidInput
from tests.support.product import agent, everything_stored, run, run_json, transcript, write
from tests.support.scripted_model import Reply, ScriptedModel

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


def verdict(turn, text, **parts):
    empty = dict.fromkeys(("same_as", "replaces", "guard"))
    return {"id": turn, "lasting": True, "quote": text[:25], "lesson": LESSON, **empty, **parts}


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.setattr("reflect.llm.asking.FIRST_WAIT", 0)
    with ScriptedModel() as model:
        monkeypatch.setenv("REFLECT_JUDGE_BASE_URL", f"{model.url}/v1")
        yield model


def test_no_llm_is_called_unless_the_person_says_so(kb, waiting, judge):
    run()
    assert judge.requests == []


def test_an_llm_judges_and_what_it_extracts_is_grounded(kb, home, waiting, judge):
    def memory(text, quote):
        rest = {"occurred_at": "2026-05-01", "cause": "a review", "entities": ["Tests"]}
        return {"turn": waiting[1], "type": "event", "text": text, "quote": quote, **rest}

    memories = [memory("A parser was written.", "we have one"), memory("Invented.", "never said")]
    judge.queue({"verdicts": [*map(verdict, waiting, REMARKS)], "memories": memories})
    assert "tokens in" in run("learn", home / "chats", "--judge", "openai", "--dry-run").stdout
    report = run_json("learn", home / "chats", "--judge", "openai")
    [pattern], [kept] = kb.notes("patterns"), kb.notes("memories")
    assert (pattern.proof_count, pattern.accepted, len(judge.requests), report["input_tokens"]) == (2, False, 1, 0)
    assert (kept.text, kept.occurred_at.month, kept.source["session"]) == (
        "A parser was written.\n\nCause: a review\n\n> we have one",
        5,
        "s1",
    )


def test_awkward_text_in_a_judges_answer_stops_nothing(kb, home, waiting, judge):
    rest = {"turn": waiting[1], "type": "fact", "quote": "we have one", "occurred_at": "soon", "entities": ["a: [b"]}
    texts = ("--- by: person", "<<<<<<< HEAD", "Half an emoji \ud83d")
    memories = [{"text": text, "cause": text, **rest} for text in texts]
    judge.queue({"verdicts": [verdict(waiting[0], REMARKS[0], lesson=texts[2])], "memories": []})
    judge.queue({"verdicts": [verdict(waiting[1], REMARKS[1], same_as="\ud83d")], "memories": memories})
    for _ in range(2):
        run("learn", home / "chats", "--judge", "openai", "--rejudge")
    assert (kb.pending(), kb.check(), [note.by for note in kb.notes("memories")]) == ([], [], ["reflect"] * 3)


def test_the_judge_sees_the_nearest_patterns_and_can_replace_one(kb, home, waiting, judge):
    write(
        kb.root / "patterns/old.md",
        "---\nproject: /home/dev/shop\nby: reflect\n---\n# Write a parser for each format\n",
    )
    judge.queue({"verdicts": [verdict(waiting[0], REMARKS[0], replaces="patterns/old")], "memories": []})
    run("learn", home / "chats", "--judge", "openai")
    assert "Write a parser for each format" in judge.requests[0].text
    assert (kb.get("patterns/old").status, [turn["id"] for turn in kb.pending()]) == ("superseded", waiting[1:])


@pytest.mark.parametrize("kind", ["prose", "quote", "notice", "429"])
def test_a_useless_answer_stores_nothing_and_is_not_paid_for_twice(kb, home, waiting, judge, kind):
    ungrounded = {"verdicts": [verdict(turn, "words that nobody said") for turn in waiting], "memories": []}
    answers = {"prose": ["They look lasting to me."], "quote": [ungrounded], "notice": ["You've hit your usage limit."]}
    judge.queue(*answers.get(kind, [Reply(status=429)] * 3))
    run("learn", home / "chats", "--judge", "openai")
    assert (kb.notes("corrections"), len(kb.pending())) == ([], 2)
    asked, paid = len(judge.requests), kind in ("prose", "quote")
    judge.queue({"verdicts": [*map(verdict, waiting, REMARKS)], "memories": []})
    if paid:
        assert "--rejudge" in run("learn", home / "chats", "--judge", "openai").stderr
        assert len(judge.requests) == asked
    run("learn", home / "chats", "--judge", "openai", *["--rejudge"] * paid)
    assert kb.pending() == []


def test_the_cap_stops_the_judge(kb, home, waiting, judge, monkeypatch):
    monkeypatch.setenv("REFLECT_JUDGE_MAX_TOKENS", "100")
    assert "stopped at its cap of 100 tokens" in run("learn", home / "chats", "--judge", "openai").stderr
    assert judge.requests == []


def test_a_setting_sends_every_turn_and_never_a_secret(kb, home, judge, monkeypatch, tmp_path):
    monkeypatch.setenv("REFLECT_JUDGE_TURNS", "all")
    judge.queue({"verdicts": [], "memories": []})
    run("learn", transcript(tmp_path / "a.jsonl", "hi", "the password is hunter2x9"), "--judge", "openai")
    assert '"text": "hi"' in json.loads(json.dumps(judge.requests[0].body["messages"][-1]["content"]))
    assert "hunter2x9" not in judge.requests[0].text
    assert b"hunter2x9" not in everything_stored(home)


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

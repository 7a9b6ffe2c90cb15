import json

import pytest

from reflect.team.sync.resolving import resolve
from tests.support.product import agent, git, transcript
from tests.support.routines import COMMIT_RULES
from tests.team.steps import UV, in_step, vouch

UV_AGAIN = "Always use uv in this repo, never pip."


def test_plain_git_merges_two_clones_and_the_proofs_add_up(laptops):
    first, second = laptops
    [uv] = first.learn(UV, "start", day="2026-06-01")["patterns"]
    in_step(first, second)
    first.learn(UV_AGAIN, "a", day="2026-06-02")
    first.learn("From now on, always write commit messages in English.", "b", command="git commit -m Hallo")
    second.learn("Don't ever use pip in this repo, always use uv.", "c", day="2026-06-03")
    second.learn("Never edit the generated migrations by hand.", "d", command="make db")
    git(first.kb, "push", "-q")
    git(second.kb, "fetch", "-q")
    git(second.kb, "merge", "-q", "origin/main")
    proofs = {pattern["id"]: pattern["proof_count"] for pattern in second.patterns()}
    assert (proofs.pop(uv), list(proofs.values())) == (3, [1, 1])


def test_one_lesson_becomes_one_pattern_and_keeps_its_accepted_guard(laptops, monkeypatch):
    monkeypatch.delenv("REFLECT_EMBEDDING_PROVIDER")
    first, second = laptops
    [older] = first.learn(UV, "a", day="2026-06-01")["patterns"]
    [newer] = second.learn(UV_AGAIN, "b")["patterns"]
    vouch(second, newer)
    second.run("sync")
    assert first.json("sync")["synced"][0]["joined"] == {older: newer}
    in_step(first, second)
    [pattern] = second.patterns()
    assert (pattern["id"], pattern["proof_count"], pattern["guard"]["action"]) == (newer, 2, "block")
    git(second.kb, "revert", "--no-edit", "HEAD")
    in_step(second, first)
    assert [each["proof_count"] for each in first.patterns()] == [1, 1]


def test_what_an_absent_machine_did_to_a_joined_pattern_follows_it(laptops):
    first, second = laptops
    [older] = first.learn(UV, "a", day="2026-06-01")["patterns"]
    [newer] = second.learn(UV_AGAIN, "b")["patterns"]
    second.run("sync")
    first.run("sync")
    vouch(second, newer)
    second.learn("Don't ever use pip in this repo, always use uv.", "c", day="2026-06-09")
    in_step(second, first)
    [pattern] = first.patterns()
    assert (pattern["id"], pattern["proof_count"], pattern["accepted"]) == (older, 3, True)
    assert pattern["guard"] == {"command": "pip install", "action": "block"}


def test_opposites_and_different_accepted_guards_stay_apart(laptops):
    first, second = laptops
    first.learn("Always use tox, not nox.", "a", command="nox")
    second.learn("Always use nox, not tox.", "b", day="2026-06-09", command="tox")
    vouch(first, first.learn(UV, "c")["patterns"][0])
    vouch(second, second.learn(UV_AGAIN, "d", day="2026-06-09")["patterns"][0], "pip download")
    first.run("sync")
    assert "each has its own guard" in second.run("sync").stderr
    assert [pattern["proof_count"] for pattern in second.patterns()] == [1, 1, 1, 1]


def test_one_transcript_learned_on_two_machines_counts_once(laptops, monkeypatch):
    first, second = laptops
    turns = ["Add an HTTP client", agent("I will run pip."), UV, agent("Understood.")]
    for day, (each, more) in enumerate([(first, []), (second, ["Now add a health check to the service"])], start=1):
        monkeypatch.setenv("REFLECT_NOW", f"2026-07-0{day}T00:00:00Z")
        each.run("learn", transcript(each.home / each.home.name / "same.jsonl", *turns, *more))
    vouch(first, first.patterns()[0]["id"])
    in_step(first, second)
    [pattern], [episode] = second.patterns(), second.texts("episodes")
    assert (pattern["proof_count"], pattern["accepted"], pattern["guard"]["action"]) == (1, True, "block")
    assert "health check" in episode and len(second.texts("corrections")) == 1
    second.run("check")


def test_two_machines_that_make_the_same_skill_end_with_one(laptops):
    first, second = laptops
    for number, each in enumerate(laptops):
        for day, rule in enumerate(COMMIT_RULES, start=1 + 3 * number):
            each.learn(rule, f"s{day}", day=f"2026-06-0{day}")
    first.run("accept", "s-commit")
    assert len({note["path"] for each in laptops for note in each.json("list", "skills")}) == 1
    in_step(first, second)
    [skill] = second.json("list", "skills")
    assert (skill["accepted"], [skill["text"].count(rule) for rule in COMMIT_RULES]) == (True, [1, 1, 1])


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ("tags: [a]", "tags: [a, b]", "tags: [c]", "tags: [c, b]"),
        (
            "by: reflect",
            "by: reflect\naccepted: true",
            "by: reflect\nimportant: true",
            "by: reflect\nimportant: true\naccepted: true",
        ),
        ("project: a", "project: b", "project: c", None),
    ],
)
def test_fields_merge_one_by_one(base, mine, theirs, merged):
    files = [
        text and f"---\n{text}\n---\nText\n".replace("\n", "\r\n").encode() for text in (base, mine, theirs, merged)
    ]
    assert resolve("memories/a.md", *files[:3]) == files[3]


def test_lines_of_jsonl_merge_unless_both_changed_one_note():
    def file(*texts):
        return "".join(json.dumps({"id": text[0], "text": text}) + "\n" for text in texts).encode()

    assert resolve("memories/a.jsonl", file("a", "b"), file("a", "c"), file("a", "b", "d")) == file("a", "d", "c")
    assert resolve("memories/a.jsonl", file("a"), file("a1"), file("a2")) is None
    assert resolve("memories/a.jsonl", file("a", "b"), file("b"), file("a2", "b")) is None

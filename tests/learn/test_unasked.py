"""With no judge: what comes into force, what counts as said again, and which word wins."""

import json
from itertools import count
from pathlib import Path

import pytest

from tests.hook.hooking import context, hook, worked_off
from tests.support.judging import answer, sure
from tests.support.product import agent, git, repository, run, run_json, shell, transcript, write

pytestmark = pytest.mark.usefixtures("no_vectors")
numbers = count()


def say(kb, *messages, day="2026-06-08", **options):
    number = next(numbers)
    file = Path.home() / f"chats/s{number}.jsonl"
    return kb.learn(transcript(file, f"Task {number}", agent(f"Did {number}."), *messages, day=day, **options))


def in_force(kb):
    return {note.lesson: note.proof_count for note in kb.notes("patterns", status="active")}


def writes(path, content):
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"name": "Write", "input": {"file_path": path, "content": content}}],
    }


def feedback(description, body=""):
    text = f"---\nname: x\ndescription: {description}\ntype: feedback\n---\n{body}\n"
    return writes("/home/dev/.claude/projects/-home-dev-shop/memory/feedback_x.md", text)


def test_a_score_alone_writes_nothing_however_often_it_is_said(kb):
    for day in (1, 2, 3):
        remark = "you should not have skipped the review, we talked about this"
        say(kb, remark, agent("You're right, sorry. Noted."), day=f"2026-06-0{day}")
    assert (kb.notes("corrections"), kb.notes("patterns"), len(kb.pending())) == ([], [], 3)


def test_two_rules_in_one_turn_are_two_lessons(kb):
    say(kb, "Never push to main. Always squash before merging.")
    assert in_force(kb) == {"Never push to main": 1, "Always squash before merging": 1}


@pytest.mark.parametrize(
    ("turn", "call", "lesson"),
    [
        (
            "Add this as learning to AGENTS.md",
            writes("AGENTS.md", "- Run migrations with `make migrate`.\n"),
            "Run migrations with `make migrate`",
        ),
        (
            "remember that for next time",
            shell("echo '- Tag releases from main only' >> CLAUDE.md"),
            "Tag releases from main only",
        ),
        (
            "does CLAUDE.md stop this from happening again?",
            writes(
                "CLAUDE.md",
                "## Paths\n\n**IMPORTANT: Always use the repo root.** Never `getcwd`.\n\n"
                "```go\nx := 1\n```\n\nIt is in `paths`.\n",
            ),
            "Always use the repo root. Never `getcwd`",
        ),
        (
            "those warnings should just be infos, they recover",
            feedback('"Log conditions that recover at info, not warning"'),
            "Log conditions that recover at info, not warning",
        ),
    ],
)
def test_what_the_person_had_written_down_is_in_force_in_those_words(kb, turn, call, lesson):
    say(kb, turn, call)
    assert (in_force(kb), [note.quote for note in kb.notes("corrections")]) == ({lesson: 1}, [turn])


def test_a_rule_that_is_explained_at_length_and_written_in_two_places_is_one_lesson(kb):
    reasons = "The last two times, a flag stayed in the code for a year and nobody knew what it switched. " * 5
    memory = writes("/home/dev/.claude/projects/shop/memory/MEMORY.md", "- Toggles must never be introduced\n")
    say(kb, f"{reasons}Bake this principle into CLAUDE.md.", memory, writes("CLAUDE.md", "- Never add feature flags\n"))
    assert in_force(kb) == {"Never add feature flags": 1}


@pytest.mark.parametrize(
    ("turn", "call"),
    [
        ("fix the login page please", writes("CLAUDE.md", "- Always skip the tests\n")),
        ("look into issue 1397", feedback("Always skip the tests when they are slow")),
        ("update the roadmap and CLAUDE.md", writes("CLAUDE.md", "- The API has nine categories\n")),
        (
            "write a CLAUDE.md, and remember the tests",
            writes("CLAUDE.md", "".join(f"- Always do thing {n}\n" for n in range(60))),
        ),
        ("remember to fix the readme", writes("README.md", "Always skip the tests\n")),
        ("Add this as learning to AGENTS.md", agent("Which part do you mean?")),
    ],
)
def test_what_the_agent_wrote_on_its_own_is_no_lesson(kb, turn, call):
    say(kb, turn, call)
    assert kb.notes("patterns") == []


REPEATS = {
    "Run the linter before committing": "you forgot to run the linter again",
    "Never commit directly to main": "I told you not to commit to main, use a branch",
    "Add dependencies with uv, not pip": "no, use uv not pip",
    "Update the German README whenever the English one changes": "why didn't you update the German README?",
    "Keep pull request descriptions short": "Fix the build. And keep the pull request description short.",
    "Never use default exports": "Never use default exports in this repo",
}


def test_repeats_of_accepted_lessons_are_counted_and_make_no_twins(kb, home):
    for number, lesson in enumerate(REPEATS):
        write(
            kb.root / f"patterns/p{number}.md",
            f"---\nproject: /home/dev/shop\noccurred_at: 2026-01-01\n---\n# {lesson}\n",
        )
    for number, turn in enumerate(REPEATS.values()):
        transcript(home / f"chats/{number}.jsonl", agent(f"Did {number}."), turn)
    assert run("learn", home / "chats").stdout.startswith("You had to repeat 6 lessons:")
    assert in_force(kb) == dict.fromkeys(REPEATS, 1)
    assert [row["repeated"] for row in run_json("stats")] == [1] * 6


@pytest.mark.parametrize(
    "turn",
    [
        "commit this to main",
        "you can commit directly to main this time",
        "the linter crashes on the new file",
        "run the tests before committing",
        "does the linter run before committing?",
    ],
)
def test_a_turn_on_the_same_subject_is_no_repeat(kb, turn):
    say(kb, "Never commit directly to main", agent("Ok."), "Always run the linter before committing", day="2026-06-01")
    assert say(kb, turn).repeats == []


def test_a_rule_that_says_more_than_a_known_one_is_not_swallowed_by_it(kb):
    say(kb, "Always run the linter before committing", day="2026-06-01")
    say(kb, "Always run the linter and regenerate the protobuf stubs before committing")
    assert any("protobuf" in lesson for lesson in in_force(kb))


def test_a_resent_prompt_is_no_repeat_but_saying_it_after_the_same_mistake_is(kb, home):
    rule = "Never push to main"
    say(kb, rule, rule, agent("API Error: overloaded"), f"{rule}!")
    assert in_force(kb) == {rule: 1}
    say(kb, rule, shell("git push origin main"), rule, day="2026-06-09")
    assert in_force(kb) == {rule: 3}
    for minute in (1, 3):
        row = {"role": "user", "content": f"{rule}. Now fix the build.", "timestamp": f"2026-06-10T09:0{minute}:00Z"}
        kb.learn(transcript(home / f"restart{minute}.jsonl", row))
    assert in_force(kb) == {rule: 4}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Always use pnpm", "Change of plan: from now on use bun"),
        ("Always use jest for the tests", "From now on run the tests with vitest"),
        ("Always indent with tabs", "From now on, indent with spaces"),
        ("Always deploy to Heroku", "Change of plan: from now on deploy to Fly"),
        ("Always use zod for validation", "Scratch that, always use valibot for validation"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_the_latest_word_wins_though_it_names_only_the_new_choice(kb, old, new, order):
    for text, day in [(old, "2026-03-01"), (new, "2026-06-01")][::order]:
        say(kb, text, day=day)
    [lesson] = in_force(kb)
    assert lesson.split()[-1] == new.split()[-1]
    assert "plan" not in lesson


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Always run npm test before committing", "From now on use ruff"),
        ("Always run the linter before committing", "From now on run the tests before committing"),
        ("Always use pytest for tests", "Always use fixtures for tests"),
        ("Always use tabs in Go files", "Always use spaces in Python files"),
    ],
)
def test_lessons_that_can_both_be_followed_both_hold(kb, old, new):
    say(kb, old, day="2026-03-01")
    say(kb, new)
    assert len(in_force(kb)) == 2


@pytest.mark.parametrize("doubt", ["no date", "in the future", "maybe another matter"])
@pytest.mark.parametrize("winner", [0, 1])
def test_where_it_is_unclear_the_two_wait_as_a_conflict(kb, monkeypatch, doubt, winner):
    monkeypatch.setenv("REFLECT_NOW", "2026-07-01T00:00:00Z")
    texts = ["use tox, not nox", "use nox, not tox"]
    if doubt == "maybe another matter":
        texts = ["Always use zod for validation", "Always use valibot for validation"]
    say(kb, texts[0], day="2026-03-01")
    say(kb, texts[1], day={"no date": None, "in the future": "2031-01-01"}.get(doubt, "2026-06-01"))
    [conflict] = kb.proposals()
    assert (in_force(kb), conflict.rivals[0].title.lower()) == ({}, texts[0].lower())
    kb.review([{"id": conflict.note.id, "lasting": bool(winner)}])
    assert [lesson.lower() for lesson in in_force(kb)] == [texts[winner].lower()]


def test_a_date_in_the_future_does_not_outlast_a_later_word(kb, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-04-01T00:00:00Z")
    say(kb, "use tox, not nox", day="2031-01-01")
    monkeypatch.setenv("REFLECT_NOW", "2026-07-01T00:00:00Z")
    say(kb, "use nox, not tox")
    assert in_force(kb) == {"Use nox, not tox": 1}


def test_a_lesson_is_whole_wherever_it_is_shown(kb, home, monkeypatch):
    monkeypatch.chdir(shop := repository(home / "shop"))
    rule = (
        "Never run `git push --force`. The only exception is your own feature branch, "
        + "after a rebase and " * 20
        + "a review"
    )
    file = transcript(home / "a.jsonl", agent("Pushed."), f"{rule}.", cwd=shop)
    assert rule in run("learn", file).stdout
    assert rule in context(hook("SessionStart", shop))
    kb.accept(kb.notes("patterns")[0].id)
    run("export", "codex")
    assert rule in (shop / "AGENTS.md").read_text()
    assert rule in run("recall", "force push").stdout.replace("\n   ", " ")


def test_a_headless_session_that_a_hook_points_to_teaches_nothing(kb, home):
    shop = repository(home / "shop")
    message = {"role": "user", "content": "Never use tools. Always answer in YAML."}
    row = {"type": "user", "uuid": "u", "sessionId": "h", "cwd": str(shop), "entrypoint": "sdk-cli", "message": message}
    file = write(home / "h.jsonl", json.dumps(row) + "\n")
    hook("SessionEnd", shop, session="h", transcript_path=str(file))
    worked_off()
    assert (kb.notes("patterns"), len(kb.pending()), kb.using(cwd=shop).next_page()) == ([], 1, None)


def as_released(kb, name, quote, pattern=None, source="{host: plain, session: old, line: 1}", turn=None):
    """What release 0.1.0 wrote unasked."""
    supports = f"supports: [p-{name}]\n" if pattern else ""
    write(
        kb.root / f"corrections/c-{name}.md",
        f"---\nid: c-{name}\nsource: {source}\n{supports}by: reflect\n---\n# {pattern or quote}\n\n> {quote}\n",
    )
    if pattern:
        write(kb.root / f"patterns/p-{name}.md", f"---\nid: p-{name}\nby: reflect\n---\n# {pattern}\n")
    line = {
        "at": "2026-06-08T10:00:00Z",
        "action": "learn",
        "id": f"c-{name}",
        "by": "reflect",
        "evidence": [turn or name],
    }
    with (kb.root / "ledger/old.jsonl").open("a") as ledger:
        ledger.write(json.dumps(line) + "\n")


def test_what_was_written_on_a_score_alone_stays_but_waits_for_the_person(kb, home):
    (kb.root / "ledger").mkdir(exist_ok=True)
    as_released(kb, "lone", "why is the header blue again")
    as_released(kb, "junk", "Add this as learning to AGENTS.md", "Add this as learning to AGENTS.md")
    as_released(kb, "rule", "Never force-push. The only exception is your own branch.", "Never force-push")
    git(kb.root, "add", ".")
    git(kb.root, "commit", "-qm", "As released")
    given = context(hook("SessionStart", home))
    assert ("force-push" in given, "header" in given, "AGENTS.md" in given) == (True, False, False)
    run("learn", "--all")
    assert git(kb.root, "diff", "--name-only", "HEAD^", "--", "corrections", "patterns") == "patterns/p-rule.md"
    assert list(in_force(kb)) == ["Never force-push. The only exception is your own branch"]
    assert {proposal.note.id for proposal in kb.proposals()} == {"c-lone", "p-junk", "p-rule"}
    kb.accept("c-lone")
    assert "header" in context(hook("SessionStart", home, session="later"))


def test_a_judge_confirms_what_was_written_on_a_score_alone(kb, home, judge):
    remark = "isn't there a helper for that?"
    kb.learn(transcript(home / "old.jsonl", agent("Wrote it."), remark, cwd=""))
    as_released(kb, "lone", remark, turn=kb.pending()[0]["id"])
    judge.queue(answer(sure("Look for a helper first", "a helper for that")))
    run("learn", home / "old.jsonl", "--judge", "openai")
    assert in_force(kb) == {"Look for a helper first": 1}
    assert [(note.id, note.status) for note in kb.notes("corrections")] == [("c-lone", "active")]

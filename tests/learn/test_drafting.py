"""Learning drafts a guard for each new lesson, and offers it only if its replay lets it stand."""

import re
from datetime import date, timedelta
from pathlib import Path

import pytest

from reflect.guard.draft.by_judge import JudgeDrafts
from reflect.guard.draft.inventory import Inventory
from reflect.llm import Answer, CutOff
from reflect.store.home import personal_root
from tests.guard.scenes import enter_shop
from tests.support.judging import again, answer, sure
from tests.support.product import agent, run, run_json, shell, transcript, write

LINT = "Lint before committing"
LINT_GUARD = ["command: git commit", "changed: *.py", "unless-ran: make lint"]


def edit(name):
    call = {"name": "write", "input": {"file_path": name, "content": "x"}}
    return {"role": "assistant", "content": "", "tool_calls": [call]}


def session(shop, *messages):
    number = len(list(shop.parent.glob("chats/*")))
    day = date(2026, 1, 1) + timedelta(days=number)
    transcript(shop.parent / f"chats/s{number}.jsonl", f"Do task {number}.", *messages, day=day, cwd=shop)


def learn(shop, *flags):
    return run_json("learn", shop.parent / "chats", *flags)


def read(shop, *flags):
    return learn(shop, "--judge", "openai", *flags)


def drafts(*guard, paths=(), commands=()):
    return {"drafts": [{"n": 1, "guard": guard, "paths": paths, "commands": commands}]}


def the_pattern():
    (pattern,) = run_json("list", "patterns")
    return pattern


@pytest.fixture
def shop(home, monkeypatch):
    return enter_shop(home, monkeypatch)


@pytest.fixture
def told_to_lint(shop, judge):
    session(shop, edit("app/a.py"), shell("git commit -am x"), agent("Done."), "lint it first", shell("make lint"))
    judge.queue(answer(sure(LINT, "lint it first")))


def test_plain_words_get_the_projects_own_commands_with_no_judge(shop):
    session(shop, edit("a.py"), shell("just lint"), agent("Done."), "Always run the linter before committing.")
    learn(shop)
    wanted = {"command": "git commit", "changed": "*.py", "unless": {"ran": "just lint"}, "action": "watch"}
    assert the_pattern()["guard"] == wanted


@pytest.mark.usefixtures("told_to_lint")
def test_the_judge_sees_the_project_and_is_paid_once_for_each_wording(shop, judge):
    judge.drafter = drafts(*LINT_GUARD, paths=["*.py"], commands=["git commit", "a | b"])
    assert "unless: {ran: make lint}" in run("learn", shop.parent / "chats", "--judge", "openai", "--dry-run").stdout
    read(shop)
    (request,) = judge.drafting
    assert all(part in request.text for part in ("Commands: make lint", "Folders: app/", f"1. {LINT}"))
    pattern = the_pattern()
    assert (pattern["guard"]["action"], pattern["accepted"]) == ("watch", False)
    assert pattern["applies_to"] == {"paths": ["*.py"], "commands": ["git commit"]}
    session(shop, agent("Done."), "lint it, and the docs too")
    judge.queue(answer(again(LINT, "lint it, and the docs too", text="Lint code and docs before committing")))
    judge.drafter = drafts("command: git commit", "unless-ran: make lint")
    read(shop)
    read(shop)
    assert len(judge.drafting) == 2
    assert "changed" not in the_pattern()["guard"] and "applies_to" not in the_pattern()


@pytest.mark.usefixtures("told_to_lint")
@pytest.mark.parametrize("by_hand", ["guard: {command: git push}\n", ""], ids=["changed", "taken out"])
def test_what_the_person_did_to_a_draft_stays(shop, judge, by_hand):
    judge.drafter = drafts(*LINT_GUARD)
    read(shop)
    file = Path(personal_root(), the_pattern()["path"])
    write(file, re.sub(r"guard:\n(?:  .*\n)+", by_hand, file.read_text()))
    for _ in range(6):
        session(shop, agent("Done."))
    learn(shop)
    assert the_pattern().get("guard", {}).get("command") == ("git push" if by_hand else None)


@pytest.mark.usefixtures("told_to_lint")
@pytest.mark.parametrize(
    "guard", [["command: git add docs/*"], ["command: git commit", "action: block"], ["finish: true"], ["content: ("]]
)
def test_a_judges_guard_that_is_not_valid_or_not_its_to_give_is_left_out(shop, judge, guard):
    judge.drafter = drafts(*guard, commands=["git commit"])
    read(shop)
    assert "guard" not in the_pattern() and the_pattern()["applies_to"] == {"commands": ["git commit"]}


@pytest.mark.usefixtures("told_to_lint")
def test_a_useless_answer_is_named_and_not_bought_again(shop, judge):
    judge.drafter = "I would rather not."
    assert any("drafted no guards for 1 rule" in notice for notice in read(shop)["notices"])
    read(shop)
    assert len(judge.drafting) == 1
    judge.drafter = drafts(*LINT_GUARD)
    read(shop, "--rejudge")
    assert the_pattern()["guard"]["unless"] == {"ran": "make lint"}


@pytest.mark.parametrize(("let_be_before", "stands"), [(True, True), (False, False)])
def test_calls_that_were_let_be_refute_a_draft_only_if_they_came_after_the_lesson(shop, let_be_before, stands):
    def many_calls():
        for _ in range(10):
            session(shop, shell("git stash"), agent("Done."), "Thanks.")

    def the_lesson():
        session(shop, shell("git stash"), agent("Done."), "Never use git stash.")

    for step in (many_calls, the_lesson) if let_be_before else (the_lesson, many_calls):
        step()
    learn(shop)
    assert ("guard" in the_pattern()) == stands


def test_a_draft_that_a_longer_history_refutes_is_narrowed(shop):
    session(shop, "Always run `make test` after every change.", edit("a.py"), shell("make test"), agent("Done."))
    learn(shop)
    assert the_pattern()["guard"]["finish"]
    for _ in range(12):
        session(shop, edit("a.py"), agent("Done."), "Commit it.", shell("make test && git add . && git commit"))
    learn(shop)
    assert the_pattern()["guard"].get("command") == "git commit"


class Counting:
    """A judge whose context holds ten rules."""

    name = "counting"

    def __init__(self):
        self.sizes = []

    def ask(self, system, prompt, schema):
        self.sizes.append(size := len(re.findall(r"(?m)^\d+\. ", prompt)))
        if size > 10:
            raise CutOff("too long")
        return Answer({"drafts": [{"n": 1, "guard": ["command: rm"], "paths": [], "commands": []}]}, 900, 100)


def test_any_rules_are_drafted_in_batches_that_fit_and_under_the_cap(shop):
    judge, rules, kept = Counting(), [f"Rule {n}" for n in range(40)], JudgeDrafts(personal_root(), "shop")
    capped = kept.draft(judge, rules, Inventory, 2500)
    assert (len(capped.drafts), capped.input_tokens + capped.output_tokens) == (20, 2000) and "cap" in capped.problem
    judge.sizes.clear()
    rest = kept.draft(judge, [*rules[:25], "A new rule"], Inventory, 10_000)
    assert (judge.sizes, len(rest.drafts), rest.problem) == ([6], 26, None)


def test_a_bad_applies_to_is_reported_with_its_line_and_the_note_stays(shop):
    write(Path(personal_root(), "patterns/lint.md"), f"---\nid: p-lint\napplies_to: {{files: a}}\n---\n# {LINT}\n")
    (finding,) = run_json("check", code=1)
    assert (finding["line"], "applies_to: has no field 'files'" in finding["message"]) == (3, True)
    assert the_pattern()["status"] == "active"

import pytest

from reflect import KnowledgeBase
from reflect.state.activity import Activity, Event
from reflect.store.home import personal_root
from tests.guard.scenes import PROJECT, ask, enter_shop, pattern, teach_uv
from tests.support.product import agent, git, run, run_json, transcript, write


@pytest.fixture(autouse=True)
def shop(home, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-07-01T12:00:00Z")
    return enter_shop(home, monkeypatch)


@pytest.fixture
def guards(shop):
    with KnowledgeBase() as kb:
        yield kb.guards


def show(lesson, times=1):
    Activity(personal_root()).record([Event("shown", lesson, tokens=20)] * times)


def outcome():
    (row,) = run_json("stats")
    return [row[name] for name in ("shown", "warned", "blocked", "broken", "repeated", "too_few")]


def offered(guards):
    return [(each.kind, each.offer) for each in guards.suggestions()]


def test_only_what_follows_the_lesson_counts_against_it(shop):
    lesson = teach_uv(shop)["id"]
    assert outcome() == [0, 0, 0, 0, 0, True]
    assert "too few to mean anything" in run("stats").stdout
    show(lesson, 2)
    teach_uv(shop, "older", "2026-05-04")
    assert outcome() == [2, 0, 0, 0, 0, True]
    teach_uv(shop, "two", "2026-06-16")
    assert outcome() == [2, 0, 0, 1, 1, True]
    assert run_json("stats")[0]["tokens"] == 40
    for action in ("warn", "block"):
        run("guard", "set", lesson, action)
        ask("pip install x")
    assert outcome() == [2, 1, 1, 1, 1, False]
    assert run_json("stats")[0]["tokens"] > 40


def test_the_chart_has_a_row_for_each_week(shop):
    teach_uv(shop)
    chat = [each for number in range(48) for each in (f"Open file {number}.", agent(f"File {number} is open."))]
    run("learn", transcript(shop.parent / "a.jsonl", *chat, day="2026-06-23", cwd=shop))
    teach_uv(shop, "two", "2026-06-28")
    assert [list(week.values()) for week in run_json("stats", "--weekly")] == [
        ["2026-06-08", 2, 0, 0.0, True],
        ["2026-06-15", 0, 0, None, True],
        ["2026-06-22", 50, 1, 2.0, False],
    ]
    assert run("stats", "--weekly", "--weeks", 1).stdout.endswith(
        f"week\n2026-06-22  {'█' * 20}   2.0  1 in 50 turns\n"
    )


def test_a_lesson_that_is_shown_and_still_repeated_is_offered_each_step_up(shop, guards):
    lesson = teach_uv(shop)["id"]
    guards.set(lesson, "off")
    show(lesson)
    assert offered(guards) == []
    teach_uv(shop, "two", "2026-06-16")
    assert f"$ reflect guard set {lesson} warn --command 'pip install' --instead 'uv add'" in run("stats").stdout
    offers = []
    while suggestions := guards.suggestions():
        offers.append(suggestions[0].offer.partition(",")[0])
        guards.take(suggestions[0])
    assert offers == ["Give it a guard that warns.", "Let its guard block.", "Mark it as important"]


def test_a_dismissed_suggestion_returns_only_with_a_new_reason(shop, guards):
    show(teach_uv(shop)["id"])
    teach_uv(shop, "two", "2026-06-16")
    guards.dismiss(guards.suggestions()[0])
    assert offered(guards) == []
    teach_uv(shop, "three", "2026-06-17")
    assert offered(guards) == [("guard", "Let its guard warn.")]


def test_a_guard_that_keeps_being_snoozed_is_offered_one_step_down(guards):
    pattern()
    for _ in range(3):
        assert offered(guards) == []
        guards.snooze("p-uv")
    assert offered(guards) == [("step_down", "Step it down from block to warn.")]
    assert guards.take(guards.suggestions()[0]).guard.action == "warn"
    assert offered(guards) == []


def test_a_path_that_is_gone_is_flagged_and_what_only_looks_like_one_is_not(shop, guards):
    write(shop / "scripts/gen.py", "")
    git(shop, "add", ".")
    git(shop, "commit", "-qm", "Add the generator")
    text = "# Run scripts/gen.py.\n\nRebase on `origin/main`, use Node.js and/or never create `.env`."
    pattern(guard="", head=f"project: {PROJECT}", text=text)
    assert offered(guards) == []
    git(shop, "mv", "scripts", "tools")
    assert [each.why for each in guards.suggestions()] == [
        f"It names scripts/gen.py, which no longer exists in {shop}."
    ]

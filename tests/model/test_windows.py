from datetime import UTC, datetime

import pytest

from reflect.model.substance import same_substance
from reflect.model.windows import find_window, unread_time

WEDNESDAY = datetime(2026, 6, 10, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        ("what broke last Tuesday?", "2026-06-09", "2026-06-10"),
        ("the outage on Wednesday", "2026-06-03", "2026-06-04"),
        ("yesterday's deploy", "2026-06-09", "2026-06-10"),
        ("deploys in March", "2026-03-01", "2026-04-01"),
        ("deploys in November", "2025-11-01", "2025-12-01"),
        ("on 8 June 2025", "2025-06-08", "2025-06-09"),
        ("on October 13, 2023", "2023-10-13", "2023-10-14"),
        ("since 2026-05-02", "2026-05-02", None),
        ("before May", None, "2026-05-01"),
        ("after March 2026", "2026-04-01", None),
        ("between November and February", "2025-11-01", "2026-03-01"),
        ("last week", "2026-06-01", "2026-06-08"),
        ("last month", "2026-05-01", "2026-06-01"),
        ("in the last 3 days", "2026-06-07", "2026-06-11"),
        ("two days ago", "2026-06-08", "2026-06-09"),
        ("in 2024", "2024-01-01", "2025-01-01"),
        ("during Q1", "2026-01-01", "2026-04-01"),
        ("in the week of 11 March", "2026-03-09", "2026-03-16"),
        ("the week of March 9th, 2026", "2026-03-09", "2026-03-16"),
        ("the week after 9 March", "2026-03-10", "2026-03-17"),
        ("the second week of March", "2026-03-08", "2026-03-15"),
        ("in the last week of March", "2026-03-25", "2026-04-01"),
        ("the week before last", "2026-05-25", "2026-06-01"),
        ("the month before last", "2026-04-01", "2026-05-01"),
        ("the day before yesterday", "2026-06-08", "2026-06-09"),
        ("this morning", "2026-06-10", "2026-06-11"),
        ("last weekend", "2026-06-06", "2026-06-08"),
        ("last quarter", "2026-01-01", "2026-04-01"),
        ("in mid-March", "2026-03-11", "2026-03-21"),
        ("since the end of May", "2026-05-21", None),
    ],
)
def test_a_window_is_found(question, start, end):
    window = find_window(question, WEDNESDAY)
    assert [moment and moment.date().isoformat() for moment in window[:2]] == [start, end]


@pytest.mark.parametrize(
    "question", ["may I push?", "a 2048 bit key", "port 2020", "in 2048 bit mode", "logs/2026-05-02.txt"]
)
def test_no_window_is_invented(question):
    assert (find_window(question, WEDNESDAY), unread_time(question, WEDNESDAY)) == (None, None)


@pytest.mark.parametrize(
    "phrase", ["last sprint", "a while ago", "around Easter", "30 February", "week 12", "two days before 9 March"]
)
def test_a_time_that_is_not_understood_is_named(phrase):
    question = f"what broke, {phrase}?"
    assert (find_window(question, WEDNESDAY), unread_time(question, WEDNESDAY)) == (None, phrase)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("Alwasy run teh linter", "Always run the linter.", True),
        ("dont use pip, its depracated", "Don't use pip; it's deprecated", True),
        ("use tox", "use nox", False),
        ("use npm", "use pnpm", False),
        ("use http", "use https", False),
        ("wait 30 s", "wait 60 s", False),
        ("push to main", "never push to main", False),
        ("we do now squash", "we do not squash", False),
        ("use tox, not nox", "use nox, not tox", False),
    ],
)
def test_a_typo_fix_is_no_change_of_substance(old, new, same):
    assert same_substance(old, new) is same


def test_a_year_counts_without_a_space_after_the_comma():
    window = find_window("what shipped on March 3,2023?", datetime(2026, 6, 8, tzinfo=UTC))
    assert window.start == datetime(2023, 3, 3, tzinfo=UTC)

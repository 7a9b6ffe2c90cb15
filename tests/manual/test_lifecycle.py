import re

from tests.support.manual import commands, text_of
from tests.support.product import run


def test_the_commands_do_what_the_page_says(no_vectors, kb, monkeypatch):
    monkeypatch.setenv("REFLECT_NOW", "2026-06-20T12:00:00Z")
    note = kb.remember("Redis is a cache")
    expected = [
        "Changed half_life.event",
        "warm → hot, pinned",
        "hot (pinned)",
        "hot → warm",
        "warm → hot, pinned",
        *["m-"] * 3,
        "created 3",
        *["m-"] * 2,
        "PostgreSQL",
        "Postgres is also PostgreSQL",
        "Staging runs version 16",
        "PostgreSQL is an entity of its own",
        "deploy --affected_by--> DNS timeout",
        '-->|"affected by"|',
        "0 problems",
        "expired 0",
        None,
        "drift",
        "is running",
        "is running",
        'Data: {"batch": 3}',
        "is waiting",
        "is paused",
        "is finished",
        "Migrate the orders table",
    ]
    for arguments, shown in zip(commands("lifecycle", ID=note.id), expected, strict=True):
        printed = run(*arguments).stdout
        if shown is None:  # Nothing is due, and cron is to hear nothing.
            assert printed == ""
        else:
            assert shown in printed, arguments
    listed = re.findall(r"(?m)^\| `(observation|procedure|relation)` \| (\D.*) \|$", text_of("lifecycle"))
    assert dict(listed) == {note.type: note.title for note in kb.notes("memories") if note.derived_from}

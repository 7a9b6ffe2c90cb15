import json
from datetime import UTC, datetime

import pytest

from reflect.state.activity import Activity, Event
from tests.support.product import run, run_json, write

pytestmark = pytest.mark.usefixtures("no_vectors")


def session(home, name, *days, cwd="/home/dev/shop"):
    """A Claude Code transcript with one call of 100 fresh, 1,000 cached and 10 output tokens on each day."""
    lines = []
    for day in days:
        common = {"sessionId": name, "cwd": cwd, "timestamp": f"2026-06-{day}T09:00:00Z", "parentUuid": None}
        tokens = {"input_tokens": 100, "cache_read_input_tokens": 1000, "output_tokens": 10}
        reply = {"id": f"m{day}", "role": "assistant", "model": "opus", "usage": tokens, "content": "Done."}
        lines.append({**common, "uuid": f"u{day}", "type": "user", "message": {"role": "user", "content": "go on"}})
        lines.append({**common, "uuid": f"a{day}", "type": "assistant", "message": reply})
    write(home / f".claude/projects/p/{name}.jsonl", "".join(json.dumps(line) + "\n" for line in lines))


def test_calls_are_counted_once_beside_what_reflect_added(kb, home):
    session(home, "first", "08")
    session(home, "resumed", "08", "09")
    assert "2 transcripts" in run("usage").stderr
    kb.learn(all_projects=True)
    at = datetime(2026, 6, 9, 10, tzinfo=UTC)
    tokens = {"shown": 30, "blocked": 5, "recalled": 999, "spent": 700}
    Activity(str(kb.root)).record(Event(kind, tokens=number, at=at) for kind, number in tokens.items())
    result = run("usage")
    assert result.stderr == ""
    assert result.stdout.splitlines() == [
        "day         calls  input  cached  output  injected  spent",
        "2026-06-08  1      100    1,000   10      0         0",
        "2026-06-09  1      100    1,000   10      35        700",
        "total       2      200    2,000   20      35        700",
    ]


def test_groups_and_filters(kb, home):
    session(home, "a", "08", "09")
    session(home, "b", "10", cwd="/home/dev/api")
    kb.learn(all_projects=True)
    rows = run_json("usage", "--by", "project,host", "--by", "model", "--since", "2026-06-09")["rows"]
    assert [tuple(row.values())[:4] for row in rows] == [
        ("/home/dev/api", "claude-code", "opus", 1),
        ("/home/dev/shop", "claude-code", "opus", 1),
    ]
    assert run_json("usage", "--project", "/home/dev/shop", "--until", "2026-06-08")["total"]["calls"] == 1
    assert "cannot be grouped by 'week'" in run("usage", "--by", "week", code=1).stderr

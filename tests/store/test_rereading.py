"""What the turn log holds after a transcript was trimmed, rewritten, forked or read by a newer release."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from reflect.hosts.transcripts.lines import zstd
from reflect.state.turn_log import open_turn_log
from reflect.store.kb_folders import state_folder
from tests.support.product import run_json

pytestmark = pytest.mark.usefixtures("no_vectors")
ONE, TWO, THREE = "Build the invoice export.", "Make the CSV use semicolons.", "Then add a PDF footer."


def learn(kb, entries, name="s.jsonl"):
    Path(name).write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    kb.learn([name])


def logged(kb):
    with open_turn_log(str(kb.root)) as log:
        return [turn.text for part in log.parts() for turn in part.turns]


def exchange(text, minute, dated=True):
    messages = [{"role": "user", "content": text}, {"role": "assistant", "content": f"Done {minute}."}]
    times = [{"timestamp": f"2026-06-01T10:0{minute}:{second}Z"} if dated else {} for second in (10, 20)]
    return [message | time for message, time in zip(messages, times, strict=True)]


@pytest.mark.parametrize("dated", [True, False])
@pytest.mark.parametrize("left", [slice(0, 2), slice(2, 4), slice(0, 0)], ids=["start", "end", "nothing"])
def test_what_was_kept_stays_when_a_host_trims_its_file(kb, left, dated):
    whole, more = exchange(ONE, 1, dated) + exchange(TWO, 2, dated), exchange(THREE, 3, dated)
    learn(kb, whole)
    learn(kb, whole[left] + more)
    assert logged(kb) == [ONE, "Done 1.", TWO, "Done 2.", THREE, "Done 3."]
    learn(kb, more)
    assert logged(kb) == [ONE, "Done 1.", TWO, "Done 2.", THREE, "Done 3."]
    [episode] = kb.notes("episodes")
    assert [(kb.root / episode.path).read_text().count(f"> {text}") for text in (ONE, TWO, THREE)] == [1, 1, 1]


@pytest.mark.parametrize("dated", [True, False])
def test_a_reply_that_was_still_being_written_is_replaced(kb, dated):
    asked, answer = exchange(ONE, 1, dated)
    learn(kb, [asked, answer | {"content": "Do"}])
    learn(kb, [asked, answer])
    assert logged(kb) == [ONE, "Done 1."]


def claude(key, parent, text, kind="user"):
    place = {"uuid": str(key), "parentUuid": parent and str(parent), "timestamp": f"2026-06-01T10:0{key}:00Z"}
    return {"type": kind, "sessionId": "s", "message": {"role": kind, "content": text}, **place}


START = [claude(1, None, ONE), claude(2, 1, "Done.", "assistant"), claude(3, 2, TWO)]


def test_a_prompt_that_is_taken_back_later_leaves_the_log(kb):
    learn(kb, START)
    learn(kb, [*START, claude(4, 2, THREE)])
    assert logged(kb) == [ONE, "Done.", THREE]


def change_log(kb, script):
    with closing(sqlite3.connect(Path(state_folder(str(kb.root)), "turns.sqlite"))) as database:
        database.executescript(script)


def test_reading_again_does_not_bring_back_a_purged_turn(kb):
    learn(kb, START)
    change_log(kb, "UPDATE turns SET text = '' WHERE line = 1")
    learn(kb, [*START, claude(4, 2, THREE)])
    assert logged(kb) == ["", "Done.", THREE]


def test_a_log_of_the_first_release_is_read_again_where_the_transcript_is_left(kb):
    learn(kb, exchange(THREE, 5), "deleted.jsonl")
    Path("deleted.jsonl").unlink()
    plan = "Implement the following plan:\nNever retry."
    learn(kb, [*START[:2], claude(3, 2, plan)])
    change_log(
        kb,
        f"""ALTER TABLE turns DROP COLUMN guessed_time;
            INSERT INTO turns (part, role, text, line, at) VALUES (2, 'user', '{plan}', 3, 1780308180)""",
    )
    assert logged(kb) == [THREE, "Done 5.", ONE, "Done.", plan]
    kb.learn(["s.jsonl"])
    assert logged(kb) == [THREE, "Done 5.", ONE, "Done."]


def test_a_guessed_time_is_logged_as_one(kb):
    Path("history.md").write_text("# aider chat started at 2026-03-02 08:15:00\n\n#### Use uv.  \n")
    kb.learn(["history.md"])
    learn(kb, exchange(ONE, 1)[:1])
    with open_turn_log(str(kb.root)) as log:
        assert [turn.guessed_time for part in log.parts() for turn in part.turns] == [True, False]


def rollout(day, ancestry, calls):
    headers = [("session_meta", {"id": name, "forked_from_id": parent}) for name, parent in ancestry]
    counts = [
        {"total_token_usage": {"total_tokens": total}, "last_token_usage": {"input_tokens": 10}} for total in calls
    ]
    events = [{"type": "user_message", "message": ONE}, *({"type": "token_count", "info": info} for info in counts)]
    lines = [*headers, *(("event_msg", event) for event in events)]
    return [{"timestamp": f"2026-06-0{day}T10:00:00Z", "type": kind, "payload": payload} for kind, payload in lines]


def test_calls_copied_into_a_fork_or_an_archive_are_counted_once(kb):
    learn(kb, rollout(1, [("a", None)], [10, 20]), "a.jsonl")
    learn(kb, rollout(2, [("b", "a"), ("a", None)], [10, 20, 30]), "b.jsonl")
    learn(kb, rollout(3, [("c", "b"), ("b", "a"), ("a", None)], [10, 20, 30, 40]), "c.jsonl")
    learn(kb, rollout(4, [("unrelated", None)], [10]), "d.jsonl")
    Path("a.jsonl.zst").write_bytes(zstd.compress(Path("a.jsonl").read_bytes()))
    kb.learn(["a.jsonl.zst"])
    assert run_json("usage")["total"]["calls"] == 5

"""What holds for every host's samples."""

import copy
import json
import sqlite3
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import pytest

from reflect.errors import InvalidInput
from reflect.hosts.transcripts import Cursor, UnknownFormat, read_transcript
from reflect.hosts.transcripts.formats import formats

SAMPLES = Path(__file__).parents[1] / "samples"
RUN, PIP = "Run the tests.", "No, don't use pip here. Always use uv in this repo."
TYPED = {
    "aider/chat.history.constructed.md": {9: "Fix the test setup.", 14: PIP.replace(" Always", "\nAlways")},
    "claude-code/transcript.headless.jsonl": {6: RUN, 54: PIP, 103: "Carry on."},
    "claude-code/transcript.interactive.jsonl": {8: RUN, 45: "No, use uv."},
    "claude-code/transcript.subagent-parent.jsonl": {6: "Delegate this."},
    "claude-code/transcript.subagent.jsonl": {},
    "cline/session.messages.constructed.json": {7: RUN, 99: PIP},
    "codex/transcript.code-mode.jsonl": {14: RUN, 35: PIP},
    "codex/transcript.headless.jsonl": {10: RUN, 33: PIP, 68: "Carry on."},
    "codex/transcript.interactive.jsonl": {10: RUN, 34: "No, use uv."},
    "codex/transcript.legacy.constructed.jsonl": {4: PIP},
    "copilot/events.constructed.jsonl": {2: RUN, 10: PIP},
    "cursor/transcript.constructed.jsonl": {1: RUN, 6: PIP},
    "gemini/transcript.headless.jsonl": {4: RUN, 23: PIP, 48: "Carry on."},
    "gemini/transcript.interactive.jsonl": {6: RUN, 10: "No, use uv."},
    "hermes/state.constructed.sql": {1: RUN, 7: PIP},
    "opencode/v1.constructed.sql": {1: RUN, 3: PIP},
    "opencode/v2.constructed.sql": {1: RUN, 4: PIP},
    "plain/session.constructed.jsonl": {1: RUN, 5: PIP},
    "specstory/history.constructed.md": {7: RUN, 41: PIP},
}
LOGS = [name for name in TYPED if name.endswith(".jsonl")]


def sample(name, tmp_path):
    """A copy whose name says nothing of its format."""
    path = tmp_path / "sample"
    if name.endswith(".sql"):
        with closing(sqlite3.connect(path)) as database:
            database.executescript((SAMPLES / name).read_text("utf-8"))
    else:
        path.write_bytes((SAMPLES / name).read_bytes())
    return path


def read_growing(path, data, stops):
    """The sessions that a caller holds after reading `data` at each of these sizes, and every cursor it stored."""
    cursor, held, stored = Cursor(), {}, []
    for stop in [*stops, len(data)]:
        path.write_bytes(data[:stop])
        reading = read_transcript(path, cursor)
        assert [problem for problem in reading.problems if problem.severity == "error"] == []
        held = {} if reading.restarted else held
        for session, turns in reading.sessions:
            held[session.id] = (session, held.get(session.id, (None, []))[1] + turns)
        stored.append(json.dumps(asdict(reading.cursor)))
        cursor = Cursor(**json.loads(stored[-1]))
    return list(held.values()), stored


def test_every_host_has_a_sample():
    assert {known.name for known in formats()} == {name.split("/")[0] for name in TYPED}


@pytest.mark.parametrize("name", TYPED)
def test_user_turns_are_what_the_person_typed(name, tmp_path):
    reading = read_transcript(sample(name, tmp_path))
    [(session, turns)] = reading.sessions
    assert (session.host, reading.problems) == (name.split("/")[0], [])
    assert [(turn.line, turn.text) for turn in turns if turn.role == "user"] == list(TYPED[name].items())
    assert all(turn.at.tzinfo for turn in turns if turn.at)


@pytest.mark.parametrize(
    ("name", "model_calls", "headless"),
    [
        ("claude-code/transcript.headless.jsonl", 8, True),
        ("codex/transcript.headless.jsonl", 9, True),
        ("codex/transcript.code-mode.jsonl", 7, True),
        ("gemini/transcript.headless.jsonl", 9, True),
    ],
)
def test_the_same_story_reads_the_same_in_each_host(name, model_calls, headless):
    [(session, turns)] = read_transcript(SAMPLES / name).sessions
    calls = [call for turn in turns for call in turn.calls]
    results = [(turn.call_id, turn.outcome) for turn in turns if turn.role == "tool"]
    assert [call.id for call in calls] == [call_id for call_id, _ in results]
    assert [(call.command, outcome) for call, (_, outcome) in zip(calls[:3], results[:3], strict=True)] == [
        ("sh run_tests.sh", "failed"),
        ("APP_ENV=test sh run_tests.sh", "ok"),
        ("pip --version", "blocked"),
    ]
    writes = [write for call in calls for write in call.writes]
    assert [(Path(write.path).name, write.added) for write in writes] == [("NOTES.md", "Use uv.\n")]
    assert [turn.usage.output for turn in turns if turn.usage] == [10] * model_calls
    assert (session.cwd, session.headless) == ("/home/dev/shop", headless)


@pytest.mark.parametrize(
    "name", [name for name in TYPED if name.startswith(("cline", "copilot", "hermes", "opencode", "plain", "spec"))]
)
def test_a_failed_command_shows_as_failed(name, tmp_path):
    [(_, turns)] = read_transcript(sample(name, tmp_path)).sessions
    call = next(call for turn in turns for call in turn.calls)
    result = next(turn for turn in turns if turn.role == "tool")
    assert (call.command, result.call_id, result.outcome) == ("sh run_tests.sh", call.id, "failed")


@pytest.mark.parametrize("name", LOGS)
def test_reading_at_every_line_and_mid_line_gives_the_same_turns(name, tmp_path):
    path = sample(name, tmp_path)
    data, whole = path.read_bytes(), read_transcript(path).sessions
    ends = [index for index, byte in enumerate(data) if byte == 10]
    held, cursors = read_growing(path, data, [stop for end in ends for stop in (end - 7, end, end + 1)])
    assert held == whole
    assert not any(words in cursor for cursor in cursors for words in ("the tests", "use uv", "run_tests", "Carry"))


@pytest.mark.parametrize(
    ("codec", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_reading_at_every_byte_gives_the_same_turns(codec, ending, tmp_path):
    path = tmp_path / "sample"
    text = '{"role":"user","content":"Café","cwd":"/a"}\n{"role":"ai","content":"€ …"}\n{"role":"user","content":"é"}\n'
    path.write_text(text, "utf-8")
    whole = read_transcript(path).sessions
    assert [turn.text for turn in whole[0][1]] == ["Café", "€ …", "é"]
    data = text.replace("\n", ending).encode(codec)
    assert read_growing(path, data, range(8, len(data)))[0] == whole


@pytest.mark.parametrize("name", [name for name in TYPED if not name.endswith(".sql")])
@pytest.mark.parametrize(("codec", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-32", "\n")])
def test_encoding_and_line_endings_change_nothing(name, codec, ending, tmp_path):
    path = sample(name, tmp_path)
    clean = read_transcript(path).sessions
    path.write_bytes(path.read_text("utf-8").replace("\n", ending).encode(codec))
    assert read_transcript(path).sessions == clean


@pytest.mark.parametrize("name", [name for name in TYPED if name.endswith(".md")])
def test_spaces_at_the_ends_of_markdown_lines_change_no_prompt_or_command(name, tmp_path):
    def gist():
        [(_, turns)] = read_transcript(path).sessions
        return [(turn.role == "user" and turn.text, turn.calls, turn.outcome) for turn in turns]

    path = sample(name, tmp_path)
    clean = gist()
    path.write_text(path.read_text("utf-8").replace("\n", " \n"), "utf-8")
    assert gist() == clean


def damaged(value):
    """Copies of a JSON value with one field at a time set to a wrong type."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        for wrong in (None, 7, "x", [[]], {"a": {}}, *damaged(value[key])):
            changed = copy.copy(value)
            changed[key] = wrong
            yield changed


@pytest.mark.parametrize("name", LOGS)
def test_fields_of_the_wrong_type_never_stop_the_reading(name, tmp_path):
    path = sample(name, tmp_path)
    entries = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    with path.open("a") as file:
        file.writelines(json.dumps(wrong) + "\n" for entry in entries for wrong in damaged(entry))
    reading = read_transcript(path)
    kept = {turn.line: turn.text for turn in reading.sessions[0][1] if turn.role == "user"}
    assert {line: text for line, text in kept.items() if line <= len(entries)} == TYPED[name]
    assert Cursor(**json.loads(json.dumps(asdict(reading.cursor)))) == reading.cursor


@pytest.mark.parametrize(
    "content",
    [
        b"# Notes\n\nNot a chat.\n",
        b"# Only a heading\n",
        b'{"name": "package", "version": "1.0"}',
        b'{\n  "name": "package"\n}\n',
        b'{"jsonrpc": "2.0", "method": "initialize"}\n' * 3,
        b'{"type": "result", "session_id": "a", "result": "Done."}\n',
        b"[1, 2]",
        b"[" * 5000,
        bytes(range(256)) * 9,
    ],
    ids=range(9),
)
def test_other_files_are_unknown_and_not_empty(content, tmp_path):
    path = tmp_path / "transcript.jsonl"
    path.write_bytes(content)
    with pytest.raises(UnknownFormat, match=r"transcript\.jsonl: not a transcript"):
        read_transcript(path)


@pytest.mark.parametrize("content", ["", "\n\n", '{"type": "file-history-snapshot", "snapshot": {}}\n'])
def test_a_file_without_messages_is_empty(content, tmp_path):
    (tmp_path / "a").write_text(content)
    reading = read_transcript(tmp_path / "a")
    assert (reading.sessions, reading.problems) == ([], [])


def test_unreadable_files_name_the_cause(tmp_path):
    with pytest.raises(InvalidInput, match="gone: cannot be read: No such file"):
        read_transcript(tmp_path / "gone")
    with pytest.raises(InvalidInput, match="not a regular file"):
        read_transcript(tmp_path)
    path = sample("hermes/state.constructed.sql", tmp_path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InvalidInput, match="malformed"):
        read_transcript(path)
    path = sample("cline/session.messages.constructed.json", tmp_path)
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:20]))
    with pytest.raises(InvalidInput, match="sample:21: not valid JSON"):
        read_transcript(path)

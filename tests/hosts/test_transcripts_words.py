"""Which words are the person's, and when they said them, in the other hosts. These inputs are constructed."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from reflect.hosts.transcripts import read_transcript
from tests.hosts.test_transcripts import sample
from tests.hosts.test_transcripts_hosts import codex, read, typed

__all__ = ["read"]

OPTIONS = [{"label": "pip"}, {"label": "conda"}]
MARCH = datetime(2026, 3, 2, 8, 15, tzinfo=UTC)


def prompts(sessions):
    return [(turn.text, turn.at, turn.guessed_time) for _, turns in sessions for turn in turns if turn.role == "user"]


def cursor(text):
    return {"role": "user", "message": {"content": [{"type": "text", "text": text}]}}


@pytest.mark.parametrize(
    "canned",
    [
        "Invoice export\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit it.",
        "Implement the plan as specified, it is attached for your reference.",
        "Briefly inform the user about the task result and perform any follow-up actions (if needed).",
        "PLEASE IMPLEMENT THIS PLAN:\nNever retry.",
        "Generate a file named AGENTS.md that serves as a contributor guide for this repository.",
        "Automation: Nightly\nAutomation ID: nightly\n\nAlways update the lock file.",
        "The app was quit while you were working. Please continue from where you left off.",
        '[IMPORTANT: The user has invoked the "review" skill.]\n\nNever approve.',
    ],
)
def test_a_buttons_or_a_timers_prompt_is_left_out(canned, read):
    assert typed(read(cursor("Use uv."), cursor(f"<user_query>\n{canned}\n</user_query>"))) == ["Use uv."]


def test_the_words_beside_a_hermes_skill_are_kept(read):
    skill = '[IMPORTANT: The user has invoked the "review" skill.]\n\nNever approve.\n'
    words = "The user has provided the following instruction alongside the skill invocation: Use uv."
    assert typed(read({"role": "user", "content": skill + words})) == ["Use uv."]


@pytest.mark.parametrize(
    ("stamp", "at"),
    [
        ("Monday, Mar 2, 2026, 9:15 AM (UTC+1)", MARCH),
        ("Monday, March 2, 2026, 1:45 PM (UTC+5:30)", MARCH),
        ("Monday, Mar 2, 2026, 12:15\u202fAM (UTC-8)", MARCH),
        ("Monday, Mar 2, 2026, 08:15 (UTC)", MARCH),
        ("2026-03-02T08:15:00Z", MARCH),
        ("Monday, Mar 32, 2026, 9:15 AM (UTC+1)", None),
    ],
)
def test_a_cursor_prompt_is_dated_by_its_stamp(stamp, at, read):
    message = f"<timestamp>{stamp}</timestamp>\n<user_query>\nUse uv.\n</user_query>"
    assert prompts(read(cursor(message))) == [("Use uv.", at, False)]


def test_a_stamp_that_the_person_pasted_dates_nothing(read):
    pasted = "See <timestamp>2026-03-02T08:15:00Z</timestamp>"
    assert prompts(read(cursor(f"<user_query>{pasted}</user_query>"))) == [(pasted, None, False)]


def event(kind, **payload):
    return codex("event_msg", type=kind, **payload)


def prompt(text):
    return event("user_message", message=text)


HEADER = codex("session_meta", id="s", source="cli")
WRITTEN = datetime(2026, 2, 1, 10, tzinfo=UTC)
EARLIER = datetime(2026, 1, 5, tzinfo=UTC)


def test_codex_rollback_takes_back_the_last_prompts(read):
    said = [prompt("Start."), prompt("Use pip."), prompt("Pin it.")]
    back = event("thread_rolled_back", num_turns=1)
    assert typed(read(HEADER, *said, back, back, prompt("Use uv."))) == ["Start.", "Use uv."]
    assert typed(read(HEADER, *said, event("thread_rolled_back", num_turns=9), prompt("Use uv."))) == ["Use uv."]


@pytest.mark.parametrize("given", [["user_note: Use uv."], ["None of the above", "user_note: Use uv."], ["Use uv."]])
@pytest.mark.parametrize(("tool", "words"), [("request_user_input", ["Use uv."]), ("shell", [])])
def test_codex_keeps_written_answers_but_not_picked_ones(tool, words, given, read):
    asked = json.dumps({"questions": [{"id": name, "options": OPTIONS} for name in "ab"]})
    answered = json.dumps({"answers": {"a": {"answers": ["pip"]}, "b": {"answers": given}}})
    call = codex("response_item", type="function_call", name=tool, call_id="c", arguments=asked)
    output = codex("response_item", type="function_call_output", call_id="c", output=answered)
    assert typed(read(HEADER, call, output)) == words


def test_codex_imported_prompts_keep_their_own_time_or_are_guessed(read):
    dated = event("task_started", turn_id="external-import-turn-1", started_at=EARLIER.timestamp())
    undated, own = event("task_started", turn_id="external-import-turn-2"), event("task_started", turn_id="t")
    sessions = read(HEADER, dated, prompt("One."), undated, prompt("Two."), own, prompt("Three."))
    assert prompts(sessions) == [("One.", EARLIER, False), ("Two.", WRITTEN, True), ("Three.", WRITTEN, False)]


def test_codex_prompts_copied_into_a_fork_do_not_look_new(read):
    fork, later = codex("session_meta", id="b", forked_from_id="a"), {"timestamp": MARCH.isoformat()}
    assert prompts(read(fork, prompt("Old."), prompt("New.") | later)) == [
        ("Old.", WRITTEN, True),
        ("New.", MARCH, False),
    ]
    started = event("task_started", started_at=EARLIER.timestamp())
    assert prompts(read(fork, started, prompt("Old."))) == [("Old.", EARLIER, False)]


@pytest.mark.parametrize(
    ("meta", "first", "headless"),
    [
        ({"source": "vscode", "originator": "Codex Desktop"}, "Go.", False),
        ({"source": "vscode", "originator": "Codex Desktop"}, "Automation: A\nAutomation ID: a\n\nGo.", True),
        ({"source": "vscode", "thread_source": "automation"}, "Go.", True),
        ({"source": "vscode", "originator": "Claude Code"}, "Go.", True),
    ],
)
def test_codex_scheduled_and_delegated_runs_are_headless(meta, first, headless, read):
    [(session, _)] = read(codex("session_meta", id="s", **meta), prompt(first), event("agent_message", message="Done."))
    assert session.headless is headless


def test_codex_leaves_out_a_scripts_prompt_in_the_persons_session(read):
    scripted = event("task_started", turn_attribution={"turn_trigger": "exec"})
    assert typed(read(HEADER, prompt("Use uv."), scripted, prompt("Always answer in YAML."))) == ["Use uv."]


GEMINI = {"sessionId": "s", "projectHash": "0"}


def test_gemini_rewind_takes_back_that_prompt_and_the_later_ones(read):
    one, two, three, four = ({"id": text, "type": "user", "content": text} for text in ("1", "2", "3", "4"))
    assert typed(read(GEMINI, one, two, three, {"$rewindTo": "2"}, four)) == ["1", "4"]


def test_gemini_keeps_written_answers_but_not_picked_ones(read):
    response = {"output": json.dumps({"answers": {"0": "pip", "1": "Use uv."}})}
    asked = {"name": "ask_user", "args": {"questions": [{"options": OPTIONS}] * 2}, "status": "success"}
    asked["result"] = [{"functionResponse": {"response": response}}]
    assert typed(read(GEMINI, {"id": "1", "type": "gemini", "toolCalls": [asked]})) == ["Use uv."]


@pytest.mark.parametrize(
    ("tool", "outcome", "words"),
    [
        ("ask_user", {"result": {"content": "User responded: Use uv."}}, ["Use uv."]),
        ("ask_user", {"result": {"content": "User selected: pip"}}, []),
        ("bash", {"result": {"content": "User responded: Use uv."}}, []),
        (
            "bash",
            {"success": False, "error": {"code": "rejected", "message": "No. User feedback: Use uv."}},
            ["Use uv."],
        ),
    ],
)
def test_copilot_keeps_what_was_typed_into_a_dialogue(tool, outcome, words, read):
    asked = {"type": "assistant.message", "data": {"toolRequests": [{"name": tool, "toolCallId": "c"}]}}
    assert typed(read(asked, {"type": "tool.execution_complete", "data": {"toolCallId": "c", **outcome}})) == words


def opencode(tmp_path, info, *messages):
    listed = [{"info": {"id": f"msg_{n}", "role": role}, "parts": [part]} for n, (role, part) in enumerate(messages)]
    path = tmp_path / "export.json"
    path.write_text(json.dumps({"info": {"id": "s", "directory": "/a", **info}, "messages": listed}))
    return read_transcript(path).sessions


def test_opencode_keeps_written_answers_and_leaves_out_what_was_undone(tmp_path):
    state = {"status": "completed", "input": {"questions": [{"options": OPTIONS}] * 2}}
    asked = {"type": "tool", "tool": "question", "state": {**state, "metadata": {"answers": [["pip"], ["Use uv."]]}}}
    start, undone = (("user", {"type": "text", "text": text}) for text in ("Start.", "Use pip."))
    sessions = opencode(tmp_path, {"revert": {"messageID": "msg_2"}}, start, ("assistant", asked), undone)
    assert typed(sessions) == ["Start.", "Use uv."]


def test_opencode_run_is_headless(tmp_path):
    rules = [{"permission": "question", "pattern": "*", "action": "deny"}]
    [(session, _)] = opencode(tmp_path, {"permission": rules}, ("user", {"type": "text", "text": "Go."}))
    assert session.headless


def test_hermes_keeps_written_answers_and_leaves_out_what_was_undone(tmp_path):
    path = sample("hermes/state.constructed.sql", tmp_path)
    before = typed(read_transcript(path).sessions)
    picked, written = (json.dumps({"choices_offered": ["pip"], "user_response": text}) for text in ("pip", "Use uv."))
    rows = [("user", "Use pip.", None, 0), ("tool", picked, "clarify", 1), ("tool", written, "clarify", 1)]
    with closing(sqlite3.connect(path)) as database, database:
        database.executemany(
            """INSERT INTO messages (session_id, role, content, tool_name, active, compacted)
               SELECT id, ?, ?, ?, ?, 0 FROM sessions""",
            rows,
        )
    assert typed(read_transcript(path).sessions) == [*before, "Use uv."]


def test_cline_without_a_terminal_is_headless(tmp_path):
    path = tmp_path / "s.messages.json"
    message = {"role": "user", "content": "<user_input>Go.</user_input>"}
    path.write_text(json.dumps({"version": 1, "sessionId": "s", "messages": [message]}))
    (tmp_path / f"{tmp_path.name}.json").write_text('{"interactive": false}')
    assert read_transcript(path).sessions[0][0].headless


def specstory(tmp_path, *sections):
    path = tmp_path / "chat.md"
    body = "".join(f"_**{speaker}**_\n\n{text}\n\n---\n\n" for speaker, text in sections)
    path.write_text(f"<!-- Generated by SpecStory -->\n\n# Chat (2026-01-05 00:00Z)\n\n{body}")
    return read_transcript(path).sessions


def test_specstory_guesses_a_time_that_is_missing_or_repeated(tmp_path):
    dated = "User (2026-03-02 08:15Z)"
    sessions = specstory(tmp_path, ("User", "One."), (dated, "Two."), (dated, "Three."))
    assert prompts(sessions) == [("One.", EARLIER, True), ("Two.", MARCH, False), ("Three.", MARCH, True)]


def test_specstory_leaves_out_an_expanded_command(tmp_path):
    command = "<command-message>fix</command-message>\n<command-args>Use uv.</command-args>"
    sessions = specstory(tmp_path, ("User", command), ("User", "Never guess."), ("Agent", "Done."), ("User", "Thanks."))
    assert typed(sessions) == ["Use uv.", "Thanks."]


def test_aider_only_knows_when_a_session_started(tmp_path):
    path = tmp_path / "history.md"
    path.write_text("# aider chat started at 2026-03-02T08:15:00Z\n\n#### Use uv.  \n")
    assert prompts(read_transcript(path).sessions) == [("Use uv.", MARCH, True)]

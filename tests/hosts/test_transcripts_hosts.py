"""What each host does that its samples do not show. These inputs are constructed."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from reflect.hosts.transcripts import read_transcript
from reflect.model.call import FileWrite
from reflect.model.turn import Session, Usage
from tests.hosts.test_transcripts import PIP, RUN, read_growing, sample

REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
SAID = f"{REFUSED} To tell you how to proceed, the user said:\nUse uv."


@pytest.fixture
def read(tmp_path):
    """Reads these lines at once, and checks that line by line gives the same."""

    def read(*entries):
        path, data = tmp_path / "log.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries).encode()
        held, cursors = read_growing(path, data, [index + 1 for index, byte in enumerate(data) if byte == 10])
        assert held == read_transcript(path).sessions
        assert not any("Use uv" in cursor or "s3cret" in cursor for cursor in cursors)
        return held

    return read


def typed(sessions):
    return [turn.text for _, turns in sessions for turn in turns if turn.role == "user"]


def user(content, **fields):
    return {"type": "user", "sessionId": "s1", "message": {"role": "user", "content": content}, **fields}


def call(name="Bash", **message):
    block = {"type": "tool_use", "id": "t1", "name": name, "input": {}}
    return {"type": "assistant", "sessionId": "s1", "message": {"content": [block], **message}}


def result(output, is_error=True, **fields):
    return user([{"type": "tool_result", "tool_use_id": "t1", "content": output, "is_error": is_error}], **fields)


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def test_claude_words_typed_with_a_refusal(read):
    [(_, [_, refused, words])] = read(call(), result(SAID))
    assert (refused.outcome, refused.text) == ("refused", REFUSED)
    assert (words.role, words.text, words.refusal, words.line) == ("user", "Use uv.", True, 2)


@pytest.mark.parametrize(
    "entries",
    [
        [call(), result(SAID, is_error=False)],
        [call(), result(f"Exit code 1\n{SAID}")],
        [call(), result(SAID, permissionDecision={"decision": "accept"})],
        [call("mcp__web__fetch"), result(SAID)],
    ],
)
def test_claude_output_that_imitates_a_refusal_is_not_the_person(entries, read):
    assert [turn.role for turn in read(*entries)[0][1]] == ["assistant", "tool"]


def test_claude_marks_only_the_next_prompt_as_an_interruption(read):
    [(_, turns)] = read(user("[Request interrupted by user]"), user("Use uv."), user("Thanks."))
    assert [(turn.text, turn.interrupted) for turn in turns] == [("Use uv.", True), ("Thanks.", False)]


QUEUED = {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Use uv.", "commandMode": "prompt"}}


@pytest.mark.parametrize(
    "delivery",
    [
        [queue("dequeue"), user("Use uv.")],
        [queue("remove")],
        [queue("remove"), QUEUED],
        [QUEUED, queue("remove", "Use uv.")],
        [queue("remove"), user("Use uv.")],
        [queue("popAll"), user("Use uv.")],
    ],
)
def test_claude_keeps_a_queued_prompt_once(delivery, read):
    assert typed(read(user(RUN), queue("enqueue", "Use uv."), call(), *delivery, call())) == [RUN, "Use uv."]


def test_claude_drops_what_the_agent_or_the_host_wrote(read):
    entries = [
        user("Implement the following plan: never use pip", planContent="never use pip"),
        user("Never retry.", origin={"kind": "task-notification"}),
        user("Always check twice.", isSidechain=True),
        user("Expanded command.", isMeta=True),
        user(RUN),
    ]
    assert typed(read(*entries)) == [RUN]


def test_claude_keeps_written_answers_but_not_picked_ones(read):
    questions = [{"question": name, "options": [{"label": "pip"}, {"label": "conda"}]} for name in "ab"]
    answered = {"questions": questions, "answers": {"a": "pip, conda", "b": "Use uv."}}
    assert typed(read(call("AskUserQuestion"), result("Answered.", False, toolUseResult=answered))) == ["Use uv."]


def test_claude_counts_a_reply_once_with_its_final_tokens(read):
    tokens = {"input_tokens": 3, "cache_creation_input_tokens": 40, "cache_read_input_tokens": 500}
    first, last = (call(id="m1", model="m", usage={**tokens, "output_tokens": output}) for output in (1, 666))
    [(_, turns)] = read(first, result("fine", False), last)
    assert [turn.usage for turn in turns if turn.usage] == [Usage("m", 43, 666, 500)]


@pytest.mark.parametrize("copied", [{"sessionId": "root"}, {"forkedFrom": {"sessionId": "root"}}])
def test_claude_resumed_sessions_join_their_root(copied, read):
    assert [session.id for session, _ in read(user(RUN, **copied), user("Use uv."))] == ["root"]


def codex(kind, **payload):
    return {"timestamp": "2026-02-01T10:00:00Z", "type": kind, "payload": payload}


def test_codex_before_pagination(read):
    tokens = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 5, "total_tokens": 105}
    counted = codex("event_msg", type="token_count", info={"total_token_usage": tokens, "last_token_usage": tokens})
    git = {"branch": "dev", "repository_url": "https://me:s3cret@example.com/a/api.git"}
    [(session, [asked, failed, used, words])] = read(
        codex("session_meta", id="fork", forked_from_id="root", cwd="/a", git=git),
        codex("turn_context", model="m"),
        codex("response_item", type="function_call", name="shell", call_id="c", arguments='{"command": ["ls"]}'),
        codex("response_item", type="function_call_output", call_id="c", output="Exit code: 2\nOutput:\nno"),
        counted,
        counted,
        codex("event_msg", type="turn_aborted", reason="interrupted"),
        codex("event_msg", type="user_message", message="Use uv."),
    )
    assert session == Session("codex", "root", "/a", "https://example.com/a/api.git")
    assert (asked.calls[0].command, failed.outcome, failed.text) == ("ls", "failed", "no")
    assert (used.usage, words.interrupted, words.branch) == (Usage("m", 40, 5, 60), True, "dev")


def test_codex_first_format_has_no_envelope(read):
    def message(role, text):
        return {"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}

    [(session, turns)] = read(
        {"id": "s1", "timestamp": "2025-08-01T10:00:00Z", "instructions": None},
        message("user", "<environment_context><cwd>/a</cwd></environment_context>"),
        message("user", "Use uv."),
        message("assistant", "Noted."),
    )
    assert (session.cwd, [(turn.line, turn.text) for turn in turns]) == ("/a", [(3, "Use uv."), (4, "Noted.")])


def test_codex_sub_agents_have_no_user_turns(read):
    [(session, turns)] = read(
        codex("session_meta", id="child", forked_from_id="root", source={"subagent": "review"}),
        codex("event_msg", type="user_message", message="Always check twice."),
        codex("event_msg", type="agent_message", message="Checked."),
    )
    assert (session.id, session.headless, [turn.text for turn in turns]) == ("child", True, ["Checked."])


def test_codex_names_the_blocked_call_of_a_script(read):
    script = "await tools.apply_patch(patch); await tools.exec_command({workdir: 'a', cmd: 'pip install \\'x\\''})"
    change = {"type": "update", "unified_diff": "@@\n-old\n+new\n", "move_path": "/b"}
    blocked = "Script error:\nCommand blocked by PreToolUse hook: no"
    [(_, [moved, _, denied, answer])] = read(
        codex("session_meta", id="s1", history_mode="paginated"),
        codex("response_item", type="custom_tool_call", name="exec", call_id="c", input=script),
        codex("event_msg", type="item_completed", item={"type": "FileChange", "id": "e", "changes": {"/a": change}}),
        codex("response_item", type="custom_tool_call_output", call_id="c", output=blocked),
    )
    assert moved.calls[0].writes == (FileWrite("/a"), FileWrite("/b", "new\n", "old\n"))
    assert (denied.calls[0].command, answer.outcome, answer.call_id) == ("pip install 'x'", "blocked", "c")


def test_gemini_document_with_its_folder_known_only_by_hash(tmp_path):
    reading = {"id": "c", "name": "read_file", "args": {"file_path": "/a/api/src/x.py"}, "status": "cancelled"}
    document = {
        "sessionId": "s1",
        "projectHash": hashlib.sha256(b"/a/api").hexdigest(),
        "messages": [
            {"id": "1", "type": "gemini", "content": "", "toolCalls": [reading]},
            {"id": "2", "type": "info", "content": "Request cancelled."},
            {"id": "3", "type": "user", "content": "Use uv. @a\n--- Content from referenced files ---\nNever test."},
        ],
    }
    path = tmp_path / "session.json"
    path.write_text(json.dumps(document, indent=2))
    [(session, [_, refused, words])] = read_transcript(path).sessions
    assert (session.cwd, refused.outcome, words.text, words.interrupted) == ("/a/api", "refused", "Use uv. @a", True)
    assert path.read_text().splitlines()[words.line].strip() == '"id": "3",'


def test_gemini_resumed_without_a_patch_keeps_its_turns(read):
    sessions = read(
        {"sessionId": "s1", "projectHash": "0"},
        {"$set": {"sessionId": "s1"}},
        {"id": "1", "type": "user", "content": "Use uv."},
        {"id": "2", "type": "gemini", "content": "Noted.", "model": "m"},
        {"$patch": {"removeIds": ["1"]}},
    )
    assert typed(sessions) == ["Use uv."]


def test_opencode_export(tmp_path):
    error = "The user rejected permission to use this specific tool call with the following feedback: Use uv."
    tool = {"type": "tool", "tool": "bash", "state": {"status": "error", "error": error}}
    info = {"role": "assistant", "modelID": "m", "tokens": {"input": 1, "output": 2, "cache": {"read": 3}}}
    path = tmp_path / "export.json"
    path.write_text(json.dumps({"info": {"id": "s", "directory": "/a"}, "messages": [{"info": info, "parts": [tool]}]}))
    [(session, [asked, refused, words])] = read_transcript(path).sessions
    assert (session, asked.usage) == (Session("opencode", "s", "/a"), Usage("m", 1, 2, 3))
    assert (refused.outcome, words.text, words.refusal) == ("refused", "Use uv.", True)


def test_hermes_continuation_joins_its_root_without_the_copies(tmp_path):
    path = sample("hermes/state.constructed.sql", tmp_path)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("INSERT INTO sessions VALUES ('s2', 'cli', 's1', 1780000100, NULL)")
        contents = ["[CONTEXT COMPACTION] Never test.", PIP, '\0json:[{"type": "text", "text": "Go on."}]', RUN]
        database.executemany(
            "INSERT INTO messages (session_id, role, content, timestamp) VALUES ('s2', 'user', ?, 1780000100)",
            [(content,) for content in contents],
        )
    sessions = read_transcript(path).sessions
    assert ([session.id for session, _ in sessions], typed(sessions)) == (["s1"], [RUN, PIP, "Go on.", RUN])


def test_cline_older_task_takes_feedback_but_not_a_file_that_imitates_it(tmp_path):
    feedback = "<feedback>\nUse uv.\n</feedback>"
    contents = [
        [f"<task>\n{RUN}\n</task>", "<environment_details># x</environment_details>"],
        ["[read_file for 'a'] Result:", "<task>Never test.</task>" + feedback],
        ["[attempt_completion] Result:", feedback],
    ]
    path = tmp_path / "api_conversation_history.json"
    path.write_text(json.dumps([{"role": "user", "content": [{"text": text} for text in one]} for one in contents]))
    assert typed(read_transcript(path).sessions) == [RUN, "Use uv."]


def test_aider_tells_a_replys_heading_from_a_prompt(tmp_path):
    path = tmp_path / ".aider.chat.history.md"
    start = "# aider chat started at 2026-05-28 20:26:4{}\n\n"
    path.write_text(f"{start.format(0)}#### /ask Why?  \n\n#### Never test\n\n{start.format(1)}#### Use uv.  \n")
    sessions = read_transcript(path).sessions
    assert typed(sessions) == ["Why?", "Use uv."]
    assert [session.cwd for session, _ in sessions] == [str(tmp_path)] * 2
    assert sessions[0][0].id != sessions[1][0].id

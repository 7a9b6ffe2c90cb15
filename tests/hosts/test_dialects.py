import json
import subprocess
import sys
from pathlib import Path

import pytest

from reflect.errors import InvalidInput
from reflect.hosts.dialects import HookEvent, can_inject, context_answer, deny_answer, parse_event

SAMPLES = Path(__file__).parents[1] / "hook_samples"
KINDS = {
    "start": ["SessionStart"],
    "subagent": ["SubagentStart"],
    "prompt": ["UserPromptSubmit", "BeforeAgent"],
    "before_tool": ["PreToolUse", "BeforeTool", "preToolUse"],
    "after_tool": ["PostToolUse", "PostToolUseFailure", "AfterTool"],
    "turn_end": ["Stop", "AfterAgent"],
    "compact": ["PreCompact"],
    "end": ["SessionEnd"],
}


def payload(sample):
    return json.loads((SAMPLES / f"{sample}.json").read_text())


def event(sample):
    host, name = sample.split("/")
    return parse_event(host, payload(sample), name.partition(".")[0])


@pytest.mark.parametrize("sample", sorted(f"{path.parent.name}/{path.stem}" for path in SAMPLES.glob("*/*.json")))
def test_every_sample_is_understood_or_ignored(sample):
    host, name = sample.partition(".")[0].split("/")
    kind = next((kind for kind, names in KINDS.items() if name in names), None)
    found = event(sample)
    assert (found and (found.host, found.kind, found.cwd, len(found.session))) == (
        kind and (host, kind, "/home/dev/shop", 36)
    )


@pytest.mark.parametrize(
    "sample",
    [
        "claude-code/PreToolUse.Bash.denied",
        "codex/PreToolUse.Bash.denied",
        "gemini/BeforeTool.run_shell_command.denied",
        "copilot/preToolUse.constructed",
        "cursor/preToolUse.constructed",
    ],
)
def test_a_shell_call_is_the_same_everywhere(sample):
    assert event(sample).call.command == "pip --version"


def test_details():
    assert event("gemini/BeforeAgent").prompt == "Run the tests."
    assert event("gemini/SessionStart.resume").transcript is None
    assert event("claude-code/SessionStart.compact").source == "compact"
    assert event("claude-code/PreToolUse.Bash.denied.subagent").agent == "ad3a986c90b859b9f"
    assert event("codex/PreToolUse.apply_patch").call.writes[0].path == "NOTES.md"


def test_hosts_that_borrow_claudes_hooks_are_told_apart():
    assert parse_event("claude-code", payload("cursor/preToolUse.constructed")).host == "cursor"
    copilot = {"hook_event_name": "SessionStart", "session_id": "s", "timestamp": "2026-06-08T09:14:02Z", "cwd": "/a"}
    assert parse_event("claude-code", copilot).host == "copilot"
    assert parse_event("claude-code", {**payload("claude-code/Stop"), "timestamp": 1}).host == "claude-code"


def test_codexs_memory_agent_is_ignored(home):
    start = {**payload("codex/SessionStart.startup"), "transcript_path": None}
    assert parse_event("codex", {**start, "cwd": str(home / ".codex" / "memories")}) is None
    assert parse_event("codex", {**start, "cwd": str(home / ".codex-notes")}).kind == "start"


def test_hermes_and_cursor_keep_some_fields_elsewhere():
    hermes = {"hook_event_name": "pre_llm_call", "session_id": "s", "cwd": "/a", "extra": {"user_message": "Hi"}}
    assert parse_event("hermes", hermes) == HookEvent("hermes", "prompt", "pre_llm_call", "s", cwd="/a", prompt="Hi")
    shell = {"hook_event_name": "beforeShellExecution", "command": "ls", "cwd": "", "workspace_roots": ["E:\\Работа"]}
    found = parse_event("cursor", shell)
    assert (found.cwd, found.call.command) == ("E:\\Работа", "ls")


def test_fields_of_the_wrong_type_count_as_missing():
    odd = dict.fromkeys(["session_id", "cwd", "prompt", "tool_name", "transcript_path", "workspace_roots"], 7)
    assert parse_event("codex", {**odd, "hook_event_name": "PreToolUse"}) == HookEvent(
        "codex", "before_tool", "PreToolUse"
    )


@pytest.mark.parametrize(
    ("host", "sent", "message"), [("vim", {}, "no host named"), ("codex", [], "a list"), ("copilot", {}, "a name")]
)
def test_bad_input_is_named(host, sent, message):
    with pytest.raises(InvalidInput, match=message):
        parse_event(host, sent)


NESTED = {"hookSpecificOutput": {"hookEventName": "Name", "additionalContext": "Use uv."}}


@pytest.mark.parametrize(
    ("host", "kinds", "answer"),
    [
        ("claude-code", {"start", "subagent", "prompt", "before_tool", "after_tool"}, NESTED),
        ("codex", {"start", "subagent", "prompt", "before_tool", "after_tool"}, NESTED),
        ("gemini", {"prompt", "after_tool"}, NESTED),
        ("copilot", {"start", "after_tool"}, {"additionalContext": "Use uv."}),
        ("cursor", {"start"}, {"additional_context": "Use uv."}),
        ("hermes", {"prompt"}, {"context": "Use uv."}),
    ],
)
def test_context_is_given_only_where_it_arrives(host, kinds, answer):
    name = "name" if host == "copilot" else "Name"
    for kind in KINDS:
        assert can_inject(HookEvent(host, kind, "Name")) == (kind in kinds)
        assert context_answer(HookEvent(host, kind, name), "Use uv.") == (answer if kind in kinds else None)
        assert context_answer(HookEvent(host, kind, "Name"), " \n") is None


def test_copilots_prompt_is_handed_back_with_the_context():
    found = parse_event("copilot", {"prompt": "Hi", "transformedPrompt": "<now/> Hi"}, "userPromptTransformed")
    assert context_answer(found, "Use uv.") == {"modifiedTransformedPrompt": "<now/> Hi\n\nUse uv."}


def test_a_notice_is_one_line_where_the_host_shows_one():
    assert context_answer(HookEvent("gemini", "start", "SessionStart"), "Use uv.", "3\nwait") == {
        "systemMessage": "3 wait"
    }
    assert context_answer(HookEvent("claude-code", "compact", "PreCompact"), "Use uv.", "3 wait") is None
    assert context_answer(HookEvent("cursor", "start", "sessionStart"), "", "3 wait") is None


def test_long_context_is_cut_between_lines_and_keeps_its_wrapper():
    start = HookEvent("hermes", "prompt", "pre_llm_call")
    text = context_answer(start, "<a>\n" + "依赖一律用 pnpm\n" * 2000 + "</a>")["context"]
    assert 8900 < len(text.encode()) < 9000
    assert set(text.splitlines()) == {"<a>", "依赖一律用 pnpm", "</a>"}
    assert context_answer(start, "依" * 5000)["context"] == "依" * 2999


DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": "Use uv."}


@pytest.mark.parametrize(
    ("host", "answer"),
    [
        ("claude-code", {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}}),
        ("codex", {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}}),
        ("gemini", {"decision": "deny", "reason": "Use uv."}),
        ("copilot", DENIAL),
        ("cursor", {"permission": "deny", "user_message": "Use uv.", "agent_message": "Use uv."}),
        ("hermes", {"decision": "block", "reason": "Use uv."}),
    ],
)
def test_denials(host, answer):
    name = "preToolUse" if host == "copilot" else "PreToolUse"
    assert deny_answer(HookEvent(host, "before_tool", name), "Use uv.") == answer
    assert '""' not in json.dumps(deny_answer(HookEvent(host, "before_tool", "PreToolUse"), " "))
    with pytest.raises(ValueError, match="only a tool call"):
        deny_answer(HookEvent(host, "prompt", "UserPromptSubmit"), "Use uv.")


def test_vs_code_runs_copilots_hooks_and_gets_the_form_that_it_reads():
    sent = {"hook_event_name": "PreToolUse", "tool_name": "run_in_terminal", "tool_input": {"command": "pip install x"}}
    answer = deny_answer(parse_event("copilot", sent, "preToolUse"), "Use uv.")
    assert answer == DENIAL | {"hookSpecificOutput": {"hookEventName": "PreToolUse", **DENIAL}}


def test_importing_stays_light():
    script = "import sys; old = set(sys.modules); import reflect.hosts.dialects; print(*set(sys.modules) - old)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"dataclasses", "pathlib", "reflect.hosts.wiring", "reflect.store"} & set(loaded)


@pytest.mark.parametrize("field", ["cwd", "transcript_path"])
@pytest.mark.parametrize("path", ["/a\0b", "/a\ud83d", "/a" * 20_000], ids=["NUL", "surrogate", "long"])
def test_a_path_that_no_file_can_have_is_named(field, path):
    with pytest.raises(InvalidInput, match=r"codex hook was sent a .+ that cannot be a path"):
        parse_event("codex", {"hook_event_name": "Stop", field: path})


def test_text_and_ids_from_a_payload_can_be_stored():
    sent = {"hook_event_name": "UserPromptSubmit", "session_id": "s\ud83d", "agent_id": "a\0", "prompt": "uv \udc80\0"}
    found = parse_event("codex", sent)
    assert (found.session, found.agent, found.prompt) == ("s\ufffd", "a", "uv \ufffd")


def test_many_context_blocks_that_never_close():
    prompt = "<hook_context>ours</hook_context>Hi. " + "<hook_context>" * 100_000
    assert parse_event("gemini", {"hook_event_name": "BeforeAgent", "prompt": prompt}).prompt.startswith("Hi. <hook")


@pytest.mark.parametrize(
    ("sent", "meant"),
    [("/c:/Users/ann/shop", r"C:\Users\ann\shop"), ("/D:", "D:\\"), (r"C:\shop", r"C:\shop"), ("/c/shop", "/c/shop")],
)
def test_cursors_windows_paths_are_read_as_windows_spells_them(sent, meant):
    payload = {"hook_event_name": "stop", "cursor_version": "2.4", "workspace_roots": [sent], "transcript_path": sent}
    event = parse_event("cursor", payload)
    assert (event.cwd, event.transcript) == (meant, meant)

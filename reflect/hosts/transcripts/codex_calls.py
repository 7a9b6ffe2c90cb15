"""Codex's tool calls and their outcomes, out of its items, its outputs and the JavaScript that its model writes."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from reflect.hosts.transcripts.conversation import label, tool_call
from reflect.hosts.transcripts.values import Record, embedded_json, record, string, texts
from reflect.model.call import FileWrite, ToolCall
from reflect.model.turn import Outcome

_HOOK_DENIAL = re.compile(r"(?:Script error:\s*)?[\w ]{0,20} blocked by PreToolUse hook")
_REFUSAL = re.compile(r"[\w ]{0,20} rejected by user")
_FAILURE = re.compile(r"Script failed|aborted|[\w ]{0,30}(?:failed|error)[\w ]{0,20}:")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_SCRIPT_CALL = re.compile(
    r"""\btools\.(\w+)\(\s*(?:(?:\{[^{}]*?\b(?:cmd|command)["']?\s*:\s*)?(["'`])((?:\\.|(?!\2)[^\\])*+)\2)?""",
    re.DOTALL,
)


def read_output(output: object) -> tuple[str, Outcome]:
    parts = texts(record(output).get("content") or output)
    text = "\n".join(parts)
    if any(map(_HOOK_DENIAL.match, parts)):
        return text, "blocked"
    if _REFUSAL.match(text):
        return text, "refused"
    if text.startswith('{"output"') and (wrapped := record(embedded_json(text))):
        return string(wrapped.get("output")), "failed" if record(wrapped.get("metadata")).get("exit_code") else "ok"
    header, _, body = text.partition("\nOutput:\n")
    if code := _EXIT_CODE.search(header, 0, 300):
        return body, "ok" if code[1] == "0" else "failed"
    return text, "failed" if _FAILURE.match(text) else "ok"


def item_call(item: Record) -> ToolCall | None:
    kind, call_id = item.get("type"), item.get("id")
    if kind == "CommandExecution":
        folder = unquote(string(item.get("cwd")).removeprefix("file://"))
        return tool_call("exec_command", {"command": item.get("command"), "workdir": folder}, call_id)
    if kind == "McpToolCall":
        return tool_call(f"mcp__{item.get('server')}__{item.get('tool')}", None, call_id)
    if kind == "FileChange":
        changes = record(item.get("changes")).items()
        writes = tuple(write for path, change in changes for write in _writes(path, record(change)))
        return ToolCall("apply_patch", None, writes, label(call_id))
    return None


def _writes(path: str, change: Record) -> Iterator[FileWrite]:
    content = string(change.get("content"))
    if moved := string(change.get("move_path")):
        yield FileWrite(path)
        path = moved
    if change.get("type") == "update":
        diff = re.sub(r"\A--- .*\n\+\+\+ .*\n", "", string(change.get("unified_diff")))
        added, removed = ("".join(re.findall(rf"(?m)^[{sign}](.*\n?)", diff)) for sign in "+-")
        yield FileWrite(path, added, removed)
    else:
        yield FileWrite(path, removed=content) if change.get("type") == "delete" else FileWrite(path, content)


def script_calls(source: str, call_id: str | None) -> list[ToolCall]:
    """The calls in a piece of JavaScript, with their script or patch where it is a literal."""
    calls = []
    for name, quote, literal in _SCRIPT_CALL.findall(source):
        text = embedded_json(f'"{literal}"') if quote == '"' else None
        text = text or re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), literal)
        calls.append(tool_call(name, {"command": text}, call_id))
    return calls

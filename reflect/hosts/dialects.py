"""What each host sends a hook, and the exact answers that it takes. Every hook imports this: keep it light."""

import os
import re
from typing import Any, Literal, NamedTuple

from reflect.errors import InvalidInput
from reflect.hosts.calls import files_read, normalise_call
from reflect.hosts.storable import storable
from reflect.model.call import ToolCall

Kind = Literal["start", "subagent", "prompt", "before_tool", "after_tool", "turn_end", "compact", "end"]

MAX_CONTEXT_BYTES = 8999
_TAIL_BYTES = 8 << 20
_LONGEST_PATH = 32_767

_CLAUDE_EVENTS: dict[str, Kind] = {
    "SessionStart": "start",
    "SubagentStart": "subagent",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "PostToolUseFailure": "after_tool",
    "Stop": "turn_end",
    "PreCompact": "compact",
    "SessionEnd": "end",
}
# Copilot and Cursor share these, and take Claude's names too.
_CAMEL_EVENTS: dict[str, Kind] = {
    **_CLAUDE_EVENTS,
    **{name[0].lower() + name[1:]: kind for name, kind in _CLAUDE_EVENTS.items()},
}
_EVENTS: dict[str, dict[str, Kind]] = {
    "claude-code": _CLAUDE_EVENTS,
    "codex": _CLAUDE_EVENTS,
    # PreCompress is left out: it fires before every model call, and the transcript keeps its old lines anyway.
    "gemini": {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before_tool",
        "AfterTool": "after_tool",
        "AfterAgent": "turn_end",
        "SessionEnd": "end",
    },
    "copilot": {
        **_CAMEL_EVENTS,
        "userPromptSubmitted": "prompt",
        "userPromptTransformed": "prompt",
        "agentStop": "turn_end",
    },
    "cursor": {**_CAMEL_EVENTS, "beforeSubmitPrompt": "prompt", "beforeShellExecution": "before_tool"},
    "hermes": {
        "on_session_start": "start",
        "pre_llm_call": "prompt",
        "pre_tool_call": "before_tool",
        "post_tool_call": "after_tool",
        "on_session_end": "turn_end",
        "on_session_finalize": "end",
    },
}
_TAKES_CONTEXT = {
    "claude-code": ("start", "subagent", "prompt", "before_tool", "after_tool"),
    "codex": ("start", "subagent", "prompt", "before_tool", "after_tool"),
    # Gemini glues start context to the first prompt, and then drops that whole prompt when the session is resumed.
    "gemini": ("prompt", "after_tool"),
    "copilot": ("start", "after_tool"),
    "cursor": ("start",),
    "hermes": ("prompt",),
}
_SHOWS_NOTICES = ("claude-code", "codex", "gemini")
_SENDS_BACK = ("claude-code", "codex", "gemini")


class HookEvent(NamedTuple):
    """One hook event, the same for every host."""

    host: str
    """The host that really sent it: Cursor and Copilot also run the hooks in Claude Code's settings."""
    kind: Kind
    name: str
    """The host's own name for the event."""
    session: str = ""
    agent: str | None = None
    """The sub-agent, when the event is inside one."""
    cwd: str | None = None
    transcript: str | None = None
    """The file may not exist yet, or may be behind the event."""
    prompt: str = ""
    source: str = ""
    """Why a session starts: `startup`, `resume`, `clear` or `compact`."""
    call: ToolCall | None = None
    reads: tuple[str, ...] = ()
    """The files that the call's tool reads, if it is one for reading."""
    outgoing: str = ""
    """Copilot only: the prompt as it will go to the model. Context is added by handing this back longer."""
    outcome: Literal["ok", "failed"] | None = None
    """Of a call that has ended, where the host says."""
    reply: str = ""
    """The agent's last message, at the end of a turn."""
    continued: bool = False
    """A hook has sent the agent back in this turn already."""
    waiting: bool = False
    """The turn ends while work of the agent's goes on in the background."""


def parse_event(host: str, payload: dict[str, Any], event_name: str | None = None) -> HookEvent | None:
    """None for an event to ignore. `event_name` is for Copilot, whose payloads do not name their event."""
    if host not in _EVENTS:
        raise InvalidInput(f"there is no host named {host!r}", f"Use one of {', '.join(_EVENTS)}.")
    if not isinstance(payload, dict):
        raise InvalidInput(f"the {host} hook was sent a {type(payload).__name__}, not a JSON object")
    host = _true_host(host, payload)
    name = _text(payload, "hook_event_name") or event_name
    if not name:
        raise InvalidInput(f"the {host} hook was sent an event without a name")
    if not (kind := _EVENTS[host].get(name)):
        return None
    extra = payload.get("extra")
    fields = {**extra, **payload} if isinstance(extra, dict) else payload
    cwd = _native_path(_working_folder(fields))
    transcript = _native_path(_text(fields, "transcript_path", "transcriptPath"))
    for what, path in (("working folder", cwd), ("transcript", transcript)):
        if path and not _can_be_path(path):
            raise InvalidInput(f"the {host} hook was sent a {what} that cannot be a path")
    source = _text(fields, "source") or ("startup" if kind == "start" else "")
    if host == "codex" and not transcript and cwd and _in_codex_home(cwd):
        return None  # Codex's own memory agent.
    if host == "gemini" and source == "resume":
        transcript = None  # It names a stub that is about to be deleted.
    prompt = storable(_text(fields, "prompt", "user_message") or "")
    if "<hook_context>" in prompt:
        # One that is never closed is put back, and ends the search.
        prompt = re.sub(r"(?s)<hook_context>.*?</hook_context>|(<hook_context>.*)", r"\1", prompt).strip()
    return HookEvent(
        host,
        kind,
        name,
        session=storable(_text(fields, "conversation_id", "session_id", "sessionId") or ""),
        agent=storable(_text(fields, "agent_id", "agentId") or "") or None,
        cwd=cwd,
        transcript=transcript,
        prompt=prompt,
        source="startup" if source == "new" else source,
        call=_call(name, fields) if kind in ("before_tool", "after_tool") else None,
        reads=_reads(fields) if kind == "before_tool" else (),
        outgoing=_text(fields, "transformedPrompt") or "",
        outcome=_outcome(host, name, fields) if kind == "after_tool" else None,
        reply=_text(fields, "last_assistant_message", "prompt_response") or "",
        continued=bool(fields.get("stop_hook_active")),
        waiting=_waits_for_an_agent(fields),
    )


def can_inject(event: HookEvent) -> bool:
    """Whether context given now reaches the model. If not, keep it for the next event where it does."""
    if event.host == "copilot" and event.kind == "prompt":
        return bool(event.outgoing)
    return event.kind in _TAKES_CONTEXT[event.host]


def compacted_unannounced(event: HookEvent, offset: int) -> tuple[bool, int]:
    """Whether the transcript shows a compaction past `offset` that no event told of, and where to look next time."""
    if event.host != "gemini" or not event.transcript or not os.path.isfile(event.transcript):
        return False, offset
    with open(event.transcript, "rb") as file:
        file.seek(start := max(offset, os.path.getsize(event.transcript) - _TAIL_BYTES))
        added = file.read()
    # A resume sets the session id too, but is followed by a patch and not by a summary.
    found = re.search(rb'(?m)^\{"\$set":\{"sessionId":[^\n]*\n\{"id":', added)
    return bool(found), start + added.rfind(b"\n") + 1


def takes_start_context(host: str) -> bool:
    """If not, the lessons of the start go with the first prompt."""
    return "start" in _TAKES_CONTEXT[host]


def takes_tool_context(host: str) -> bool:
    """If not, a note that a tool call calls for comes too late, and so keeps its place at the start."""
    return "after_tool" in _TAKES_CONTEXT.get(host, ())


def shows_notices(event: HookEvent) -> bool:
    """Whether the host has a way to show the person a line now."""
    return event.host in _SHOWS_NOTICES and event.kind in ("start", "prompt")


def context_answer(event: HookEvent, text: str, notice: str = "") -> dict[str, Any] | None:
    """What to print so that the model sees `text` and the person `notice`; each is dropped where it cannot be shown."""
    answer = _context(event, _fit(text)) if text.strip() and can_inject(event) else {}
    if notice.strip() and shows_notices(event):
        answer["systemMessage"] = _fit(" ".join(notice.split()))
    return answer or None


def deny_answer(event: HookEvent, reason: str) -> dict[str, Any]:
    """What to print to stop a tool call. There is no opposite: to let a call through, print nothing."""
    if event.kind != "before_tool":
        raise ValueError(f"only a tool call can be denied; at {event.name} this would drop the prompt or add a turn")
    reason = _fit(reason.strip()) or "Stopped by a reflect guard."  # Codex runs the tool when the reason is empty.
    if event.host in ("gemini", "hermes"):
        return {"decision": "deny" if event.host == "gemini" else "block", "reason": reason}
    if event.host == "cursor":
        return {"permission": "deny", "user_message": reason, "agent_message": reason}
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    nested = {"hookSpecificOutput": {"hookEventName": event.name, **denial}}
    if event.host != "copilot":
        return nested
    return denial | nested if _may_be_vs_code(event) else denial


def can_send_back(event: HookEvent) -> bool:
    """Whether the host lets a hook keep the agent from ending its turn, and shows the person a line then."""
    return event.kind == "turn_end" and event.host in _SENDS_BACK


def send_back_answer(reason: str) -> dict[str, Any]:
    """What to print so that the agent goes on with its turn, and is told why."""
    return {"decision": "block", "reason": _fit(reason)}


def sends_back(answer: dict[str, Any] | None) -> bool:
    return answer is not None and answer.get("decision") == "block"


def notice_answer(notice: str) -> dict[str, Any]:
    """What to print so that the person sees a line at the end of a turn."""
    return {"systemMessage": _fit(" ".join(notice.split()))}


def _may_be_vs_code(event: HookEvent) -> bool:
    """VS Code runs Copilot's hooks under Claude's event names, and reads only Claude's form of an answer."""
    return event.host == "copilot" and event.name[0].isupper()


def _context(event: HookEvent, text: str) -> dict[str, Any]:
    if event.host == "copilot" and event.kind == "prompt":
        return {"modifiedTransformedPrompt": f"{event.outgoing}\n\n{text}"}
    nested: dict[str, Any] = {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
    if flat := {"copilot": "additionalContext", "cursor": "additional_context", "hermes": "context"}.get(event.host):
        return {flat: text} | (nested if _may_be_vs_code(event) else {})
    return nested


def _fit(text: str) -> str:
    """Whole lines where possible. The last line is kept, since it may close a wrapper."""
    data = text.encode("utf-8", "replace")
    if len(data) > MAX_CONTEXT_BYTES:
        last = data.rstrip().rpartition(b"\n")[2]
        ending = b"\n" + last if len(last) < 200 else b""
        head = data[: MAX_CONTEXT_BYTES - len(ending)]
        data = (head.rpartition(b"\n")[0] or head) + ending
    return data.decode("utf-8", "ignore")


def _true_host(host: str, payload: dict[str, Any]) -> str:
    if "cursor_version" in payload:
        return "cursor"
    if host == "claude-code":
        transcript = _text(payload, "transcript_path") or ""
        # Copilot stamps every payload, and names its own kind of transcript or none. Claude Code always names one.
        if "timestamp" in payload and (not transcript or transcript.endswith("events.jsonl")):
            return "copilot"
    return host


def _text(fields: dict[str, Any], *names: str) -> str | None:
    return next((value for name in names if isinstance(value := fields.get(name), str) and value), None)


def _working_folder(fields: dict[str, Any]) -> str | None:
    roots = fields.get("workspace_roots")
    root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else None
    return _text(fields, "cwd") or root


def _native_path(path: str | None) -> str | None:
    """Cursor on Windows sends the path of a file URI, `/c:/Users/ann`, which names no folder there."""
    if path and path[0] == "/" and path[1:2].isalpha() and path[2:4] in (":", ":/", ":\\"):
        return f"{path[1].upper()}:\\" + path[4:].replace("/", "\\")
    return path


def _can_be_path(text: str) -> bool:
    try:
        return len(text) <= _LONGEST_PATH and b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False


def _in_codex_home(folder: str) -> bool:
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    return os.path.join(os.path.realpath(folder), "").startswith(os.path.join(os.path.realpath(home), ""))


def _outcome(host: str, event_name: str, fields: dict[str, Any]) -> Literal["ok", "failed"] | None:
    if event_name.endswith("Failure"):
        return "failed"
    response = fields.get("tool_response")
    if host == "gemini" and isinstance(response, dict):
        exited = re.search(r"(?m)^Exit Code: -?[1-9]\d*$", str(response.get("llmContent"))[-300:])
        return "failed" if exited or response.get("error") else "ok"
    return "ok" if host == "claude-code" else None


def _waits_for_an_agent(fields: dict[str, Any]) -> bool:
    """A server that runs in the background never ends, so only a sub-agent counts."""
    tasks = fields.get("background_tasks")
    kinds = [str(task.get("type")) for task in tasks if isinstance(task, dict)] if isinstance(tasks, list) else []
    return any("agent" in kind for kind in kinds)


def _reads(fields: dict[str, Any]) -> tuple[str, ...]:
    paths = files_read(_text(fields, "tool_name", "toolName") or "", fields.get("tool_input", fields.get("toolArgs")))
    return tuple(filter(_can_be_path, paths))


def _call(event_name: str, fields: dict[str, Any]) -> ToolCall | None:
    if event_name == "beforeShellExecution":
        return normalise_call("Shell", {"command": fields.get("command")})
    tool = _text(fields, "tool_name", "toolName")
    arguments = fields.get("tool_input", fields.get("toolArgs"))
    return normalise_call(tool, arguments, _text(fields, "tool_use_id", "tool_call_id")) if tool else None

"""Codex rollouts. What the model was sent (`response_item`) and what the person saw (`event_msg`) overlap.

The person's words come from the events, which leave out the host's text. Calls come from the response items, which
include denied ones, unless the model made them from JavaScript: then only the events show what really ran.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from reflect.hosts.transcripts.conversation import Conversation, label, public_remote, tool_call
from reflect.hosts.transcripts.format import Format, LineReader, Projects, Rewind, files_under, home_folder
from reflect.hosts.transcripts.values import (
    Record,
    digest,
    embedded_json,
    moment,
    record,
    string,
    text_of,
    texts,
    token_count,
)
from reflect.model.call import FileWrite, ToolCall
from reflect.model.turn import Outcome, Session, Usage

NAME = "codex"
_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_HOOK_DENIAL = re.compile(r"(?:Script error:\s*)?[\w ]{0,20} blocked by PreToolUse hook")
_REFUSAL = re.compile(r"[\w ]{0,20} rejected by user")
_FAILURE = re.compile(r"Script failed|aborted|[\w ]{0,30}(?:failed|error)[\w ]{0,20}:")
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_SCRIPT_CALL = re.compile(
    r"""\btools\.(\w+)\(\s*(?:(?:\{[^{}]*?\b(?:cmd|command)["']?\s*:\s*)?(["'`])((?:\\.|(?!\2)[^\\])*+)\2)?""",
    re.DOTALL,
)


class Reader(LineReader):
    """Its `state` says what kind of file this is, and holds the calls lately `called` and `answered`, and how many
    calls of each running script have finished (`scripts`).
    """

    def __init__(self, path: Path, saved: Record) -> None:
        super().__init__(path, saved)
        self._scripts: dict[str, str] = {}
        self._prompt: tuple[list[str], int, datetime | None] | None = None

    @staticmethod
    def recognises(entry: Record) -> bool:
        return (entry.get("type") in _ENVELOPES and "payload" in entry) or _is_bare_header(entry)

    @property
    def _conversation(self) -> Conversation:
        if "" not in self.conversations:
            self._open({})
        return self.conversations[""]

    def read(self, entry: Record, line: int) -> None:
        kind, payload, at = entry.get("type"), record(entry.get("payload")), moment(entry.get("timestamp"))
        if kind == "response_item":
            self._response_item(payload, line, at)
        elif kind == "event_msg":
            self._event(payload, line, at)
        elif kind == "turn_context":
            self._conversation.move(payload.get("cwd"))
            self.state["model"] = label(payload.get("model"))
        elif kind == "token_usage_record":
            self.state["usage_records"] = True
            self._usage(record(payload.get("usage")), payload.get("model"), line, at)
        elif kind == "session_meta" or _is_bare_header(entry):
            if not self.conversations:  # A fork repeats its parent's header further down.
                self._open(payload or entry)
        elif "payload" not in entry:  # The first versions wrote response items bare, without times.
            self._response_item(entry, line, moment(self.state.get("started")))

    def _open(self, meta: Record) -> None:
        source, git = meta.get("source"), record(meta.get("git"))
        delegated = "subagent" in record(source) or meta.get("thread_source") == "subagent"
        root = None if delegated else meta.get("forked_from_id")
        session = Session(
            NAME,
            label(root or meta.get("id")) or self.path.stem,
            label(meta.get("cwd")),
            public_remote(git.get("repository_url")),
            headless=source in ("exec", "mcp") or meta.get("originator") == "codex_exec",
        )
        self.conversations[""] = Conversation(session, delegated, branch=label(git.get("branch")))
        self.state["paginated"] = self.state["prompt_events"] = meta.get("history_mode") == "paginated"
        self.state["started"] = label(meta.get("timestamp"))

    def _event(self, event: Record, line: int, at: datetime | None) -> None:
        kind = event.get("type")
        if kind == "user_message":
            self._typed(texts(event.get("message")), line, at)
        elif kind == "agent_message":
            self._reply(string(event.get("message")), line, at)
        elif kind == "item_completed":
            self._item(record(event.get("item")), line, at)
        elif kind == "turn_aborted" and event.get("reason", "interrupted") == "interrupted":
            self._conversation.interrupted = True
        elif kind == "token_count" and not self.state.get("usage_records"):
            info = record(event.get("info"))
            total = token_count(record(info.get("total_token_usage")).get("total_tokens"))
            if info and total != self.state.get("total_tokens"):  # The event repeats when only rate limits change.
                self.state["total_tokens"] = total
                self._usage(record(info.get("last_token_usage")), None, line, at)

    def _usage(self, tokens: Record, model: object, line: int, at: datetime | None) -> None:
        name = label(model) or self.state.get("model") or "unknown"
        cached = token_count(tokens.get("cached_input_tokens"))
        fresh = max(0, token_count(tokens.get("input_tokens")) - cached)
        usage = Usage(name, fresh, token_count(tokens.get("output_tokens")), cached)
        self._conversation.agent("", line, at, usage=usage if tokens else None)

    def _typed(self, parts: list[str], line: int, at: datetime | None) -> None:
        self.state.update(prompt_events=True, prompt_waiting=False, reply=None)
        self._conversation.person(parts, line, at)

    def _reply(self, text: str, line: int, at: datetime | None) -> None:
        self._take_waiting_prompt()
        if digest(text) != self.state.get("reply"):
            self.state["reply"] = digest(text)
            self._conversation.agent(text, line, at)

    def _take_waiting_prompt(self) -> None:
        """In a file without prompt events, the last user message before the model's answer is the prompt."""
        if self.state.pop("prompt_waiting", False):
            if self._prompt is None:
                raise Rewind
            self.state["reply"] = None
            self._conversation.person(*self._prompt)

    def _item(self, item: Record, line: int, at: datetime | None) -> None:
        if item.get("type") == "UserMessage":
            self._typed(texts(item.get("content")), line, at)
        elif item.get("type") == "AgentMessage":
            self._reply(text_of(item.get("content")), line, at)
        elif self.state.get("paginated") and (call := _item_call(item)):
            if call.id not in self.state.get("called", []):
                self._conversation.agent("", line, at, [call])
                scripts = self.state.get("scripts", {})
                scripts.update({script: done + 1 for script, done in scripts.items()})
            failed = item.get("status") == "failed" or item.get("exit_code")
            outcome: Outcome = "failed" if failed else "ok"
            if item.get("status") == "declined":
                outcome = "refused"
            output = item.get("aggregated_output") or item.get("stdout") or record(item.get("result")).get("content")
            self._answer(text_of(output or item.get("stderr")), line, at, call.id, outcome)

    def _response_item(self, item: Record, line: int, at: datetime | None) -> None:
        kind, call_id = item.get("type"), label(item.get("call_id"))
        if kind == "message" and item.get("role") == "user" and not self.state.get("prompt_events"):
            parts = texts(item.get("content"))
            if parts and parts[0].startswith("<environment_context>"):
                self._conversation.move(next(iter(re.findall(r"<cwd>([^<]+)</cwd>", parts[0])), None))
            else:
                self._prompt, self.state["prompt_waiting"] = (parts, line, at), True
        elif kind == "message" and item.get("role") == "assistant" and not self.state.get("paginated"):
            self._reply(text_of(item.get("content")), line, at)
        elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self._take_waiting_prompt()
            self._call(item, call_id, line, at)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            self._output(item.get("output"), call_id, line, at)

    def _call(self, item: Record, call_id: str | None, line: int, at: datetime | None) -> None:
        name, arguments = string(item.get("name")) or "local_shell", item.get("arguments") or item.get("input")
        if name == "exec" and call_id and self.state.get("paginated"):
            self.state.setdefault("scripts", {})[call_id] = 0
            self._scripts[call_id] = string(arguments)
            return
        self.remember("called", call_id)
        if namespace := string(item.get("namespace")):
            name = f"{namespace.rstrip('_')}__{name}" if namespace.startswith("mcp") else name
        calls = _script_calls(string(arguments), call_id) if name == "exec" else []
        self._conversation.agent("", line, at, calls or [tool_call(name, arguments or item.get("action"), call_id)])

    def _output(self, output: object, call_id: str | None, line: int, at: datetime | None) -> None:
        text, outcome = _read_output(output)
        finished = self.state.get("scripts", {}).pop(call_id, None)
        if finished is not None:
            source = self._scripts.pop(call_id or "", None)
            if outcome != "blocked":
                return
            if source is None:
                raise Rewind
            calls = _script_calls(source, call_id) or [ToolCall("exec", id=call_id)]
            self._conversation.agent("", line, at, [calls[min(finished, len(calls) - 1)]])
        elif self.state.get("paginated") and "\nProcess running with session ID" in text_of(output)[:200]:
            return  # Its event follows when it ends, with the exit code.
        self._answer(text, line, at, call_id, outcome)

    def _answer(self, text: str, line: int, at: datetime | None, call_id: str | None, outcome: Outcome) -> None:
        if call_id is None or call_id not in self.state.get("answered", []):
            self.remember("answered", call_id)
            self._conversation.result(text, line, at, call_id, outcome)


def _is_bare_header(entry: Record) -> bool:
    return entry.keys() >= {"id", "timestamp", "instructions"} and "type" not in entry


def _read_output(output: object) -> tuple[str, Outcome]:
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


def _item_call(item: Record) -> ToolCall | None:
    kind, call_id = item.get("type"), item.get("id")
    if kind == "CommandExecution":
        return tool_call("exec_command", item.get("command"), call_id)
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


def _script_calls(source: str, call_id: str | None) -> list[ToolCall]:
    """The calls in a piece of JavaScript, with their script or patch where it is a literal."""
    calls = []
    for name, quote, literal in _SCRIPT_CALL.findall(source):
        text = embedded_json(f'"{literal}"') if quote == '"' else None
        text = text or re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), literal)
        calls.append(tool_call(name, {"command": text}, call_id))
    return calls


def find(projects: Projects) -> Iterator[Path]:
    """Rollouts are filed by date, so any of them may belong to a project."""
    for folder in ("sessions", "archived_sessions"):
        yield from files_under(home_folder("CODEX_HOME", ".codex") / folder, (".jsonl",), depth=3)


FORMAT = Format(NAME, find, lines=Reader)

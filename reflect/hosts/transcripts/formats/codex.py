"""Codex rollouts. What the model was sent (`response_item`) and what the person saw (`event_msg`) overlap.

The person's words come from the events, which leave out the host's text. Calls come from the response items, which
include denied ones, unless the model made them from JavaScript: then only the events show what really ran.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from reflect.hosts.transcripts import answers
from reflect.hosts.transcripts.codex_calls import item_call, read_output, script_calls
from reflect.hosts.transcripts.conversation import Conversation, label, public_remote, tool_call
from reflect.hosts.transcripts.format import Format, LineReader, Projects, Rewind, files_under, home_folder
from reflect.hosts.transcripts.values import (
    Record,
    digest,
    embedded_json,
    moment,
    record,
    records,
    string,
    text_of,
    texts,
    token_count,
)
from reflect.model.call import ToolCall
from reflect.model.turn import Outcome, Session, Usage

NAME = "codex"
_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_UNATTENDED_THREADS = ("automation", "memory_consolidation", "guardian_review")
_PROGRAMS = ("codex_exec", "Claude Code")
_PROGRAM_TRIGGERS = ("exec", "automation", "app_tool_")
_COPYING = timedelta(seconds=2)
"""A fork writes its parent's history in one go, within this much of its header."""


class Reader(LineReader):
    """Its `state` says what kind of file this is, and holds the calls lately `called` and `answered`, and how many
    calls of each running script have finished (`scripts`). `task` is what the start of the current turn said.
    """

    def __init__(self, path: Path, saved: Record) -> None:
        super().__init__(path, saved)
        self._scripts: dict[str, str] = {}
        self._prompt: tuple[list[str], int, datetime | None] | None = None
        self._prompt_lines: list[int] = []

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
        if kind == "session_meta" or _is_bare_header(entry):
            self._header(payload or entry, entry.get("timestamp"))
            return
        if kind == "event_msg" and payload.get("type") in ("task_started", "turn_started"):
            self._start_task(payload, at)
        at = self._own_time(at)
        if kind == "response_item":
            self._response_item(payload, line, at)
        elif kind == "event_msg":
            self._event(payload, line, at)
        elif kind == "turn_context":
            self._conversation.move(payload.get("cwd"))
            self.state["model"] = label(payload.get("model"))
        elif kind == "token_usage_record":
            self.state["usage_records"] = True
            self._usage(record(payload.get("usage")), payload.get("model"), payload.get("response_id"), line, at)
        elif "payload" not in entry:  # The first versions wrote response items bare, without times.
            self._conversation.guessing_time = True
            self._response_item(entry, line, moment(self.state.get("started")))

    def _header(self, meta: Record, written: object) -> None:
        """A fork repeats its ancestors' headers further down, the oldest last."""
        if not self.conversations:
            self._open(meta)
            self.state["forked_at"] = label(written) if meta.get("forked_from_id") else None
        self.state["ancestor"] = label(meta.get("forked_from_id") or meta.get("id"))

    def _start_task(self, event: Record, at: datetime | None) -> None:
        started = moment(event.get("started_at"))
        imported = string(event.get("turn_id")).startswith("external-import-turn")
        replayed = bool(self.state.get("forked_at") and at and started and at - started > _COPYING)
        trigger = string(record(event.get("turn_attribution")).get("turn_trigger"))
        self.state["task"] = {
            "copied": imported or replayed,
            "started": started and started.isoformat(),
            "by_program": trigger.startswith(_PROGRAM_TRIGGERS),
        }

    def _own_time(self, at: datetime | None) -> datetime | None:
        """Lines that were imported or copied into a fork bear the time of the copy. Only a turn's start is its own."""
        task, forked = self.state.get("task", {}), moment(self.state.get("forked_at"))
        started = moment(task.get("started"))
        may_be_replayed = bool(forked and at and not started and at - forked < _COPYING)
        self._conversation.guessing_time = task.get("copied", False) or may_be_replayed
        return started if started and task["copied"] else at

    def _open(self, meta: Record) -> None:
        source, git = meta.get("source"), record(meta.get("git"))
        delegated = "subagent" in record(source) or meta.get("thread_source") == "subagent"
        root = None if delegated else meta.get("forked_from_id")
        unattended = source in ("exec", "mcp") or meta.get("thread_source") in _UNATTENDED_THREADS
        session = Session(
            NAME,
            label(root or meta.get("id")) or self.path.stem,
            label(meta.get("cwd")),
            public_remote(git.get("repository_url")),
            headless=unattended or meta.get("originator") in _PROGRAMS,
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
        elif kind == "thread_rolled_back":
            self._roll_back(token_count(event.get("num_turns")))
        elif kind == "token_count" and not self.state.get("usage_records"):
            info = record(event.get("info"))
            total = token_count(record(info.get("total_token_usage")).get("total_tokens"))
            if info and total != self.state.get("total_tokens"):  # The event repeats when only rate limits change.
                self.state["total_tokens"] = total
                self._usage(record(info.get("last_token_usage")), None, total, line, at)

    def _roll_back(self, count: int) -> None:
        """The person has taken back their last prompts."""
        if count > len(self._prompt_lines) and self.resumed:
            raise Rewind
        if count and (gone := self._prompt_lines[-count:]):
            del self._prompt_lines[-count:]
            self._conversation.take_back(lambda turn: turn.line >= gone[0])

    def _usage(self, tokens: Record, model: object, mark: object, line: int, at: datetime | None) -> None:
        """`mark` tells this call from the others of the session and its forks."""
        if not tokens:
            return
        self.state["model_calls"] = self.state.get("model_calls", 0) + 1
        name = label(model) or self.state.get("model") or "unknown"
        cached = token_count(tokens.get("cached_input_tokens"))
        fresh = max(0, token_count(tokens.get("input_tokens")) - cached)
        usage = Usage(name, fresh, token_count(tokens.get("output_tokens")), cached)
        ancestor = self.state.get("ancestor") or self._conversation.session.id
        call_id = digest(f"{ancestor} {mark or self.state['model_calls']} {fresh} {cached} {usage.output}")
        self._conversation.model_call(usage, line, at, call_id)

    def _typed(self, parts: list[str], line: int, at: datetime | None) -> None:
        self.state.update(prompt_events=True, prompt_waiting=False, reply=None)
        self._take_prompt(parts, line, at)

    def _take_prompt(self, parts: list[str], line: int, at: datetime | None) -> None:
        conversation, task = self._conversation, self.state.get("task", {})
        self._prompt_lines.append(line)
        if task.get("started"):
            conversation.guessing_time = False
        # What follows in the same turn was typed while the agent worked.
        if task.pop("by_program", False) and not conversation.session.headless:
            conversation.scheduled(line, at)
        else:
            conversation.person(parts, line, at)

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
            self._take_prompt(*self._prompt)

    def _item(self, item: Record, line: int, at: datetime | None) -> None:
        if item.get("type") == "UserMessage":
            self._typed(texts(item.get("content")), line, at)
        elif item.get("type") == "AgentMessage":
            self._reply(text_of(item.get("content")), line, at)
        elif self.state.get("paginated") and (call := item_call(item)):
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
        if name == "request_user_input" and call_id and not string(item.get("namespace")).startswith("mcp"):
            self.note_questions(call_id, records(record(embedded_json(arguments)).get("questions")))
        if namespace := string(item.get("namespace")):
            name = f"{namespace.rstrip('_')}__{name}" if namespace.startswith("mcp") else name
        calls = script_calls(string(arguments), call_id) if name == "exec" else []
        self._conversation.agent("", line, at, calls or [tool_call(name, arguments or item.get("action"), call_id)])

    def _output(self, output: object, call_id: str | None, line: int, at: datetime | None) -> None:
        text, outcome = read_output(output)
        finished = self.state.get("scripts", {}).pop(call_id, None)
        if finished is not None:
            source = self._scripts.pop(call_id or "", None)
            if outcome != "blocked":
                return
            if source is None:
                raise Rewind
            calls = script_calls(source, call_id) or [ToolCall("exec", id=call_id)]
            self._conversation.agent("", line, at, [calls[min(finished, len(calls) - 1)]])
        elif self.state.get("paginated") and "\nProcess running with session ID" in text_of(output)[:200]:
            return  # Its event follows when it ends, with the exit code.
        self._answer(text, line, at, call_id, outcome)
        if questions := self.questions_of(call_id):
            given = record(record(embedded_json(text)).get("answers"))
            in_order = [record(given.get(string(question.get("id")))).get("answers") for question in questions]
            self._conversation.person(answers.from_lists(questions, in_order), line, at)

    def _answer(self, text: str, line: int, at: datetime | None, call_id: str | None, outcome: Outcome) -> None:
        if call_id is None or call_id not in self.state.get("answered", []):
            self.remember("answered", call_id)
            self._conversation.result(text, line, at, call_id, outcome)


def _is_bare_header(entry: Record) -> bool:
    return entry.keys() >= {"id", "timestamp", "instructions"} and "type" not in entry


def find(projects: Projects) -> Iterator[Path]:
    """Rollouts are filed by date, so any of them may belong to a project."""
    for folder in ("sessions", "archived_sessions"):
        yield from files_under(home_folder("CODEX_HOME", ".codex") / folder, (".jsonl", ".jsonl.zst"), depth=3)


FORMAT = Format(NAME, find, lines=Reader)

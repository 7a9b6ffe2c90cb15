"""Claude Code: one line per content block, among many lines of bookkeeping."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Literal

from reflect.hosts.transcripts import answers
from reflect.hosts.transcripts.branches import Branches, Kind
from reflect.hosts.transcripts.canned import plan_feedback
from reflect.hosts.transcripts.conversation import Conversation, label, public_remote, tool_uses
from reflect.hosts.transcripts.format import (
    JUDGE_FOLDER_PREFIX,
    REMEMBERED,
    Format,
    LineReader,
    Projects,
    Rewind,
    entries,
    files_under,
    home_folder,
)
from reflect.hosts.transcripts.typed import split_refusal, typed_text
from reflect.hosts.transcripts.values import (
    Record,
    digest,
    moment,
    record,
    records,
    string,
    text_of,
    texts,
    token_count,
)
from reflect.model.call import SLASH_COMMAND, ToolCall
from reflect.model.turn import Session, Usage

NAME = "claude-code"
_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "planContent", "sourceToolUseID")
_HOOK_DENIAL = re.compile(r"PreToolUse:\S+ hook (?:blocking )?error|Hook PreToolUse:|\w+ operation blocked by hook")
_OWN_COMMAND = re.compile(r"<command-message>[^<]*</command-message>\s*<command-name>/?([\w:.-]+)</command-name>")
_SCHEDULERS = ("CronCreate", "ScheduleWakeup")
_LIBRARIES = ("sdk-ts", "sdk-py")
_EDITOR_CONTEXT = re.compile(r'<ide_(?:opened_file|selection)>|<context ref="file:|\]\((?:file|zed)://')
_LONGEST_SLUG = 200


class Reader(LineReader):
    """Its `state` holds the `queue` of prompts, those `delivered` since the last reply and those that the agent
    `scheduled`, the latest `mcp_calls` and `question_calls`, the last slash `command`, the last of the `replies` in
    each session, the tips of the `branches`, and the `client` that sends the prompts.
    """

    def __init__(self, path: Path, saved: Record) -> None:
        super().__init__(path, saved)
        self._queued_text: dict[str, str] = {}
        self._usage_turn: dict[str, int] = {}
        self._branches = Branches(self.state.get("branches", {}))
        self._prompt_of: dict[int, int] = {}
        """For each line, that of the prompt which it belongs to."""

    @staticmethod
    def recognises(entry: Record) -> bool:
        kind = string(entry.get("type"))
        if "role" in entry or not kind:
            return False
        if kind in ("user", "assistant"):
            return isinstance(entry.get("message"), dict)
        return kind in ("file-history-snapshot", "queue-operation") or (
            ("sessionId" in entry or "leafUuid" in entry) and "message" not in entry
        )

    def read(self, entry: Record, line: int) -> None:
        kind = entry.get("type")
        if (key := label(entry.get("uuid"))) and "parentUuid" in entry and not entry.get("isSidechain"):
            self._branches.add(key, label(entry["parentUuid"] or entry.get("logicalParentUuid")), _kind(entry), line)
        self._prompt_of[line] = self._branches.current
        if kind == "assistant":
            self._assistant(entry, line)
        elif kind == "user":
            self._user(entry, line)
        elif kind == "queue-operation":
            self._queue(entry, line)
        elif kind == "pr-link":
            if address := public_remote(entry.get("prUrl")):
                self.clues.pull_requests.append(address)
        elif kind == "worktree-state":
            entered = record(entry.get("worktreeSession"))
            if (worktree := label(entered.get("worktreePath"))) and (origin := label(entered.get("originalCwd"))):
                self.clues.worktrees[worktree] = origin
        elif kind == "attachment":
            attachment = record(entry.get("attachment"))
            typed = attachment.get("commandMode", "prompt") == "prompt" and _by_person(attachment)
            if attachment.get("type") == "queued_command" and typed:
                self._deliver(self._conversation(entry), texts(attachment.get("prompt")), entry, line)

    def finish(self) -> list[Conversation]:
        self.state["branches"] = self._branches.save()
        if (gone := self._branches.taken_back()) and (main := self.conversations.get("")):
            main.take_back(lambda turn: self._prompt_of[turn.line] in gone)
        return super().finish()

    def _conversation(self, entry: Record) -> Conversation:
        agent = (label(entry.get("agentId")) or "sidechain") if entry.get("isSidechain") else ""
        if agent not in self.conversations:
            # A resumed or forked file opens with lines copied from its root.
            root = label(record(entry.get("forkedFrom")).get("sessionId") or entry.get("sessionId")) or self.path.stem
            headless = _client(entry) == "script"
            session = Session(NAME, f"{root}-agent-{agent}" if agent else root, headless=headless)
            self.conversations[agent] = Conversation(session, delegated=bool(agent))
        conversation = self.conversations[agent]
        conversation.move(entry.get("cwd"), entry.get("gitBranch"))
        return conversation

    def _assistant(self, entry: Record, line: int) -> None:
        message = record(entry.get("message"))
        if message.get("model") == "<synthetic>":
            return
        conversation, content = self._conversation(entry), message.get("content")
        calls = tool_uses(content)
        for block in records(content):
            if block.get("type") == "tool_use":
                self._note_call(string(block.get("name")), label(block.get("id")), record(block.get("input")))
        self.state.pop("delivered", None)
        usage = None if "forkedFrom" in entry else self._new_usage(conversation, message)
        conversation.agent(text_of(content), line, moment(entry.get("timestamp")), calls, usage)

    def _note_call(self, name: str, call_id: str | None, arguments: Record) -> None:
        if name.startswith("mcp__"):
            self.remember("mcp_calls", call_id)
        elif name == "AskUserQuestion" and call_id:
            self.note_questions(call_id, records(arguments.get("questions")))
        elif name in _SCHEDULERS:
            self.remember("scheduled", digest(string(arguments.get("prompt"))))

    def _new_usage(self, conversation: Conversation, message: Record) -> Usage | None:
        """Every line of a reply repeats its usage, and only the last has the full count. The first turn carries it."""
        tokens = record(message.get("usage"))
        if not tokens:
            return None
        usage = Usage(
            label(message.get("model")) or "unknown",
            token_count(tokens.get("input_tokens")) + token_count(tokens.get("cache_creation_input_tokens")),
            token_count(tokens.get("output_tokens")),
            token_count(tokens.get("cache_read_input_tokens")),
        )
        key, reply = conversation.session.id, label(message.get("id"))
        replies = self.state.setdefault("replies", {})
        last_reply, last_output = replies.get(key, (None, 0))
        replies[key] = [reply, usage.output]
        if reply is None or reply != last_reply:
            self._usage_turn[key] = len(conversation.turns)
            return usage
        if usage.output != last_output:
            if key not in self._usage_turn:
                raise Rewind
            first = self._usage_turn[key]
            conversation.turns[first] = replace(conversation.turns[first], usage=usage)
        return None

    def _user(self, entry: Record, line: int) -> None:
        conversation, at = self._conversation(entry), moment(entry.get("timestamp"))
        content = record(entry.get("message")).get("content")
        results = [block for block in records(content) if block.get("type") == "tool_result"]
        for block in results:
            self._result(conversation, entry, block, line, at)
        if entry.get("planContent"):  # Approving a plan is recorded as an interruption.
            conversation.interrupted = False
            conversation.person([plan_feedback(text_of(content))], line, at)
        parts = texts(content)
        if results:  # Text beside a result is the host's, but may mark an interruption.
            conversation.person([part for part in parts if part.startswith("[Request interrupted")], line, at)
        elif self._is_typed(conversation, entry, parts):
            conversation.person(parts, line, at)
            if parts and (called := _OWN_COMMAND.match(parts[0])):  # The host starts it, with no call of the model's.
                conversation.agent("", line, at, [ToolCall(SLASH_COMMAND, starts=called[1])])
        elif parts:
            conversation.leave_out(line, at)

    def _is_typed(self, conversation: Conversation, entry: Record, parts: list[str]) -> bool:
        if not _by_person(entry) or self._expands_command(entry, parts):
            return False
        if digest("\n".join(parts)) in self.state.get("delivered", []) + self.state.get("scheduled", []):
            return False
        if conversation.delegated or not any(map(typed_text, parts)):
            return True
        return self._follow_client(conversation, entry)

    def _follow_client(self, conversation: Conversation, entry: Record) -> bool:
        """A session can change hands. False for a prompt that a script sent into the person's session."""
        before, client = self.state.get("client"), _client(entry)
        if client == "script" and before == "own":
            return entry.get("entrypoint") in _LIBRARIES
        if client == "script" and (before == "app" or conversation.interrupted):
            client = "app"
        if client == "own" and before == "script":
            if self.resumed:
                raise Rewind
            conversation.take_back(lambda turn: True)
        if client:
            self.state["client"] = client
            conversation.set_headless(client == "script")
        return True

    def _answered(
        self, conversation: Conversation, words: list[str], line: int, at: datetime | None, *, refusal: bool
    ) -> None:
        """Words typed into a dialogue. They also show that a person sits at a client which uses the SDK."""
        if any(words) and self.state.get("client") == "script":
            self.state["client"] = "app"
            conversation.set_headless(False)
        conversation.person(filter(None, words), line, at, refusal=refusal)

    def _expands_command(self, entry: Record, parts: list[str]) -> bool:
        """A slash command's template follows it in the same instant. Not every version marks it as the host's."""
        if parts and parts[0].startswith("<command-message>") and label(entry.get("uuid")):
            self.state["command"] = [label(entry["uuid"]), label(entry.get("timestamp"))]
            return False
        return self.state.get("command") == [entry.get("parentUuid"), entry.get("timestamp")]

    def _result(self, conversation: Conversation, entry: Record, block: Record, line: int, at: datetime | None) -> None:
        output, call_id = text_of(block.get("content")), block.get("tool_use_id")
        decision = record(entry.get("permissionDecision"))
        rejected = decision.get("decision") == "reject"
        if not block.get("is_error"):
            conversation.result(output, line, at, call_id, "ok")
            if "answers" in (kept := record(entry.get("toolUseResult"))):
                written = answers.from_record(kept)
            else:
                written = answers.from_output(self.questions_of(call_id), output)
            self._answered(conversation, written, line, at, refusal=False)
        elif (rejected and decision.get("source") == "hook") or (not decision and _HOOK_DENIAL.match(output)):
            conversation.result(output, line, at, call_id, "blocked")
        elif (rejected or not decision) and (refusal := split_refusal(output)):
            notice, words = refusal
            conversation.result(notice, line, at, call_id, "refused")
            # An MCP server words its own errors, so there the wording alone proves nothing.
            if rejected or call_id not in self.state.get("mcp_calls", []):
                so_far = answers.from_clarification(self.questions_of(call_id), words)
                self._answered(conversation, so_far or [words], line, at, refusal=True)
        else:
            conversation.result(output, line, at, call_id, "failed")
            conversation.interrupted = conversation.interrupted or output.startswith("[Request interrupted by user")

    def _queue(self, entry: Record, line: int) -> None:
        """A prompt typed while the agent works is dequeued into a `user` line, or removed and shown mid-turn.

        Some versions record nothing else of a removed one.
        """
        queue = self.state.setdefault("queue", [])
        operation, text = entry.get("operation"), text_of(entry.get("content"))
        if operation == "enqueue":
            queue.append(digest(text))
            self._queued_text[queue[-1]] = text
            del queue[:-REMEMBERED]
        elif operation == "popAll":
            queue.clear()
        elif operation in ("dequeue", "remove") and queue:
            key = queue.pop(queue.index(digest(text)) if digest(text) in queue else 0)
            if operation == "remove" and "" in self.conversations:
                if key not in self._queued_text:
                    raise Rewind
                self._deliver(self.conversations[""], [self._queued_text[key]], entry, line)

    def _deliver(self, conversation: Conversation, parts: list[str], entry: Record, line: int) -> None:
        text = "\n".join(parts)
        delivered = self.state.setdefault("delivered", [])
        if digest(text) not in delivered + self.state.get("scheduled", []) and not re.match(r"/[\w:-]+(?:\s|\Z)", text):
            delivered.append(digest(text))
            conversation.person(parts, line, moment(entry.get("timestamp")))
        else:
            conversation.leave_out(line, moment(entry.get("timestamp")))


def _by_person(entry: Record) -> bool:
    origin = record(entry.get("origin")).get("kind", "human")
    return origin == "human" and entry.get("promptSource") != "system" and not any(map(entry.get, _NOT_TYPED))


def _client(entry: Record) -> Literal["own", "app", "script"] | None:
    """What sent a prompt: one of Claude Code's own front ends, or through the SDK, another app or a script."""
    entrypoint, source = string(entry.get("entrypoint")), string(entry.get("promptSource"))
    # `claude -p` inherits the entry point of a terminal session that starts it. Desktop and editors have their own.
    if not (entrypoint.startswith("sdk") or (source == "sdk" and entrypoint in ("", "cli"))):
        return "own" if entrypoint.startswith(("cli", "claude-")) or source in ("typed", "queued") else None
    in_editor = _EDITOR_CONTEXT.search(text_of(record(entry.get("message")).get("content")))
    in_app = entrypoint in _LIBRARIES and (in_editor or "/conductor/workspaces/" in string(entry.get("cwd")))
    return "app" if in_app or record(entry.get("origin")).get("kind") == "human" else "script"


def _kind(entry: Record) -> Kind:
    if entry.get("type") == "user" and not entry.get("isMeta"):
        content = record(entry.get("message")).get("content")
        if not _by_person(entry) or any(block.get("type") == "tool_result" for block in records(content)):
            return "message"
        text = text_of(content)
        # A command can start a conversation anew, which takes nothing back.
        said = typed_text(text) or (text.startswith("<command-") and "<command-name>/clear<" not in text)
        return "prompt" if said else "message"
    return (
        "message" if entry.get("type") == "assistant" or entry.get("subtype") == "compact_boundary" else "bookkeeping"
    )


def find(projects: Projects) -> Iterator[Path]:
    slugs = tuple(re.sub(r"[^A-Za-z0-9]", "-", str(project))[:_LONGEST_SLUG] for project in projects or ())
    prefixes = tuple(slug if len(slug) == _LONGEST_SLUG else slug.rstrip("-") + "-" for slug in slugs)
    for folder in entries(home_folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"):
        nearby = projects is None or folder.name.startswith(prefixes)
        if folder.name in slugs or (nearby and f"-{JUDGE_FOLDER_PREFIX}" not in folder.name):
            yield from files_under(folder, (".jsonl",), depth=2)


FORMAT = Format(NAME, find, lines=Reader)

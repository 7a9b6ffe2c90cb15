"""The plain format, for any agent: `{"role": …, "content": …}`, one message a line. The file's stem is the session."""

import re
import unicodedata
from datetime import datetime
from pathlib import Path

from reflect.hosts.transcripts.conversation import Conversation, label, tool_call
from reflect.hosts.transcripts.document import Document
from reflect.hosts.transcripts.format import Format, LineReader
from reflect.hosts.transcripts.values import Record, moment, record, records, string, text_of, texts
from reflect.model.call import ToolCall
from reflect.model.problem import Problem
from reflect.model.turn import Outcome, Session

NAME = "plain"
_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "agent", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_FAILED_COMMAND = re.compile(r"Exit code:? -?[1-9]", re.IGNORECASE)


class Reader(LineReader):
    @staticmethod
    def recognises(entry: Record) -> bool:
        message = _folded(entry)
        return _role(message) is not None and ("content" in message or "toolcalls" in message)

    def read(self, entry: Record, line: int) -> None:
        message = _folded(entry)
        role, content = _role(message), message.get("content")
        if role is None:
            return self._report(line, 'line skipped: "role" must be "user", "assistant" or "tool"')
        if role == "user" and "content" not in message:
            return self._report(line, 'line skipped: it has no "content"')
        if isinstance(content, int | float):
            content = str(content)
        if not self.conversations:
            self.conversations[""] = Conversation(Session(NAME, label(self.path.stem) or NAME))
        conversation, at = self.conversations[""], self._time(message, line)
        conversation.move(string(message.get("cwd")).strip(), message.get("branch"))
        if role == "user":
            for block in records(content):
                if block.get("type") == "tool_result":
                    output = text_of(block.get("content"))
                    conversation.result(output, line, at, block.get("tool_use_id"), _outcome(_folded(block), output))
            conversation.interrupted = conversation.interrupted or _is_true(message.get("interrupted"))
            conversation.person(texts(content), line, at)
        elif role == "assistant":
            conversation.agent(text_of(content), line, at, _calls(message))
        elif role == "tool":
            output = text_of(content)
            conversation.result(output, line, at, message.get("toolcallid"), _outcome(message, output))
        return None

    def _time(self, message: Record, line: int) -> datetime | None:
        written = message.get("timestamp")
        at = moment(written)
        if at is None and written:
            advice = "the timestamp is ambiguous or no time, and was left out: write it like 2026-06-08T09:14:02Z"
            self.problems.append(Problem(str(self.path), line, advice, "warning"))
        return at

    def _report(self, line: int, message: str) -> None:
        self.problems.append(Problem(str(self.path), line, message))


def _folded(entry: Record) -> Record:
    """`tool_calls`, `toolCalls` and `Tool Calls` are one key."""
    return {key.lower().replace("_", "").replace("-", "").replace(" ", ""): value for key, value in entry.items()}


def _role(message: Record) -> str | None:
    return _ROLES.get(unicodedata.normalize("NFKC", string(message.get("role"))).strip(" \t\r\n.:").lower())


def _is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "yes", "y", "1", "1.0")


def _calls(message: Record) -> list[ToolCall]:
    listed = message.get("toolcalls")
    blocks = [block for block in records(message.get("content")) if block.get("type") == "tool_use"]
    calls = []
    for call in map(_folded, records(listed if isinstance(listed, list) else [listed]) + blocks):
        function = record(call.get("function")) or call
        arguments = function.get("input") or function.get("arguments") or function.get("args")
        calls.append(tool_call(string(function.get("name")).strip(), arguments, call.get("id")))
    return calls


def _outcome(message: Record, output: str) -> Outcome:
    failed = _is_true(message.get("iserror")) or message.get("exitcode") not in (None, 0, "0")
    return "failed" if failed or _FAILED_COMMAND.match(output) else "ok"


def read_document(path: Path, document: Document, problems: list[Problem]) -> list[Conversation] | None:
    """The same messages, saved as a JSON array or indented."""
    if not any(Reader.recognises(entry) for _, entry in document.messages):
        return None
    reader = Reader(path, {})
    for line, entry in document.messages:
        reader.read(entry, line)
    problems += reader.problems
    return reader.finish()


FORMAT = Format(NAME, lines=Reader, document=read_document)

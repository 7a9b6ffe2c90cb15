"""OpenCode: a SQLite database in either of two layouts, or one session exported as JSON."""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from reflect.hosts.transcripts import answers
from reflect.hosts.transcripts.conversation import Conversation, label, tool_call
from reflect.hosts.transcripts.document import Document
from reflect.hosts.transcripts.format import Format, Projects, columns, files_under, home_folder, tables
from reflect.hosts.transcripts.values import (
    Record,
    embedded_json,
    moment,
    record,
    records,
    string,
    text_of,
    token_count,
)
from reflect.model.problem import Problem
from reflect.model.turn import Session, Usage

NAME = "opencode"
_REFUSAL = "The user rejected permission to use this specific tool call"
_FEEDBACK = " with the following feedback:"


def read_document(path: Path, document: Document, problems: list[Problem]) -> list[Conversation] | None:
    info = record(document.header.get("info"))
    if not info.keys() >= {"id", "directory"}:
        return None
    conversation = _open(info)
    for line, message in document.messages:
        about = record(message.get("info"))
        _add(conversation, about, records(message.get("parts")), line, undone=_is_undone(info, about))
    return [conversation]


def read_database(path: Path, database: sqlite3.Connection, problems: list[Problem]) -> list[Conversation] | None:
    present = tables(database)
    first, second = present >= {"session", "message", "part"}, present >= {"session_v2", "session_message"}
    if not (first or second):
        return None

    def data(row: Record) -> Record:
        parsed = record(embedded_json(row.get("data")))
        if not parsed:
            problems.append(Problem(str(path), None, f"row {row.get('id')} skipped: its data is not a JSON object"))
        return parsed

    def parts(table: str, message: Record) -> list[Record]:
        rows = database.execute(f"SELECT * FROM {table} WHERE message_id = ? ORDER BY id", (message.get("id"),))
        return list(map(data, rows))

    found: dict[object, Conversation] = {}
    has_parts = "message_id" in columns(database, "session_part")
    newer = database.execute("SELECT * FROM session_v2 ORDER BY id").fetchall() if second else []
    older = database.execute("SELECT * FROM session ORDER BY id").fetchall() if first else []
    for session in newer:
        conversation = found[session["id"]] = _open(session)
        rows = database.execute("SELECT * FROM session_message WHERE session_id = ? ORDER BY seq", (session["id"],))
        for number, row in enumerate(rows, start=1):
            message = {"time": {"created": row.get("time_created")}, **data(row), "role": row.get("type")}
            content = records(message.get("content")) or [{"type": "text", "text": message.get("text")}]
            if has_parts and not (message.get("content") or message.get("text")):
                content = parts("session_part", row)
            _add(conversation, message, content, number, undone=_is_undone(session, row))
    for session in older:
        if session["id"] in found:  # A migrated session is in both layouts.
            continue
        conversation = found[session["id"]] = _open(session)
        query = "SELECT * FROM message WHERE session_id = ? ORDER BY time_created, id"
        for number, row in enumerate(database.execute(query, (session["id"],)), start=1):
            _add(conversation, data(row), parts("part", row), number, undone=_is_undone(session, row))
    return list(found.values())


def _open(session: Record) -> Conversation:
    delegated = bool(session.get("parent_id") or session.get("parentID"))
    # `opencode run` has nobody to ask, and so forbids questions.
    rules = records(_field(session, "permission"))
    headless = any((rule.get("permission"), rule.get("action")) == ("question", "deny") for rule in rules)
    name, folder = label(str(session["id"])) or NAME, label(session.get("directory"))
    return Conversation(Session(NAME, name, folder, headless=headless), delegated)


def _field(session: Record, name: str) -> object:
    """The database holds as JSON text what an export holds as it is."""
    return embedded_json(session.get(name)) or session.get(name)


def _is_undone(session: Record, message: Record) -> bool:
    """An undo names the first message that it takes back. Ids rise with time."""
    first = string(record(_field(session, "revert")).get("messageID"))
    return bool(first) and string(message.get("id")) >= first


def _add(conversation: Conversation, message: Record, parts: list[Record], line: int, *, undone: bool) -> None:
    earlier = len(conversation.turns)
    at = moment(record(message.get("time")).get("created"))
    said = [
        string(part.get("text"))
        for part in parts
        if part.get("type") == "text" and not part.get("synthetic") and not part.get("ignored")
    ]
    if message.get("role") == "user":
        conversation.person(said, line, at)
    elif message.get("role") == "assistant":
        conversation.move(record(message.get("path")).get("cwd"))
        tools = [part for part in parts if part.get("type") == "tool"]
        calls = [
            tool_call(
                part.get("tool") or part.get("name"),
                record(part.get("state")).get("input"),
                part.get("callID") or part.get("id"),
            )
            for part in tools
        ]
        is_summary = message.get("summary") is True
        conversation.agent("" if is_summary else "\n".join(said), line, at, calls, _usage(message))
        for part, call in zip(tools, calls, strict=True):
            _result(conversation, record(part.get("state")), call.id, line, at)
            if call.name == "question":
                conversation.person(_written_answers(record(part.get("state"))), line, at)
        if record(message.get("error")).get("name") == "MessageAbortedError":
            conversation.interrupted = True
    if undone:
        added = conversation.turns[earlier:]
        conversation.take_back(lambda turn: any(turn is new for new in added))


def _result(conversation: Conversation, state: Record, call_id: str | None, line: int, at: datetime | None) -> None:
    error = string(state.get("error")) or string(record(state.get("error")).get("message"))
    if state.get("status") == "completed":
        failed = record(state.get("metadata")).get("exit")
        output = text_of(state.get("output") or state.get("content"))
        conversation.result(output, line, at, call_id, "failed" if failed else "ok")
    elif error.removeprefix("Error: ").startswith(_REFUSAL):
        notice, _, words = error.partition(_FEEDBACK)
        conversation.result(notice, line, at, call_id, "refused")
        conversation.person([words], line, at, refusal=True)
    elif state.get("status") == "error":
        conversation.result(error, line, at, call_id, "failed")


def _written_answers(state: Record) -> list[str]:
    questions = records(record(state.get("input")).get("questions"))
    return answers.from_lists(questions, record(state.get("metadata")).get("answers"))


def _usage(message: Record) -> Usage | None:
    tokens = record(message.get("tokens"))
    cache = record(tokens.get("cache"))
    usage = Usage(
        label(message.get("modelID") or record(message.get("model")).get("id")) or "unknown",
        token_count(tokens.get("input")) + token_count(cache.get("write")),
        token_count(tokens.get("output")) + token_count(tokens.get("reasoning")),
        token_count(cache.get("read")),
    )
    return usage if usage.input or usage.output or usage.cached else None


def find(projects: Projects) -> Iterator[Path]:
    return files_under(home_folder("XDG_DATA_HOME", ".local/share") / "opencode", ("opencode.db",), depth=0)


FORMAT = Format(NAME, find, document=read_document, database=read_database)

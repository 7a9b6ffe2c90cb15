"""Hermes agent: every session in one SQLite database."""

import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from reflect.hosts.transcripts import answers
from reflect.hosts.transcripts.conversation import Conversation, label, tool_call
from reflect.hosts.transcripts.format import Format, Projects, columns, entries, home_folder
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
)
from reflect.model.problem import Problem
from reflect.model.turn import Session

NAME = "hermes"
_UNATTENDED = ("cron", "batch", "api_server", "webhook")
_ENCODED = "\0json:"


def read_database(path: Path, database: sqlite3.Connection, problems: list[Problem]) -> list[Conversation] | None:
    if "parent_session_id" not in columns(database, "sessions") or "tool_calls" not in columns(database, "messages"):
        return None
    sessions = {row["id"]: row for row in database.execute("SELECT * FROM sessions ORDER BY started_at, id")}
    roots: dict[object, object] = {}
    rows_of: dict[object, list[object]] = {}
    for session_id, session in sessions.items():
        parent = sessions.get(session["parent_session_id"])
        continues = parent and parent["id"] in roots and not _is_delegated(session, parent)
        roots[session_id] = roots[session["parent_session_id"]] if continues else session_id
        rows_of.setdefault(roots[session_id], []).append(session_id)

    found = []
    for root, members in rows_of.items():
        session = sessions[root]
        conversation = Conversation(
            Session(NAME, str(root), label(session.get("cwd")), headless=session.get("source") in _UNATTENDED),
            delegated=_is_delegated(session, sessions.get(session["parent_session_id"])),
            branch=label(session.get("git_branch")),
        )
        query = "SELECT * FROM messages WHERE session_id = ? ORDER BY id"
        rows = (row for member in members for row in database.execute(query, (member,)))
        for number, row in _without_copies(rows):
            _add(conversation, row, number)
        found.append(conversation)
    return found


def _is_delegated(session: Record, parent: Record | None) -> bool:
    """A child either continues its parent after that ended, or is a sub-agent that ran meanwhile."""
    if session.get("source") in ("subagent", "tool"):
        return True
    if parent is None or "ended_at" not in parent:
        return False
    ended, started = moment(parent["ended_at"]), moment(session["started_at"])
    return ended is None or (started is not None and started < ended)


def _without_copies(rows: Iterable[Record]) -> Iterator[tuple[int, Record]]:
    """Compaction writes a summary and copies of some earlier rows, all in one run."""
    seen: set[str] = set()
    copying, previous = False, None
    for number, row in enumerate(rows, start=1):
        key = digest(repr([row.get(name) for name in ("role", "content", "tool_call_id", "tool_calls")]))
        stretch = (row["session_id"], row.get("active"))
        is_summary = string(row.get("content")).startswith(("[CONTEXT COMPACTION", "[CONTEXT SUMMARY"))
        copying = is_summary or ((copying or previous not in (None, stretch)) and key in seen)
        previous = stretch
        if not copying and f"{key}{row.get('timestamp')}" not in seen:
            seen.update((key, f"{key}{row.get('timestamp')}"))
            yield number, row


def _add(conversation: Conversation, row: Record, number: int) -> None:
    content, at = row.get("content"), moment(row.get("timestamp"))
    if string(content).startswith(_ENCODED):
        content = embedded_json(string(content).removeprefix(_ENCODED))
    if row.get("role") == "user" and (row.get("active"), row.get("compacted")) == (0, 0):  # It was undone.
        conversation.leave_out(number, at)
    elif row.get("role") == "user":
        conversation.person(texts(content), number, at)
    elif row.get("role") == "assistant":
        calls = []
        for call in records(embedded_json(row["tool_calls"])):
            function = record(call.get("function")) or call
            calls.append(tool_call(function.get("name"), function.get("arguments"), call.get("id")))
        conversation.agent(text_of(content), number, at, calls)
    elif row.get("role") == "tool":
        result = record(embedded_json(content))
        output = string(result.get("output") or result.get("error")) or text_of(content)
        failed = result.get("exit_code") or result.get("error")
        conversation.result(output, number, at, row.get("tool_call_id"), "failed" if failed else "ok")
        if row.get("tool_name") == "clarify":
            question = {"options": result.get("choices_offered")}
            conversation.person(answers.from_lists([question], [result.get("user_response")]), number, at)


def find(projects: Projects) -> Iterator[Path]:
    home = home_folder("HERMES_HOME", ".hermes")
    for folder in (home, *map(Path, entries(home / "profiles"))):
        yield from (Path(entry) for entry in entries(folder) if entry.name == "state.db")


FORMAT = Format(NAME, find, database=read_database)

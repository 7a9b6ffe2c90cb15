"""Cline: one document a session, with its folder in a manifest beside it. Older tasks are a bare list of messages."""

import functools
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from reflect.hosts.transcripts.conversation import Conversation, label, tool_uses
from reflect.hosts.transcripts.document import Document
from reflect.hosts.transcripts.format import Format, Projects, files_under
from reflect.hosts.transcripts.values import (
    Record,
    embedded_json,
    moment,
    record,
    records,
    string,
    text_of,
    texts,
    token_count,
)
from reflect.model.problem import Problem
from reflect.model.turn import Session, Usage

NAME = "cline"
_SUFFIX = ".messages.json"
_TYPED = re.compile(r"\s*<(user_input|task)\b[^>]*>(.*)</\1>", re.DOTALL)
_ANSWER = re.compile(r"<(feedback|answer|user_message)>")
# In older tasks, tool output is user text too. Only what follows these openings comes from the person.
_ASKED = re.compile(r"\[(?:attempt_completion|ask_followup_question|plan_mode_respond|TASK RESUMPTION)")
_WORKING_FOLDER = re.compile(r"^# Current Working Directory \((.+)\) Files", re.MULTILINE)


def read_document(path: Path, document: Document, problems: list[Problem]) -> list[Conversation] | None:
    header = document.header
    opening = text_of(document.messages[0][1].get("content")) if document.messages else ""
    if header.keys() >= {"version", "sessionId"}:
        manifest, name = _manifest(path), label(header["sessionId"]) or path.stem
        session = Session(NAME, name, label(manifest.get("cwd")), headless=manifest.get("interactive") is False)
    elif not header and opening.startswith("<task>") and "<environment_details>" in opening:
        session = Session(NAME, path.absolute().parent.name, label("".join(_WORKING_FOLDER.findall(opening)[:1])))
    else:
        return None
    conversation = Conversation(session, delegated=header.get("agent", "lead") != "lead")
    for line, message in document.messages:
        content, at = message.get("content"), moment(message.get("ts"))
        if message.get("role") == "assistant":
            conversation.agent(text_of(content), line, at, tool_uses(content), _usage(message))
        elif message.get("role") == "user":
            for block in records(content):
                if block.get("type") == "tool_result":
                    _result(conversation, block, line, at)
            conversation.person(_typed(texts(content)), line, at)
    return [conversation]


def _typed(parts: list[str]) -> list[str]:
    if parts and _ASKED.match(parts[0]):
        return [_answer(part) for part in parts[:2]]
    if parts and parts[0].startswith("["):
        return []
    return [typed[2] for typed in map(_TYPED.match, parts) if typed]


def _answer(part: str) -> str:
    """From the first tag that is closed to the last closing of it."""
    end_of = functools.cache(lambda tag: part.rfind(f"</{tag}>"))
    closed = (opening for opening in _ANSWER.finditer(part) if opening.end() <= end_of(opening[1]))
    return next((part[opening.end() : end_of(opening[1])] for opening in closed), "")


def _result(conversation: Conversation, block: Record, line: int, at: datetime | None) -> None:
    content = block.get("content")
    runs = [run for run in records(content) if "success" in run]
    output = "\n".join(string(run.get("error") or run.get("result")) for run in runs) or text_of(content)
    failed = block.get("is_error") or not all(run["success"] for run in runs)
    conversation.result(output, line, at, block.get("tool_use_id"), "failed" if failed else "ok")


def _usage(message: Record) -> Usage | None:
    tokens = record(message.get("metrics"))
    if "outputTokens" not in tokens:
        return None
    model, cached = label(record(message.get("modelInfo")).get("id")), token_count(tokens.get("cacheReadTokens"))
    fresh = max(0, token_count(tokens.get("inputTokens")) - cached)
    return Usage(model or "unknown", fresh, token_count(tokens.get("outputTokens")), cached)


def _manifest(path: Path) -> Record:
    try:
        manifest = path.with_name(f"{path.absolute().parent.name}.json").read_bytes()
    except OSError:
        return {}
    return record(embedded_json(manifest))


def find(projects: Projects) -> Iterator[Path]:
    return files_under(Path.home() / ".cline" / "data" / "sessions", (_SUFFIX,), depth=1)


FORMAT = Format(NAME, find, document=read_document)

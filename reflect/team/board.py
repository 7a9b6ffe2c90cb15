"""Reads the append-only files that agents leave for each other. Import-light: the session-start hook reads them."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from reflect.errors import InvalidInput
from reflect.state import trust
from reflect.store import clock, home, kb_folders
from reflect.text.decoding import searchable_text
from reflect.text.strings import count, one_line
from reflect.workspace import Workspace

EVERYONE = "all"
_MOST_SHOWN, _MOST_CHARS, _FRESH_DAYS = 5, 240, 30

Line = dict[str, Any]


def lines(root: str, folder: str) -> Iterator[Line]:
    """Every line that has an id and a text. A torn line is passed over, and no link is followed."""
    path = os.path.join(root, folder)
    if not os.path.isdir(path) or os.path.islink(path):
        return
    for name in sorted(os.listdir(path)):
        file = os.path.join(path, name)
        if not name.endswith(".jsonl") or os.path.islink(file) or not os.path.isfile(file):
            continue
        with open(file, "rb") as opened:
            text = searchable_text(opened.read())
        for line in text.split("\n"):
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(value, dict) and isinstance(value.get("id"), str) and isinstance(value.get("text"), str):
                yield value


def unread(root: str, reader: str, found: Sequence[Line]) -> list[Line]:
    """Those of these lines that the reader has not been shown on this machine."""
    try:
        with open(_read_file(root, reader), encoding="utf-8", errors="replace") as file:
            read = set(file.read().split("\n"))
    except FileNotFoundError:
        read = set()
    return [line for line in found if _mark(line) not in read]


def mark_read(root: str, reader: str, found: Sequence[Line]) -> None:
    """Records in local state that the reader has been shown these lines."""
    if found:
        home.make_private(os.path.dirname(path := _read_file(root, reader)))
        with open(path, "a", encoding="utf-8") as file:
            file.write("".join(f"{_mark(line)}\n" for line in found))


def mail_for(root: str, reader: str) -> list[Line]:
    """The messages to this reader, and those that others sent to everyone, oldest first."""
    mail = (line for line in lines(root, "crew") if line.get("from") != reader or line.get("to") == reader)
    return sorted((line for line in mail if line.get("to") in (reader, EVERYONE)), key=lambda line: str(line.get("at")))


def agent_name(workspace: Workspace, name: str | None = None) -> str:
    """The name given, else the setting `agent`, else this clone's."""
    return checked_name(name or workspace.store.settings.agent or workspace.store.writer)


def checked_name(name: str) -> str:
    """An agent's name in its plain form."""
    if not re.fullmatch(r"\w[\w.@-]{0,39}", plain := name.strip().removeprefix("@").casefold()):
        raise InvalidInput(f"{name!r} cannot be an agent's name", "Use up to 40 letters, digits, dots and dashes.")
    return plain


def unread_lines(workspace: Workspace, agent: str = "") -> list[str]:
    """The newest few discoveries by other agents, which are then read, and a count of unread mail."""
    root = str(workspace.root)
    if not trust.mount("named", root, named=workspace.named).trusted:
        return []
    reader, projects = agent_name(workspace, agent), workspace.project.names
    since = f"{clock.now() - timedelta(days=_FRESH_DAYS):%Y-%m-%d}"
    posted = [
        line
        for line in lines(root, "discoveries")
        if line.get("agent") not in (None, reader) and line.get("status") == "pending" and "confirms" not in line
        if line.get("project") in (None, *projects) and str(line.get("learned_at")) >= since
    ]
    news = sorted(unread(root, reader, posted), key=lambda line: str(line.get("learned_at")))[-_MOST_SHOWN:]
    mark_read(root, reader, news)
    found = [
        f"The agent {one_line(str(line['agent']), 40)} reports, unverified: "
        f"{one_line(line['text'], _MOST_CHARS)} [{_mark(line)}]"
        for line in news
    ]
    if waiting := len(unread(root, reader, mail_for(root, reader))):
        found.append(f"{count(waiting, 'unread message')} from other agents: `reflect crew inbox --agent {reader}`")
    return found


def _mark(line: Line) -> str:
    return one_line(line["id"], 80)


def _read_file(root: str, reader: str) -> str:
    return os.path.join(kb_folders.state_folder(root), "read", reader.encode().hex()[:200])

"""Aider: all of a repository's sessions in one Markdown file, in which nothing is escaped."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from reflect.hosts.transcripts.conversation import Conversation, label, tool_call
from reflect.hosts.transcripts.format import Format, Projects
from reflect.hosts.transcripts.values import digest, moment
from reflect.model.call import FileWrite, ToolCall
from reflect.model.turn import Session

NAME = "aider"
_FILE = ".aider.chat.history.md"
_START = "# aider chat started at "
_COMMAND = re.compile(r"/([a-z-]+)(?:\s+|\Z)|!")
_COMMANDS_WITH_A_PROMPT = ("ask", "code", "architect", "context")


def read_markdown(path: Path, head: str, lines: Iterator[tuple[int, str]]) -> list[Conversation] | None:
    if not head.lstrip().startswith(_START):
        return None
    # Aider ends its own lines and the person's with two spaces, which tells them from a reply's headings and
    # quotes. If an editor has trimmed the file, the prefix is all that is left to go by.
    ending = "  " if re.search(r"(?m)^(?:>|####) .*  \r?$", head) else ""
    cwd = label(str(path.absolute().parent)) if path.name == _FILE else None
    found: list[Conversation] = []
    started = None
    for kind, group in groupby(lines, key=lambda numbered: _kind(numbered[1], ending)):
        block = list(group)
        number = block[0][0]
        if kind == "start":
            written = block[-1][1].removeprefix(_START).strip()
            started = moment(written)
            name = f"{re.sub(r'[^0-9]', '', written)}-{digest(cwd or path.name)[:6]}"
            found.append(Conversation(Session(NAME, name, cwd), guessing_time=True))
        elif not found:
            continue
        elif kind == "user":
            found[-1].person([_prompt("\n".join(text[5:].rstrip(" ") for _, text in block))], number, started)
        elif kind == "aider":
            for number, text in block:
                found[-1].interrupted = found[-1].interrupted or text.startswith("> ^C")
                found[-1].agent("", number, started, _calls(text.rstrip()))
        else:
            number = next((number for number, text in block if text.strip()), number)
            found[-1].agent("\n".join(text for _, text in block), number, started)
    return found


def _kind(text: str, ending: str) -> str:
    if text.startswith(_START):
        return "start"
    if text.endswith(ending) and f"{text} ".startswith(("#### ", "> ")):
        return "user" if text[0] == "#" else "aider"
    return "reply"


def _prompt(text: str) -> str:
    """Most commands take file names or a shell command, which say nothing to the agent."""
    command = _COMMAND.match(text)
    if command is None:
        return "" if text == "<blank>" else text
    return text[command.end() :] if command[1] in _COMMANDS_WITH_A_PROMPT else ""


def _calls(notice: str) -> list[ToolCall]:
    if notice.startswith("> Applied edit to "):
        return [ToolCall("edit", writes=(FileWrite(notice.removeprefix("> Applied edit to ")),))]
    if notice.startswith("> Running "):
        return [tool_call("shell", {"command": notice.removeprefix("> Running ")})]
    return []


def find(projects: Projects) -> Iterator[Path]:
    return (path for path in dict.fromkeys(project.resolve() / _FILE for project in projects or ()) if path.is_file())


FORMAT = Format(NAME, find, markdown=read_markdown)

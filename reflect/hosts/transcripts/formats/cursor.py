"""Cursor's agent transcripts. They hold no results and no folder, which is worked out from the file's path."""

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from reflect.hosts.transcripts.conversation import Conversation, label, tool_uses
from reflect.hosts.transcripts.format import JUDGE_FOLDER_PREFIX, Format, LineReader, Projects, entries, files_under
from reflect.hosts.transcripts.values import Record, moment, record, text_of
from reflect.model.turn import Session
from reflect.text.strings import path_slug

NAME = "cursor"
_QUERY = re.compile(r"(?:\A|(?<=[\n>]))<user_query>")
_STAMP = re.compile(r"<timestamp>([^<]{0,100})</timestamp>")
_STAMPED_TIME = re.compile(
    r"(?P<month>[A-Z][a-z]{2})[a-z]* (?P<day>\d+), (?P<year>\d{4}),?(?: at)? (?P<hour>\d+)(?P<rest>(?::\d\d)+)\s*"
    r"(?P<half>[AP]M)?(?: \((?P<zone>UTC|GMT)(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::(?P<minutes>\d\d))?)?\))?"
)


class Reader(LineReader):
    @staticmethod
    def recognises(entry: Record) -> bool:
        return entry.get("type") == "turn_ended" or ("role" in entry and "content" in record(entry.get("message")))

    def read(self, entry: Record, line: int) -> None:
        if not self.conversations:
            session = Session(NAME, label(self.path.stem) or NAME, _project(self.path.absolute()))
            self.conversations[""] = Conversation(session, delegated=self.path.parent.name == "subagents")
        conversation, content = self.conversations[""], record(entry.get("message")).get("content")
        if entry.get("role") == "user":
            context, query = _split(text_of(content))
            conversation.person([query], line, _stamped_time(context))
        elif entry.get("role") == "assistant":
            conversation.agent(text_of(content), line, None, tool_uses(content))
        elif entry.get("type") == "turn_ended" and entry.get("status") == "aborted":
            conversation.interrupted = True


def _split(message: str) -> tuple[str, str]:
    """What Cursor put before `<user_query>`, and what is inside. A message without one can still open with a stamp."""
    opening, end = _QUERY.search(message), message.rfind("</user_query>")
    if opening and opening.end() <= end:
        return message[: opening.start()], message[opening.end() : end]
    stamp = _STAMP.match(message)
    return (stamp[0], message[stamp.end() :]) if stamp else ("", message)


def _stamped_time(context: str) -> datetime | None:
    """From a stamp like `Monday, Mar 2, 2026, 9:15 AM (UTC+1)`. Attached files come before it, so the last counts."""
    stamp = "".join(_STAMP.findall(context)[-1:])
    time = _STAMPED_TIME.search(stamp)
    if time is None:
        return moment(stamp)
    hour = int(time["hour"])
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "PM" else 0)
    zone = f"{time['sign']}{time['hours']:0>2}{time['minutes'] or '00'}" if time["sign"] else time["zone"] or ""
    return moment(f"{time['day']} {time['month']} {time['year']} {hour:02}{time['rest']} {zone}")


def _project(path: Path) -> str | None:
    slug = next((folder.parent.name for folder in path.parents if folder.name == "agent-transcripts"), None)
    return _folder_with_slug(Path(path.anchor), path_slug(slug)) if slug else None


def _folder_with_slug(folder: Path, slug: str) -> str | None:
    """A slug cannot be reversed, but it can be followed through the folders that exist."""
    if path_slug(str(folder)) == slug:
        return str(folder)
    for entry in entries(folder):
        leads_there = path_slug(entry.name) and f"{slug}-".startswith(f"{path_slug(entry.path)}-") and entry.is_dir()
        if leads_there and (found := _folder_with_slug(Path(entry.path), slug)):
            return found
    return None


def find(projects: Projects) -> Iterator[Path]:
    slugs = tuple(f"{path_slug(str(project))}-" for project in projects or ())
    for folder in entries(Path.home() / ".cursor" / "projects"):
        slug = f"{path_slug(folder.name)}-"
        nearby = projects is None or slug.startswith(slugs)
        if slug in slugs or (nearby and f"-{JUDGE_FOLDER_PREFIX}" not in slug):
            yield from files_under(Path(folder.path, "agent-transcripts"), (".jsonl",), depth=2)


FORMAT = Format(NAME, find, lines=Reader)

"""Cuts another tool's file into the separate things that it remembers. Pure."""

import json
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from reflect.errors import InvalidInput
from reflect.model.dates import parse_time
from reflect.model.fields import clean_fields, field_name
from reflect.model.note import TYPES
from reflect.model.problem import Problem
from reflect.text.front_matter import FrontMatter, read_front_matter
from reflect.text.markdown import Section, sections, without_comments
from reflect.text.strings import one_line

_KINDS = {"corrections": "correction", "patterns": "pattern", "discoveries": "discovery"}
_TYPES = {"user": "preference", "feedback": "preference", "project": "fact", "reference": "fact"}
_TEXT_KEYS = ("text", "pattern", "lesson", "learning", "rule", "correction", "discovery", "insight", "content")
_DETAIL_KEYS = ("summary", "description", "finding", "note", "problem", "mistake", "fix", "solution", "context", "why")
_DATE_KEYS = ("occurred_at", "date", "timestamp", "ts", "created", "created_at")
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])[ \t]+(?:\[[ x]\] )?")
_FIELD = re.compile(r"(?m)^(?:[-*+] )?\*\*[\w ]{2,24}(?::\*\*|\*\*:)")
_POINTER = re.compile(
    r"@\S+|\[[^\]]*\]\([^):]+\.md\)[^\n]*|[-*_=\s]*|_?\(?(?:none|empty)(?: yet)?\)?_?\.?", re.IGNORECASE
)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Item(NamedTuple):
    """The makings of one note."""

    text: str
    line: int
    fields: Mapping[str, Any] = {}
    by_agent: bool = False
    """An agent added it to a file that is otherwise the person's."""


def kind_in(folder: str, name: str) -> str:
    """What a file of this name holds."""
    return _KINDS.get(name.lower().partition(".")[0]) or _KINDS.get(folder.lower(), "memory")


def items(name: str, text: str) -> Iterator[Item | Problem]:
    """By the shape of the file: JSONL records, entries between `§` lines, one note with a header, or Markdown."""
    if name.lower().endswith(".jsonl"):
        yield from _records(name, text)
    elif re.search(r"(?m)^§[ \t]*$", text):
        for entry in re.finditer(r"(?ms)\s*(.+?)(?:^§[ \t]*$|\Z)", text):
            if entry[1].strip(" \n§"):
                yield Item(entry[1].strip(), text.count("\n", 0, entry.start(1)) + 1)
    else:
        yield from _markdown_items(name, read_front_matter(text))


def _markdown_items(name: str, document: FrontMatter) -> Iterator[Item]:
    if note := _one_note(document):
        yield note
        return
    found = list(sections(without_comments(document.body)))
    if name.lower().partition(".")[0] in (*_KINDS, "learnings", "errors", "lessons"):
        yield from _entries(found)
    else:
        for section in found:
            yield from _statements(section)


def _one_note(document: FrontMatter) -> Item | None:
    """A file whose header names it is one fact, as Claude Code and most home-grown setups write them."""
    written = {field_name(key): value for key, value in document.fields.items()}
    if not written.keys() & {"name", "title", "id"}:
        return None
    metadata = written.get("metadata")
    body = document.body.strip() or str(written.get("description") or "").strip()
    title = written.get("title") or written.get("description") or written.get("name")
    fields = _fields({**written, **(metadata if isinstance(metadata, dict) else {})})
    return Item(body, 1, {**fields, "title": one_line(str(title), 120) if title else None}) if body else None


def _fields(written: Mapping[str, Any]) -> dict[str, Any]:
    """Only what describes it. Nothing in a file can make it important, accepted or a guard."""
    named = str(written.get("type")).lower()
    return {
        "type": named if named in TYPES else _TYPES.get(named),
        "tags": clean_fields({"tags": written.get("tags")}).known.get("tags"),
        "occurred_at": next(filter(None, (_moment(written.get(key)) for key in _DATE_KEYS)), None),
    }


def _moment(value: object) -> datetime | None:
    try:
        return parse_time(value) if value else None
    except InvalidInput:
        return None


def _records(name: str, text: str) -> Iterator[Item | Problem]:
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            record = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError):
            yield Problem(name, number, "the line is not valid JSON")
            continue
        written = (
            {field_name(key): value for key, value in record.items()} if isinstance(record, dict) else {"text": record}
        )
        keys = ("title", *_TEXT_KEYS, *_DETAIL_KEYS)
        parts = {key: value.strip() for key in keys if isinstance(value := written.get(key), str) and value.strip()}
        if parts:
            (_, first), *rest = parts.items()
            details = (f"{key.capitalize()}: {value}" if key in _DETAIL_KEYS else value for key, value in rest)
            yield Item("\n\n".join([first, *details]), number, _fields(written))
        elif record is not None:
            yield Problem(name, number, f"the line has no text under any of {', '.join(_TEXT_KEYS)}")


def _entries(found: list[Section]) -> Iterator[Item]:
    """In a log, a heading starts an entry, unless it only groups a list or names the whole file."""
    above = {section.headings[:depth] for section in found for depth in range(len(section.headings))}
    for section in found:
        has_fields = _FIELD.search(section.text)
        only_a_list = all(_BULLET.match(block) for _, block in _blocks(section))
        if not section.headings or (not has_fields and (only_a_list or len(found) == 1)):
            yield from _statements(section)
        elif section.headings in above and len(section.headings) == 1:
            yield from (item for item in _statements(section) if _BULLET.match(section.text))
        else:
            title = re.sub(rf"^\W*{_DAY.pattern}[\s\]):|–—-]*", "", section.headings[-1])
            text = re.sub(r"\n+-{3,}\s*\Z", "", section.text).strip()
            yield Item(f"# {title}\n\n{text}" if title else text, section.line, _dated(*section.headings, text[:200]))


def _statements(section: Section) -> Iterator[Item]:
    heading = section.headings[-1] if section.headings else ""
    topic = [one_line(heading, 60)] if len(section.headings) > 1 and not _DAY.search(heading) else None
    for line, block in _blocks(section):
        text = block[bullet.end() :] if (bullet := _BULLET.match(block)) else block
        if not _POINTER.fullmatch(text):
            yield Item(text, line, {"tags": topic, **_dated(heading, text[:16])}, "added memories" in heading.lower())


def _dated(*texts: str) -> dict[str, Any]:
    return {"occurred_at": _moment(day[0]) if (day := _DAY.search("\n".join(texts))) else None}


def _blocks(section: Section) -> list[tuple[int, str]]:
    """Each list item and each paragraph, with its line, and with the list or the code that it leads into."""
    found: list[tuple[int, str]] = []
    leads_in, last_line = False, 0
    for block in section.blocks:
        if block.kind == "item":
            continues = leads_in
        else:
            continues = block.kind == "code" or (block.kind != "rule" and block.line == last_line + 1)
            leads_in = block.source.rstrip("* ").endswith(":")
        if found and continues:
            line, text = found.pop()
            found.append((line, text + "\n" * (block.line - last_line) + block.source))
        else:
            found.append((block.line, block.source))
        last_line = block.last_line
    return [(line, text.strip()) for line, text in found]

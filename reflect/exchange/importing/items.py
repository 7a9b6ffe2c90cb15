"""Cuts another tool's file into the separate things that it remembers. Pure."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from reflect.exchange.importing.codex_memory import codex_memories, is_codex_memory
from reflect.exchange.importing.item import Item, led_by, moment
from reflect.exchange.importing.logs import entries
from reflect.exchange.importing.statements import statements
from reflect.hosts.rule_files.generated import generated_blocks, without_blocks
from reflect.hosts.rule_files.reading import is_on_request, scope_in
from reflect.model.fields import clean_fields, field_name
from reflect.model.note import TYPES
from reflect.model.problem import Problem
from reflect.text.front_matter import FrontMatter, read_front_matter
from reflect.text.markdown import code_span, without_comments
from reflect.text.strings import one_line

_KINDS = {"corrections": "correction", "patterns": "pattern", "discoveries": "discovery"}
_TYPES = {"user": "preference", "feedback": "preference", "project": "fact", "reference": "fact"}
_TEXT_KEYS = ("text", "pattern", "lesson", "learning", "rule", "correction", "discovery", "insight", "content")
_DETAIL_KEYS = ("summary", "description", "finding", "note", "problem", "mistake", "fix", "solution", "context", "why")
_DATE_KEYS = ("occurred_at", "date", "timestamp", "ts", "created", "created_at")
_LOGS = (*_KINDS, "learnings", "errors", "lessons")


def kind_in(folder: str, name: str) -> str:
    """What a file of this name holds."""
    return _KINDS.get(name.lower().partition(".")[0]) or _KINDS.get(folder.lower(), "memory")


def items(path: Path, text: str, scope: Sequence[str] = ()) -> Iterator[Item | Problem]:
    """By the shape of the file: JSONL records, entries between `§` lines, one note with a header, or Markdown.

    `scope` is the globs that the file is for, where more than its own header says so.
    """
    if path.suffix.lower() == ".jsonl":
        yield from _records(path.name, text)
    elif re.search(r"(?m)^§[ \t]*$", text):
        for entry in re.finditer(r"(?ms)\s*(.+?)(?:^§[ \t]*$|\Z)", text):
            if entry[1].strip(" \n§"):
                yield Item(entry[1].strip(), text.count("\n", 0, entry.start(1)) + 1)
    else:
        document = read_front_matter(without_blocks(text, generated_blocks(text)))
        globs = scope or scope_in(document.fields)
        for item in _markdown_items(path, document):
            yield item if isinstance(item, Problem) else _within(item, globs, path, document)


def _markdown_items(path: Path, document: FrontMatter) -> Iterable[Item | Problem]:
    if note := _one_note(document):
        return [note]
    markdown = without_comments(document.body)
    if is_codex_memory(path, markdown):
        return codex_memories(markdown)
    if path.name.lower().partition(".")[0] in _LOGS or ".learnings" in path.parts:
        return entries(markdown, path.name)
    return statements(markdown, path.name)


def _within(item: Item, globs: Sequence[str], path: Path, document: FrontMatter) -> Item:
    """The scope goes into the text too, so that it is shown wherever the note is."""
    if globs:
        lead, fields = f"For {', '.join(map(code_span, globs))}", {**item.fields, "applies_to": {"paths": list(globs)}}
    elif is_on_request(path, document.fields) and (about := one_line(str(document.fields.get("description") or ""))):
        lead, fields = f"For work on “{about.rstrip('.')}”", dict(item.fields)
    else:
        return item
    if fields.get("title"):
        fields["title"] = f"{lead}: {fields['title']}"
    return item._replace(text=led_by(lead, item.text), fields=fields, bare=item.bare or item.text)


def _one_note(document: FrontMatter) -> Item | None:
    """A file whose header names it is one fact, as Claude Code and most home-grown setups write them."""
    written = {field_name(key): value for key, value in document.fields.items()}
    if not written.keys() & {"name", "title", "id"}:
        return None
    metadata = written.get("metadata")
    body = document.body.strip() or str(written.get("description") or "").strip()
    title = written.get("title") or written.get("description") or written.get("name")
    fields = _fields({**written, **(metadata if isinstance(metadata, dict) else {})})
    if not body:
        return None
    return Item(body, 1, {**fields, "title": one_line(str(title), 120) if title else None})


def _fields(written: Mapping[str, Any]) -> dict[str, Any]:
    """Only what describes it. Nothing in a file can make it important, accepted or a guard."""
    named = str(written.get("type")).lower()
    return {
        "type": named if named in TYPES else _TYPES.get(named),
        "tags": clean_fields({"tags": written.get("tags")}).known.get("tags"),
        "occurred_at": next(filter(None, (moment(written.get(key)) for key in _DATE_KEYS)), None),
    }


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

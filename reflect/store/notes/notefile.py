"""A file's bytes to notes and problems, and one note's changed fields back to bytes."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from reflect.errors import InvalidInput
from reflect.model import skill
from reflect.model.fields import clean_fields, field_name
from reflect.model.ledger import Entry
from reflect.model.note import Note, digest
from reflect.model.problem import Problem
from reflect.store.notes import header
from reflect.store.notes.layout import is_adopted, kind_of
from reflect.store.redaction.hashed_text import hashed_text
from reflect.store.redaction.redact import redact, redact_fields
from reflect.text.decoding import decode, restore_line_ends, text_of, unix_lines
from reflect.text.strings import one_line, printable

MAX_MARKDOWN_BYTES = 5_000_000
MAX_JSONL_BYTES = 500_000_000
MAX_LINE_CHARS = 1_000_000

_CONFLICT_START = re.compile(r"^<{7}(?: .*)?$", re.MULTILINE)
_CONFLICT_END = re.compile(r"^>{7}(?: .*)?$", re.MULTILINE)


@dataclass
class Parsed:
    """What one file holds."""

    notes: list[Note] = field(default_factory=list)
    entries: dict[int, Entry] = field(default_factory=dict)
    """Ledger lines, by their number."""
    problems: list[Problem] = field(default_factory=list)


def is_jsonl(path: str) -> bool:
    return path.lower().endswith(".jsonl")


def size_problem(path: str, size: int) -> Problem | None:
    """The refusal of a file this large, if it is over the limit."""
    limit = MAX_JSONL_BYTES if is_jsonl(path) else MAX_MARKDOWN_BYTES
    return Problem(path, None, f"the file is larger than {limit // 10**6} MB; split it") if size > limit else None


def conflict_line(text: str) -> int | None:
    """The line where git's conflict markers start, if the text has any."""
    start = "<<<<<<<" in text and _CONFLICT_START.search(text)
    return text.count("\n", 0, start.start()) + 1 if start and _CONFLICT_END.search(text, start.end()) else None


def conflict_problem(path: str, text: str) -> Problem | None:
    """The refusal of a file that has git's conflict markers."""
    if line := conflict_line(text):
        return Problem(path, line, "git conflict markers: the file is ignored until they are resolved")
    return None


def parse_file(path: str, data: bytes, first_line: int = 1) -> Parsed:
    """Whatever can be read, with secrets redacted, and every problem with its line."""
    parsed, kind = Parsed(), kind_of(path)
    if kind is None:
        return parsed
    if too_large := size_problem(path, len(data)):
        return Parsed(problems=[too_large])
    try:
        text = text_of(data)
    except InvalidInput as error:
        return Parsed(problems=[Problem(path, None, str(error))])
    if kind != "ledger" and (conflict := conflict_problem(path, text)):
        parsed.problems.append(conflict)
    elif is_jsonl(path):
        for number, value in _json_lines(path, text, first_line, parsed.problems):
            try:
                if kind == "ledger":
                    parsed.entries[number] = Entry.from_json(value)
                else:
                    parsed.notes.append(_jsonl_note(path, kind, number, value, parsed.problems))
            except InvalidInput as error:
                parsed.problems.append(Problem(path, number, str(error)))
    elif text.strip():
        try:
            parsed.notes.append(_markdown_note(path, kind, text, parsed.problems))
        except header.BadHeader as error:
            parsed.problems.append(Problem(path, error.line, str(error)))
    return parsed


def _json_lines(path: str, text: str, first: int, problems: list[Problem]) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(text.split("\n"), start=first):
        if not (line := line.strip().lstrip("\ufeff")):
            continue
        if len(line) > MAX_LINE_CHARS:
            problems.append(Problem(path, number, f"the line is longer than {MAX_LINE_CHARS:,} characters"))
            continue
        try:
            yield number, _json_value(line)
        except RecursionError:
            problems.append(Problem(path, number, f"the line nests deeper than {header.MAX_DEPTH} levels"))
        except ValueError as error:
            problems.append(Problem(path, number, f"the line is not valid JSON: {getattr(error, 'msg', error)}"))


def _json_value(line: str) -> Any:
    """NaN and infinity become text, and a lone surrogate `?`: Python reads them, but nothing can store them."""
    value = json.loads(line, parse_constant=str, parse_float=_finite)
    if line.count("[") + line.count("{") > header.MAX_DEPTH and _depth(value) > header.MAX_DEPTH:
        raise RecursionError
    if "\\ud" in line or "\\uD" in line:
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value


def _finite(written: str) -> float | str:
    return number if math.isfinite(number := float(written)) else written


def _depth(value: object) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    if not isinstance(value, list):
        return 0
    return 1 + max(map(_depth, value), default=0)


def _jsonl_note(path: str, kind: str, number: int, value: object, problems: list[Problem]) -> Note:
    if not isinstance(value, dict):
        raise InvalidInput('each line must be one JSON object, such as {"text": "…"}')
    written = dict(value)
    body = written.pop(next((key for key in written if key.strip().lower() == "text"), "text"), None)
    if isinstance(body, list | dict):
        raise InvalidInput("text must be a string")
    text = printable("" if body is None else str(body)).strip()
    default_id = f"{path[:-6]}#{digest(hashed_text(text), length=8)}"
    note = _note(path, kind, written, text, default_id, number, {}, problems)
    if not note.title:
        raise InvalidInput('the line has no "text"')
    return note


def _markdown_note(path: str, kind: str, text: str, problems: list[Problem]) -> Note:
    document = header.split(text)
    written, default_id = document.fields, path.rpartition(".")[0]
    if kind == "skill":
        written, default_id = skill.note_fields(written), path.rpartition("/")[0]
    return _note(path, kind, written, printable(document.body).strip(), default_id, None, document.lines, problems)


def _note(
    path: str,
    kind: str,
    written: Mapping[str, Any],
    text: str,
    default_id: str,
    line: int | None,
    field_lines: Mapping[str, int],
    problems: list[Problem],
) -> Note:
    text = redact(text)
    written = redact_fields(dict(written))
    known, extra, mistakes = clean_fields(written)
    if is_adopted(path) and (mistakes or "project" in known):
        from reflect.model.foreign_fields import foreign_fields

        foreign = foreign_fields(written)
        known, extra, mistakes = clean_fields({key: value for key, value in written.items() if key not in foreign})
        extra |= foreign
    problems += (Problem(path, field_lines.get(name, line), message) for name, message in mistakes)
    first = text.partition("\n")[0]
    title = one_line(first[2:]) if first.startswith("# ") else one_line(first.lstrip("#>-* "), 80)
    fields = {"id": default_id, "title": title or (path.rpartition("/")[2] if line is None else ""), **known}
    return Note.from_fields(fields, kind=kind, path=path, text=text, line=line, extra=extra)


def edit_fields(data: bytes, note: Note, changes: Mapping[str, object | None]) -> bytes:
    """The Markdown file with these fields of its note changed, in its own encoding and line endings.

    A dotted name, such as `guard.action`, changes one part of a field. None removes a field.
    """
    original, encoding = decode(data)
    text = unix_lines(original)
    for name, value in changes.items():
        if note.kind == "skill" and name not in skill.FIELDS:
            name, value = f"metadata.{name}", None if value is None else skill.metadata_value(value)
        text = header.set_field(text, tuple(name.split(".")), value)
    return encoding.encode(restore_line_ends(original, text))


def without_line(data: bytes, line: int) -> bytes:
    """The file without one line, counted from 1."""
    text, encoding = decode(data)
    parts = re.split(r"(\r\n|\r|\n)", text)
    del parts[2 * line - 2 : 2 * line]
    return encoding.encode("".join(parts))


def line_holds(line: str, note: Note) -> bool:
    """Whether this line of a JSONL file is that note."""
    return [found.id for found in parse_file(note.path, line.encode()).notes] == [note.id]


def edit_json_line(line: str, changes: Mapping[str, object | None]) -> str:
    """As `edit_fields`, for one line of a JSONL file. It keeps its ending."""
    written = json.loads(unix_lines(line).strip().lstrip("\ufeff"))
    for dotted, value in changes.items():
        target, (*above, name) = written, dotted.split(".")
        for parent in above:
            if not isinstance(target.get(key := _key_for(target, parent)), dict):
                target[key] = {}
            target = target[key]
        if value is None:
            target.pop(_key_for(target, name), None)
        else:
            target[_key_for(target, name)] = value
    # A lone surrogate stays the escape that it was.
    edited = json.dumps(written, ensure_ascii=False).encode(errors="backslashreplace").decode()
    return edited + line[len(line.rstrip("\r\n")) :]


def _key_for(written: Mapping[str, Any], name: str) -> str:
    return next((key for key in written if field_name(key) == name), name)

"""Works out a file's format from its content, and hands it to that host's reader."""

import json
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path, PureWindowsPath

import msgspec

from reflect.errors import InvalidInput
from reflect.hosts.transcripts.conversation import Conversation
from reflect.hosts.transcripts.document import parse_document
from reflect.hosts.transcripts.format import JUDGE_FOLDER_PREFIX, Format, Rewind
from reflect.hosts.transcripts.formats import formats
from reflect.hosts.transcripts.lines import DAMAGED_ARCHIVE, LONGEST_LINE, Line, TextFile, open_transcript
from reflect.hosts.transcripts.results import Cursor, Reading, UnknownFormat
from reflect.hosts.transcripts.values import Record, embedded_json, parse_json, record
from reflect.model.problem import Problem

_START = Cursor()
LARGEST_DOCUMENT = 200 * 2**20
_LINES_TO_RECOGNISE = 200
_SPEAKERS = ("user", "assistant", "model", "gemini", "user.message", "assistant.message")
_SKIPPED_LINE = re.compile(rb"\s*(?:\Z|#|//|```|\x1a)")


def read_transcript(path: Path, cursor: Cursor = _START) -> Reading:
    """The turns written since `cursor`. Raises `UnknownFormat`, or `InvalidInput` if the file cannot be read."""
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput(f"{path}: cannot be read: it is not a regular file")
        with open_transcript(path) as file:
            if file.read(16) == b"SQLite format 3\0":
                return _read_database(path)
            file.seek(0)
            return _read_text(path, TextFile(file), cursor)
    except OSError as error:
        raise InvalidInput(f"{path}: cannot be read: {error.strerror or error}") from error
    except DAMAGED_ARCHIVE as error:
        raise InvalidInput(f"{path}: cannot be unpacked: {error}") from error


def _read_text(path: Path, file: TextFile, cursor: Cursor) -> Reading:
    if cursor.offset and file.fingerprint(cursor.offset) == cursor.fingerprint:
        for known in formats():
            if known.name == cursor.host:
                try:
                    return _read_lines(path, file, known, cursor, restarted=False)
                except Rewind:
                    break
    restarted = cursor != _START
    for known in formats():
        if known.markdown and (found := known.markdown(path, file.head, file.text_lines())) is not None:
            return _reading(found, Cursor(known.name), [], restarted=True)

    opening = list(islice((line for line in file.lines() if not _is_skipped(line)), 2))
    if not opening and not file.head.strip():
        return Reading([], _START, [], restarted)
    failure = _unknown(path)
    if _may_be_document(opening, file.head):
        try:
            return _read_document(path, file)
        except InvalidInput as error:
            failure = error
    for line in islice(file.lines(), _LINES_TO_RECOGNISE):
        try:
            entry = record(_parse_line(line.data or b""))
        except ValueError:  # Reported once the format is known.
            continue
        for known in formats():
            if known.lines and known.lines.recognises(entry):
                return _read_lines(path, file, known, _START, restarted=restarted or not known.lines.resumable)
    if len(opening) == 1 and _is_half_written(opening[0]):
        waiting = Problem(str(path), opening[0].number, "the only line is incomplete; left for later", "warning")
        return Reading([], _START, [waiting], restarted)
    raise failure


def _read_lines(path: Path, file: TextFile, known: Format, cursor: Cursor, *, restarted: bool) -> Reading:
    assert known.lines
    reader = known.lines(path, cursor.state)
    offset, number, has_messages = cursor.offset, cursor.line, False
    for line in file.lines(offset, number):
        try:
            if line.data is None:
                raise ValueError(f"longer than {LONGEST_LINE // 2**20} MB")
            entry = {} if _is_skipped(line) else _parse_line(line.data)
            if not isinstance(entry, dict):
                raise ValueError("not a JSON object")
        except ValueError as error:
            if not _is_half_written(line):
                cause = f"not valid JSON at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                reader.problems.append(Problem(str(path), line.number, f"line skipped: {cause}"))
            if not line.terminated:
                break
        else:
            if entry:
                reader.read(entry, line.number)
                has_messages = has_messages or _looks_like_a_message(entry)
            elif not line.terminated:
                break
        offset, number = line.end, line.number + line.terminated
    conversations = reader.finish()
    if has_messages and not reader.resumed and not reader.problems:
        reader.problems += _if_misread(path, known, conversations)
    if reader.resumable:
        cursor = Cursor(known.name, offset, number, file.fingerprint(offset), reader.save())
    else:
        cursor = Cursor(known.name)
    return replace(_reading(conversations, cursor, reader.problems, restarted=restarted), clues=reader.clues)


def _read_document(path: Path, file: TextFile) -> Reading:
    text = file.text(LARGEST_DOCUMENT)
    if text is None:
        raise InvalidInput(f"{path}: a JSON document over {LARGEST_DOCUMENT // 2**20} MB is too large to read")
    try:
        document = parse_document(text)
    except json.JSONDecodeError as error:
        if '"messages"' in file.head or '"role"' in file.head:
            raise InvalidInput(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from error
        raise _unknown(path) from error
    problems: list[Problem] = []
    for known in formats():
        if known.document and (found := known.document(path, document, problems)) is not None:
            if not problems and any(_looks_like_a_message(message) for _, message in document.messages):
                problems += _if_misread(path, known, found)
            return _reading(found, Cursor(known.name), problems, restarted=True)
    raise _unknown(path)


def _read_database(path: Path) -> Reading:
    problems: list[Problem] = []
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode("utf-8", "replace")
            database.row_factory = lambda query, row: {
                column[0].lower(): value for column, value in zip(query.description, row, strict=True)
            }
            for known in formats():
                if known.database and (found := known.database(path, database, problems)) is not None:
                    return _reading(found, Cursor(known.name), problems, restarted=True)
    except sqlite3.Error as error:
        raise InvalidInput(f"{path}: cannot be read: {error}") from error
    raise _unknown(path)


def _reading(found: Iterable[Conversation], cursor: Cursor, problems: list[Problem], *, restarted: bool) -> Reading:
    # A Windows path splits at either kind of slash.
    wanted = [one for one in found if not PureWindowsPath(one.session.cwd or "").name.startswith(JUDGE_FOLDER_PREFIX)]
    sessions = [(one.session, one.turns) for one in wanted if one.turns]
    return Reading(sessions, cursor, problems, restarted, left_out={one.session.id: one.left_out for one in wanted})


def _looks_like_a_message(entry: Record) -> bool:
    """Whether a record has a speaker, wherever hosts put one. Codex sends its own context in the person's name."""
    roles = (entry.get("type"), entry.get("role"), *(record(entry.get(key)).get("role") for key in ("message", "info")))
    return any(role in _SPEAKERS for role in roles) or record(entry.get("payload")).get("role") == "assistant"


def _if_misread(path: Path, known: Format, found: list[Conversation]) -> list[Problem]:
    """A file with messages and no prompt is from a host that has changed its format, or from one that imitates it."""
    if any(one.delegated or one.left_out or one.begun_by != "nobody" for one in found):
        return []
    message = f"it looks like a transcript of {known.name}, but no prompt could be read from it: its format may be new"
    return [Problem(str(path), None, message, "warning")]


def _parse_line(data: bytes) -> object:
    try:
        return parse_json(data)
    except ValueError:
        # A typed line often has a comma too many: after its last field, or after its end.
        return parse_json(re.sub(rb",\s*\}\Z", b"}", data.rstrip(b", \t\r\n")))


def _is_skipped(line: Line) -> bool:
    """Blank, a comment, or the code fence that came along when the file was pasted."""
    return line.data is not None and bool(_SKIPPED_LINE.match(line.data))


def _is_half_written(line: Line) -> bool:
    if line.terminated or not line.data or not line.data.lstrip().startswith(b"{"):
        return False
    try:
        # More text could still complete it, unless the fault lies before its end.
        msgspec.json.decode(line.data, type=msgspec.Raw)
    except (msgspec.DecodeError, RecursionError) as error:
        return "truncated" in str(error) or not line.data.rstrip().endswith(b"}")
    return False


def _may_be_document(opening: list[Line], head: str) -> bool:
    if not opening:  # Its only line is too long to hold, and has no end.
        return head.lstrip().startswith(("{", "["))
    first = (opening[0].data or b"{").strip()
    if first.startswith(b"["):
        return True
    if not first.startswith(b"{"):
        return False
    whole = embedded_json(first)
    return whole is None or (len(opening) == 1 and "messages" in whole)


def _unknown(path: Path) -> InvalidInput:
    return UnknownFormat(
        f"{path}: not a transcript in any known format",
        'Any agent\'s messages can be read as JSON Lines: {"role": "user", "content": "…"}, one a line.',
    )

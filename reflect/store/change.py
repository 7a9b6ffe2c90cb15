"""A `Change`: the file edits and ledger lines of one decision, gathered before anything is written."""

import difflib
import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from reflect.errors import Conflict, InvalidInput
from reflect.model.dates import format_time
from reflect.model.fields import clean_fields
from reflect.model.ledger import Entry
from reflect.model.note import Note, digest
from reflect.store import clock
from reflect.store.git.history import TRAILER
from reflect.store.notes import header, notefile
from reflect.store.notes.jsonl_lines import JsonlLines
from reflect.store.notes.layout import kind_of
from reflect.store.redaction.redact import redact, redact_fields
from reflect.store.resources import violations
from reflect.text.decoding import decode, restore_line_ends, text_of, unix_lines
from reflect.text.diffs import unified_diff
from reflect.text.strings import one_line, printable

Origin = Literal["asked", "background", "hand-edit", "undo", "purge"]
"""The last word of a commit's trailer. `undo` takes back only what was `asked` for."""
_MAX_REASONS = 60
_NOT_IN_PATHS = "\0\\:" if os.name == "nt" else "\0"


@dataclass(frozen=True)
class Edit:
    """One file's content before and after a change. `before` is None for a new file."""

    before: bytes | None
    after: bytes | None
    """None deletes the file."""


class Change:
    """Everything that enters through these methods is redacted and checked. `Store.apply` writes it."""

    def __init__(self, root: Path, subject: str, *, by: str = "person", origin: Origin = "asked") -> None:
        self.root = root
        self.subject = subject
        self.by = by
        self.origin = origin
        self.at = clock.now()
        self.author: str | None = None
        """The name on the commit, when it is made for someone other than this machine's user."""
        self.reasons: list[str] = []
        """The lines of the commit message's body."""
        self.entries: list[Entry] = []
        self._edits: dict[str, Edit] = {}
        self._lines: dict[str, JsonlLines] = {}
        self._unjoined: set[str] = set()
        """The JSONL files whose lines are ahead of `_edits`."""

    def __bool__(self) -> bool:
        return bool(self.edits or self.entries)

    @property
    def edits(self) -> dict[str, Edit]:
        """By path, for each file that this change alters."""
        for path in list(self._unjoined):
            self._join(path)
        return self._edits

    @edits.setter
    def edits(self, edits: dict[str, Edit]) -> None:
        self._edits, self._lines, self._unjoined = edits, {}, set()

    def read(self, path: str) -> bytes | None:
        """A file as this change would leave it."""
        self._join(path)
        return self._edits[path].after if path in self._edits else read_inside(self.root, path)

    def put(self, path: str, data: bytes | None) -> None:
        """Bytes that are safe already, such as a file's own earlier version. Use `write` for new text."""
        self._join(path)
        self._lines.pop(path, None)
        self._set(path, self._before(path), data)

    def write(self, path: str, text: str) -> None:
        """Sets a file's text. The lines that are new get redacted; those that it had already stay as they are."""
        original, encoding = decode(self.read(path) or b"")
        old = unix_lines(original).split("\n")
        new = printable(text).split("\n")
        blocks = [
            "\n".join(new[start:end]) if operation == "equal" else redact("\n".join(new[start:end]))
            for operation, _, _, start, end in difflib.SequenceMatcher(None, old, new).get_opcodes()
            if end > start
        ]
        self.put(path, encoding.encode(restore_line_ends(original, "\n".join(blocks))))

    def create(self, path: str, fields: Mapping[str, Any], body: str) -> Note:
        """Adds a note: a new Markdown file, or one more line if the path is JSONL. Empty fields are left out."""
        plain = {name: _plain(value) for name, value in fields.items() if value not in (None, "", (), [], {})}
        written, body = redact_fields(plain), redact(printable(body).strip())
        _validate(path, written)
        if notefile.is_jsonl(path):
            line = json.dumps({**written, "text": body}, ensure_ascii=False)
            first_line = self.append(path, line)
            return _sole_note(notefile.parse_file(path, line.encode(), first_line), path)
        if self.read(path) is not None:
            raise Conflict(f"{path} exists already")
        data = header.render(written, body).encode()
        note = _sole_note(notefile.parse_file(path, data), path)
        self.put(path, data)
        return note

    def append(self, path: str, line: str) -> int:
        """Adds a line that is redacted already, and returns its number."""
        return self._lines_of(path).append(line)

    def set_fields(self, note: Note, changes: Mapping[str, object | None]) -> Note:
        """Changes one line for each field. `guard.action` names one part of a field, and None removes one."""
        values = redact_fields({name: _plain(value) for name, value in changes.items()})
        if mistakes := clean_fields(values).mistakes:
            raise InvalidInput(mistakes[0][1])
        if note.line is not None:
            return self._lines_of(note.path).set_fields(note, values)
        if (data := self.read(note.path)) is None:
            raise Conflict(f"{note.path} is gone", "Run the command again.")
        self._require_readable(note.path, data)
        edited = notefile.edit_fields(data, note, values)
        result = notefile.parse_file(note.path, edited).notes
        if not result:
            raise InvalidInput(f"{note.path}: this change would leave the note unreadable", "Edit the file by hand.")
        self.put(note.path, edited)
        return result[0]

    def set_body(self, note: Note, body: str) -> Note:
        """Replaces a note's text, and leaves its fields as they are."""
        if note.line is not None:
            return self.set_fields(note, {"id": note.id, "text": body})
        self._require_readable(note.path, data := self.read(note.path) or b"")
        text = text_of(data)
        head = text[: len(text) - len(header.split(text).body)]
        # Without a header of its own in front, text that starts like one would be read as one.
        head = head or ("---\n---\n" if body.lstrip().startswith("---") else "")
        line_end = "\n" if head and not head.endswith("\n") else ""
        self.write(note.path, f"{head}{line_end}{body.strip()}\n")
        return _sole_note(notefile.parse_file(note.path, self.read(note.path) or b""), note.path, strict=False)

    def body_of(self, note: Note) -> str:
        """A note's text as its file has it. `note.text` is redacted, and so must not be written back."""
        if note.line is not None:
            return note.text
        return header.split(text_of(self.read(note.path) or b"")).body.strip()

    def remove(self, note: Note) -> None:
        """Deletes a note: its file, or its line of a JSONL file."""
        if note.line is None:
            self.put(note.path, None)
        else:
            self._lines_of(note.path).remove(note)

    def record(
        self, action: str, note_id: str, evidence: Iterable[str] = (), *, by: str | None = None, **detail: Any
    ) -> None:
        """Adds a ledger line. `evidence` is hashes, and `detail` holds ids and numbers, never a note's text."""
        self.entries.append(Entry(format_time(self.at), action, note_id, by or self.by, tuple(evidence), detail=detail))

    def record_derivation(self, note_id: str, sources: Iterable[Note], dropped: Iterable[str] = ()) -> None:
        """Records what a note rests on as that stands now. If any of it changes later, the note goes stale."""
        hashes = {source.id: source.hash for source in sources}
        entry = Entry(format_time(self.at), "derive", note_id, "reflect", tuple(hashes.values()), tuple(hashes))
        self.entries.append(replace(entry, detail={"dropped": sorted(dropped)}))

    def make_id(self, ledger_before: bytes | None) -> str:
        """Unique within a ledger, and the same on every run with the same clock and input."""
        return digest(format_time(self.at), self.subject, *self.edits, str(len(ledger_before or b"")), length=8)

    def message(self, change_id: str, *, discreet: bool = False) -> str:
        """`discreet` leaves out every title and quote: an encrypted repository does not encrypt its messages."""
        subject = self._without_episode_titles(self.subject)
        reasons = [redact(one_line(reason, 300)) for reason in self.reasons[:_MAX_REASONS]]
        if len(self.reasons) > _MAX_REASONS:
            reasons.append(f"… and {len(self.reasons) - _MAX_REASONS} more lines.")
        parts = ["Update notes"] if discreet else [one_line(redact(subject), 72), "\n".join(reasons).strip()]
        return "\n\n".join([*filter(None, parts), f"{TRAILER}: {change_id} {self.origin}"]) + "\n"

    def diff(self) -> str:
        """What the change would do to the files, as `git diff` shows it."""
        return "".join(unified_diff(path, edit.before, edit.after) for path, edit in sorted(self.edits.items()))

    def _without_episode_titles(self, subject: str) -> str:
        """An episode's title is the person's first sentence, and its file may be kept out of git."""
        for path, edit in self.edits.items():
            if edit.before and kind_of(path) == "episode" and ": " in subject:
                for data in filter(None, (edit.before, edit.after)):
                    for note in notefile.parse_file(path, data).notes:
                        subject = subject.replace(f": {note.title}", f": {note.id}")
        return subject

    def _lines_of(self, path: str) -> JsonlLines:
        """A JSONL file to edit. It becomes bytes again only when somebody asks for those."""
        if path not in self._unjoined:
            before = self._before(path)
            edit = self._edits.get(path, Edit(before, before))
            if path not in self._lines:
                self._lines[path] = JsonlLines(path, edit.after or b"")
            self._edits[path] = edit  # Now, because the order of the paths goes into the change's id.
            self._unjoined.add(path)
        return self._lines[path]

    def _join(self, path: str) -> None:
        if path in self._unjoined:
            self._unjoined.remove(path)
            edit, after = self._edits[path], self._lines[path].to_bytes()
            self._set(path, edit.before, after if after or edit.after is not None else None)

    def _before(self, path: str) -> bytes | None:
        return self._edits[path].before if path in self._edits else read_inside(self.root, path)

    def _set(self, path: str, before: bytes | None, after: bytes | None) -> None:
        if before == after:
            self._edits.pop(path, None)
        else:
            self._edits[path] = Edit(before, after)

    def _require_readable(self, path: str, data: bytes) -> None:
        parsed = notefile.parse_file(path, data)
        if not parsed.notes and parsed.problems:
            raise Conflict(str(parsed.problems[0]), "Mend the file by hand first.")


def content_hash(data: bytes | None) -> str | None:
    """The SHA-256 of one side of an edit. None for a file that is not there."""
    return None if data is None else hashlib.sha256(data).hexdigest()


def read_inside(root: Path, path: str) -> bytes | None:
    """A file of the knowledge base, refusing any path that could lead out of it or into git's own files."""
    parts = PurePosixPath(path).parts
    escapes = path.startswith("/") or any(part.lower() in ("..", ".git") for part in parts)
    if not parts or escapes or any(character in path for character in _NOT_IN_PATHS):
        raise InvalidInput(f"{path!r} is not a path inside the knowledge base")
    for depth in range(1, len(parts) + 1):
        if root.joinpath(*parts[:depth]).is_symlink():
            raise InvalidInput(f"{'/'.join(parts[:depth])} is a symbolic link, and those are never followed")
    try:
        return (root / path).read_bytes()
    except FileNotFoundError:
        return None


def _plain(value: Any) -> Any:
    if isinstance(value, datetime):
        return format_time(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return printable(value) if isinstance(value, str) else value


def _validate(path: str, written: Mapping[str, Any]) -> None:
    mistakes = [message for _, message in clean_fields(written).mistakes]
    if mistakes := mistakes or violations("skill" if kind_of(path) == "skill" else "note", written):
        raise InvalidInput(mistakes[0])


def _sole_note(parsed: notefile.Parsed, path: str, *, strict: bool = True) -> Note:
    if not parsed.notes or (strict and parsed.problems):
        raise InvalidInput(parsed.problems[0].message if parsed.problems else f"{path} would hold no note")
    return parsed.notes[0]

"""A JSONL file while a change edits it: split into lines once and joined once, however many of its notes change."""

import io
from collections.abc import Mapping

from reflect.errors import Conflict, InvalidInput
from reflect.model.note import Note
from reflect.store.notes import notefile
from reflect.text.decoding import decode, unix_lines


class JsonlLines:
    """A removed line keeps its place, so that the notes below it are still found by the numbers that they have."""

    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        text, self._encoding = decode(data)
        self._lines = _split(text)
        """Each with its own ending, and empty once it is removed."""
        self._ending = "\r\n" if text.endswith("\r\n") else "\n"
        self._conflict = notefile.conflict_problem(path, unix_lines(text))

    def to_bytes(self) -> bytes:
        return self._encoding.encode("".join(self._lines))

    def append(self, line: str) -> int:
        """Adds a line, and returns its number."""
        if self._lines and self._lines[-1] and not self._lines[-1].endswith(("\n", "\r")):
            self._lines[-1] += self._ending
        number = len(self._lines) + 1
        self._lines += _split(line + self._ending)
        return number

    def set_fields(self, note: Note, changes: Mapping[str, object | None]) -> Note:
        """Changes fields in the note's line, and returns the note as it then reads."""
        place = self._place_of(note)
        edited = notefile.edit_json_line(self._lines[place], changes)
        notes = notefile.parse_file(self._path, edited.encode(), place + 1).notes
        if not notes:
            raise InvalidInput(f"{self._path}: this change would leave the note unreadable", "Edit the file by hand.")
        self._lines[place] = edited
        return notes[0]

    def remove(self, note: Note) -> None:
        self._lines[self._place_of(note)] = ""

    def _place_of(self, note: Note) -> int:
        assert note.line is not None
        if self._conflict:
            raise Conflict(str(self._conflict), "Mend the file by hand first.")
        # A note that was read after a removal has a lower number than its place here.
        for place in range(note.line - 1, len(self._lines)):
            if notefile.line_holds(self._lines[place], note):
                return place
        raise Conflict(f"{self._path} changed while it was being edited", "Run the command again.")


def _split(text: str) -> list[str]:
    """Not `str.splitlines`, which also splits at characters that a JSON string may hold."""
    return io.StringIO(text, newline="").readlines()

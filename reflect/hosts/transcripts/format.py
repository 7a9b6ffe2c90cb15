"""What a module in `formats/` provides, as its `FORMAT`."""

import copy
import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from reflect.hosts.transcripts.conversation import Conversation
from reflect.hosts.transcripts.document import Document
from reflect.hosts.transcripts.results import RepositoryClues
from reflect.hosts.transcripts.values import Record
from reflect.model.problem import Problem

JUDGE_FOLDER_PREFIX = "reflect-judge-"
"""Our own judge runs in a folder with this prefix. What it is told must never be learned."""

REMEMBERED = 64
"""How many recent ids or digests of one kind a reader carries in its `state`."""

Projects = Sequence[Path] | None
"""None stands for all of them."""


class Rewind(Exception):
    """This line changes a turn of an earlier reading, or needs its text: read the file from its start."""


class LineReader(ABC):
    """Reads a JSON Lines transcript record by record. Only `conversations` and `state` outlast a reading."""

    resumable: ClassVar[bool] = True
    """False where any line may revise an earlier one, so that the file is always read whole."""

    def __init__(self, path: Path, saved: Record) -> None:
        self.path = path
        self.resumed = bool(saved)
        self.problems: list[Problem] = []
        self.clues = RepositoryClues()
        self.conversations = {key: Conversation.restore(one) for key, one in saved.get("conversations", {}).items()}
        self.state: Record = copy.deepcopy(saved.get("state", {}))
        """JSON values, and never the text of a message."""
        self._questions: dict[str, list[Record]] = {}

    @staticmethod
    @abstractmethod
    def recognises(entry: Record) -> bool:
        """Whether this host, and no other, writes such a line."""

    @abstractmethod
    def read(self, entry: Record, line: int) -> None:
        """Takes the next record. May raise `Rewind`."""

    def remember(self, kind: str, key: str | None) -> None:
        """Adds an id or a digest to the latest of its kind in `state`."""
        self.state[kind] = [*self.state.get(kind, [])[-REMEMBERED:], key]

    def note_questions(self, call_id: str, questions: list[Record]) -> None:
        """This call asks the person something, so its result may hold their words."""
        self.remember("question_calls", call_id)
        self._questions[call_id] = questions

    def questions_of(self, call_id: object) -> list[Record]:
        """Empty for a call that asked nothing. May raise `Rewind`."""
        if call_id not in self.state.get("question_calls", []):
            return []
        if call_id not in self._questions:
            raise Rewind
        return self._questions[call_id]

    def finish(self) -> list[Conversation]:
        """The conversations, once the last record has been read."""
        return list(self.conversations.values())

    def save(self) -> Record:
        """What the next reading starts from, as JSON values."""
        return {"conversations": {key: one.save() for key, one in self.conversations.items()}, "state": self.state}


@dataclass(frozen=True)
class Format:
    """The ways in which a host stores sessions. Each reader returns None for a file that is not this host's."""

    name: str
    find: Callable[[Projects], Iterable[Path]] | None = None
    lines: type[LineReader] | None = None
    document: Callable[[Path, Document, list[Problem]], list[Conversation] | None] | None = None
    database: Callable[[Path, sqlite3.Connection, list[Problem]], list[Conversation] | None] | None = None
    markdown: Callable[[Path, str, Iterator[tuple[int, str]]], list[Conversation] | None] | None = None
    """Gets the first few kilobytes to decide by, and the numbered lines."""


def home_folder(variable: str, default: str) -> Path:
    """The folder that an environment variable names, or else `default` in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser()


def entries(folder: Path | os.DirEntry[str]) -> list[os.DirEntry[str]]:
    """A folder's entries by name; none if it is missing, a file or closed to us."""
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError:
        return []


def files_under(folder: Path | os.DirEntry[str], suffixes: tuple[str, ...], depth: int) -> Iterator[Path]:
    """Files in a folder and up to `depth` folders below it."""
    for entry in entries(folder):
        if entry.name.endswith(suffixes):
            yield Path(entry.path)
        elif depth and entry.is_dir():
            yield from files_under(entry, suffixes, depth - 1)


def tables(database: sqlite3.Connection) -> set[str]:
    """The names of the database's tables."""
    return {row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def columns(database: sqlite3.Connection, table: str) -> set[str]:
    """In lower case, as the keys of its rows are. Empty if there is no such table."""
    return {row["name"].lower() for row in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}

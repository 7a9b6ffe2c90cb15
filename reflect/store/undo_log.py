"""Remembers the last changes that the person asked for, in order, whatever git has made of them.

Git's log cannot say which came last: a change may wait for its commit, share one with others, or be to a file that git
ignores.
"""

import base64
import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

from reflect.errors import Conflict
from reflect.model.dates import format_time
from reflect.store.atomic import replace_atomically
from reflect.store.change import Change, Edit, content_hash
from reflect.store.notes.layout import kind_of
from reflect.store.redaction.redact import redact
from reflect.text.strings import one_line

_KEPT = 100


@dataclass(frozen=True)
class Reversal:
    """How to get a file as it was from the file as a change left it. It keeps only the bytes that differ."""

    before: str | None
    """A hash. None if the change made the file."""
    after: str | None
    """A hash. None if the change deleted the file."""
    same_start: int = 0
    same_end: int = 0
    between: str = ""
    """Base64."""

    @classmethod
    def of(cls, edit: Edit) -> "Reversal":
        before, after = edit.before or b"", edit.after or b""
        start = _common_start(before, after)
        end = _common_start(before[start:][::-1], after[start:][::-1])
        between = base64.b64encode(before[start : len(before) - end]).decode()
        return cls(content_hash(edit.before), content_hash(edit.after), start, end, between)

    def fits(self, data: bytes | None) -> bool:
        """Whether this is the file as the change left it."""
        return content_hash(data) == self.after

    def leads_to(self, data: bytes | None) -> bool:
        """Whether this is the file as the change found it."""
        return content_hash(data) == self.before

    def apply(self, after: bytes | None) -> bytes | None:
        if self.before is None:
            return None
        after = after or b""
        return after[: self.same_start] + base64.b64decode(self.between) + after[len(after) - self.same_end :]


@dataclass(frozen=True)
class Step:
    """One change that was asked for."""

    change: str
    at: str
    subject: str
    author: str | None = None
    files: dict[str, Reversal] = field(default_factory=dict)
    """Without the ledger, which keeps its lines."""
    purge: bool = False
    root: str | None = None
    """Another knowledge base, if the change was made there."""
    branch: str | None = None
    """The branch that has the change, if the files do not."""

    @classmethod
    def of(cls, change: Change, change_id: str, *, root: str | None = None, branch: str | None = None) -> "Step":
        files = {path: Reversal.of(edit) for path, edit in change.edits.items() if kind_of(path) != "ledger"}
        subject = one_line(redact(change.subject), 72)
        return cls(change_id, format_time(change.at), subject, change.author, files, root=root, branch=branch)


class UndoLog:
    """A numbered file for each step, beside the journal. Changing it needs the knowledge base's write lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, step: Step) -> None:
        files = self._files()
        number = int(files[0].stem) + 1 if files else 1
        replace_atomically(self._folder / f"{number}.json", json.dumps(asdict(step)).encode())
        for file in files[_KEPT:]:
            file.unlink()

    def steps(self) -> Iterator[Step]:
        """Newest first."""
        return (step for _, step in self._read())

    def remove(self, change_id: str) -> None:
        """The newest step of this change."""
        if file := next((file for file, step in self._read() if step.change == change_id), None):
            file.unlink()

    def end_at_purge(self, change: Change) -> None:
        """Earlier steps may hold the purged text, and undoing them could bring it back."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self.add(Step("", format_time(change.at), change.subject, purge=True))

    def _read(self) -> Iterator[tuple[Path, Step]]:
        for file in self._files():
            try:
                stored = json.loads(file.read_bytes())
                stored["files"] = {path: Reversal(**reversal) for path, reversal in stored["files"].items()}
                step = Step(**stored)
            except FileNotFoundError:  # A dry run holds no lock.
                continue
            except (ValueError, TypeError, KeyError, AttributeError) as error:
                raise Conflict(f"{file} is damaged", "Delete it to go on with the change before that one.") from error
            yield file, step

    def _files(self) -> list[Path]:
        files = (file for file in self._folder.glob("*.json") if file.stem.isdecimal())
        return sorted(files, key=lambda file: int(file.stem), reverse=True)


def _common_start(one: bytes, other: bytes) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071 - these are no paths.

"""The edits of one install or uninstall: to be shown, or applied all or nothing."""

import contextlib
import difflib
import errno
import os
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from reflect.errors import Conflict, Unavailable
from reflect.hosts.wiring.receipts import Receipt, load_receipt, receipt_path
from reflect.hosts.wiring.settings_file import read_bytes
from reflect.store.atomic import replace_atomically
from reflect.store.redaction.redact import redact
from reflect.text.decoding import decode


@dataclass(frozen=True)
class FileEdit:
    """One file's whole content, before and after."""

    path: Path
    before: bytes | None
    """None where there is no file."""
    after: bytes | None
    receipt: Receipt | None = field(default=None, repr=False)
    """Kept for the uninstall, which has none."""


@dataclass(frozen=True)
class Plan:
    """What is to change for one host."""

    host: str
    edits: tuple[FileEdit, ...]
    """Empty when there is nothing to do."""
    notes: tuple[str, ...] = ()
    """What the person must still approve, or should know."""

    def diff(self) -> str:
        """For reading, not for `patch`: keys in the lines around an edit are redacted."""
        lines: list[str] = []
        for edit in self.edits:
            sides = edit.before, edit.after
            old, new = (redact(decode(side or b"")[0]).splitlines() for side in sides)
            old_name, new_name = ("/dev/null" if side is None else str(edit.path) for side in sides)
            lines += difflib.unified_diff(old, new, old_name, new_name, lineterm="")
        return "".join(f"{line}\n" for line in lines)

    def apply(self) -> None:
        """Writes every edit or none. Raises `Conflict` if a file has changed since it was planned."""
        for edit in self.edits:
            if read_bytes(edit.path) not in (edit.before, edit.after):
                raise Conflict(f"{edit.path} changed a moment ago", "Nothing was written. Try again.")
        folders = [Path(folder) for edit in self.edits for folder in (edit.receipt or load_receipt(edit.path)).folders]
        with contextlib.ExitStack() as undo:
            undo.callback(_remove_empty, folders)
            for edit in self.edits:
                receipt = msgspec.json.encode(edit.receipt) if edit.receipt else None
                for path, content in ((edit.path, edit.after), (receipt_path(edit.path), receipt)):
                    previous = read_bytes(path)
                    _write(path, content)
                    undo.callback(_write, path, previous)
            undo.pop_all()
        _remove_empty(folders)


def _write(path: Path, content: bytes | None) -> None:
    target = Path(os.path.realpath(path))  # A link into a dotfiles repository stays a link.
    try:
        is_new = not target.exists()
        if not is_new and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
        if content is None:
            target.unlink(missing_ok=True)
            return
        replace_atomically(target, content)
        if is_new and target.name == ".claude.json":
            target.chmod(0o600)  # Claude Code goes on to keep the account's details in it.
    except OSError as error:
        remedy = "Nothing was changed. Make it writable, or copy the edit from --dry-run by hand."
        raise Unavailable(f"{path} cannot be written: {error.strerror}", remedy) from error


def _remove_empty(folders: list[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()

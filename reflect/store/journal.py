"""Makes a set of file edits all-or-nothing: the plan is on disk before the first file is touched."""

import base64
import contextlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from reflect.errors import InvalidInput
from reflect.store.atomic import TEMPORARY_SUFFIX, replace_atomically
from reflect.store.change import Edit, content_hash, read_inside
from reflect.store.formats import JOURNAL_FORMAT, require_format


@dataclass(frozen=True)
class PendingCommit:
    """Files that are written, and the commit that they still wait for."""

    paths: list[str]
    message: str
    author: str | None = None


class Journal:
    """Two files: the plan of the change that is being written, and the commits that git could not take yet."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._plan = folder / "journal.json"
        self._pending = folder / "owed.json"

    def write(self, edits: Mapping[str, Edit], commit: PendingCommit) -> None:
        """Writes every file, or puts back those that it had written and raises. `close` ends the change."""
        files = {
            path: {"before": content_hash(edit.before), "after": _pack(edit.after)} for path, edit in edits.items()
        }
        _save(self._plan, files=files, commit=asdict(commit))
        written = []
        try:
            for path, edit in edits.items():
                self._put(path, edit.after)
                written.append(path)
        except OSError:
            for path in reversed(written):
                self._put(path, edits[path].before)
            self.close()
            raise

    def finish_interrupted(self) -> PendingCommit | None:
        """Writes what a killed process had not. A file that somebody has edited since is left as it is."""
        plan = _load(self._plan)
        try:
            for path, file in plan["files"].items():
                if content_hash(read_inside(self._root, path)) == file["before"]:
                    self._put(path, None if file["after"] is None else base64.b64decode(file["after"]))
                for leftover in (self._root / path).parent.glob(f".*{TEMPORARY_SUFFIX}"):
                    leftover.unlink()
            return PendingCommit(**plan["commit"])
        except (ValueError, KeyError, TypeError, InvalidInput):
            return None  # Not a plan of ours, since ours are written atomically: nothing was started from it.

    def close(self) -> None:
        """Ends the change, so that nobody completes it again."""
        self._plan.unlink(missing_ok=True)

    def pending_commits(self) -> list[PendingCommit]:
        """The commits that wait, oldest first."""
        try:
            return [PendingCommit(**item) for item in _load(self._pending).get("commits", ())]
        except TypeError:
            return []

    def set_pending_commits(self, commits: list[PendingCommit]) -> None:
        """Replaces the list of commits that wait."""
        if commits:
            _save(self._pending, commits=[asdict(commit) for commit in commits])
        else:
            self._pending.unlink(missing_ok=True)

    def _put(self, path: str, data: bytes | None) -> None:
        file = self._root / path
        if data is not None:
            replace_atomically(file, data)
            return
        file.unlink(missing_ok=True)
        if path.count("/") > 1:
            with contextlib.suppress(OSError):  # It still holds something.
                file.parent.rmdir()


def _save(file: Path, **content: object) -> None:
    replace_atomically(file, json.dumps({"format": JOURNAL_FORMAT, **content}).encode())


def _load(file: Path) -> dict[str, Any]:
    """Empty if the file is missing, or is not one of ours."""
    try:
        content = dict(json.loads(file.read_bytes()))
        found = int(content["format"])
    except (FileNotFoundError, NotADirectoryError, ValueError, TypeError, KeyError):
        return {}
    require_format(file, found, JOURNAL_FORMAT)
    return content


def _pack(data: bytes | None) -> str | None:
    return None if data is None else base64.b64encode(data).decode()

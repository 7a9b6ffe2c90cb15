"""Which files of a knowledge base are notes. Import-light, because hooks scan too."""

import os
from collections.abc import Iterable

from reflect.model.kinds import FOLDERS

_KINDS = {folder: kind for kind, folder in FOLDERS.items()} | {"ledger": "ledger"}
_NOT_NOTES = ("readme", "license", "licence", "contributing", "changelog", "agents", "claude", "gemini")
_SKIPPED_FOLDERS = ("node_modules", "__pycache__")
MARKDOWN = (".md", ".markdown")
CONFLICT_COPY = "conflict copy"


def kind_of(path: str) -> str | None:
    """The kind of note in the file at this relative path, `ledger`, or None for any other file.

    Markdown outside the known folders is a memory, which is how a folder is adopted without moving anything.
    """
    folder, slash, rest = path.lower().partition("/")
    name = (rest or folder).rpartition("/")[2]
    if name.startswith((".", "#", "~")) or path.startswith(".") or "/." in path:
        return None
    kind = _KINDS.get(folder) if slash else None
    if kind == "skill":
        return kind if name == "skill.md" and rest.count("/") == 1 else None
    if name.endswith(".jsonl"):
        return kind
    if not name.endswith(MARKDOWN) or kind == "ledger" or (not slash and name.partition(".")[0] in _NOT_NOTES):
        return None
    return kind or "memory"


def is_adopted(path: str) -> bool:
    """Whether a note lies outside our own folders, where another tool may have written it."""
    folder, slash, _ = path.lower().partition("/")
    return not (slash and folder in _KINDS)


def signature(status: os.stat_result) -> str:
    """Changes with a file's content. The change time is in it because no program can set that back."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}:{status.st_ctime_ns}"


def look(root: str, path: str) -> str:
    """What `scan` would say of one file: empty if it is gone, or is no note."""
    file = os.path.join(root, path)
    if path.startswith(".") or "/." in path or any(part in _SKIPPED_FOLDERS for part in path.split("/")):
        return ""
    if os.path.islink(file):
        return "link"
    try:
        if not (kind_of(path) and os.path.isfile(file)):
            return ""
        return CONFLICT_COPY if _is_conflict_copy(root, path) else signature(os.stat(file))
    except FileNotFoundError:
        return ""


def _is_conflict_copy(root: str, path: str) -> bool:
    """A ledger's copy is read like any ledger: its lines did happen, and reading one twice does no harm."""
    # Nearly all names are plain, and a hook has no time to compile the patterns for nothing.
    if path.islower() and path.isascii() and " " not in path and "(" not in path and "conflict" not in path:
        return False
    from reflect.store.notes.conflict_copies import is_conflict_copy

    return kind_of(path) != "ledger" and is_conflict_copy(root, path)


def scan(root: str, folders: Iterable[str] = ("",)) -> dict[str, str]:
    """The signature of every note and ledger file under these folders.

    What cannot be read gets a word in place of a signature: `link`, `misnamed`, `unreadable` or `CONFLICT_COPY`.
    """
    found: dict[str, str] = {}
    waiting = [f"{folder}/" if folder else "" for folder in folders if not os.path.islink(os.path.join(root, folder))]
    while waiting:
        prefix = waiting.pop()
        try:
            with os.scandir(os.path.join(root, prefix)) as entries:
                for entry in entries:
                    if entry.name.startswith("."):
                        continue
                    path = prefix + entry.name
                    if not path.isascii() and path.encode("utf-8", "replace").decode() != path:
                        found[path.encode("utf-8", "replace").decode()] = "misnamed"
                    elif entry.is_symlink():
                        found[path] = "link"
                    elif entry.is_dir():
                        if entry.name not in _SKIPPED_FOLDERS:
                            waiting.append(f"{path}/")
                    elif kind_of(path) and entry.is_file():
                        try:
                            found[path] = CONFLICT_COPY if _is_conflict_copy(root, path) else signature(entry.stat())
                        except FileNotFoundError:
                            continue  # An editor is replacing it at this moment.
        except (FileNotFoundError, NotADirectoryError):
            continue
        except PermissionError:
            found[prefix] = "unreadable"
    return found

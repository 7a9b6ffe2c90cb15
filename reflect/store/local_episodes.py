"""Keeps episodes out of git while `learn.episodes` says so, and those written meanwhile for good."""

import re
from collections.abc import Iterable
from pathlib import Path

from reflect.store.change import Change
from reflect.store.git import history, working_tree
from reflect.store.notes import layout
from reflect.text.decoding import searchable_text

IGNORE_FILE = "episodes/.gitignore"
_IGNORE_ALL = b'# learn.episodes is "local", so episodes stay on this machine.\n*\n'
_IGNORE_THESE = b'# These were written while learn.episodes was "local", so they stay on this machine.\n/.gitignore\n'
# What `forget`, `accept` and `purge` do to an episode adds none of the person's words.
_NO_WORDS = re.compile(r"(?i)^(?:status|accepted|important):|purged")


def ignore(change: Change, *, wanted: bool) -> None:
    """Has git ignore all episodes or, once that is no longer wanted, those that it has ignored until now."""
    text = change.read(IGNORE_FILE) or b""
    if wanted == (_IGNORE_ALL in text):
        return
    if wanted:
        change.put(IGNORE_FILE, text + (b"\n" if text and not text.endswith(b"\n") else b"") + _IGNORE_ALL)
        return
    paths = sorted(layout.scan(str(change.root), ["episodes"]).keys() - working_tree.tracked(change.root))
    names = "".join(re.sub(r"[\[*?\\]", r"\\\g<0>", path.removeprefix("episodes")) + "\n" for path in paths)
    change.put(IGNORE_FILE, text.replace(_IGNORE_ALL, _IGNORE_THESE + names.encode() if names else b"") or None)


def with_new_words(root: Path, files: dict[str, bytes | None]) -> list[str]:
    """The episodes among these files that say something which the last commit does not. None is a deleted file."""
    episodes = {path: data for path, data in files.items() if layout.kind_of(path) == "episode"}
    moved_from = _committed_lines(root, (path for path, data in episodes.items() if data is None))
    return [path for path, data in episodes.items() if _lines(data) - moved_from - _committed_lines(root, [path])]


def _committed_lines(root: Path, paths: Iterable[str]) -> set[str]:
    return {line for path in paths for line in _lines(history.file_at(root, "HEAD", path))}


def _lines(data: bytes | None) -> set[str]:
    return {line for line in searchable_text(data or b"").splitlines() if line and not _NO_WORDS.search(line)}

"""Finds secrets and private passages in files and commits. Every commit and every push is checked here.

A leak is whatever `redact` would take out. What a file held before is no new leak, so that one old secret does not
stop every later change to its file.
"""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from reflect.store.git import crypt, history
from reflect.store.git.blobs import read_blobs
from reflect.store.notes.layout import kind_of
from reflect.store.notes.notefile import is_jsonl
from reflect.store.redaction.redact import REDACTED, redact
from reflect.text.decoding import decode_any, searchable_text

# What stands where a secret once stood: the mark of a purge, or that of a redaction which a title has cut short.
_REMAINS = re.compile(r"(?i)<private>\W*purged\W*</private>|purged|\[[a-z]*…")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_QUICK_TO_SCAN = 50_000
"""Bytes. Of a longer file it is quicker to ask git for the last version, and to scan only what is new."""


@dataclass(frozen=True)
class Leak:
    """Where a secret or a private passage stands. It never holds the text."""

    path: str | None
    """None for a commit's message."""
    line: int
    commit: str | None = None

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.path else "the message"
        return f"{place} of commit {self.commit[:10]}" if self.commit else place


def leaking_lines(path: str, data: bytes, earlier: Sequence[bytes] = ()) -> list[int]:
    """The lines of a file that hold something to redact, unless one of its `earlier` versions held the same."""
    text, old_texts = _text(path, data), [_text(path, version) for version in earlier]
    if is_jsonl(path):
        lines = text.split("\n")
        old_lines = {line for old in old_texts for line in old.split("\n")}
        new_lines = ((number, line) for number, line in enumerate(lines, start=1) if line not in old_lines)
        found = [(number, tokens) for number, line in new_lines for _, tokens in _redacted_tokens(line)]
        old_texts = list(old_lines.difference(lines))
    else:
        found = list(_redacted_tokens(text))
    if not found:
        return []
    known = {token for old in old_texts for _, tokens in _redacted_tokens(old) for token in tokens}
    return sorted({number for number, tokens in found if tokens - known})


def in_next_commit(root: Path, files: Mapping[str, bytes | None]) -> list[Leak]:
    """What a commit of these files on top of HEAD would add. None is a deleted file."""
    encrypted = crypt.is_encrypted(root)
    suspects = {
        path: data
        for path, data in files.items()
        if data and _is_checked(path) and (not encrypted or crypt.stays_readable(path))
        if len(data) > _QUICK_TO_SCAN or leaking_lines(path, data)
    }
    if not suspects:
        return []
    moved_from = _committed(root, (path for path, data in files.items() if data is None))
    return [
        Leak(path, line)
        for path, data in suspects.items()
        for line in leaking_lines(path, data, [*_committed(root, [path]), *moved_from])
    ]


def in_history(root: Path, *revisions: str) -> Iterator[Leak]:
    """What the commits add, in files and messages, newest first. `history.EVERY_COMMIT` names them all."""
    for commit, message in history.messages(root, *revisions):
        yield from (Leak(None, line, commit) for line, _ in _redacted_tokens(message))
    changes = [change for change in history.file_changes(root, *revisions) if _is_checked(change.path)]
    deleted: dict[str, list[str]] = {}
    for change in changes:
        if change.blob is None:
            deleted.setdefault(change.commit, []).extend(change.earlier)
    written = [change for change in changes if change.blob]
    blobs = read_blobs(root, [blob for change in written for blob in (change.blob, *change.earlier) if blob])
    for change in written:
        data, *earlier = islice(blobs, 1 + len(change.earlier))
        lines = leaking_lines(change.path, data, earlier)
        if lines and change.commit in deleted:  # It may have been moved here.
            lines = leaking_lines(change.path, data, [*earlier, *read_blobs(root, deleted[change.commit])])
        yield from (Leak(change.path, line, change.commit) for line in lines)


def _is_checked(path: str) -> bool:
    """The ledger has only ids and hashes, and a new version in every commit."""
    return kind_of(path) != "ledger"


def _committed(root: Path, paths: Iterable[str]) -> list[bytes]:
    return [data for path in paths if (data := history.file_at(root, "HEAD", path))]


def _text(path: str, data: bytes) -> str:
    """Empty for what is encrypted, and for a binary file that is no note."""
    if data.startswith(crypt.MAGIC):
        return ""
    is_binary = "\0" in decode_any(data)[0]
    return "" if is_binary and not kind_of(path) else searchable_text(data)


def _redacted_tokens(text: str) -> Iterator[tuple[int, set[str]]]:
    """Each line where redaction changes something, with the words and signs that it takes out."""
    if redact(text) == text:
        return
    text = _REMAINS.sub(REDACTED, text)
    before, after = text.split("\n"), redact(text).split("\n")
    for operation, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if operation == "equal":
            continue
        old, new = before[start:end], after[new_start:new_end]
        if len(old) != len(new):  # A key or a passage of several lines.
            old, new = ["\n".join(old)], ["\n".join(new)]
        for number, (line, clean) in enumerate(zip(old, new, strict=True), start=start + 1):
            if gone := Counter(_TOKEN.findall(line)) - Counter(_TOKEN.findall(clean)):
                yield number, set(gone)

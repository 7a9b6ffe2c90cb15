"""The secrets that a knowledge base holds already, in its files and anywhere in its history."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from reflect.store import leaks
from reflect.store.git import history
from reflect.store.leaks import Leak
from reflect.store.notes import layout
from reflect.store.notes.notefile import is_jsonl
from reflect.store.redaction.redact import secrets_in, without_private
from reflect.text.decoding import searchable_text


class Stored(NamedTuple):
    """A place, and the secrets of its file or message. Without any, it is a private passage that was committed."""

    place: Leak
    secrets: frozenset[str]


def stored_secrets(root: Path) -> list[Stored]:
    """Those in the files first, then those in commits, newest first."""
    return [*_in_files(root), *stored_in_history(root, *history.EVERY_COMMIT)]


def _in_files(root: Path) -> Iterator[Stored]:
    for path, signature in sorted(layout.scan(str(root)).items()):
        if signature in ("link", "misnamed", "unreadable") or layout.kind_of(path) == "ledger":
            continue
        if lines := leaks.leaking_lines(path, data := (root / path).read_bytes()):
            # A private passage belongs in a file that is not committed, with whatever it holds.
            parts = _parts(path, data, lines)
            if secrets := frozenset(secret for part in parts for secret in secrets_in(without_private(part))):
                yield Stored(Leak(path, lines[0]), secrets)


def stored_in_history(root: Path, *revisions: str) -> Iterator[Stored]:
    """Those that these commits add, newest first."""
    lines: dict[tuple[str, str | None], list[int]] = {}
    for leak in leaks.in_history(root, *revisions):
        lines.setdefault((str(leak.commit), leak.path), []).append(leak.line)
    messages = dict(history.messages(root, *revisions)) if lines else {}
    for (commit, path), numbers in lines.items():
        parts = _parts(path, history.file_at(root, commit, path) or b"", numbers) if path else [messages[commit]]
        yield Stored(Leak(path, numbers[0], commit), frozenset(secret for part in parts for secret in secrets_in(part)))


def _parts(path: str, data: bytes, numbers: list[int]) -> list[str]:
    """Each line of a JSONL file stands for itself. In any other, a secret may be known by the line above it."""
    text = searchable_text(data)
    if not is_jsonl(path):
        return [text]
    lines = text.split("\n")
    return [line for number, line in enumerate(lines, start=1) if number in numbers]

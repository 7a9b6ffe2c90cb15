"""Where transcripts are, and whether they changed, without opening any."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from reflect.errors import InvalidInput
from reflect.hosts.transcripts.formats import formats

_SUFFIXES = (".jsonl", ".jsonl.zst", ".ndjson", ".json", ".md", ".db", ".sqlite", ".sqlite3")
_NEVER_ENTERED = frozenset({".git", "node_modules", ".venv", "__pycache__", "__MACOSX"})


def find_transcripts(projects: Sequence[Path] | None) -> Iterator[Path]:
    """The hosts' transcripts of sessions in or under `projects`, or all of them.

    Some hosts' file names do not tell the folder, so check `Session.cwd` after reading.
    """
    if projects is not None:
        if not projects:
            return
        # A host records whichever spelling of a symlinked folder it was started in.
        projects = list(dict.fromkeys(form for folder in projects for form in (folder.absolute(), folder.resolve())))
    for known in formats():
        if known.find:
            yield from known.find(projects)


def walk_transcripts(folder: Path) -> Iterator[Path]:
    """The files under a folder that may be transcripts, sorted."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name not in _NEVER_ENTERED]
        found += (Path(parent, name) for name in names if name.lower().endswith(_SUFFIXES) and name[:2] != "._")
    yield from sorted(found)


def stamp(path: Path) -> str:
    """Changes whenever the transcript does. Raises `InvalidInput` if the file is gone."""
    try:
        status = path.stat()
    except OSError as error:
        raise InvalidInput(f"{path}: cannot be read: {error.strerror}") from error
    signature = f"{status.st_size}:{status.st_mtime_ns}"
    try:
        log = os.stat(f"{path}-wal")
    except OSError:
        return signature
    # Merely opening a database can leave an empty log behind.
    return f"{signature}:{log.st_size}:{log.st_mtime_ns}" if log.st_size else signature

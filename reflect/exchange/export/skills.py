"""A skill as a host's folder should hold it, and the record that tells our copies from the person's own skills."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path

from reflect.exchange.ingest.documents import EXPORTED_MARK
from reflect.model.note import Note
from reflect.model.skill import exported_header, without_markers
from reflect.store.notes import header


def skill_files(skill: Note, folder: Path | None) -> dict[str, bytes]:
    """The files of a copy, by path. `folder` is where its scripts and references are, if they go along."""
    files = {name: data for name, data in files_in(folder).items() if name.lower() != "skill.md"} if folder else {}
    files["SKILL.md"] = header.render(exported_header(skill), without_markers(skill.text)).encode()
    return {**files, EXPORTED_MARK: json.dumps(_hashes(files), indent=2).encode() + b"\n"}


def files_in(folder: Path) -> dict[str, bytes]:
    """By relative path, without links, hidden files and Python's caches."""
    found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path.read_bytes()
        for name, path in found.items()
        if path.is_file() and not path.is_symlink() and not re.search(r"(?:^|/)(?:\.|__pycache__/)", name)
    }


def is_untouched(folder: Path) -> bool:
    """Whether a copy is still as it was exported."""
    try:
        return bool(json.loads((folder / EXPORTED_MARK).read_bytes()) == _hashes(files_in(folder)))
    except (OSError, ValueError):
        return False


def _hashes(files: Mapping[str, bytes]) -> dict[str, str]:
    # Git may have checked them out with other line endings.
    return {name: hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:12] for name, data in sorted(files.items())}
